//! Running a program in a process group of its own, which never outlives loopdb.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::cancellation::Cancellation;
use crate::model::error::{Error, Result};

const SHELL: &str = "/bin/sh";
const POLL: Duration = Duration::from_millis(20);
/// The signal, and the time that an agent then gets to print what it has spent.
const INTERRUPT: (Signal, Duration) = (Signal::INT, Duration::from_secs(5));
/// The signal, and the time before SIGKILL, in which a test runner can end the groups that it started.
const TERMINATE: (Signal, Duration) = (Signal::TERM, Duration::from_secs(2));
/// How long output is still read after the shell has gone, if something else holds the pipe.
const LINGER: Duration = Duration::from_millis(250);

/// An environment variable's name and value. With no value it is unset.
pub type Variable = (OsString, Option<OsString>);

pub fn variable(name: &str, value: impl Into<OsString>) -> Variable {
    (name.into(), Some(value.into()))
}

/// Sets each variable that has a value, and unsets the others.
pub fn set_variables(command: &mut Command, variables: &[(impl AsRef<OsStr>, Option<OsString>)]) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// A shell command.
pub struct ShellJob<'a> {
    pub command: &'a str,
    pub directory: &'a Path,
    pub stdin: Stdio,
    /// The variables that it gets in addition to loopdb's own environment.
    pub environment: &'a [Variable],
    pub timeout: Option<Duration>,
    /// Whether stderr has a pipe of its own. One pipe for both keeps their order.
    pub separate_stderr: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pipe {
    Stdout,
    Stderr,
}

/// Why loopdb ended a command.
#[derive(Clone, Copy)]
enum Cutoff {
    Timeout(Duration),
    /// It asked the terminal for a password or the like, and would wait for ever.
    WantedTheTerminal,
}

/// How a command ended.
pub struct FinishedProcess {
    status: ExitStatus,
    cutoff: Option<Cutoff>,
    pub duration: Duration,
}

impl FinishedProcess {
    pub fn succeeded(&self) -> bool {
        self.exit_code() == Some(0)
    }

    pub fn timed_out(&self) -> bool {
        matches!(self.cutoff, Some(Cutoff::Timeout(_)))
    }

    /// Gives the exit code, unless the command was killed or loopdb cut it off.
    pub fn exit_code(&self) -> Option<i32> {
        self.status.code().filter(|_| self.cutoff.is_none())
    }

    /// Words the ending for a message, as in `exit status 1`.
    pub fn describe(&self) -> String {
        match (self.cutoff, self.status.code()) {
            (Some(Cutoff::Timeout(timeout)), _) => {
                format!("timed out after {} s", timeout.as_secs_f64())
            }
            (Some(Cutoff::WantedTheTerminal), _) => {
                "ended for using the terminal, where nobody can answer it".to_owned()
            }
            (None, Some(code)) => format!("exit status {code}"),
            (None, None) => format!(
                "killed by signal {}",
                self.status.signal().unwrap_or_default()
            ),
        }
    }
}

/// Starts a shell, in a process group of its own, that runs `script` once loopdb's end of a pipe closes: even after
/// `kill -9`. The child's stdin is that end.
pub fn start_watchdog(script: &str, arguments: &[&OsStr]) -> io::Result<Child> {
    let script = format!("trap '' HUP INT TERM; read -r line; {script}");
    Command::new(SHELL)
        .args(["-c", &script, "sh"])
        .args(arguments)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

/// A process group, led by a watchdog that kills it.
struct ProcessGroup {
    watchdog: Child,
}

impl ProcessGroup {
    fn new() -> io::Result<Self> {
        let watchdog = start_watchdog("kill -KILL 0", &[])?;
        Ok(Self { watchdog })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.watchdog)
    }

    fn signal(&self, signal: Signal) {
        // It fails only if the group is gone already.
        let _ = kill_process_group(self.id(), signal);
    }

    /// The system stops a whole background group, watchdog included, when one of it uses the terminal.
    fn waits_for_the_terminal(&self) -> bool {
        let stopped = waitid(
            WaitId::Pid(self.id()),
            WaitIdOptions::STOPPED | WaitIdOptions::NOHANG,
        )
        .ok()
        .flatten();
        let signal = stopped
            .and_then(|status| status.stopping_signal())
            .and_then(Signal::from_named_raw);
        matches!(signal, Some(Signal::TTIN | Signal::TTOU))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.watchdog.wait();
    }
}

/// Sends a group each signal in turn, for as long as it has not ended.
struct GroupShutdown {
    signals: std::slice::Iter<'static, (Signal, Duration)>,
    /// When the next signal is due. This is `None` until the first is sent.
    due: Option<Instant>,
}

impl GroupShutdown {
    fn has_begun(&self) -> bool {
        self.due.is_some()
    }

    /// Sends the next signal if it is due. It gives false once the last signal's grace period has passed.
    fn advance(&mut self, group: &ProcessGroup) -> bool {
        if self.due.is_some_and(|due| Instant::now() < due) {
            return true;
        }
        let Some(&(signal, grace)) = self.signals.next() else {
            return false;
        };
        group.signal(signal);
        // A stopped process does not act on it.
        group.signal(Signal::CONT);
        self.due = Some(Instant::now() + grace);
        true
    }
}

/// A program, and how it is watched.
pub struct SupervisedCommand {
    command: Command,
    timeout: Option<Duration>,
    separate_stderr: bool,
    signals: &'static [(Signal, Duration)],
}

impl From<ShellJob<'_>> for SupervisedCommand {
    fn from(job: ShellJob) -> Self {
        let mut command = Command::new(SHELL);
        command
            .args(["-c", "--", job.command])
            .current_dir(job.directory)
            .stdin(job.stdin);
        set_variables(&mut command, job.environment);
        Self {
            separate_stderr: job.separate_stderr,
            ..Self::new(command, job.timeout)
        }
    }
}

/// Whether the shell knows `name`, as a builtin or as a program in `PATH`. This is also true if the shell cannot be
/// asked.
pub fn shell_may_know(name: &str, directory: &Path) -> bool {
    let mut shell = Command::new(SHELL);
    shell
        .args(["-c", r#"command -v "$1""#, "sh", name])
        .current_dir(directory);
    !shell.output().is_ok_and(|answer| answer.stdout.is_empty())
}

/// Runs `job`, giving its output to `sink` as it comes.
pub fn run(
    job: ShellJob,
    cancellation: &Cancellation,
    sink: &mut dyn FnMut(Pipe, &[u8]),
) -> Result<FinishedProcess> {
    SupervisedCommand::from(job).run(cancellation, sink)
}

impl SupervisedCommand {
    pub fn new(command: Command, timeout: Option<Duration>) -> Self {
        Self {
            command,
            timeout,
            separate_stderr: false,
            signals: &[TERMINATE],
        }
    }

    pub fn with_separate_stderr(self) -> Self {
        Self {
            separate_stderr: true,
            ..self
        }
    }

    /// Makes the command get SIGINT before SIGTERM, if it has to be ended.
    pub fn interrupted_first(self) -> Self {
        Self {
            signals: &[INTERRUPT, TERMINATE],
            ..self
        }
    }

    pub fn run(
        self,
        cancellation: &Cancellation,
        sink: &mut dyn FnMut(Pipe, &[u8]),
    ) -> Result<FinishedProcess> {
        let program = self.command.get_program().to_owned();
        let guard = cancellation.guard_a_child();
        cancellation.check()?;
        let finished = self.watch(cancellation, sink);
        drop(guard);
        cancellation.check()?;
        finished.map_err(|cause| {
            Error::input(format!("cannot run the command through {}: {cause}", program.display()))
                .hint("check that this program and the folder to run it in exist, and run the command again")
        })
    }

    /// Runs it, and keeps all that it prints.
    pub fn output(self, cancellation: &Cancellation) -> Result<(FinishedProcess, Output)> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let finished =
            self.with_separate_stderr()
                .run(cancellation, &mut |pipe, bytes| match pipe {
                    Pipe::Stdout => stdout.extend_from_slice(bytes),
                    Pipe::Stderr => stderr.extend_from_slice(bytes),
                })?;
        let status = finished.status;
        Ok((
            finished,
            Output {
                status,
                stdout,
                stderr,
            },
        ))
    }

    fn watch(
        self,
        cancellation: &Cancellation,
        sink: &mut dyn FnMut(Pipe, &[u8]),
    ) -> io::Result<FinishedProcess> {
        let (group, started) = (ProcessGroup::new()?, Instant::now());
        let timeout = self.timeout;
        let mut shutdown = GroupShutdown {
            signals: self.signals.iter(),
            due: None,
        };
        let (mut child, mut pipes) = self.spawn(&group)?;
        let mut buffer = vec![0; 1 << 16];
        let mut cutoff = None;
        let mut nap = Duration::from_micros(50);
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if !shutdown.has_begun() {
                cutoff = timeout
                    .filter(|&timeout| started.elapsed() >= timeout)
                    .map(Cutoff::Timeout);
                cutoff = cutoff.or_else(|| {
                    group
                        .waits_for_the_terminal()
                        .then_some(Cutoff::WantedTheTerminal)
                });
            }
            if (cutoff.is_some() || cancellation.is_requested()) && !shutdown.advance(&group) {
                group.signal(Signal::KILL);
                child.kill()?;
            }
            if pipes.is_empty() {
                // Its output has ended, so it is most likely about to exit.
                std::thread::sleep(nap);
                nap = POLL.min(nap * 2);
            } else {
                read_pipes(&mut pipes, &mut buffer, POLL, sink)?;
            }
        };
        let (duration, exited) = (started.elapsed(), Instant::now());
        read_pipes(&mut pipes, &mut buffer, Duration::ZERO, sink)?;
        // A signalled shell exits before the program under it has finished printing, so that gets its grace period too.
        while !pipes.is_empty() {
            let may_wait = if shutdown.has_begun() {
                shutdown.advance(&group)
            } else {
                exited.elapsed() < LINGER
            };
            if !may_wait {
                break;
            }
            read_pipes(&mut pipes, &mut buffer, POLL, sink)?;
        }
        Ok(FinishedProcess {
            status,
            cutoff,
            duration,
        })
    }

    fn spawn(mut self, group: &ProcessGroup) -> io::Result<(Child, Vec<(Pipe, PipeReader)>)> {
        let (stdout, stdout_end) = io::pipe()?;
        let mut pipes = vec![(Pipe::Stdout, stdout)];
        let stderr_end = if self.separate_stderr {
            let (stderr, stderr_end) = io::pipe()?;
            // The last is read first, and an error usually comes after the output before it.
            pipes.insert(0, (Pipe::Stderr, stderr));
            stderr_end
        } else {
            stdout_end.try_clone()?
        };
        self.command
            .stdout(stdout_end)
            .stderr(stderr_end)
            .process_group(group.id().as_raw_nonzero().get());
        Ok((self.command.spawn()?, pipes))
    }
}

/// Waits up to `wait` for output, passes on what there is, and forgets the pipes that have ended.
fn read_pipes(
    pipes: &mut Vec<(Pipe, PipeReader)>,
    buffer: &mut [u8],
    wait: Duration,
    sink: &mut dyn FnMut(Pipe, &[u8]),
) -> io::Result<()> {
    let mut polled: Vec<_> = pipes
        .iter()
        .map(|(_, reader)| PollFd::new(reader, PollFlags::IN))
        .collect();
    match poll(&mut polled, Timespec::try_from(wait).ok().as_ref()) {
        Err(rustix::io::Errno::INTR) => return Ok(()),
        other => other?,
    };
    let ready: Vec<bool> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();
    for index in (0..pipes.len()).rev().filter(|&index| ready[index]) {
        let (pipe, reader) = &mut pipes[index];
        match reader.read(buffer) {
            Ok(0) => drop(pipes.remove(index)),
            Ok(count) => sink(*pipe, &buffer[..count]),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}
