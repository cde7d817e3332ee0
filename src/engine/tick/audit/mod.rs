//! Auditing a green: getting the rules of `audit/` what they need from git, the ledger and more gate runs.

mod baseline;
mod config_of_a_turn;
pub(super) mod earlier_reasons;
pub(super) mod examiner;
pub(super) mod head_start;
mod hidden_files;
mod old_complaints;
pub(super) mod red_gates;
mod red_iterations;
pub(super) mod reviewer;
pub(super) mod scratch_runs;
pub(super) mod verdict;
