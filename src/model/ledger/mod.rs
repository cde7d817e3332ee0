//! Issues, runs and ticks, and the rules by which a tick joins its run.

pub mod accepted_reason;
pub mod activity;
pub mod admission;
pub mod chain;
pub mod commit_message;
pub mod compose;
pub mod decision;
pub mod detectors;
pub mod digest;
pub mod head;
pub mod high_water;
pub mod issue;
pub mod keel;
pub mod labels;
pub mod past;
pub mod policy;
pub mod private_details;
pub mod retention;
pub mod run;
pub mod tick;
pub mod tick_audit;
pub mod usage;
pub mod way_out;
