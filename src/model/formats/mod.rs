//! What is written down for other stores and later releases. Each version keeps its own types.

pub mod archive;
pub mod digest;
pub mod remote;
