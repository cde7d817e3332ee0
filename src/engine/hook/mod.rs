//! The loop inside an interactive agent, which calls loopdb when a session starts and when a turn ends.

mod committing;
mod judging;
mod notes;
pub mod options;
pub mod respond;
mod worktree;
