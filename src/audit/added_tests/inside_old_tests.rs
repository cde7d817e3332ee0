//! Finding what the work added inside an existing test, and that cannot change what that test checks.
//!
//! Code inside a test can do more than a new test beside it: it can set the test's variables, raise the error that the
//! test expects, or make the call that a mock waits for. So only two kinds of addition count. One is a nested test that
//! shares no variable with the tests around it. The other is an assertion that follows all of a test's own.

use std::collections::{HashMap, HashSet};

use crate::audit::change::Change;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{Code, TokenKind};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::suite::checks::TestCheck;
use crate::audit::code::suite::reader::SuiteReader;
use crate::audit::code::suite::unit::TestUnit;
use crate::ecosystem::source::check_words::{ABOUT_A_CALL, RAISING};

/// The spans of those additions in the final version of the file.
pub fn harmless_additions(change: &Change, path: &str) -> Vec<Span> {
    let start = SuiteReader::new(change, ParsedTree::start(change));
    let end = SuiteReader::new(change, ParsedTree::end(change));
    let (old_units, units) = (start.units_in(path), end.units_in(path));
    let old_tests = old_units.iter().filter(|unit| unit.is_a_test());
    let old_tests: HashMap<_, _> = old_tests.map(|it| ((&it.groups, &it.title), it)).collect();

    let (mut existing, mut new, mut additions) = (Vec::new(), Vec::new(), Vec::new());
    for test in units.iter().filter(|unit| unit.is_a_test()) {
        let Some(old) = old_tests.get(&(&test.groups, &test.title)) else {
            new.push(test);
            continue;
        };
        existing.push(test);
        if old.fingerprint != test.fingerprint {
            let old_count = start.read(old).checks.len();
            additions.extend(appended_assertions(test, &end.read(test).checks, old_count));
        }
    }
    for test in new {
        let mut around = existing
            .iter()
            .filter(|outer| outer.span.contains(&test.name_offset))
            .peekable();
        if around.peek().is_some()
            && around.all(|outer| is_independent_of(test, outer, &end.read(outer).checks))
        {
            additions.extend(as_a_statement(&test.outline.code, &test.span));
        }
    }
    additions
}

/// The test's `checks` beyond the first `old_count`, if those have all had their say by then.
fn appended_assertions(test: &TestUnit, checks: &[TestCheck], old_count: usize) -> Vec<Span> {
    let code = &test.outline.code;
    let Some((old @ [first, ..], new @ [.., last])) = checks.split_at_checked(old_count) else {
        return Vec::new();
    };
    // A check that stands in a callback or a loop may run after one that is written below it.
    let is_beside_the_first = |check: &TestCheck| {
        check.span.start > test.name_offset
            && block_of(code, &check.span) == block_of(code, &first.span)
    };
    let waits_for_something = |check: &TestCheck| {
        check.is_implicit || check.wording.says(RAISING) || check.wording.says(ABOUT_A_CALL)
    };
    // A call such as `t.end()` may follow. One that is given values may be an assertion that loopdb does not know.
    let passes_values = |&index: &usize| {
        code.offset_of(index) >= last.span.end && code.at(index) == "(" && code.at(index + 1) != ")"
    };
    let is_in_the_body = code
        .brackets_around(code.index_from(first.span.start))
        .filter(|&bracket| code.at(bracket) == "{" && code.offset_of(bracket) > test.name_offset)
        .count()
        <= 1;
    if !is_in_the_body
        || !checks.iter().all(is_beside_the_first)
        || old.iter().any(waits_for_something)
        || test.tokens.iter().any(passes_values)
    {
        return Vec::new();
    }
    let statements = new.iter().map(|check| as_a_statement(code, &check.span));
    statements.flatten().collect()
}

/// The bracket that some code stands in, and the indentation of its line. Statements of one block have both alike.
fn block_of(code: &Code, span: &Span) -> (Option<usize>, usize) {
    let lead = code.lead_of(span.start);
    let bracket = code.brackets_around(code.index_from(span.start)).next();
    (bracket, lead.len() - lead.trim_start().len())
}

/// The span with the `await` before it, if there is one. None unless it begins a line, and is no argument of a call.
fn as_a_statement(code: &Code, span: &Span) -> Option<Span> {
    let lead = code.lead_of(span.start).trim_start();
    let is_in_a_block = block_of(code, span).0.is_none_or(|it| code.at(it) == "{");
    (is_in_a_block && matches!(lead, "" | "await ")).then(|| span.start - lead.len()..span.end)
}

/// Whether the nested `test` can reach the `outer` one and its `checks` no more than any other test can.
fn is_independent_of(test: &TestUnit, outer: &TestUnit, checks: &[TestCheck]) -> bool {
    let (code, variables) = (&test.outline.code, variables_of(outer));
    let is_shared = |index| is_a_free_name(code, index) && variables.contains(code.at(index));
    let holds_the_test = |check: &TestCheck| check.span.contains(&test.name_offset);
    !checks.iter().any(holds_the_test) && !code.indexes(&test.span).any(is_shared)
}

/// The names that a test's own lines declare or assign: `a` and `b` in `let a, b = f()`, and `c` in `let c`.
fn variables_of(test: &TestUnit) -> HashSet<&str> {
    let code = &test.outline.code;
    let is_on_one_line = |one: &usize, other: &usize| code.line_of(*one) == code.line_of(*other);
    let mut variables = HashSet::new();
    for line in test.tokens.chunk_by(is_on_one_line) {
        let position_of =
            |signs: &[&str]| line.iter().rposition(|&it| signs.contains(&code.at(it)));
        let begins_with_a_keyword = |tokens: &[usize]| {
            matches!(*tokens, [first, next, ..] if code.is(first, TokenKind::Word)
                && (code.is(next, TokenKind::Word) || code.at(next) == "{"))
        };
        let targets = match position_of(&["=", ":="]) {
            Some(assignment) => &line[..assignment],
            None if begins_with_a_keyword(line) && position_of(&["("]).is_none() => line,
            None => continue,
        };
        let targets = &targets[usize::from(begins_with_a_keyword(targets))..];
        let names = targets.iter().filter(|&&index| is_a_free_name(code, index));
        variables.extend(names.map(|&index| code.at(index)));
    }
    variables
}

/// Whether the token is a name, and not that of a member.
fn is_a_free_name(code: &Code, index: usize) -> bool {
    code.is(index, TokenKind::Word) && code.before(index, 1) != "."
}
