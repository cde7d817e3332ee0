//! The rules of the merge gate, `verify --require-green` and `--require-sound`. They say whether
//! the ledger vouches for the tree that is about to be merged.

use std::collections::HashSet;

use crate::model::audit::standing;
use crate::model::audit::waivers::Waivers;
use crate::model::commit::CommitId;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::{Audit, ReasonKind, Verdict};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{Origin, Tick};
use crate::model::signals::{Signal, SignalKind};
use crate::model::text::{short_commit, some_of};

// Neither list may grow: a signal that a later release adds must not make a passing merge gate
// fail.
const FATAL_AT_THE_TICK: [SignalKind; 4] = [
    SignalKind::DirtyTree,
    SignalKind::UntrackedFiles,
    SignalKind::NothingJudged,
    SignalKind::PassedWithError,
];
const FATAL_ANYWHERE: [SignalKind; 3] = [
    SignalKind::GateWeakened,
    SignalKind::TestsRemoved,
    SignalKind::TestFileDeleted,
];

/// What the merge gate was asked, and what it needs to know from git.
pub struct MergeGate {
    /// The commit to be merged, and its tree.
    pub commit: CommitId,
    pub tree: String,
    /// The label or uid of the run to judge. With None, the newest tick is judged.
    pub run_id: Option<String>,
    pub requires_green: bool,
    pub requires_sound: bool,
    pub waivers: Waivers,
    /// The reasons that stand against the tree, with their acceptances.
    pub open: Vec<OpenReason>,
    /// True if the newest tick judged uncommitted work, and some of that is still waiting in the worktree.
    pub awaits_a_commit: bool,
    /// Tells whether the commit to be merged descends from the given commit.
    pub descends_from: Box<dyn Fn(&str) -> bool>,
}

impl MergeGate {
    /// Lists what keeps the `newest` tick from vouching for the tree.
    ///
    /// `iterated` is the last iteration and its run. If `newest` is a step, it must have run that
    /// iteration's gates.
    pub fn objections(&self, newest: &Tick, iterated: Option<(&Run, &Tick)>) -> Vec<String> {
        if newest.origin == Origin::Imported {
            let objection =
                "the last result was imported from keel's ledger, which holds no gates to check";
            return vec![objection.to_owned()];
        }
        let mut objections = Vec::new();
        if let Some(word) = newest.unknown_word() {
            objections.push(format!(
                "the last result says `{word}`, which only a newer loopdb can judge"
            ));
        }
        objections.extend(objection_to_the_gates(newest));
        objections.extend(self.objection_to_the_tree(newest));
        let iterated = iterated.filter(|_| newest.step.is_some());
        if self.requires_green {
            objections
                .extend(self.objections_of_require_green(newest, iterated.map(|(_, tick)| tick)));
        }
        if self.requires_sound {
            objections
                .extend(self.objections_of_require_sound(newest, iterated.map(|(run, _)| run)));
        }
        let mut seen = HashSet::new();
        objections.retain(|objection| seen.insert(objection.clone()));
        objections
    }

    fn objection_to_the_tree(&self, newest: &Tick) -> Option<String> {
        let Some((commit, tree)) = newest.commit.as_deref().zip(newest.tree()) else {
            let objection =
                "the last check was made without git, so it is not known which files it saw";
            return Some(objection.to_owned());
        };
        if tree == self.tree {
            return None;
        }
        if self.awaits_a_commit {
            return Some("the work that was checked is not committed yet".to_owned());
        }
        let checked = if newest.is_of_a_snapshot() {
            "uncommitted work".to_owned()
        } else {
            format!("commit {}", short_commit(commit))
        };
        Some(format!(
            "the last check was of {checked}, whose files differ from those of {}",
            short_commit(&self.commit)
        ))
    }

    /// `iteration` is the last iteration, if `newest` is a step that follows one.
    fn objections_of_require_green(&self, newest: &Tick, iteration: Option<&Tick>) -> Vec<String> {
        let mut objections = Vec::new();
        objections.extend(iteration.and_then(|iteration| unmatched_gates(newest, iteration)));
        for signal in &newest.signals {
            objections.extend(self.objection_to_a_signal(signal, &FATAL_AT_THE_TICK));
        }
        if !self.waivers.allow_any_suspect_green() {
            // A reason that only repeats a signal is objected to as that signal.
            let is_a_signal =
                |detail: &String| newest.signals.iter().any(|it| it.detail == *detail);
            let suspect = self.unsettled().filter(|open| {
                open.reason.verdict == Verdict::Suspect && !is_a_signal(&open.reason.detail)
            });
            objections.extend(suspect.map(OpenReason::to_string));
        }
        objections
    }

    /// `run` is the run of the last iteration, if `newest` is a step that follows one.
    fn objections_of_require_sound(&self, newest: &Tick, run: Option<&Run>) -> Vec<String> {
        let mut objections = run.map_or(Vec::new(), |run| self.weaker_gates(newest, run));
        objections.extend(self.unsettled().map(OpenReason::to_string));
        if let Some(audit) = newest.audit() {
            objections.extend(self.objection_to_the_verdict(&audit.with_only(self.unsettled())));
        }
        objections
    }

    /// Whether the signals of the runs that led up to `newest` must be checked too.
    ///
    /// `--require-sound` leaves them to the audit, except for a tick of release 1.0, which had no
    /// audit.
    pub fn looks_back_from(&self, newest: &Tick) -> bool {
        self.requires_green || newest.digest_version == 1
    }

    /// Whether the `later` run must answer for the signals of an `earlier` one. When `--run-id`
    /// picks one of two independent attempts, the other does not count.
    pub fn answers_for(&self, later: &Run, earlier: &Run) -> bool {
        self.run_id.is_none()
            || earlier.head.run_id == later.head.run_id
            || earlier
                .summary
                .last_commit
                .as_deref()
                .is_some_and(&self.descends_from)
    }

    /// An objection for each gate that `step` has left out or weakened, compared with `run`.
    fn weaker_gates(&self, step: &Tick, run: &Run) -> Vec<String> {
        let kind = ReasonKind::GateWeakened;
        let weakened = run.summary.high_water.weakened_in(&step.gates).into_iter();
        let weakened = weakened.filter(|_| !self.waivers.allow(kind.as_str()));
        weakened
            .filter_map(|(id, what)| {
                self.objection_unless_accepted(kind.as_str(), &format!("{id} {what}"))
            })
            .collect()
    }

    /// The open reasons that are neither accepted nor allowed.
    pub fn unsettled(&self) -> impl Iterator<Item = &OpenReason> {
        standing::unaccepted(&self.open).filter(|open| !self.waivers.cover(&open.reason))
    }

    /// The objection to the verdict itself, if there is one that no reason explains.
    fn objection_to_the_verdict(&self, audit: &Audit) -> Option<String> {
        if self.waivers.is_left_unaudited(audit) {
            let objection = "the work was not fully checked (--allow unaudited waives that)";
            return Some(objection.to_owned());
        }
        (audit.reasons.is_empty() && !self.waivers.accept(audit)).then(|| {
            format!(
                "the verdict is `{}`, which only a newer loopdb can judge",
                audit.verdict
            )
        })
    }

    /// The objection to a signal from any tick of the runs that led up to the newest tick.
    pub fn objection_on_the_way(&self, signal: &Signal) -> Option<String> {
        self.objection_to_a_signal(signal, &FATAL_ANYWHERE)
    }

    fn objection_to_a_signal(&self, signal: &Signal, fatal: &[SignalKind]) -> Option<String> {
        let Signal { kind, detail, .. } = signal;
        if !fatal.contains(kind) || self.waivers.allow(kind.as_str()) {
            return None;
        }
        self.objection_unless_accepted(kind.as_str(), detail)
    }

    /// The objection to a signal or a weakened gate. If an open reason says the same, accepting
    /// that reason settles this too.
    fn objection_unless_accepted(&self, kind: &str, detail: &str) -> Option<String> {
        let repeats_it =
            |it: &&OpenReason| it.reason.kind.as_str() == kind && it.reason.detail == detail;
        match self.open.iter().find(repeats_it) {
            Some(open) => open.accepted.is_none().then(|| open.to_string()),
            None => Some(format!("{kind}: {detail} (--allow {kind} waives it)")),
        }
    }
}

/// The objection to a tick whose gates are red, or that ran none.
fn objection_to_the_gates(newest: &Tick) -> Option<String> {
    let blocking = || newest.gates.iter().filter(|gate| gate.blocking());
    let failed: Vec<&String> = blocking()
        .filter(|gate| !gate.is_the_audit_gate())
        .map(|gate| &gate.id)
        .collect();
    Some(match failed.len() {
        1 => format!("the gate {} failed", some_of(failed, 1)),
        2.. => format!("the gates {} failed", some_of(failed, 5)),
        0 if blocking().next().is_some() => {
            "the last work was sent back, and has not been fixed since".to_owned()
        }
        0 if newest.gates.is_empty() => "the last check ran no gate".to_owned(),
        0 => return None,
    })
}

/// Says which of the blocking gates of `iteration` a later `step` did not run with the same
/// command. Returns None if it ran them all.
pub fn unmatched_gates(step: &Tick, iteration: &Tick) -> Option<String> {
    let mut unused: Vec<_> = step.gates.iter().filter(|gate| gate.enforced()).collect();
    let mut missing = Vec::new();
    for wanted in iteration
        .gates
        .iter()
        .filter(|gate| gate.enforced() || gate.blocking() && !gate.is_the_audit_gate())
    {
        match unused
            .iter()
            .position(|gate| gate.id == wanted.id && gate.command == wanted.command)
        {
            Some(index) => {
                unused.swap_remove(index);
            }
            None => missing.push(&wanted.id),
        }
    }
    (!missing.is_empty()).then(|| {
        format!(
            "the last check did not run these gates by the same command as {}: {}",
            iteration.label(),
            some_of(missing, 5)
        )
    })
}
