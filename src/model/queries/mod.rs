//! The questions that `list`, `search`, `stats`, `why` and `report` ask, and their answers.

pub mod filter;
pub mod report;
pub mod search;
pub mod stats;
pub mod turns;
pub mod why;
