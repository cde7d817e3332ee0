//! Runs on their way out of the store and into it.

mod archive;
mod dump;
pub mod keel;
pub mod merged;
pub mod merger;
