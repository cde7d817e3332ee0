//! SQLite's own checks of the database file.

use crate::model::error::{Error, Result};
use crate::store::database::connection::Store;

impl Store {
    /// Runs `work` and SQLite's integrity check, at the same time if possible. Returns the result
    /// of `work`, and the problems that SQLite found.
    pub(super) fn with_integrity_check<T>(
        &self,
        whole_store: bool,
        work: impl FnOnce() -> T,
    ) -> (T, Result<Vec<String>>) {
        if self.is_read_only() {
            return (work(), self.integrity_problems(whole_store));
        }
        let (folder, warn) = (&self.folder, &self.warn);
        std::thread::scope(|scope| {
            // The check takes about as long as replaying the digests, so it gets its own connection
            // and thread.
            let integrity =
                scope.spawn(move || Self::connect(folder, warn)?.integrity_problems(whole_store));
            (
                work(),
                integrity.join().unwrap_or_else(|_| {
                    Err(Error::store("SQLite's integrity check did not finish"))
                }),
            )
        })
    }

    fn integrity_problems(&self, whole_store: bool) -> Result<Vec<String>> {
        self.set_page_cache(6000)?;
        let _snapshot = self.snapshot()?;
        let mut problems =
            self.all("PRAGMA integrity_check(20)", [], |row| row.only::<String>())?;
        problems.retain(|line| line != "ok");
        problems
            .iter_mut()
            .for_each(|line| line.insert_str(0, "SQLite's integrity check: "));
        if whole_store {
            let orphaned = r#"SELECT DISTINCT "table", parent FROM pragma_foreign_key_check"#;
            problems.extend(self.all(orphaned, [], |row| {
                let (table, parent): (String, String) = (row.get("table")?, row.get("parent")?);
                Ok(format!("rows of {table} belong to {parent} that are gone"))
            })?);
            let adds_up = "SELECT (SELECT evidence_bytes FROM totals)
                               IS (SELECT coalesce(sum(evidence_bytes), 0) FROM ticks)
                                + (SELECT coalesce(sum(evidence_bytes), 0) FROM starts)";
            if self.value(adds_up, [])? != Some(true) {
                problems.push(
                    "the store's total of evidence is not the sum over its ticks and starts"
                        .to_owned(),
                );
            }
            let adds_up = "SELECT (SELECT overhead_bytes FROM totals) IS coalesce(sum(overhead_bytes), 0) FROM ticks";
            if self.format() > 1 && self.value(adds_up, [])? != Some(true) {
                problems
                    .push("the store's total of overhead is not the sum over its ticks".to_owned());
            }
        }
        Ok(problems)
    }
}
