//! Model to text. Nothing here reads the store or touches the terminal.

pub mod acceptances;
pub mod answer;
pub mod block;
pub mod brief;
mod capped_list;
pub mod check;
pub mod closure;
mod closure_cells;
mod closure_turns;
pub mod contract;
pub mod diff;
pub mod finding;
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
pub mod tick_json;
pub mod timeline;
pub mod verdict;
pub mod why;

use crate::model::error::Result;
use crate::model::ledger::tick::StoredTick;

/// Walks a run's ticks in order, as often as it is called. A run can be too long to hold in memory.
pub type Ticks<'a> = &'a dyn Fn(&mut dyn FnMut(StoredTick) -> Result<()>) -> Result<()>;
