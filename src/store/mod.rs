//! The only code that knows SQLite and the outputs folder.
//!
//! It assumes a local file system with working `flock`, `fsync` and atomic `rename`, and every process on one host,
//! as SQLite's WAL needs. Writers queue on the `lock` file, which also guards the outputs folder; readers take no
//! lock and see one snapshot. Nothing but SQLite may open `ledger.db` while a [`Store`] exists, since closing any
//! descriptor of that file drops the locks of the whole process.

/// A query under `sql/`.
macro_rules! sql {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $name, ".sql"))
    };
}

mod columns;
mod dump;
mod errors;
mod fault;
mod forget;
pub mod keel_records;
pub mod lock;
pub mod loose_folder;
pub mod merge;
pub mod open;
pub mod outputs;
mod past;
mod placing;
pub mod prune;
mod queries;
pub mod record;
mod removals;
mod report;
pub mod runs;
pub mod staging;
mod starts;
mod ticks;
mod upgrade;
mod user_sql;
pub mod verify;
mod write;

use std::cell::Cell;
use std::ops::ControlFlow;
use std::path::PathBuf;

use rusqlite::types::FromSql;
use rusqlite::{Connection, Params};

use self::columns::Columns;
use crate::model::error::Result;
use crate::model::warnings::Warn;

pub struct Store {
    connection: Connection,
    folder: PathBuf,
    warn: Warn,
    /// The format that the connection is set up to read.
    format: Cell<i64>,
}

/// While one exists, all reads see the store as it was at the first of them.
pub struct ReadTransaction<'a>(#[expect(dead_code, reason = "held for its drop")] rusqlite::Transaction<'a>);

impl Store {
    pub fn snapshot(&self) -> Result<ReadTransaction<'_>> {
        loop {
            let transaction = self.connection.unchecked_transaction()?;
            if self.stored_format()? == self.format() {
                return Ok(ReadTransaction(transaction));
            }
            drop(transaction);
            self.follow_format()?;
        }
    }

    /// Visits a query's rows until `visit` breaks.
    fn scan(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&mut Columns) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        if self.is_outdated() && self.connection.is_autocommit() {
            self.follow_format()?;
        }
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            if visit(&mut Columns::new(row))?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn each(&self, sql: &str, params: impl Params, mut visit: impl FnMut(&mut Columns) -> Result<()>) -> Result<()> {
        self.scan(sql, params, |row| visit(row).map(ControlFlow::Continue))
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl Fn(&mut Columns) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| read(row).map(|item| all.push(item)))?;
        Ok(all)
    }

    /// For a query that gives at most one row.
    fn one<T>(&self, sql: &str, params: impl Params, read: impl Fn(&mut Columns) -> Result<T>) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// None for no row, and for a null.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.one(sql, params, |row| row.take::<Option<T>>())?.flatten())
    }
}
