//! What `list`, `search`, `stats` and `report` ask and answer.

pub mod filter;
pub mod report;
pub mod search;
pub mod stats;
pub mod turns;
pub mod why;
