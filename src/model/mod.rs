//! The rules, pure: no I/O, no clock and no SQL.

#[macro_use]
mod words;

pub mod admission;
pub mod archive;
pub mod baseline;
pub mod compose;
pub mod decision;
pub mod digest;
pub mod error;
pub mod evidence;
pub mod failure;
pub mod filter;
pub mod gate;
pub mod hash;
pub mod issue;
pub mod keel;
pub mod merge_gate;
pub mod policy;
pub mod quote;
pub mod report;
pub mod retention;
pub mod run;
pub mod search;
pub mod signals;
pub mod stats;
pub mod test_case;
pub mod text;
pub mod tick;
pub mod time;
pub mod usage;

#[cfg(test)]
pub mod seeded;
