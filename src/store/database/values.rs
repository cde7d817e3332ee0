//! The model's values as SQL values.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};

use crate::model::commit::CommitId;
use crate::model::findings::verdict::{ReasonKind, Verdict};
use crate::model::gates::evidence::EvidenceState;
use crate::model::gates::gate::{OnFail, Phase};
use crate::model::gates::test_case::{Mark, TestStatus};
use crate::model::hash::Sha256;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Absence;
use crate::model::ledger::tick::Origin;
use crate::model::patch::change_id::ChangeId;
use crate::model::patch::changed_file::FileChange;
use crate::model::row_id::RowId;
use crate::model::signals::{Level, SignalKind};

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

stored_as_words!(
    Absence, FileChange, Level, Mark, OnFail, Origin, Phase, SignalKind, Status, TestStatus
);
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

impl ToSql for RowId {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.0.to_sql()
    }
}

impl FromSql for RowId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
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

impl ToSql for ChangeId {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(i64::from_be_bytes(self.0).into())
    }
}

impl FromSql for ChangeId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(|id| Self(id.to_be_bytes()))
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
