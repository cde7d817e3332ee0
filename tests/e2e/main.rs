//! These tests run the real binary on real stores and real git repositories. They need only git and a POSIX shell. The
//! checks that need other programs, such as pytest or an agent, are in `tests/real`.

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
