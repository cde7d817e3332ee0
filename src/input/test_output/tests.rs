//! These tests read logs that the real runners wrote for the projects in `tests/real/runners`.

use proptest::prelude::*;

use super::TestOutput;
use crate::input::redact::Redactor;
use crate::input::test_text::CheckoutPaths;
use crate::model::gates::test_case::{Mark, PlainResults, TestCase, TestStatus};
use crate::model::seeded;

/// Each log, and how many of its tests passed, failed and were skipped.
const COUNTED: [(&str, [i64; 3]); 19] = [
    ("cargo", [5, 3, 2]),
    ("nextest", [4, 2, 1]),
    ("pytest", [6, 5, 2]),
    ("unittest", [3, 3, 2]),
    ("node-tap", [5, 2, 2]),
    ("node-spec", [5, 2, 2]),
    ("jest", [5, 2, 2]),
    ("vitest", [5, 2, 2]),
    ("mocha", [5, 2, 2]),
    ("go-verbose", [3, 3, 1]),
    ("go-json", [3, 3, 1]),
    ("django", [1, 1, 1]),
    ("bun", [5, 2, 2]),
    ("rspec", [3, 2, 2]),
    ("minitest", [3, 2, 1]),
    ("googletest", [3, 2, 2]),
    ("ctest", [1, 2, 2]),
    ("junit4", [2, 2, 1]),
    ("junit5", [2, 2, 1]),
];

fn log(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/fixtures/logs/{name}.log",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn read(log: &str) -> Option<PlainResults> {
    let mut output = TestOutput::new("make test");
    output.push(log);
    output.finish(None, &CheckoutPaths::default(), &Redactor::default())
}

fn counts(results: &PlainResults) -> Option<[i64; 3]> {
    results
        .counts
        .map(|counts| [counts.passed, counts.failed, counts.skipped])
}

#[test]
fn each_runner_is_counted_and_each_failure_explained() {
    for (name, wanted) in COUNTED {
        let results = read(&log(name)).unwrap();
        assert_eq!(counts(&results), Some(wanted), "{name}");
        assert!(
            results.extent.finished && results.extent.some_passed && !results.extent.stopped_early,
            "{name}"
        );
        let failed = results
            .cases
            .iter()
            .filter(|case| case.status == TestStatus::Failed);
        // Go prints no message for the parent of a failed subtest.
        let explained =
            failed.filter(|case| case.message.as_deref() != Some("") || case.name == "TestLabels");
        assert_eq!(explained.count() as i64, wanted[1], "{name}");
    }
}

#[test]
fn the_runners_of_one_log_add_up_in_any_pair() {
    for (first, one) in COUNTED {
        for (second, other) in COUNTED {
            let both = read(&format!("{}make: next\n{}", log(first), log(second))).unwrap();
            assert_eq!(
                counts(&both),
                Some(std::array::from_fn(|n| one[n] + other[n])),
                "{first}, then {second}"
            );
        }
    }
}

#[test]
fn what_a_runner_does_not_say_is_unknown() {
    let go = read(&log("go")).unwrap();
    assert!(go.counts.is_none() && go.extent.some_passed && go.cases.len() == 3);
    assert_eq!(go.passed_suites.len(), 1);
    assert!(read(&log("cargo-stopped")).unwrap().extent.stopped_early);
    let unbuilt = read(&log("cargo-build")).unwrap();
    assert!(unbuilt.counts.is_none() && unbuilt.cases[0].mark == Some(Mark::LoadError));
    let pytest = log("pytest");
    let cut = read(
        pytest
            .trim_end()
            .rsplit_once('\n')
            .unwrap()
            .0
            .replace("[100%]", "[ 90%]")
            .as_str(),
    )
    .unwrap();
    assert!(cut.counts.is_none() && !cut.extent.finished);
}

/// Takes one line from each log in turn, and puts that log's prefix in front of it.
fn interleaved(logs: [(&str, String); 2]) -> String {
    let mut streams = logs
        .each_ref()
        .map(|(prefix, log)| log.lines().map(move |line| format!("{prefix} {line}\n")));
    let mut mixed = String::new();
    loop {
        let lines: String = streams.iter_mut().filter_map(Iterator::next).collect();
        if lines.is_empty() {
            return mixed;
        }
        mixed.push_str(&lines);
    }
}

#[test]
fn the_interleaved_lines_of_a_workspace_are_read_by_package() {
    let noise = "a line of a build\n".repeat(20_000);
    for (opening, prefixes) in [
        (
            "Scope: 2 of 3 workspace projects\nb test$ t\na test$ t\n",
            ["b test:", "a test:"],
        ),
        (
            "b:test: cache miss, executing 1\na:test: cache bypass, force executing 2\n",
            ["b:test:", "a:test:"],
        ),
        ("> nx run b:test\n> nx run a:test\n", ["b:", "a:"]),
        ("", ["[b]:", "[a]:"]),
    ] {
        for (name, one) in COUNTED {
            let lines = interleaved(prefixes.map(|prefix| (prefix, log(name))));
            let before = if opening.is_empty() { "" } else { &noise };
            let results = read(&format!("{before}{opening}{lines}")).unwrap();
            assert_eq!(
                counts(&results),
                Some(one.map(|count| 2 * count)),
                "{name}, {prefixes:?}"
            );
            let failed = results
                .cases
                .iter()
                .filter(|case| case.status == TestStatus::Failed);
            let packages: String = failed
                .map(|case| &case.suite.as_ref().unwrap()[..1])
                .collect();
            assert_eq!(
                packages,
                "a".repeat(one[1] as usize) + &"b".repeat(one[1] as usize),
                "{name}"
            );
        }
    }
}

#[test]
fn a_workspace_adds_up_with_the_runners_around_it() {
    let workspace = format!(
        "> nx run a:test\n{}\n NX   Running target test failed\n",
        log("jest")
    );
    for (name, one) in COUNTED {
        let results = read(&format!("{0}make: next\n{workspace}{0}", log(name))).unwrap();
        assert_eq!(
            counts(&results),
            Some([2 * one[0] + 5, 2 * one[1] + 2, 2 * one[2] + 2]),
            "{name}"
        );
        let in_the_package = |case: &&TestCase| {
            case.suite
                .as_ref()
                .is_some_and(|suite| suite.starts_with("a > "))
        };
        assert_eq!(
            results.cases.iter().filter(in_the_package).count(),
            read(&log("jest")).unwrap().cases.len(),
            "{name}"
        );
    }
}

#[test]
fn a_workspace_that_gave_up_or_lost_a_task_says_so() {
    let task = |log: &str| {
        format!(
            "a test$ t\n{}",
            interleaved([("a test:", log.to_owned()), ("", String::new())])
        )
    };
    let jest = log("jest");
    assert!(!read(&task(&jest)).unwrap().extent.stopped_early);
    let gave_up = task(&jest) + " ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  a@1 test: `t`\n";
    assert!(read(&gave_up).unwrap().extent.stopped_early);
    let killed = read(&task(jest.split_once("Test Suites:").unwrap().0)).unwrap();
    assert!(killed.counts.is_none() && !killed.extent.finished);
}

proptest! {
    #![proptest_config(seeded::cases(300))]

    #[test]
    fn pieces_of_logs_in_any_order_read_the_same_however_they_arrive(
        pieces in prop::collection::vec((0..COUNTED.len(), 0..120usize, 1..40usize), 1..8),
        chars_at_a_time in 1..200usize,
    ) {
        let piece = |(runner, start, lines): (usize, _, _)| {
            log(COUNTED[runner].0).split_inclusive('\n').cycle().skip(start).take(lines).collect::<String>()
        };
        let mixed: String = pieces.into_iter().map(piece).collect();
        let mut output = TestOutput::new("make test");
        for part in mixed.chars().collect::<Vec<_>>().chunks(chars_at_a_time) {
            output.push(&String::from_iter(part));
        }
        prop_assert_eq!(output.finish(None, &CheckoutPaths::default(), &Redactor::default()), read(&mixed));
    }
}
