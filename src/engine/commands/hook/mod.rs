//! The loop inside an interactive agent, which calls loopdb when a session starts, at each prompt, and at each stop.
//!
//! `machine` decides everything, and is pure. `respond` feeds it the agent's events, and does what it asks for.

mod committing;
mod judging;
mod machine;
mod notes_folder;
mod places;
pub mod respond;
mod state;
mod turn_start;
pub mod worktree;
