//! Running a reviewer, in an empty folder that is removed afterwards.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::engine::capture::Capture;
use crate::engine::tick::request::TickRequest;
use crate::engine::workspace::{HOOK_SWITCH_FOR_GEMINI, Workspace};
use crate::host::process::{
    self, FinishedProcess, Pipe, ShellJob, SupervisedCommand, Variable, variable,
};
use crate::input::agents::reader::AgentFailure;
use crate::input::agents::{AgentScanner, without_tools};
use crate::input::redact::Redactor;
use crate::input::review_answer::{self, ReviewAnswer};
use crate::model::error::{Error, Result};
use crate::model::ledger::usage::Usage;
use crate::model::setup::InteractiveAgent;
use crate::model::text;
use crate::store::staging::temporary_file_error;

/// A model's answer is far shorter. With more output than this, loopdb cannot tell what the answer is.
const MAX_OUTPUT_BYTES: usize = 4 << 20;

pub struct ReviewerProgram<'a> {
    workspace: &'a Workspace,
    /// The agent's name, or a shell command.
    name: &'a str,
    /// The arguments that turn a known agent's tools off. This is `None` for a shell command.
    agent_arguments: Option<Vec<String>>,
    /// It holds the prompt, the agent's settings, and the empty folders that the reviewer runs in.
    files: TempDir,
    timeout: Option<Duration>,
    /// What its calls have spent so far.
    pub usage: Option<Usage>,
}

/// Why a call gave no answer.
pub struct NoAnswer {
    /// The cause, in loopdb's own words.
    pub cause: String,
    /// What the reviewer or its API gave as the reason. It is redacted.
    pub reviewers_words: Option<String>,
}

impl<'a> ReviewerProgram<'a> {
    pub fn new(request: &TickRequest<'a>, name: &'a str) -> Result<Self> {
        let files = tempfile::Builder::new()
            .prefix("loopdb-reviewer-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir();
        let mut program = Self {
            workspace: request.plan.workspace,
            name: name.trim(),
            agent_arguments: None,
            files: files.map_err(temporary_file_error)?,
            timeout: request.plan.options.gates.git_timeout(),
            usage: None,
        };
        if let Ok(agent) = program.name.parse() {
            program.agent_arguments = Some(program.arguments_for(agent)?);
        }
        Ok(program)
    }

    fn arguments_for(&self, agent: InteractiveAgent) -> Result<Vec<String>> {
        if !process::shell_may_know(self.name, self.files.path()) {
            return Err(Error::input(format!("{agent} is not on the PATH")));
        }
        let arguments = match agent {
            InteractiveAgent::Claude => without_tools::CLAUDE_ARGUMENTS.map(str::to_owned).into(),
            InteractiveAgent::Gemini => {
                let policy = self.write("policy.toml", without_tools::GEMINI_POLICY)?;
                let flags = without_tools::GEMINI_ARGUMENTS.map(str::to_owned).into_iter();
                flags.chain([policy.to_string_lossy().into_owned()]).collect()
            }
            InteractiveAgent::Codex => self.codex_arguments()?.ok_or_else(|| {
                Error::input(
                    "codex did not list its models and MCP servers, so its tools cannot be turned off; check that \
                     `codex debug models` and `codex mcp list --json` work",
                )
            })?,
        };
        Ok(arguments)
    }

    /// Asks codex for its models and servers, to turn off the tools of each. It gives `None` if codex does not list
    /// them.
    fn codex_arguments(&self) -> Result<Option<Vec<String>>> {
        let ask = |arguments: &[&str]| -> Result<Vec<u8>> {
            let command = self.agent_command(arguments, &self.empty_folder()?, Stdio::null());
            let (_, output) = command.output(&self.workspace.cancellation)?;
            Ok(output.stdout)
        };
        let models = ask(&without_tools::CODEX_LIST_MODELS)?;
        let Some(models) = without_tools::codex_models_without_tools(&models) else {
            return Ok(None);
        };
        let catalog = self.write("models.json", &models)?;
        let servers = ask(&without_tools::CODEX_LIST_SERVERS)?;
        Ok(without_tools::codex_arguments(
            &catalog.to_string_lossy(),
            &servers,
        ))
    }

    /// Gives the reviewer `prompt` on stdin, and adds all that it prints to `log`.
    pub fn ask(
        &mut self,
        prompt: &str,
        log: &mut Capture,
        redactor: &Redactor,
    ) -> Result<Result<ReviewAnswer, NoAnswer>> {
        let prompt = &match self.name.parse() {
            Ok(InteractiveAgent::Codex) => without_tools::codex_prompt(prompt),
            _ => prompt.to_owned(),
        };
        let stdin = File::open(self.write("prompt.md", prompt)?).map_err(temporary_file_error)?;
        let directory = &self.empty_folder()?;
        let command = match &self.agent_arguments {
            Some(arguments) => self.agent_command(arguments, directory, stdin.into()),
            None => SupervisedCommand::from(ShellJob {
                command: self.name,
                directory,
                stdin: stdin.into(),
                environment: &self.environment(),
                timeout: self.timeout,
                separate_stderr: true,
            }),
        };
        let (mut stdout, mut stderr) = (String::new(), String::new());
        // claude prints its cost on SIGINT, and nothing on SIGTERM.
        let finished =
            command
                .interrupted_first()
                .run(&self.workspace.cancellation, &mut |pipe, bytes| {
                    let plain = log.push(pipe, bytes);
                    let kept = if pipe == Pipe::Stdout {
                        &mut stdout
                    } else {
                        &mut stderr
                    };
                    if kept.len() <= MAX_OUTPUT_BYTES {
                        kept.push_str(plain);
                    }
                });
        let report_in = |output: &str| {
            let mut scanner = AgentScanner::default();
            scanner.push(review_answer::without_the_echo(output, prompt).as_bytes());
            scanner.finish(redactor)
        };
        let report = report_in(&stdout);
        if let Some(stated) = &report.usage {
            self.usage = Some(stated.usage.added_to(self.usage.take()));
        }

        let finished = finished?;
        if !finished.succeeded() || report.failure.is_some() {
            // gemini gives its reason on stderr.
            let failure = report.failure.or(report_in(&stderr).failure);
            let clean_stderr = redactor.clean(text::head(&stderr, MAX_OUTPUT_BYTES));
            return Ok(Err(NoAnswer::after(&finished, failure, &clean_stderr)));
        }
        let answer = if stdout.len() > MAX_OUTPUT_BYTES {
            Err("it printed more than 4 MiB")
        } else {
            review_answer::read(&stdout, report.final_message.as_deref(), prompt)
        };
        Ok(answer.map_err(|cause| NoAnswer {
            cause: cause.to_owned(),
            reviewers_words: None,
        }))
    }

    fn agent_command(
        &self,
        arguments: &[impl AsRef<str>],
        directory: &Path,
        stdin: Stdio,
    ) -> SupervisedCommand {
        let mut command = Command::new(self.name);
        command.args(arguments.iter().map(AsRef::as_ref));
        command.current_dir(directory).stdin(stdin);
        process::set_variables(&mut command, &self.environment());
        SupervisedCommand::new(command, self.timeout).with_separate_stderr()
    }

    /// Nothing leads git back to the repository, and a hook of loopdb's in the user's settings does nothing.
    fn environment(&self) -> Vec<Variable> {
        let gits = self.workspace.git_environment().into_iter();
        let mut variables: Vec<Variable> = gits.map(|(name, _)| (name, None)).collect();
        variables.extend([
            ("PWD".into(), None),
            ("OLDPWD".into(), None),
            variable("LOOPDB_PASS", "review"),
            variable("LOOPDB_HOOK", "off"),
            // Where `GITHUB_SHA` is set, gemini passes its hooks only the variables with this prefix.
            variable(HOOK_SWITCH_FOR_GEMINI, "off"),
        ]);
        variables
    }

    /// Makes a new empty folder. Each call gets its own, since the last call may have left files.
    fn empty_folder(&self) -> Result<PathBuf> {
        let folder = tempfile::Builder::new()
            .prefix("empty-")
            .tempdir_in(self.files.path());
        Ok(folder.map_err(temporary_file_error)?.keep())
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.files.path().join(name);
        fs::write(&path, text).map_err(temporary_file_error)?;
        Ok(path)
    }
}

impl NoAnswer {
    fn after(finished: &FinishedProcess, failure: Option<AgentFailure>, stderr: &str) -> Self {
        if finished.timed_out() {
            return Self {
                cause: format!(
                    "it {}, and --gate-timeout gives it longer",
                    finished.describe()
                ),
                reviewers_words: None,
            };
        }
        let mut cause = match finished.exit_code() {
            Some(0) => "it reported an error".to_owned(),
            Some(126 | 127) => format!(
                "it could not be started ({}); it runs in an empty folder, so it must be on the PATH or have an absolute path",
                finished.describe()
            ),
            _ => format!("it failed ({})", finished.describe()),
        };
        let (reason, status) = failure.map_or((None, None), |it| (it.reason, it.status));
        cause.extend(status.map(|status| format!(" after HTTP {status}")));
        let last_line = || stderr.lines().rfind(|line| !text::is_blank(line));
        Self {
            cause,
            reviewers_words: reason.or_else(|| last_line().map(str::to_owned)),
        }
    }
}
