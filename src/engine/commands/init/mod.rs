//! From a repository with tests to a working loop: the config, and the hook in an agent's settings.

pub mod command;
mod gates;
mod planned_file;
pub mod removal;
mod reviewer;
