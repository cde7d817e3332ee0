//! The loop inside an interactive agent, which calls loopdb when a session starts, at each prompt, and at each stop.
//!
//! A *turn* is what the agent does from one prompt until it is allowed to stop. Each stop at which the gates run is a
//! *try*, and is recorded as an iteration. Work that ends without a verdict is *carried*: the next turn answers for it
//! too.
//!
//! `machine` makes every decision, and does no I/O. `respond` feeds it the agent's events, and does what it asks for.

mod committing;
mod event_worktrees;
mod judging;
mod machine;
mod notes_folder;
pub mod respond;
mod state;
mod turn_start;
pub mod worktree;
