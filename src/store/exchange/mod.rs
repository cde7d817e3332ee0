//! Runs on their way out of the store and into it.

mod archive;
pub mod arriving;
mod dump;
mod joining;
pub mod keel;
pub mod merged;
pub mod merger;
mod outgoing;
mod remote_copies;
