//! Reads the output of `go test`, with or without `-v`, one package at a time.
//!
//! ```text
//! === RUN   TestAdds
//!     cart_test.go:9: got 6, want 5
//! --- FAIL: TestAdds (0.00s)
//! FAIL
//! FAIL    shop/cart    0.020s
//! ok      shop/stock   0.011s
//! ```

use crate::ecosystem::tooling::results::cases::{CaseName, Cases, Failure, UnfailedCase};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::{command_has_word, split_indent, without_duration};
use crate::model::gates::test_case::{TestCounts, TestStatus};

pub const RUNNER: &str = "go test";
const TIMED_OUT: &str = "panic: test timed out after ";

#[derive(Default)]
pub struct Go {
    fails_fast: bool,
    package: Package,
    /// The compiler's errors for each package. go prints them before the results of any package.
    build_errors: Cases,
}

/// The results of the current package. go prints the package's name only after its tests.
#[derive(Default)]
struct Package {
    is_verbose: bool,
    /// The tests that have begun and have no result yet, with their output. Each is kept as a
    /// provisional failure.
    running: Cases,
    cases: Cases,
    counts: TestCounts,
    /// The indentation of the last result line. Without `-v`, a failure's messages follow it with
    /// more indentation.
    result_indent: Option<usize>,
    has_panicked: bool,
    /// True if the last line was the bare `PASS` or `FAIL` with which a test binary ends.
    has_verdict: bool,
    /// The line that reported a timeout. go lists the tests that were running below it.
    timeout: Option<String>,
}

impl Reader for Go {
    fn begin(line: &str, command: &str) -> Option<Self> {
        let begins = line.starts_with("=== RUN   ")
            || line.starts_with("--- FAIL: ") && parse_result(line).is_some()
            || line.starts_with(TIMED_OUT)
            || parse_package_result(line).is_some()
            || parse_build_heading(line).is_some();
        begins.then(|| Self {
            fails_fast: fails_fast(command),
            ..Self::default()
        })
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        if let Some((word, name, remark)) = parse_package_result(line) {
            // While tests are running, such a line was printed by one of them. The exception is a
            // crash, after which `FAIL` and the package come without a bare `FAIL` line before
            // them.
            let is_printed_by_a_test = !self.package.running.failures.is_empty()
                && (word != "FAIL" || self.package.has_verdict);
            if !is_printed_by_a_test {
                let owns_inner_output = !run.is_confirmed()
                    && self.package.is_verbose
                    && self.build_errors.failures.is_empty();
                run.add(self.end_package(word, name, remark));
                run.owns_inner_output = owns_inner_output;
                return if self.build_errors.failures.is_empty() {
                    Step::Ended
                } else {
                    Step::Open
                };
            }
        }
        let is_in_tests = self.package.is_verbose || !self.package.cases.failures.is_empty();
        match parse_build_heading(line).filter(|_| !is_in_tests) {
            Some(name) => self.build_errors.add("", name, TestStatus::Failed),
            None if self.package.read(line) => {}
            None if line.contains(".go:") || line.starts_with('\t') => {
                self.build_errors.add_message_line(line)
            }
            None if !is_in_tests && !run.is_confirmed() && self.has_no_build_error() => {
                return Step::EndedBefore;
            }
            None => {}
        }
        Step::Open
    }

    fn end(&mut self, run: &mut Invocation) {
        let package = std::mem::take(&mut self.package);
        if package.is_verbose || !package.cases.failures.is_empty() {
            let mut broken_off = Invocation::default();
            broken_off.confirm(RUNNER);
            broken_off.cases = package.cases;
            run.add(broken_off);
        }
    }
}

impl Go {
    fn has_no_build_error(&self) -> bool {
        self.build_errors
            .failures
            .values()
            .all(|failure| failure.message.is_empty())
    }

    fn end_package(&mut self, word: &str, name: &str, remark: &str) -> Invocation {
        let mut package = std::mem::take(&mut self.package);
        let mut run = Invocation::default();
        run.confirm(RUNNER);
        run.finished = true;
        let has_crashed = package.has_panicked || !package.running.failures.is_empty();
        for (test, output) in std::mem::take(&mut package.running.failures) {
            package.counts.failed += 1;
            package.cases.add_failure(test, output);
        }
        for other in package.cases.others {
            run.cases.add_other(UnfailedCase {
                name: CaseName::new(name, &other.name.test),
                ..other
            });
        }
        if word == "FAIL" {
            run.stopped_early = has_crashed || self.fails_fast;
            for (test, failure) in package.cases.failures {
                run.cases
                    .add_failure(CaseName::new(name, &test.test), failure);
            }
            if run.cases.failures.is_empty() {
                let message = self.build_errors.take_message("", name);
                run.cases.add_failure(
                    package_failure(name),
                    Failure {
                        is_load_error: true,
                        message,
                    },
                );
                return run;
            }
        } else {
            package.counts.failed = 0;
        }
        let ran_none = word == "?" || remark.contains("[no tests to run]");
        run.counts = (package.is_verbose || ran_none).then_some(package.counts);
        run.some_passed = word == "ok" && run.counts.is_none();
        if run.some_passed {
            run.cases.add_passed_suite(name.to_owned());
        }
        run
    }
}

impl Package {
    /// Reads a line of the package's output. Returns false if it belongs to no test.
    fn read(&mut self, line: &str) -> bool {
        let (indent, text) = split_indent(line);
        let is_verdict =
            matches!(line, "PASS" | "FAIL") || line.starts_with("exit status ") && self.has_verdict;
        self.has_verdict = is_verdict;
        if let Some((event, test)) = line
            .strip_prefix("=== ")
            .and_then(|rest| rest.split_once(' '))
        {
            let test = test.trim_start();
            self.is_verbose |= event == "RUN";
            self.result_indent = None;
            if event == "RUN" || self.running.has_failure("", test) {
                self.running.add("", test, TestStatus::Failed);
            }
        } else if let Some((status, test)) =
            parse_result(text).filter(|(_, test)| self.is_own_result(indent, test))
        {
            let output = self.running.take_message("", test);
            self.counts = self.counts.plus(TestCounts::one(status));
            self.result_indent = Some(indent);
            self.cases.end_message();
            match status {
                TestStatus::Failed => self.cases.add_failure_with_message("", test, output),
                _ => self.cases.add("", test, status),
            }
        } else if line.starts_with(TIMED_OUT) {
            self.timeout = Some(line.to_owned());
            self.result_indent = None;
            self.running.add_message_line(line);
        } else if let Some(timeout) = &self.timeout
            && let Some((test, _time)) = line
                .strip_prefix("\t\t")
                .and_then(|rest| rest.split_once(" ("))
        {
            if !self.running.has_failure("", test) {
                self.running
                    .add_failure_with_message("", test, timeout.clone());
            }
        } else if is_verdict {
            self.cases.end_message();
        } else if let Some(result_indent) = self.result_indent {
            self.has_panicked |= line.starts_with("panic: ");
            if indent > result_indent || self.has_panicked {
                self.cases.add_message_line(line);
            }
        } else {
            self.running.add_message_line(line);
            return self.is_verbose || self.timeout.is_some();
        }
        true
    }

    /// True if a result line is go's own. One that a test has logged is indented like a message, or
    /// names a test that never began.
    fn is_own_result(&self, indent: usize, test: &str) -> bool {
        let is_in_place = indent <= 4 * test.matches('/').count();
        is_in_place
            && (!self.is_verbose || self.running.has_failure("", test) || self.running.is_full())
    }
}

pub fn fails_fast(command: &str) -> bool {
    command_has_word(command, "-failfast") || command_has_word(command, "--failfast")
}

/// Returns the name under which a package is listed if it failed outside its tests: in the build,
/// in `init` or in `TestMain`.
pub fn package_failure(package: &str) -> CaseName {
    CaseName::new("", &format!("{package} [package failed]"))
}

/// Parses a line such as `--- FAIL: TestAdds (0.00s)`.
fn parse_result(text: &str) -> Option<(TestStatus, &str)> {
    let (word, rest) = text.strip_prefix("--- ")?.split_once(": ")?;
    let status = match word {
        "PASS" => TestStatus::Passed,
        "FAIL" => TestStatus::Failed,
        "SKIP" => TestStatus::Skipped,
        _ => return None,
    };
    let test = without_duration(rest);
    (test.len() < rest.len()).then_some((status, test))
}

/// Splits a line such as `ok  <tab>shop/cart<tab>0.01s` into its first word, the package and the
/// rest.
fn parse_package_result(line: &str) -> Option<(&'static str, &str, &str)> {
    let starts = [("ok  \t", "ok"), ("FAIL\t", "FAIL"), ("?   \t", "?")];
    let (word, rest) = starts
        .into_iter()
        .find_map(|(start, word)| Some((word, line.strip_prefix(start)?)))?;
    let (name, remark) = rest.split_once(['\t', ' '])?;
    Some((word, name, remark))
        .filter(|_| remark.starts_with(|c: char| c.is_ascii_digit() || c == '(' || c == '['))
}

/// Returns the package in a line such as `# shop/cart [shop/cart.test]`, which precedes the
/// compiler's errors.
fn parse_build_heading(line: &str) -> Option<&str> {
    let heading = line.strip_prefix("# ")?;
    match heading.split_once(' ') {
        Some((_, tested)) => tested.strip_prefix('[')?.strip_suffix(".test]"),
        None => Some(heading.trim_matches(['[', ']'])),
    }
}
