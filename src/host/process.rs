//! Running a shell command in a process group of its own, which never outlives loopdb.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::cancellation::Cancellation;
use crate::model::error::{Error, Result};

const SHELL: &str = "/bin/sh";
const POLL: Duration = Duration::from_millis(20);
/// Between SIGTERM and SIGKILL, for a test runner to end the groups that it started.
const GRACE: Duration = Duration::from_secs(2);
/// How long output is still read after the shell has gone, if something else holds the pipe.
const LINGER: Duration = Duration::from_millis(250);

/// An environment variable's name and value. With no value it is unset.
pub type Variable = (OsString, Option<OsString>);

pub fn variable(name: &str, value: impl Into<OsString>) -> Variable {
    (name.into(), Some(value.into()))
}

pub struct Job<'a> {
    pub command: &'a str,
    pub directory: &'a Path,
    pub stdin: Stdio,
    /// Beyond loopdb's own.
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

pub struct Finished {
    status: ExitStatus,
    cutoff: Option<Cutoff>,
    pub duration: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit_code() == Some(0)
    }

    pub fn timed_out(&self) -> bool {
        matches!(self.cutoff, Some(Cutoff::Timeout(_)))
    }

    /// None unless it exited of its own accord.
    pub fn exit_code(&self) -> Option<i32> {
        self.status.code().filter(|_| self.cutoff.is_none())
    }

    /// `exit status 1`, and the like.
    pub fn describe(&self) -> String {
        match (self.cutoff, self.status.code()) {
            (Some(Cutoff::Timeout(timeout)), _) => format!("timed out after {} s", timeout.as_secs_f64()),
            (Some(Cutoff::WantedTheTerminal), _) => {
                "ended for using the terminal, where nobody can answer it".to_owned()
            }
            (None, Some(code)) => format!("exit status {code}"),
            (None, None) => format!("killed by signal {}", self.status.signal().unwrap_or_default()),
        }
    }
}

/// A process group, led by a shell that kills it when loopdb's end of a pipe closes: even after `kill -9`.
struct Group {
    watchdog: Child,
}

impl Group {
    fn new() -> io::Result<Self> {
        let mut watchdog = Command::new(SHELL);
        watchdog.args(["-c", "trap '' HUP INT TERM; read -r line; kill -KILL 0"]).process_group(0);
        Ok(Self { watchdog: watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()? })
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
        let stopped = waitid(WaitId::Pid(self.id()), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG).ok().flatten();
        let signal = stopped.and_then(|status| status.stopping_signal()).and_then(Signal::from_named_raw);
        matches!(signal, Some(Signal::TTIN | Signal::TTOU))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.watchdog.wait();
    }
}

/// Runs `job`, giving its output to `sink` as it comes.
pub fn run(job: Job, cancellation: &Cancellation, sink: &mut dyn FnMut(Pipe, &[u8])) -> Result<Finished> {
    let guard = cancellation.guard_a_child();
    cancellation.check()?;
    let finished = supervise(job, cancellation, sink);
    drop(guard);
    cancellation.check()?;
    finished.map_err(|cause| Error::input(format!("cannot run the command through {SHELL}: {cause}")))
}

fn supervise(job: Job, cancellation: &Cancellation, sink: &mut dyn FnMut(Pipe, &[u8])) -> io::Result<Finished> {
    let (group, started) = (Group::new()?, Instant::now());
    let timeout = job.timeout;
    let (mut child, mut pipes) = spawn(job, &group)?;
    let mut buffer = vec![0; 1 << 16];
    let (mut cutoff, mut told_to_end) = (None, None::<Instant>);
    let mut nap = Duration::from_micros(50);
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if told_to_end.is_none() {
            cutoff = timeout.filter(|&timeout| started.elapsed() >= timeout).map(Cutoff::Timeout);
            cutoff = cutoff.or_else(|| group.waits_for_the_terminal().then_some(Cutoff::WantedTheTerminal));
            if cutoff.is_some() || cancellation.is_requested() {
                group.signal(Signal::TERM);
                // A stopped process does not act on SIGTERM.
                group.signal(Signal::CONT);
                told_to_end = Some(Instant::now());
            }
        } else if told_to_end.is_some_and(|told| told.elapsed() >= GRACE) {
            group.signal(Signal::KILL);
            child.kill()?;
        }
        if pipes.is_empty() {
            // Its output has ended, so it is most likely about to exit.
            std::thread::sleep(nap);
            nap = POLL.min(nap * 2);
        } else {
            pump(&mut pipes, &mut buffer, POLL, sink)?;
        }
    };
    let duration = started.elapsed();
    pump(&mut pipes, &mut buffer, Duration::ZERO, sink)?;
    let deadline = told_to_end.map_or(Instant::now() + LINGER, |told| told + GRACE);
    while !pipes.is_empty() && Instant::now() < deadline {
        pump(&mut pipes, &mut buffer, POLL, sink)?;
    }
    Ok(Finished { status, cutoff, duration })
}

fn spawn(job: Job, group: &Group) -> io::Result<(Child, Vec<(Pipe, PipeReader)>)> {
    let (stdout, stdout_end) = io::pipe()?;
    let mut pipes = vec![(Pipe::Stdout, stdout)];
    let stderr_end = if job.separate_stderr {
        let (stderr, stderr_end) = io::pipe()?;
        // The last is read first, and an error usually comes after the output before it.
        pipes.insert(0, (Pipe::Stderr, stderr));
        stderr_end
    } else {
        stdout_end.try_clone()?
    };
    let mut command = Command::new(SHELL);
    command.args(["-c", "--", job.command]).current_dir(job.directory);
    for (name, value) in job.environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.stdin(job.stdin).stdout(stdout_end).stderr(stderr_end).process_group(group.id().as_raw_nonzero().get());
    Ok((command.spawn()?, pipes))
}

/// Waits up to `wait` for output, passes on what there is, and forgets the pipes that have ended.
fn pump(
    pipes: &mut Vec<(Pipe, PipeReader)>,
    buffer: &mut [u8],
    wait: Duration,
    sink: &mut dyn FnMut(Pipe, &[u8]),
) -> io::Result<()> {
    let mut polled: Vec<_> = pipes.iter().map(|(_, reader)| PollFd::new(reader, PollFlags::IN)).collect();
    match poll(&mut polled, Timespec::try_from(wait).ok().as_ref()) {
        Err(rustix::io::Errno::INTR) => return Ok(()),
        other => other?,
    };
    let ready: Vec<bool> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();
    for place in (0..pipes.len()).rev().filter(|&place| ready[place]) {
        let (pipe, reader) = &mut pipes[place];
        match reader.read(buffer) {
            Ok(0) => drop(pipes.remove(place)),
            Ok(count) => sink(*pipe, &buffer[..count]),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}
