//! What a line of an archive says, in the model's terms and whatever its version.

use crate::model::audit::start_record::StartRecord;
use crate::model::gates::evidence::EvidenceRow;
use crate::model::hash::Sha256;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::run::AbsentRun;
use crate::model::ledger::tick::Tick;

/// One line of an archive. The order of the lines gives the nesting: a run belongs to the last
/// issue before it, a tick to the last run, and evidence to the last tick.
#[derive(Debug)]
pub enum Entry {
    /// The first line, which names the archive's format.
    SchemaVersion(String),
    Issue {
        key: String,
        last_tick: i64,
    },
    Absent(AbsentRun),
    Run {
        head: Box<RunHead>,
        ticks: i64,
        digest: Sha256,
        keel_record: Option<String>,
        start: Option<ArchivedStart>,
    },
    Tick {
        number: i64,
        evidence_kept: bool,
        facts: Box<Tick>,
        start: Option<ArchivedStart>,
    },
    /// What one gate printed at the start of the run or tick above.
    StartOutput(Vec<String>),
    Evidence(EvidenceRow),
    /// The last line, which shows that the file is whole.
    End {
        runs: i64,
        ticks: i64,
    },
}

#[derive(Debug)]
pub struct ArchivedStart {
    pub record: StartRecord,
    /// Whether the start's output follows in the archive.
    pub output_kept: bool,
}

impl Entry {
    /// Whether this entry is evidence, which is pruned with its tick and is pushed only on request.
    pub fn is_evidence(&self) -> bool {
        self.continues_a_run() && !matches!(self, Self::Tick { .. })
    }

    /// Whether this entry belongs to the last run before it.
    pub fn continues_a_run(&self) -> bool {
        matches!(
            self,
            Self::Tick { .. } | Self::StartOutput(_) | Self::Evidence(_)
        )
    }
}
