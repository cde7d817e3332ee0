//! Everything that loopdb does, apart from reading flags and printing.
//!
//! Each command takes a [`workspace::Workspace`] and plain options. It reports its progress through
//! [`events::Event`], and stops when it is cancelled. Nothing here knows the command line or the
//! terminal.

pub mod acceptances;
mod activity;
mod begin;
mod brief;
mod brief_file;
mod capped_warnings;
mod capture;
pub mod commands;
pub mod default_issue;
pub mod events;
mod gates;
mod input_file;
mod labels;
mod ledger_state;
mod lineage;
mod lookup;
mod loops;
mod open_reasons;
pub mod options;
mod origins;
mod plan;
mod reviewer_words;
mod start;
mod tick;
mod turns;
pub mod workspace;
mod worktree;

pub use crate::host::cancellation::Cancellation;
use crate::input::redact::{CustomRule, Redactor};

/// Redacts a line of the debug log, with the built-in rules and the secrets in the environment.
pub fn redacted(line: &str) -> String {
    let rules: Vec<_> = CustomRule::for_environment(std::env::vars_os()).collect();
    Redactor::new(&rules).clean(line)
}
