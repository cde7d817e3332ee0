//! What a detector of signals is given, and what it returns.

use std::collections::HashSet;

use crate::model::gates::gate::GateRun;
use crate::model::ledger::high_water::HighWater;
use crate::model::ledger::past::Past;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::signals::Worktree;
use crate::model::text;

/// Everything that a detector may look at.
pub struct SignalContext<'a> {
    pub tick: &'a Tick,
    pub gate_runs: &'a [GateRun],
    pub worktree: &'a Worktree,
    /// The tick's run, as it was before this tick.
    pub run: &'a Run,
    pub past: &'a Past,
    /// Tells whether the tick's commit descends from a given commit. It returns None if git cannot
    /// tell.
    pub descends: &'a dyn Fn(&str) -> Option<bool>,
}

/// What a detector found.
pub(super) struct Finding {
    pub subject: Option<String>,
    pub detail: String,
}

impl Finding {
    pub(super) fn general(detail: String) -> Self {
        Self {
            subject: None,
            detail,
        }
    }

    /// A finding whose detail is the subject's name followed by `what`, as in "lint is now red".
    pub(super) fn about(subject: &str, what: impl std::fmt::Display) -> Self {
        Self {
            subject: Some(subject.to_owned()),
            detail: format!("{} {what}", text::clip(subject, 200)),
        }
    }
}

impl SignalContext<'_> {
    /// Runs `compare` on the high-water mark of the iteration's own run, and then on that of each
    /// unfinished run which its commit descends from. Steps are not compared.
    pub(super) fn against_high_water(
        &self,
        compare: impl Fn(&HighWater) -> Vec<Finding>,
    ) -> Vec<Finding> {
        if self.tick.iteration.is_none() {
            return Vec::new();
        }
        let mut findings = compare(&self.run.summary.high_water);
        for earlier in &self.past.unfinished_runs {
            let known: HashSet<_> = findings.iter().map(|found| found.subject.clone()).collect();
            let mut more = compare(&earlier.summary.high_water);
            more.retain(|found| !known.contains(&found.subject));
            // The ancestry is checked last, because that may start git.
            if !more.is_empty()
                && earlier
                    .summary
                    .last_commit
                    .as_deref()
                    .and_then(self.descends)
                    == Some(true)
            {
                let against = format!(" (against run {})", text::clip(&earlier.head.run_id, 60));
                findings.extend(more.into_iter().map(|found| Finding {
                    detail: found.detail + &against,
                    ..found
                }));
            }
        }
        findings
    }
}
