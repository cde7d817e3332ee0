//! The totals of earlier runs, for a run that inherits their start.

use serde::{Deserialize, Serialize};

use crate::model::ledger::run::Run;
use crate::model::ledger::usage::Amounts;

/// How much work the earlier runs with this start did. It is stored inside the start, so it is
/// still known after those runs are forgotten.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EarlierWork {
    pub runs: i64,
    pub iterations: i64,
    pub ticks: i64,
    pub costed_ticks: i64,
    pub spent: Amounts,
    /// The uid of the newest of those runs that has an iteration.
    pub last_run: Option<String>,
}

impl EarlierWork {
    /// These totals, with `run` added to them.
    pub fn with(&self, run: &Run) -> Self {
        let summary = &run.summary;
        Self {
            runs: self.runs.saturating_add(1),
            iterations: self.iterations.saturating_add(summary.iteration_count),
            ticks: self.ticks.saturating_add(summary.tick_count),
            costed_ticks: self.costed_ticks.saturating_add(summary.costed_ticks),
            spent: self.spent.plus(&summary.spent),
            last_run: if summary.iteration_count > 0 {
                Some(run.head.uid.clone())
            } else {
                self.last_run.clone()
            },
        }
    }
}
