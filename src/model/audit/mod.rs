//! Whether a green was earned.

pub mod build_output;
pub mod change;
pub mod code;
pub mod merge_gate;
pub mod put_back;
pub mod source;
pub mod start_record;
pub mod verdict;
