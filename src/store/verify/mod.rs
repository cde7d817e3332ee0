//! Checking that the rows and files are still what was recorded.

mod findings;
mod integrity;
mod merge_gate;
mod replay;

use std::path::PathBuf;

pub use self::findings::{Findings, Problem};
use super::Store;
use super::runs::Issue;
use crate::model::audit::merge_gate::MergeGate;
use crate::model::error::{Error, Kind, Result};
use crate::model::hash::Sha256;

struct Check<'a> {
    store: &'a Store,
    expected: Option<Sha256>,
    findings: Findings,
    /// Files that were not found, with their issue and tick. A pass beside this check may have pruned them.
    missing_files: Vec<(Issue, i64, PathBuf)>,
}

impl Store {
    /// Checks one issue or all, and then the `merge_gate`, in one snapshot.
    pub fn verify(
        &self,
        only: Option<&Issue>,
        expected: Option<Sha256>,
        merge_gate: Option<&MergeGate>,
    ) -> Result<Findings> {
        let (folder, warn) = (&self.folder, &self.warn);
        let mut check = Check { store: self, expected, findings: Findings::default(), missing_files: Vec::new() };
        let (checked, integrity) = std::thread::scope(|scope| {
            // SQLite's own check takes about as long as the digests, so it gets a connection and a core of its own.
            let integrity = scope.spawn(move || Self::connect(folder, warn)?.integrity_problems(only.is_none()));
            (check.ledger(only, merge_gate), integrity.join())
        });
        let integrity = integrity.unwrap_or_else(|_| Err(Error::store("SQLite's integrity check did not finish")));
        let integrity = integrity.unwrap_or_else(|error| vec![error.message]);
        // Damage that stops the reading is a finding, once SQLite's check has named it.
        match checked {
            Err(error) if !integrity.is_empty() || error.kind == Kind::Unreadable => {
                check.findings.add(only, None, error.message)
            }
            checked => checked?,
        }
        integrity.into_iter().for_each(|problem| check.findings.add(None, None, problem));
        for (issue, tick, path) in check.missing_files {
            if self.value::<i64>(sql!("prune/is_kept"), (issue.row, tick))?.is_some() {
                check.findings.add(Some(&issue), Some(tick), format!("the file {} is missing", path.display()));
            }
        }
        Ok(check.findings)
    }

    /// The distinct commits of one issue or all, some at a time.
    pub fn commits(&self, only: Option<&Issue>, mut visit: impl FnMut(&[String])) -> Result<()> {
        const AT_A_TIME: usize = 25_000;
        let mut commits = Vec::new();
        self.each(sql!("verify/commits"), [only.map(|issue| issue.row)], |row| {
            commits.push(row.take()?);
            if commits.len() == AT_A_TIME {
                visit(&std::mem::take(&mut commits));
            }
            Ok(())
        })?;
        if !commits.is_empty() {
            visit(&commits);
        }
        Ok(())
    }
}

impl Check<'_> {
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
            (sql!("verify/orphan_ticks"), "its run is gone"),
            (sql!("verify/starts"), "the rows of its start disagree on their numbers, sizes or owner"),
            (sql!("verify/bookkeeping"), "its rows disagree on their numbers, sizes or owner"),
        ] {
            store.each(sql, [only.map(|issue| issue.row)], |row| {
                self.findings.add(Some(&store.issue_at(row.take()?)?), row.take()?, problem);
                Ok(())
            })?;
        }
        Ok(())
    }
}
