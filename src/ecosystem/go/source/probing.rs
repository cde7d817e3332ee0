//! Empties a Go function for a probe.

use crate::ecosystem::source::probing::{FunctionText, Probing, listed_types};
use crate::model::paths::is_one_of;

pub const PROBING: Probing = Probing {
    emptied,
    is_compiled: true,
    plain_words: "nil false",
    functions_passed_over: "main String GoString Error Unwrap",
    files_passed_over: "*.pb.go *.pb.*.go *_string.go mock_*.go *_mock.go magefile.go *_386.go *_arm.go \
        *_ppc64*.go *_s390x.go *_mips*.go *_riscv64.go *_js.go",
    is_left_out_of_some_builds,
    ..Probing::NONE
};

const NUMBERS: &str =
    "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr byte rune float32 float64";
/// The prefixes of the types whose zero value is `nil`.
const REFERENCES: [&str; 7] = ["*", "[]", "map[", "func(", "chan ", "chan<-", "<-chan"];

fn emptied(function: &FunctionText) -> Vec<String> {
    let returning = results_of(function).map(|results| format!("return {results}"));
    // A panic compiles for every result type, but any test that calls the function notices it. So
    // it is tried last.
    let statements = returning.into_iter().chain(["panic(0)".to_owned()]);
    statements
        .map(|statement| function.beginning_with(&format!("if true {{ {statement} }};")))
        .collect()
}

/// Returns the values to put after `return`. Returns `None` if the function already returns zero
/// values, and no other values can be written.
fn results_of(function: &FunctionText) -> Option<String> {
    let declared = function.after_the_parameters;
    let list = declared
        .strip_prefix('(')
        .and_then(|it| it.strip_suffix(')'));
    let results = listed_types(list.unwrap_or(declared));
    let values: Vec<String> = if results.iter().any(|result| has_a_name(result)) {
        Vec::new()
    } else {
        let values = results.iter().map(|result| value_of(result, function));
        values.collect()
    };
    let differs = values.iter().any(|value| is_one_of(value, "1 true \"1\""));
    (differs || !function.is_plain_already).then(|| values.join(", "))
}

fn has_a_name(result: &str) -> bool {
    result.split_once(' ').is_some_and(|(first, _)| {
        first.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !is_one_of(first, "chan func struct interface")
    })
}

fn value_of(type_text: &str, function: &FunctionText) -> String {
    let is_a_reference = REFERENCES.iter().any(|start| type_text.starts_with(start));
    match type_text {
        "bool" => function.plain_or("false", "true").to_owned(),
        "string" => function.plain_or("\"\"", "\"1\"").to_owned(),
        _ if is_one_of(type_text, NUMBERS) => function.plain_or("0", "1").to_owned(),
        _ if is_a_reference || type_text == "error" => "nil".to_owned(),
        _ => format!("*new({type_text})"),
    }
}

/// True if the file has a `//go:build` line that a build without tags may not satisfy on this
/// machine.
fn is_left_out_of_some_builds(text: &str) -> bool {
    let is_set = |tag: &str| {
        let this_system = std::env::consts::OS.replace("macos", "darwin");
        tag == this_system || is_one_of(tag, "unix go1.*")
    };
    let holds = |term: &str| match term.trim().strip_prefix('!') {
        Some(tag) => !tag.contains('(') && !is_set(tag) && !is_one_of(tag, "cgo amd64 arm64 gc"),
        None => is_set(term.trim()),
    };
    let header = text
        .lines()
        .take_while(|line| !line.starts_with("package "));
    header
        .filter_map(|line| line.strip_prefix("//go:build "))
        .any(|line| !line.split("||").any(|all| all.split("&&").all(holds)))
}
