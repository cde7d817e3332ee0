//! Questions over many runs.

mod filter;
mod list;
mod placed_reasons;
mod report;
mod search;
mod stats;
mod turns;
mod user_sql;
