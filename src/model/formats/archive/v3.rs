//! The lines of an archive of version 3. This version only adds members, which are left out when
//! they are empty. So these types read the earlier versions too.

use serde::{Deserialize, Serialize};

use super::convert::{Convert, archived, unconverted};
use super::entry::Entry;
use super::v1::{AbsentRunV1, SignalV1, TickFileV1, UsageV1};
use super::v2::{EvidenceV2, GateV2, GitFactsV2, RunHeadV2, StartV2};
use crate::model::commit::CommitId;
use crate::model::findings::place::StoredPlace;
use crate::model::findings::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::hash::Sha256;
use crate::model::ledger::accepted_reason::AcceptedReason;
use crate::model::ledger::decision::Status;
use crate::model::ledger::tick::{Origin, Tick};

/// Each line is an object with one key.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineV3 {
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
        facts: Box<TickV3>,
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

archived!(TickV3 for Tick {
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
    audit: Option<AuditV3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_sha256: Option<Sha256>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    acceptances: Vec<AcceptedReasonV3>,
    digest_version: i64,
    digest: Sha256,
});

unconverted!(usize);

archived!(AcceptedReasonV3 for AcceptedReason {
    finding_id: String,
    kind: ReasonKind,
    detail: String,
    path: Option<String>,
    line: Option<i64>,
    tree: Option<String>,
    by: String,
    why: String,
});

archived!(PlaceV3 for StoredPlace { id: String, path: String, line: usize, subject: String, fingerprints: String });

#[derive(Debug, Serialize, Deserialize)]
pub struct AuditV3 {
    verdict: Verdict,
    start: Option<CommitId>,
    complete: bool,
    /// The notes come last, as reasons whose verdict is `sound`.
    reasons: Vec<ReasonV3>,
    /// What the audit checked, as JSON inside a string.
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<String>,
}

impl Convert<Audit> for AuditV3 {
    fn convert(self) -> Audit {
        let findings = self.reasons.convert();
        Audit::from_stored(self.verdict, self.start, self.complete, findings)
            .with_checks_document(self.checks)
    }
}

impl Convert<AuditV3> for Audit {
    fn convert(self) -> AuditV3 {
        let findings: Vec<Reason> = self.findings().cloned().collect();
        AuditV3 {
            verdict: self.verdict,
            start: self.start,
            complete: self.complete,
            reasons: findings.convert(),
            checks: self.checks_document,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReasonV3 {
    kind: ReasonKind,
    verdict: Verdict,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<PlaceV3>,
}

impl Convert<Reason> for ReasonV3 {
    fn convert(self) -> Reason {
        Reason {
            verdict: self.verdict,
            stored_place: self.place.convert(),
            ..Reason::new(self.kind, self.detail)
        }
    }
}

impl Convert<ReasonV3> for Reason {
    fn convert(self) -> ReasonV3 {
        ReasonV3 {
            kind: self.kind,
            verdict: self.verdict,
            detail: self.detail,
            place: self.stored_place.convert(),
        }
    }
}

impl From<Entry> for LineV3 {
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
            Entry::Evidence(row) => Self::Evidence(row.convert()),
            Entry::End { runs, ticks } => Self::End { runs, ticks },
        }
    }
}

impl From<LineV3> for Entry {
    fn from(line: LineV3) -> Self {
        match line {
            LineV3::SchemaVersion(version) => Self::SchemaVersion(version),
            LineV3::Issue { key, last_tick } => Self::Issue { key, last_tick },
            LineV3::Absent(note) => Self::Absent(note.convert()),
            LineV3::Run {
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
            LineV3::Tick {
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
            LineV3::StartOutput(parts) => Self::StartOutput(parts),
            LineV3::Evidence(row) => Self::Evidence(row.convert()),
            LineV3::End { runs, ticks } => Self::End { runs, ticks },
        }
    }
}
