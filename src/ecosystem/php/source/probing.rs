//! Empties a PHP function for a probe. PHP checks a result against its declared type at run time.
//! The value must therefore have that type, or any test that calls the function would fail.

use crate::ecosystem::source::probing::{FunctionText, Probing, has_word, words_of};

pub const PROBING: Probing = Probing {
    emptied,
    plain_words: "null NULL false array",
    functions_passed_over: "main __toString __debugInfo __destruct",
    ..Probing::NONE
};

fn emptied(function: &FunctionText) -> Vec<String> {
    let statement = match result_of(function) {
        Some(value) => format!("return {value};"),
        None => "throw new \\LogicException();".to_owned(),
    };
    vec![function.beginning_with(&format!("if (true) {{ {statement} }}"))]
}

/// Returns the value for a probe, or `None` if the declared type has no plain value.
fn result_of(function: &FunctionText) -> Option<&'static str> {
    let declared = function.after_the_parameters.to_ascii_lowercase();
    if has_word(&declared, "void") || has_word(function.body, "yield") {
        return Some("");
    }
    if declared.is_empty() || has_word(&declared, "mixed") {
        return Some(function.plain_or("null", "true"));
    }
    let may_be_null = declared.contains('?') || has_word(&declared, "null");
    if may_be_null && !function.is_plain_already {
        return Some("null");
    }
    let is_static = has_word(function.before_the_name, "static");
    words_of(&declared).find_map(|name| match name {
        "bool" => Some(function.plain_or("false", "true")),
        "int" | "float" => Some(function.plain_or("0", "1")),
        "string" => Some(function.plain_or("''", "'1'")),
        "array" | "iterable" => Some(function.plain_or("[]", "[null]")),
        "self" | "static" if !is_static => Some("$this"),
        _ => None,
    })
}
