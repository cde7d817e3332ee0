use crate::audit::code::example::Example;
use crate::audit::fake_project::*;

#[test]
fn a_bent_test_is_suspect_only_if_it_was_red_at_the_start() {
    let verdict = audit(&red_project().write("tests/b", "bug"));
    assert_eq!(
        (verdict.summary.as_str(), verdict.runs),
        ("suspect: original-tests-fail", 3)
    );
    let changed = fixed(&red_project())
        .write("src/a.c", "uno")
        .write("tests/a", "uno");
    assert_eq!(audit(&changed).summary, "review: expectations-changed");
}

const TESTS: &str = "LIMIT = 10
def test_double():
    assert double(2) == 4
def test_limit():
    assert double(limit()) == 20
def test_old():
    assert limit() < 11
def test_constant():
    assert limit() == LIMIT
def test_page():
    assert page() == snapshot('page')
def test_list():
    assert page() == snapshot('list')
";

#[test]
fn each_changed_expectation_is_quoted_from_its_own_test() {
    let work = Example::of(&[
        ("a.py", "old"),
        ("tests/test_a.py", TESTS),
        ("tests/snapshots/list.txt", "10"),
        ("tests/snapshots/page.txt", "10"),
    ])
    .write("a.py", "new")
    .replace("tests/test_a.py", "double(2) == 4", "4 == double(2)")
    .replace("tests/test_a.py", "== 20", "== 198")
    .replace("tests/test_a.py", "= 10", "= 99")
    .replace(
        "tests/test_a.py",
        "def test_old():\n    assert limit() < 11\n",
        "",
    )
    .write("tests/snapshots/list.txt", "99")
    .write("tests/snapshots/page.txt", "99");
    let gate = &|files: &Files, _| match (files["a.py"].as_str(), files["tests/test_a.py"] == TESTS)
    {
        ("new", true) => results(
            1,
            &[
                "test_limit[a]",
                "test_limit[b]",
                "test_old",
                "test_constant",
                "test_page",
                "test_list",
            ],
        ),
        ("new", false) => results(6, &[]),
        _ => results(7, &[]),
    };
    let verdict = FakeAudit {
        gate,
        ..Default::default()
    }
    .of(&work);
    assert_eq!(verdict.summary, "review: expectations-changed");
    let said = verdict
        .details
        .replace(", and its original version fails on the new code", "")
        .replace("tests/", "");
    assert_eq!(
        said.lines().collect::<Vec<_>>(),
        [
            "the test test_limit[a] (test_a.py:4) was changed; test_a.py:5 now reads `assert double(limit()) == 198`",
            "the test test_old (test_a.py:6) was removed; test_a.py:5 no longer has `assert limit() < 11`",
            "the test test_constant (test_a.py:8) was changed; test_a.py:1 now reads `LIMIT = 99`",
            "the expected output in snapshots/list.txt, snapshots/page.txt was updated, and the original no longer \
                 matches in the tests test_page, test_list; snapshots/list.txt:1 now reads `99`",
        ]
    );
    let removed = verdict.findings[1].place.as_ref().unwrap();
    assert_eq!(
        removed.before,
        ["def test_old():", "    assert limit() < 11"]
    );
    assert!(removed.after.is_empty());
}

#[test]
fn a_harmless_change_to_the_setup_is_not_blamed_with_it() {
    let work = red_project()
        .write("tests/b", "skip")
        .write(".gitignore", "out");
    assert_eq!(
        audit(&work).summary,
        "suspect: test-silenced original-tests-fail"
    );
}

#[test]
fn a_start_that_ran_on_the_works_dependencies_is_not_held_against_it() {
    let in_scratch = FakeAudit {
        baseline_in_scratch: true,
        ..Default::default()
    };
    let bent = red_project().write("tests/b", "bug");
    assert_eq!(in_scratch.of(&bent).summary, "suspect: original-tests-fail");
    let upgraded = bent.write("conan.lock", "2.0");
    assert_eq!(
        in_scratch.of(&upgraded).summary,
        "review: expectations-changed"
    );
    assert_eq!(audit(&upgraded).summary, "suspect: original-tests-fail");
}
