//! `loopdb fetch`: merging a remote's runs into the store.

use super::link::{self, RemoteLink};
use super::{fetch_evidence, fetch_runs};
use crate::engine::workspace::Workspace;
use crate::host::remote::address::Direction;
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
    let tips = link.download(&link.transport()?, &patterns)?;
    let merge = || {
        let runs = fetch_runs::merge(&link, &tips)?;
        let evidence = if options.evidence { fetch_evidence::join(&link, &tips)? } else { 0 };
        Result::<_>::Ok(Fetched {
            remote: link.address.name.clone(),
            runs,
            bad_files: link.bad_files.count(),
            evidence,
        })
    };
    merge().map_err(|error| error.hint("some runs may be in the store already; fetching again adds the rest"))
}
