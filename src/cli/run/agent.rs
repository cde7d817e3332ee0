//! One call of the agent.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use crate::cli::terminal;
use crate::cli::tick::capture::Capture;
use crate::host::process::{self, Finished, Job, Pipe};
use crate::input::redact::Redactor;
use crate::input::usage::UsageScanner;
use crate::model::error::Result;
use crate::model::ledger::usage::Usage;
use crate::model::text;
use crate::store::staging::{StagedFile, temporary_file_error};

pub struct Call<'a> {
    pub command: &'a str,
    pub directory: &'a Path,
    pub timeout: Option<f64>,
    pub issue: &'a str,
    pub iteration: i64,
    pub brief: &'a str,
}

pub struct Outcome {
    pub finished: Finished,
    pub log: StagedFile,
    pub usage: Option<Usage>,
    /// The last line that it printed, redacted.
    pub last_words: Option<String>,
}

pub fn command(typed: &str) -> Result<String, &'static str> {
    if text::is_blank(typed) { Err("must be a shell command") } else { Ok(typed.to_owned()) }
}

impl Call<'_> {
    pub fn run(&self, redactor: &Redactor) -> Result<Outcome> {
        let mut file =
            tempfile::Builder::new().prefix("loopdb-brief-").suffix(".md").tempfile().map_err(temporary_file_error)?;
        let stdin = file.write_all(self.brief.as_bytes()).and_then(|()| file.reopen()).map_err(temporary_file_error)?;
        let iteration = self.iteration.to_string();
        let job = Job {
            command: self.command,
            directory: self.directory,
            stdin: stdin.into(),
            env: &[
                ("LOOPDB_ISSUE", OsStr::new(self.issue)),
                ("LOOPDB_ITERATION", OsStr::new(&iteration)),
                ("LOOPDB_BRIEF", file.path().as_os_str()),
            ],
            timeout: self.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            separate_stderr: true,
        };
        let (mut capture, mut usage) = (Capture::new(redactor, 0), UsageScanner::default());
        let (is_watched, mut mid_line) = (terminal::progress_screen().is_some(), false);
        let finished = process::run(job, &mut |pipe, bytes| {
            let plain = capture.push(pipe, bytes);
            if pipe == Pipe::Stdout {
                usage.push(plain.as_bytes());
            }
            if is_watched && !plain.is_empty() {
                terminal::say(plain);
                mid_line = !plain.ends_with('\n');
            }
        });
        terminal::say(if mid_line { "\n" } else { "" });
        let (finished, (log, tail)) = (finished?, capture.finish("agent.log")?);
        let last_words = tail.lines().rfind(|line| !text::is_blank(line)).map(|line| text::clip(line.trim(), 200));
        Ok(Outcome { finished, log, usage: usage.finish(redactor), last_words })
    }
}
