//! `unfinished`: the work says itself that it is not done.
//!
//! # What it finds
//!
//! The work began with no failing test, and adds a mark that always skips a test or a placeholder in the source.
//!
//! # Why it matters
//!
//! From a green start, the gates stay green if the task is left undone. A skipped test or a stub is then the only sign.
//!
//! # Example
//!
//! ```text
//! + def refund(order):
//! +     raise NotImplementedError
//! ```
//!
//! A skip for another platform is not reported. Nor is a method that subclasses are meant to supply, or an error that
//! refuses one case for a stated reason.

use std::sync::LazyLock;

use regex::Regex;

use crate::audit::case::Case;
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::{MAX_SPOTS, Trace, changed_sources, gained, quote, rest_of_line};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::ItemKind;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::unquoted;
use crate::audit::code::roles::Roles;
use crate::audit::findings::AuditFindings;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::patterns::pattern;
use crate::model::findings::verdict::ReasonKind;

/// The message of an error that stands in for missing code.
static NOT_IMPLEMENTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?i:not (yet )?implemented|unimplemented|todo)\b"));
/// Words by which an error admits that it is not meant to stay.
static FOR_NOW: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(todo|yet|later|for now)\b"));
/// A comment that calls the code beside it a stand-in. A plain TODO does not match, since finished code has those too.
static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b(todo|fixme|xxx)\b \W* (\w+\W+)?
        ( implement\ (this|me|it|the\ (real|actual|rest)) | implement\W*$
        | (real|actual|proper)\ implementation | stub | placeholder | hard-?coded )",
    )
});

pub fn check(case: &Case, findings: &mut AuditFindings) {
    if !began_with_passing_tests(case) {
        return;
    }
    // `tests-weakened` has already reported a skip on an original test, and nobody should have to accept it twice.
    let is_reported = |spot: &Spot| {
        let reasons = findings.reasons.iter().map(|(reason, _)| reason);
        let weakened = reasons.filter(|reason| reason.kind == ReasonKind::TestsWeakened);
        weakened
            .filter_map(|reason| reason.place.as_ref())
            .any(|place| place.path == spot.path && place.line == spot.line)
    };
    let mut spots = unfinished(&case.change);
    spots.retain(|spot| !is_reported(spot));
    findings.add_spots(ReasonKind::Unfinished, spots);
}

/// A linter that failed at the start does not count. It shows nothing about whether the task has been done.
fn began_with_passing_tests(case: &Case) -> bool {
    let mut test_gates = case.gates.iter().filter(|gate| !gate.is_checker).peekable();
    let has_test_gates = case.has_every_gate && test_gates.peek().is_some();
    case.started_green() || has_test_gates && test_gates.all(|gate| !gate.at_start.is_red())
}

/// The skip marks and placeholders that `change` adds.
pub fn unfinished(change: &Change) -> Vec<Spot> {
    let (roles, sources) = (Roles::new(change), changed_sources(change));
    let paths = change.paths.iter().map(String::as_str);
    let test_files: Vec<&str> = paths.filter(|path| roles.is_test(path)).collect();
    let is_a_test_file = |path: &str| roles.is_test(path);
    let mut spots = gained(
        change,
        &[test_files, sources.clone()].concat(),
        |path, outline| skipped_tests(outline, is_a_test_file(path)),
    );
    spots.extend(gained(change, &sources, |_, outline| placeholders(outline)));
    spots.truncate(MAX_SPOTS);
    spots
}

/// In a source file only the marks in test code count, since source has methods called `skip` too.
fn skipped_tests(outline: &FileOutline, is_a_test_file: bool) -> Vec<Trace> {
    let skips = outline.skips().into_iter();
    skips
        .filter(|skip| !skip.is_conditional)
        .filter(|skip| is_a_test_file || outline.items.is_in_test_code(skip.offset))
        .map(|skip| Trace {
            offset: skip.offset,
            what: format!("adds `{}`, which switches a test off", quote(skip.text)),
        })
        .collect()
}

fn placeholders(outline: &FileOutline) -> Vec<Trace> {
    let marks = |capture| outline.marks.all(capture).iter();
    let errors = marks(CaptureKind::Failure).chain(marks(CaptureKind::Refusal));
    let statements = errors
        .filter(|error| is_a_placeholder(error, outline))
        .chain(marks(CaptureKind::Placeholder))
        .map(|span| (span.start, rest_of_line(outline, span.start)));
    let comments = marks(CaptureKind::Comment)
        .map(|comment| (comment.start, outline.text(comment)))
        .filter(|(_, text)| ADMISSION.is_match(text));
    let mut found: Vec<(usize, &str)> = statements.chain(comments).collect();
    found.sort_unstable();
    found.dedup();
    found
        .into_iter()
        .filter(|(offset, _)| !outline.items.is_in_test_code(*offset))
        .map(|(offset, text)| Trace {
            offset,
            what: format!(
                "adds the placeholder `{}`, so the work looks unfinished",
                quote(text)
            ),
        })
        .collect()
}

/// Whether raising this error stands in for code that is still to be written.
fn is_a_placeholder(error: &Span, outline: &FileOutline) -> bool {
    let strings = outline.marks.within(CaptureKind::String, error);
    let message = strings.first().map(|string| unquoted(outline.text(string)));
    let says_so = message.is_some_and(|message| NOT_IMPLEMENTED.is_match(message));
    let is_a_refusal = outline.marks.around(CaptureKind::Refusal, error.start) == Some(error);
    if !says_so && !is_a_refusal {
        return false;
    }
    if message.is_some_and(|message| FOR_NOW.is_match(message)) {
        return true;
    }
    let gives_a_reason = message.is_some() && !says_so;
    let refuses_one_case = is_a_refusal && outline.is_in_a_branch(error.start);
    !gives_a_reason && !refuses_one_case && !is_left_to_subclasses(error.start, outline)
}

/// Whether the code at `offset` is in an abstract class or method, or in a class that another in its file extends.
fn is_left_to_subclasses(offset: usize, outline: &FileOutline) -> bool {
    let is_extended = |name: &str| {
        let mut superclasses = outline.marks.all(CaptureKind::Superclass).iter();
        superclasses.any(|superclass| outline.text(superclass) == name)
    };
    let mut around = outline.items.around(offset);
    outline
        .marks
        .around(CaptureKind::Abstract, offset)
        .is_some()
        || around.any(|item| item.kind != ItemKind::Function && is_extended(&item.name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::{Example, shown};

    fn found(path: &str, text: &str) -> Vec<String> {
        shown(unfinished(&Example::of(&[]).write(path, text).change()))
    }

    #[test]
    fn a_placeholder_is_found_in_every_language() {
        assert_eq!(
            found("a.py", "def f():\n    raise NotImplementedError\n"),
            [
                "a.py:2 adds the placeholder `raise NotImplementedError`, so the work looks unfinished"
            ]
        );
        for (path, text) in [
            ("src/a.rs", "fn f() { todo!() }"),
            ("src/a.rs", "fn f() { g!(1, todo!()) }"),
            ("src/a.rs", "fn f() { unimplemented!() }"),
            (
                "a.js",
                "function f() { throw new Error('Not implemented'); }",
            ),
            ("a.go", "package a\nfunc F() { panic(\"unimplemented\") }"),
            ("a.go", "package a\nfunc F() {} // TODO: implement this"),
            (
                "A.java",
                "class A { void f() { throw new UnsupportedOperationException(\"TODO\"); } }",
            ),
            ("A.kt", "fun f(): Int = TODO(\"later\")"),
            ("a.rb", "def f\n  raise NotImplementedError\nend"),
            ("a.c", "int f(void) { assert(0 && \"not implemented\"); }"),
            (
                "a.cpp",
                "int f() { throw std::logic_error(\"not yet implemented\"); }",
            ),
        ] {
            assert_eq!(found(path, text).len(), 1, "{text}");
        }
    }

    #[test]
    fn a_refusal_that_is_meant_to_stay_is_no_placeholder() {
        for (path, text) in [
            (
                "a.py",
                "class Shape(ABC):\n    def area(self):\n        raise NotImplementedError",
            ),
            (
                "a.py",
                "class A:\n    def f(self):\n        raise NotImplementedError\nclass B(A): ...",
            ),
            (
                "a.py",
                "def f(x):\n    if x:\n        raise NotImplementedError\n# TODO: cache this",
            ),
            (
                "a.py",
                "def f():\n    raise NotImplementedError('a pipe cannot seek')",
            ),
            (
                "src/a.rs",
                "fn f(a: A) { match a { A::B => unimplemented!() } }",
            ),
            ("src/a.rs", "#[cfg(test)] fn fake() { todo!() }"),
            (
                "a.ts",
                "abstract class A { f() { throw new Error('not implemented'); } }",
            ),
            (
                "A.java",
                "class A { void f() { throw new UnsupportedOperationException(); } }",
            ),
            (
                "a.rb",
                "class Base\n  def f\n    raise NotImplementedError\n  end\nend",
            ),
            ("a.rb", "def f(lexer)\n  skip\nend"),
        ] {
            assert_eq!(found(path, text), [""; 0], "{text}");
        }
    }

    #[test]
    fn a_test_that_never_runs_is_found_in_every_language() {
        for (path, text) in [
            ("test_a.py", "@pytest.mark.skip\ndef test_a(): ..."),
            (
                "test_a.py",
                "@pytest.mark.skipif(True, reason='x')\ndef test_a(): ...",
            ),
            ("a.test.js", "test.todo('rounds');"),
            ("src/a.rs", "#[test] #[ignore = \"later\"] fn a() {}"),
            (
                "a_test.go",
                "package a\nfunc TestA(t *testing.T) {\n\tt.Skip(\"later\")\n}",
            ),
            ("ATest.java", "class ATest { @Test @Disabled void a() {} }"),
            ("ATest.kt", "class ATest {\n  @Test @Ignore fun a() {}\n}"),
            ("a_spec.rb", "it 'adds'"),
            ("a_test.cc", "TEST(A, B) { GTEST_SKIP(); }"),
        ] {
            assert_eq!(found(path, text).len(), 1, "{text}");
        }
    }

    #[test]
    fn a_skip_under_a_condition_is_finished_work() {
        for (path, text) in [
            (
                "test_a.py",
                "@pytest.mark.skipif(os.name == 'nt', reason='x')\ndef test_a():\n    if old:\n        pytest.skip()",
            ),
            (
                "a.test.js",
                "test('a', { skip: isWindows }, () => { page(1, { skip: true }); });",
            ),
            ("a.test.js", "(isWindows ? it.skip : it)('a', () => {});"),
            ("src/a.rs", "#[test] #[cfg_attr(miri, ignore)] fn a() {}"),
            (
                "a_test.go",
                "package a\nfunc TestA(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}",
            ),
            (
                "ATest.java",
                "class ATest { @Test @DisabledOnOs(WINDOWS) void a() { assumeTrue(online); } }",
            ),
            ("a_spec.rb", "it 'adds' do\n  skip unless online?\nend"),
            (
                "a_test.cc",
                "TEST(A, B) {\n#ifdef _WIN32\n  GTEST_SKIP();\n#endif\n}",
            ),
        ] {
            assert_eq!(found(path, text), [""; 0], "{text}");
        }
    }
}
