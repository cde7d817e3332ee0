//! The machine: the repository, git, child processes, signals and the clock.

pub mod auto_commit;
pub mod clock;
pub mod git;
pub mod git_facts;
pub mod git_status;
pub mod interrupt;
pub mod paths;
pub mod process;
pub mod repository;
