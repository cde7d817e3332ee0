//! `loopdb fetch`: merging a remote's runs into the store.

use super::link::{self, RemoteLink, ShardTips};
use super::{fetch_evidence, fetch_runs};
use crate::engine::workspace::Workspace;
use crate::host::remote::address::Direction;
use crate::host::remote::transport::{self, Transport};
use crate::model::error::{Error, Result};
use crate::model::formats::remote::{IssueHash, Shard};
use crate::store::Merged;

pub struct FetchOptions {
    /// The issue to fetch. None stands for every issue.
    pub issue: Option<String>,
    /// `--remote`, which overrides the config.
    pub remote: Option<String>,
    pub evidence: bool,
}

pub struct Fetched {
    pub remote: String,
    pub runs: Merged,
    pub bad_files: u64,
    /// How many ticks and starts gained their evidence.
    pub evidence: u64,
}

pub fn fetch(workspace: &Workspace, options: &FetchOptions) -> Result<Fetched> {
    let issue = options
        .issue
        .as_deref()
        .map(|typed| workspace.issue_key(typed))
        .transpose()?;
    let address = link::find_remote(workspace, options.remote.as_deref(), Direction::Fetching)?;
    let link = RemoteLink::open(
        workspace,
        workspace.store_for_writing()?,
        address,
        issue.as_deref(),
    )?;
    let transport = link.transport()?;
    let ledger = link
        .issue
        .as_ref()
        .map_or(Shard::EVERY_LEDGER.to_owned(), |issue| {
            issue.ledger_shard().pattern()
        });
    let (tips, broken) = download(&link, &transport, &[ledger])?;
    let runs = fetch_runs::merge(&link, &tips, &broken).map_err(hint_to_fetch_again)?;
    let evidence = if options.evidence {
        add_evidence(&link, &transport, issue.as_deref())?
    } else {
        0
    };
    Ok(Fetched {
        remote: link.address.name.clone(),
        runs,
        bad_files: link.bad_files.count(),
        evidence,
    })
}

fn hint_to_fetch_again(error: Error) -> Error {
    error.hint("some runs may be in the store already; fetching again adds the rest")
}

/// Evidence is large. So for one `issue`, only the months in which it has ticks are downloaded.
fn add_evidence(link: &RemoteLink, transport: &Transport, issue: Option<&str>) -> Result<u64> {
    let shards_of = |issue| {
        let (hash, months) = (IssueHash::of(issue), link.store.months_of(issue)?);
        Result::<Vec<_>>::Ok(
            months
                .iter()
                .filter_map(|month| hash.evidence_shard(month))
                .collect(),
        )
    };
    let only = issue.map(shards_of).transpose()?;
    let patterns = match &only {
        Some(shards) => shards.iter().map(Shard::pattern).collect(),
        None => vec![Shard::EVERY_EVIDENCE.to_owned()],
    };
    let (tips, broken) = download(link, transport, &patterns)?;
    let is_downloaded = |shard: &Shard| {
        !broken.contains(shard) && only.as_ref().is_none_or(|only| only.contains(shard))
    };
    fetch_evidence::join(link, &tips, &is_downloaded).map_err(hint_to_fetch_again)
}

/// Downloads the shards, and also returns those that are too damaged for git to transfer. One such
/// shard fails the whole download, so the shards are then tried one by one.
fn download(
    link: &RemoteLink,
    transport: &Transport,
    patterns: &[String],
) -> Result<(ShardTips, Vec<Shard>)> {
    match link.download(transport, patterns) {
        Err(error) if transport::blames_objects(&error) => {}
        downloaded => return Ok((downloaded?, Vec::new())),
    }
    let (mut tips, mut broken) = (ShardTips::new(), Vec::new());
    for pattern in patterns {
        for shard in transport.shards(pattern).map_err(link::without_secrets)? {
            match link.download(transport, &[shard.pattern()]) {
                Err(error) if transport::blames_objects(&error) => {
                    link.bad_files.add_ref(shard.as_str(), &error.message);
                    broken.push(shard);
                }
                downloaded => tips.extend(downloaded?),
            }
        }
    }
    Ok((tips, broken))
}
