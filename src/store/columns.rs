//! The model's values as SQL values, and reading a row from left to right.

use rusqlite::Row;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};

use crate::model::audit::verdict::{ReasonKind, Verdict};
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::gates::evidence::EvidenceState;
use crate::model::gates::gate::{OnFail, Phase};
use crate::model::gates::test_case::{Mark, TestStatus};
use crate::model::hash::Sha256;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Absence;
use crate::model::ledger::tick::{Change, Origin};
use crate::model::ledger::usage::Amounts;
use crate::model::signals::{Level, SignalKind};

pub struct Columns<'a> {
    row: &'a Row<'a>,
    next: usize,
}

impl<'a> Columns<'a> {
    pub fn new(row: &'a Row<'a>) -> Self {
        Self { row, next: 0 }
    }

    pub fn take<T: FromSql>(&mut self) -> Result<T> {
        self.next += 1;
        Ok(self.row.get(self.next - 1)?)
    }

    /// Text without a copy, for scans of many rows.
    pub fn take_text(&mut self) -> Result<Option<&'a str>> {
        self.next += 1;
        self.row.get_ref(self.next - 1)?.as_str_or_null().map_err(super::errors::unreadable)
    }

    /// A place in a list. One that no list has is left for `verify` to find.
    pub fn take_place(&mut self) -> Result<usize> {
        Ok(usize::try_from(self.take::<i64>()?).unwrap_or(usize::MAX))
    }

    pub fn take_amounts(&mut self) -> Result<Amounts> {
        Ok(Amounts {
            input_tokens: self.take()?,
            cached_tokens: self.take()?,
            cache_write_tokens: self.take()?,
            output_tokens: self.take()?,
            cost_nano_usd: self.take()?,
        })
    }
}

macro_rules! stored_as_words {
    ($($name:ty),+) => {$(
        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                Ok(self.as_str().into())
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                Self::from_stored(value.as_str()?).map_err(|problem| FromSqlError::Other(problem.into()))
            }
        }
    )+};
}

stored_as_words!(Absence, Change, Level, Mark, OnFail, Origin, Phase, SignalKind, Status, TestStatus);
stored_as_words!(ReasonKind, Verdict);

impl ToSql for EvidenceState {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(<&str>::from(self).into())
    }
}

impl FromSql for EvidenceState {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map_err(FromSqlError::other)
    }
}

impl ToSql for Sha256 {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.0.to_sql()
    }
}

impl FromSql for Sha256 {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}

impl ToSql for CommitId {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok((&**self).into())
    }
}

impl FromSql for CommitId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::new)
    }
}
