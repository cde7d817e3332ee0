//! One call of the agent.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use crate::engine::capture::Capture;
use crate::engine::events::Event;
use crate::engine::workspace::Workspace;
use crate::host::process::{self, Finished, Job, Pipe, variable};
use crate::input::redact::Redactor;
use crate::input::usage::UsageScanner;
use crate::model::error::Result;
use crate::model::ledger::usage::Usage;
use crate::model::text;
use crate::store::staging::{StagedFile, temporary_file_error};

pub struct AgentCall<'a> {
    pub command: &'a str,
    pub directory: &'a Path,
    pub timeout: Option<f64>,
    pub issue: &'a str,
    pub iteration: i64,
    pub brief: &'a str,
}

pub struct AgentOutcome {
    pub finished: Finished,
    pub log: StagedFile,
    pub usage: Option<Usage>,
    /// The last line that it printed, redacted.
    pub last_words: Option<String>,
}

impl AgentCall<'_> {
    pub fn run(&self, workspace: &Workspace, redactor: &Redactor) -> Result<AgentOutcome> {
        let mut file =
            tempfile::Builder::new().prefix("loopdb-brief-").suffix(".md").tempfile().map_err(temporary_file_error)?;
        let stdin = file.write_all(self.brief.as_bytes()).and_then(|()| file.reopen()).map_err(temporary_file_error)?;
        tracing::debug!(command = redactor.uncounted().clean(self.command), self.iteration, "calling the agent");
        let job = Job {
            command: self.command,
            directory: self.directory,
            stdin: stdin.into(),
            environment: &[
                variable("LOOPDB_ISSUE", self.issue),
                variable("LOOPDB_ITERATION", self.iteration.to_string()),
                variable("LOOPDB_BRIEF", file.path()),
            ],
            timeout: self.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            separate_stderr: true,
        };
        let (mut capture, mut usage) = (Capture::new(redactor, 0), UsageScanner::default());
        let finished = process::run(job, &workspace.cancellation, &mut |pipe, bytes| {
            let plain = capture.push(pipe, bytes);
            if pipe == Pipe::Stdout {
                usage.push(plain.as_bytes());
            }
            workspace.tell(Event::AgentOutput(plain));
        });
        workspace.tell(Event::AgentEnded);
        let (finished, (log, tail)) = (finished?, capture.finish("agent.log")?);
        let last_words = tail.lines().rfind(|line| !text::is_blank(line)).map(|line| text::clip(line.trim(), 200));
        Ok(AgentOutcome { finished, log, usage: usage.finish(redactor), last_words })
    }
}
