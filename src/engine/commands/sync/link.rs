//! What `push` and `fetch` share while they work: the store, the remote's address and the cache of
//! its shards.

use std::collections::BTreeMap;

use super::bad_files::{BadFiles, MAX_WARNINGS};
use crate::engine::capped_warnings::CappedWarnings;
use crate::engine::workspace::Workspace;
use crate::host::clock;
use crate::host::remote::address::{Direction, RemoteAddress};
use crate::host::remote::cache::RemoteCache;
use crate::host::remote::transport::Transport;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::formats::remote::{IssueHash, Shard};
use crate::model::time::Time;
use crate::store::Store;

pub struct RemoteLink<'a> {
    pub workspace: &'a Workspace,
    pub store: Store,
    pub address: RemoteAddress,
    pub cache: RemoteCache,
    /// The hash of the issue that the command names, if it names one.
    pub issue: Option<IssueHash>,
    pub bad_files: BadFiles,
    pub now: Time,
    /// Warnings about forked and lost runs. They are capped, because a remote that was emptied has
    /// lost every run.
    pub run_warnings: CappedWarnings,
}

/// The newest commit of each shard on a remote.
pub type ShardTips = BTreeMap<Shard, String>;

/// Finds the remote that is `named`, or else the config's. There is no default, so that nothing is
/// published by accident.
pub fn find_remote(
    workspace: &Workspace,
    named: Option<&str>,
    direction: Direction,
) -> Result<RemoteAddress> {
    let settings = workspace.sync_settings()?;
    let name = named.or(settings.remote.as_deref()).ok_or_else(|| {
        Error::input("no remote is named, and loopdb does not choose one for you")
            .hint(r#"give --remote NAME, or put {"sync": {"remote": "origin"}} in loop.json"#)
    })?;
    let repository = workspace.repository.as_ref().ok_or_else(|| {
        Error::input(format!(
            "{} is in no git repository, so it has no remote",
            workspace.directory.display()
        ))
        .hint("name the repository with -C DIR")
    })?;
    RemoteAddress::find(repository, name, settings.prefix, direction)
}

/// Redacts an error from git or from a server, since it may quote a token.
pub fn without_secrets(error: Error) -> Error {
    Error {
        message: Redactor::default().clean(&error.message),
        ..error
    }
}

impl<'a> RemoteLink<'a> {
    pub fn open(
        workspace: &'a Workspace,
        store: Store,
        address: RemoteAddress,
        issue: Option<&str>,
    ) -> Result<Self> {
        let overflow = "further runs that have forked or were lost get no warning".to_owned();
        Ok(Self {
            now: clock::now()?,
            cache: RemoteCache::open(&workspace.store_folder, &address, &workspace.warnings)?,
            bad_files: BadFiles::new(&address, &workspace.warnings),
            issue: issue.map(IssueHash::of),
            run_warnings: CappedWarnings::new(&workspace.warnings, MAX_WARNINGS, overflow),
            workspace,
            store,
            address,
        })
    }

    pub fn transport(&self) -> Result<Transport<'_>> {
        Transport::new(&self.address, &self.cache, &self.workspace.cancellation)
    }

    pub fn download(&self, transport: &Transport, patterns: &[String]) -> Result<ShardTips> {
        let mut tips = ShardTips::new();
        if patterns.is_empty() {
            return Ok(tips);
        }
        for (name, tip) in transport.download(patterns).map_err(without_secrets)? {
            match Shard::parse(&name) {
                Some(shard) => drop(tips.insert(shard, tip)),
                None => self
                    .bad_files
                    .add_ref(&name, "loopdb writes no ref of that name"),
            }
        }
        Ok(tips)
    }

    /// The prefix of the paths that belong to the named issue. It is empty if no issue is named.
    pub fn path_prefix(&self) -> String {
        self.issue
            .as_ref()
            .map(IssueHash::path_start)
            .unwrap_or_default()
    }
}
