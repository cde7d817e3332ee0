//! Whether a green was earned.

pub mod change;
pub mod merge_gate;
pub mod start_record;
pub mod verdict;
