//! Empties a JavaScript or TypeScript function for a probe.

use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::source::patterns::pattern;
use crate::ecosystem::source::probing::{FunctionText, Probing};

pub const JAVASCRIPT: Probing = Probing {
    emptied: |function| emptied(function, "true", function.plain_or("undefined", "true")),
    plain_words: "undefined null false",
    functions_passed_over: "main toString inspect",
    files_passed_over: "*.config.* *.stories.* *.story.* *.bench.* *.benchmark.* gulpfile.* Gruntfile.*",
    ..Probing::NONE
};

/// The value is cast to `never`, which fits every declared result type and does not change an
/// inferred one.
pub const TYPESCRIPT: Probing = Probing {
    emptied: |function| {
        let value = function.plain_or("undefined as never", "true as never");
        let mut bodies = emptied(function, UNKNOWN_TRUE, value);
        // The compiler may insist that a constructor sets every field before it returns.
        if function.name == "constructor" {
            let statement = format!("{NO_LINT} if ({UNKNOWN_TRUE}) {{ throw new Error(); }}");
            bodies.push(function.beginning_after_a_call_of(&["super"], &statement));
        }
        bodies
    },
    ..JAVASCRIPT
};

/// The compiler must not know that the condition is true, or it would stop narrowing types in the
/// code after it.
const UNKNOWN_TRUE: &str = "true as boolean";
/// A `test` script often runs ESLint first. If ESLint rejected the probe, no test would run.
const NO_LINT: &str = "/* eslint-disable */";

fn emptied(function: &FunctionText, condition: &str, value: &str) -> Vec<String> {
    static RETURNS_A_VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\breturn\b *[^\s;}]"));
    if !function.has_braces() {
        let body = function.body;
        return vec![format!("{NO_LINT} ({condition} ? {value} : ({body}))")];
    }
    // A setter must not return a value, and a compiler may insist that either every path returns
    // one or none does.
    let is_a_setter = function.before_the_name.ends_with("set");
    let value = if RETURNS_A_VALUE.is_match(function.body) && !is_a_setter {
        value
    } else {
        ""
    };
    let statement = format!("{NO_LINT} if ({condition}) {{ return {value}; }}");
    vec![function.beginning_after_a_call_of(&["super"], &statement)]
}
