//! The data that the HTML report shows. Each list has a maximum length, and comes with the full
//! count.

use crate::model::findings::open::{Accepted, OpenReason};
use crate::model::findings::verdict::{Audit, Verdict};
use crate::model::gates::evidence::GateEvidence;
use crate::model::ledger::accepted_reason::StoredAcceptance;
use crate::model::ledger::activity::LoopState;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{LoopFailure, StoredTick};
use crate::model::queries::stats::{Stats, Tally};
use crate::model::queries::turns::TurnTotals;
use crate::model::text;

/// The most of one gate's output that a report shows.
pub const MAX_TRANSCRIPT_BYTES: usize = 16 * 1024;

/// The most of one tick's patch that a report shows.
pub const MAX_SHOWN_PATCH_BYTES: usize = 64 * 1024;

/// The report on a whole store.
pub struct Overview {
    pub stats: Stats,
    pub blocked: Runs,
    /// The runs that are done or audited but are in doubt, because of their verdict, a warning or a
    /// later red step.
    pub warned: Runs,
    pub open: Runs,
    /// The number of blocked and open runs whose issue a later run has finished.
    pub overtaken: i64,
    pub hours: Vec<Hour>,
    pub recent: Vec<RunReport>,
}

/// The report on one issue.
#[derive(Default)]
pub struct IssueReport {
    pub findings: IssueFindings,
    pub runs: Runs,
    /// How many runs the store no longer holds.
    pub forgotten: usize,
}

#[derive(Default)]
pub struct IssueFindings {
    /// The reasons that stand against the tree of the issue's newest tick, accepted or not.
    pub standing: Vec<OpenReason>,
    /// Every acceptance that was recorded under the issue, oldest first.
    pub acceptances: Vec<StoredAcceptance>,
}

/// The newest of `total` runs, newest first.
#[derive(Default)]
pub struct Runs {
    pub total: i64,
    pub newest: Vec<RunReport>,
}

/// How many runs of one status and verdict were last active in one hour.
pub struct Hour {
    /// The stamp at which the hour begins.
    pub start: String,
    pub status: Option<Status>,
    pub verdict: Option<Verdict>,
    pub is_audited_branch: bool,
    pub runs: i64,
}

pub struct RunReport {
    pub run: Run,
    /// The run's title, or if it has none, the newest title of its issue.
    pub title: Option<String>,
    /// Some of the run's warnings, including those of ticks that are not shown. `warning_count`
    /// counts them all.
    pub warnings: Vec<Warning>,
    pub warning_count: i64,
    /// The position and label of the newest step after the last iteration that has a red gate which
    /// has not passed since.
    pub red_step: Option<(i64, String)>,
    /// What stopped `loopdb run` at the run's last tick, with that tick's number.
    pub loop_failure: Option<(i64, LoopFailure)>,
    /// The state of the run's loop, if it has a running or an interrupted one.
    pub state: Option<LoopState>,
    /// Whether `loopdb audit` judged the work, and no loop did.
    pub is_audited_branch: bool,
    /// The audit of the run's last tick, if that tick is green.
    pub audit: Option<Audit>,
    /// For each of that audit's reasons, in order, its acceptance if it has one.
    pub accepted: Vec<Option<Accepted>>,
    /// True if the last tick has reasons and all of them are accepted, including those from earlier
    /// ticks.
    pub is_accepted: bool,
    /// The verdict of each of those reasons that nobody has accepted.
    pub unaccepted: Vec<Verdict>,
    /// The totals of the issue's turns under the hook, if this run is shown in place of them all.
    pub turns: Option<TurnTotals>,
    /// The reason that the agent gave for stopping at the run's last tick.
    pub blocked: Option<String>,
    /// The red gates of a keel record whose own verdict is blocked.
    pub keel_veto: Option<Vec<String>>,
    /// The ticks that are shown, oldest first.
    pub ticks: Vec<TickReport>,
}

impl RunReport {
    /// Takes over the unaccepted reasons and the warnings of an earlier turn, which has no card of its own.
    pub fn add_warnings_of_earlier_turn(&mut self, earlier: Self) {
        const WARNINGS_KEPT: usize = 50;
        self.warning_count += earlier.warning_count - earlier.warnings.len() as i64;
        let reasons = earlier.audit.into_iter().flat_map(|audit| audit.reasons);
        let unaccepted = reasons.zip(earlier.accepted).filter(|(_, by)| by.is_none());
        let reasons = unaccepted.map(|(reason, _)| Warning {
            kind: reason.kind.to_string(),
            detail: reason.detail,
        });
        for Warning { kind, detail } in reasons.chain(earlier.warnings) {
            let detail = format!("in an earlier turn, {detail}");
            if self.warnings.iter().all(|known| known.detail != detail) {
                self.warning_count += 1;
                self.warnings.push(Warning { kind, detail });
                self.warnings.truncate(WARNINGS_KEPT);
            }
        }
    }
}

/// A signal, or something else that puts a run's outcome in doubt.
pub struct Warning {
    pub kind: String,
    pub detail: String,
}

pub struct TickReport {
    pub tick: StoredTick,
    /// The output of each gate, or None if the evidence has been pruned.
    pub transcripts: Option<Vec<Transcript>>,
    /// The patch, or None if it has been pruned or nothing changed.
    pub patch: Option<PatchStart>,
}

/// As much of a patch as may be shown.
pub struct PatchStart {
    pub start: String,
    /// The size of the whole patch.
    pub bytes: usize,
}

impl PatchStart {
    pub fn of(patch: String) -> Self {
        Self {
            start: text::head(&patch, MAX_SHOWN_PATCH_BYTES).to_owned(),
            bytes: patch.len(),
        }
    }
}

/// A gate's failing tests and output as one text. Only its beginning and its end are held in
/// memory.
pub struct Transcript {
    start: String,
    end: String,
    bytes: usize,
}

impl Overview {
    pub fn audited_branches(&self) -> i64 {
        self.hours
            .iter()
            .filter(|hour| hour.is_audited_branch)
            .map(|hour| hour.runs)
            .sum()
    }
}

impl Default for Overview {
    fn default() -> Self {
        Self {
            stats: Tally::default().stats(),
            blocked: Runs::default(),
            warned: Runs::default(),
            open: Runs::default(),
            overtaken: 0,
            hours: Vec::new(),
            recent: Vec::new(),
        }
    }
}

impl Transcript {
    pub fn of(evidence: GateEvidence) -> Self {
        let failures = evidence.failed_tests.into_iter().map(|case| {
            format!(
                "failed: {}\n{}",
                case.name,
                case.message.unwrap_or_default()
            )
            .trim_end()
            .to_owned()
                + "\n"
        });
        let whole = failures
            .chain(evidence.output)
            .collect::<Vec<_>>()
            .join("\n");
        Self {
            start: text::head(&whole, MAX_TRANSCRIPT_BYTES).to_owned(),
            end: text::tail(&whole, MAX_TRANSCRIPT_BYTES / 2).to_owned(),
            bytes: whole.len(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The whole text if it fits in `room` bytes. Otherwise its two ends, with a notice of how much
    /// is left out.
    pub fn within(&self, room: usize) -> String {
        let room = room.min(MAX_TRANSCRIPT_BYTES);
        if self.bytes <= room {
            return self.start.clone();
        }
        let (start, end) = (
            text::head(&self.start, room / 2),
            text::tail(&self.end, room / 2),
        );
        format!(
            "{start}{}{end}",
            text::gap_notice(
                (self.bytes - start.len() - end.len()) as u64,
                self.bytes as u64
            )
        )
    }
}
