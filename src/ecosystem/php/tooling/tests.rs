//! Tests PHP's readers on real logs, and its gate finder on projects that exist only in memory.

use super::gates;
use super::pest::Pest;
use super::phpunit::Phpunit;
use crate::ecosystem::tooling::gates::folder::{Project, ProjectFolder, ProjectHost};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::model::error::Result;

fn read<R: Reader>(log: &str) -> Invocation {
    let mut run = Invocation::default();
    let mut reader = None;
    for line in log.lines() {
        reader = reader.or_else(|| R::begin(line, "composer test"));
        let step = reader.as_mut().map(|reader| reader.read(line, &mut run));
        if matches!(step, Some(Step::Ended | Step::EndedBefore)) {
            break;
        }
    }
    run
}

/// The numbers of tests that passed, failed and were skipped.
fn counts(run: &Invocation) -> Option<[i64; 3]> {
    run.counts.map(|it| [it.passed, it.failed, it.skipped])
}

fn failures(run: &Invocation) -> Vec<&str> {
    let names = run.cases.failures.keys();
    names.map(|name| name.test.as_str()).collect()
}

#[test]
fn a_green_run_is_counted_with_its_skips() {
    let green = read::<Phpunit>(include_str!("logs/green.txt"));
    assert_eq!(counts(&green), Some([1, 0, 0]));
    let with_a_skip = read::<Phpunit>(include_str!("logs/skip.txt"));
    assert_eq!(counts(&with_a_skip), Some([1, 0, 1]));
    let empty = read::<Phpunit>(include_str!("logs/empty.txt"));
    assert_eq!(counts(&empty), Some([0, 0, 0]));
}

#[test]
fn a_red_run_names_its_failures_and_not_its_warnings() {
    let run = read::<Phpunit>(include_str!("logs/red.txt"));
    assert_eq!(counts(&run), Some([4, 5, 2]));
    assert_eq!(
        failures(&run),
        [
            "testErr",
            r"Shop\CartTest::testGone",
            "testAdds",
            "testRows[1]",
            "testRows[a.b]"
        ]
    );
    let (name, failure) = run.cases.failures.get_index(2).unwrap();
    assert_eq!(name.suite, r"Shop\CartTest");
    assert!(failure.message.starts_with("Failed asserting that 6 is"));
    assert_eq!((run.cases.load_errors(), run.stopped_early), (1, false));
}

#[test]
fn a_run_that_stops_at_a_failure_says_so() {
    assert!(read::<Phpunit>(include_str!("logs/stopped.txt")).stopped_early);
}

#[test]
fn a_message_that_quotes_a_green_run_does_not_end_a_red_one() {
    let log = include_str!("logs/stopped.txt")
        .replace("Failed asserting", "OK (9 tests, 9 assertions)\nFailed");
    assert_eq!(counts(&read::<Phpunit>(&log)), Some([1, 1, 0]));
}

#[test]
fn a_test_file_that_does_not_load_is_no_test_and_leaves_no_counts() {
    let run = read::<Phpunit>(include_str!("logs/unloadable.txt"));
    assert!(run.is_confirmed());
    assert_eq!((run.cases.load_errors(), counts(&run)), (1, None));
    let of_another_program = "PHP Fatal error:  Uncaught Error: no\nStack trace:\n#0 {main}";
    assert!(!read::<Phpunit>(of_another_program).is_confirmed());
}

#[test]
fn pests_summary_is_told_from_jests() {
    let run = read::<Pest>("  Tests:    1 failed, 1 risky, 2 todos, 3 passed (7 assertions)");
    assert_eq!(counts(&run), Some([4, 1, 2]));
    assert!(!read::<Pest>("  Tests:       1 failed, 1 total").is_confirmed());
}

/// A project in memory, as a list of each file's path and text.
struct PhpProjectFiles<'a>(&'a [(&'a str, &'a str)]);

impl ProjectHost for PhpProjectFiles<'_> {
    fn is_file(&self, path: &str) -> bool {
        self.0.iter().any(|(name, _)| *name == path)
    }
    fn exists(&self, path: &str) -> bool {
        self.is_file(path)
    }
    fn read(&self, path: &str) -> Result<String> {
        let file = self.0.iter().find(|(name, _)| *name == path);
        Ok(file.unwrap().1.to_owned())
    }
    fn has_program(&self, _: &str) -> bool {
        true
    }
    fn has_module(&self, _: &str, _: &str, _: &str) -> Option<bool> {
        None
    }
    fn warn(&self, _: &str) {}
}

fn gates_of(manifest: &str, other_files: &str) -> Result<String> {
    let mut files = vec![("composer.json", manifest)];
    files.extend(other_files.split_whitespace().map(|name| (name, "")));
    let host = PhpProjectFiles(&files);
    let project = &Project::new(&host, files.iter().map(|it| it.0.to_owned()).collect());
    let found = gates::commands(&ProjectFolder { project, path: "" })?;
    let commands: Vec<String> = found.into_iter().map(|gate| gate.run).collect();
    Ok(commands.join("; "))
}

#[test]
fn a_script_is_a_gate_only_if_it_does_its_job_and_edits_nothing() {
    for (scripts, expected) in [
        (r#""test": "@php vendor/bin/phpunit""#, "composer test"),
        (r#""test": "echo none""#, "phpunit"),
        (r#""test": "phpcs", "unit": "phpunit""#, "composer unit"),
        (r#""test": "@test""#, "phpunit"),
        (r#""test": "phpunit-watcher watch""#, "phpunit"),
        (
            r#""test": ["@lint", "@pest"], "lint": "pint", "pest": "pest""#,
            "composer pest",
        ),
        (
            r#""test": ["@lint", "pest"], "lint": "pint --test""#,
            "composer test; composer lint",
        ),
        (r#""lint": "@php vendor/bin/php-cs-fixer fix""#, "phpunit"),
    ] {
        let manifest = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        let found = gates_of(&manifest, "phpunit.xml").unwrap();
        assert_eq!(found, expected, "{scripts}");
    }
}

#[test]
fn without_a_script_the_dependencies_choose_the_runner() {
    for (package, files, expected) in [
        ("phpunit/phpunit", "phpunit.xml.dist", "vendor/bin/phpunit"),
        (
            "phpunit/phpunit",
            "tests/CartTest.php",
            "vendor/bin/phpunit tests",
        ),
        ("phpunit/phpunit", "", ""),
        ("pestphp/pest", "phpunit.xml", "vendor/bin/pest"),
        ("nunomaduro/collision", "artisan", "php artisan test"),
        (
            "symfony/phpunit-bridge",
            "phpunit.xml",
            "vendor/bin/simple-phpunit",
        ),
        (
            "vimeo/psalm",
            "phpunit.xml psalm.xml",
            "vendor/bin/phpunit; vendor/bin/psalm",
        ),
        ("nette/tester", "tests/CartTest.php", ""),
    ] {
        let manifest = format!(r#"{{"require-dev": {{"{package}": "*"}}}}"#);
        assert_eq!(gates_of(&manifest, files).unwrap(), expected, "{package}");
    }
}

#[test]
fn a_broken_manifest_is_named() {
    let error = gates_of("{", "").unwrap_err().to_string();
    assert!(error.contains("composer.json"), "{error}");
}
