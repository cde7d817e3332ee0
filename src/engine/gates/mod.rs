//! The gates of a tick: which they are, and running them.

mod build_reports;
pub mod gate_results;
mod junit_files;
pub mod known_results;
pub mod missing_program;
pub mod plan;
pub mod runner;
mod shell_calls;
