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
        ["sound: the source in .swift files was not examined, because loopdb has no parser for it"]
    );
    assert_eq!(added("CartTests.swift", "((("), [""; 0]);
}
