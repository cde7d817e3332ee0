//! Reading the worktree that an agent has worked in, and deciding which of its files are part of the work.

pub mod keeping;
pub mod left_out;
pub mod view;
