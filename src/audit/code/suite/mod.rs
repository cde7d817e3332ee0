//! Reading tests: what each one checks, and what the work did to it.
//!
//! The test code of a file is cut into [units](unit): tests, helpers, and the rest. [`changes`] pairs the units of the
//! start with those of the final tree, however they were moved or renamed. The [`reader`] finds the [`checks`] of a
//! unit, also through its helpers, and [`losses`] says which of them the final tests no longer make.

pub mod blame;
pub mod calls;
pub mod changes;
pub mod checks;
mod dead_code;
pub mod losses;
mod mocks;
pub mod quotes;
pub mod reader;
#[cfg(test)]
pub mod samples;
mod tables;
mod tolerances;
pub mod unit;
pub mod wording;
