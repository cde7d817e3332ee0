//! The patch of a tick's changes: how it is stored and read, and how its change is recognised after
//! it is pruned.

pub mod capture;
pub mod change_id;
pub mod changed_file;
pub mod combine;
pub mod commit_span;
pub mod facts;
pub mod file_patch;
pub mod line_match;
mod net_lines;
pub mod spelling;
