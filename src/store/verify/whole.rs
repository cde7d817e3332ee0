//! The order of the checks, and what counts as a finding.

use super::findings::Findings;
use super::verifier::Verifier;
use crate::model::audit::merge_gate::MergeGate;
use crate::model::error::{Kind, Result};
use crate::model::hash::Sha256;
use crate::store::database::connection::Store;
use crate::store::ledger::issues::Issue;

const ORPHAN_TICKS: &str = "
    SELECT t.issue_id, t.tick FROM ticks t
    WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = t.run) AND (?1 IS NULL OR t.issue_id = ?1)
      AND EXISTS (SELECT 1 FROM issues WHERE id = t.issue_id)";

impl Store {
    /// Checks one issue or all, and then the `merge_gate`, in one snapshot.
    pub fn verify(
        &self,
        only: Option<&Issue>,
        expected: Option<Sha256>,
        merge_gate: Option<&MergeGate>,
    ) -> Result<Findings> {
        let mut check = Verifier { store: self, expected, findings: Findings::default(), missing_files: Vec::new() };
        let (checked, integrity) = self.beside_the_integrity_check(only.is_none(), || check.ledger(only, merge_gate));
        // A full disk or a busy store says nothing about the record.
        let integrity = match integrity {
            Err(error) if matches!(error.kind, Kind::StoreDamaged | Kind::Unreadable) => vec![error.message],
            other => other?,
        };
        // Damage that stops the reading is a finding, once SQLite's check has named it.
        match checked {
            Err(error) if !integrity.is_empty() || error.kind == Kind::Unreadable => {
                check.findings.add(only, None, error.message)
            }
            checked => checked?,
        }
        integrity.into_iter().for_each(|problem| check.findings.add(None, None, problem));
        if !check.missing_files.is_empty() {
            let now = self.connect_again()?;
            for (issue, tick, path) in check.missing_files {
                if now.keeps_evidence(&issue, tick)? {
                    check.findings.add(Some(&issue), Some(tick), format!("the file {} is missing", path.display()));
                }
            }
        }
        tracing::debug!(runs = check.findings.runs, problems = check.findings.count(), "verified");
        Ok(check.findings)
    }
}

impl Verifier<'_> {
    fn ledger(&mut self, only: Option<&Issue>, merge_gate: Option<&MergeGate>) -> Result<()> {
        let store = self.store;
        let _snapshot = store.snapshot()?;
        match only {
            // Read again, since its counts must come from this snapshot.
            Some(issue) => self.issue(&store.issue_at(issue.row)?)?,
            None => store.each_issue(|issue| self.issue(issue))?,
        }
        self.bookkeeping(only)?;
        only.zip(merge_gate).map_or(Ok(()), |(issue, gate)| self.merge_gate(issue, gate))
    }

    fn bookkeeping(&mut self, only: Option<&Issue>) -> Result<()> {
        let store = self.store;
        for (sql, problem) in [
            (ORPHAN_TICKS, "its run is gone"),
            (sql!("verify/starts"), "the rows of its start disagree on their numbers, sizes or owner"),
            (sql!("verify/bookkeeping"), "its rows disagree on their numbers, sizes or owner"),
        ] {
            store.each(sql, [only.map(|issue| issue.row)], |row| {
                self.findings.add(Some(&store.issue_at(row.get("issue_id")?)?), row.get("tick")?, problem);
                Ok(())
            })?;
        }
        Ok(())
    }
}
