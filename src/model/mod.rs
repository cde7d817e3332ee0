//! The ledger's data types, rules and formats. Nothing here does I/O or runs SQL, and the time of
//! day is always passed in.

#[macro_use]
pub mod words;

pub mod audit;
pub mod commit;
pub mod error;
pub mod findings;
pub mod formats;
pub mod gates;
pub mod hash;
pub mod ledger;
pub mod limits;
pub mod patch;
pub mod paths;
pub mod queries;
pub mod row_id;
pub mod secret_files;
pub mod setup;
pub mod shell;
pub mod signals;
pub mod text;
pub mod time;
pub mod warnings;

#[cfg(test)]
pub mod seeded;
