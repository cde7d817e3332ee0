//! The files beside the database: what a tick attaches, and how it reaches the disk.

pub mod known_results;
pub mod loops;
pub mod outputs;
mod places;
pub mod placing;
mod probe;
pub mod staging;
