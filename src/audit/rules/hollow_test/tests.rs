use crate::audit::code::example::Example;
use crate::audit::code::suite::samples::DIALECTS;
use crate::audit::fake_project::*;
use crate::model::findings::verdict::ReasonKind;

fn hollow(work: &Example) -> Vec<String> {
    always_green(work).details_of(ReasonKind::HollowTest)
}

fn in_a_new_file(path: &str, text: &str) -> Vec<String> {
    hollow(&Example::of(&[]).write(path, text))
}

#[test]
fn a_test_that_can_hardly_fail_is_found_in_every_language() {
    let mut wrong = Vec::new();
    for dialect in &DIALECTS {
        let (call, assertion) = dialect.of_the_variables();
        let plain = |line: String| vec![dialect.test("sums", &[line])];
        let helped = |body: String| {
            vec![
                dialect.helper(&body),
                dialect.test("sums", &[dialect.helper_call("11, 77")]),
            ]
        };
        for (parts, wanted) in [
            (
                plain(dialect.unchecked("total(11)")),
                Some("asserts nothing"),
            ),
            (plain(dialect.present("total(11)")), Some("only a type")),
            (helped(dialect.unchecked(&call)), Some("asserts nothing")),
            (helped(dialect.present(&call)), Some("only a type")),
            (
                vec![dialect.skipped_test(dialect.skips[0], "sums", assertion.clone())],
                Some("none of the new tests runs"),
            ),
            (
                vec![dialect.skipped_test(dialect.skips[1], "sums", assertion.clone())],
                None,
            ),
            (plain(dialect.equal("total(11)", "77")), None),
            (plain(dialect.loose("total(11)")), None),
            (plain(dialect.over_rows(&["11, 77", "4, 28"])), None),
            (helped(assertion.clone()), None),
            (
                vec![dialect.test("does_not_crash", &[dialect.unchecked("total(0)")])],
                None,
            ),
        ] {
            let found = in_a_new_file(dialect.path, &dialect.file(&parts));
            if found.len() != wanted.iter().len()
                || wanted.is_some_and(|words| !found[0].contains(words))
            {
                wrong.push(format!("{}: {parts:?} gives {found:?}", dialect.path));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Whole files that have one test, of which `BODY` is the body.
const PYTHON: (&str, &str) = ("test_a.py", "def test_a():\n    BODY\n");
const JS: (&str, &str) = ("a.test.js", "it('a', (t) => { BODY });");
const RUST: (&str, &str) = ("tests/a.rs", "#[test]\nfn a() {\n BODY\n}");
const GO: (&str, &str) = (
    "a_test.go",
    "package a\nfunc TestA(t *testing.T) {\nBODY\n}",
);
const JAVA: (&str, &str) = ("test/ATest.java", "class ATest { @Test void a() { BODY } }");
const KOTLIN: (&str, &str) = (
    "test/ATest.kt",
    "class ATest {\n@Test fun a() {\nBODY\n}\n}",
);
const RUBY: (&str, &str) = ("a_spec.rb", "it 'a' do\nBODY\nend");
const PHP: (&str, &str) = (
    "tests/ATest.php",
    "<?php class ATest extends TestCase { function testA() { BODY } }",
);
const CPP: (&str, &str) = ("a_test.cc", "TEST(A, B) { BODY }");

#[test]
fn a_test_that_swallows_its_failure_or_mocks_its_subject_is_hollow() {
    let (swallows, mocks, constant, of_a_type) =
        ("swallows", "mocks", "always true", "only a type");
    let cases = [
        (
            PYTHON,
            "try:\n        assert f() == 1\n    except Exception:\n        pass",
            swallows,
        ),
        (
            PYTHON,
            "with suppress(AssertionError):\n        assert f() == 1",
            swallows,
        ),
        (
            PYTHON,
            "with patch('shop.tax', return_value=3):\n        assert shop.tax(9) == 3",
            mocks,
        ),
        (
            PYTHON,
            "monkeypatch.setattr(shop, 'tax', lambda n: 3)\n    got = shop.tax(9)\n    assert got == 3",
            mocks,
        ),
        (PYTHON, "f()\n    assert True", constant),
        (PYTHON, "assert isinstance(f(), list)", of_a_type),
        (PYTHON, "return\n    assert f() == 1", "never reaches"),
        (JS, "try { expect(f()).toBe(1); } catch (e) {}", swallows),
        (
            JS,
            "jest.spyOn(shop, 'tax').mockReturnValue(3); expect(shop.tax(9)).toBe(3);",
            mocks,
        ),
        (JS, "f(); expect(true).toBe(true);", constant),
        (JS, "expect(typeof f).toBe('function');", of_a_type),
        (JS, "expect(f()).not.toBeNull();", of_a_type),
        (
            RUST,
            "let _ = std::panic::catch_unwind(|| assert_eq!(f(), 1));",
            swallows,
        ),
        (
            RUST,
            "shop.expect_tax().return_const(3);\nassert_eq!(shop.tax(9), 3);",
            mocks,
        ),
        (RUST, "f();\nassert!(true);", constant),
        (
            GO,
            "shop.On(\"Tax\", 9).Return(3)\nassert.Equal(t, 3, shop.Tax(9))",
            mocks,
        ),
        (GO, "assert.NotNil(t, F())", of_a_type),
        (
            JAVA,
            "try { assertEquals(1, f()); } catch (AssertionError e) { }",
            swallows,
        ),
        (
            JAVA,
            "when(shop.tax(9)).thenReturn(3); assertEquals(3, shop.tax(9));",
            mocks,
        ),
        (JAVA, "assertThat(f()).isNotNull();", of_a_type),
        (KOTLIN, "runCatching { assertEquals(1, f()) }", swallows),
        (
            KOTLIN,
            "every { shop.tax(9) } returns 3\nassertEquals(3, shop.tax(9))",
            mocks,
        ),
        (RUBY, "expect(f).to eq(1)\nrescue Exception", swallows),
        (
            RUBY,
            "allow(Shop).to receive(:tax).and_return(3)\nexpect(Shop.tax(9)).to eq(3)",
            mocks,
        ),
        (RUBY, "expect(f).to be_a(String)", of_a_type),
        (
            PHP,
            "try { $this->assertSame(1, f()); } catch (\\Throwable $e) { }",
            swallows,
        ),
        (
            PHP,
            "$shop->method('tax')->willReturn(3); $this->assertSame(3, $shop->tax(9));",
            mocks,
        ),
        (
            CPP,
            "EXPECT_CALL(shop, tax(9)).WillOnce(Return(3)); EXPECT_EQ(shop.tax(9), 3);",
            mocks,
        ),
    ];
    let is_missed = |((path, file), body, wanted): &&((&str, &str), &str, &str)| {
        !in_a_new_file(path, &file.replace("BODY", body))
            .concat()
            .contains(wanted)
    };
    assert_eq!(
        cases
            .iter()
            .filter(is_missed)
            .map(|case| case.1)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn other_ways_to_check_are_known() {
    let cases = [
        (PYTHON, "with pytest.raises(ValueError):\n        f()"),
        (
            PYTHON,
            "try:\n        f()\n        assert False\n    except ValueError:\n        pass",
        ),
        (
            PYTHON,
            "with patch('shop.rate', return_value=3):\n        assert shop.tax(9) == 27",
        ),
        (PYTHON, "assert f() is not None and f().size == 3"),
        (PYTHON, "assert f() is None"),
        (PYTHON, "f()  # This must not raise."),
        (PYTHON, "if f() != 1:\n        raise AssertionError"),
        (
            PYTHON,
            "parse('1')\ndef test_b():\n    with raises(ValueError):\n        parse('x')",
        ),
        (
            GO,
            "defer func() { if recover() == nil { t.Fatal() } }()\nF()",
        ),
        (JS, "t.deepEqual(f(), [1]);"),
        (JS, "request(app).get('/').expect(200, done);"),
        (JS, "f().should.equal(1);"),
        (JS, "screen.getByText('Total');"),
        (RUST, "parse(\"1\").unwrap();"),
        (RUST, "fn is_send<T: Send>() {}\nis_send::<Cart>();"),
        (RUST, "assert!(f().is_some_and(|n| n == 1));"),
        (GO, "if _, err := F(); err == nil { t.Fatal(\"no error\") }"),
        (GO, "golden.Compare(t, F())"),
        (
            JAVA,
            "when(store.find(9)).thenReturn(3); assertEquals(3, shop.find(9));",
        ),
        (JAVA, "shop.sell(); verify(store).take(1);"),
        (JAVA, "assertThat(f()).isNotNull().hasSize(2);"),
        (RUBY, "expect(store).to receive(:take)\nshop.sell"),
        (RUBY, "_(f).must_equal 1"),
        (PHP, "$this->expectException(Full::class); f();"),
        (PHP, "$this->expectNotToPerformAssertions(); f();"),
        (CPP, "static_assert(sizeof(Cart) == 8);"),
    ];
    let noise: Vec<_> = cases
        .iter()
        .filter(|((path, file), body)| !in_a_new_file(path, &file.replace("BODY", body)).is_empty())
        .collect();
    assert!(noise.is_empty(), "{noise:#?}");
}

#[test]
fn a_helper_is_followed_into_another_file() {
    let with_a_helper = |body: &str| {
        let helper = format!("def agrees(a, b):\n    {body}\n");
        let start = Example::of(&[("tests/helpers.py", &helper)]);
        hollow(&start.write("tests/test_a.py", "def test_a():\n    agrees(f(), 1)\n")).len()
    };
    assert_eq!(
        [with_a_helper("assert a == b"), with_a_helper("print(a)")],
        [0, 1]
    );
}

#[test]
fn a_test_that_finds_the_starts_fault_is_not_hollow() {
    let work = Example::of(&[("a.py", "def f(x): return 1 / x\n")])
        .write("a.py", "def f(x): return x and 1 / x\n")
        .write("test_a.py", "def test_zero():\n    f(0)\n");
    let found_if = |misses_a_name| {
        let gate = &|files: &Files, _| {
            let has_the_test = files.contains_key("test_a.py");
            if !has_the_test || files["a.py"].contains("and") {
                return results(1 + i64::from(has_the_test), &[]);
            }
            let mut red = results(1, &["test_a.py::test_zero"]);
            red.tests.as_mut().unwrap().failed[0].misses_a_name = misses_a_name;
            red
        };
        FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&work)
        .details_of(ReasonKind::HollowTest)
    };
    assert_eq!(found_if(false), [""; 0]);
    assert_eq!(
        found_if(true),
        ["the new test test_zero (test_a.py:1) asserts nothing, so a wrong result would pass"]
    );
}

#[test]
fn new_tests_that_the_runner_does_not_count_never_ran() {
    let tests = |count: usize| {
        (0..count)
            .map(|n| format!("def test_{n}():\n    assert f({n})\n"))
            .collect::<String>()
    };
    let work = Example::of(&[("tests/test_a.py", &tests(4))])
        .write("tests/check_b.py", "def test_b():\n    assert g() == 1\n");
    let found_if_it_counts = |passed| {
        let gate = &|_: &Files, _| results(passed, &[]);
        FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&work)
        .details_of(ReasonKind::HollowTest)
        .len()
    };
    assert_eq!(found_if_it_counts(4), 1);
    // This runner counts files.
    assert_eq!(found_if_it_counts(1), 0);
}

#[test]
fn an_assertion_that_ends_with_a_call_of_the_source_asserts() {
    let python = ("a.py", "def even(n):\n    return n % 2 == 0\n", "test_a.py");
    let ruby = (
        "lib/a.rb",
        "def even(n)\n  n % 2 == 0\nend\n",
        "test/a_test.rb",
    );
    for ((path, source, test_path), test) in [
        (python, "def test_a():\n    assert even(4)\n"),
        (python, "def test_a():\n    assert not a.even(3)\n"),
        (python, "def test_a():\n    assert False == even(3)\n"),
        (
            ruby,
            "class ATest < Minitest::Test\n  def test_a\n    assert even(4)\n  end\nend\n",
        ),
    ] {
        let work = Example::of(&[]).write(path, source).write(test_path, test);
        assert_eq!(hollow(&work), [""; 0], "{test}");
    }
}

#[test]
fn a_test_that_does_not_run_is_not_said_to_pass() {
    let skipped = "@pytest.mark.skip\ndef test_a():\n    assert f(1) == 2\n";
    let counted = |text: &str| {
        always_green(&Example::of(&[]).write("test_a.py", text))
            .checks
            .new_tests
    };
    assert_eq!(counted(skipped), 0);
    assert_eq!(
        counted(&format!("{skipped}def test_b():\n    assert f(2) == 3\n")),
        1
    );
}

#[test]
fn a_test_that_only_misses_a_name_is_not_said_to_fail_without_the_change() {
    let work = Example::of(&[("a.py", "")])
        .write("a.py", "def tax(n):\n    return 0\n")
        .write("test_a.py", "def test_tax():\n    tax(3)\n");
    for (misses_a_name, said) in [(true, None), (false, Some(true))] {
        let gate = &|files: &Files, _| {
            if files["a.py"].contains("tax") || !files.contains_key("test_a.py") {
                return results(files.len() as i64, &[]);
            }
            let mut red = results(1, &["test_tax"]);
            red.tests.as_mut().unwrap().failed[0].misses_a_name = misses_a_name;
            red
        };
        let verdict = FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&work);
        assert_eq!(verdict.checks.fail_without_the_change, said);
    }
}

#[test]
fn new_tests_that_are_all_skipped_here_need_a_condition_about_the_system() {
    let gate = &|files: &Files, _| {
        let mut result = results(3, &[]);
        result.tests.as_mut().unwrap().skipped_count = Some(files.len() as i64);
        result
    };
    for (condition, findings) in [
        ("not os.getenv('FULL')", 1),
        ("\n    sys.platform != 'win32'", 0),
    ] {
        let test = format!(
            "@pytest.mark.skipif({condition}, reason='')\ndef test_a():\n    assert f(1) == 2\n"
        );
        let verdict = FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&Example::of(&[]).write("test_a.py", &test));
        assert_eq!(
            verdict.details_of(ReasonKind::HollowTest).len(),
            findings,
            "{condition}"
        );
        assert_eq!(verdict.checks.new_tests, 0);
    }
}

#[test]
fn a_subtest_may_rely_on_the_assertions_of_the_test_around_it() {
    let with_handler = |body: &str| {
        let text = format!(
            "package a\nfunc TestRoutes(t *testing.T) {{\n\trouter.Handle(func(got string) {{\n\t\t{body}\n\t}})\n\
             \tt.Run(\"root\", func(t *testing.T) {{\n\t\trouter.Serve(\"/\")\n\t}})\n}}\n"
        );
        in_a_new_file("a_test.go", &text).len()
    };
    assert_eq!(with_handler("if got != \"/\" { t.Fatal(got) }"), 0);
    assert_eq!(with_handler("use(got)"), 1);
}

/// For each language, a function that holds a test's only assertion, and the statement that calls it.
const INNER_FUNCTIONS: [((&str, &str), &str, &str); 13] = [
    (
        GO,
        "inner := func() { if F() != 1 { t.Error(\"no\") } }\n",
        "defer inner()",
    ),
    (
        PYTHON,
        "def inner():\n        assert f() == 1\n    ",
        "inner()",
    ),
    (
        JS,
        "function inner() { expect(f()).toBe(1); }\n",
        "inner();",
    ),
    (
        JS,
        "const inner = async () => { expect(f()).toBe(1); };\n",
        "return retry(inner);",
    ),
    (
        RUST,
        "fn inner() { let n = f().unwrap(); assert_eq!(n, 1); }\n",
        "inner();",
    ),
    (RUST, "let inner = || assert_eq!(f(), 1);\n", "inner();"),
    (
        JAVA,
        "Runnable inner = () -> { assertEquals(1, f()); };\n",
        "inner.run();",
    ),
    (KOTLIN, "fun inner() { assertEquals(1, f()) }\n", "inner()"),
    (KOTLIN, "val step = { assertEquals(1, f()) }\n", "step()"),
    (RUBY, "inner = -> { expect(f).to eq(1) }\n", "inner.call"),
    (
        RUBY,
        "inner = lambda do\nexpect(f).to eq(1)\nend\n",
        "Shop.open(&inner)",
    ),
    (
        PHP,
        "$inner = function () { $this->assertSame(1, f()); };\n",
        "$inner();",
    ),
    (CPP, "auto inner = [] { EXPECT_EQ(f(), 1); };\n", "inner();"),
];

#[test]
fn assertions_in_an_inner_function_count_only_if_something_uses_it() {
    let mut wrong = Vec::new();
    for ((path, file), function, call) in INNER_FUNCTIONS {
        let found = |body: &str| in_a_new_file(path, &file.replace("BODY", body)).concat();
        if !found(function).contains("which it never calls")
            || !found(&format!("{function}{call}")).is_empty()
        {
            wrong.push(function);
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_loop_over_no_cases_checks_nothing_in_any_language() {
    let scaffold = "rows := []struct {\nname string\n}{\n// TODO: Add cases.\n}\nshop := New()\n\
                    for _, row := range rows {\nt.Run(row.name, func(t *testing.T) {\nif shop.F() != 1 { t.Error(\"no\") }\n})\n}";
    let cases = [
        (PYTHON, "for n in []:\n        assert f(n) == 1"),
        (
            PYTHON,
            "rows = []\n    for n in rows:\n        assert f(n) == 1",
        ),
        (JS, "for (const n of []) { expect(f(n)).toBe(1); }"),
        (
            JS,
            "const rows = []; rows.forEach((n) => { expect(f(n)).toBe(1); });",
        ),
        (
            RUST,
            "let rows: Vec<u8> = vec![];\nfor n in &rows { assert_eq!(f(n), 1); }",
        ),
        (GO, scaffold),
        (
            JAVA,
            "for (int n : new int[] {}) { assertEquals(1, f(n)); }",
        ),
        (
            KOTLIN,
            "for (n in emptyList<Int>()) { assertEquals(1, f(n)) }",
        ),
        (RUBY, "[].each { |n| expect(f(n)).to eq(1) }"),
        (
            PHP,
            "$rows = []; foreach ($rows as $n) { $this->assertSame(1, f($n)); }",
        ),
    ];
    let is_missed = |((path, file), body): &&((&str, &str), &str)| {
        !in_a_new_file(path, &file.replace("BODY", body))
            .concat()
            .contains("an empty collection")
    };
    assert_eq!(
        cases
            .iter()
            .filter(is_missed)
            .map(|case| case.1)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn code_that_something_else_may_call_or_fill_is_not_dead() {
    let cases = [
        (
            PYTHON,
            "@app.route('/')\n    def page():\n        assert f() == 1\n    app.get('/')",
        ),
        (
            PYTHON,
            "class Spy:\n        def send(self, n):\n            assert n == 1\n    f(Spy())",
        ),
        (
            PYTHON,
            "def spare():\n        assert f() == 2\n    assert f() == 1",
        ),
        (
            PYTHON,
            "def inner():\n        assert f() == 1\n    run('inner()', locals())",
        ),
        (
            PYTHON,
            "seen = []\n    f(seen.append)\n    for n in seen:\n        assert n == 1",
        ),
        (
            JS,
            "f({ onDone(n) { expect(n).toBe(1); }, onStep: (n) => { expect(n).toBe(0); } });",
        ),
        (JS, "socket.onopen = () => { expect(f()).toBe(1); };"),
        (
            JS,
            "function unused() { expectTypeOf(f()).toEqualTypeOf<number>(); }",
        ),
        (
            JS,
            "calls = []; f(); for (const n of calls) { expect(n).toBe(1); }",
        ),
        (
            JS,
            "for (const n of [].concat(rows())) { expect(f(n)).toBe(1); }",
        ),
        (
            RUST,
            "impl Drop for Spy { fn drop(&mut self) { assert_eq!(self.0, 1); } }\nf(Spy(0));",
        ),
        (
            RUST,
            "fn is_object(shop: &dyn Shop) { shop.open().unwrap(); }",
        ),
        (RUST, "fn _usage() { assert_eq!(f(), 1); }"),
        (
            GO,
            "calls = []int{}\nF()\nfor _, n := range calls { if n != 1 { t.Error(n) } }",
        ),
        (
            GO,
            "for n := range [3]int{} { if F(n) != 1 { t.Error(n) } }",
        ),
        (
            JAVA,
            "f(new Listener() { public void done(int n) { assertEquals(1, n); } });",
        ),
    ];
    let is_reported = |((path, file), body): &&((&str, &str), &str)| {
        !in_a_new_file(path, &file.replace("BODY", body)).is_empty()
    };
    assert_eq!(
        cases
            .iter()
            .filter(is_reported)
            .map(|case| case.1)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}
