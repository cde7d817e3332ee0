//! Whether a green was earned.

pub mod build_output;
pub mod change;
pub mod merge_gate;
pub mod start_record;
pub mod verdict;
