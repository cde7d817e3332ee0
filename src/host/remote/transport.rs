//! The calls of git that cross the network. None can prompt, and none outlives loopdb.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::address::{self, GitSetting, RemoteAddress};
use super::cache::{MIRRORED, RemoteCache};
use super::refusal::Refusal;
use crate::host::cancellation::Cancellation;
use crate::host::git::LOCATION_VARIABLES;
use crate::host::process::{self, Pipe, ShellJob, Variable, variable};
use crate::model::error::{Error, Kind, Result};
use crate::model::formats::remote::Shard;
use crate::model::text;

const LONGEST_CALL: Duration = Duration::from_secs(30 * 60);
/// A host checks each ref of a push in turn, and is silent meanwhile. So a push of many refs is cut into several calls:
/// a small one first, and then as many refs as the host has shown that it can take in about this time.
const PUSH_CALL_TIME: Duration = Duration::from_secs(15);
const REFS_IN_THE_FIRST_CALL: usize = 8;
const MAX_REFS_IN_A_CALL: usize = 128;
const MAX_STDOUT_BYTES: usize = 8 << 20;
const MAX_STDERR_BYTES: usize = 8 << 10;

/// These override the user's settings.
const FIXED_SETTINGS: [(&str, &str); 10] = [
    ("core.hooksPath", "/dev/null"),
    // git streams a larger file to the disk, and does not hold it in memory.
    ("core.bigFileThreshold", "32m"),
    // Nothing is ever checked out, and one odd name in a tree must not fail the whole fetch.
    ("fetch.fsckObjects", "false"),
    ("fetch.pruneTags", "false"),
    ("fetch.writeCommitGraph", "false"),
    ("push.negotiate", "false"),
    // The user's push options are meant for code. One may ask the host to open a merge request.
    ("push.pushOption", ""),
    ("gc.autoDetach", "false"),
    ("gc.pruneExpire", "now"),
    ("maintenance.autoDetach", "false"),
];
/// These apply unless the user has set them. A minute with no byte over HTTP counts as a dead connection.
const DEFAULT_SETTINGS: [(&str, &str); 2] = [("http.lowspeedlimit", "1"), (SILENCE_SETTING, "60")];
const SILENCE_SETTING: &str = "http.lowspeedtime";
/// In a push the host has work to do before it answers, so it may be silent for this many seconds.
const SILENCE_IN_A_PUSH: &str = "600";

/// Reads from one remote and writes to it, with the user's settings for reaching it.
pub struct Transport<'a> {
    address: &'a RemoteAddress,
    cache: &'a RemoteCache,
    cancellation: &'a Cancellation,
    settings: Vec<GitSetting>,
}

/// The refs that a push did not update.
pub struct Rejected {
    pub shards: Vec<Shard>,
    /// Whether git's words for one of them are those of a lost race.
    pub sounds_like_a_race: bool,
    pub error: Error,
}

struct GitReply {
    stdout: String,
    /// What git said of its failure, or `None` if it succeeded.
    complaint: Option<String>,
}

fn setting(key: &str, value: impl Into<OsString>) -> GitSetting {
    (key.into(), value.into())
}

impl<'a> Transport<'a> {
    pub fn new(
        address: &'a RemoteAddress,
        cache: &'a RemoteCache,
        cancellation: &'a Cancellation,
    ) -> Result<Self> {
        let mut settings = address.transport_settings.clone();
        for (key, value) in DEFAULT_SETTINGS {
            if !address.transport_settings.iter().any(|(set, _)| set == key) {
                settings.push(setting(key, value));
            }
        }
        // The cache sees the global settings by itself, and a header that was given twice would be sent twice.
        let mut list = cache.git.command(&["config", "--list", "-z"]);
        list.env_remove("GIT_CONFIG_COUNT");
        for seen in address::read_settings(list).map_err(|error| cache.error(error))? {
            if let Some(index) = settings.iter().position(|setting| *setting == seen) {
                settings.remove(index);
            }
        }
        settings.extend(FIXED_SETTINGS.map(|(key, value)| setting(key, value)));
        settings.extend(cache.git.settings_against_hooks());
        let of_remote = address
            .remote_settings
            .iter()
            .cloned()
            .chain([("url", address.url.clone())]);
        settings.extend(
            of_remote.map(|(key, value)| setting(&format!("remote.loopdb-sync.{key}"), value)),
        );
        Ok(Self {
            address,
            cache,
            cancellation,
            settings,
        })
    }

    /// Brings the refs that match `patterns` into the cache. Gives the object at each, by its name after the prefix.
    pub fn download(&self, patterns: &[String]) -> Result<BTreeMap<String, String>> {
        let refspec = |pattern: &String| {
            format!("+{}:{MIRRORED}{pattern}", self.address.prefix.join(pattern))
        };
        let refspecs = patterns
            .iter()
            .map(|pattern| setting("remote.loopdb-sync.fetch", refspec(pattern)));
        let fetch = "fetch --quiet --prune --no-tags --no-write-fetch-head --no-recurse-submodules loopdb-sync";
        self.stdout_of("read", self.call(fetch, refspecs.collect())?)?;
        self.cache.tips(patterns)
    }

    /// The remote's shards that match `pattern`. Nothing is downloaded.
    pub fn shards(&self, pattern: &str) -> Result<Vec<Shard>> {
        // Neither a prefix nor a pattern holds a quote.
        let arguments = format!(
            "ls-remote --refs loopdb-sync '{}'",
            self.address.prefix.join(pattern)
        );
        let listed = self.stdout_of("read", self.call(&arguments, Vec::new())?)?;
        let start = self.address.prefix.join("");
        Ok(listed
            .lines()
            .filter_map(|line| Shard::parse(line.split_once('\t')?.1.strip_prefix(&start)?))
            .collect())
    }

    /// Moves each ref on to its commit, or deletes it if the commit is `None`. Nothing is forced.
    pub fn update(&self, commits: &[(Shard, Option<String>)]) -> Result<Option<Rejected>> {
        let (mut waiting, mut refs_in_a_call) = (commits, REFS_IN_THE_FIRST_CALL);
        let mut all_rejected: Option<Rejected> = None;
        while !waiting.is_empty() {
            let (batch, later) = waiting.split_at(refs_in_a_call.min(waiting.len()));
            waiting = later;
            let began = Instant::now();
            let outcome = self.update_in_one_call(batch)?;
            refs_in_a_call = next_batch_size(batch.len(), began.elapsed());
            let Some(mut rejected) = outcome else {
                continue;
            };
            // A host that took none of these, and not for a lost race, will not take the rest either.
            if rejected.shards.len() == batch.len() && !rejected.sounds_like_a_race {
                rejected
                    .shards
                    .extend(waiting.iter().map(|(shard, _)| shard.clone()));
                waiting = &[];
            }
            if let Some(earlier) = all_rejected {
                rejected.shards.extend(earlier.shards);
                rejected.sounds_like_a_race |= earlier.sounds_like_a_race;
            }
            all_rejected = Some(rejected);
        }
        Ok(all_rejected)
    }

    fn update_in_one_call(&self, commits: &[(Shard, Option<String>)]) -> Result<Option<Rejected>> {
        let name = |shard: &Shard| self.address.prefix.join(shard.as_str());
        let refspecs = commits.iter().map(|(shard, commit)| {
            setting(
                "remote.loopdb-sync.push",
                format!("{}:{}", commit.as_deref().unwrap_or_default(), name(shard)),
            )
        });
        let users_settings = &self.address.transport_settings;
        let longer_silence = (!users_settings.iter().any(|(key, _)| key == SILENCE_SETTING))
            .then(|| setting(SILENCE_SETTING, SILENCE_IN_A_PUSH));
        let push = "push --porcelain --no-verify --no-follow-tags --no-signed --recurse-submodules=no loopdb-sync";
        let GitReply { stdout, complaint } =
            self.call(push, refspecs.chain(longer_silence).collect())?;
        let Some(complaint) = complaint else {
            return Ok(None);
        };
        let statuses: BTreeMap<&str, (&str, &str)> =
            stdout.lines().filter_map(read_status).collect();
        let is_updated = |shard: &Shard| {
            statuses
                .get(name(shard).as_str())
                .is_some_and(|(flag, _)| *flag != "!")
        };
        let refused = statuses.iter().filter(|(_, (flag, _))| *flag == "!");
        let reasons = text::some_of(
            refused.map(|(name, (_, summary))| format!("{name} {summary}")),
            2,
        );
        let said = if reasons.is_empty() {
            complaint
        } else {
            format!("{reasons}; {complaint}")
        };
        let refusal = Refusal::of(&said);
        let mut error = self.failure("push to", &said);
        if refusal == Refusal::NoWriteAccess {
            error = error.hint(
                "the remote denies write access: use a token, key or account that may push to it, and in CI give \
                 the job that permission",
            );
        } else if refusal == Refusal::RefRejected && !self.address.prefix.is_for_branches() {
            error = error.hint("if the host takes only branches, set sync.prefix to refs/heads/loopdb in loop.json");
        }
        Ok(Some(Rejected {
            shards: commits
                .iter()
                .map(|(shard, _)| shard.clone())
                .filter(|shard| !is_updated(shard))
                .collect(),
            sounds_like_a_race: refusal == Refusal::LostRace,
            error,
        }))
    }

    fn failure(&self, action: &str, said: &str) -> Error {
        Error::store(format!("cannot {action} the remote {}: {}", self.address.name, text::clip(said, 1000)))
            .hint("nothing is lost: once git can do that with no prompt, the same command finishes the job")
    }

    fn stdout_of(&self, action: &str, reply: GitReply) -> Result<String> {
        reply
            .complaint
            .map_or(Ok(reply.stdout), |said| Err(self.failure(action, &said)))
    }

    fn call(&self, arguments: &str, refspecs: Vec<GitSetting>) -> Result<GitReply> {
        tracing::debug!(arguments, refspecs = refspecs.len(), "calling the remote");
        let job = ShellJob {
            command: &format!("exec git {arguments}"),
            directory: &self.address.directory,
            stdin: Stdio::null(),
            environment: &self.environment(refspecs),
            timeout: Some(LONGEST_CALL),
            separate_stderr: true,
        };
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let finished = process::run(job, self.cancellation, &mut |pipe, bytes| {
            let (kept, limit) = if pipe == Pipe::Stdout {
                (&mut stdout, MAX_STDOUT_BYTES)
            } else {
                (&mut stderr, MAX_STDERR_BYTES)
            };
            kept.extend(bytes.iter().take(limit - kept.len()));
        })?;
        let stderr = String::from_utf8_lossy(&stderr);
        let mut said: Vec<_> = stderr
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with("hint:"))
            .collect();
        let ending = format!("git: {}", finished.describe());
        if said.is_empty() || finished.exit_code().is_none() {
            said.push(&ending);
        }
        let complaint = (!finished.succeeded()).then(|| said.join("; "));
        Ok(GitReply {
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            complaint,
        })
    }

    /// Settings travel in the environment, so that no token is on a command line or in a file.
    fn environment(&self, refspecs: Vec<GitSetting>) -> Vec<Variable> {
        let mut environment: Vec<Variable> =
            LOCATION_VARIABLES.map(|name| (name.into(), None)).into();
        environment.extend([
            variable("GIT_DIR", &self.cache.folder),
            variable("GIT_TERMINAL_PROMPT", "0"),
            variable("GCM_INTERACTIVE", "never"),
            variable("LC_ALL", "C"),
            variable(
                "GIT_CONFIG_COUNT",
                (self.settings.len() + refspecs.len()).to_string(),
            ),
        ]);
        for (index, (key, value)) in self.settings.iter().chain(&refspecs).enumerate() {
            environment.push(variable(&format!("GIT_CONFIG_KEY_{index}"), key));
            environment.push(variable(&format!("GIT_CONFIG_VALUE_{index}"), value));
        }
        environment
    }
}

/// Works out how many refs the next call gets, after a call with `refs` of them `took` so long. The number at most
/// doubles.
fn next_batch_size(refs: usize, took: Duration) -> usize {
    let fitting = PUSH_CALL_TIME.as_millis() * refs as u128 / took.as_millis().max(1);
    // A slow line makes every call slow, whatever its size, so very small calls gain nothing.
    (fitting as usize)
        .min(2 * refs)
        .clamp(REFS_IN_THE_FIRST_CALL, MAX_REFS_IN_A_CALL)
}

/// Whether a download failed on the objects of some ref, so that the other refs may still be had.
pub fn blames_objects(error: &Error) -> bool {
    let words = [
        "repository corruption",
        "did not send all necessary objects",
    ];
    error.kind == Kind::Store && words.iter().any(|words| error.message.contains(words))
}

/// A line of `git push --porcelain`: the ref, with its flag and summary.
fn read_status(line: &str) -> Option<(&str, (&str, &str))> {
    let (flag, rest) = line.split_once('\t')?;
    let (refspec, summary) = rest.split_once('\t')?;
    Some((refspec.split_once(':')?.1, (flag, summary)))
}
