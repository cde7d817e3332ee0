//! The parts of an archive that have not changed since version 2. That version only added members,
//! which are left out when they are empty. So these types read version 1 too.

use serde::{Deserialize, Serialize};

use super::convert::{Convert, archived, unconverted};
use super::entry::ArchivedStart;
use super::v1::{ChangedFileV1, PolicyV1, TestCountsV1};
use crate::model::audit::start_record::StartRecord;
use crate::model::commit::CommitId;
use crate::model::findings::verdict::{ReasonKind, Verdict};
use crate::model::gates::evidence::EvidenceRow;
use crate::model::gates::gate::{Gate, OnFail, Phase};
use crate::model::gates::test_case::{Mark, MarkedTest, TestCase, TestStatus};
use crate::model::hash::Sha256;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::tick::GitFacts;
use crate::model::patch::change_id::ChangeId;
use crate::model::patch::facts::PatchFacts;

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

archived!(StartV2 for ArchivedStart { record: StartRecordV2, output_kept: bool });

archived!(StartRecordV2 for StartRecord { commit: CommitId, document: String, output_sha256: Option<Sha256> });

impl Convert<EvidenceV2> for EvidenceRow {
    fn convert(self) -> EvidenceV2 {
        match self {
            Self::Output { gate, text } => EvidenceV2::Output { gate, text },
            Self::Test { gate, case } => {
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
                EvidenceV2::Test { gate, case }
            }
            Self::Patch { text } => EvidenceV2::Patch { text },
        }
    }
}

impl Convert<EvidenceRow> for EvidenceV2 {
    fn convert(self) -> EvidenceRow {
        match self {
            Self::Output { gate, text } => EvidenceRow::Output { gate, text },
            Self::Test { gate, case } => {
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
                EvidenceRow::Test { gate, case }
            }
            Self::Patch { text } => EvidenceRow::Patch { text },
        }
    }
}
