//! `loopdb fetch`: merging a remote's runs into the store.

use super::link::{self, RemoteLink, ShardTips};
use super::{fetch_evidence, fetch_runs};
use crate::engine::workspace::Workspace;
use crate::host::remote::address::Direction;
use crate::host::remote::transport;
use crate::model::error::Result;
use crate::model::formats::remote::Shard;
use crate::store::Merged;

pub struct FetchOptions {
    /// None for every issue.
    pub issue: Option<String>,
    /// In place of the config's.
    pub remote: Option<String>,
    pub evidence: bool,
}

pub struct Fetched {
    pub remote: String,
    pub runs: Merged,
    pub bad_files: u64,
    /// The ticks and starts that gained their evidence.
    pub evidence: u64,
}

pub fn fetch(workspace: &Workspace, options: &FetchOptions) -> Result<Fetched> {
    let issue = options.issue.as_deref().map(|typed| workspace.issue_key(typed)).transpose()?;
    let address = link::find_remote(workspace, options.remote.as_deref(), Direction::Fetching)?;
    let link = RemoteLink::open(workspace, workspace.store_for_writing()?, address, issue.as_deref())?;
    let [ledger, evidence] = match &link.issue {
        Some(issue) => [issue.ledger_shard().pattern(), issue.evidence_pattern()],
        None => [Shard::EVERY_LEDGER, Shard::EVERY_EVIDENCE].map(str::to_owned),
    };
    let patterns = if options.evidence { vec![ledger, evidence] } else { vec![ledger] };
    let (tips, broken) = download(&link, &patterns)?;
    let merge = || {
        let runs = fetch_runs::merge(&link, &tips, &broken)?;
        let evidence = if options.evidence { fetch_evidence::join(&link, &tips, &broken)? } else { 0 };
        Result::<_>::Ok(Fetched {
            remote: link.address.name.clone(),
            runs,
            bad_files: link.bad_files.count(),
            evidence,
        })
    };
    merge().map_err(|error| error.hint("some runs may be in the store already; fetching again adds the rest"))
}

/// Also gives the shards whose objects are so damaged that git cannot move them. One such fails a download of all.
fn download(link: &RemoteLink, patterns: &[String]) -> Result<(ShardTips, Vec<Shard>)> {
    let transport = link.transport()?;
    match link.download(&transport, patterns) {
        Err(error) if transport::blames_objects(&error) => {}
        downloaded => return Ok((downloaded?, Vec::new())),
    }
    let (mut tips, mut broken) = (ShardTips::new(), Vec::new());
    for pattern in patterns {
        for shard in transport.shards(pattern).map_err(link::without_secrets)? {
            match link.download(&transport, &[shard.pattern()]) {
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
