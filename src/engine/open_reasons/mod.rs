//! The reasons that stand against a tree, each with its acceptance.
//!
//! A tick's verdict is about its own work. What earlier ticks found stays open beside it, for as long as the tree has
//! those changes. Each green tick records which they were, so that the ledger can tell without git.

mod queries;
pub mod tracker;

pub use self::queries::{
    OpenQuery, Trust, as_recorded, as_recorded_for, of_issue, of_tick, quote_lines, redact_lines,
    with_acceptances,
};
