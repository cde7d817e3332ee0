//! The rules by which a push screens each run and each piece of evidence.

use super::mentions::{RunScope, UncommittedFiles};
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::store::Store;

pub struct ScreeningRules<'a> {
    pub store: &'a Store,
    /// The current redaction rules: the built-in ones, the config's and the environment's.
    pub redactor: Redactor<'a>,
    /// None if the user has asked to publish uncommitted work.
    pub uncommitted: Option<UncommittedFiles<'a>>,
}

impl<'a> ScreeningRules<'a> {
    /// The uncommitted files that matter for `run`. None if uncommitted work may be published.
    pub fn scope_of(&'a self, run: &'a Run) -> Result<Option<RunScope<'a>>> {
        let files = self.uncommitted.as_ref();
        files.map(|files| RunScope::new(files, run)).transpose()
    }
}
