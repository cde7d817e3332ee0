//! `loopdb prune --remote`: deleting old months of evidence from a remote. The remote's ledger is
//! never touched.

use std::collections::BTreeSet;

use chrono::TimeDelta;

use super::link::{self, RemoteLink};
use crate::engine::workspace::Workspace;
use crate::host::remote::address::Direction;
use crate::model::error::Result;
use crate::model::formats::remote::Shard;

/// Deletes the months that ended at least `age` ago, and returns them. With `dry_run`, it only
/// returns them.
pub fn prune_remote(
    workspace: &Workspace,
    remote: &str,
    age: TimeDelta,
    dry_run: bool,
) -> Result<Vec<String>> {
    let address = link::find_remote(workspace, Some(remote), Direction::Pushing)?;
    let link = RemoteLink::open(workspace, workspace.store_for_writing()?, address, None)?;
    let (transport, limit) = (link.transport()?, link.now.checked_sub_signed(age));
    let mut shards = transport
        .shards(Shard::EVERY_EVIDENCE)
        .map_err(link::without_secrets)?;
    shards.retain(|shard| {
        shard
            .end()
            .zip(limit)
            .is_some_and(|(end, limit)| end <= limit)
    });
    let months: BTreeSet<String> = shards
        .iter()
        .filter_map(|shard| shard.month().map(str::to_owned))
        .collect();
    let deletions: Vec<_> = shards.into_iter().map(|shard| (shard, None)).collect();
    if !dry_run
        && !deletions.is_empty()
        && let Some(rejected) = transport.update(&deletions)?
    {
        return Err(link::without_secrets(rejected.error));
    }
    Ok(months.into_iter().collect())
}
