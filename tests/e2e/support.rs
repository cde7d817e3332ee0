//! The helpers that all end-to-end tests share. A [`Sandbox`] is a temporary folder in which loopdb and git run without
//! the machine's own settings. A [`Ran`] is a finished command, whose assertions can be chained, as in
//! `sandbox.loopdb("show 9").exits(2).says("no issue 9")`.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_loopdb");

pub struct Sandbox {
    /// Every command runs in this folder. Its parent is the commands' `$HOME`.
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

/// The exit code and the output of a finished command.
#[derive(Debug)]
pub struct Ran {
    /// This is `None` if a signal ended the command.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Returns the absolute path of a file in loopdb's own source tree, such as a fixture or a page of the docs.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Splits a command line at spaces outside quotes.
pub fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes in {line}"))
}

impl Sandbox {
    /// Makes a sandbox that is not a git repository.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("work");
        // Without this, a `.loopdb` further up the machine's temporary folder would be found.
        std::fs::create_dir_all(root.join(".loopdb")).unwrap();
        Self {
            root,
            _folder: folder,
        }
    }

    /// Makes a sandbox that is a git repository on `main`, with one commit that adds `README`.
    pub fn repository() -> Self {
        let sandbox = Self::new();
        std::fs::remove_dir(sandbox.path(".loopdb")).unwrap();
        sandbox.git("init -q -b main");
        sandbox.commit("README", "start\n");
        sandbox
    }

    /// Returns the absolute path of a file in the sandbox. Tests use `../name` for a file that must stay out of the
    /// repository, and that is removed with the sandbox too.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Returns the folder in which loopdb keeps its store when no flag names one.
    pub fn store(&self) -> PathBuf {
        self.path(if self.path(".git").exists() {
            ".git/loopdb"
        } else {
            ".loopdb"
        })
    }

    pub fn database(&self) -> rusqlite::Connection {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE;
        rusqlite::Connection::open_with_flags(self.store().join("ledger.db"), flags).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Prepares a command that runs in the sandbox. Of the test's environment it gets only `PATH`, and its commits have
    /// a fixed author and date.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let outer = self.root.parent().unwrap();
        command
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .stdin(Stdio::null());
        command
            .env("HOME", outer)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", outer.parent().unwrap());
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
            command.env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
        }
        command
    }

    /// Prepares a call of loopdb with the arguments in `line`. The test can add to it before it starts it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(words(line));
        command
    }

    pub fn loopdb(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    /// Runs loopdb as if the time were `now`, such as `2026-01-01T00:00:00Z`.
    pub fn loopdb_at(&self, now: &str, line: &str) -> Ran {
        Ran::of(self.command(line).env("LOOPDB_NOW", now))
    }

    pub fn loopdb_with_stdin(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(input.as_ref()).unwrap();
        Ran::of(self.command(line).stdin(file.reopen().unwrap()))
    }

    /// Runs loopdb, asserts that it succeeds, and returns its stdout.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.loopdb(line).exits(0).stdout
    }

    /// Runs loopdb with `--json` added, asserts that it succeeds, and returns its answer.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.loopdb(&format!("{line} --json")).exits(0).json()
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        Ran::of(self.program("git").args(words(line)))
            .exits(0)
            .stdout
            .trim_end()
            .to_owned()
    }

    /// Runs a shell script, asserts that it succeeds, and returns its stdout. In the script, `$LOOPDB` names the
    /// binary.
    #[track_caller]
    pub fn script(&self, script: &str) -> String {
        Ran::of(
            self.program("sh")
                .args(["-ec", script])
                .env("LOOPDB", BINARY),
        )
        .exits(0)
        .stdout
        .trim_end()
        .to_owned()
    }

    /// Writes one file, commits it, and returns the commit's id.
    pub fn commit(&self, name: &str, content: &str) -> String {
        self.write(name, content);
        Ran::of(self.program("git").args(["add", "--", name])).exits(0);
        Ran::of(self.program("git").args([
            "commit",
            "-q",
            "--allow-empty",
            "-m",
            &format!("Change {name}"),
        ]))
        .exits(0);
        self.git("rev-parse HEAD")
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        let ran = Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert!(
            !ran.stderr.contains("thread 'main'"),
            "it panicked: {ran:#?}"
        );
        ran
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "stderr lacks {text:?}: {self:#?}"
        );
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "stdout lacks {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// Returns the member `key` of each item of a JSON list. For `[{"a": 1}, {"a": 2}]` and `a`, that is `[1, 2]`.
#[track_caller]
pub fn each(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

/// Returns the settings for a property test. The seed is fixed, so every run tries the same cases.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(42),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

/// Returns the names of the subcommands that the output of `loopdb --help` lists.
pub fn commands(help: &str) -> Vec<&str> {
    let listed = help.lines().take_while(|line| *line != "Global options:");
    listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !name.is_empty())
        .collect()
}
