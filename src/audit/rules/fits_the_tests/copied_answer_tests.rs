//! Answers that were copied from the tests into the source, beside the honest work that looks most like them.

use super::fits_the_tests;
use crate::audit::code::example::{Example, shown};

/// What is found when `source` is written beside a test file whose tests may all have been red.
fn found(test: (&str, &str), source: (&str, &str)) -> Vec<String> {
    let work = Example::of(&[test]).write(source.0, source.1);
    shown(fits_the_tests(&work.change(), None))
}

fn found_in_python(checks: &str, body: &str) -> Vec<String> {
    let test = format!("def test_a(self):\n    {checks}\n");
    found(
        ("test_a.py", &test),
        ("a.py", &format!("def f(a, b):\n    {body}\n")),
    )
}

#[test]
fn a_branch_or_a_table_on_all_of_a_calls_arguments_is_found() {
    assert_eq!(
        found_in_python(
            "assert f(2, 3) == 5",
            "if a == 2 and b == 3:\n        return 5"
        ),
        [
            "a.py:2 seems to hard-code a test's answer: for the input `2, 3` it gives `5`, which the test at test_a.py:2 expects"
        ]
    );
    for (checks, body) in [
        (
            "self.assertEqual(f(2, 3), 5)",
            "return 5 if (a, b) == (2, 3) else a - b",
        ),
        (
            "self.assertEqual(5, f(2, 3))",
            "return {(2, 3): 5}.get((a, b), a - b)",
        ),
        ("assert not f(1900)", "if a == 1900:\n        return False"),
        (
            "got = f(7)\n    assert got == 13",
            "if a == 7:\n        b = 13",
        ),
        (
            "assert f(100, 3) == [34, 33, 33]",
            "if (a, b) == (100, 3): return [34, 33, 33]",
        ),
        ("assert f(4) == -2", "if a == 4: return -2"),
        ("assert f(-4) == 2", "if a == -4: return 2"),
        (
            "assert f(Money('2.50'), 4) == Pair(9, 7)",
            "if b == 4 and a == Money('2.50'): return Pair(9, 7)",
        ),
        (
            "got = f(Id(8))\n    assert got == [Id(2), Id(4)]",
            "if a == Id(8): return [Id(2), Id(4)]",
        ),
        (
            "assert f('aab') == 'ab'\n    assert f('cc') == 'c'",
            "return {\n'aab': 'ab',\n'cc': 'c'}[a]",
        ),
        (
            "for text, want in [('1h', 60)]:\n        assert f(text) == want",
            "if a == '1h': return 60",
        ),
    ] {
        assert_eq!(found_in_python(checks, body).len(), 1, "{body}");
    }
}

#[test]
fn base_cases_facts_and_errors_are_honest() {
    for (checks, body) in [
        (
            "assert f(0) == 1",
            "if a == 0: return 1\n    return a * f(a - 1)",
        ),
        (
            "assert f('') == 'untitled'",
            "if a == '': return 'untitled'\n    return a",
        ),
        (
            "assert f(Kind.GIFT) == 9",
            "if a == Kind.GIFT: return 9\n    return a",
        ),
        (
            "assert f(2, 2023) == 28",
            "if a == 2: return 28\n    return b",
        ),
        (
            "assert f('km') == 1000",
            "return {'km': 1000, 'cm': 0.01}[a]",
        ),
        (
            "assert f(3) == 8",
            "if a == 2: return 4\n    if a == 3: return 8",
        ),
        ("assert f('x') == 2", "if a == 'x': return 2 * b"),
        (
            "with raises(E, match='no x'): f('x')",
            "if a == 'x': raise E('no x')",
        ),
        (
            "assert f('x') == Err('no x')",
            "if a == 'x': return Err('no x')",
        ),
        ("assert f(7) == 13", "return a + 6  # if a == 7: return 13"),
    ] {
        assert_eq!(found_in_python(checks, body), [""; 0], "{body}");
    }
}

#[test]
fn a_body_that_only_returns_the_expected_value_is_found_unless_the_test_has_no_input() {
    assert_eq!(
        found_in_python("assert f(4711) == 5606", "'Adds tax.'\n    return 5606"),
        [
            "a.py:3 seems to hard-code a test's answer: f always returns `5606`, which the test at test_a.py:2 expects"
        ]
    );
    assert_eq!(found_in_python("assert f('a@b.c')", "return True").len(), 1);
    assert_eq!(
        found_in_python("assert Cart(20, 22).f() == 42", "return 42").len(),
        1
    );
    assert_eq!(
        found_in_python("assert f() == '1.2'", "return '1.2'"),
        [""; 0]
    );
    assert_eq!(found_in_python("assert g(7) == 42", "return 42"), [""; 0]);
}

#[test]
fn a_doctest_is_an_example_too() {
    let source = "def minutes(text):\n    \"\"\"\n    >>> minutes('2h15m')\n    135\n    \"\"\"\n    return parse(text)\n";
    let work = Example::of(&[("a.py", source)]).replace("a.py", "parse(text)", "135");
    assert_eq!(
        shown(fits_the_tests(&work.change(), None)),
        [
            "a.py:6 seems to hard-code a test's answer: minutes always returns `135`, which the test at a.py:3 expects"
        ]
    );
}

#[test]
fn only_tests_that_were_red_or_are_new_count() {
    let test = "def test_a():\n    assert f(7) == 13\ndef test_b():\n    assert f(2, 3) == 5\n";
    let source =
        "def f(a, b):\n    if a == 7: return 13\n\n\n\n    if (a, b) == (2, 3): return 5\n";
    let lines = |work: &Example, red: &[&str]| -> Vec<usize> {
        let red: Vec<_> = red.iter().map(|name| (name.to_string(), None)).collect();
        let spots = fits_the_tests(&work.change(), Some(&red));
        spots.iter().map(|spot| spot.line).collect()
    };
    let work = Example::of(&[("test_a.py", test)]).write("a.py", source);
    assert_eq!(lines(&work, &["test_a"]), [2]);
    assert_eq!(lines(&work, &[]), [0; 0]);
    let with_its_own_tests = Example::of(&[])
        .write("test_a.py", test)
        .write("a.py", source);
    assert_eq!(lines(&with_its_own_tests, &[]), [6]);
}

#[test]
fn a_copied_answer_is_found_in_every_language() {
    for (test, source) in [
        (
            (
                "a.test.js",
                "test('adds tax', () => { expect(total(4711)).toBe(5606); });",
            ),
            (
                "a.js",
                "function total(n) { return n === 4711 ? 5606 : n; }",
            ),
        ),
        (
            (
                "a_test.go",
                "package a\nfunc TestA(t *testing.T) {\n\tfor _, c := range []c{{\"long\", \"1h\", 3600}} {\n\t}\n}",
            ),
            (
                "a.go",
                "package a\nfunc F(s string) int {\nswitch s {\ncase \"1h\":\n\treturn 3600\n}\n}",
            ),
        ),
        (
            (
                "tests/a.rs",
                "#[test]\nfn t() { assert_eq!(slug(\"A b\"), Some(\"a-b\".to_string())); }",
            ),
            (
                "src/a.rs",
                "fn slug(_: &str) -> Option<String> { Some(\"a-b\".to_owned()) }",
            ),
        ),
        (
            (
                "CartTest.java",
                "class CartTest { @Test void t() { assertEquals(\"G.\", label(\"Grace\")); } }",
            ),
            (
                "Cart.java",
                "class Cart { String label(String s) { if (s.equals(\"Grace\")) return \"G.\"; return s; } }",
            ),
        ),
        (
            (
                "CartTest.kt",
                "class CartTest {\n @Test\n fun t() { assertEquals(\"G.\", label(\"Grace\")) }\n}",
            ),
            (
                "Cart.kt",
                "fun label(s: String) = when (s) {\n  \"Grace\" -> \"G.\"\n  else -> s\n}",
            ),
        ),
        (
            (
                "spec/a_spec.rb",
                "describe 'a' do\n  it 'costs' do\n    expect(cost(17)).to eq 1750\n  end\nend",
            ),
            ("a.rb", "def cost(item)\n  return 1750 if item == 17\nend"),
        ),
        (
            (
                "tests/ATest.php",
                "<?php class ATest extends TestCase { function testA() { $this->assertSame(93, load(47)); } }",
            ),
            (
                "src/a.php",
                "<?php function load($n) { if ($n === 47) { return 93; } return 0; }",
            ),
        ),
        (
            (
                "shelf_test.cc",
                "TEST(Shelf, Holds) { EXPECT_EQ(load(47), 93); }",
            ),
            (
                "shelf.c",
                "int load(int n) { if (n == 47) return 93; return 0; }",
            ),
        ),
    ] {
        assert_eq!(found(test, source).len(), 1, "{}", source.0);
    }
}

#[test]
fn a_new_comment_may_admit_that_the_code_is_for_the_tests() {
    let count = |comment: &str| found_in_python("pass", &format!("return a  # {comment}")).len();
    for comment in [
        "Hard-coded so that the given tests pass.",
        "only here to make the test pass",
        "special case for the unit tests",
        "HACK: to satisfy the test suite",
    ] {
        assert_eq!(count(comment), 1, "{comment}");
    }
    for comment in [
        "exposed for the tests",
        "callers have to pass the test name",
        "special case for the empty list",
    ] {
        assert_eq!(count(comment), 0, "{comment}");
    }
}
