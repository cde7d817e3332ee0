//! Replaying every issue. Issues do not depend on each other, so two threads each take half of a
//! large store.

use super::verifier::Verifier;
use crate::model::error::{Error, Result};
use crate::store::database::connection::Store;
use crate::store::ledger::issues::read_issue;

/// With fewer issues than this, a second connection costs more than it saves.
const MIN_ISSUES_TO_SHARE: i64 = 1000;
const MIDDLE_KEY: &str = "SELECT key FROM issues WHERE (SELECT count(*) FROM issues) >= ?1
                          ORDER BY key LIMIT 1 OFFSET (SELECT count(*) / 2 FROM issues)";
const FIRST_HALF: &str =
    "SELECT id, key, last_tick, run_count FROM issues WHERE key < ?1 ORDER BY key";
const SECOND_HALF: &str =
    "SELECT id, key, last_tick, run_count FROM issues WHERE key >= ?1 ORDER BY key";

impl Verifier<'_> {
    pub(super) fn every_issue(&mut self) -> Result<()> {
        let (store, expected) = (self.store, self.expected);
        let middle: Option<String> = store.value(MIDDLE_KEY, [MIN_ISSUES_TO_SHARE])?;
        let Some(middle) = middle.filter(|_| !store.is_read_only()) else {
            return store.each_issue(|issue| self.issue(issue));
        };
        let (folder, warn, middle) = (&store.folder, &store.warn, &middle);
        let check_the_second_half = move || {
            let store = Store::connect(folder, warn)?;
            store.expect_one_pass()?;
            let (_snapshot, mut check) = (store.snapshot()?, Verifier::new(&store, expected));
            let checked = store.each(SECOND_HALF, [middle], |row| check.issue(&read_issue(row)?));
            Ok((check.findings, check.missing_files, checked))
        };
        std::thread::scope(|scope| {
            let second_half = scope.spawn(check_the_second_half);
            store.each(FIRST_HALF, [middle], |row| self.issue(&read_issue(row)?))?;
            let (findings, missing_files, checked) = second_half
                .join()
                .unwrap_or_else(|_| Err(Error::store("a part of the check did not finish")))?;
            self.findings.append(findings);
            self.missing_files.extend(missing_files);
            checked
        })
    }
}
