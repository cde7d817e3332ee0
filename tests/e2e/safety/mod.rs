//! Tests retention, crashes, parallel writers, the redaction of secrets, and limits.

mod bad_day;
mod bounds;
mod crashes;
mod files;
mod foreign_text;
mod git_releases;
mod limits;
mod model;
mod observe;
mod parallel;
mod scratch_checkout;
mod secrets;
mod size;
mod stores;
mod window;
