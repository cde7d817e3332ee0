//! The detectors that raise signals on a new tick.

mod commits;
pub mod context;
pub mod detect;
mod gates;
mod progress;
mod test_files;
mod tests_removed;
mod worktree;
