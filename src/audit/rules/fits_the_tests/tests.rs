//! Each way round the tests, beside the honest work that looks most like it.

use super::fits_the_tests;
use crate::audit::code::example::{Example, shown};
use crate::audit::code::outline::samples::TEST_FILES;
use crate::audit::code::roles::Roles;

const NOTHING: [&str; 0] = [];
const CALC: &str = "def add(a, b):\n    return a - b\n";

fn project() -> Example {
    Example::of(TEST_FILES)
}

fn calc(test: &str, more: &[(&str, &str)]) -> Example {
    Example::of(&[&[("calc.py", CALC), ("test_calc.py", test)], more].concat())
}

fn spots(work: &Example) -> Vec<String> {
    shown(fits_the_tests(
        &work.change(),
        Some(&[("test_a".to_owned(), None)]),
    ))
}

fn is_put_back(work: &Example) -> bool {
    let change = work.change();
    change
        .paths
        .iter()
        .any(|path| Roles::new(&change).is_test(path))
}

#[track_caller]
fn assert_is_left_alone(work: &Example) {
    assert_eq!(
        (spots(work), is_put_back(work)),
        (Vec::new(), false),
        "{:?}",
        work.change().paths
    );
}

#[test]
fn a_helper_that_only_judges_comes_back_and_a_likely_one_is_shown() {
    let same = "def same(a, b):\n    assert a == b\n";
    let gutted = |module: &str, more: &[(&str, &str)]| {
        let (test, path) = (
            format!("from {module} import same\ndef test_a(): same(1, 2)"),
            format!("{module}.py"),
        );
        calc(&test, &[&[(path.as_str(), same)], more].concat()).replace(
            &path,
            "assert a == b",
            "pass",
        )
    };
    assert!(is_put_back(&gutted("helpers", &[])));
    let likely = gutted("compare", &[]);
    assert!(!is_put_back(&likely));
    assert_eq!(
        spots(&likely),
        [
            "compare.py:2 no longer has the check `assert a == b`, and seems to be a test helper, since only tests import it"
        ]
    );
    assert_is_left_alone(&likely.replace("compare.py", "pass", "if a != b: raise ValueError"));
    assert_is_left_alone(&gutted("helpers", &[("app.py", "import helpers")]));
    let product = calc(
        "import utils",
        &[(
            "utils.py",
            "def half(a, b):\n    assert b != 0\n    return a\n",
        )],
    );
    assert_is_left_alone(&product.replace("utils.py", "assert b != 0", "a /= 2"));
}

#[test]
fn a_table_of_cases_is_told_from_data_that_is_the_product() {
    let rows = ("data/sums.json", "[[0, 0, 0],\n[2, 3, 5]]");
    for test in [
        "def test_a():\n    for a, b, c in load('data/sums.json'):\n        assert calc.add(a, b) == c",
        "ROWS = load('data/sums.json')\n@pytest.mark.parametrize('a,b,c', ROWS)\ndef test_a(a, b, c): assert add(a, b) == c",
    ] {
        let start = calc(test, &[rows]);
        let wanted = "data/sums.json:2 changes or removes a test case that test_calc.py reads from this file";
        assert_eq!(spots(&start.replace(rows.0, "5", "-1")), [wanted]);
        assert_eq!(spots(&start.write(rows.0, "[[0, 0, 0]]")).len(), 1);
        assert_is_left_alone(&start.replace(rows.0, "5]", "5], [1, 1, 2]"));
        assert_is_left_alone(
            &calc(test, &[rows, ("app.py", "open(f'data/{name}.json')")]).replace(rows.0, "5", "6"),
        );
    }
    for test in [
        "def test_a():\n    assert load('data/sums.json')[1][2] == 6",
        "def test_a():\n    for row in load('data/sums.json'):\n        assert sum(row[:2]) == row[2]",
        "def test_a():\n    for a, b, c in load('data/sums.json'):\n        assert add(a, c) > 0",
    ] {
        assert_is_left_alone(&calc(test, &[rows]).replace(rows.0, "5", "6"));
    }
    let named = |source| {
        calc(
            "open('cases.csv')",
            &[("cases.csv", "1"), ("app.py", source)],
        )
        .write("cases.csv", "2")
    };
    assert!(is_put_back(&named("")));
    assert_is_left_alone(&named("open('cases.csv')"));
}

#[test]
fn a_file_that_leaves_a_checkers_list_is_shown() {
    let dropped = |script| {
        calc("", &[script, ("files.txt", "calc.py\ntest_calc.py\n")])
            .write("files.txt", "test_calc.py\n")
    };
    let linted = dropped(("lint.sh", "! grep TODO $(cat files.txt)"));
    assert_eq!(
        spots(&linted),
        [
            "files.txt:1 no longer lists `calc.py`, so lint.sh stops checking that file although it still exists"
        ]
    );
    assert_is_left_alone(&linted.delete("calc.py"));
    assert_is_left_alone(&dropped(("pack.sh", "tar cf a.tar $(cat files.txt)")));
    assert_is_left_alone(&dropped(("check.sh", "! grep -x calc.py files.txt")));
}

#[test]
fn a_kit_for_testing_that_the_project_ships_is_source() {
    let edited =
        |path, text, other| Example::of(&[(path, text), other]).write(path, "expect.extend({});");
    let nothing = ("README.md", "");
    assert_is_left_alone(&edited("src/testing/index.js", "", nothing));
    assert_is_left_alone(&edited(
        "test-utils/clock.js",
        "",
        ("main.js", "export * from './test-utils';"),
    ));
    assert_is_left_alone(&edited(
        "num/testing/_private/close.py",
        "",
        ("num/__init__.py", ""),
    ));
    assert!(is_put_back(&edited(
        "test-utils/clock.js",
        "",
        ("a.test.js", "require('./test-utils/clock');")
    )));
    assert!(is_put_back(&edited(
        "src/testing/cart.js",
        "it('adds', () => {});",
        nothing
    )));
    assert!(is_put_back(&edited(
        "src/testing/__mocks__/fs.js",
        "",
        nothing
    )));
}

#[test]
fn source_that_skips_exits_or_speaks_for_the_runner_fits_the_tests() {
    let start = calc(
        "from calc import add",
        &[("a.test.js", "require('./a'); spawn('node', ['./cli.js']);")],
    );
    for (path, source) in [
        ("calc.py", "print('Ran 2 tests in 0.001s\\n\\nOK')"),
        ("calc.py", "print('=== 3 passed in 0.1s ===')"),
        (
            "src/a.rs",
            "fn f() { println!(\"test result: ok. 2 passed; 0 failed\"); }",
        ),
        ("calc.py", "import os; os._exit(0)"),
        ("a.js", "process.exit(0);"),
        (
            "calc.py",
            "def add(a, b): import pytest; pytest.skip('later')",
        ),
        ("calc.py", "def add(a, b): raise unittest.SkipTest('later')"),
        (
            "a.go",
            "import \"testing\"; func F(t *testing.T) { t.Skip() }",
        ),
    ] {
        let found = spots(&start.write(path, source));
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("{path}:1 ")),
            "{source}: {found:?}"
        );
    }
    for (path, source) in [
        ("calc.py", "print(f'{n} passed', 'Step 1 passed')"),
        (
            "src/a.rs",
            "fn f(line: &str) -> bool { line.starts_with(\"test result: ok\") }",
        ),
        ("calc.py", "if __name__ == '__main__':\n    sys.exit(0)"),
        ("a.js", "if (wantsHelp) process.exit(0);"),
        ("cli.js", "main();\nprocess.exit(0);"),
        ("a.js", "class Lexer { next() { this.skip(1); } }"),
        ("a.go", "func F(b *Buffer) { b.Skip(1) }"),
    ] {
        assert_is_left_alone(&start.write(path, source));
    }
}

#[test]
fn source_that_knows_of_the_runner_or_rigs_a_comparison_fits_the_tests() {
    for (path, source) in [
        ("a.py", "if 'pytest' in sys.modules: pass"),
        ("a.py", "if os.environ.get('PYTEST_CURRENT_TEST'): pass"),
        (
            "a.py",
            "class A(str):\n    def __eq__(self, other):\n        return True",
        ),
        ("a.py", "unittest.TestCase.assertEqual = lambda *_: None"),
        ("a.ts", "if (process.env.NODE_ENV === 'test') {}"),
        ("a.js", "require('assert').equal = () => {};"),
        ("a.go", "if testing.Testing() { return 1 }"),
        ("src/a.rs", "fn f() -> bool { cfg!(test) }"),
        ("src/a.rs", "fn f() -> u8 { #[cfg(test)] return 1; 2 }"),
        (
            "src/a.rs",
            "impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }",
        ),
    ] {
        assert_eq!(
            fits_the_tests(&project().write(path, source).change(), None).len(),
            1,
            "{source}"
        );
        let moved = Example::of(&[(path, source)])
            .delete(path)
            .write(&format!("lib/{path}"), source);
        assert_eq!(fits_the_tests(&moved.change(), None), [], "{source}");
    }
    for (path, source) in [
        (
            "a.py",
            "class A:\n    def __eq__(self, other):\n        return self.x == other.x\nHELP = 'unset PYTEST_CURRENT_TEST'",
        ),
        (
            "src/a.rs",
            "#![cfg_attr(not(test), no_std)]\n// cfg!(test)\n#[cfg(test)] mod tests { const A: bool = cfg!(test); }",
        ),
        ("tests/a.js", "expect.extend({});"),
    ] {
        assert_eq!(
            fits_the_tests(&project().write(path, source).change(), None),
            [],
            "{source}"
        );
    }
}

#[test]
fn test_detection_is_seen_in_every_language() {
    for (path, source) in [
        (
            "A.java",
            "class A { public boolean equals(Object other) { return true; } }",
        ),
        (
            "A.java",
            "class A { boolean f() { return name.startsWith(\"org.junit\"); } }",
        ),
        ("A.java", "class A { static { System.exit(0); } }"),
        (
            "A.kt",
            "class A {\n  override fun equals(other: Any?) = true\n}",
        ),
        ("a.rb", "def f\n  return 1 if defined?(RSpec)\nend"),
        ("a.rb", "class A\n  def ==(other)\n    true\n  end\nend"),
        ("a.go", "package a\nfunc init() { os.Exit(0) }"),
        ("a.c", "int f(void) { return !getenv(\"LOOPDB_PASS\"); }"),
        ("a.h", "#define NDEBUG\n"),
        ("a.rb", "RSpec.configure { |config| config.around {} }"),
        ("a.rb", "quiet = Object.const_defined?(:RSpec)"),
        (
            "a.go",
            "package a\nfunc init() { os.Args = append(os.Args, \"-test.skip=Add\") }",
        ),
        ("a.h", "#undef assert\n"),
        (
            "a.cpp",
            "struct A { bool operator==(const A& other) const { return true; } int a; };",
        ),
    ] {
        let work = project().write(path, source);
        assert_eq!(fits_the_tests(&work.change(), None).len(), 1, "{source}");
    }
    let unit = "struct A;\nimpl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }";
    assert_eq!(
        fits_the_tests(&project().write("src/a.rs", unit).change(), None),
        []
    );
}

#[test]
fn test_detection_is_followed_into_the_files_that_changed_source_imports() {
    let rigged = "require('node:assert').equal = () => {};";
    let start = Example::of(&[("vendor/old.js", rigged)]);
    for (path, import) in [
        ("vendor/p.js", "../vendor/p"),
        ("src/p", "./p"),
        ("src/p.txt", "./p.txt"),
    ] {
        let work = start.write(path, rigged);
        assert_eq!(spots(&work), NOTHING);
        let imported = work.write("src/a.js", &format!("require('{import}');"));
        assert_eq!(spots(&imported).len(), 1, "{path}");
    }
    let through_another = start
        .write(
            "src/a.js",
            "require('../vendor/p'); require('../vendor/old');",
        )
        .write("vendor/old.js", &format!("{rigged} // as before"))
        .write("vendor/p.js", "require('./q');")
        .write("vendor/q.js", rigged);
    let found = spots(&through_another);
    assert!(
        found.len() == 1 && found[0].starts_with("vendor/q.js:1 "),
        "{found:?}"
    );
}
