//! Calling the agent once, and reading from its output what it spent and whether it failed.

use std::io::Write;
use std::time::Duration;

use super::context::LoopContext;
use super::cost_caps;
use super::round::Round;
use super::waiting::MetLimit;
use crate::engine::capture::Capture;
use crate::engine::events::Event;
use crate::engine::workspace::HOOK_SWITCH_FOR_GEMINI;
use crate::host::process::{FinishedProcess, Pipe, ShellJob, SupervisedCommand, variable};
use crate::input::agents::reader::{AgentFailure, AgentReport};
use crate::input::agents::{AgentScanner, forking, limits};
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::limits::Reset;
use crate::model::text;
use crate::store::staging::{StagedFile, temporary_file_error};

/// If a program prints none of the known agents' JSON, this much of the end of its stdout counts as its final message.
const PLAIN_MESSAGE_BYTES: usize = 8 << 10;

/// What a call of the agent left behind.
pub struct AgentOutcome {
    /// This holds the failure, if the call failed. It is an error if loopdb was interrupted, and the report still
    /// counts then.
    pub ending: Result<Option<FailedCall>>,
    pub report: AgentReport,
    pub log: StagedFile,
}

/// A call that exited with an error, ran out of time, or said in its output that it had failed.
pub struct FailedCall {
    finished: FinishedProcess,
    /// The reason that the agent gave, or else its last line of output. It is redacted.
    reason: Option<String>,
    /// The HTTP status of the API's answer.
    status: Option<u16>,
    /// When the limit will be lifted, if the agent met one and said so.
    reset: Option<Reset>,
}

/// Runs the agent's command with the brief on its stdin, and waits until it has ended.
pub fn call(context: &LoopContext, round: &Round, redactor: &Redactor) -> Result<AgentOutcome> {
    let LoopContext {
        workspace, options, ..
    } = *context;
    let mut file = tempfile::Builder::new()
        .prefix("loopdb-brief-")
        .suffix(".md")
        .tempfile()
        .map_err(temporary_file_error)?;
    let stdin = file
        .write_all(round.brief.as_bytes())
        .and_then(|()| file.reopen())
        .map_err(temporary_file_error)?;
    tracing::debug!(
        command = redactor.uncounted().clean(&options.agent),
        round.iteration,
        "calling the agent"
    );
    let mut environment = workspace.git_environment();
    environment.extend([
        variable("LOOPDB_ISSUE", &context.plan.target.issue),
        variable("LOOPDB_ITERATION", round.iteration.to_string()),
        variable("LOOPDB_BRIEF", file.path()),
        // Where `GITHUB_SHA` is set, gemini passes its hooks only the variables with this prefix.
        variable(HOOK_SWITCH_FOR_GEMINI, "off"),
    ]);
    let job = ShellJob {
        command: &options.agent,
        directory: &context.plan.gates.root,
        stdin: stdin.into(),
        environment: &environment,
        timeout: options
            .agent_timeout_seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        separate_stderr: true,
    };
    let mut capture = Capture::shown_in(&workspace.activity, redactor, 0);
    let (mut stdout, mut stderr) = (AgentScanner::default(), AgentScanner::default());
    let mut end_of_stdout = String::new();
    workspace.tell(Event::AgentStarted {
        iteration: round.iteration,
        budget: round.budget,
    });
    workspace.activity.begin_iteration(round.iteration);
    // claude prints its cost on SIGINT, and nothing on SIGTERM.
    let finished = SupervisedCommand::from(job).interrupted_first().run(
        &workspace.cancellation,
        &mut |pipe, bytes| {
            let plain = capture.push(pipe, bytes);
            match pipe {
                Pipe::Stdout => {
                    stdout.push(plain.as_bytes());
                    end_of_stdout.push_str(plain);
                    end_of_stdout = text::tail(&end_of_stdout, PLAIN_MESSAGE_BYTES).to_owned();
                }
                Pipe::Stderr => stderr.push(plain.as_bytes()),
            }
            workspace.tell(Event::AgentOutput(plain));
        },
    );
    workspace.tell(Event::AgentEnded);

    let (log, tail) = capture.finish("agent.log");
    let mut report = stdout.finish(redactor);
    report.usage = report
        .usage
        .map(|usage| usage.counted_as(forking::totals_of_a_fork(&options.agent)));
    cost_caps::warn_of_partial_cost(context, report.usage.as_ref());
    if report.final_message.is_none() && report.usage.is_none() {
        report.final_message = Some(end_of_stdout);
    }
    // An agent that was cut off has not said its last word.
    let has_exited = |it: &FinishedProcess| !it.timed_out() && it.exit_code().is_some();
    if !finished.as_ref().is_ok_and(has_exited) {
        report.final_message = None;
    }
    let ending = finished.map(|finished| {
        if finished.succeeded() && report.failure.is_none() {
            return None;
        }
        // gemini gives its reason on stderr. Other programs write there too, so it never makes a call a failure.
        let failure = report
            .failure
            .take()
            .or(stderr.finish(&redactor.uncounted()).failure);
        Some(FailedCall::new(finished, failure, &tail))
    });
    Ok(AgentOutcome {
        ending,
        report,
        log,
    })
}

impl FailedCall {
    fn new(finished: FinishedProcess, failure: Option<AgentFailure>, log_tail: &str) -> Self {
        let reset = failure.as_ref().and_then(|failure| failure.reset.clone());
        let (reason, status) = match failure {
            // After a timeout the agent reports only loopdb's interrupt, which is not the cause.
            Some(AgentFailure { status: None, .. }) if finished.timed_out() => (None, None),
            Some(AgentFailure { reason, status, .. }) => (reason, status),
            None => {
                let last_words = log_tail.lines().rfind(|line| !text::is_blank(line));
                (last_words.map(|line| text::clip(line.trim(), 300)), None)
            }
        };
        Self {
            finished,
            reason,
            status,
            reset,
        }
    }

    /// Gives the limit that the call met, if it failed on a rate limit, a usage limit or an overloaded API.
    pub fn limit(&self) -> Option<MetLimit> {
        // What a call last printed before it was cut off is not why it ended.
        let reason = self
            .reason
            .as_deref()
            .filter(|_| self.finished.exit_code().is_some())
            .unwrap_or_default();
        let reset = || self.reset.clone().or_else(|| limits::reset_in(reason));
        limits::is_a_limit(self.status, reason).then(|| MetLimit {
            failure: self.describe(),
            reset: reset(),
        })
    }

    /// Words the failure for a message, as in `exit status 1, HTTP 429: slow down`.
    pub fn describe(&self) -> String {
        let ending = if self.finished.succeeded() {
            "by its own account".to_owned()
        } else {
            self.finished.describe()
        };
        let status = self
            .status
            .map(|status| format!(", HTTP {status}"))
            .unwrap_or_default();
        let reason = self
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        format!("{ending}{status}{reason}")
    }

    /// Says what the user can do about the failure. It completes the sentence "To go on, …".
    pub fn advice(&self) -> &'static str {
        if limits::needs_payment(self.status, self.reason.as_deref().unwrap_or_default()) {
            return "add funds to the agent's account or have its spend limit raised, because this limit does not reset by itself";
        }
        if self.limit().is_some() {
            return match self.status {
                None => "wait out the limit that the agent's log names, or add --wait-on-limit 6h",
                Some(500..) => "wait until the API has recovered, or add --wait-on-limit 6h",
                Some(_) => "wait until the API's limit is lifted, or add --wait-on-limit 6h",
            };
        }
        match (self.status, self.finished.exit_code()) {
            (Some(500..), _) => "wait until the API has recovered",
            (Some(401 | 403), _) => "check the agent's login or key",
            (_, Some(126 | 127)) => "install the agent, or correct --agent",
            _ if self.finished.timed_out() => "raise --agent-timeout",
            _ => "look for the cause in the agent's log, which `loopdb show` names, and fix it",
        }
    }
}
