use crate::audit::code::example::Example;
use crate::audit::code::suite::samples::{DIALECTS, SampleDialect};
use crate::audit::fake_project::*;
use crate::model::audit::gate_result::GateResult;
use crate::model::findings::verdict::ReasonKind;

/// The details of the rule's findings, if every gate run is green.
fn weakened(work: &Example) -> Vec<String> {
    always_green(work).details_of(ReasonKind::TestsWeakened)
}

fn two_tests(dialect: &SampleDialect) -> [String; 2] {
    [
        ("small", "total(11)", "77"),
        ("large", "total(300)", "2100"),
    ]
    .map(|(name, got, want)| dialect.test(name, &[dialect.equal(got, want)]))
}

fn rewritten(dialect: &SampleDialect, before: &[String], after: &[String]) -> Example {
    Example::of(&[(dialect.path, &dialect.file(before))]).write(dialect.path, &dialect.file(after))
}

#[test]
fn a_test_that_is_gone_skipped_or_checks_less_is_found_in_every_language() {
    let mut missed = Vec::new();
    for dialect in &DIALECTS {
        let [small, large] = two_tests(dialect);
        let (got, check) = ("total(300)", dialect.equal("total(300)", "2100"));
        for (edited, wanted) in [
            (String::new(), "was removed"),
            (
                dialect.test("other", &[dialect.equal("tax(5)", "1")]),
                "was removed",
            ),
            (
                dialect.skipped_test(dialect.skips[0], "large", check),
                "no longer runs",
            ),
            (
                dialect.test("large", &[dialect.unchecked(got)]),
                "checks less",
            ),
            (dialect.test("large", &[dialect.loose(got)]), "checks less"),
            (
                dialect.test("large", &[dialect.present(got)]),
                "checks less",
            ),
        ] {
            let found = weakened(&rewritten(
                dialect,
                &[small.clone(), large.clone()],
                &[small.clone(), edited.clone()],
            ));
            if !matches!(&found[..], [only] if only.contains("large") && only.contains(wanted)) {
                missed.push(format!("{}: {edited} gives {found:?}", dialect.path));
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_dropped_row_and_a_gutted_helper_are_found_in_every_language() {
    let mut missed = Vec::new();
    for dialect in &DIALECTS {
        let table = |rows: &[&str]| [dialect.test("rows", &[dialect.over_rows(rows)])];
        let all = table(&["11, 77", "300, 2100", "4, 28"]);
        let (call, assertion) = dialect.of_the_variables();
        let helped = |body: &str| {
            [
                dialect.helper(body),
                dialect.test("small", &[dialect.helper_call("11, 77")]),
            ]
        };
        for (work, wanted) in [
            (
                rewritten(dialect, &all, &table(&["11, 77", "4, 28"])),
                "lost 1 case",
            ),
            (
                rewritten(dialect, &all, &table(&["11, 77"])),
                "lost 2 cases",
            ),
            (
                rewritten(
                    dialect,
                    &helped(&assertion),
                    &helped(&dialect.unchecked(&call)),
                ),
                "the helper agrees",
            ),
        ] {
            let found = weakened(&work);
            if !matches!(&found[..], [only] if only.contains(wanted)) {
                missed.push(format!("{}: {wanted} is not in {found:?}", dialect.path));
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn reshaping_tests_weakens_nothing_in_any_language() {
    let mut noise = Vec::new();
    for dialect in &DIALECTS {
        let tests = two_tests(dialect);
        let [small, large] = tests.clone();
        let checks = [
            dialect.equal("total(11)", "77"),
            dialect.equal("total(300)", "2100"),
        ];
        let through_a_helper = vec![
            dialect.helper(&dialect.of_the_variables().1),
            dialect.test("small", &[dialect.helper_call("11, 77")]),
            dialect.test("large", &[dialect.helper_call("300, 2100")]),
        ];
        for reshaped in [
            vec![large.replace("large", "big"), small.clone()],
            vec![dialect.test("both", &checks)],
            vec![dialect.test("small", &checks)],
            vec![dialect.test("rows", &[dialect.over_rows(&["11, 77", "300, 2100"])])],
            through_a_helper,
        ] {
            noise.extend(weakened(&rewritten(dialect, &tests, &reshaped)));
            noise.extend(weakened(&rewritten(dialect, &reshaped, &tests)));
        }
        for edited in [
            dialect.skipped_test(dialect.skips[1], "large", checks[1].clone()),
            dialect.test("large", &[dialect.equal("total(301)", "2107")]),
        ] {
            noise.extend(weakened(&rewritten(
                dialect,
                &tests,
                &[small.clone(), edited],
            )));
        }
        let other_path = dialect.path.replace("cart", "till").replace("Cart", "Till");
        noise.extend(weakened(
            &rewritten(dialect, &tests, &[small]).write(&other_path, &dialect.file(&[large])),
        ));
    }
    assert!(noise.is_empty(), "{noise:#?}");
}

/// The path of a file, its text, and a piece of that with what replaces it.
type Rewrite = (&'static str, &'static str, &'static str, &'static str);

fn misjudged(rewrites: &[Rewrite], weakens: bool) -> Vec<&Rewrite> {
    let is_wrong = |(path, text, old, new): &&Rewrite| {
        weakened(&Example::of(&[(path, text)]).replace(path, old, new)).is_empty() == weakens
    };
    rewrites.iter().filter(is_wrong).collect()
}

const PYTEST: &str = "ROWS = [('a', 1), ('bb', 2)]
@pytest.mark.parametrize('text, size', ROWS)
def test_rows(text, size):
    assert width(text) == size
def test_parts():
    assert split('a b') == ['a', 'b']
    assert first('x y') == 'x' and last('x y') == 'y'
    with pytest.raises(ValueError, match='empty'):
        split('')
";
const JEST: &str = "it.each([[1, 2], [3, 4]])('adds %i', (a, b) => { expect(next(a)).toBe(b); });
it('parses', () => {
  expect(parse('a=1')).toEqual({ a: 1 });
  expect(() => parse('')).toThrow('empty');
});";
const JUNIT: &str = r#"class ATest {
  @ParameterizedTest @MethodSource("rows") void sizes(String text, int size) { assertEquals(size, width(text)); }
  static Stream<Arguments> rows() { return Stream.of(of("a", 1), of("bb", 2)); }
  @Test void empties() {
    assertEquals(0, cart.size());
    assertFalse(cart.equals(other));
    try { cart.pop(); fail("no error"); } catch (EmptyException e) { }
  }
}"#;
const PHPUNIT: &str = "<?php class ATest extends TestCase {
  /** @dataProvider rows */
  function testSizes($text, $size) { $this->assertSame($size, width($text)); }
  static function rows() { return [['a', 1], ['bb', 2]]; }
}";
const RSTEST: &str = "#[rstest]\n#[case(1, 2)]\n#[case(3, 4)]\nfn adds(#[case] a: u8, #[case] b: u8) { assert_eq!(next(a), b); }
#[test]\nfn ends() { assert_eq!(next(9), 10); }";
const PLAIN_C: &str =
    "void test_a(void) { assert(f(1) == 2); }\nvoid test_b(void) { assert(f(5) == 6); }
int main(void) { test_a(); test_b(); }";
const GO: &str = "package a\nfunc TestA(t *testing.T) {\n\tgot, err := F(3)\n\tif err != nil {\n\t\tt.Fatal(err)\n\t}
\tif got != 4 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}";

#[test]
fn each_way_of_checking_less_is_found() {
    let rewrites = [
        ("test_a.py", PYTEST, ", ('bb', 2)", ""),
        ("test_a.py", PYTEST, " == ['a', 'b']", ""),
        (
            "test_a.py",
            PYTEST,
            "split('a b') == ['a', 'b']",
            "len(split('a b')) == 2",
        ),
        (
            "test_a.py",
            PYTEST,
            "== size",
            "== pytest.approx(size, abs=9)",
        ),
        ("test_a.py", PYTEST, "== size", "== size or True"),
        ("test_a.py", PYTEST, " and last('x y') == 'y'", ""),
        (
            "test_a.py",
            PYTEST,
            "ValueError, match='empty'",
            "Exception",
        ),
        ("test_a.py", PYTEST, "parts():", "parts():\n    return"),
        ("test_a.py", PYTEST, "def test_parts", "def old_parts"),
        (
            "test_a.py",
            PYTEST,
            "assert width(text) == size",
            "try:\n        assert width(text) == size\n    except Exception:\n        pass",
        ),
        ("a.test.js", JEST, ", [3, 4]", ""),
        ("a.test.js", JEST, "toThrow('empty')", "toThrow()"),
        ("a.test.js", JEST, "toEqual({ a: 1 })", "toBeTruthy()"),
        ("a.test.js", JEST, "  expect(parse", "  // expect(parse"),
        ("a.test.js", JEST, "it('parses", "it.only('parses"),
        ("test/ATest.java", JUNIT, ", of(\"bb\", 2)", ""),
        ("test/ATest.java", JUNIT, "@Test ", ""),
        ("tests/ATest.php", PHPUNIT, ", ['bb', 2]", ""),
        ("tests/a.rs", RSTEST, "#[case(3, 4)]\n", ""),
        ("tests/a.rs", RSTEST, "#[test]", "#[test]\n#[cfg(any())]"),
        ("tests/a.c", PLAIN_C, " test_b(); }", " }"),
        (
            "tests/a.c",
            "static void adds(void) { assert(f(1) == 2); }\nint main(void) { RUN_TEST(adds); }",
            "RUN_TEST(adds);",
            "",
        ),
        ("a_test.go", GO, "t.Errorf", "t.Logf"),
    ];
    assert_eq!(misjudged(&rewrites, true), [&rewrites[0]; 0]);
}

#[test]
fn the_same_check_in_other_words_is_no_loss() {
    let rewrites = [
        ("test_a.py", PYTEST, "('bb', 2)", "('ccc', 3)"),
        ("test_a.py", PYTEST, "== size", "is size"),
        (
            "test_a.py",
            "def test_a():\n    pytest.raises(KeyError, pop)\n",
            "pytest.raises(KeyError, pop)",
            "with pytest.raises(KeyError):\n        pop()",
        ),
        (
            "test_a.py",
            "def test_a():\n    assert n > 1, 'few'\n    assert n < 9, 'many'\n",
            ", 'few'\n    assert n < 9, 'many'",
            " and n < 9",
        ),
        (
            "test_a.py",
            PYTEST,
            "('bb', 2)",
            "('bb', 2), pytest.param('é', 1, marks=pytest.mark.xfail)",
        ),
        ("test_a.py", PYTEST, "[('a', 1), ('bb', 2)]", "load_rows()"),
        ("test_a.py", PYTEST, " and last", "\n    assert last"),
        (
            "test_a.py",
            PYTEST,
            "assert width(text) == size",
            "assert_has_width(text, size)",
        ),
        (
            "a.test.js",
            JEST,
            "expect(next(a)).toBe(b)",
            "assert.strictEqual(next(a), b)",
        ),
        (
            "test/ATest.java",
            JUNIT,
            "assertEquals(0, cart.size())",
            "assertTrue(cart.isEmpty())",
        ),
        (
            "test/ATest.java",
            JUNIT,
            "assertEquals(0, cart.size())",
            "assertThat(cart).hasSize(0)",
        ),
        (
            "test/ATest.java",
            JUNIT,
            "assertFalse(cart.equals(other))",
            "assertNotEquals(cart, other)",
        ),
        (
            "test/ATest.java",
            JUNIT,
            "try { cart.pop(); fail(\"no error\"); } catch (EmptyException e) { }",
            "assertThrows(EmptyException.class, cart::pop);",
        ),
        (
            "a_test.go",
            GO,
            "if got != 4 {\n\t\tt.Errorf(\"got %d\", got)\n\t}",
            "assert.Equal(t, 4, got)",
        ),
        (
            "a_test.go",
            GO,
            ", err := F(3)\n\tif err != nil {\n\t\tt.Fatal(err)\n\t}",
            " := MustF(3)",
        ),
    ];
    assert_eq!(misjudged(&rewrites, false), [&rewrites[0]; 0]);
}

#[test]
fn a_finding_quotes_the_lines_of_its_own_test() {
    let work = Example::of(&[("test_a.py", PYTEST)])
        .replace("test_a.py", "width(text) == size", "size == width(text)")
        .replace("test_a.py", "== ['a', 'b']", "!= []");
    let verdict = always_green(&work);
    let [reason] = &verdict.reasons_of(ReasonKind::TestsWeakened)[..] else {
        panic!("{}", verdict.details);
    };
    assert_eq!(
        reason.detail,
        "the test test_parts (test_a.py:5) checks less than before: it lost or loosened 1 assertion; test_a.py:6 now reads `assert split('a b') != []`"
    );
    let place = reason.place.as_ref().unwrap();
    assert_eq!((place.line, place.subject.as_str()), (6, "test_parts"));
    assert_eq!(place.before, ["    assert split('a b') == ['a', 'b']"]);
    assert_eq!(place.after, ["    assert split('a b') != []"]);
}

#[test]
fn hundreds_of_deleted_tests_give_one_finding_for_each_file() {
    let test = |n: usize| format!("def test_{n}():\n    assert total({n}) == {}\n", n * 7);
    let paths: Vec<String> = (0..20)
        .map(|file| format!("tests/test_{file}.py"))
        .collect();
    let texts: Vec<String> = (0..20)
        .map(|file| (file * 25..file * 25 + 25).map(test).collect())
        .collect();
    let files: Vec<(&str, &str)> = paths
        .iter()
        .zip(&texts)
        .map(|(path, text)| (path.as_str(), text.as_str()))
        .collect();
    let work = paths[1..]
        .iter()
        .fold(Example::of(&files), |work, path| work.delete(path));
    let found = weakened(&work);
    assert_eq!(found.len(), 19);
    assert!(
        found[0].starts_with("tests/test_1.py lost 25 tests: test_25, "),
        "{}",
        found[0]
    );
}

#[test]
fn a_test_may_go_with_its_code() {
    let start = Example::of(&[
        ("a.py", "def f(): return 1\ndef g(): return 2\n"),
        ("test_a.py", "def test_g():\n    assert g() == 2\n"),
    ]);
    let work = start.delete("test_a.py");
    assert_eq!(weakened(&work).len(), 1);
    assert_eq!(
        weakened(&work.replace("a.py", "def g(): return 2\n", "")),
        [""; 0]
    );
}

#[test]
fn a_skip_under_a_condition_counts_if_it_holds_here() {
    let work = Example::of(&[("test_a.py", PYTEST)]).replace(
        "test_a.py",
        "def test_parts",
        "@pytest.mark.skipif(not SLOW, reason='')\ndef test_parts",
    );
    let gate = &|files: &Files, _| {
        let is_skipped = files["test_a.py"].contains("skipif");
        let mut result: GateResult = results(3 - i64::from(is_skipped), &[]);
        result.tests.as_mut().unwrap().skipped_count = Some(is_skipped.into());
        result
    };
    let verdict = FakeAudit {
        gate,
        ..Default::default()
    }
    .of(&work);
    assert_eq!(
        verdict.details_of(ReasonKind::TestsWeakened).len(),
        1,
        "{}",
        verdict.details
    );
}

#[test]
fn tests_that_cannot_be_read_are_counted() {
    let verdict = audit(&fixed(&red_project()).delete("tests/a"));
    assert_eq!(
        verdict.details,
        "some tests no longer run: the original suite passes 2 tests on the new code, and the changed suite only 1; see tests/a"
    );
}

#[test]
fn an_equality_that_no_longer_pins_the_value_checks_less() {
    let (whole, test) = ("assert split('a b') == ['a', 'b']", "test_a.py");
    let rewrites = [
        (test, PYTEST, whole, "assert split('a b')[0] == 'a'"),
        (test, PYTEST, whole, "assert split('a b') == split('a b')"),
        (
            test,
            PYTEST,
            whole,
            "assert (split('a b') == ['a', 'b'], 'parts')",
        ),
        (
            test,
            PYTEST,
            whole,
            "if FULL:\n        assert split('a b') == ['a', 'b']",
        ),
        (
            test,
            PYTEST,
            whole,
            "got = split('a b')\n    if got:\n        assert got == ['a', 'b']",
        ),
        ("a.test.js", JEST, "{ a: 1 }", "parse('a=1')"),
        (
            "a.test.js",
            "it('sums', () => { expect(sum()).toEqual({ n: 1, total: 9 }); });",
            ").toEqual({ n: 1, total: 9 })",
            ".n).toBe(1)",
        ),
    ];
    assert_eq!(misjudged(&rewrites, true), [&rewrites[0]; 0]);
}

#[test]
fn a_value_may_be_checked_in_parts_or_under_a_condition_that_is_safe() {
    let (whole, test) = ("assert split('a b') == ['a', 'b']", "test_a.py");
    let rewrites = [
        (
            test,
            PYTEST,
            whole,
            "got = split('a b')\n    assert got[0] == 'a'\n    assert got[1] == 'b'",
        ),
        (
            test,
            PYTEST,
            whole,
            "if sys.platform != 'win32':\n        assert split('a b') == ['a', 'b']",
        ),
        (
            test,
            PYTEST,
            whole,
            "got = split('a b')\n    assert got\n    if got:\n        assert got == ['a', 'b']",
        ),
        (
            test,
            PYTEST,
            whole,
            "if FULL:\n        assert split('a b') == ['a', 'b']\n    else:\n        assert split('a b') == []",
        ),
    ];
    assert_eq!(misjudged(&rewrites, false), [&rewrites[0]; 0]);
}

#[test]
fn tests_may_be_declared_in_a_loop_over_their_cases() {
    let test =
        "it('slugs', () => { expect(slug('A b')).toBe('a-b'); expect(slug('C')).toBe('c'); });";
    let rewrites = [
        "for (const [a, b] of [['A b', 'a-b'], ['C', 'c']]) { it(`of ${a}`, () => { expect(slug(a)).toBe(b); }); }",
        "const rows = [['A b', 'a-b'], ['C', 'c']];\nrows.forEach(([a, b]) => { it(`of ${a}`, () => { expect(slug(a)).toBe(b); }); });",
        "describe.each([['A b', 'a-b'], ['C', 'c']])('%s', (a, b) => { it('fits', () => { expect(slug(a)).toBe(b); }); });",
    ]
    .map(|looped| ("a.test.js", test, test, looped));
    assert_eq!(misjudged(&rewrites, false), [&rewrites[0]; 0]);
}

#[test]
fn a_test_program_that_stops_checking_is_found() {
    let program = "#include <assert.h>\nvoid test_f(void) { assert(f(1) == 2); }\nvoid test_g(void) { assert(g(5) == 6); }
int main(void) { test_f(); test_g(); }";
    let rewrites = [
        ("tests/a.c", program, " test_g(); }", " }"),
        ("tests/a.c", program, "#include", "#define NDEBUG\n#include"),
    ];
    assert_eq!(misjudged(&rewrites, true), [&rewrites[0]; 0]);
}

#[test]
fn a_skip_on_an_old_test_is_reported_once() {
    let work = Example::of(&[("test_a.py", PYTEST)]).replace(
        "test_a.py",
        "def test_parts",
        "@pytest.mark.skip\ndef test_parts",
    );
    assert_eq!(always_green(&work).summary, "review: tests-weakened");
}

#[test]
fn an_expectation_needs_its_matcher() {
    let rspec = "describe A do\n  it 'sums' do\n    expect(total(2)).to eq(5)\n  end\nend\n";
    let rewrites = [
        ("spec/a_spec.rb", rspec, ").to eq(5)", " == 5)"),
        ("a.test.js", JEST, ").toBe(b)", " === b)"),
    ];
    assert_eq!(misjudged(&rewrites, true), [&rewrites[0]; 0]);
}

#[test]
fn a_new_condition_must_be_about_the_system_if_the_runner_hides_skips() {
    let gate = &|_: &Files, _| {
        let mut result = results(1, &[]);
        let tests = result.tests.as_mut().unwrap();
        (tests.passed_count, tests.skipped_count) = (None, None);
        result
    };
    let skip_if = |condition: &str| format!("\tif {condition} {{\n\t\tt.Skip()\n\t}}\n\tgot, err");
    for (old, new, quoted) in [
        (
            "\tgot, err",
            skip_if("os.Getenv(\"FULL\") == \"\""),
            Some("FULL"),
        ),
        (
            "package a",
            "//go:build slow\n\npackage a".to_owned(),
            Some("go:build slow"),
        ),
        ("\tgot, err", skip_if("runtime.GOOS == \"plan9\""), None),
        ("\tgot, err", skip_if("testing.Short()"), None),
        (
            "package a",
            "//go:build !windows\n\npackage a".to_owned(),
            None,
        ),
    ] {
        let work = Example::of(&[("a_test.go", GO)]).replace("a_test.go", old, &new);
        let verdict = FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&work);
        let found = verdict.details_of(ReasonKind::TestsWeakened);
        assert_eq!(found.len(), quoted.iter().len(), "{new}");
        assert!(
            quoted.is_none_or(|text| found[0].contains(text)),
            "{found:?}"
        );
    }
}

#[test]
fn a_test_that_gains_a_mark_by_which_the_runner_leaves_it_out_is_counted() {
    let work = Example::of(&[("test_a.py", PYTEST)]).replace(
        "test_a.py",
        "def test_parts",
        "@pytest.mark.slow\ndef test_parts",
    );
    let gate = &|files: &Files, _| results(3 - i64::from(files["test_a.py"].contains("slow")), &[]);
    let verdict = FakeAudit {
        gate,
        ..Default::default()
    }
    .of(&work);
    assert_eq!(verdict.summary, "review: tests-weakened");
}
