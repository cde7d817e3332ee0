//! `loopdb run`: the loop that calls the agent, commits its work, runs the gates and records the result, until they are
//! green or it has to stop.

mod agent;
mod claim;
mod committing;
pub mod context;
mod cost_caps;
pub mod driver;
mod iteration;
mod round;
pub mod stop;
mod waiting;
