//! `loopdb init`: writing `loop.json` for a repository that has tests, and adding the hook to an
//! agent's settings.

pub mod command;
mod gates;
mod planned_file;
pub mod removal;
mod reviewer;
