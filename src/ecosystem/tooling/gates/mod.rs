//! The code with which `init` finds a project's test and lint commands. This folder has the parts
//! that all ecosystems share, and the support for make and just.

mod ci;
pub mod detect;
pub mod effects;
pub mod finder;
pub mod folder;
mod makefile;
mod oversights;
mod task_targets;
