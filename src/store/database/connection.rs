//! An open store, and the ways to read rows from it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Statement};

use super::read_only::ReadOnly;
use super::row::Row;
use crate::model::error::Result;
use crate::model::warnings::Warn;

pub const DATABASE: &str = "ledger.db";

/// A connection to a store. The modules of `store` each add their own methods to it.
pub struct Store {
    pub(in crate::store) connection: Connection,
    /// This is None if the store can be written. It must be declared after the connection, so that
    /// it is dropped after it.
    pub(super) read_only: Option<ReadOnly>,
    pub(in crate::store) may_checkpoint: bool,
    pub(in crate::store) folder: PathBuf,
    pub(in crate::store) warn: Warn,
    /// The format that the connection is set up to read.
    pub(super) format: Cell<i64>,
    /// A cache of each query's column names, by the query's text.
    pub(super) column_names: RefCell<BTreeMap<String, Arc<[String]>>>,
}

/// While this exists, every read sees the store as it was at the first read.
pub struct ReadTransaction<'a>(
    #[expect(dead_code, reason = "held for its drop")] Option<rusqlite::Transaction<'a>>,
);

impl Store {
    /// Begins a read transaction, unless one is already open.
    pub fn snapshot(&self) -> Result<ReadTransaction<'_>> {
        if !self.connection.is_autocommit() {
            return Ok(ReadTransaction(None));
        }
        loop {
            let transaction = self.connection.unchecked_transaction()?;
            if self.stored_format()? == self.format() {
                return Ok(ReadTransaction(Some(transaction)));
            }
            drop(transaction);
            self.follow_format()?;
        }
    }

    /// Shrinks the page cache before a pass over the whole store, which reads few pages twice.
    pub(in crate::store) fn expect_one_pass(&self) -> Result<()> {
        self.set_page_cache(600)
    }

    /// Sets the size of the page cache. SQLite's default is 2,000 KiB.
    pub(in crate::store) fn set_page_cache(&self, kib: i64) -> Result<()> {
        Ok(self.connection.pragma_update(None, "cache_size", -kib)?)
    }

    pub(in crate::store) fn is_read_only(&self) -> bool {
        self.read_only.is_some()
    }

    pub(in crate::store) fn check_is_unchanged(&self) -> Result<()> {
        self.read_only
            .as_ref()
            .map_or(Ok(()), ReadOnly::check_is_unchanged)
    }

    /// Visits a query's rows until `visit` breaks.
    pub(in crate::store) fn scan(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        if self.is_outdated() && self.connection.is_autocommit() {
            self.follow_format()?;
        }
        let visit_rows = || {
            let mut statement = self.connection.prepare_cached(sql)?;
            let mut rows = statement.query(params)?;
            let mut names = None;
            while let Some(row) = rows.next()? {
                let names = names.get_or_insert_with(|| self.names_of(sql, row.as_ref()));
                if visit(&Row::new(row, names))?.is_break() {
                    break;
                }
            }
            Ok(())
        };
        let visited = visit_rows();
        self.check_is_unchanged().and(visited)
    }

    pub(in crate::store) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        self.scan(sql, params, |row| visit(row).map(ControlFlow::Continue))
    }

    pub(in crate::store) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| read(row).map(|item| all.push(item)))?;
        Ok(all)
    }

    /// Reads the row of a query that returns at most one.
    pub(in crate::store) fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut one = None;
        self.each(sql, params, |row| read(row).map(|item| one = Some(item)))?;
        Ok(one)
    }

    /// Reads the value of a query that returns one column and at most one row. Returns None if
    /// there is no row, or if the value is null.
    pub(in crate::store) fn value<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Option<T>> {
        Ok(self
            .one(sql, params, |row| row.only::<Option<T>>())?
            .flatten())
    }

    fn names_of(&self, sql: &str, statement: &Statement) -> Arc<[String]> {
        let mut known = self.column_names.borrow_mut();
        if let Some(names) = known.get(sql) {
            return Arc::clone(names);
        }
        let names: Arc<[String]> = statement.column_names().map(str::to_owned).collect();
        known.insert(sql.to_owned(), Arc::clone(&names));
        names
    }
}
