//! Checks that a log's test results are clean and do not depend on how the log is split, and that
//! its excerpt fits a brief.
#![no_main]

use loopdb_fuzz::input::first_errors::FirstErrors;
use loopdb_fuzz::input::stream::Plain;
use loopdb_fuzz::input::{redact::Redactor, test_output::TestOutput, test_text::CheckoutPaths};
use loopdb_fuzz::model::gates::gate::{Gate, GateRun};
use loopdb_fuzz::model::gates::test_case::{PlainResults, TestStatus};
use loopdb_fuzz::model::gates::{excerpt::excerpt, quote};
use loopdb_fuzz::{assert_plain, piece_size};

const CAP: usize = 512;

fn read(data: &[u8], piece_size: usize) -> Option<PlainResults> {
    let (mut plain, mut output) = (Plain::default(), TestOutput::new("make test"));
    data.chunks(piece_size)
        .for_each(|piece| output.push(plain.push(piece)));
    output.finish(None, &CheckoutPaths::default(), &Redactor::default())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let results = read(data, usize::MAX);
    assert_eq!(results, read(data, piece_size(data)));
    let mut run = GateRun::new(Gate::new("t", false));
    results
        .into_iter()
        .for_each(|results| run.set_plain_results(results));
    assert!(
        run.gate
            .tests
            .is_none_or(|counts| counts.passed.min(counts.failed).min(counts.skipped) >= 0)
    );
    for case in &run.tests {
        [&case.name]
            .into_iter()
            .chain(&case.suite)
            .chain(&case.message)
            .for_each(|text| assert_plain(text));
        assert_eq!(case.message.is_some(), case.status == TestStatus::Failed);
    }
    let (log, mut errors) = (
        Plain::default().push(data).to_owned(),
        FirstErrors::default(),
    );
    errors.push(&log);
    let parts = excerpt(
        "exit status 1".to_owned(),
        &run,
        &errors.finish(),
        &log,
        CAP,
    );
    assert!(parts.iter().map(|part| quote::cost(part)).sum::<usize>() <= CAP);
});
