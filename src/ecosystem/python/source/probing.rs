//! Empties a Python function for a probe.

use crate::ecosystem::source::probing::{FunctionText, Probing};

pub const PROBING: Probing = Probing {
    emptied,
    plain_words: "None False list dict set tuple",
    empty_statements: "pass ... NotImplemented",
    functions_passed_over: "main __repr__ __str__ __hash__ __dir__ __del__",
    files_passed_over: "setup.py noxfile.py manage.py __main__.py bench_*.py",
    ..Probing::NONE
};

fn emptied(function: &FunctionText) -> Vec<String> {
    // The plain form is a bare `return`, because an asynchronous generator may not return a value.
    let statement = function.plain_or("return", "return True");
    let indentation = function.before_the_body;
    let separator = if indentation.trim().is_empty() {
        format!("\n{indentation}")
    } else {
        "; ".to_owned()
    };
    vec![format!("{statement}{separator}{}", function.body)]
}
