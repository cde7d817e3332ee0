//! The data and the rules that say whether a green was earned, and what a person must still read.

pub mod acceptance;
pub mod carried;
pub mod conclusion;
pub mod earlier_work;
pub mod finding_print;
pub mod fingerprints;
pub mod gate_result;
pub mod hidden_files;
pub mod lint_finding;
pub mod merge_gate;
pub mod old_failures;
pub mod reviewed_diff;
pub mod rules;
pub mod standing;
pub mod start;
pub mod start_record;
pub mod waivers;
