//! The worktree as the work that is judged: one view of it for each phase, and the files that are kept out of it.

pub mod keeping;
pub mod left_out;
pub mod view;
