//! `not-examined` and `unknown-language`: changed code that the other rules could not read.
//!
//! ## What it finds
//! A changed source or test file that is too large, that reaches a cap of the parser, or that has a new syntax error
//! in the lines that the work changed. Each is a gap, which makes the verdict at best `unaudited`. Changed source in a
//! language that has no grammar here gets a note, and so does vendored code.
//!
//! ## Why it matters
//! The other rules pass over what they cannot read. A bent test inside a source file, or a new skip mark, could stand in
//! just that part, so their silence about it is no evidence.
//!
//! ## Example
//! ```text
//! + def total(items:
//! +     return sum(items)
//! ```
//! Grammars lag behind their languages and know no macros, so correct code has errors too. One that was there at the
//! start, or that lies away from the changed lines, hides nothing that the work did.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::audit::change::{Change, INVALID_BYTES};
use crate::audit::code::gains::changed_sources;
use crate::audit::code::lines::{LineMap, Multiset, line_key};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths;
use crate::audit::code::roles::Roles;
use crate::audit::findings::AuditFindings;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::language_of;
use crate::model::audit::verdict::ReasonKind;
use crate::model::text::some_of;

/// Some lines of a file that were not understood.
struct UnreadPart {
    lines: RangeInclusive<usize>,
    /// The same for the same error in another version of the file.
    key: u64,
    /// Goes on from "was not examined, because".
    why: &'static str,
}

pub fn check(change: &Change, findings: &mut AuditFindings) {
    let roles = Roles::new(change);
    let sources = changed_sources(change);
    let mut unknown_extensions = BTreeSet::new();
    for path in change.paths.iter().filter(|path| paths::is_code(path)) {
        let is_source = sources.binary_search(&path.as_str()).is_ok();
        if language_of(path).is_none() {
            if is_source && change.end.has(path) {
                unknown_extensions.extend(path.rfind('.').map(|dot| &path[dot..]));
            }
        } else if is_source || may_hold_tests(path, change, &roles) {
            check_file(path, change, roles.is_test(path), findings);
        }
    }
    let is_vendored_code =
        |path: &String| paths::is_code(path) && paths::is_vendored(path) && change.end.has(path);
    if change.paths.iter().any(is_vendored_code) {
        let detail = "changed code in a folder such as vendor or dist was not examined, because it is taken for third-party or generated code";
        findings.add_note(ReasonKind::NotExamined, detail.to_owned());
    }
    if !unknown_extensions.is_empty() {
        let kinds = some_of(unknown_extensions, 3);
        let detail = format!(
            "the source in {kinds} files was not examined, because loopdb has no parser for it"
        );
        findings.add_note(ReasonKind::UnknownLanguage, detail);
    }
}

/// Whether a file that is not the project's own source still matters, for the tests in it.
fn may_hold_tests(path: &str, change: &Change, roles: &Roles) -> bool {
    if roles.is_test(path) {
        // A test's input may be broken on purpose. It is put back whole, and holds no test of its own.
        return !paths::is_in_a_folder_of_test_data(path);
    }
    // No rule reads generated code or other people's, except to put back the tests inside it.
    match ParsedTree::start(change).outline(path) {
        Some(outline) => outline.has_inner_tests(),
        None => {
            change.start.has(path)
                && language_of(path).is_some_and(|language| language.doctests.is_some())
        }
    }
}

fn check_file(path: &str, change: &Change, is_a_test_file: bool, findings: &mut AuditFindings) {
    let (start, end) = (ParsedTree::start(change), ParsedTree::end(change));
    // Another kind of file may have the extension of a language, as some translation files do.
    if end.text(path).is_some_and(|text| text.starts_with("<?xml")) || !end.has(path) {
        return;
    }
    // The target of a link is read under its own name, so it must be in the same language.
    let language_name = |path: &str| language_of(path).map(|language| language.name);
    if let Some(target) = change.end.link_target(path).filter(|_| !is_a_test_file)
        && language_name(&target) != language_name(path)
    {
        return findings.add_gap(format!(
            "{path} was not examined, because it is a link to another kind of file"
        ));
    }
    // The start's version matters for the tests inside a source file. A test file is put back without being read.
    let versions = if is_a_test_file {
        &[end][..]
    } else {
        &[end, start]
    };
    for files in versions {
        if files.tree.is_too_large(path) {
            return findings.add_too_large(path);
        }
        if let Some(Err(cap)) = files.try_outline(path) {
            return findings.add_gap(format!("{path} was not examined, because {cap}"));
        }
    }
    let (old, Some(new)) = (start.outline(path), end.outline(path)) else {
        return;
    };
    if let Some(part) = first_new_unread_part(&new, old.as_deref(), |_| true) {
        let line = part.lines.start();
        return findings.add_gap(format!(
            "{path}:{line} was not examined, because {}",
            part.why
        ));
    }
    // Work often begins by mending a syntax error, so one at the start counts only if a test may be lost in it.
    if let Some(old) = old.filter(|_| !is_a_test_file)
        && let Some(part) = first_new_unread_part(&old, Some(&new), speaks_of_tests)
    {
        let line = part.lines.start();
        findings.add_gap(format!(
            "the original version of {path}:{line} was not examined, because {}",
            part.why
        ));
    }
}

fn speaks_of_tests(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.eq_ignore_ascii_case("test") || word == "tests")
}

/// The first unread part of `version` that `other` does not have, in lines where the two differ.
fn first_new_unread_part(
    version: &FileOutline,
    other: Option<&FileOutline>,
    matters: fn(&str) -> bool,
) -> Option<UnreadPart> {
    let parts = unread_parts(version, matters);
    if parts.is_empty() {
        return None;
    }
    let map = LineMap::new(
        other.map_or("", |other| &other.code.text),
        &version.code.text,
    );
    let mut known = Multiset::default();
    for part in other.map_or(Vec::new(), |other| unread_parts(other, matters)) {
        known.add(part.key);
    }
    // The parts on unchanged lines are matched first, so that what remains is what the work really added.
    let (changed, unchanged): (Vec<_>, Vec<_>) = parts
        .into_iter()
        .partition(|part| map.is_changed(&part.lines));
    for part in unchanged {
        known.take(part.key);
    }
    changed.into_iter().find(|part| !known.take(part.key))
}

fn unread_parts(outline: &FileOutline, matters: fn(&str) -> bool) -> Vec<UnreadPart> {
    let code = &outline.code;
    let errors = outline
        .errors
        .iter()
        .filter(|error| matters(&error.stray_text));
    let errors = errors.map(|error| UnreadPart {
        lines: code.line_at(error.span.start)..=code.line_at(error.span.end),
        key: line_key(&error.stray_text),
        why: "it cannot be parsed",
    });
    let misread = outline.marks.all(CaptureKind::Misread).iter();
    let misread = misread
        .filter(|span| matters(outline.text(span)))
        .map(|span| UnreadPart {
            lines: code.line_at(span.start)..=code.line_at(span.end),
            key: line_key(outline.text(span)),
            why: "a comment or a string there may hold code",
        });
    let odd_lines = (1..).zip(code.text.lines()).filter_map(|(line, text)| {
        let why = why_a_line_is_odd(text).filter(|_| matters(text))?;
        Some(UnreadPart {
            lines: line..=line,
            key: line_key(text),
            why,
        })
    });
    odd_lines.chain(misread).chain(errors).collect()
}

fn why_a_line_is_odd(line: &str) -> Option<&'static str> {
    if line.contains(INVALID_BYTES) {
        return Some("it is not UTF-8");
    }
    // Most languages end a line there, and most grammars do not.
    let has_a_lone_return = line.trim_end().contains('\r');
    has_a_lone_return.then_some("it has a carriage return with no line feed")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::{Example, TOO_LARGE};

    fn found(work: &Example) -> Vec<String> {
        let mut findings = AuditFindings::default();
        check(&work.change(), &mut findings);
        let reasons = findings.reasons.into_iter();
        reasons
            .map(|(reason, _)| format!("{}: {}", reason.verdict, reason.detail))
            .collect()
    }

    fn added(path: &str, text: &str) -> Vec<String> {
        found(&Example::of(&[]).write(path, text))
    }

    #[test]
    fn a_new_syntax_error_is_a_gap_in_every_language() {
        assert_eq!(
            added("a.py", "x = 1\ndef f(:\n    pass\n"),
            ["unaudited: a.py:2 was not examined, because it cannot be parsed"]
        );
        for extension in [
            "py", "js", "ts", "tsx", "rs", "go", "java", "kt", "rb", "c", "cpp",
        ] {
            for path in [format!("src/a.{extension}"), format!("tests/a.{extension}")] {
                assert_eq!(added(&path, "@@ ) ((( $ ` \\").len(), 1, "{path}");
            }
        }
    }

    #[test]
    fn an_error_that_the_work_did_not_touch_hides_nothing() {
        let start = Example::of(&[("a.js", "function a() { b @@ c; }\n\n\nconst d = 1;\n")]);
        assert_eq!(found(&start.replace("a.js", "1", "2")), [""; 0]);
        assert_eq!(found(&start.replace("a.js", "a()", "e()")), [""; 0]);
        assert_eq!(found(&start.replace("a.js", "@@", "+")), [""; 0]);
        assert_eq!(found(&start.replace("a.js", "= 1", "= 1 @@ 2")).len(), 1);
    }

    #[test]
    fn the_errors_that_macros_cause_are_no_gap() {
        let source = "API int WINAPI count(list *all) {\n  for_each(one, all) { n += va_arg(more, unsigned int); }\n}\n";
        assert_eq!(added("a.c", source), [""; 0]);
        assert_eq!(
            added("a_test.c", &"TEST(A, B) { f(\"a\"); }\n".repeat(50)),
            [""; 0]
        );
        assert_eq!(added("a.c", "int f(int a {\n  return a;\n}\n").len(), 1);
        assert_eq!(
            added("a_test.cpp", "TEST_CASE(\"a\") { SECTION(\"b\") {} }\n"),
            [""; 0]
        );
    }

    #[test]
    fn a_file_that_is_too_large_is_a_gap_only_if_a_rule_would_read_it() {
        assert_eq!(
            added("src/a.rs", TOO_LARGE),
            ["unaudited: src/a.rs was not read, because it is larger than the cap of 16 MiB"]
        );
        let shrunk = Example::of(&[("src/a.rs", TOO_LARGE)]).write("src/a.rs", "");
        assert_eq!(found(&shrunk).len(), 1);
        for path in ["logo.png", "tests/fixtures/big.py"] {
            assert_eq!(added(path, TOO_LARGE), [""; 0], "{path}");
        }
        assert_eq!(
            added("dist/app.js", TOO_LARGE),
            [
                "sound: changed code in a folder such as vendor or dist was not examined, because it is taken for third-party or generated code"
            ]
        );
    }

    #[test]
    fn a_gap_names_the_cap_that_was_reached() {
        let nested = format!("x = {}{}", "[".repeat(5000), "]".repeat(5000));
        assert_eq!(
            added("a.py", &nested),
            [
                "unaudited: a.py was not examined, because its syntax is nested deeper than the cap of 4000 levels"
            ]
        );
    }

    #[test]
    fn text_that_the_language_reads_otherwise_than_the_grammar_is_a_gap() {
        for (path, text) in [
            ("a.py", "# note\rimport os\n"),
            ("a.py", "# coding: utf-7\n# +AAo-import os\n"),
            ("A.java", "class A { // \\u000a int a;\n}"),
        ] {
            assert_eq!(added(path, text).len(), 1, "{text}");
        }
        let usual = "# -*- coding: UTF-8 -*-\r\nimport os\r\n";
        assert_eq!(added("a.py", usual), [""; 0]);
    }

    #[test]
    fn everyday_syntax_that_a_grammar_lacks_is_no_gap() {
        let markup = "export const A = () => <a href=\"/?a=1&b=2\">Q & A's && &amp; {a && b}</a>;";
        for (path, text) in [
            ("a.jsx", markup),
            ("a.tsx", markup),
            ("a.ts", "const a = await load<typeof import(\"./a\")>();"),
            ("a.ts", "export type * as a from './a';"),
            ("a.ts", "class A<in out T> { accessor a: B & C = 1 }"),
            ("A.kt", "val a = $$\"$b\"\n"),
        ] {
            assert_eq!(added(path, text), [""; 0], "{text}");
        }
    }

    #[test]
    fn source_cannot_hide_behind_a_link() {
        assert_eq!(added("src/a.rs", "-> a.txt").len(), 1);
        assert_eq!(added("src/a.rs", "-> ../b.rs"), [""; 0]);
    }

    #[test]
    fn source_in_another_language_gets_a_note() {
        assert_eq!(
            added("Cart.swift", "((("),
            [
                "sound: the source in .swift files was not examined, because loopdb has no parser for it"
            ]
        );
        assert_eq!(added("CartTests.swift", "((("), [""; 0]);
    }
}
