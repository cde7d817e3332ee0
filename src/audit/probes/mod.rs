//! Probes: emptying one function in the scratch checkout, to see whether a test notices.
//!
//! [`touched`] finds the functions that the work added or changed, and [`passed_over`] and [`trivial`] drop those that
//! no maintainer expects a test for. [`function`] writes the emptied version, and [`runs`] runs the gates on it and says
//! what their result shows. The rule `untested` chooses among the functions and reports.

pub mod function;
pub mod passed_over;
pub mod runs;
pub mod touched;
mod trivial;

#[cfg(test)]
mod tests;
