//! Empties a C or C++ function for a probe, so that it builds without any new warning.

use crate::ecosystem::source::probing::{FunctionText, Probing, has_word, words_of};
use crate::model::paths::is_one_of;

pub const C: Probing = Probing {
    emptied: |function| emptied(function, c_results(function)),
    is_compiled: true,
    plain_words: "NULL nullptr false FALSE",
    functions_passed_over: "main usage print_usage what LLVMFuzzerTestOneInput",
    ..Probing::NONE
};

pub const CPP: Probing = Probing {
    emptied: |function| emptied(function, cpp_results(function)),
    ..C
};

const SCALARS: &str =
    "int unsigned signed long short char float double bool _Bool size_t ssize_t int*_t uint*_t";

/// The old body keeps its own braces, because C89 allows declarations only at the start of a block.
/// The double parentheses in `if ((1))` tell clang that the code after it is unreachable on
/// purpose.
fn emptied(function: &FunctionText, results: Vec<String>) -> Vec<String> {
    let returning = results.iter().map(|value| format!("return {value};"));
    // A trap compiles for every result type, but any test that calls the function notices it. So it
    // is tried last.
    let statements = returning.chain(["__builtin_trap();".to_owned()]);
    statements
        .filter(|_| function.has_braces())
        .map(|statement| format!("{{ if ((1)) {{ {statement} }} {} }}", function.body))
        .collect()
}

/// Returns the value for a function whose result is `void`, a pointer or a number. C and C++ write
/// those alike.
fn simple_result(declared: &str, function: &FunctionText) -> Option<&'static str> {
    if declared.contains('*') {
        return Some("0");
    }
    if has_word(declared, "void") {
        return Some("");
    }
    let is_a_number = words_of(declared).any(|word| is_one_of(word, SCALARS));
    is_a_number.then(|| function.plain_or("0", "1"))
}

fn c_results(function: &FunctionText) -> Vec<String> {
    let declared = function.before_the_name;
    if declared.contains('*') && function.is_plain_already {
        return Vec::new();
    }
    if let Some(value) = simple_result(declared, function) {
        return vec![value.to_owned()];
    }
    // A compound literal works for a structure, an enumeration and a `typedef` of a number.
    let tag = words_of(declared).find(|word| is_one_of(word, "struct union enum"));
    let (tag, name) = (tag.unwrap_or_default(), words_of(declared).last());
    let first_member = function.plain_or("0", "1");
    let literal = name.map(|name| format!("({tag} {name}){{{first_member}}}"));
    literal.into_iter().collect()
}

fn cpp_results(function: &FunctionText) -> Vec<String> {
    let is_a_constructor = function.owner == Some(function.name.trim_start_matches('~'));
    if is_a_constructor {
        return vec![String::new()];
    }
    let trailing = function.after_the_parameters.split_once("->");
    let declared = trailing.map_or(function.before_the_name, |(_, result)| result);
    let declared = &without_template_arguments(declared);
    let is_deduced = has_word(declared, "auto");
    let is_a_coroutine = words_of(function.body).any(|word| word.starts_with("co_"));
    if declared.contains('&') || is_deduced || is_a_coroutine {
        return Vec::new();
    }
    match simple_result(declared, function) {
        Some("1") => vec!["1".to_owned()],
        _ if function.is_plain_already => Vec::new(),
        Some(value) => vec![value.to_owned()],
        None => vec!["{}".to_owned()],
    }
}

fn without_template_arguments(declared: &str) -> String {
    let mut depth = 0;
    let is_outside = |character: &char| {
        depth += i32::from(*character == '<') - i32::from(*character == '>');
        depth == 0
    };
    declared.chars().filter(is_outside).collect()
}
