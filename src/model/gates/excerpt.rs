//! Choosing the parts of a red gate's log that explain the failure and fit into a brief.

use crate::model::gates::failed_tests;
use crate::model::gates::gate::{GateRun, MAX_OUTPUT_BYTES};
use crate::model::gates::quote::{self, GAP};
use crate::model::gates::test_case::TestStatus;
use crate::model::text;

/// An error in a log.
#[derive(Clone, Debug, PartialEq)]
pub struct LoggedError {
    pub line: String,
    /// The error's line with the lines before and after it.
    pub with_context: String,
}

/// Puts together the `headline`, the first `errors`, the failing tests and the end of the log, so
/// that their quote takes at most `cap` bytes.
pub fn excerpt(
    headline: String,
    run: &GateRun,
    errors: &[LoggedError],
    log_tail: &str,
    cap: usize,
) -> Vec<String> {
    let room = cap
        .min(MAX_OUTPUT_BYTES - 1)
        .saturating_sub(quote::cost(&headline));
    let log = log_tail.trim_end();
    let log_cost = quote::cost(log);
    let kept_for_the_end = log_cost.min(room / 3);
    let (mut first, mut tests) = (None, None);
    if log_cost > room || run.gate.has_junit_results() || run.has_build_reports {
        // The messages of failing tests explain a failure best, so they get most of the room.
        let has_messages = run
            .tests
            .iter()
            .any(|case| case.message.as_ref().is_some_and(|why| !why.is_empty()));
        let quoted_anyway = text::tail(log, kept_for_the_end);
        let is_not_quoted_yet = |error: &&LoggedError| {
            !quoted_anyway.contains(&error.line) && !is_of_a_test(error, run)
        };
        first = first_errors(
            errors.iter().filter(is_not_quoted_yet),
            if has_messages { room / 6 } else { room / 2 },
        );
        tests = failed_tests::quoted(&run.tests, room - kept_for_the_end - cost(&first));
    }
    if log_cost <= room - cost(&tests) {
        first = None;
    }
    let end = log_end(log, room - cost(&first) - cost(&tests));
    [Some(headline), first, tests, end]
        .into_iter()
        .flatten()
        .collect()
}

fn cost(part: &Option<String>) -> usize {
    part.as_deref().map_or(0, quote::cost)
}

/// Whether the list of failing tests already shows this error.
fn is_of_a_test(error: &LoggedError, run: &GateRun) -> bool {
    let line = error.line.trim();
    let mut failed = run
        .tests
        .iter()
        .filter(|case| case.status == TestStatus::Failed);
    failed.any(|case| {
        line.split_whitespace().any(|word| word == case.name)
            || case
                .message
                .as_deref()
                .is_some_and(|message| message.contains(line))
    })
}

fn first_errors<'a>(
    errors: impl Iterator<Item = &'a LoggedError>,
    mut room: usize,
) -> Option<String> {
    let mut quoted = Vec::new();
    for error in errors {
        let forms = [&error.with_context, &error.line].map(|form| format!("{GAP}\n{form}"));
        if let Some(form) = forms.into_iter().find(|form| quote::cost(form) <= room) {
            room -= quote::cost(&form);
            quoted.push(form);
        }
    }
    (!quoted.is_empty()).then(|| quoted.join("\n"))
}

fn log_end(log: &str, room: usize) -> Option<String> {
    let mut bytes = room;
    while bytes > 0 && !log.is_empty() {
        let end = text::tail(log, bytes);
        let candidate = match end.split_once('\n') {
            _ if end.len() == log.len() => end.to_owned(),
            // Whole lines read better, unless the cut line is most of what there is.
            Some((cut_line, rest)) if cut_line.len() < rest.len() => format!("{GAP}\n{rest}"),
            _ => format!("{GAP}{end}"),
        };
        match quote::cost(&candidate).checked_sub(room) {
            None | Some(0) => return Some(candidate),
            Some(excess) => bytes = end.len().saturating_sub(excess),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::gates::gate::Gate;
    use crate::model::gates::test_case::TestCase;
    use crate::model::seeded;

    const TEXT: &str = "(-->|\n|\r\n|é|[a-z ]{0,90}){0,40}";

    proptest! {
        #![proptest_config(seeded::cases(300))]

        #[test]
        fn an_excerpt_is_never_truncated_and_ends_as_the_log_does(
            log in TEXT,
            failures in prop::collection::vec(("[a-z]{1,60}", TEXT), 0..12),
            error in TEXT,
            cap in 256..2000usize,
        ) {
            let case = |(name, message)| TestCase { message: Some(message), ..TestCase::new(name, TestStatus::Failed) };
            let mut run = GateRun::new(Gate::new("t", false));
            run.set_junit_results(failures.into_iter().map(case).collect());
            let errors = [LoggedError { line: "error: no".to_owned(), with_context: error }];
            let quoted = quote::quote(&excerpt("exit status 1".into(), &run, &errors, &(log + "the end"), cap), cap);
            prop_assert!(quoted[0].ends_with("exit status 1"));
            prop_assert!(quoted.last().unwrap().contains("the end"));
        }
    }
}
