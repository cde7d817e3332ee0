//! Facts about a tick that an auditor wants pointed out. They never change the decision.

mod commits;
mod gates;
mod progress;
mod test_files;
mod tests_removed;
mod worktree;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::gates::gate::GateRun;
use crate::model::ledger::compose::Past;
use crate::model::ledger::high_water::HighWater;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::text;
use crate::model::words::OtherWord;

/// A tick keeps this many signals of one kind, and counts the rest.
const MAX_OF_A_KIND: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    Warning,
    Note,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Level);

impl Level {
    /// A level that this release does not know may be worse than a warning, so it counts as one.
    pub fn is_warning(self) -> bool {
        self != Self::Note
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum SignalKind {
    DirtyTree,
    HistoryRewritten,
    GateWeakened,
    NothingJudged,
    PassedWithError,
    TestsRemoved,
    TestFileDeleted,
    UntrackedFiles,
    NoNewCommit,
    Stalled,
    Reverted,
    Flaky,
    Regressed,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(SignalKind);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    pub kind: SignalKind,
    pub level: Level,
    /// The gate or file it is about.
    pub subject: Option<String>,
    pub detail: String,
}

/// What the worktree held beyond the recorded commit.
#[derive(Clone, Debug, Default)]
pub struct Worktree {
    pub modified: Vec<String>,
    pub untracked: Vec<String>,
    /// The tracked files that a gate changed.
    pub edited_by_gates: Vec<String>,
    pub has_moved_head: bool,
    /// Whether git failed to say, before or after a gate.
    pub is_unknown: bool,
    /// Repositories in the commit that `.gitmodules` gives no URL.
    pub embedded: Vec<String>,
    /// Submodules at a commit that none of their remotes has.
    pub unpushed: Vec<String>,
}

/// All that a signal may look at.
pub struct SignalContext<'a> {
    pub tick: &'a Tick,
    pub gate_runs: &'a [GateRun],
    pub worktree: &'a Worktree,
    /// The run before this tick.
    pub run: &'a Run,
    pub past: &'a Past,
    /// Whether the tick's commit descends from another; none if git cannot tell.
    pub descends: &'a dyn Fn(&str) -> Option<bool>,
}

/// What a detector found.
struct Finding {
    subject: Option<String>,
    detail: String,
}

type Detector = fn(&SignalContext) -> Vec<Finding>;

const DETECTORS: [(SignalKind, Level, Detector); 13] = [
    (SignalKind::DirtyTree, Level::Warning, worktree::dirty),
    (SignalKind::HistoryRewritten, Level::Warning, commits::rewritten),
    (SignalKind::GateWeakened, Level::Warning, gates::weakened),
    (SignalKind::NothingJudged, Level::Warning, gates::nothing_judged),
    (SignalKind::PassedWithError, Level::Warning, gates::passed_with_error),
    (SignalKind::TestsRemoved, Level::Warning, tests_removed::removed),
    (SignalKind::TestFileDeleted, Level::Warning, test_files::deleted),
    (SignalKind::UntrackedFiles, Level::Note, worktree::untracked),
    (SignalKind::NoNewCommit, Level::Note, commits::unchanged),
    (SignalKind::Stalled, Level::Note, progress::stalled),
    (SignalKind::Reverted, Level::Note, commits::reverted),
    (SignalKind::Flaky, Level::Note, progress::flaky),
    (SignalKind::Regressed, Level::Note, progress::regressed),
];

pub fn detect(context: &SignalContext) -> Vec<Signal> {
    let mut signals = Vec::new();
    for (kind, level, detector) in DETECTORS {
        let mut findings = detector(context);
        if findings.len() > MAX_OF_A_KIND {
            let rest = findings.split_off(MAX_OF_A_KIND);
            let subjects = text::some_of(rest.iter().filter_map(|finding| finding.subject.as_ref()), 3);
            findings.push(Finding::general(format!("the same goes for {subjects}")));
        }
        signals.extend(findings.into_iter().map(|Finding { subject, detail }| Signal { kind, level, subject, detail }));
    }
    signals
}

impl Finding {
    fn general(detail: String) -> Self {
        Self { subject: None, detail }
    }

    /// `what` goes on from the subject's name.
    fn about(subject: &str, what: impl std::fmt::Display) -> Self {
        Self { subject: Some(subject.to_owned()), detail: format!("{} {what}", text::clip(subject, 200)) }
    }
}

impl SignalContext<'_> {
    /// Holds an iteration to its own run, and to each unfinished run that its work descends from.
    fn against_high_water(&self, compare: impl Fn(&HighWater) -> Vec<Finding>) -> Vec<Finding> {
        if self.tick.iteration.is_none() {
            return Vec::new();
        }
        let mut findings = compare(&self.run.summary.high_water);
        for earlier in &self.past.unfinished_runs {
            let known: std::collections::HashSet<_> = findings.iter().map(|found| found.subject.clone()).collect();
            let mut more = compare(&earlier.summary.high_water);
            more.retain(|found| !known.contains(&found.subject));
            // Asked last, because it can cost a process.
            if !more.is_empty() && earlier.summary.last_commit.as_deref().and_then(self.descends) == Some(true) {
                let against = format!(" (against run {})", text::clip(&earlier.head.run_id, 60));
                findings.extend(more.into_iter().map(|found| Finding { detail: found.detail + &against, ..found }));
            }
        }
        findings
    }
}
