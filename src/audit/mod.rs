//! The rules of the verdict. They are pure: the engine gives them the trees, and makes the gate runs that they ask for.

mod added_tests;
pub mod case;
pub mod change;
pub mod changed_checks;
pub mod code;
pub mod examination;
#[cfg(test)]
mod fake_project;
pub mod findings;
pub mod inert_work;
pub mod only_docs;
pub mod probes;
pub mod put_back;
pub mod recheck;
pub mod rules;
mod without_the_change;
