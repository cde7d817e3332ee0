//! Checking that the rows and files are still what was recorded.

mod bookkeeping;
mod commits;
mod findings;
mod halves;
mod integrity;
mod merge_gate;
mod replay;
mod verifier;
mod whole;

pub use self::findings::{Findings, Problem};
