//! The entry point of `verify`. It runs the checks in order, and decides which errors count as
//! findings.

use super::findings::Findings;
use super::verifier::Verifier;
use crate::model::audit::merge_gate::MergeGate;
use crate::model::error::{Kind, Result};
use crate::model::hash::Sha256;
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;

impl Store {
    /// Checks one issue or all of them, and then applies the `merge_gate`. Each issue is read in
    /// one snapshot. For one issue only its own rows are read, so the time does not grow with the
    /// store.
    pub fn verify(
        &self,
        only: Option<&Issue>,
        expected: Option<Sha256>,
        merge_gate: Option<&MergeGate>,
    ) -> Result<Findings> {
        let mut check = Verifier::new(self, expected);
        let (checked, integrity) = if only.is_none() {
            self.with_integrity_check(true, || check.ledger(None, None))
        } else {
            match check.ledger(only, merge_gate) {
                Ok(()) => (Ok(()), Ok(Vec::new())),
                // SQLite's check reads the whole file, so it runs only to explain a failed read.
                Err(error) => self.with_integrity_check(false, || Err(error)),
            }
        };
        // A full disk or a busy store says nothing about the record.
        let integrity = match integrity {
            Err(error) if matches!(error.kind, Kind::StoreDamaged | Kind::Unreadable) => {
                vec![error.message]
            }
            other => other?,
        };
        // If damage stopped the reading, that is a finding. Any other error is passed on.
        match checked {
            Err(error) if !integrity.is_empty() || error.kind == Kind::Unreadable => {
                check.findings.add(only, None, error.message)
            }
            checked => checked?,
        }
        integrity
            .into_iter()
            .for_each(|problem| check.findings.add(None, None, problem));
        if !check.missing_files.is_empty() {
            let now = self.connect_again()?;
            for (issue, tick, path) in check.missing_files {
                if now.keeps_evidence(&issue, tick)? {
                    check.findings.add(
                        Some(&issue),
                        Some(tick),
                        format!("the file {} is missing", path.display()),
                    );
                }
            }
        }
        tracing::debug!(
            runs = check.findings.runs,
            problems = check.findings.count(),
            "verified"
        );
        Ok(check.findings)
    }
}

impl Verifier<'_> {
    fn ledger(&mut self, only: Option<&Issue>, merge_gate: Option<&MergeGate>) -> Result<()> {
        let store = self.store;
        let _snapshot = store.snapshot()?;
        match only {
            // The issue is read again, because its counts must come from this snapshot.
            Some(issue) => self.issue(&store.issue_at(issue.row)?)?,
            None => self.every_issue()?,
        }
        self.bookkeeping(only)?;
        if let Some((issue, gate)) = only.zip(merge_gate) {
            let before = self.findings.count();
            self.merge_gate(issue, gate)?;
            self.findings.objections = self.findings.count() - before;
        }
        Ok(())
    }
}
