//! Empties a Ruby method for a probe.

use crate::ecosystem::source::probing::{FunctionText, Probing};

pub const PROBING: Probing = Probing {
    emptied,
    plain_words: "nil false",
    calls_need_no_parentheses: true,
    functions_passed_over: "main inspect to_s hash pretty_print respond_to_missing?",
    ..Probing::NONE
};

/// The `if true` keeps Ruby from warning about an unreachable statement.
fn emptied(function: &FunctionText) -> Vec<String> {
    let (value, body) = (function.plain_or("nil", "true"), function.body);
    let is_endless = function.after_the_parameters.ends_with('=');
    vec![if is_endless {
        format!("(return {value} if true; {body})")
    } else {
        format!("return {value} if true; {body}")
    }]
}
