//! Signals: the warnings and notes on a tick that point out what looks wrong. They never change the
//! decision.

use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::words::OtherWord;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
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

/// The kinds of signal. `docs/reference/signals.md` explains each one.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
)]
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

#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub kind: SignalKind,
    pub level: Level,
    /// The gate or the file that the signal is about.
    pub subject: Option<String>,
    /// What was seen. Advice on what to do may follow, after a semicolon.
    pub detail: String,
}

/// How the worktree differed from the recorded commit while the gates ran.
#[derive(Clone, Debug, Default)]
pub struct Worktree {
    pub modified: Vec<String>,
    pub untracked: Vec<String>,
    /// The tracked files that a gate changed.
    pub edited_by_gates: Vec<String>,
    pub has_moved_head: bool,
    /// True if git could not report the worktree's state, before or after a gate.
    pub is_unknown: bool,
    /// The nested repositories in the commit for which `.gitmodules` has no URL.
    pub embedded: Vec<String>,
    /// The submodules that are at a commit which none of their remotes has.
    pub unpushed: Vec<String>,
}
