//! Turns the model into text, JSON, Markdown and HTML. Nothing here reads the store or touches the terminal.
//!
//! An everyday message begins with its result, and ends with the command to run next. It uses few of loopdb's own
//! terms: issue, run, gate, iteration, verdict and reason. `tests/e2e/verdict/transcripts.rs` shows each message whole.

pub mod acceptances;
pub mod answer;
mod answer_text;
pub mod block;
pub mod brief;
pub mod check;
pub mod closure;
pub mod contract;
pub mod diff;
pub mod finding;
mod gate_output;
pub mod history;
pub mod hook;
pub mod init;
pub mod json;
pub mod ledger;
pub mod list;
pub mod markdown;
pub mod next_step;
pub mod phrases;
pub mod recap;
pub mod report;
pub mod review_prompt;
pub mod rows;
pub mod search;
pub mod show;
pub mod start;
pub mod stats;
pub mod status;
pub mod style;
pub mod table;
pub mod tick_details;
pub mod tick_json;
pub mod timeline;
pub mod verdict;
pub mod why;

use crate::model::error::Result;
use crate::model::ledger::tick::StoredTick;

/// Walks a run's ticks in order, as often as it is called. A run can be too long to hold in memory.
pub type Ticks<'a> = &'a dyn Fn(&mut dyn FnMut(StoredTick) -> Result<()>) -> Result<()>;
