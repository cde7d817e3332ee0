//! Driving the whole loop: agent, gates, record, and round again.

mod agent;
pub mod driver;
pub mod options;
pub mod stop;
