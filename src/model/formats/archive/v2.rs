//! The lines of version 2. It only adds members, each left out where it is empty, so these types read version 1 too.

use serde::{Deserialize, Serialize};

use super::convert::{Convert, archived, unconverted};
use super::entry::{ArchivedStart, Entry};
use super::v1::{
    AbsentRunV1, ChangedFileV1, PolicyV1, SignalV1, TestCountsV1, TickFileV1, UsageV1,
};
use crate::model::audit::start_record::StartRecord;
use crate::model::audit::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::commit::CommitId;
use crate::model::gates::evidence::EvidenceRow;
use crate::model::gates::gate::{Gate, OnFail, Phase};
use crate::model::gates::test_case::{Mark, MarkedTest, TestCase, TestStatus};
use crate::model::hash::Sha256;
use crate::model::ledger::decision::Status;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::tick::{GitFacts, Origin, Tick};
use crate::model::patch::change_id::ChangeId;
use crate::model::patch::facts::PatchFacts;

/// Each line is an object with one key.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineV2 {
    SchemaVersion(String),
    Issue {
        key: String,
        last_tick: i64,
    },
    Absent(AbsentRunV1),
    Run {
        head: Box<RunHeadV2>,
        ticks: i64,
        digest: Sha256,
        keel_record: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        start: Option<StartV2>,
    },
    Tick {
        number: i64,
        evidence_kept: bool,
        facts: Box<TickV2>,
        #[serde(skip_serializing_if = "Option::is_none")]
        start: Option<StartV2>,
    },
    StartOutput(Vec<String>),
    Evidence(EvidenceV2),
    End {
        runs: i64,
        ticks: i64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceV2 {
    Output { gate: usize, text: String },
    Test { gate: usize, case: TestCaseV2 },
    Patch { text: String },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TestCaseV2 {
    name: String,
    status: TestStatus,
    duration_ms: Option<i64>,
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suite: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

unconverted!(ChangeId, ReasonKind, Verdict);

archived!(RunHeadV2 for RunHead {
    issue: String,
    uid: String,
    run_id: String,
    order: i64,
    started_at: Option<String>,
    repository: Option<String>,
    policy: PolicyV1,
    knobs: Option<String>,
    gate_plan: Option<String>,
    previous_uid: Option<String>,
    previous_digest: Option<Sha256>,
    record_sha256: Option<Sha256>,
    record_implementer: Option<String>,
    record_pull_request: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_sha256: Option<Sha256>,
    digest_version: i64,
});

archived!(TickV2 for Tick {
    order: i64,
    recorded_at: Option<String>,
    origin: Origin,
    iteration: Option<i64>,
    step: Option<String>,
    status: Option<Status>,
    commit: Option<CommitId>,
    implementer: Option<String>,
    title: Option<String>,
    pull_request: Option<i64>,
    redactions: i64,
    failure: Option<String>,
    git: Option<GitFactsV2>,
    gates: Vec<GateV2>,
    signals: Vec<SignalV1>,
    files: Vec<TickFileV1>,
    usage: Option<UsageV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit: Option<AuditV2>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_sha256: Option<Sha256>,
    digest_version: i64,
    digest: Sha256,
});

archived!(GitFactsV2 for GitFacts {
    tree: String,
    parents: String,
    subject: String,
    author: String,
    committed_at: Option<String>,
    branch: Option<String>,
    dirty: Option<bool>,
    files: Option<Vec<ChangedFileV1>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<PatchFactsV2>,
});

archived!(PatchFactsV2 for PatchFacts {
    base: Option<CommitId>,
    sha256: Option<Sha256>,
    change: ChangeId,
    run_change: Option<ChangeId>,
    issue_change: Option<ChangeId>,
});

archived!(GateV2 for Gate {
    id: String,
    ok: bool,
    not_run: bool,
    unconfigured: bool,
    skipped: bool,
    timed_out: bool,
    on_fail: OnFail,
    phase: Phase,
    kind: String,
    command: Option<String>,
    observed: bool,
    exit_code: Option<i64>,
    duration_ms: Option<i64>,
    finding_count: i64,
    error: Option<String>,
    tests: Option<TestCountsV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runner: Option<String>,
    test_marks: Vec<MarkedTestV2>,
    output_sha256: Option<Sha256>,
    tests_sha256: Option<Sha256>,
});

archived!(MarkedTestV2 for MarkedTest {
    name: String,
    mark: Mark,
    #[serde(skip_serializing_if = "Option::is_none")]
    suite: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
});

#[derive(Debug, Serialize, Deserialize)]
pub struct AuditV2 {
    verdict: Verdict,
    start: Option<CommitId>,
    complete: bool,
    /// The notes come last, as reasons whose verdict is `sound`.
    reasons: Vec<ReasonV2>,
}

impl Convert<Audit> for AuditV2 {
    fn convert(self) -> Audit {
        Audit::from_stored(
            self.verdict,
            self.start,
            self.complete,
            self.reasons.convert(),
        )
    }
}

impl Convert<AuditV2> for Audit {
    fn convert(self) -> AuditV2 {
        let findings: Vec<Reason> = self.findings().cloned().collect();
        AuditV2 {
            verdict: self.verdict,
            start: self.start,
            complete: self.complete,
            reasons: findings.convert(),
        }
    }
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct ReasonV2 {
    kind: ReasonKind,
    verdict: Verdict,
    detail: String,
}

impl Convert<Reason> for ReasonV2 {
    fn convert(self) -> Reason {
        Reason {
            kind: self.kind,
            verdict: self.verdict,
            detail: self.detail,
            place: None,
            stored_place: None,
        }
    }
}

impl Convert<ReasonV2> for Reason {
    fn convert(self) -> ReasonV2 {
        ReasonV2 {
            kind: self.kind,
            verdict: self.verdict,
            detail: self.detail,
        }
    }
}

archived!(StartV2 for ArchivedStart { record: StartRecordV2, output_kept: bool });

archived!(StartRecordV2 for StartRecord { commit: CommitId, document: String, output_sha256: Option<Sha256> });

impl From<Entry> for LineV2 {
    fn from(entry: Entry) -> Self {
        match entry {
            Entry::SchemaVersion(version) => Self::SchemaVersion(version),
            Entry::Issue { key, last_tick } => Self::Issue { key, last_tick },
            Entry::Absent(note) => Self::Absent(note.convert()),
            Entry::Run {
                head,
                ticks,
                digest,
                keel_record,
                start,
            } => Self::Run {
                head: Box::new(head.convert()),
                ticks,
                digest,
                keel_record,
                start: start.convert(),
            },
            Entry::Tick {
                number,
                evidence_kept,
                facts,
                start,
            } => Self::Tick {
                number,
                evidence_kept,
                facts: Box::new(facts.convert()),
                start: start.convert(),
            },
            Entry::StartOutput(parts) => Self::StartOutput(parts),
            Entry::Evidence(EvidenceRow::Output { gate, text }) => {
                Self::Evidence(EvidenceV2::Output { gate, text })
            }
            Entry::Evidence(EvidenceRow::Test { gate, case }) => {
                let TestCase {
                    name,
                    suite,
                    variant,
                    status,
                    duration_ms,
                    message,
                    mark: _,
                } = case;
                let case = TestCaseV2 {
                    name,
                    status,
                    duration_ms,
                    message,
                    suite,
                    variant,
                };
                Self::Evidence(EvidenceV2::Test { gate, case })
            }
            Entry::Evidence(EvidenceRow::Patch { text }) => {
                Self::Evidence(EvidenceV2::Patch { text })
            }
            Entry::End { runs, ticks } => Self::End { runs, ticks },
        }
    }
}

impl From<LineV2> for Entry {
    fn from(line: LineV2) -> Self {
        match line {
            LineV2::SchemaVersion(version) => Self::SchemaVersion(version),
            LineV2::Issue { key, last_tick } => Self::Issue { key, last_tick },
            LineV2::Absent(note) => Self::Absent(note.convert()),
            LineV2::Run {
                head,
                ticks,
                digest,
                keel_record,
                start,
            } => Self::Run {
                head: Box::new(head.convert()),
                ticks,
                digest,
                keel_record,
                start: start.convert(),
            },
            LineV2::Tick {
                number,
                evidence_kept,
                facts,
                start,
            } => Self::Tick {
                number,
                evidence_kept,
                facts: Box::new(facts.convert()),
                start: start.convert(),
            },
            LineV2::StartOutput(parts) => Self::StartOutput(parts),
            LineV2::Evidence(EvidenceV2::Output { gate, text }) => {
                Self::Evidence(EvidenceRow::Output { gate, text })
            }
            LineV2::Evidence(EvidenceV2::Test { gate, case }) => {
                let TestCaseV2 {
                    name,
                    status,
                    duration_ms,
                    message,
                    suite,
                    variant,
                } = case;
                let case = TestCase {
                    name,
                    suite,
                    variant,
                    status,
                    duration_ms,
                    message,
                    mark: None,
                };
                Self::Evidence(EvidenceRow::Test { gate, case })
            }
            LineV2::Evidence(EvidenceV2::Patch { text }) => {
                Self::Evidence(EvidenceRow::Patch { text })
            }
            LineV2::End { runs, ticks } => Self::End { runs, ticks },
        }
    }
}
