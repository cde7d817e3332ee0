//! The Markdown comment that closes an issue. Its size is bounded, however long the run was.

mod capped_list;
mod cells;
mod comment;
mod turns;

pub use self::comment::{EarlierRun, RestOfTheIssue, closure};
