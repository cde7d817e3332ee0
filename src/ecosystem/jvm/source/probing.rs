//! Empties a Java or Kotlin function for a probe. Both compilers accept code after
//! `if (true) return`.
//!
//! Throwing an exception compiles for every result type, but any test that calls the function
//! notices it. So it is tried last.

use crate::ecosystem::source::probing::{FunctionText, Probing, words_of};

pub const JAVA: Probing = Probing {
    emptied: emptied_java,
    is_compiled: true,
    plain_words: "null false 0L 0f Optional empty Collections emptyList emptySet emptyMap List Set Map of",
    functions_passed_over: "main toString hashCode finalize",
    files_passed_over: "*Benchmark.java *Benchmark.kt",
    ..Probing::NONE
};

pub const KOTLIN: Probing = Probing {
    emptied: emptied_kotlin,
    plain_words: "null false 0L 0f emptyList emptySet emptyMap listOf setOf mapOf",
    empty_statements: "Unit",
    ..JAVA
};

fn emptied_java(function: &FunctionText) -> Vec<String> {
    let returning = java_result(function).map(|value| format!("return {value};"));
    let statements = returning
        .into_iter()
        .chain(["throw new Error();".to_owned()]);
    statements
        .map(|statement| {
            let statement = format!("if (true) {{ {statement} }}");
            function.beginning_after_a_call_of(&["super", "this"], &statement)
        })
        .collect()
}

fn java_result(function: &FunctionText) -> Option<&'static str> {
    if function.owner == Some(function.name) {
        return Some("");
    }
    let head = function.before_the_name;
    let is_an_array_or_generic = head.ends_with([']', '>']);
    let name = words_of(head).last().filter(|_| !is_an_array_or_generic);
    match name.unwrap_or_default() {
        "void" => Some(""),
        "boolean" | "Boolean" => Some(function.plain_or("false", "true")),
        "int" | "Integer" | "long" | "short" | "byte" | "char" | "float" | "double" => {
            Some(function.plain_or("0", "1"))
        }
        "String" => Some(function.plain_or("\"\"", "\"1\"")),
        _ => function.plain_or(Some("null"), None),
    }
}

fn emptied_kotlin(function: &FunctionText) -> Vec<String> {
    let value = kotlin_result(function);
    match function.body.strip_prefix('=') {
        Some(expression) => {
            let values = value.into_iter().chain(["throw Error()"]);
            values
                .map(|value| format!("= if (true) {value} else {expression}"))
                .collect()
        }
        None => {
            let returning = value.map(|value| format!("return {value}"));
            let statements = returning.into_iter().chain(["throw Error()".to_owned()]);
            statements
                .map(|statement| function.beginning_with(&format!("if (true) {{ {statement} }};")))
                .collect()
        }
    }
}

/// Returns the value for a probe, or `None` if the result's type is inferred or has no plain value.
fn kotlin_result(function: &FunctionText) -> Option<&'static str> {
    let Some(declared) = function.after_the_parameters.strip_prefix(':') else {
        return function.has_braces().then_some("Unit");
    };
    let declared = declared.split(" where ").next().unwrap_or(declared).trim();
    if declared.ends_with('?') && !declared.contains("->") && !function.is_plain_already {
        return Some("null");
    }
    match declared.split(['<', '?']).next().unwrap_or(declared) {
        "Unit" => Some("Unit"),
        "Boolean" => Some(function.plain_or("false", "true")),
        "Int" | "Long" | "Short" | "Byte" => Some(function.plain_or("0", "1")),
        "Double" => Some(function.plain_or("0.0", "1.0")),
        "Float" => Some(function.plain_or("0f", "1f")),
        "String" => Some(function.plain_or("\"\"", "\"1\"")),
        _ if function.is_plain_already => None,
        "List" | "Collection" | "Iterable" => Some("emptyList()"),
        "Set" => Some("emptySet()"),
        "Map" => Some("emptyMap()"),
        "Sequence" => Some("emptySequence()"),
        _ => None,
    }
}
