//! The patch of a tick's changes: how it is kept, and how it is known again once it is gone.

pub mod capture;
pub mod change_id;
pub mod combine;
pub mod commit_span;
pub mod facts;
pub mod file_patch;
pub mod line_match;
mod net_lines;
pub mod spelling;
