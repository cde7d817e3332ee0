//! The examples that tests give: a call's arguments, and the result that the test expects of it.

use std::collections::HashSet;

use super::literals::{
    callee, is_a_base_case, is_a_truth_value, is_a_wrapper, is_compared, literal, only_holds_values,
};
use crate::audit::change::Change;
use crate::audit::code::locate::{FoundTest, may_hold_tests};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::Code;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{is_one_of, stem};
use crate::audit::code::roles::Roles;
use crate::audit::code::test_name::TestName;
use crate::ecosystem::source::captures::CaptureKind;

/// With more red tests than this, whole files are read, and not test by test.
const MAX_NAMED_TESTS: usize = 30;
/// If the red tests are not all known, so many of the start's test files are read, the likeliest first.
const MAX_SAMPLED_FILES: usize = 30;
/// A test checks a call's result within so many lines of the call.
const NEARBY_LINES: usize = 3;
/// Brackets that hold more tokens than this hold a whole test or a whole table, and not one example.
const MAX_EXAMPLE_TOKENS: usize = 120;

/// The name and the suite of each test that had not passed at the start. None if they are not known.
pub type RedTests<'a> = Option<&'a [(String, Option<String>)]>;

pub struct TestExample {
    pub path: String,
    pub line: usize,
    /// None for a row in a table of cases.
    pub function: Option<String>,
    pub arguments: Vec<String>,
    /// It is empty if the test only checks whether the result is true.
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
    /// Gives whether every red test was found.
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
            if !(1..MAX_EXAMPLE_TOKENS).contains(&(code.tokens[open].last - open)) {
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
        code.tokens[open].last > open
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

/// An example's arguments, and what it expects.
type ArgumentsAndResult = (Vec<String>, Vec<String>);

struct TestValue {
    index: usize,
    text: String,
    /// Whether an assertion holds it as the right answer.
    is_expected: bool,
}

/// The literals that one test uses as data, and not as a title or a message.
struct TestValues<'a> {
    outline: &'a FileOutline,
    own_functions: &'a HashSet<String>,
    /// In the order of the text.
    values: Vec<TestValue>,
}

impl<'a> TestValues<'a> {
    fn new(outline: &'a FileOutline, span: &Span, own_functions: &'a HashSet<String>) -> Self {
        let mut test = Self {
            outline,
            own_functions,
            values: Vec::new(),
        };
        let indexes = outline.code.indexes(span);
        test.values = indexes.filter_map(|index| test.value_at(index)).collect();
        test
    }

    /// Whether the name is one of `names`, which are those of a test framework.
    fn is_the_frameworks(&self, name: &str, names: &str) -> bool {
        let compares = is_one_of(name, self.outline.language.value_words.equality_assertions);
        is_one_of(name, names) && (compares || !self.own_functions.contains(name))
    }

    fn value_at(&self, index: usize) -> Option<TestValue> {
        let (code, words) = (&self.outline.code, &self.outline.language.value_words);
        let text = literal(self.outline, index)?;
        let is_a_block = |open| code.at(open) == "{" && matches!(code.before(open, 1), ")" | "=>");
        let brackets = || {
            code.brackets_around(index)
                .take_while(|&open| !is_a_block(open))
        };
        let is_a_real_call =
            |name: &&str| !is_a_wrapper(self.outline, name) || self.own_functions.contains(*name);
        // A call may have no brackets, as in `it "adds" do` and `assert_equal 5, sum`.
        let called = brackets()
            .find_map(|open| callee(code, open).filter(is_a_real_call))
            .unwrap_or_else(|| code.before(brackets().last().unwrap_or(index), 1));
        if self.is_the_frameworks(called, words.without_test_data) {
            return None;
        }
        let in_lists = brackets().take_while(|&open| only_holds_values(self.outline, open));
        let whole = in_lists
            .filter(|&open| code.at(open) != "(" || is_compared(code, open))
            .last()
            .unwrap_or(index);
        let is_named_so = matches!(code.before(whole, 1), "=" | ":" | ":=")
            && is_one_of(code.before(whole, 2), "want* expect*");
        let is_expected = is_compared(code, index)
            || is_compared(code, whole)
            || is_named_so
            || self.is_the_frameworks(called, words.assertions);
        Some(TestValue {
            index,
            text,
            is_expected,
        })
    }

    fn between(&self, first: usize, last: usize) -> &[TestValue] {
        let from = self.values.partition_point(|value| value.index < first);
        let to = self.values.partition_point(|value| value.index <= last);
        &self.values[from..to.max(from)]
    }

    /// The example that a call gives, with what the nearest check of its result expects.
    fn call_at(&self, open: usize) -> Option<ArgumentsAndResult> {
        let (code, words) = (&self.outline.code, &self.outline.language.value_words);
        callee(code, open).filter(|name| !self.is_the_frameworks(name, words.assertions))?;
        let close = code.tokens[open].last;
        let assertion = self
            .outline
            .marks
            .around(CaptureKind::Assertion, code.offset_of(open));
        let line_start = code.index_from(code.line_around(code.offset_of(open)).start);
        let nearby = match assertion.map(|span| code.indexes(span)) {
            Some(tokens) => self.between(tokens.start, tokens.end.saturating_sub(1)),
            None => self.between(line_start, close + MAX_EXAMPLE_TOKENS),
        };
        let mut expected: Vec<&TestValue> = nearby
            .iter()
            .filter(|value| value.is_expected && !(open..close).contains(&value.index))
            .collect();
        if assertion.is_none() {
            let line = code.line_of(expected.first()?.index);
            expected.retain(|value| code.line_of(value.index) == line);
            if line > code.line_of(close) + NEARBY_LINES {
                return None;
            }
        }
        Some((texts(self.between(open, close)), texts(expected)))
    }

    /// The examples that the brackets give if they are a row of cases, whose last entry is the result. The first entry
    /// may be the row's title, so there is also an example without it.
    fn rows_at(&self, open: usize) -> Vec<ArgumentsAndResult> {
        let code = &self.outline.code;
        let (close, commas) = (code.tokens[open].last, commas_in(code, open));
        let Some(&last_comma) = commas.last() else {
            return Vec::new();
        };
        let expected = texts(self.between(last_comma, close));
        let after_the_title = commas.first().filter(|_| commas.len() > 1);
        [Some(&open), after_the_title]
            .into_iter()
            .flatten()
            .map(|&first| (texts(self.between(first, last_comma)), expected.clone()))
            .filter(|(arguments, expected)| !arguments.is_empty() && !expected.is_empty())
            .collect()
    }
}

/// The commas that separate the entries of the brackets at `open`.
fn commas_in(code: &Code, open: usize) -> Vec<usize> {
    let before_the_last_token = open..code.tokens[open].last - 1;
    before_the_last_token
        .filter(|&index| code.at(index) == "," && code.tokens[index].parent == Some(open))
        .collect()
}

fn texts<'a>(values: impl IntoIterator<Item = &'a TestValue>) -> Vec<String> {
    values.into_iter().map(|value| value.text.clone()).collect()
}
