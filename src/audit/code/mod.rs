//! Reading source files as far as an audit needs: their outlines, which of them are tests, and what the work added.
//!
//! Nothing here knows a language. The grammars, queries and tables are in [`crate::ecosystem`].

pub mod cache;
pub mod dependents;
#[cfg(test)]
pub mod example;
pub mod first_edit;
pub mod gains;
pub mod helpers;
pub mod lines;
pub mod locate;
pub mod modules;
pub mod outline;
pub mod parsed_tree;
pub mod paths;
pub mod renames;
pub mod roles;
pub mod suite;
pub mod test_name;
