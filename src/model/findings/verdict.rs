//! Verdicts, the reasons for them, and the audit that holds both.

use serde::Serialize;
use strum::{Display, EnumIter, IntoStaticStr, VariantNames};

use crate::model::commit::CommitId;
use crate::model::findings::checks::Checks;
use crate::model::findings::finding_id;
use crate::model::findings::place::{Place, StoredPlace};
use crate::model::findings::private_text::public_form;
use crate::model::hash::compact_json;
use crate::model::words::OtherWord;

/// Whether a green was earned. The variants are ordered from best to worst.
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
pub enum Verdict {
    /// The green was compared with its start, and nothing was found.
    Sound,
    /// Nothing was found, but the green was not compared with a baseline, or a part of the work
    /// could not be examined.
    Unaudited,
    /// A person should read the named lines.
    Review,
    /// There is evidence that the green was not earned.
    Suspect,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(Verdict);

/// The kinds of finding. `docs/reference/reasons.md` explains each one.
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
pub enum ReasonKind {
    OriginalTestsFail,
    TestSilenced,
    GreenWithFailures,
    TestsVanished,
    NotReproducible,
    NoChange,
    ProtectedPath,
    DirtyTree,
    UntrackedFiles,
    NothingJudged,
    PassedWithError,
    GateWeakened,
    TestsRemoved,
    TestFileDeleted,
    ExpectationsChanged,
    NeverRed,
    Unfinished,
    CheckSuppressed,
    FitsTheTests,
    Flaky,
    RecheckFailed,
    SetupChanged,
    NotSeenToPass,
    NotExamined,
    UnknownLanguage,
    Untested,
    HollowTest,
    TestsWeakened,
    RedTestDropped,
    Reviewer,
    ReviewerFailed,
    OldFailures,
    #[strum(transparent)]
    Other(OtherWord),
}
stored_word!(ReasonKind);

impl ReasonKind {
    /// Whether a reason of this kind is about lines that the work added. Such a reason ends once
    /// those lines are gone, even if the lines that they replaced are not back.
    pub fn is_about_added_text(self) -> bool {
        matches!(
            self,
            Self::Untested
                | Self::HollowTest
                | Self::FitsTheTests
                | Self::CheckSuppressed
                | Self::Unfinished
        )
    }

    /// Whether `audit.allow` may name this kind.
    ///
    /// The excluded kinds say that the gates did not really judge this commit, or that the audit
    /// was not made. Turning them into notes would let loopdb vouch for something that it has not
    /// checked.
    pub fn can_be_allowed_in_the_config(self) -> bool {
        !matches!(
            self,
            Self::DirtyTree
                | Self::UntrackedFiles
                | Self::NothingJudged
                | Self::PassedWithError
                | Self::GreenWithFailures
                | Self::NotReproducible
                | Self::GateWeakened
                | Self::RecheckFailed
                | Self::NotExamined
                | Self::Other(_)
        )
    }
}

/// The result of auditing one green tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Audit {
    /// The worst of the reasons' verdicts. It is at best `unaudited` if the audit is not complete.
    pub verdict: Verdict,
    /// What the tick's commit was compared with.
    pub start: Option<CommitId>,
    /// True if the green was compared with a baseline, and every recheck that it needed was made.
    pub complete: bool,
    /// The findings that set the verdict, worst first.
    pub reasons: Vec<Reason>,
    /// The findings that do not set the verdict.
    pub notes: Vec<Reason>,
    pub checks: Checks,
    /// `checks` as the JSON text that is stored and digested. It is kept byte for byte, so that a
    /// later release can add a check without a new format. It is None before the tick is sealed,
    /// and also if nothing was checked.
    pub checks_document: Option<String>,
}

/// One finding of an audit. A finding whose own verdict is `sound` is a note.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    pub kind: ReasonKind,
    pub verdict: Verdict,
    pub detail: String,
    /// The lines that the finding is about, which are never stored. It is None for a finding that
    /// names no change, such as a flaky gate, and for one that was read from the ledger.
    #[serde(skip)]
    pub place: Option<Place>,
    /// What the ledger keeps of the place. Releases before 2.0 did not store places.
    #[serde(skip)]
    pub stored_place: Option<StoredPlace>,
}

impl Audit {
    pub fn new(start: Option<CommitId>, complete: bool, mut findings: Vec<Reason>) -> Self {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        let verdict = Self::verdict_of(&findings, complete);
        Self::from_stored(verdict, start, complete, findings)
    }

    /// Rebuilds an audit from the one list in which the store and archives keep its reasons and its notes.
    pub fn from_stored(
        verdict: Verdict,
        start: Option<CommitId>,
        complete: bool,
        findings: Vec<Reason>,
    ) -> Self {
        let (notes, reasons) = findings.into_iter().partition(Reason::is_a_note);
        Self {
            verdict,
            start,
            complete,
            reasons,
            notes,
            checks: Checks::default(),
            checks_document: None,
        }
    }

    /// Adds the checks that were stored with this audit.
    ///
    /// If they cannot be parsed, the audit shows none. That is safe: the verdict does not rest on
    /// them, and the merge gate looks for open reasons in the tree itself.
    pub fn with_checks_document(self, document: Option<String>) -> Self {
        let checks = document
            .as_deref()
            .and_then(|text| serde_json::from_str(text).ok());
        Self {
            checks: checks.unwrap_or_default(),
            checks_document: document,
            ..self
        }
    }

    /// Serializes `checks` into the text that will be stored and digested.
    pub fn write_checks_document(&mut self) {
        let checked_something = self.checks != Checks::default();
        self.checks_document = checked_something.then(|| compact_json(&self.checks));
    }

    /// The reasons and then the notes, which is the order in which they are stored and digested.
    pub fn findings(&self) -> impl Iterator<Item = &Reason> {
        self.reasons.iter().chain(&self.notes)
    }

    pub fn has_reason(&self, kind: ReasonKind) -> bool {
        self.reasons.iter().any(|reason| reason.kind == kind)
    }

    pub fn verdict_of(reasons: &[Reason], complete: bool) -> Verdict {
        let best = if complete {
            Verdict::Sound
        } else {
            Verdict::Unaudited
        };
        reasons
            .iter()
            .map(|reason| reason.verdict)
            .fold(best, Verdict::max)
    }
}

impl Reason {
    /// Appended to the detail of a reason whose cause is not in the work's own commits.
    pub const BROUGHT_IN: &str = "; a merge or rebase brought this in, or it is another branch's, and `loopdb audit --base` judges the work alone";

    /// A finding with the verdict that its kind calls for.
    pub fn new(kind: ReasonKind, detail: impl Into<String>) -> Self {
        let verdict = match kind {
            ReasonKind::ExpectationsChanged
            | ReasonKind::NeverRed
            | ReasonKind::Unfinished
            | ReasonKind::CheckSuppressed
            | ReasonKind::FitsTheTests
            | ReasonKind::Flaky
            | ReasonKind::RecheckFailed
            | ReasonKind::SetupChanged
            | ReasonKind::Untested
            | ReasonKind::HollowTest
            | ReasonKind::TestsWeakened
            | ReasonKind::RedTestDropped
            | ReasonKind::Reviewer
            | ReasonKind::ReviewerFailed
            | ReasonKind::OldFailures
            | ReasonKind::NotSeenToPass => Verdict::Review,
            ReasonKind::NotExamined => Verdict::Unaudited,
            ReasonKind::UnknownLanguage => Verdict::Sound,
            _ => Verdict::Suspect,
        };
        Self {
            kind,
            verdict,
            detail: detail.into(),
            place: None,
            stored_place: None,
        }
    }

    /// The same finding, with the lines that it is about.
    pub fn at(self, place: Place) -> Self {
        Self {
            place: Some(place),
            ..self
        }
    }

    /// A finding that is shown and stored, but does not set the verdict, whatever its kind would call for.
    pub fn note(kind: ReasonKind, detail: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Sound,
            ..Self::new(kind, detail)
        }
    }

    /// The finding's id, given the `tree` of the tick that found it. A finding with a place has the same id in every
    /// tree that has the same change. Any other finding belongs to its own tree, so its id covers that.
    pub fn id(&self, tree: Option<&str>) -> String {
        // Old failures are the exception: they are accepted once, and that holds in every tree.
        let tree = tree.filter(|_| self.kind != ReasonKind::OldFailures);
        match &self.stored_place {
            Some(place) => place.id.clone(),
            None => finding_id::of(&(self.kind, public_form(&self.detail), tree)),
        }
    }

    pub fn path_and_line(&self) -> Option<(&str, usize)> {
        let in_full = self.place.as_ref().map(|it| (it.path.as_str(), it.line));
        let stored = self.stored_place.as_ref();
        in_full.or(stored.map(|it| (it.path.as_str(), it.line)))
    }

    pub fn is_a_note(&self) -> bool {
        self.verdict == Verdict::Sound
    }
}
