//! The state of one check of the ledger.

use std::path::PathBuf;

use super::findings::Findings;
use crate::model::hash::Sha256;
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;

pub(super) struct Verifier<'a> {
    pub store: &'a Store,
    pub expected: Option<Sha256>,
    pub findings: Findings,
    /// The files that were not found, each with its issue and tick. They are checked again at the
    /// end, because another process may have pruned them meanwhile.
    pub missing_files: Vec<(Issue, i64, PathBuf)>,
}

impl<'a> Verifier<'a> {
    pub fn new(store: &'a Store, expected: Option<Sha256>) -> Self {
        Self {
            store,
            expected,
            findings: Findings::default(),
            missing_files: Vec::new(),
        }
    }
}
