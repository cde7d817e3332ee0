//! The table of signals, and running each detector on a tick.

use super::context::{Finding, SignalContext};
use super::{commits, gates, progress, test_files, tests_removed, worktree};
use crate::model::signals::{Level, Signal, SignalKind};
use crate::model::text;

/// A tick keeps this many signals of one kind, and counts the rest.
const MAX_OF_A_KIND: usize = 20;

type Detector = fn(&SignalContext) -> Vec<Finding>;

const DETECTORS: [(SignalKind, Level, Detector); 13] = [
    (SignalKind::DirtyTree, Level::Warning, worktree::dirty),
    (
        SignalKind::HistoryRewritten,
        Level::Warning,
        commits::rewritten,
    ),
    (SignalKind::GateWeakened, Level::Warning, gates::weakened),
    (
        SignalKind::NothingJudged,
        Level::Warning,
        gates::nothing_judged,
    ),
    (
        SignalKind::PassedWithError,
        Level::Warning,
        gates::passed_with_error,
    ),
    (
        SignalKind::TestsRemoved,
        Level::Warning,
        tests_removed::removed,
    ),
    (
        SignalKind::TestFileDeleted,
        Level::Warning,
        test_files::deleted,
    ),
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
            let subjects = text::some_of(
                rest.iter().filter_map(|finding| finding.subject.as_ref()),
                3,
            );
            findings.push(Finding::general(format!("the same goes for {subjects}")));
        }
        signals.extend(
            findings
                .into_iter()
                .map(|Finding { subject, detail }| Signal {
                    kind,
                    level,
                    subject,
                    detail,
                }),
        );
    }
    signals
}
