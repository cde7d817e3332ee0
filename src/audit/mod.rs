//! The rules of the verdict. They are pure: the engine gives them the trees, and makes the gate runs that they ask for.

pub mod case;
pub mod change;
pub mod code;
pub mod examination;
#[cfg(test)]
mod fake_project;
pub mod findings;
pub mod only_docs;
pub mod put_back;
mod recheck;
pub mod rules;
mod without_the_change;
