//! Runs the readers of all test runners over one stream of lines.
//!
//! A reader is opened at any line that could be its runner's first, and follows one invocation of
//! that runner to its end. Many runners print no header, so several readers may be open at once,
//! and most of them find nothing.
//!
//! A test may itself print something that looks like a test run. So if a reader ends and knows that
//! all its lines were its own, the results of the readers that were opened after it are dropped.

use crate::ecosystem::tooling;
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};

#[derive(Default)]
pub struct OpenReaders {
    /// The open readers in the order in which they began. Each runner has at most one.
    open: Vec<OpenReader>,
    /// The sum of the invocations that have ended and were not inside another one.
    total: Invocation,
    has_had_a_blank_line: bool,
}

struct OpenReader {
    /// The index of the runner's format in [`tooling::output_formats`].
    runner: usize,
    reader: Box<dyn Reader>,
    invocation: Invocation,
    /// The sum of the invocations that began and ended while this one was open.
    inside: Invocation,
    is_quoting: bool,
}

impl OpenReaders {
    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    /// True if a runner is known to be in the middle of its tests.
    pub fn is_within_a_run(&self) -> bool {
        let mut runs = self.open.iter().map(|open| &open.invocation);
        runs.any(|run| run.is_confirmed() && !run.finished)
    }

    /// Opens a reader for each runner whose first line this could be.
    pub fn begin_runs(&mut self, line: &str, command: &str) {
        for (runner, format) in tooling::output_formats().iter().enumerate() {
            if self.open.iter().all(|open| open.runner != runner)
                && let Some(reader) = (format.begin)(line, command)
            {
                self.open.push(OpenReader {
                    runner,
                    reader,
                    invocation: Invocation::default(),
                    inside: Invocation::default(),
                    is_quoting: false,
                });
                if self.pass_to_reader(self.open.len() - 1, line) {
                    return;
                }
            }
        }
    }

    /// Closes every reader, and returns the sum of all invocations.
    pub fn finish(mut self) -> Invocation {
        while let Some(last) = self.open.len().checked_sub(1) {
            self.close(last);
        }
        self.total
    }

    /// Passes the line to the open readers. Returns true if one of them claimed it, so that it
    /// cannot begin another run.
    pub fn continue_runs(&mut self, line: &str) -> bool {
        self.has_had_a_blank_line |= line.is_empty();
        // A reader that is quoting a test's output sees the line first. Readers may close during
        // the loop, so the bit set of those that have seen the line is indexed by runner.
        let quoting = self.open.iter().position(|open| open.is_quoting);
        let mut have_seen_it = quoting
            .map(|index| 1u64 << self.open[index].runner)
            .unwrap_or_default();
        if quoting.is_some_and(|index| self.pass_to_reader(index, line)) {
            return true;
        }
        while let Some(index) = self
            .open
            .iter()
            .position(|open| have_seen_it & (1 << open.runner) == 0)
        {
            have_seen_it |= 1 << self.open[index].runner;
            if self.pass_to_reader(index, line) {
                return true;
            }
        }
        false
    }

    /// Passes the line to one reader. Returns true if that reader claimed it.
    fn pass_to_reader(&mut self, index: usize, line: &str) -> bool {
        let open = &mut self.open[index];
        open.invocation.lacks_blank_lines = !self.has_had_a_blank_line;
        let step = open.reader.read(line, &mut open.invocation);
        open.is_quoting = step == Step::Quoting;
        if matches!(step, Step::Ended | Step::EndedBefore) {
            self.close(index);
        }
        matches!(step, Step::Quoting | Step::Ended)
    }

    /// Ends the reader at `index`, and adds its results to those of the reader around it, or to the
    /// total.
    fn close(&mut self, index: usize) {
        let OpenReader {
            mut reader,
            mut invocation,
            inside,
            ..
        } = self.open.remove(index);
        reader.end(&mut invocation);
        let outer = match index.checked_sub(1) {
            Some(before) => &mut self.open[before].inside,
            None => &mut self.total,
        };
        let owns_inner_output = invocation.owns_inner_output;
        outer.add(invocation);
        if owns_inner_output {
            self.open.truncate(index);
        } else {
            outer.add(inside);
        }
    }
}
