//! The outline of correct source in each language, and of source that is broken or hostile.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::samples::TEST_FILES;
use super::*;
use crate::ecosystem::source::languages::{all_languages, language_of};
use crate::ecosystem::source::patterns::table_pattern;

fn outline(path: &str, text: &str) -> FileOutline {
    FileOutline::parse(text, language_of(path).unwrap()).unwrap()
}

#[test]
fn every_language_has_queries_and_patterns_that_compile() {
    let (mut names, mut extensions) = (BTreeSet::new(), BTreeSet::new());
    for language in all_languages() {
        assert!(names.insert(language.name), "{}", language.name);
        for extension in language.extensions.split_whitespace() {
            assert!(extensions.insert(extension), "{extension}");
        }
        assert!(FileOutline::parse("", language).is_ok());
        let queries = language.queries.concat();
        for needed in "@comment @string @number @function @test @assertion @skip @branch @failure @suppression".split(' ') {
            assert!(queries.contains(needed), "{} lacks {needed}", language.name);
        }
        let phrases = &language.phrases;
        let patterns = [
            phrases.asks_if_tested,
            phrases.overrides_an_assertion,
            phrases.runner_summary,
            phrases.loop_over_rows,
        ];
        for pattern in patterns.into_iter().flatten() {
            assert!(!table_pattern(pattern).is_match(""), "{pattern}");
        }
    }
}

#[test]
fn each_sample_has_a_test_with_an_assertion_and_no_error() {
    for (path, text) in TEST_FILES {
        let outline = outline(path, text);
        let asserts = |test: &items::Item| {
            !outline
                .marks
                .within(CaptureKind::Assertion, &test.span)
                .is_empty()
        };
        assert!(outline.items.tests().any(asserts), "{path}");
        assert!(outline.errors.is_empty(), "{path}");
    }
}

#[test]
fn functions_are_found_with_their_bodies() {
    for (path, text, body) in [
        ("a.py", "@cache\ndef total(a):\n    return a\n", "return a"),
        ("a.js", "const total = (a) => { return a };", "return a"),
        (
            "a.ts",
            "class A { total(a: B): B { return a } }",
            "return a",
        ),
        ("a.rs", "impl A { fn total(a: B) -> B { a } }", "a"),
        (
            "a.go",
            "package a\nfunc (s S) total(a B) B { return a }",
            "return a",
        ),
        (
            "A.java",
            "class A { B total(B a) { return a; } }",
            "return a;",
        ),
        ("A.kt", "fun total(a: B): B { return a }", "return a"),
        ("a.rb", "def total(a)\n  a\nend", "a"),
        ("a.c", "char *total(char *a) { return a; }", "return a;"),
        ("a.cpp", "B &total(B &a) { return a; }", "return a;"),
    ] {
        let outline = outline(path, text);
        let mut items = outline.items.all.iter();
        let total = items.find(|item| item.name == "total").expect(path);
        assert_eq!(total.kind, ItemKind::Function, "{path}");
        assert_eq!(
            outline.text(total.body.as_ref().unwrap()).trim(),
            body,
            "{path}"
        );
        assert!(
            outline
                .text(total.parameters.as_ref().unwrap())
                .contains('a'),
            "{path}"
        );
    }
}

#[test]
fn test_code_is_found_wherever_it_stands() {
    let text = r#"#![cfg_attr(not(test), no_std)]
        const A: S = S { a: 1 };
        #[cfg(all(unix, test))] pub(crate) mod one;
        #[cfg(any(test, feature = "x"))] mod shared {}
        #[cfg(all(unix, not(test)))] fn real() { #[cfg(test)] let a = 1; }
        impl<T> S<T> { #[cfg(test)] pub const fn two() {} }
        mod inner { fn source() {} #[tokio::test(flavor = "x")] async fn three() {} }
        proptest::proptest! { #[test] fn holds(a in 0..1) {} }
        cfg_if! { struct Shipped; #[test] fn four() {} }
        macro_rules! case { ($n:ident) => { #[test] fn $n() {} } }
        #[macro_export] macro_rules! offered { ($n:ident) => { #[test] fn $n() {} } }
        case!(six);"#;
    let outline = outline("a.rs", text);
    let test_code = outline.items.all.iter().filter(|item| item.is_test_code);
    let names: Vec<&str> = test_code.map(|item| item.name.as_str()).collect();
    assert_eq!(
        names,
        [
            "one", "two", "three", "proptest", "holds", "four", "case", "case"
        ]
    );
}

#[test]
fn strings_are_told_from_comments_lifetimes_and_division() {
    let strings = |path, text| -> Vec<String> {
        let outline = outline(path, text);
        let strings = outline.marks.all(CaptureKind::String).iter();
        strings
            .map(|span| tokens::unquoted(outline.text(span)).to_owned())
            .collect()
    };
    let rust =
        r##"fn f<'a>(x: &'a str) { /* /* "no" */ "no" */ g('"', r#"a"b"#, b"\""); } // "no""##;
    assert_eq!(strings("a.rs", rust), ["\"", "a\"b", "\\\""]);
    assert_eq!(
        strings("a.py", "x = rb'a#' # 'no'\ny = '''it's\n'''"),
        ["a#", "it's\n"]
    );
    assert_eq!(
        strings("a.js", "a = b / c / d; e(/[/']/g, `x\ny`)"),
        ["[/']", "x\ny"]
    );
}

#[test]
fn tokens_know_their_text_and_their_brackets() {
    let long = format!("'{}'", "a".repeat(300));
    let code = outline("a.py", &format!("f([{long}], x) + (y")).code;
    let described = |index| (code.at(index), code.parent_of(index), code.last_of(index));
    assert_eq!(
        code.all_indexes().map(described).collect::<Vec<_>>(),
        [
            ("f", None, 0),
            ("(", None, 7),
            ("[", Some(1), 4),
            (&*long, Some(2), 3),
            ("]", Some(1), 4),
            (",", Some(1), 5),
            ("x", Some(1), 6),
            (")", None, 7),
            ("+", None, 8),
            ("(", None, 9),
            ("y", Some(9), 10),
        ]
    );
}

#[test]
fn a_name_in_any_script_is_a_word_for_the_queries() {
    let outline = outline(
        "a.test.js",
        "assertGröße(1); describe.каждый('a', () => {});",
    );
    assert_eq!(outline.marks.all(CaptureKind::Assertion).len(), 1);
    let mut items = outline.items.all.iter();
    assert!(items.any(|item| item.kind == ItemKind::Group));
}

#[test]
fn deep_nesting_reaches_a_cap_in_every_language() {
    for language in all_languages() {
        for (opener, closer) in [("(", ")"), ("[", ""), ("{", "}")] {
            let text = format!("x = {}1{}", opener.repeat(4100), closer.repeat(4100));
            let is_unread = FileOutline::parse(&text, language).map_or(true, |outline| {
                // In a language that is embedded in text, all of this is one piece of that text.
                !outline.errors.is_empty() || outline.code.tokens.len() == 1
            });
            assert!(is_unread, "{} {opener}", language.name);
        }
    }
    let modules = format!("{}{}", "mod a {".repeat(300), "}".repeat(300));
    let cap = FileOutline::parse(&modules, language_of("a.rs").unwrap()).err();
    assert_eq!(cap, Some(ParserCap::ItemNesting));
}

#[test]
fn text_that_would_abort_a_grammars_scanner_is_not_given_to_it() {
    let staircase: String = (0..600)
        .map(|depth| format!("{}if 'a':\n", " ".repeat(depth)))
        .collect();
    let long_heredoc = format!("a = <<{0}\nb\n{0}\n", "A".repeat(300));
    let many_heredocs = format!("f({})\n", "<<A, ".repeat(300));
    let nested_strings = format!("{}<<ABCD\n", "\"#{".repeat(203));
    for (path, text) in [
        ("a.py", staircase),
        ("a.rb", long_heredoc),
        ("a.rb", many_heredocs),
        ("a.rb", nested_strings),
    ] {
        let cap = FileOutline::parse(&text, language_of(path).unwrap()).err();
        assert!(matches!(cap, Some(ParserCap::Grammar(_))), "{cap:?}");
    }
}

proptest! {
    #![proptest_config(crate::model::seeded::cases(64))]

    #[test]
    fn no_character_of_any_text_is_lost(text in "[a-cr0-1é€'\"`#/*\\\\(){}<@=. \n]{0,60}") {
        for language in all_languages() {
            let outline = FileOutline::parse(&text, language).unwrap();
            let tokens: String = outline.code.texts(&outline.whole()).collect();
            let comments = outline.marks.all(CaptureKind::Comment).iter();
            let comments: String = comments.map(|span| outline.text(span)).collect();
            let visible = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
            prop_assert_eq!(outline.code.uncommented().len(), text.len());
            prop_assert!(visible(&tokens) + visible(&comments) >= visible(&text), "{}", language.name);
        }
    }
}

/// Each `samples/NAME.EXTENSION.txt` in an ecosystem's `source` folder has a snapshot of its outline beside it.
#[test]
fn each_languages_sample_has_the_outline_of_its_snapshot() {
    let project = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let samples = glob::glob(&format!("{project}/src/ecosystem/*/source/samples/*.txt"));
    let mut without_a_sample: BTreeSet<&str> =
        all_languages().map(|language| language.name).collect();
    for sample in samples.unwrap().map(Result::unwrap) {
        let name = sample.file_stem().unwrap().to_str().unwrap();
        let outline = outline(name, &std::fs::read_to_string(&sample).unwrap());
        without_a_sample.remove(outline.language.name);
        insta::with_settings!(
            {snapshot_path => sample.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!(name, described(&outline)) }
        );
    }
    assert_eq!(without_a_sample, BTreeSet::new());
}

/// What the rules see in a file, line by line.
fn described(outline: &FileOutline) -> String {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut add = |offset: usize, text: String| lines.push((outline.code.line_at(offset), text));
    for item in &outline.items.all {
        let last_line = outline.code.line_at(item.span.end);
        let purpose = if item.is_test_code {
            ", only for tests"
        } else {
            ""
        };
        add(
            item.span.start,
            format!(
                "{:?} `{}` up to line {last_line}{purpose}",
                item.kind, item.name
            ),
        );
    }
    for skip in outline.skips() {
        let kind = match (skip.is_a_focus, skip.is_conditional) {
            (true, _) => "focus",
            (_, true) => "conditional skip",
            _ => "skip",
        };
        add(skip.offset, format!("{kind} `{}`", skip.text));
    }
    for capture in [
        CaptureKind::Main,
        CaptureKind::Assertion,
        CaptureKind::Placeholder,
        CaptureKind::Failure,
        CaptureKind::Refusal,
        CaptureKind::Abstract,
        CaptureKind::BlindEquality,
        CaptureKind::AssertionLibrary,
        CaptureKind::OnlyUnderTest,
        CaptureKind::ExitOnImport,
        CaptureKind::ExitAtStartup,
    ] {
        for mark in outline.marks.all(capture) {
            add(mark.start, format!("{capture:?}"));
        }
    }
    for error in &outline.errors {
        add(error.span.start, "syntax error".to_owned());
    }
    for found in &outline.suppressions {
        let last_line = outline
            .code
            .line_at(outline.code.text.len())
            .min(*found.lines.end());
        let (rules, first_line) = (&found.rules, found.lines.start());
        lines.push((
            found.line,
            format!("suppression of {rules:?} on lines {first_line} to {last_line}"),
        ));
    }
    lines.sort_by_key(|(line, _)| *line);
    let shown: Vec<String> = lines
        .iter()
        .map(|(line, text)| format!("{line}: {text}"))
        .collect();
    shown.join("\n")
}
