//! What the store remembers of its remotes: the copies that it has seen there, and where its runs
//! came from.

use std::collections::BTreeMap;

use crate::model::error::Result;
use crate::model::formats::copies::{CopyState, KnownTips, RunCopy, SeenCopy, ShardNews};
use crate::model::formats::remote::Shard;
use crate::model::ledger::run::Run;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;
use crate::store::errors;

impl Store {
    /// Each shard of the remote that was ever looked at.
    pub fn seen_shards(&self, remote: &str) -> Result<BTreeMap<Shard, KnownTips>> {
        let sql = "SELECT shard, settled_tip, intact_tip FROM remote_shards WHERE remote = ?1";
        let shards = self.all(sql, [remote], |row| {
            let tips = KnownTips {
                settled: row.get("settled_tip")?,
                intact: row.get("intact_tip")?,
            };
            Ok((Shard::parse(&row.get::<String>("shard")?), tips))
        })?;
        Ok(shards
            .into_iter()
            .filter_map(|(shard, tips)| Some((shard?, tips)))
            .collect())
    }

    pub fn seen_copies(
        &self,
        remote: &str,
        shard: &Shard,
        path_start: &str,
    ) -> Result<Vec<SeenCopy>> {
        let sql = "SELECT path, object, uid, position, digest, state, is_lost FROM remote_copies
                   WHERE remote = ?1 AND shard = ?2 AND path BETWEEN ?3 AND ?3 || '~'";
        self.all(sql, (remote, shard.as_str(), path_start), |row| {
            Ok(SeenCopy {
                path: row.get("path")?,
                object: row.get("object")?,
                uid: row.get("uid")?,
                position: row.get("position")?,
                digest: row.get("digest")?,
                state: row
                    .get::<String>("state")?
                    .parse()
                    .map_err(errors::unreadable)?,
                is_lost: row.get("is_lost")?,
            })
        })
    }

    /// Counts the runs that both the store and the remote have. If `only` is given, just that shard
    /// is counted.
    pub fn count_shared_runs(
        &self,
        remote: &str,
        only: Option<&Shard>,
        path_start: &str,
    ) -> Result<u64> {
        let sql = "SELECT count(DISTINCT c.uid) FROM remote_copies c CROSS JOIN runs r ON r.uid = c.uid
                   WHERE c.remote = ?1 AND c.shard BETWEEN ?2 AND ?2 || '~' AND c.path BETWEEN ?3 AND ?3 || '~'
                     AND NOT c.is_lost";
        let count: Option<i64> = self.value(
            sql,
            (remote, only.map_or("ledger/", Shard::as_str), path_start),
        )?;
        Ok(count.unwrap_or(0).unsigned_abs())
    }

    pub fn state_of_copy(&self, copy: &RunCopy, ours: &Run) -> Result<CopyState> {
        let sql = "SELECT digest FROM ticks WHERE run = ?1 AND position = ?2";
        copy.state(ours, |position| self.value(sql, (ours.row, position)))
    }

    /// Whether any remote has, or once had, a copy of the run that another machine carried on
    /// differently.
    pub fn has_forked(&self, run: &Run) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM remote_copies WHERE uid = ?1 AND state = 'forked')";
        Ok(self.value(sql, [&run.head.uid])? == Some(true))
    }

    /// Whether any of the run, or of its evidence, came from a remote.
    pub fn was_fetched(&self, run: &Run) -> Result<bool> {
        Ok(self.value(
            "SELECT EXISTS (SELECT 1 FROM run_sources WHERE uid = ?1)",
            [&run.head.uid],
        )? == Some(true))
    }

    /// Whether a start at `commit` came from a remote with the run.
    pub fn was_start_fetched(&self, run: &Run, commit: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM starts s CROSS JOIN remote_copies c ON c.position >= s.position
                                  WHERE s.run = ?1 AND s.commit_id = ?2 AND c.uid = ?3)";
        Ok(self.was_fetched(run)?
            && self.value(sql, (run.row, commit, &run.head.uid))? == Some(true))
    }

    /// Whether any of the run, or of its evidence, was fetched from another remote than this.
    pub fn came_from_elsewhere(&self, uid: &str, remote: &str) -> Result<bool> {
        Ok(self.value(
            "SELECT max(remote <> ?2) FROM run_sources WHERE uid = ?1",
            (uid, remote),
        )? == Some(true))
    }

    pub fn save_news(&self, remote: &str, shards: &[ShardNews]) -> Result<()> {
        let writer = self.lock()?;
        shards
            .iter()
            .try_for_each(|news| writer.insert_news(remote, news))?;
        writer.commit()
    }
}

impl Writer<'_> {
    pub(super) fn note_source(&self, uid: &str, remote: &str) -> Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO run_sources (uid, remote) VALUES (?1, ?2)",
            (uid, remote),
        )
        .map(drop)
    }

    pub(super) fn insert_news(&self, remote: &str, news: &ShardNews) -> Result<()> {
        let (shard, tip_if) = (news.shard.as_str(), |holds| {
            news.tip.as_ref().filter(|_| holds)
        });
        let sql = "INSERT OR REPLACE INTO remote_shards (remote, shard, settled_tip, intact_tip) VALUES (?1, ?2, ?3, ?4)";
        self.execute(
            sql,
            (
                remote,
                shard,
                tip_if(news.is_settled),
                tip_if(news.is_intact),
            ),
        )?;
        news.copies
            .iter()
            .try_for_each(|copy| self.insert_copy(remote, &news.shard, copy))?;
        let sql = "DELETE FROM remote_copies WHERE uid = ?3 AND +remote = ?1 AND shard = ?2 AND is_lost AND state <> 'forked'";
        news.restored
            .iter()
            .try_for_each(|uid| self.execute(sql, (remote, shard, uid)).map(drop))
    }

    pub(super) fn insert_copy(&self, remote: &str, shard: &Shard, copy: &SeenCopy) -> Result<()> {
        let sql =
            "INSERT OR REPLACE INTO remote_copies (remote, shard, path, object, uid, position, digest, state, is_lost)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)";
        let SeenCopy {
            path,
            object,
            uid,
            position,
            digest,
            state,
            is_lost,
        } = copy;
        let state = <&str>::from(state);
        self.execute(
            sql,
            (
                remote,
                shard.as_str(),
                path,
                object,
                uid,
                position,
                digest,
                state,
                is_lost,
            ),
        )
        .map(drop)
    }
}
