//! Where a remote is, and the settings with which the user's repository reaches it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::host::git::{self, Git};
use crate::host::git_version;
use crate::host::paths;
use crate::host::repository::Repository;
use crate::model::error::{Error, Result};
use crate::model::formats::remote::RefPrefix;
use crate::model::hash::Sha256;
use crate::model::ledger::issue;
use crate::model::text;

/// A key of git's config, and its value.
pub type GitSetting = (OsString, OsString);

/// A setting matters for reaching a remote if its key begins with one of these.
const TRANSPORT_KEYS: [&str; 8] = [
    "http.",
    "credential.",
    "url.",
    "protocol.",
    "ssh.",
    "core.sshcommand",
    "core.askpass",
    "core.gitproxy",
];
/// The keys under `remote.NAME` that matter for reaching it.
const REMOTE_KEYS: [&str; 6] = [
    "proxy",
    "proxyauthmethod",
    "uploadpack",
    "receivepack",
    "vcs",
    "serveroption",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Fetching,
    /// A push adds to what it finds, so it also reads from the push URL.
    Pushing,
}

pub struct RemoteAddress {
    pub name: String,
    pub prefix: RefPrefix,
    /// This id depends only on the repository and the prefix, and not on the remote's name, the protocol or the
    /// credentials.
    pub id: String,
    pub(super) url: OsString,
    /// Where a relative URL starts from.
    pub(super) directory: PathBuf,
    pub(super) object_format: String,
    /// The settings for reaching a remote, with includes resolved as they are in the user's repository.
    pub(super) transport_settings: Vec<GitSetting>,
    /// The remote's own settings, by the last part of their keys.
    pub(super) remote_settings: Vec<(&'static str, OsString)>,
}

/// Every setting that `command`, a `git config --list -z`, prints.
pub(super) fn read_settings(command: std::process::Command) -> Result<Vec<GitSetting>> {
    let setting = |field: &[u8]| {
        let mut halves = field
            .splitn(2, |&byte| byte == b'\n')
            .map(|half| OsStr::from_bytes(half).to_owned());
        (
            halves.next().unwrap_or_default(),
            halves.next().unwrap_or_else(|| "true".into()),
        )
    };
    Ok(git::fields(&Git::feed(command, b"")?)
        .map(setting)
        .collect())
}

impl RemoteAddress {
    pub fn find(
        repository: &Repository,
        name: &str,
        prefix: RefPrefix,
        direction: Direction,
    ) -> Result<Self> {
        git_version::require_supported()?;
        let mut settings = read_settings(repository.git.command(&["config", "--list", "-z"]))?;
        let first = |key: &str| {
            settings
                .iter()
                .find(|(found, _)| found == key)
                .map(|(_, value)| value.clone())
        };
        let of_remote = |key: &str| first(&format!("remote.{name}.{key}"));
        let push_url = of_remote("pushurl").filter(|_| direction == Direction::Pushing);
        let url = push_url
            .clone()
            .or_else(|| of_remote("url"))
            .ok_or_else(|| {
                // A URL is not quoted, since it may hold a password.
                let problem = if name.contains(':') {
                    "a remote is given by its name, not by its URL".to_owned()
                } else {
                    format!(
                        "the repository has no remote called {}",
                        text::clip(name, 80)
                    )
                };
                Error::input(problem).hint(
                    "name one that `git remote` lists, or add it with `git remote add NAME URL`",
                )
            })?;
        let directory = repository
            .worktree
            .clone()
            .unwrap_or_else(|| repository.common_dir.clone());
        let written = url.to_string_lossy();
        let place = issue::repository_of(&written).unwrap_or_else(|| {
            let path = written.strip_prefix("file://").unwrap_or(&written);
            paths::resolve(&directory.join(path))
                .to_string_lossy()
                .into_owned()
        });
        let object_format = first("extensions.objectformat").unwrap_or_else(|| "sha1".into());
        let remote_settings = REMOTE_KEYS
            .into_iter()
            .filter_map(|key| Some((key, of_remote(key)?)));
        // git keeps `pushInsteadOf` away from a push URL only if it is given as one.
        let remote_settings = remote_settings
            .chain(push_url.map(|url| ("pushurl", url)))
            .collect();
        settings.retain(|(key, _)| {
            TRANSPORT_KEYS
                .iter()
                .any(|start| key.as_bytes().starts_with(start.as_bytes()))
        });
        Ok(Self {
            name: name.to_owned(),
            id: Sha256::of_json(&(place, prefix.join(""))).fingerprint(),
            prefix,
            url,
            directory,
            object_format: object_format.to_string_lossy().into_owned(),
            transport_settings: settings,
            remote_settings,
        })
    }
}
