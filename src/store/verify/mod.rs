//! Checking that the rows and files are still what was recorded.

mod bookkeeping;
mod checks;
mod commits;
mod findings;
mod halves;
mod integrity;
mod merge_gate;
mod replay;
mod verifier;

pub use self::findings::{Findings, Problem};
