//! The store: the only code that knows SQLite and the outputs folder.
//!
//! It assumes a local file system with working `flock`, `fsync` and atomic `rename`, and that every
//! process is on one host, as SQLite's write-ahead log (WAL) needs. Writers queue on the file
//! `lock`, which also guards the outputs folder. Readers wait for nobody, and each sees one
//! snapshot.
//!
//! Only `database` may open `ledger.db`, because closing any descriptor of that file drops the
//! locks of the whole process.

/// The text of a long query, from the folder `sql/`.
macro_rules! sql {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $name, ".sql"))
    };
}

mod database;
mod disk;
mod errors;
mod exchange;
mod fail_point;
mod files;
mod ledger;
mod queries;
pub mod record;
mod retention;
pub mod verify;

pub use self::database::claim::Claim;
pub use self::database::connection::{DATABASE, Store};
pub use self::exchange::arriving::ArrivingCopy;
pub use self::exchange::keel::KeelArrival;
pub use self::exchange::merged::Merged;
pub use self::exchange::merger::Merger;
pub use self::files::{known_results, loops, outputs, staging};
pub use self::ledger::issues::Issue;
pub use self::ledger::keel_records;
pub use self::ledger::lookups::ChangeSpan;
pub use self::retention::pass::Pruned;
pub use self::retention::{loose_folder, prune};
