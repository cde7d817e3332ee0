//! The real binary, on real stores and real git repositories.

mod support;

mod accept;
mod audit;
mod core;
mod diffs;
mod exchange;
mod gates;
mod hook;
mod init;
mod queries;
mod release;
mod report;
mod results;
mod safety;
mod sharing;
mod verdict;
