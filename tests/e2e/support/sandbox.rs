//! A temporary folder in which loopdb and git run without the machine's own settings.

use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{BINARY, Ran, words};

pub struct Sandbox {
    /// Every command runs in this folder. Its parent is the commands' `$HOME`.
    pub root: PathBuf,
    _folder: tempfile::TempDir,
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
