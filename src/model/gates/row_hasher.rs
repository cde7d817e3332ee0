//! The hash that a gate holds of its evidence rows.

use serde::Serialize;

use crate::model::gates::test_case::TestCase;
use crate::model::hash::{Hasher, Sha256, compact_json};

/// Hashes rows one at a time as lines of JSON, so that they never all have to be in memory.
#[derive(Clone, Default)]
pub struct RowHasher(Hasher);

impl RowHasher {
    pub fn add_output(&mut self, text: &str) {
        self.add(&text);
    }

    pub fn add_test(&mut self, case: &TestCase) {
        let TestCase {
            name,
            status,
            duration_ms,
            message,
            suite,
            variant,
            ..
        } = case;
        if suite.is_none() && variant.is_none() {
            self.add(&(name, status, duration_ms, message));
        } else {
            self.add(&(name, status, duration_ms, message, suite, variant));
        }
    }

    fn add(&mut self, row: &impl Serialize) {
        self.0.update(compact_json(row).as_bytes());
        self.0.update(b"\n");
    }

    /// The hash of the rows, or None if there were none.
    pub fn finish(self) -> Option<Sha256> {
        (self.0.bytes > 0).then(|| self.0.finish())
    }
}
