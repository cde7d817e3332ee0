//! Calling the `git` program, which understands every repository.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use super::filter_watch::FilterWatch;
use super::git_hooks;
use super::process::{self, Variable};
use crate::model::error::{Error, Result};
use crate::model::text;

#[derive(Clone)]
pub struct Git {
    directory: PathBuf,
    /// Set, or with none unset, for every call. A later entry wins.
    variables: Vec<(&'static str, Option<OsString>)>,
    /// As `key=value`, for the calls that only look.
    settings: Vec<String>,
    pub filter_watch: FilterWatch,
}

/// What git exports to a hook to tie it to one repository, worktree and index.
pub const LOCATION_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];

/// Those of them that say where objects are.
pub const OBJECT_VARIABLES: [&str; 3] = [
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];

/// These change what loopdb's own arguments mean.
const MISLEADING_VARIABLES: [&str; 5] = [
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_CONFIG",
];

/// These read or write files of the worktree, through the user's filters.
const FILTERING_COMMANDS: [&str; 5] = ["status", "diff-files", "update-index", "add", "read-tree"];

/// A larger file is data, not source.
pub const LARGEST_SOURCE_FILE: u64 = 4 << 20;

/// A path at which there can be no file.
pub const NO_FILE: &str = "/dev/null/none";

/// Whatever the user's settings, no hook or daemon starts, no file is written beside the index, and no change is
/// hidden.
const NEUTRAL_SETTINGS: [&str; 10] = [
    "core.fsmonitor=false",
    "core.useReplaceRefs=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.checkStat=default",
    "core.trustctime=true",
    "core.safecrlf=false",
    "maintenance.auto=false",
];

/// A call that is under way, so that several can run side by side.
pub enum RunningGit {
    Started(io::Result<Child>),
    /// It ran under the [`FilterWatch`], and has ended.
    Watched(Result<Output, String>),
}

/// Why git gave no answer.
#[derive(Debug)]
pub struct GitFailure {
    /// None if git could not be started, or was cut off.
    pub code: Option<i32>,
    pub message: String,
}

/// Whether `text` is 7 to 64 hex digits. Stored ids are checked with it, so that none reaches git as an option.
pub fn is_object_id(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl From<io::Error> for GitFailure {
    fn from(cause: io::Error) -> Self {
        Self {
            code: None,
            message: format!("cannot run git: {cause}"),
        }
    }
}

impl From<GitFailure> for Error {
    fn from(failure: GitFailure) -> Self {
        Self::input(failure.message)
    }
}

/// The fields of what git prints with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

/// The first of git's arguments that is not an option of git's own.
fn subcommand_in<'a>(args: &[&'a str]) -> &'a str {
    match args {
        ["-c" | "-C", _, rest @ ..] => subcommand_in(rest),
        [option, rest @ ..] if option.starts_with('-') => subcommand_in(rest),
        [name, ..] => name,
        [] => "",
    }
}

impl RunningGit {
    pub fn finish(self) -> Result<Vec<u8>, GitFailure> {
        let output = match self {
            Self::Started(child) => child?.wait_with_output()?,
            Self::Watched(ended) => ended.map_err(|message| GitFailure {
                code: None,
                message,
            })?,
        };
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        });
        // Where another user owns the repository, a later line has the command that makes git trust it.
        let remedy = said
            .lines()
            .map(str::trim)
            .find(|line| line.contains("--add safe.directory"));
        let remedy = remedy
            .map(|command| format!("; to trust it, run: {command}"))
            .unwrap_or_default();
        let said = said
            .lines()
            .find(|line| !text::is_blank(line))
            .map(|line| text::clip(line, 300) + &remedy);
        Err(GitFailure {
            code: output.status.code(),
            message: said.unwrap_or_else(|| format!("git: {}", output.status)),
        })
    }
}

impl Git {
    pub fn new(directory: &Path) -> Self {
        Self {
            directory: directory.to_owned(),
            variables: Vec::new(),
            settings: Vec::new(),
            filter_watch: FilterWatch::default(),
        }
    }

    /// For the repository at `directory`, whichever one the environment names.
    pub fn at(directory: &Path) -> Self {
        Self {
            variables: LOCATION_VARIABLES.map(|name| (name, None)).into(),
            ..Self::new(directory)
        }
    }

    /// For a submodule. As in git's own calls, it is trusted because the repository around it is.
    pub fn inner(folder: &Path) -> Self {
        Self::at(folder)
            .with("GIT_DIR", folder.join(".git"))
            .with("GIT_WORK_TREE", folder)
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The value that every call gives `variable`.
    pub fn variable(&self, variable: &str) -> Option<&OsStr> {
        self.variables
            .iter()
            .rfind(|(name, _)| *name == variable)?
            .1
            .as_deref()
    }

    /// What to set, or with none to unset, so that a gate's or an agent's git finds this repository and no hook's.
    pub fn environment(&self) -> Vec<Variable> {
        LOCATION_VARIABLES
            .map(|name| (name.into(), self.variable(name).map(Into::into)))
            .into()
    }

    /// `setting` is `key=value`.
    pub fn configured(mut self, setting: impl Into<String>) -> Self {
        self.settings.push(setting.into());
        self
    }

    pub fn with(mut self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((variable, Some(value.as_ref().to_owned())));
        self
    }

    /// The same git, with its filters under `watch`.
    pub fn watched_by(mut self, watch: &FilterWatch) -> Self {
        self.filter_watch = watch.clone();
        self
    }

    /// Lets a partial clone fetch the objects that it lacks, as it does for the user's own commands.
    pub fn fetching(&self) -> Self {
        let users_choice = std::env::var_os("GIT_NO_LAZY_FETCH").unwrap_or("0".into());
        self.clone()
            .with("GIT_NO_LAZY_FETCH", users_choice)
            .with("GIT_TERMINAL_PROMPT", "0")
    }

    /// A diff then takes a huge file for binary, and does not read it.
    pub fn sparing_huge_files(self) -> Self {
        self.configured(format!("core.bigFileThreshold={LARGEST_SOURCE_FILE}"))
    }

    pub fn is_partial_clone(&self) -> bool {
        self.output(&[
            "config",
            "--get-regexp",
            r"^(remote\..*\.promisor|extensions\.partialclone)$",
        ])
        .is_ok()
    }

    /// A path that `git rev-parse` gives for `question`.
    pub fn path(&self, question: &[&str]) -> Result<PathBuf, GitFailure> {
        let answer = self.output(&[&["rev-parse"], question].concat())?;
        Ok(self.directory.join(OsStr::from_bytes(
            answer.strip_suffix(b"\n").unwrap_or(&answer),
        )))
    }

    /// Whether a boolean setting is on.
    pub fn is_set(&self, key: &str) -> bool {
        self.text(&["config", "--type=bool", "--get", key])
            .is_ok_and(|value| value == "true")
    }

    /// git as the user has set it up, for the calls that change the repository.
    pub fn plain_command(&self) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.directory)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for name in MISLEADING_VARIABLES {
            command.env_remove(name);
        }
        process::set_variables(&mut command, &self.variables);
        command
    }

    /// Keys and values for git's config that turn off the hooks that are set there. [`Self::command`] needs none.
    pub fn settings_against_hooks(&self) -> Vec<(OsString, OsString)> {
        let switches = git_hooks::switches(self.plain_command());
        let turned_off = switches.into_iter().map(|key| (key, "false".into()));
        turned_off.collect()
    }

    /// git for loopdb's own work: it runs no hook, takes no lock that it can do without, starts no daemon, fetches
    /// nothing and shows the real objects.
    pub fn command(&self, args: &[&str]) -> Command {
        tracing::debug!(?args, directory = ?self.directory, "asking git");
        let mut command = self.plain_command();
        command
            .args(["--no-optional-locks", "--no-replace-objects"])
            .env("GIT_GRAFT_FILE", NO_FILE)
            .env("LC_ALL", "C");
        let settings = NEUTRAL_SETTINGS
            .into_iter()
            .chain(self.settings.iter().map(String::as_str));
        command.args(settings.flat_map(|setting| ["-c", setting]));
        if git_hooks::WRITING_COMMANDS.contains(&subcommand_in(args)) {
            git_hooks::turn_off(&mut command, &git_hooks::switches(self.plain_command()));
        }
        command.args(args);
        if self.variable("GIT_NO_LAZY_FETCH").is_none() {
            command.env("GIT_NO_LAZY_FETCH", "1");
        }
        command
    }

    /// The tree of what the index holds.
    pub fn write_tree(&self) -> Result<String, GitFailure> {
        self.text(&["write-tree", "--missing-ok"])
    }

    /// As [`Self::commit_tree`], for what the index holds.
    pub fn commit_index(&self, parent: Option<&str>, subject: &str) -> Result<String, GitFailure> {
        self.commit_tree(&self.write_tree()?, parent, subject)
    }

    /// Makes a commit that no ref names. It has no author or time of its own, so the same work always gets the same id.
    pub fn commit_tree(
        &self,
        tree: &str,
        parent: Option<&str>,
        subject: &str,
    ) -> Result<String, GitFailure> {
        let mut command = self.command(&["commit-tree", "--no-gpg-sign", "-m", subject, tree]);
        command.args(parent.into_iter().flat_map(|parent| ["-p", parent]));
        for role in ["AUTHOR", "COMMITTER"] {
            for (part, value) in [
                ("NAME", "loopdb"),
                ("EMAIL", "loopdb@localhost"),
                ("DATE", "946684800 +0000"),
            ] {
                command.env(format!("GIT_{role}_{part}"), value);
            }
        }
        Ok(
            String::from_utf8_lossy(&RunningGit::Started(command.spawn()).finish()?)
                .trim_end()
                .to_owned(),
        )
    }

    pub fn start(&self, args: &[&str]) -> RunningGit {
        let filtering = Some(subcommand_in(args)).filter(|name| FILTERING_COMMANDS.contains(name));
        let watched = filtering.and_then(|name| self.filter_watch.run(name, || self.command(args)));
        watched.map_or_else(
            || RunningGit::Started(self.command(args).spawn()),
            RunningGit::Watched,
        )
    }

    pub fn output(&self, args: &[&str]) -> Result<Vec<u8>, GitFailure> {
        self.start(args).finish()
    }

    pub fn text(&self, args: &[&str]) -> Result<String, GitFailure> {
        Ok(String::from_utf8_lossy(&self.output(args)?)
            .trim_end()
            .to_owned())
    }

    /// The full id of the commit that `revision` names; none if the repository has no such commit.
    pub fn resolve_commit(&self, revision: &str) -> Result<Option<String>, GitFailure> {
        let resolve = |name: &str| match self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            name,
        ]) {
            Err(GitFailure { code: Some(1), .. }) => Ok(None),
            other => other.map(|id| Some(id).filter(|id| is_object_id(id))),
        };
        // A suffix would become part of a search such as `:/fix`.
        let name = if revision.contains(':') {
            resolve(revision)?
        } else {
            Some(revision.to_owned())
        };
        name.map_or(Ok(None), |name| resolve(&format!("{name}^{{commit}}")))
    }

    /// As [`Self::resolve_commit`], for a revision that the user gave with `--commit`.
    pub fn named_commit(&self, revision: &str) -> Result<String> {
        let unresolved = |problem| Error::input(format!("--commit {revision}: {problem}"));
        self.resolve_commit(revision)
            .map_err(|failure| unresolved(failure.message))?
            .ok_or_else(|| {
                unresolved("the repository has no such commit".to_owned())
                    .hint("check the revision, and -C if the work is elsewhere")
            })
    }

    pub fn has_file(&self, revision: &str, path: &str) -> bool {
        self.output(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}:{path}"),
        ])
        .is_ok()
    }

    /// None if the commit has no such file.
    pub fn file_at(&self, revision: &str, path: &str) -> Result<Option<Vec<u8>>, GitFailure> {
        if !self.has_file(revision, path) {
            return Ok(None);
        }
        self.fetching()
            .output(&[
                "cat-file",
                "blob",
                "--end-of-options",
                &format!("{revision}:{path}"),
            ])
            .map(Some)
    }

    /// Runs a command with `input` on its stdin.
    pub fn feed(mut command: Command, input: &[u8]) -> Result<Vec<u8>, GitFailure> {
        let mut child = command.stdin(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // A git that stops reading says why on stderr.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            RunningGit::Started(Ok(child)).finish()
        })
    }
}
