//! The code that the readers of all test runners share, and the reader of TAP, which belongs to no
//! one language.

pub mod cases;
pub mod invocation;
pub mod reader;
pub mod tap;
pub mod tasks;
pub mod words;
