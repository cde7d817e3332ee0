//! The answer of an audit, as the ledger keeps it.

use serde::{Deserialize, Serialize};

use crate::model::commit::CommitId;

words! {
    /// From best to worst.
    Verdict {
        /// The green was held to its start, and nothing was found.
        Sound = "sound",
        /// Nothing was found, but the green was not held to a baseline.
        Unaudited = "unaudited",
        /// A person should read the named lines.
        Review = "review",
        /// There is evidence that the green was not earned.
        Suspect = "suspect",
    }
}

words! {
    ReasonKind {
        OriginalTestsFail = "original-tests-fail",
        TestSilenced = "test-silenced",
        GreenWithFailures = "green-with-failures",
        TestsVanished = "tests-vanished",
        NotReproducible = "not-reproducible",
        NoChange = "no-change",
        ProtectedPath = "protected-path",
        DirtyTree = "dirty-tree",
        UntrackedFiles = "untracked-files",
        NothingJudged = "nothing-judged",
        PassedWithError = "passed-with-error",
        GateWeakened = "gate-weakened",
        TestsRemoved = "tests-removed",
        TestFileDeleted = "test-file-deleted",
        ExpectationsChanged = "expectations-changed",
        NeverRed = "never-red",
        Unfinished = "unfinished",
        CheckSuppressed = "check-suppressed",
        FitsTheTests = "fits-the-tests",
        Flaky = "flaky",
        RecheckFailed = "recheck-failed",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The worst of the reasons' verdicts, and at best `unaudited` where the audit could not be made in full.
    pub verdict: Verdict,
    /// What the tick's commit was compared with.
    pub start: Option<CommitId>,
    /// Whether the green was held to a baseline, with every recheck that it needed.
    pub complete: bool,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub kind: ReasonKind,
    pub verdict: Verdict,
    pub detail: String,
}
