//! Removing evidence, and on request whole runs.

mod dead_loops;
mod forget;
pub mod loose_folder;
pub mod pass;
pub mod prune;
mod removals;
