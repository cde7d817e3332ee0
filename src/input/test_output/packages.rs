//! Sorts the lines of a workspace's log by package. The packages' tasks run in parallel, so their
//! lines are interleaved:
//!
//! ```text
//! web:test: PASS src/cart.test.js
//! api:test: FAIL src/stock.test.js
//! web:test: Tests:       3 passed, 3 total
//! ```

use std::collections::{BTreeSet, HashMap};

use super::open_readers::OpenReaders;
use crate::ecosystem::tooling;
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::tasks::TaskMark;

/// The lines of any further task are not read, and the gate then has no test counts.
const MAX_TASKS: usize = 5000;
/// A longer text is not taken for a prefix or a package name.
const MAX_NAME_BYTES: usize = 300;

/// Keeps a separate set of readers for each package's task.
#[derive(Default)]
pub struct PackageStreams {
    tasks: Vec<PackageTask>,
    /// Maps each line prefix to the index of its task in `tasks`.
    prefixes: HashMap<String, usize>,
    /// The task that the lines without a prefix belong to.
    owner_of_plain_lines: Option<usize>,
    /// The headers of [`tooling::task_formats`] that have appeared in the log so far.
    headers: BTreeSet<&'static str>,
    /// True if the workspace tool stopped at a failure, so that some tasks may not have run.
    has_given_up: bool,
    has_too_many_tasks: bool,
}

struct PackageTask {
    package: String,
    readers: OpenReaders,
}

impl PackageStreams {
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Checks whether the line begins or ends a task.
    pub fn follow_marks(&mut self, line: &str) {
        for format in tooling::task_formats() {
            if !format.header.is_empty() && !self.headers.contains(format.header) {
                if line.starts_with(format.header) {
                    self.headers.insert(format.header);
                }
                continue;
            }
            match (format.mark)(line) {
                Some(TaskMark::Begins {
                    package,
                    prefix,
                    owns_plain_lines,
                }) => self.begin(package, prefix, owns_plain_lines),
                Some(TaskMark::Ends) => self.owner_of_plain_lines = None,
                Some(TaskMark::GivesUp) => self.has_given_up = true,
                None => {}
            }
        }
    }

    /// Passes the line to the readers of its task. Returns false if it belongs to no task.
    pub fn read_line(&mut self, line: &str, command: &str) -> bool {
        let plain = self.owner_of_plain_lines.map(|task| (task, line));
        let Some((task, line)) = self.without_prefix(line).or(plain) else {
            return false;
        };
        let readers = &mut self.tasks[task].readers;
        if !readers.continue_runs(line) {
            readers.begin_runs(line, command);
        }
        true
    }

    /// Returns the sum of the results of all tasks.
    pub fn finish(mut self) -> Invocation {
        // Tasks begin in any order, so they are sorted to make the results the same in every run.
        self.tasks
            .sort_by(|one, other| one.package.cmp(&other.package));
        let mut total = Invocation::default();
        for task in self.tasks {
            let mut run = task.readers.finish();
            run.cases.prefix_suites_with(&task.package);
            total.add(run);
        }
        total.stopped_early |= self.has_given_up;
        total.counts.take_if(|_| self.has_too_many_tasks);
        total
    }

    fn begin(&mut self, package: String, prefix: Option<String>, owns_plain_lines: bool) {
        if package.len().max(prefix.as_ref().map_or(0, String::len)) > MAX_NAME_BYTES {
            return;
        }
        let known = prefix.as_ref().and_then(|prefix| self.prefixes.get(prefix));
        let task = known.copied().unwrap_or(self.tasks.len());
        if task == MAX_TASKS {
            self.has_too_many_tasks = true;
            return;
        }
        if task == self.tasks.len() {
            let readers = OpenReaders::default();
            self.tasks.push(PackageTask { package, readers });
            self.prefixes.extend(prefix.map(|prefix| (prefix, task)));
        }
        if owns_plain_lines {
            self.owner_of_plain_lines = Some(task);
        }
    }

    /// If the line begins with a task's prefix, this returns that task's index and the rest of the
    /// line.
    fn without_prefix<'a>(&self, line: &'a str) -> Option<(usize, &'a str)> {
        if self.prefixes.is_empty() {
            return None;
        }
        let spaces = line.match_indices(' ').map(|(offset, _)| offset);
        let ends = spaces.chain([line.len()]);
        ends.take_while(|&end| end <= MAX_NAME_BYTES)
            .find_map(|end| {
                let task = *self.prefixes.get(&line[..end])?;
                Some((task, line.get(end + 1..).unwrap_or_default()))
            })
    }
}
