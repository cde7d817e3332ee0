//! Reads the output of `go test -json`, in which the events of several packages are interleaved.
//!
//! ```text
//! {"Action":"run","Package":"shop/cart","Test":"TestAdds"}
//! {"Action":"output","Package":"shop/cart","Test":"TestAdds","Output":"got 6, want 5\n"}
//! {"Action":"fail","Package":"shop/cart","Test":"TestAdds"}
//! {"Action":"fail","Package":"shop/cart"}
//! ```

use std::collections::HashMap;

use serde::Deserialize;

use super::go_test::{RUNNER, fails_fast, package_failure};
use crate::ecosystem::tooling::results::cases::{Cases, Failure};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::model::gates::test_case::{TestCounts, TestStatus};

const MAX_OPEN_PACKAGES: usize = 1024;
const MAX_PACKAGE_BYTES: usize = 1024;

#[derive(Default)]
pub struct GoJson {
    fails_fast: bool,
    /// The packages that have no result yet. The value is true if one of the package's tests has
    /// failed.
    open: HashMap<String, bool>,
    /// The output of each test, package or build that has no result yet. Each is kept as a
    /// provisional failure until its result arrives.
    output: Cases,
    counts: TestCounts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct GoEvent {
    action: String,
    package: String,
    test: String,
    output: String,
    import_path: String,
    failed_build: String,
}

impl Reader for GoJson {
    fn begin(line: &str, command: &str) -> Option<Self> {
        parse_event(line).map(|_| Self {
            fails_fast: fails_fast(command),
            ..Self::default()
        })
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        let Some(event) = parse_event(line) else {
            return Step::Open;
        };
        let GoEvent { package, test, .. } = &event;
        if !package.is_empty()
            && !self.open.contains_key(package)
            && self.open.len() < MAX_OPEN_PACKAGES
        {
            run.confirm(RUNNER);
            self.open.insert(package.clone(), false);
        }
        let status = match event.action.as_str() {
            "pass" => TestStatus::Passed,
            "fail" => TestStatus::Failed,
            "skip" => TestStatus::Skipped,
            _ => {
                self.keep_output(&event, run);
                return Step::Open;
            }
        };
        if test.is_empty() {
            self.end_package(&event, status, run);
        } else {
            self.end_test(package, test, status, run);
        }
        run.finished = self.open.is_empty();
        Step::Open
    }

    fn end(&mut self, run: &mut Invocation) {
        run.finished = self.open.is_empty();
        run.counts = (run.finished && run.cases.load_errors() == 0).then_some(self.counts);
    }
}

impl GoJson {
    fn keep_output(&mut self, event: &GoEvent, run: &mut Invocation) {
        let line = event.output.trim_end_matches('\n');
        let is_framing = ["=== ", "--- ", "FAIL\t"]
            .iter()
            .any(|start| line.trim_start().starts_with(start));
        let owner = if event.package.is_empty() {
            &event.import_path
        } else {
            &event.package
        };
        if event.action == "run" || !line.is_empty() && !is_framing {
            self.output.add(owner, &event.test, TestStatus::Failed);
        }
        if !line.is_empty() && !is_framing {
            self.output.add_message_line(line);
            run.stopped_early |= line.starts_with("panic: ");
        }
    }

    fn end_test(&mut self, package: &str, test: &str, status: TestStatus, run: &mut Invocation) {
        let output = self.output.take_message(package, test);
        self.counts = self.counts.plus(TestCounts::one(status));
        if status == TestStatus::Failed {
            self.open
                .entry(package.to_owned())
                .and_modify(|has_failed| *has_failed = true);
            run.stopped_early |= self.fails_fast;
            run.cases.add_failure_with_message(package, test, output);
        } else {
            run.cases.add(package, test, status);
        }
    }

    fn end_package(&mut self, event: &GoEvent, status: TestStatus, run: &mut Invocation) {
        let package = &event.package;
        let message = self.output.take_message(&event.failed_build, "")
            + &self.output.take_message(package, "");
        let unfinished: Vec<_> = self
            .output
            .failures
            .keys()
            .filter(|name| name.suite == *package)
            .cloned()
            .collect();
        for name in unfinished {
            if status == TestStatus::Failed {
                // The package crashed or timed out in this test.
                run.stopped_early = true;
                self.end_test(package, &name.test, status, run);
            } else {
                self.output.take_message(package, &name.test);
            }
        }
        if self.open.remove(package) == Some(false) && status == TestStatus::Failed {
            run.cases.add_failure(
                package_failure(package),
                Failure {
                    is_load_error: true,
                    message,
                },
            );
        }
    }
}

fn parse_event(line: &str) -> Option<GoEvent> {
    let starts = [r#"{"Time":""#, r#"{"Action":""#, r#"{"ImportPath":""#];
    if !starts.iter().any(|start| line.starts_with(start)) {
        return None;
    }
    let is_event =
        |event: &GoEvent| !event.action.is_empty() && event.package.len() <= MAX_PACKAGE_BYTES;
    serde_json::from_str(line).ok().filter(is_event)
}
