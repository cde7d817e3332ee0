//! Finding the reasons that are open in a tree, and who has accepted them.
//!
//! A tick's verdict is only about its own work. A reason that an earlier tick found stays open for
//! as long as the tree has the change that it names. Each green tick stores the earlier reasons
//! that were open in it, so commands such as `list` can show them without asking git.

mod candidates;
mod moves;
mod queries;
pub mod tracker;

pub use self::queries::{
    OpenQuery, Trust, as_recorded, as_recorded_for, of_issue, of_tick, quote_lines, redact_lines,
    with_acceptances,
};
