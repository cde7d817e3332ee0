//! Turning failures of SQLite and of the disk into errors that name the cause and say what to do.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::model::error::{Error, Kind};

pub const DAMAGED_HINT: &str =
    "it was left untouched: restore a backup, or name another store with --store DIR";
pub const ELSEWHERE_HINT: &str =
    "name a folder that can be written with --store DIR or LOOPDB_STORE";
pub const BUSY_HINT: &str = "another process holds it; try again when that has finished";
const FULL_HINT: &str =
    "free some space, for example with `loopdb prune --retention N`, and try again";

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        of_sqlite(&cause)
    }
}

pub fn of_sqlite(cause: &rusqlite::Error) -> Error {
    use rusqlite::Error::{
        FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error,
    };
    if matches!(
        cause,
        FromSqlConversionFailure(..)
            | IntegralValueOutOfRange(..)
            | InvalidColumnType(..)
            | Utf8Error(..)
    ) {
        return unreadable(cause);
    }
    // A commit hook fails only at a fail point of the crash tests, where it imitates a full disk.
    let is_refused_commit =
        cause.sqlite_extended_error_code() == Some(rusqlite::ffi::SQLITE_CONSTRAINT_COMMITHOOK);
    let code = if is_refused_commit {
        Some(ErrorCode::DiskFull)
    } else {
        cause.sqlite_error_code()
    };
    let (kind, state, hint) = match code {
        Some(
            ErrorCode::DatabaseBusy
            | ErrorCode::DatabaseLocked
            | ErrorCode::FileLockingProtocolFailed,
        ) => (Kind::Store, "stayed locked for too long", BUSY_HINT),
        Some(ErrorCode::OutOfMemory) => (
            Kind::Store,
            "needs more memory than there is",
            "free some memory, and try again",
        ),
        Some(ErrorCode::DiskFull) => (Kind::StoreFull, "is full", FULL_HINT),
        Some(ErrorCode::SystemIoFailure) => (
            Kind::StoreFull,
            "cannot be read or written, and may be full",
            FULL_HINT,
        ),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => (
            Kind::StoreInaccessible,
            "cannot be opened for this",
            ELSEWHERE_HINT,
        ),
        _ => (Kind::StoreDamaged, "is damaged", DAMAGED_HINT),
    };
    Error::new(kind, format!("the store {state}: {cause}")).hint(hint)
}

pub fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Kind::Unreadable,
        format!("the store holds a value that loopdb did not write: {cause}"),
    )
    .hint("`loopdb verify` names the place")
}

/// Returns a function for `map_err` on a file operation. `action` is a verb such as `write`.
pub fn on_disk<'a>(action: &'a str, path: &'a Path) -> impl Fn(std::io::Error) -> Error + 'a {
    use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    move |cause| {
        let (kind, hint) = match cause.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => (Kind::StoreFull, FULL_HINT),
            _ => (Kind::Store, ELSEWHERE_HINT),
        };
        Error::new(kind, format!("cannot {action} {}: {cause}", path.display())).hint(hint)
    }
}
