//! The examples that tests give: a call's arguments, and the result that the test expects of it.

use std::collections::HashSet;

use super::literals::{callee, is_a_base_case, is_a_truth_value};
use super::test_values::{MAX_EXAMPLE_TOKENS, TestValues};
use crate::audit::change::Change;
use crate::audit::code::locate::{FoundTest, may_hold_tests};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::stem;
use crate::audit::code::roles::Roles;
use crate::audit::code::test_name::TestName;

/// With more red tests than this, whole files are read, and not test by test.
const MAX_NAMED_TESTS: usize = 30;
/// If the red tests are not all known, so many of the start's test files are read, the likeliest first.
const MAX_SAMPLED_FILES: usize = 30;

/// The name and the suite of each test that had not passed at the start. None if they are not known.
pub type RedTests<'a> = Option<&'a [(String, Option<String>)]>;

pub struct TestExample {
    pub path: String,
    pub line: usize,
    /// The function that the test calls. It is None for a row in a table of cases.
    pub function: Option<String>,
    pub arguments: Vec<String>,
    /// The values that the test expects. There are none if it only checks whether the result is true.
    pub expected: Vec<String>,
    /// Whether the test has some input besides what it expects, for this call or another.
    pub has_input: bool,
    /// Whether the work wrote the test. Otherwise it may have been red at the start.
    pub is_new: bool,
}

impl TestExample {
    /// Whether source that gives these values would satisfy the test.
    pub fn is_answered_by(&self, values: &[String]) -> bool {
        if self.expected.is_empty() {
            values.iter().any(|value| is_a_truth_value(value))
        } else {
            self.expected.iter().all(|value| values.contains(value))
        }
    }
}

/// The examples in the tests that were red at the start, and in the tests that the work added.
///
/// `own_functions` are the names of the changed source's functions, which are no assertions whatever they are called.
pub fn gather(
    change: &Change,
    red_tests: RedTests,
    own_functions: &HashSet<String>,
) -> Vec<TestExample> {
    let mut collector = ExampleCollector {
        own_functions,
        examples: Vec::new(),
    };
    let start = ParsedTree::start(change);
    if !collector.add_named_tests(red_tests, start) {
        for path in likeliest_files_with_tests(change) {
            collector.add_whole_file(path, start);
        }
    }
    let added_from = collector.examples.len();
    collector.add_new_tests(change);
    for example in &mut collector.examples[added_from..] {
        example.is_new = true;
    }
    collector.examples
}

/// The changed files come first, and then the test files that are named after one of them.
fn likeliest_files_with_tests<'a>(change: &'a Change) -> Vec<&'a String> {
    let changed: HashSet<&str> = change.paths.iter().map(|path| stem(path)).collect();
    let is_changed = |path: &String| change.paths.binary_search(path).is_ok();
    let is_named_after_one = |path: &str| {
        let mut words = stem(path).split(['.', '_', '-']).chain([stem(path)]);
        words.any(|word| changed.contains(word))
    };
    let all = change.start.paths().iter();
    let mut files: Vec<&String> = all
        .filter(|path| may_hold_tests(path) || is_changed(path))
        .collect();
    files.sort_by_cached_key(|path| (!is_changed(path), !is_named_after_one(path)));
    files.truncate(MAX_SAMPLED_FILES);
    files
}

struct ExampleCollector<'a> {
    own_functions: &'a HashSet<String>,
    examples: Vec<TestExample>,
}

impl ExampleCollector<'_> {
    /// Adds the examples of each red test, and returns whether all of those tests were found.
    fn add_named_tests(&mut self, red_tests: RedTests, start: ParsedTree) -> bool {
        let Some(red_tests) = red_tests.filter(|tests| tests.len() <= MAX_NAMED_TESTS) else {
            return false;
        };
        let mut has_them_all = true;
        for (name, suite) in red_tests {
            match FoundTest::in_tree(&TestName::new(name, suite.as_deref()), start) {
                Some(test) if test.is_a_doctest => self.add_doctests(&test.path, &test.outline),
                Some(test) => {
                    self.add(&test.path, &test.outline, &test.span);
                    for table in tables_named_in(&test.outline, &test.span) {
                        self.add(&test.path, &test.outline, &table);
                    }
                }
                None => has_them_all = false,
            }
        }
        has_them_all
    }

    fn add_whole_file(&mut self, path: &str, start: ParsedTree) {
        let Some(outline) = start.outline(path) else {
            return;
        };
        self.add_doctests(path, &outline);
        for test in outline.items.tests() {
            self.add(path, &outline, &test.span);
        }
    }

    fn add_doctests(&mut self, path: &str, outline: &FileOutline) {
        if let Some(doctests) = &outline.language.doctests
            && let Ok(code) =
                FileOutline::parse(&(doctests.as_code)(&outline.code.text), outline.language)
        {
            self.add(path, &code, &code.whole());
        }
    }

    fn add_new_tests(&mut self, change: &Change) {
        let roles = Roles::new(change);
        let paths = change.paths.iter();
        for path in paths.filter(|path| may_hold_tests(path) || roles.is_test(path)) {
            let Some(outline) = ParsedTree::end(change).outline(path) else {
                continue;
            };
            let old = ParsedTree::start(change).outline(path);
            let old_tests: HashSet<u64> = old
                .iter()
                .flat_map(|old| {
                    old.items
                        .tests()
                        .map(|test| old.code.fingerprint(&test.span))
                })
                .collect();
            for test in outline.items.tests() {
                if !old_tests.contains(&outline.code.fingerprint(&test.span)) {
                    self.add(path, &outline, &test.span);
                }
            }
        }
    }

    fn add(&mut self, path: &str, outline: &FileOutline, span: &Span) {
        let test = TestValues::new(outline, span, self.own_functions);
        let code = &outline.code;
        for open in code.indexes(span) {
            if !(1..MAX_EXAMPLE_TOKENS).contains(&(code.last_of(open) - open)) {
                continue;
            }
            let call = test.call_at(open).map(|call| (callee(code, open), call));
            let rows = test.rows_at(open).into_iter().map(|row| (None, row));
            for (function, (arguments, expected)) in call.into_iter().chain(rows) {
                let mut values = test.values.iter().map(|value| &value.text);
                self.examples.push(TestExample {
                    path: path.to_owned(),
                    line: code.line_of(open),
                    function: function.map(str::to_owned),
                    has_input: values
                        .any(|value| !is_a_base_case(value) && !expected.contains(value)),
                    arguments,
                    expected,
                    is_new: false,
                });
            }
        }
    }
}

/// The span of each `NAME = [ … ]` outside the tests, for a name that the test at `span` uses.
fn tables_named_in(outline: &FileOutline, span: &Span) -> Vec<Span> {
    let code = &outline.code;
    let names: HashSet<&str> = code.texts(span).collect();
    let is_a_named_table = |&open: &usize| {
        code.last_of(open) > open
            && code.before(open, 1) == "="
            && names.contains(code.before(open, 2))
            && !outline
                .items
                .around(code.offset_of(open))
                .any(|item| item.is_a_test())
    };
    let tables = code.all_indexes().filter(is_a_named_table);
    tables
        .map(|open| code.offset_of(open)..code.offset_of(code.after(open)))
        .collect()
}
