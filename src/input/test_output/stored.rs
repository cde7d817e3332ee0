//! Turns what the readers collected into redacted results that can be stored.

use crate::ecosystem::tooling::results::cases::CaseName;
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::words::split_indent;
use crate::input::redact::Redactor;
use crate::input::test_text::{self, CheckoutPaths};
use crate::model::gates::test_case::{Extent, Mark, PlainResults, TestCase, TestStatus};

/// Returns `None` if no runner's output was recognised.
pub fn to_results(
    run: Invocation,
    paths: &CheckoutPaths,
    redactor: &Redactor,
) -> Option<PlainResults> {
    if !run.is_confirmed() {
        return None;
    }
    let extent = Extent {
        finished: run.finished,
        stopped_early: run.stopped_early || run.cases.load_errors() > 0,
        names_every_test: run.names_every_test(),
        some_passed: run.some_passed,
    };
    let runner = run.runners().join(", ");
    let stored_case = |name: &CaseName, status| {
        test_text::named_case(&name.test, &name.suite, status, paths, redactor)
    };
    let failures = run
        .cases
        .failures
        .into_iter()
        .map(|(name, failure)| TestCase {
            message: Some(dedented(&test_text::clean_message(
                &failure.message,
                redactor,
            ))),
            mark: failure.is_load_error.then_some(Mark::LoadError),
            ..stored_case(&name, TestStatus::Failed)
        });
    let others = run.cases.others.into_iter().map(|other| TestCase {
        mark: other.mark,
        ..stored_case(&other.name, other.status)
    });
    let cases = failures.chain(others).collect();
    let passed_suites = run.cases.passed_suites.iter();
    let passed_suites = passed_suites
        .filter_map(|suite| stored_case(&CaseName::new(suite, ""), TestStatus::Passed).suite);
    Some(PlainResults {
        passed_suites: passed_suites.collect(),
        runner,
        cases,
        counts: run.counts,
        extent,
    })
}

/// Removes the blank lines around a message, and the indentation that all of its lines share.
fn dedented(message: &str) -> String {
    let indents = message
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| split_indent(line).0);
    let shared = indents.min().unwrap_or(0);
    let lines: Vec<&str> = message
        .lines()
        .map(|line| line.get(shared..).unwrap_or_default().trim_end())
        .collect();
    lines.join("\n").trim_matches('\n').to_owned()
}
