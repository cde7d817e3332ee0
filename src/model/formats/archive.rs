//! The lines of a `loopdb.archive.v1` file. No line holds more than one tick or evidence row, so it streams.

use serde::{Deserialize, Serialize};

use crate::model::gates::evidence::EvidenceRow;
use crate::model::hash::Sha256;
use crate::model::ledger::run::{AbsentRun, RunHead};
use crate::model::ledger::tick::Tick;

pub const FORMAT: &str = "loopdb.archive.v1";

/// Each line is an object with one key. An entry belongs to the nearest entry of the kind above it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The first line.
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
    },
    Tick {
        number: i64,
        evidence_kept: bool,
        facts: Box<Tick>,
    },
    Evidence(EvidenceRow),
    /// The last line, which shows that the file is whole.
    End {
        runs: i64,
        ticks: i64,
    },
}
