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

/// How to call git for one repository: in which folder, and with which variables and settings.
#[derive(Clone)]
pub struct Git {
    directory: PathBuf,
    /// The environment variables of every call. `None` unsets one, and a later entry wins.
    variables: Vec<(&'static str, Option<OsString>)>,
    /// Settings in the form `key=value`. They apply to [`Self::command`], and not to [`Self::plain_command`].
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

/// The location variables that say where objects are.
pub const OBJECT_VARIABLES: [&str; 3] = [
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];

/// These variables change what loopdb's own arguments mean, so they are always unset.
const MISLEADING_VARIABLES: [&str; 5] = [
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_CONFIG",
];

/// These commands read or write files of the worktree, and so run the user's filters.
const FILTERING_COMMANDS: [&str; 5] = ["status", "diff-files", "update-index", "add", "read-tree"];

/// A larger file is data, not source.
pub const LARGEST_SOURCE_FILE: u64 = 4 << 20;

/// A path at which there can be no file.
pub const NO_FILE: &str = "/dev/null/none";

/// These override the user's settings, so that no hook or daemon starts, no file is written beside the index, and no
/// change is hidden.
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
    /// git's exit code, or `None` if it could not be started or was cut off.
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
        Err(GitFailure {
            code: output.status.code(),
            message: complaint_in(&output),
        })
    }
}

/// Takes the first line that a failed call printed, or else its exit status.
fn complaint_in(output: &Output) -> String {
    let printed = if output.stderr.is_empty() {
        &output.stdout
    } else {
        &output.stderr
    };
    let printed = String::from_utf8_lossy(printed);
    let Some(first_line) = printed.lines().find(|line| !text::is_blank(line)) else {
        return format!("git: {}", output.status);
    };
    let complaint = text::clip(first_line, 300);
    // If another user owns the repository, a later line has the command that makes git trust it.
    match printed
        .lines()
        .find(|it| it.contains("--add safe.directory"))
    {
        Some(command) => format!("{complaint}; to trust it, run: {}", command.trim()),
        None => complaint,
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

    /// Calls git for the repository at `directory`, even if the environment names another.
    pub fn at(directory: &Path) -> Self {
        Self {
            variables: LOCATION_VARIABLES.map(|name| (name, None)).into(),
            ..Self::new(directory)
        }
    }

    /// Calls git for a submodule. As in git's own calls, it is trusted because the repository around it is.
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

    /// Gives the variables to set or unset for a gate or an agent, so that its git finds this repository even when
    /// loopdb runs inside a git hook.
    pub fn environment(&self) -> Vec<Variable> {
        LOCATION_VARIABLES
            .map(|name| (name.into(), self.variable(name).map(Into::into)))
            .into()
    }

    /// Adds a setting in the form `key=value`.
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

    /// Makes a diff take a huge file for binary, so that git does not read it.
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

    /// Prepares git as the user has set it up, with their hooks. This is for the calls that change the repository.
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

    /// Prepares git for loopdb's own work. It runs no hook, takes no lock that it can do without, starts no daemon,
    /// fetches nothing, and ignores replace refs.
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

    /// Commits what the index holds, as [`Self::commit_tree`] does.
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

    /// Starts a call without waiting for it. A call that is under the [`FilterWatch`] has ended by the time this
    /// returns.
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

    /// Gives the full id of the commit that `revision` names, or `None` if the repository has no such commit.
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

    /// Resolves a revision that the user gave with `--commit`. An unknown one is an error.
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

    /// Reads a file of a revision. It gives `None` if the revision has no such file.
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
