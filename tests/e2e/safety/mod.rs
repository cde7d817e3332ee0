//! Retention, crashes, parallel writers, secrets and limits.

mod bad_day;
mod bounds;
mod crashes;
mod files;
mod foreign_text;
mod limits;
mod model;
mod observe;
mod parallel;
mod secrets;
mod size;
mod stores;
mod window;
