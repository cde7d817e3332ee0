//! Whether a green was earned.

pub mod build_output;
pub mod carried;
pub mod change;
pub mod code;
pub mod conclusion;
pub mod earlier_work;
pub mod examination;
pub mod gate_result;
pub mod merge_gate;
pub mod put_back;
pub mod rules;
pub mod source;
pub mod start;
pub mod start_record;
pub mod verdict;
pub mod waivers;
