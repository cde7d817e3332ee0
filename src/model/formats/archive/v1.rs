//! The parts of an archive that have not changed since version 1.

use super::convert::{Convert, archived, unconverted};
use crate::model::commit::CommitId;
use crate::model::gates::gate::{OnFail, Phase};
use crate::model::gates::test_case::{Mark, TestCounts};
use crate::model::hash::Sha256;
use crate::model::ledger::decision::Status;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::{Absence, AbsentRun};
use crate::model::ledger::tick::{Origin, TickFile};
use crate::model::ledger::usage::{Amounts, Usage};
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::changed_file::FileChange;
use crate::model::signals::{Level, Signal, SignalKind};

unconverted!(bool, i64, String, Sha256, CommitId);
unconverted!(
    Absence, FileChange, Level, Mark, OnFail, Origin, Phase, SignalKind, Status
);

archived!(AbsentRunV1 for AbsentRun { uid: String, run_id: String, digest: Sha256, reason: Absence });

archived!(PolicyV1 for Policy {
    enabled: bool,
    max_iterations: i64,
    gate_output_max_bytes: i64,
    source: String,
    wraps: String,
});

archived!(ChangedFileV1 for ChangedFile {
    path: String,
    change: FileChange,
    source: Option<String>,
    added: Option<i64>,
    removed: Option<i64>,
});

archived!(TestCountsV1 for TestCounts { passed: i64, failed: i64, skipped: i64 });

archived!(SignalV1 for Signal { kind: SignalKind, level: Level, subject: Option<String>, detail: String });

archived!(TickFileV1 for TickFile { name: String, bytes: i64, sha256: Sha256 });

archived!(UsageV1 for Usage {
    model: Option<String>,
    session_id: Option<String>,
    is_error: Option<bool>,
    spent: AmountsV1,
    stated: AmountsV1,
});

archived!(AmountsV1 for Amounts {
    input_tokens: Option<i64>,
    cached_tokens: Option<i64>,
    cache_write_tokens: Option<i64>,
    output_tokens: Option<i64>,
    cost_nano_usd: Option<i64>,
});
