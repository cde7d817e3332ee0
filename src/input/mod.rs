//! Turns bytes into the model's types. Everything that loopdb reads from other programs and from
//! people is parsed here, and its secrets are redacted here.

pub mod agent_settings;
pub mod agents;
pub mod archive;
pub mod config;
pub mod decode;
pub mod escapes;
pub mod first_errors;
pub mod hook_event;
pub mod json;
pub mod junit;
pub mod junit_retries;
pub mod keel_ledger;
pub mod line_stream;
pub mod lines;
pub mod lint_findings;
pub mod patch_secrets;
pub mod redact;
pub mod remote_files;
pub mod report;
pub mod review_answer;
pub mod secrets;
pub mod stream;
pub mod test_output;
pub mod test_text;
