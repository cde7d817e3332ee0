//! The database's format: upgrading an older store for a writer, and reading one without writing to it.
//!
//! `user_version` states the format, and a release refuses one above its own.

use std::collections::BTreeMap;
use std::error::Error as _;

use rusqlite::{Connection, TransactionBehavior};

use super::connection::{DATABASE, Store};
use crate::model::error::{Error, Result};
use crate::store::errors::{self, DAMAGED_HINT};
use crate::store::fail_point;

pub(super) const FORMAT_VERSION: i64 = 3;

mod embedded {
    refinery::embed_migrations!("migrations");
}

/// Applies the migrations that are missing, with their history rows, in one transaction. The caller holds the lock.
pub(super) fn migrate(connection: &mut Connection) -> Result<(), refinery::Error> {
    // The transaction must begin as a write. One that turned into a write later would fail at once
    // instead of waiting.
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    embedded::migrations::runner()
        .set_grouped(true)
        .run(connection)
        .map(drop)
}

fn migrations_in_order() -> Vec<refinery::Migration> {
    let mut migrations = embedded::migrations::runner().get_migrations().clone();
    migrations.sort();
    migrations
}

/// The statements that create the current views, each from the last migration that created it. This
/// relies on each view being a paragraph of its own in its migration.
fn todays_views() -> String {
    let migrations = migrations_in_order();
    let texts = migrations.iter().filter_map(|migration| migration.sql());
    let mut by_name = BTreeMap::new();
    for paragraph in texts.flat_map(|sql| sql.split("\n\n")) {
        if let Some((_, statement)) = paragraph.split_once("CREATE VIEW ") {
            by_name.insert(statement.split(' ').next(), format!("{paragraph}\n"));
        }
    }
    by_name.into_values().collect()
}

impl Store {
    /// The version of the store's format, which is older than this release's until a writer has upgraded it.
    pub fn format(&self) -> i64 {
        self.format.get()
    }

    pub(in crate::store) fn is_outdated(&self) -> bool {
        self.format() < FORMAT_VERSION
    }

    fn stated_format(&self) -> Result<i64> {
        Ok(self
            .connection
            .pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    /// The store's real format. Fails if this release cannot read it.
    pub(super) fn stored_format(&self) -> Result<i64> {
        let version = match self.stated_format()? {
            // Release 1.1 could upgrade a store and still leave this at 1, so the applied migrations decide.
            1 => self.connection.query_row(
                "SELECT max(version) FROM refinery_schema_history",
                [],
                |row| row.get(0),
            )?,
            stated => stated,
        };
        let (problem, hint) = match version {
            1..=FORMAT_VERSION => return Ok(version),
            ..1 => ("is damaged", DAMAGED_HINT),
            _ => (
                "was written by a newer loopdb",
                "it was left untouched: upgrade loopdb",
            ),
        };
        let versions =
            format!("its format is {version}, and this loopdb reads up to {FORMAT_VERSION}");
        Err(Error::store(format!(
            "{} {problem}: {versions}",
            self.folder.join(DATABASE).display()
        ))
        .hint(hint))
    }

    /// Sets the connection up for the format that the store has now. Another process may upgrade it at any time.
    pub(super) fn follow_format(&self) -> Result<()> {
        let stored = self.stored_format()?;
        if stored == self.format() {
            return Ok(());
        }
        self.drop_stand_ins()?;
        if stored < FORMAT_VERSION {
            tracing::debug!(
                format = stored,
                "reading an older store through temporary views"
            );
            self.add_stand_ins(stored)?;
        }
        self.format.set(stored);
        Ok(())
    }

    /// Creates the stand-ins: temporary tables and views that make an older store look like one of
    /// today's format.
    fn add_stand_ins(&self, format: i64) -> Result<()> {
        let tables = match format {
            1 => sql!("upgrade/read_format_1"),
            _ => sql!("upgrade/read_format_2"),
        };
        let views = todays_views().replace("CREATE VIEW ", "CREATE TEMP VIEW ");
        Ok(self
            .connection
            .execute_batch(&format!("BEGIN; {tables} {views} COMMIT"))?)
    }

    fn drop_stand_ins(&self) -> Result<()> {
        let sql =
            "SELECT group_concat('DROP ' || type || ' temp.' || name, ';') FROM temp.sqlite_schema
                   WHERE type IN ('table', 'view')";
        let drops: Option<String> = self.connection.query_row(sql, [], |row| row.get(0))?;
        Ok(self.connection.execute_batch(&drops.unwrap_or_default())?)
    }

    /// Upgrades the store to today's format, either completely or not at all. The caller holds the
    /// lock.
    pub(super) fn upgrade(&self) -> Result<()> {
        self.follow_format()?;
        if self.stated_format()? == FORMAT_VERSION {
            return Ok(());
        }
        if self.is_outdated() {
            return self.migrate_in_place();
        }
        Ok(self
            .connection
            .pragma_update(None, "user_version", FORMAT_VERSION)?)
    }

    fn migrate_in_place(&self) -> Result<()> {
        let from = self.format();
        // The warning comes first, because upgrading a large store takes seconds.
        (self.warn)(&format!(
            "upgrading the store at {} from format {from} to {FORMAT_VERSION}; a loopdb that knows only format {from} \
             cannot open it afterwards",
            self.folder.display()
        ));
        fail_point::pass("begin the upgrade")
            .map_err(errors::on_disk("upgrade the store at", &self.folder))?;
        // refinery needs a connection to itself, and one that has no stand-ins.
        let mut connection =
            Self::connect_for_writing(&self.folder, &self.warn).and_then(|store| {
                store.drop_stand_ins()?;
                Ok(store.connection)
            })?;
        connection.execute_batch("PRAGMA synchronous = FULL")?;
        connection.commit_hook(Some(|| fail_point::pass("commit the upgrade").is_err()))?;
        migrate(&mut connection).map_err(|cause| {
            let of_sqlite = cause.source().and_then(|source| source.downcast_ref());
            let error = match of_sqlite {
                Some(cause) => errors::of_sqlite(cause),
                None => Error::store(cause.to_string()).hint(DAMAGED_HINT),
            };
            error.at(format_args!(
                "the store keeps format {from}, since the upgrade to {FORMAT_VERSION} failed"
            ))
        })?;
        self.follow_format()
    }

    /// Upgrades the store inside a transaction that is going to be rolled back, so that its format stays.
    pub(super) fn upgrade_for_a_dry_run(&self) -> Result<()> {
        if !self.is_outdated() {
            return Ok(());
        }
        self.drop_stand_ins()?;
        let mut missing = migrations_in_order();
        missing.retain(|migration| i64::from(migration.version()) > self.format());
        Ok(missing
            .iter()
            .filter_map(|migration| migration.sql())
            .try_for_each(|sql| self.connection.execute_batch(sql))?)
    }
}
