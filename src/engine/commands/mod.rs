//! One file or folder for each subcommand. Only `cli/` uses them, and they do not use each other.

pub mod accept;
pub mod audit;
pub mod brief;
pub mod diff;
pub mod hook;
pub mod import;
pub mod info;
pub mod init;
pub mod prune;
pub mod queries;
pub mod record;
pub mod report;
pub mod run;
pub mod start;
pub mod status;
pub mod sync;
pub mod verify;
pub mod why;
