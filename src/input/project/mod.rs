//! A project's test and lint commands, as its own files show them. One file for each kind of project.

mod cargo;
pub mod detect;
mod effects;
pub mod folder;
mod go;
mod make;
mod node;
mod python;
