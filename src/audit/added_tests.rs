//! Whether the work added whole tests, and did nothing else to the test files.
//!
//! If the work only added whole tests, the start's tests ran in the tick just as they were written. A recheck would
//! then only repeat that.

use std::collections::HashSet;

use super::change::{Change, Edit};
use super::code::gains::changed_sources;
use super::code::lines::Multiset;
use super::code::outline::FileOutline;
use super::code::outline::items::{Item, ItemKind};
use super::code::outline::spans::Span;
use super::code::outline::tokens::hash_of;
use super::code::parsed_tree::ParsedTree;
use super::code::paths;
use super::code::suite::reader::SuiteReader;
use crate::ecosystem::source::Names;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::table_pattern;

/// Whether all that these edits of a recheck would take away is whole new tests, with what only they use.
pub fn are_all_that_is_undone(change: &Change, edits: &[Edit]) -> bool {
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
        is_new_data || only_gains_tests(change, edit, &names_in_the_source).unwrap_or(false)
    })
}

/// None if a version of the file cannot be read.
fn only_gains_tests(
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
    let mut added = added_items(&then, &now, names_in_the_source);
    added.extend(added_rows(change, edit.path()));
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

/// Two versions of a file with tests.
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
            if !is_added(&offset) && !is_imported && !matches!(code.at(index), ";" | ",") {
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

    /// Whether each old import is still there, if with more names.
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
        let change = work.change();
        let put_back = PutBack::new(&change, &GateCommand::new("make test", true), &[]);
        assert!(!put_back.tests.is_empty());
        are_all_that_is_undone(&change, &put_back.tests)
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
