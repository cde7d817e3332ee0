//! `loopdb sql`: running one statement of the user's own, which may only read.

use std::ops::ControlFlow;

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, Statement};
use serde_json::Value;

use crate::model::error::{Error, Result};
use crate::store::database::connection::Store;

/// The pragmas that describe the schema.
const ALLOWED_PRAGMAS: [&str; 6] = [
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "foreign_key_list",
];

/// No stored value is longer, since no line of an archive is.
const MAX_VALUE_BYTES: i32 = 64 << 20;
/// A row is copied in order to print it. This limit leaves room for the longest blob as hex digits.
const MAX_ROW_BYTES: usize = 128 << 20;
/// SQLite builds a whole row before its size can be checked. So each column is limited to an equal
/// share of this.
const MAX_BUILT_ROW_BYTES: i32 = 1 << 30;

pub struct UserQuery<'a> {
    store: &'a Store,
    statement: Statement<'a>,
}

fn refused() -> Error {
    Error::input("`loopdb sql` takes one statement that only reads")
        .hint("it cannot write, attach or make a file; use SELECT")
}

fn too_big(problem: &str) -> Error {
    let (value, row, built) = (
        MAX_VALUE_BYTES >> 20,
        MAX_ROW_BYTES >> 20,
        MAX_BUILT_ROW_BYTES >> 20,
    );
    Error::input(format!("SQL: {problem}"))
        .hint(format!("a row may have {row} MiB; a value {value} MiB, and at most its column's share of {built} MiB"))
        .hint("select it in parts, or as several rows")
}

fn failure(cause: rusqlite::Error) -> Error {
    use ErrorCode::{DatabaseBusy, DatabaseCorrupt, DiskFull, NotADatabase, SystemIoFailure};
    let message = match cause {
        rusqlite::Error::MultipleStatement => return refused(),
        rusqlite::Error::SqlInputError { msg, .. } => msg,
        _ => match cause.sqlite_error_code() {
            Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly) => {
                return refused();
            }
            Some(DatabaseBusy | DatabaseCorrupt | DiskFull | NotADatabase | SystemIoFailure) => {
                return cause.into();
            }
            Some(ErrorCode::TooBig) => {
                let limit = MAX_VALUE_BYTES >> 20;
                return too_big(&format!(
                    "a value is over the limit of {limit} MiB, or over its share of a wide row"
                ));
            }
            Some(ErrorCode::OutOfMemory) => {
                return too_big("the statement needs more memory than there is");
            }
            _ => cause.to_string(),
        },
    };
    Error::input(format!("SQL: {message}")).hint(
        "the views are v_runs, v_ticks, v_gates, v_tests, v_reasons and v_acceptances; `PRAGMA table_info(v_runs)` lists columns",
    )
}

/// Allows only reading. SQLite's own test for that is not enough: some pragmas act as soon as they
/// are compiled, and it counts `ATTACH` and transactions as read-only.
fn authorize(request: AuthContext<'_>) -> Authorization {
    let allowed = match request.action {
        AuthAction::Pragma { pragma_name, .. } => ALLOWED_PRAGMAS
            .iter()
            .any(|name| name.eq_ignore_ascii_case(pragma_name)),
        AuthAction::Function { function_name } => {
            !["load_extension", "fts3_tokenizer"].contains(&function_name)
        }
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        _ => false,
    };
    if allowed {
        Authorization::Allow
    } else {
        Authorization::Deny
    }
}

impl Store {
    /// Prepares the user's statement. From then on this connection can only read.
    pub fn user_query(&mut self, sql: &str) -> Result<UserQuery<'_>> {
        // The snapshot lasts as long as the connection, so that an upgrade cannot come between.
        std::mem::forget(self.snapshot()?);
        self.connection.execute_batch("PRAGMA query_only = ON")?;
        self.connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        self.connection
            .set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        self.connection.authorizer(Some(authorize))?;
        let statement = self.connection.prepare(sql).map_err(failure)?;
        if statement.column_count() == 0 || !statement.readonly() {
            return Err(refused());
        }
        let share = MAX_BUILT_ROW_BYTES / statement.column_count() as i32;
        self.connection
            .set_limit(Limit::SQLITE_LIMIT_LENGTH, share.min(MAX_VALUE_BYTES))?;
        Ok(UserQuery {
            store: self,
            statement,
        })
    }
}

impl UserQuery<'_> {
    pub fn columns(&self) -> Vec<String> {
        self.statement.column_names().map(str::to_owned).collect()
    }

    /// Visits rows until `visit` breaks. Blobs come as hex digits.
    pub fn each_row(
        &mut self,
        visit: &mut dyn FnMut(Vec<Value>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let visited = self.visit_rows(visit);
        self.store.check_is_unchanged().and(visited)
    }

    fn visit_rows(
        &mut self,
        visit: &mut dyn FnMut(Vec<Value>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let width = self.statement.column_count();
        let mut rows = self.statement.query([]).map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)? {
            let size = |place| match row.get_ref(place) {
                Ok(ValueRef::Text(text)) => text.len(),
                Ok(ValueRef::Blob(bytes)) => 2 * bytes.len(),
                _ => 0,
            };
            if (0..width).map(size).sum::<usize>() > MAX_ROW_BYTES {
                return Err(too_big(&format!(
                    "a row is over the limit of {} MiB",
                    MAX_ROW_BYTES >> 20
                )));
            }
            let cell = |place| {
                Ok(match row.get_ref(place).map_err(failure)? {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(number) => number.into(),
                    // JSON has no infinity, and null would say that the value is unknown.
                    ValueRef::Real(number) if number.is_infinite() => number.to_string().into(),
                    ValueRef::Real(number) => number.into(),
                    ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
                    ValueRef::Blob(bytes) => const_hex::encode(bytes).into(),
                })
            };
            if visit((0..width).map(cell).collect::<Result<_>>()?)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
