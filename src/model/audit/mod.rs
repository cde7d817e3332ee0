//! Whether a green was earned.

pub mod acceptance;
pub mod carried;
pub mod checks;
pub mod conclusion;
pub mod earlier_work;
pub mod gate_result;
pub mod hidden_files;
pub mod lint_finding;
pub mod merge_gate;
pub mod place;
pub mod rules;
pub mod start;
pub mod start_record;
pub mod verdict;
pub mod waivers;
