//! Evidence rows, and the hashes that tie them to the ledger.

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr};

use crate::model::gates::gate::Gate;
use crate::model::gates::row_hasher::RowHasher;
use crate::model::gates::test_case::TestCase;
use crate::model::hash::Sha256;
use crate::model::patch::facts::PatchFacts;

/// Whether a tick still has its evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EvidenceState {
    Kept,
    /// The evidence is kept whatever the retention settings say, because the next brief quotes it.
    Held,
    Pruned,
}

impl EvidenceState {
    /// The state as users see it. They are not told the difference between held and kept.
    pub fn shown(self) -> Self {
        if self == Self::Held { Self::Kept } else { self }
    }
}

/// One row of a tick's evidence. `gate` is the index of the gate in the tick.
#[derive(Clone, Debug)]
pub enum EvidenceRow {
    Output { gate: usize, text: String },
    Test { gate: usize, case: TestCase },
    Patch { text: String },
}

impl EvidenceRow {
    /// The index of the row's gate in the tick, or 0 for the patch.
    pub fn gate(&self) -> usize {
        self.sort_key().1
    }

    /// The order of a tick's rows: all output gate by gate, then all tests gate by gate, and last the patch.
    pub fn sort_key(&self) -> (u8, usize) {
        match self {
            Self::Output { gate, .. } => (0, *gate),
            Self::Test { gate, .. } => (1, *gate),
            Self::Patch { .. } => (2, 0),
        }
    }

    /// The number of bytes that the row counts toward `outputs.max_bytes`.
    pub fn bytes(&self) -> i64 {
        match self {
            Self::Output { text, .. } | Self::Patch { text } => text.len() as i64,
            Self::Test { case, .. } => {
                (case.name.len() + case.message.as_ref().map_or(0, String::len)) as i64
            }
        }
    }
}

/// One gate's evidence, as it is read from the store.
#[derive(Clone, Debug, Default)]
pub struct GateEvidence {
    pub output: Vec<String>,
    pub failed_tests: Vec<TestCase>,
}

/// Checks a tick's evidence rows against the hashes that it holds.
pub struct EvidenceCheck {
    gates: Vec<GateCheck>,
    /// The hash that the patch must have. It is cleared when the patch's row arrives.
    awaited_patch: Option<Sha256>,
    wrong_patch: bool,
    stray_row: bool,
}

struct GateCheck {
    id: String,
    expected: (Option<Sha256>, Option<Sha256>),
    output: RowHasher,
    tests: RowHasher,
}

impl EvidenceCheck {
    /// Begins a check. If the evidence is not `kept`, the tick must have no rows at all.
    pub fn new(gates: &[Gate], patch: Option<&PatchFacts>, kept: bool) -> Self {
        let check = |gate: &Gate| GateCheck {
            id: gate.id.clone(),
            expected: (gate.output_sha256, gate.tests_sha256),
            output: RowHasher::default(),
            tests: RowHasher::default(),
        };
        Self {
            gates: gates.iter().filter(|_| kept).map(check).collect(),
            awaited_patch: patch.and_then(|patch| patch.sha256).filter(|_| kept),
            wrong_patch: false,
            stray_row: false,
        }
    }

    pub fn add(&mut self, row: &EvidenceRow) {
        match (self.gates.get_mut(row.gate()), row) {
            (_, EvidenceRow::Patch { text }) => {
                self.wrong_patch |= self.awaited_patch.take() != Some(Sha256::of(text))
            }
            (Some(gate), EvidenceRow::Output { text, .. }) => gate.output.add_output(text),
            (Some(gate), EvidenceRow::Test { case, .. }) => gate.tests.add_test(case),
            (None, _) => self.stray_row = true,
        }
    }

    /// Ends the check, and says what is wrong with the rows, if anything is.
    pub fn problem(self) -> Option<String> {
        if self.stray_row {
            return Some("it has evidence rows that it should not have".to_owned());
        }
        if self.wrong_patch || self.awaited_patch.is_some() {
            return Some("its patch does not match its hash".to_owned());
        }
        self.gates.into_iter().find_map(|gate| {
            if gate.output.finish() != gate.expected.0 {
                Some(format!(
                    "the output of gate {} does not match its hash",
                    gate.id
                ))
            } else if gate.tests.finish() != gate.expected.1 {
                Some(format!(
                    "the test results of gate {} do not match their hash",
                    gate.id
                ))
            } else {
                None
            }
        })
    }
}
