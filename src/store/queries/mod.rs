//! Questions over many runs.

mod filter;
mod list;
mod report;
mod search;
mod stats;
mod user_sql;
