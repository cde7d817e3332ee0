//! Storing the model as rows. Each file reads and writes the tables of its subject.

mod absences;
mod acceptances;
pub mod audits;
pub mod evidence;
mod gates;
mod git_facts;
mod history;
pub mod issues;
pub mod keel_records;
pub mod lookups;
mod past;
mod patches;
mod runs;
pub mod signals;
pub mod starts;
pub mod ticks;
pub mod usage;
