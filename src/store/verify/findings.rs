//! What `verify` found.

use serde::Serialize;

use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::store::ledger::issues::Issue;

/// Problems beyond this number are only counted, so that a badly damaged store cannot exhaust the
/// memory.
pub(super) const MAX_PROBLEMS: usize = 1000;

#[derive(Debug, Serialize)]
pub struct Problem {
    pub issue: Option<String>,
    pub tick: Option<i64>,
    pub detail: String,
}

#[derive(Default)]
pub struct Findings {
    pub runs: i64,
    pub ticks: i64,
    pub problems: Vec<Problem>,
    pub unlisted_problems: u64,
    /// How many of the problems are objections of the merge gate. Those do not mean that the record
    /// is damaged.
    pub objections: u64,
    /// Whether an intact tick has the digest that was expected.
    pub has_expected: bool,
    /// The tick that the merge gate judged, with its run.
    pub judged: Option<(Run, StoredTick)>,
}

impl Findings {
    pub fn add(&mut self, issue: Option<&Issue>, tick: Option<i64>, detail: impl Into<String>) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(Problem {
                issue: issue.map(|issue| issue.key.clone()),
                tick,
                detail: detail.into(),
            });
        } else {
            self.unlisted_problems += 1;
        }
    }

    /// Adds what the check of other issues found.
    pub(super) fn append(&mut self, more: Self) {
        self.runs += more.runs;
        self.ticks += more.ticks;
        self.has_expected |= more.has_expected;
        self.problems.extend(more.problems);
        self.unlisted_problems +=
            more.unlisted_problems + self.problems.len().saturating_sub(MAX_PROBLEMS) as u64;
        self.problems.truncate(MAX_PROBLEMS);
    }

    pub fn count(&self) -> u64 {
        self.problems.len() as u64 + self.unlisted_problems
    }
}
