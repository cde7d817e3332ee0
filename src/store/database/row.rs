//! One row of a query's result, read by column name.

use std::cell::Cell;

use rusqlite::types::{FromSql, ValueRef};

use crate::model::error::Result;
use crate::model::ledger::decision::{self, Status};
use crate::store::errors;

/// A row with its own lookup of columns by name. rusqlite's lookup asks SQLite for each name in
/// turn, which is too slow for a million rows.
pub struct Row<'a> {
    values: &'a rusqlite::Row<'a>,
    names: &'a [String],
    /// Columns are mostly read in their order, so the search for a name begins after the last one found.
    next: Cell<usize>,
}

impl<'a> Row<'a> {
    pub fn new(values: &'a rusqlite::Row<'a>, names: &'a [String]) -> Self {
        Self {
            values,
            names,
            next: Cell::new(0),
        }
    }

    pub fn get<T: FromSql>(&self, name: &str) -> Result<T> {
        Ok(self.values.get(self.find(name)?)?)
    }

    /// The value of a query that has one column.
    pub fn only<T: FromSql>(&self) -> Result<T> {
        debug_assert_eq!(self.names.len(), 1, "{:?}", self.names);
        Ok(self.values.get(0)?)
    }

    /// Reads text without copying it, for scans of many rows.
    pub fn text(&self, name: &str) -> Result<Option<&'a str>> {
        let value: ValueRef<'a> = self.values.get_ref(self.find(name)?)?;
        value.as_str_or_null().map_err(errors::unreadable)
    }

    /// Reads an index into a list. A negative one becomes `usize::MAX`, which no list has, and is
    /// left for `verify` to report.
    pub fn ordinal(&self, name: &str) -> Result<usize> {
        Ok(usize::try_from(self.get::<i64>(name)?).unwrap_or(usize::MAX))
    }

    /// Reads a run's status, which is None if the run has no iteration yet.
    pub fn run_status(&self, name: &str) -> Result<Option<Status>> {
        let word = self.text(name)?.filter(|word| *word != decision::UNKNOWN);
        word.map(Status::from_stored)
            .transpose()
            .map_err(errors::unreadable)
    }

    fn find(&self, name: &str) -> rusqlite::Result<usize> {
        let next = self.next.get();
        let found = (next..self.names.len())
            .chain(0..next)
            .find(|&column| self.names[column] == name);
        let column = found.ok_or_else(|| rusqlite::Error::InvalidColumnName(name.to_owned()))?;
        self.next.set(column + 1);
        Ok(column)
    }
}
