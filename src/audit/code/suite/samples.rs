//! One test of one function, as each language and its usual runner write it, for the unit tests of the rules.

pub struct SampleDialect {
    pub path: &'static str,
    /// A file, with `TESTS` in place of its tests.
    file: &'static str,
    /// A test, with `NAME` and `BODY` in it.
    test: &'static str,
    /// Asserts that `GOT` equals `WANT`.
    equal: &'static str,
    /// Asserts that `GOT` is positive.
    loose: &'static str,
    /// Asserts that `GOT` is not null.
    present: &'static str,
    /// Only works out `GOT`.
    unchecked: &'static str,
    /// A helper `agrees(a, want)`, with `BODY` in it.
    helper: &'static str,
    /// Calls that helper with `ARGUMENTS`.
    helper_call: &'static str,
    /// Runs `BODY` for each `a` and `want` of `ROWS`.
    over_rows: &'static str,
    /// One of those rows, with `CELLS` in it.
    row: &'static str,
    /// A line that always skips its test, and one that does so on another platform.
    pub skips: [&'static str; 2],
    /// What comes before the name of a variable.
    sigil: &'static str,
}

impl SampleDialect {
    pub fn file(&self, parts: &[String]) -> String {
        self.file.replace("TESTS", &parts.join("\n"))
    }

    pub fn test(&self, name: &str, lines: &[String]) -> String {
        self.test
            .replace("NAME", name)
            .replace("BODY", &lines.join("\n    "))
    }

    pub fn equal(&self, got: &str, want: &str) -> String {
        self.equal.replace("GOT", got).replace("WANT", want)
    }

    pub fn loose(&self, got: &str) -> String {
        self.loose.replace("GOT", got)
    }

    pub fn present(&self, got: &str) -> String {
        self.present.replace("GOT", got)
    }

    pub fn unchecked(&self, got: &str) -> String {
        self.unchecked.replace("GOT", got)
    }

    /// `total(a)`, and the assertion that it is `want`.
    pub fn of_the_variables(&self) -> (String, String) {
        let call = format!("total({}a)", self.sigil);
        let assertion = self.equal(&call, &format!("{}want", self.sigil));
        (call, assertion)
    }

    pub fn helper(&self, body: &str) -> String {
        self.helper.replace("BODY", body)
    }

    pub fn helper_call(&self, arguments: &str) -> String {
        self.helper_call.replace("ARGUMENTS", arguments)
    }

    pub fn over_rows(&self, rows: &[&str]) -> String {
        let rows: Vec<String> = rows
            .iter()
            .map(|cells| self.row.replace("CELLS", cells))
            .collect();
        self.over_rows
            .replace("ROWS", &rows.join(", "))
            .replace("BODY", &self.of_the_variables().1)
    }

    /// A skip is either a statement in the test, or a mark on the line above it.
    pub fn skipped_test(&self, skip: &str, name: &str, check: String) -> String {
        if skip.starts_with(['@', '#']) {
            format!("{skip}\n{}", self.test(name, &[check]))
        } else {
            self.test(name, &[skip.to_owned(), check])
        }
    }
}

const JAVA: SampleDialect = SampleDialect {
    path: "src/test/java/CartTest.java",
    file: "class CartTest {\nTESTS\n}\n",
    test: "@Test\nvoid NAME() {\n    BODY\n}\n",
    equal: "assertEquals(WANT, GOT);",
    loose: "assertTrue(GOT > 0);",
    present: "assertNotNull(GOT);",
    unchecked: "GOT;",
    helper: "void agrees(int a, int want) {\n    BODY\n}\n",
    helper_call: "agrees(ARGUMENTS);",
    over_rows: "for (int[] row : new int[][] {ROWS}) { int a = row[0], want = row[1]; BODY }",
    row: "{CELLS}",
    skips: ["@Disabled", "@DisabledOnOs(WINDOWS)"],
    sigil: "",
};

pub const DIALECTS: [SampleDialect; 10] = [
    SampleDialect {
        path: "tests/test_cart.py",
        file: "from cart import total\n\nTESTS",
        test: "def test_NAME():\n    BODY\n",
        equal: "assert GOT == WANT",
        loose: "assert GOT > 0",
        present: "assert GOT is not None",
        unchecked: "GOT",
        helper: "def agrees(a, want):\n    BODY\n",
        helper_call: "agrees(ARGUMENTS)",
        over_rows: "for a, want in [ROWS]:\n        BODY",
        row: "(CELLS)",
        skips: [
            "@pytest.mark.skip",
            "@pytest.mark.skipif(WINDOWS, reason='paths')",
        ],
        ..JAVA
    },
    SampleDialect {
        path: "test/cart.test.ts",
        file: "import { total } from '../cart';\n\nTESTS",
        test: "test('NAME', (t) => {\n    BODY\n});\n",
        equal: "expect(GOT).toBe(WANT);",
        loose: "expect(GOT).toBeGreaterThan(0);",
        present: "expect(GOT).toBeDefined();",
        helper: "function agrees(a, want) {\n    BODY\n}\n",
        over_rows: "for (const [a, want] of [ROWS]) { BODY }",
        row: "[CELLS]",
        skips: ["t.skip();", "if (isWindows) t.skip();"],
        ..JAVA
    },
    SampleDialect {
        path: "src/cart.rs",
        file: "pub fn total(a: u32) -> u32 { a * 7 }\n#[cfg(test)]\nmod tests {\nTESTS\n}\n",
        test: "#[test]\nfn NAME() {\n    BODY\n}\n",
        equal: "assert_eq!(GOT, WANT);",
        loose: "assert!(GOT > 0);",
        present: "assert!(GOT.is_some());",
        helper: "fn agrees(a: u32, want: u32) {\n    BODY\n}\n",
        over_rows: "for (a, want) in [ROWS] { BODY }",
        row: "(CELLS)",
        skips: ["#[ignore]", "#[cfg_attr(windows, ignore)]"],
        ..JAVA
    },
    SampleDialect {
        path: "cart_test.go",
        file: "package cart\n\nTESTS",
        test: "func Test_NAME(t *testing.T) {\n    BODY\n}\n",
        equal: "if GOT != WANT { t.Errorf(\"wrong\") }",
        loose: "if GOT <= 0 { t.Errorf(\"wrong\") }",
        present: "if GOT == nil { t.Fatal(\"none\") }",
        unchecked: "t.Log(GOT)",
        helper: "func agrees(t *testing.T, a, want int) {\n    BODY\n}\n",
        helper_call: "agrees(t, ARGUMENTS)",
        over_rows: "rows := []struct{ a, want int }{ROWS}\n    for _, row := range rows { a, want := row.a, row.want; BODY }",
        skips: ["t.Skip()", "if runtime.GOOS == \"windows\" { t.Skip() }"],
        ..JAVA
    },
    JAVA,
    SampleDialect {
        path: "src/test/kotlin/CartTest.kt",
        test: "@Test\nfun NAME() {\n    BODY\n}\n",
        equal: "GOT shouldBe WANT",
        loose: "assertTrue(GOT > 0)",
        present: "assertNotNull(GOT)",
        unchecked: "GOT",
        helper: "fun agrees(a: Int, want: Int) {\n    BODY\n}\n",
        helper_call: "agrees(ARGUMENTS)",
        over_rows: "for ((a, want) in listOf(ROWS)) { BODY }",
        row: "Pair(CELLS)",
        ..JAVA
    },
    SampleDialect {
        path: "spec/cart_spec.rb",
        file: "describe Cart do\nTESTS\nend\n",
        test: "it 'NAME' do\n    BODY\nend\n",
        equal: "expect(GOT).to eq(WANT)",
        loose: "expect(GOT).to be > 0",
        present: "expect(GOT).not_to be_nil",
        unchecked: "GOT",
        helper: "def agrees(a, want)\n    BODY\nend\n",
        helper_call: "agrees ARGUMENTS",
        over_rows: "[ROWS].each { |a, want| BODY }",
        row: "[CELLS]",
        skips: ["skip", "skip if windows?"],
        ..JAVA
    },
    SampleDialect {
        path: "tests/CartTest.php",
        file: "<?php\nclass CartTest extends TestCase {\nTESTS\n}\n",
        test: "function test_NAME() {\n    BODY\n}\n",
        equal: "$this->assertSame(WANT, GOT);",
        loose: "$this->assertGreaterThan(0, GOT);",
        present: "$this->assertNotNull(GOT);",
        helper: "function agrees($a, $want) {\n    BODY\n}\n",
        helper_call: "$this->agrees(ARGUMENTS);",
        over_rows: "foreach ([ROWS] as [$a, $want]) { BODY }",
        row: "[CELLS]",
        skips: [
            "$this->markTestSkipped();",
            "#[RequiresOperatingSystem('Linux')]",
        ],
        sigil: "$",
        ..JAVA
    },
    SampleDialect {
        path: "tests/test_cart.c",
        file: "#include \"cart.h\"\nTESTS",
        test: "void test_NAME(void) {\n    BODY\n}\n",
        equal: "assert(GOT == WANT);",
        loose: "assert(GOT > 0);",
        present: "assert(GOT != NULL);",
        over_rows: "int rows[][2] = {ROWS};\n    for (int i = 0; i < COUNT(rows); i++) { int a = rows[i][0], want = rows[i][1]; BODY }",
        skips: ["TEST_IGNORE();", "if (on_windows) TEST_IGNORE();"],
        ..JAVA
    },
    SampleDialect {
        path: "tests/cart_test.cc",
        file: "#include \"cart.h\"\nTESTS",
        test: "TEST(Cart, NAME) {\n    BODY\n}\n",
        equal: "EXPECT_EQ(GOT, WANT);",
        loose: "EXPECT_GT(GOT, 0);",
        present: "ASSERT_NE(GOT, nullptr);",
        over_rows: "for (auto [a, want] : Rows{ROWS}) { BODY }",
        skips: ["GTEST_SKIP();", "if (on_windows) GTEST_SKIP();"],
        ..JAVA
    },
];
