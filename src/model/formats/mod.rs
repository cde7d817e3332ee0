//! The formats that other stores and later releases must be able to read. Each version has its own
//! types, so that a change to the model cannot change a format by accident.

pub mod archive;
pub mod copies;
pub mod remote;
