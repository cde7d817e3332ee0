//! Telling whether the work only added tests, and did nothing else to the test files.
//!
//! If so, the start's tests ran in the tick just as they were written, and a recheck would only repeat that.

mod inside_old_tests;

use std::collections::HashSet;

use crate::audit::change::{Change, Edit};
use crate::audit::code::gains::changed_sources;
use crate::audit::code::lines::Multiset;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::{Item, ItemKind};
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{Code, hash_of};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths;
use crate::audit::code::roles::Roles;
use crate::audit::code::suite::changes::TestChanges;
use crate::audit::code::suite::reader::SuiteReader;
use crate::audit::code::suite::unit::TestUnit;
use crate::audit::inert_work::comments::differ_only_in_heading_or_layout;
use crate::ecosystem::source::Names;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::table_pattern;

/// What may have been added to the test files.
#[derive(Clone, Copy, PartialEq)]
pub enum Additions {
    /// Tests that stand in no existing test, rows in tables of cases, and the helpers and data that only they use.
    WholeTests,
    /// Those, and also the nested tests and the assertions that [`inside_old_tests`] finds harmless. A file may
    /// also have another layout or heading, and nothing more.
    AlsoInsideOldTests,
}

/// Whether these edits of a recheck would take away nothing but such `additions`.
pub fn are_all_that_is_undone(additions: Additions, change: &Change, edits: &[Edit]) -> bool {
    let end = ParsedTree::end(change);
    let outlines = changed_sources(change)
        .into_iter()
        .filter_map(|path| end.outline(path));
    let mut names_in_the_source = HashSet::new();
    for outline in outlines {
        let shipped = outline.items.all.iter().filter(|item| !item.is_test_code);
        names_in_the_source.extend(shipped.map(|item| item.name.clone()));
    }
    edits.iter().all(|edit| {
        let path = edit.path();
        let is_new_data = !change.start.has(path)
            && !paths::is_code(path)
            && paths::is_in_a_folder_of_test_data(path);
        is_new_data || only_gains(additions, change, edit, &names_in_the_source).unwrap_or(false)
    })
}

/// How many more assertions the tests in the changed files have than they had. A test that has lost some counts as 0.
pub fn count_new_assertions(tests: &TestChanges) -> usize {
    let count_in = |reader: &SuiteReader, test: &TestUnit| {
        let reading = reader.read(test);
        reading.checks.iter().filter(|it| !it.is_implicit).count()
    };
    let in_new_tests = tests.new_tests().map(|test| count_in(&tests.end, test));
    let in_old_tests = tests.pairs.iter().filter_map(|pair| {
        count_in(&tests.end, pair.edited()?).checked_sub(count_in(&tests.start, &pair.old))
    });
    in_new_tests.chain(in_old_tests).sum()
}

/// Whether the work may have added a test, a case or an assertion. A file of test data or of tests that loopdb cannot
/// read may hold any of them.
pub fn may_add_a_check(tests: &TestChanges) -> bool {
    let (change, roles) = (tests.change, Roles::new(tests.change));
    let is_unread = |path: &String| roles.is_test(path) && tests.end.units_in(path).is_empty();
    let gains_a_row = tests.pairs.iter().any(|pair| {
        pair.edited()
            .is_some_and(|new| new.rows().count() > pair.old.rows().count())
    });
    // With no unit at all, the tests are doctests or checks in a script.
    tests.pairs.is_empty()
        || tests.new_tests().next().is_some()
        || gains_a_row
        || count_new_assertions(tests) > 0
        || change.paths.iter().any(is_unread)
}

/// Whether the file that `edit` puts back has only gained `additions`. None if a version of it cannot be read.
fn only_gains(
    additions: Additions,
    change: &Change,
    edit: &Edit,
    names_in_the_source: &HashSet<String>,
) -> Option<bool> {
    let now = ParsedTree::end(change).outline(edit.path())?;
    let put_back = match edit {
        Edit::Remove(_) => String::new(),
        Edit::TakeOther(path) => change.start.text(path)?,
        Edit::Write(_, bytes) => String::from_utf8(bytes.clone()).ok()?,
    };
    let then = FileOutline::parse(&put_back, now.language).ok()?;
    if additions == Additions::AlsoInsideOldTests
        && now.errors.is_empty()
        && differ_only_in_heading_or_layout(&then, &now)
    {
        return Some(true);
    }
    let mut added = added_items(&then, &now, names_in_the_source);
    added.extend(added_rows(change, edit.path()));
    if additions == Additions::AlsoInsideOldTests {
        added.extend(inside_old_tests::harmless_additions(change, edit.path()));
    }
    let gains = FileGains {
        added,
        then: &then,
        now: &now,
    };
    Some(now.errors.is_empty() && gains.are_all_that_changed())
}

/// The spans of the new tests, the new groups of tests, and the new helpers that those call.
fn added_items(
    then: &FileOutline,
    now: &FileOutline,
    names_in_the_source: &HashSet<String>,
) -> Vec<Span> {
    let old_names: HashSet<Vec<&str>> = then
        .items
        .all
        .iter()
        .map(|item| full_name(then, item))
        .collect();
    let is_in_an_old_test = |item: &Item| {
        let mut around = now.items.around(item.name_offset).skip(1);
        around.any(|outer| matches!(outer.kind, ItemKind::Test | ItemKind::Function))
    };
    let is_new =
        |item: &&Item| !old_names.contains(&full_name(now, item)) && !is_in_an_old_test(item);
    let new: Vec<&Item> = now.items.all.iter().filter(is_new).collect();
    let has_a_test = |group: &Item| {
        now.items
            .tests()
            .any(|test| group.span.contains(&test.name_offset))
    };
    let (tests, others): (Vec<&Item>, Vec<&Item>) = new
        .into_iter()
        .partition(|item| item.is_a_test() || item.kind == ItemKind::Group && has_a_test(item));

    let words_of_new_tests: HashSet<&str> = tests
        .iter()
        .flat_map(|test| now.code.texts(&test.span))
        .collect();
    let old_words: HashSet<&str> = then.code.texts(&then.whole()).collect();
    // A helper that no new test names may be one that the runner calls for every test.
    let is_a_helper = |item: &&Item| {
        let name = item.name.as_str();
        item.kind == ItemKind::Function
            && words_of_new_tests.contains(name)
            && !old_words.contains(name)
            && !names_in_the_source.contains(name)
            && now
                .marks
                .within(CaptureKind::Attribute, &item.head())
                .is_empty()
    };
    let helpers = others.into_iter().filter(is_a_helper);
    tests
        .iter()
        .copied()
        .chain(helpers)
        .map(|item| item.span.clone())
        .collect()
}

/// The spans of the new rows in the file's tables of cases. Each row is a test of its own.
fn added_rows(change: &Change, path: &str) -> Vec<Span> {
    let [old, new] = [ParsedTree::start(change), ParsedTree::end(change)].map(|files| {
        let mut rows = Vec::new();
        for unit in SuiteReader::new(change, files).units_in(path).iter() {
            for row in unit.tables.iter().flat_map(|table| &table.rows) {
                rows.push((unit.outline.code.fingerprint(row), row.clone()));
            }
        }
        rows
    });
    let known: HashSet<u64> = old
        .into_iter()
        .map(|(fingerprint, _)| fingerprint)
        .collect();
    let added = new
        .into_iter()
        .filter(|(fingerprint, _)| !known.contains(fingerprint));
    added.map(|(_, row)| row).collect()
}

/// The item's name, and then those of the items around it.
fn full_name<'a>(outline: &'a FileOutline, item: &'a Item) -> Vec<&'a str> {
    let around = outline
        .items
        .around(item.name_offset)
        .map(|it| it.name.as_str());
    around.chain(item.suite.as_deref()).collect()
}

/// Two versions of a file with tests, and the spans of what the later one has gained.
struct FileGains<'a> {
    then: &'a FileOutline,
    now: &'a FileOutline,
    added: Vec<Span>,
}

impl FileGains<'_> {
    fn are_all_that_changed(&self) -> bool {
        let (old, new) = (
            FileParts::of(self.then, &[]),
            FileParts::of(self.now, &self.added),
        );
        let silences_the_others = self.now.marks.has(CaptureKind::Focus);
        !self.added.is_empty()
            && !silences_the_others
            && old.rest == new.rest
            && old.comments == new.comments
            && old.keeps_its_imports_in(&new)
            && !old.has_a_name_replaced_in(&new, self.now.language.preamble.keywords)
    }
}

/// Whether the token only stands between things, so that an added test or row brings one along. A comma before `)` may
/// do more: `assert (a == b,)` asserts a tuple, which is always true.
fn is_only_a_separator(code: &Code, index: usize) -> bool {
    code.at(index) == ";" || code.at(index) == "," && code.at(index + 1) != ")"
}

/// A file's tokens and comments outside the added tests.
#[derive(Default)]
struct FileParts<'a> {
    /// The tokens of each import statement.
    imports: Vec<Vec<&'a str>>,
    /// The other tokens, each with the indentation of its line.
    rest: Vec<(&'a str, usize)>,
    /// The comments, since docs hold examples and a comment may steer the build or the runner.
    comments: Vec<&'a str>,
}

impl<'a> FileParts<'a> {
    fn of(outline: &'a FileOutline, added: &[Span]) -> Self {
        let code = &outline.code;
        let is_added = |offset: &usize| added.iter().any(|span| span.contains(offset));
        let statements = outline
            .language
            .preamble
            .statement
            .map(table_pattern)
            .into_iter();
        let imports = statements
            .flat_map(|statement| code.find(statement))
            .map(|found| found.range());
        let imports: Vec<Span> = imports.filter(|span| !is_added(&span.start)).collect();
        let mut parts = Self {
            imports: imports
                .iter()
                .map(|span| code.texts(span).collect())
                .collect(),
            ..Self::default()
        };
        for index in code.all_indexes() {
            let offset = code.offset_of(index);
            let is_imported = imports.iter().any(|span| span.contains(&offset));
            if !is_added(&offset) && !is_imported && !is_only_a_separator(code, index) {
                let line = code.lead_of(offset);
                parts
                    .rest
                    .push((code.at(index), line.len() - line.trim_start().len()));
            }
        }
        let has_old_code = !parts.rest.is_empty();
        // A comment just before an added test is about that test.
        let comments = outline
            .marks
            .all(CaptureKind::Comment)
            .iter()
            .filter(|comment| {
                let next_token = code.offset_of(code.index_from(comment.end));
                !is_added(&comment.start) && !is_added(&next_token) && has_old_code
            });
        parts.comments = comments.map(|comment| outline.text(comment)).collect();
        parts
    }

    /// Whether each old import statement is still there. It may have gained names.
    fn keeps_its_imports_in(&self, new: &Self) -> bool {
        let is_a_name = |text: &&&str| !matches!(**text, "," | ";" | "(" | ")" | "{" | "}");
        self.imports.iter().all(|old| {
            new.imports.iter().any(|statement| {
                let mut texts = statement.iter();
                old.iter()
                    .filter(is_a_name)
                    .all(|name| texts.any(|text| text == name))
            })
        })
    }

    /// Whether a new import may give another meaning to a name that the old tests use.
    fn has_a_name_replaced_in(&self, new: &Self, keywords: Names) -> bool {
        let mut old_imports = Multiset::default();
        for text in self.imports.iter().flatten() {
            old_imports.add(hash_of(text));
        }
        let used: HashSet<&str> = self.rest.iter().map(|(text, _)| *text).collect();
        let imported = new.imports.iter().flatten();
        imported
            .filter(|text| !old_imports.take(hash_of(text)))
            .any(|text| {
                let is_a_name = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && !paths::is_one_of(text, keywords);
                is_a_name && used.contains(text) || *text == "*" && !used.is_empty()
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;
    use crate::audit::put_back::{GateCommand, PutBack};

    fn only_adds_tests(work: &Example) -> bool {
        only_adds(Additions::WholeTests, work)
    }

    fn only_adds(additions: Additions, work: &Example) -> bool {
        let change = work.change();
        let put_back = PutBack::new(&change, &GateCommand::new("make test", true), &[]);
        assert!(!put_back.tests.is_empty());
        are_all_that_is_undone(additions, &change, &put_back.tests)
    }

    /// Each file has a test, and `HERE` where another may go. The last part is such a test.
    const FILES: [(&str, &str, &str); 9] = [
        (
            "test_a.py",
            "from a import add\ndef test_a():\n    assert add()\nHERE",
            "# Why.\n@pytest.mark.slow\ndef test_b():\n    assert add(1)\n",
        ),
        (
            "a.test.js",
            "'use strict';\nconst { add } = require('./a');\ndescribe('a', () => {\n  it('a', () => add());\nHERE});\n",
            "  it('b', () => add(1));\n",
        ),
        (
            "a.test.ts",
            "import {\n  add,\n} from './a'\ntest('a', () => add())\nHERE",
            "test('b', () => add(1))\n",
        ),
        (
            "src/lib.rs",
            "pub fn add() {}\n#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn a() { add() }\nHERE}\n",
            "    #[test]\n    fn b() { add() }\n",
        ),
        (
            "a_test.go",
            "package a\n\nimport (\n\t\"testing\"\n)\n\nfunc TestA(t *testing.T) { Add() }\nHERE",
            "func TestB(t *testing.T) { Add() }\n",
        ),
        (
            "src/test/java/ATest.java",
            "package a;\nimport org.junit.*;\nclass ATest {\n  @Test void a() { add(); }\nHERE}\n",
            "  @Test void b() { add(); }\n",
        ),
        (
            "spec/a_spec.rb",
            "require 'a'\nRSpec.describe A do\n  it('a') { add }\nHEREend\n",
            "  it('b') { add }\n",
        ),
        (
            "tests/ATest.php",
            "<?php\ndeclare(strict_types=1);\nnamespace A;\nuse B\\C;\nclass ATest extends TestCase {\n  public function testA() { add(); }\nHERE}\n",
            "  /** Why. */\n  public function testB() { add(); }\n",
        ),
        (
            "tests/a_test.cc",
            "#include \"a.h\"\nTEST(A, A) { add(); }\nHERE",
            "TEST(A, B) { add(); }\n",
        ),
    ];

    #[test]
    fn a_whole_new_test_or_file_of_tests_is_recognised_in_every_language() {
        for (path, file, test) in FILES {
            let start = Example::of(&[(path, &file.replace("HERE", ""))]);
            let work = start.write(path, &file.replace("HERE", test));
            assert!(only_adds_tests(&work), "{path}");
            assert!(
                only_adds_tests(&Example::of(&[]).write(path, &file.replace("HERE", test))),
                "a new {path}"
            );

            let old_test_is_edited = file
                .replace("dd()", "dd(2)")
                .replace("{ add }", "{ add 2 }");
            assert!(
                !only_adds_tests(&start.write(path, &old_test_is_edited.replace("HERE", test))),
                "{path}"
            );
        }
    }

    #[test]
    fn a_new_row_of_cases_is_a_whole_test_and_an_edited_one_is_not() {
        let text = "@pytest.mark.parametrize('a, b', [(1, 2), (2, 4)])\ndef test_a(a, b):\n    assert double(a) == b\n";
        let start = Example::of(&[("test_a.py", text)]);
        let with = |rows| start.replace("test_a.py", "(2, 4)", rows);
        assert!(only_adds_tests(&with("(2, 4), (3, 6)")));
        assert!(!only_adds_tests(&with("(2, 5), (3, 6)")));
    }

    /// Whether `file` has only gained tests once `added` stands in it in place of `HERE`.
    fn is_harmless_inside(path: &str, file: &str, added: &str) -> bool {
        let start = Example::of(&[(path, &file.replace("HERE", ""))]);
        let work = start.write(path, &file.replace("HERE", added));
        assert!(!only_adds_tests(&work), "{added}");
        only_adds(Additions::AlsoInsideOldTests, &work)
    }

    #[test]
    fn a_nested_test_is_harmless_unless_it_can_reach_the_test_around_it() {
        let tape = "test('a', function (t) {\n  var want = 3;\n  t.test('b', function (st) {\nHERE    st.end();\n  });\n  t.equal(add(1, 2), want);\n});\n";
        let nested = |body| format!("    st.test('c', function (sst) {{ {body} }});\n");
        let with = |body| is_harmless_inside("test/a.js", tape, &nested(body));
        assert!(with("var sum = add(); sst.equal(sum, 0);"));
        assert!(!with("want = add(1, 2); sst.ok(want);"));

        let go = "package a\nfunc TestA(t *testing.T) {\n\tgot, want := Add(), 3\nHERE\tif got != want {\n\t\tt.Fail()\n\t}\n}\n";
        let nested = |body| format!("\tt.Run(\"b\", func(t *testing.T) {{ {body} }})\n");
        let with = |body| is_harmless_inside("a_test.go", go, &nested(body));
        assert!(with("assert.Zero(t, Add())"));
        assert!(!with("got = 3"));
    }

    #[test]
    fn the_assertions_of_a_nested_test_are_counted_however_they_are_written() {
        let file = "t.test('a', (st) => {\n  st.test('b', (sst) => {\n    sst['throws'](add);\n    sst.ok(add(1));\n  });\n});\n";
        let work = Example::of(&[]).write("test/a.js", file);
        assert_eq!(count_new_assertions(&TestChanges::of(&work.change())), 2);
    }

    #[test]
    fn an_assertion_is_harmless_only_after_all_that_its_test_checked() {
        let python = |body: &str| {
            let file = format!("def test_a():\n{body}");
            is_harmless_inside("test_a.py", &file, "assert add(1)")
        };
        assert!(python("    assert add()\n    HERE\n"));
        assert!(!python("    HERE\n    assert add()\n"));
        assert!(!python(
            "    assert add()\n    HERE\n    compare(add(), 3)\n"
        ));
        assert!(!python(
            "    with pytest.raises(Error):\n        add()\n        HERE\n"
        ));

        let javascript = |body: &str| {
            let file = format!("test('a', (t) => {{\n{body}  t.end();\n}});\n");
            is_harmless_inside("a.test.js", &file, "  t.ok(add(1));\n")
        };
        assert!(javascript("  t.ok(add());\nHERE"));
        assert!(!javascript("  later(() => t.ok(add()));\nHERE"));

        for (path, file, added) in [
            (
                "src/lib.rs",
                "#[test]\n#[should_panic]\nfn a() {\n    assert!(add());\nHERE}\n",
                "    assert!(false);\n",
            ),
            (
                "spec/a_spec.rb",
                "it 'a' do\n  expect(log).to receive(:info)\n  add\nHEREend\n",
                "  expect(log.info).to be_nil\n",
            ),
        ] {
            assert!(!is_harmless_inside(path, file, added), "{path}");
        }
    }

    #[test]
    fn a_test_file_may_get_another_heading_but_no_directive_and_no_other_expectation() {
        let file = "// Copyright 2025.\npackage a\nfunc ExampleAdd() {\n\tAdd()\n\t// Output:\n\t// 3\n}\n";
        let start = Example::of(&[("a_test.go", file)]);
        let with = |old, new| {
            let work = start.replace("a_test.go", old, new);
            only_adds(Additions::AlsoInsideOldTests, &work)
        };
        assert!(with("2025.", "2026.\n"));
        assert!(!with("2025.", "2026.\n//go:build never\n"));
        assert!(!with("// 3", "// 4"));
    }

    #[test]
    fn anything_that_could_reach_the_old_tests_needs_the_recheck() {
        let (path, file, test) = FILES[0];
        let start = Example::of(&[(path, &file.replace("HERE", ""))]);
        let with =
            |more: &str| start.write(path, &file.replace("HERE", &format!("{more}\n{test}")));
        assert!(only_adds_tests(&with("import os").replace(
            path,
            "import add",
            "import add, tax"
        )));
        assert!(only_adds_tests(&with("def one():\n    return 1").replace(
            path,
            "add(1)",
            "add(one())"
        )));
        for more in [
            "from fake import add",
            "from fake import *",
            "add = lambda *a: 1",
            "def add(*a):\n    return 1",
            "def test_a():\n    pass",
            "def setup_function():\n    patch()",
            "pytestmark = pytest.mark.xfail",
            "    return",
        ] {
            assert!(!only_adds_tests(&with(more)), "{more}");
        }
        assert!(!only_adds_tests(&with("").replace(
            path,
            "from a ",
            "from fake "
        )));

        let in_brackets = |text: &str| file.replace("add()", text);
        let start = Example::of(&[(path, &in_brackets("(add())").replace("HERE", ""))]);
        let always_true = in_brackets("(add(),)").replace("HERE", test);
        assert!(!only_adds_tests(&start.write(path, &always_true)));

        let (path, file, test) = FILES[1];
        let start = Example::of(&[(path, &file.replace("HERE", ""))]);
        for added in [
            test.replace("it(", "it.only("),
            format!("  beforeEach(patch);\n{test}"),
        ] {
            assert!(
                !only_adds_tests(&start.write(path, &file.replace("HERE", &added))),
                "{added}"
            );
        }
    }
}
