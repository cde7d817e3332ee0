//! The store under its lock, and the ways to change rows.

use std::fs::File;
use std::ops::Deref;

use rusqlite::{Params, ToSql, params_from_iter};

use super::connection::Store;
use super::lock;
use crate::model::error::Result;
use crate::model::row_id::RowId;
use crate::store::errors::on_disk;
use crate::store::fail_point;

/// A column's name, and the value to put there.
pub type NamedValue<'a> = (&'static str, &'a dyn ToSql);

/// A store whose lock this process holds. Only this type can write.
pub struct Writer<'a> {
    store: &'a Store,
    pub(in crate::store) lock: File,
}

impl Store {
    /// Takes the lock, upgrades an older store, and begins a transaction that is rolled back unless it is committed.
    pub fn lock(&self) -> Result<Writer<'_>> {
        let writer = self.take_lock()?;
        self.upgrade()?;
        writer.begin()?;
        Ok(writer)
    }

    /// Like [`Self::lock`], but for changes that are never committed. An older store keeps its
    /// format.
    pub(in crate::store) fn lock_for_a_dry_run(&self) -> Result<Writer<'_>> {
        let writer = self.take_lock()?;
        self.follow_format()?;
        writer.begin()?;
        self.upgrade_for_a_dry_run()?;
        Ok(writer)
    }

    fn take_lock(&self) -> Result<Writer<'_>> {
        if let Some(read_only) = &self.read_only {
            return Err(read_only.cause.clone());
        }
        // `secure_delete = FAST` zeroes deleted text in the pages that are written anyway. The rest
        // is in free pages, which `prune` cuts off the file.
        self.connection
            .execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST")?;
        Ok(Writer {
            store: self,
            lock: lock::acquire(&self.folder, &self.warn)?,
        })
    }
}

impl Writer<'_> {
    /// Begins a write transaction. One that only turned into a write later would fail at once
    /// instead of waiting.
    pub(in crate::store) fn begin(&self) -> Result<()> {
        self.execute("BEGIN IMMEDIATE", []).map(drop)
    }

    pub(in crate::store) fn commit(&self) -> Result<()> {
        self.execute("COMMIT", [])?;
        tracing::debug!("committed");
        Ok(())
    }

    pub(in crate::store) fn roll_back(&self) {
        if !self.connection.is_autocommit() {
            tracing::debug!("rolling back");
            // It fails only when SQLite has rolled back by itself.
            let _ = self.connection.execute_batch("ROLLBACK");
        }
    }

    /// Runs a statement, and returns the number of rows that it changed.
    pub(in crate::store) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        fail_point::pass(sql).map_err(on_disk("write to the store at", &self.folder))?;
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    /// Inserts a row, and returns its id. The id means nothing for a table without row ids.
    pub(in crate::store) fn insert(&self, table: &str, values: &[NamedValue]) -> Result<RowId> {
        let sql = statement(["INSERT INTO ", table, " "], values, "VALUES");
        self.execute(
            &sql,
            params_from_iter(values.iter().map(|(_, value)| value)),
        )?;
        Ok(RowId(self.connection.last_insert_rowid()))
    }

    pub(in crate::store) fn update(
        &self,
        table: &str,
        row: RowId,
        values: &[NamedValue],
    ) -> Result<()> {
        let sql = statement(["UPDATE ", table, " SET "], values, "=") + " WHERE id = ?";
        let values = values.iter().map(|&(_, value)| value);
        self.execute(&sql, params_from_iter(values.chain([&row as &dyn ToSql])))
            .map(drop)
    }
}

/// Builds a statement from `opening` and a part such as `(a,b) VALUES (?,?)`. An import builds
/// millions of these, so it allocates only once.
fn statement(opening: [&str; 3], values: &[NamedValue], between: &str) -> String {
    let mut sql = String::with_capacity(1000);
    sql.extend(opening);
    sql.extend(
        values
            .iter()
            .enumerate()
            .flat_map(|(place, &(name, _))| [if place == 0 { "(" } else { "," }, name]),
    );
    sql.extend([") ", between, " (?"]);
    sql.extend(values.iter().skip(1).map(|_| ",?"));
    sql + ")"
}

impl Deref for Writer<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.roll_back();
    }
}
