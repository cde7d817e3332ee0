//! Collects the tests that a log names, up to fixed limits. Failures have a limit of their own, so
//! passing tests never crowd them out.

use indexmap::IndexMap;

use crate::model::gates::test_case::{Mark, TestCounts, TestStatus};
use crate::model::text;

/// At most this much of a failure's message is read. It is shortened further once its secrets are
/// redacted.
pub const MAX_READ_MESSAGE_BYTES: usize = 256 * 1024;
const MAX_FAILURES: usize = 5000;
const MAX_OTHERS: usize = 50_000;
/// This limit applies separately to the names of failures, the names of other tests, and the
/// messages.
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct CaseName {
    /// The test's suite, or an empty string if it has none.
    pub suite: String,
    pub test: String,
}

#[derive(Default)]
pub struct Failure {
    /// True if this is not a test, but something that failed to build, load or set up.
    pub is_load_error: bool,
    pub message: String,
}

/// A test that passed or was skipped.
pub struct UnfailedCase {
    pub name: CaseName,
    pub status: TestStatus,
    pub mark: Option<Mark>,
}

/// The tests that one invocation of a runner has named.
#[derive(Default)]
pub struct Cases {
    pub failures: IndexMap<CaseName, Failure>,
    pub others: Vec<UnfailedCase>,
    /// The suites that passed as a whole, for runners that report this without naming the tests.
    pub passed_suites: Vec<String>,
    /// The index of the failure whose message [`Self::add_message_line`] adds to.
    current: Option<usize>,
    failure_bytes: usize,
    other_bytes: usize,
    message_bytes: usize,
}

impl CaseName {
    pub fn new(suite: &str, test: &str) -> Self {
        Self {
            suite: suite.to_owned(),
            test: test.to_owned(),
        }
    }

    fn bytes(&self) -> usize {
        self.suite.len() + self.test.len()
    }
}

impl Cases {
    /// Records a test. A failure becomes the one whose message is being read. If it was recorded
    /// before, it is not added twice.
    pub fn add(&mut self, suite: &str, test: &str, status: TestStatus) {
        if status == TestStatus::Failed {
            self.add_failure(CaseName::new(suite, test), Failure::default());
        } else if self.others.len() < MAX_OTHERS {
            self.add_other(UnfailedCase {
                name: CaseName::new(suite, test),
                status,
                mark: None,
            });
        }
    }

    /// Records something that failed to build, import or set up.
    pub fn add_load_error(&mut self, suite: &str, what: &str) {
        self.add_failure(
            CaseName::new(suite, what),
            Failure {
                is_load_error: true,
                message: String::new(),
            },
        );
    }

    /// Records a test that passed on a retry, and removes its earlier failure.
    pub fn add_retried(&mut self, suite: &str, test: &str) {
        let name = CaseName::new(suite, test);
        self.failures.shift_remove(&name);
        self.current = None;
        self.add_other(UnfailedCase {
            name,
            status: TestStatus::Passed,
            mark: Some(Mark::Retried),
        });
    }

    pub fn add_failure(&mut self, name: CaseName, failure: Failure) {
        self.current = self.failures.get_index_of(&name);
        if self.current.is_none() && !self.is_full() {
            self.failure_bytes += name.bytes();
            let unexplained = Failure {
                message: String::new(),
                ..failure
            };
            self.current = Some(self.failures.insert_full(name, unexplained).0);
        }
        if !failure.message.is_empty() {
            self.add_message_line(
                failure
                    .message
                    .strip_suffix('\n')
                    .unwrap_or(&failure.message),
            );
        }
    }

    pub fn add_other(&mut self, other: UnfailedCase) {
        if self.others.len() < MAX_OTHERS && self.other_bytes < MAX_BYTES {
            self.other_bytes += other.name.bytes();
            self.others.push(other);
        }
    }

    pub fn add_passed_suite(&mut self, suite: String) {
        if self.passed_suites.len() < MAX_OTHERS && self.other_bytes < MAX_BYTES {
            self.other_bytes += suite.len();
            self.passed_suites.push(suite);
        }
    }

    /// Adds a line to the message of the failure that was named last.
    pub fn add_message_line(&mut self, line: &str) {
        let Some((_, failure)) = self
            .current
            .and_then(|index| self.failures.get_index_mut(index))
        else {
            return;
        };
        // A message that has been begun is not cut at the overall limit, because it could then end
        // in half a secret.
        if failure.message.is_empty() && self.message_bytes >= MAX_BYTES {
            return;
        }
        self.message_bytes += append_line(&mut failure.message, line);
    }

    /// Empties the current message if it is long. This makes room for a more important line that
    /// follows, such as a panic.
    pub fn drop_long_message(&mut self) {
        if let Some((_, failure)) = self
            .current
            .and_then(|index| self.failures.get_index_mut(index))
            && failure.message.len() > MAX_READ_MESSAGE_BYTES / 2
        {
            self.message_bytes -= std::mem::take(&mut failure.message).len();
        }
    }

    /// Ends the current failure's message. Further lines are dropped until another failure is
    /// named.
    pub fn end_message(&mut self) {
        self.current = None;
    }

    /// Removes a failure, and returns its message.
    pub fn take_message(&mut self, suite: &str, test: &str) -> String {
        self.current = None;
        let Some((name, failure)) = self
            .failures
            .shift_remove_entry(&CaseName::new(suite, test))
        else {
            return String::new();
        };
        self.failure_bytes -= name.bytes();
        self.message_bytes -= failure.message.len();
        failure.message
    }

    /// Records a failed test whose message is already known.
    pub fn add_failure_with_message(&mut self, suite: &str, test: &str, message: String) {
        self.add_failure(
            CaseName::new(suite, test),
            Failure {
                is_load_error: false,
                message,
            },
        );
    }

    /// True if there is no room for another failure.
    pub fn is_full(&self) -> bool {
        self.failures.len() >= MAX_FAILURES || self.failure_bytes >= MAX_BYTES
    }

    pub fn has_failure(&self, suite: &str, test: &str) -> bool {
        self.failures.contains_key(&CaseName::new(suite, test))
    }

    pub fn load_errors(&self) -> i64 {
        self.failures
            .values()
            .filter(|failure| failure.is_load_error)
            .count() as i64
    }

    /// Returns the number of named tests that have this status.
    pub fn count_named(&self, status: TestStatus) -> i64 {
        match status {
            TestStatus::Failed => self.failures.len() as i64,
            _ => self
                .others
                .iter()
                .filter(|other| other.status == status)
                .count() as i64,
        }
    }

    /// Counts the named tests by status.
    pub fn counts(&self) -> TestCounts {
        TestCounts {
            passed: self.count_named(TestStatus::Passed),
            failed: self.count_named(TestStatus::Failed),
            skipped: self.count_named(TestStatus::Skipped),
        }
    }

    /// Puts `package` in front of each suite's name, because two packages of a workspace may have
    /// tests of the same name.
    pub fn prefix_suites_with(&mut self, package: &str) {
        let placed = |name: CaseName| CaseName {
            suite: match name.suite.as_str() {
                "" => package.to_owned(),
                suite => format!("{package} > {suite}"),
            },
            ..name
        };
        let unplaced = std::mem::take(self);
        for (name, failure) in unplaced.failures {
            self.add_failure(placed(name), failure);
        }
        for suite in unplaced.passed_suites {
            self.add_passed_suite(placed(CaseName::new(&suite, "")).suite);
        }
        for other in unplaced.others {
            let name = placed(other.name);
            self.add_other(UnfailedCase { name, ..other });
        }
    }

    pub fn append(&mut self, more: Self) {
        more.failures
            .into_iter()
            .for_each(|(name, failure)| self.add_failure(name, failure));
        more.others
            .into_iter()
            .for_each(|other| self.add_other(other));
        more.passed_suites
            .into_iter()
            .for_each(|suite| self.add_passed_suite(suite));
    }
}

/// Adds a line to a message as far as there is room, and returns the number of bytes added.
pub fn append_line(message: &mut String, line: &str) -> usize {
    let before = message.len();
    if before < MAX_READ_MESSAGE_BYTES {
        message.push_str(text::head(line, MAX_READ_MESSAGE_BYTES - before));
        message.push('\n');
    }
    message.len() - before
}
