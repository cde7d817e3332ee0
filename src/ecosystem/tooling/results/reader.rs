//! The interface that the reader of each test runner implements.

use super::invocation::Invocation;

/// What a reader says about the line that it has just read.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// The invocation goes on. Other readers see the line too.
    Open,
    /// The invocation goes on, and no other reader may see the line. Use this where the runner may
    /// be quoting a test's output, which must not be mistaken for results.
    Quoting,
    /// The line was the invocation's last.
    Ended,
    /// The invocation was over before this line.
    EndedBefore,
}

/// Reads the output of one invocation of one runner.
pub trait Reader {
    /// Returns a reader if `line` could be the runner's first line. That line is then passed to
    /// [`Self::read`] like any other. `command` is the gate's command.
    ///
    /// This is called for most lines of every log, so it must reject a line quickly.
    fn begin(line: &str, command: &str) -> Option<Self>
    where
        Self: Sized;

    /// Reads the next line, and records what it says in `run`.
    fn read(&mut self, line: &str, run: &mut Invocation) -> Step;

    /// This is called once, when the invocation or the log has ended.
    fn end(&mut self, _run: &mut Invocation) {}
}

/// One format of test output, as an ecosystem lists it.
pub struct OutputFormat {
    /// Makes the reader, if the line could be the runner's first. The second argument is the gate's
    /// command.
    pub begin: fn(&str, &str) -> Option<Box<dyn Reader>>,
    pub signs: &'static [&'static str],
}

impl OutputFormat {
    /// Makes the format that `R` reads.
    ///
    /// A long log is only skimmed until one of the `signs` appears, and is then read from 32 KiB
    /// before that sign. The runner must therefore print one of them at or soon after its first
    /// line. Each sign should be rare in other output. It may begin with `\n` to match only at the
    /// start of a line.
    pub const fn of<R: Reader + 'static>(signs: &'static [&'static str]) -> Self {
        Self {
            begin: |line, command| Some(Box::new(R::begin(line, command)?)),
            signs,
        }
    }
}
