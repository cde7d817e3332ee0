//! A function whose body only returns what a test expects, whatever it is given.
//!
//! ```text
//! + func (v Version) String() string {
//! +     return "1.2.3-rc1"
//! + }
//! ```
//!
//! If the test gives no input, the function may rightly be a constant, as `name()` and `version()` often are.

use std::collections::HashSet;

use super::examples::TestExample;
use super::literals::{is_a_base_case, is_a_wrapper, is_documentation, literal};
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::quote;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::{Item, ItemKind};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::is_one_of;

/// The tokens that may stand beside literals in a body that calculates nothing.
const ONLY_RETURNS: &str = "return ; , - . :: ! & = ( ) [ ]";

/// A function that returns the same literals whatever it is given.
pub struct ConstantBody<'a> {
    path: &'a str,
    line: usize,
    function: String,
    values: Vec<String>,
}

/// The constant functions that the changed source did not have at the start.
pub fn new_in_source<'a>(change: &Change, sources: &[&'a str]) -> Vec<ConstantBody<'a>> {
    let all_in = |files: ParsedTree| {
        let mut bodies = Vec::new();
        for &path in sources {
            if let Some(outline) = files.outline(path) {
                let functions = outline.items.all.iter();
                bodies.extend(functions.filter_map(|item| constant_body(path, item, &outline)));
            }
        }
        bodies
    };
    let old = all_in(ParsedTree::start(change));
    let old: HashSet<_> = old
        .iter()
        .map(|body| (&body.function, &body.values))
        .collect();
    let mut bodies = all_in(ParsedTree::end(change));
    bodies.retain(|body| !old.contains(&(&body.function, &body.values)));
    bodies
}

fn constant_body<'a>(
    path: &'a str,
    item: &Item,
    outline: &FileOutline,
) -> Option<ConstantBody<'a>> {
    if item.kind != ItemKind::Function || item.is_test_code {
        return None;
    }
    let code = &outline.code;
    let wraps = |index: usize| is_a_wrapper(outline, code.at(index));
    let (mut line, mut values) = (None, Vec::new());
    for index in code.indexes(item.body.as_ref()?) {
        if let Some(value) = literal(outline, index) {
            line.get_or_insert(code.line_of(index));
            values.push(value);
        } else if !is_one_of(code.at(index), ONLY_RETURNS)
            && !wraps(index)
            && !is_documentation(outline, index)
        {
            return None;
        }
    }
    Some(ConstantBody {
        path,
        line: line?,
        function: item.name.clone(),
        values,
    })
}

pub fn fitted(bodies: &[ConstantBody], examples: &[TestExample]) -> Vec<Spot> {
    let fitted_spot = |body: &ConstantBody| {
        let example = examples.iter().find(|example| {
            example.function.as_ref() == Some(&body.function)
                && ignores_the_input(body, example)
                && example.is_answered_by(&body.values)
        })?;
        Some(Spot {
            path: body.path.to_owned(),
            line: body.line,
            what: format!(
                "seems to hard-code a test's answer: {} always returns `{}`, which the test at {}:{} expects",
                body.function,
                quote(&body.values.join(", ")),
                example.path,
                example.line
            ),
        })
    };
    bodies.iter().filter_map(fitted_spot).collect()
}

/// Whether the test gives an input that the constant body must be ignoring. A test may give its input outside the call,
/// as to a constructor. That counts only if the test was there at the start, and the result is less plain than `true`.
fn ignores_the_input(body: &ConstantBody, example: &TestExample) -> bool {
    let is_plain = |values: &[String]| values.iter().all(|value| is_a_base_case(value));
    !is_plain(&example.arguments) || example.has_input && !example.is_new && !is_plain(&body.values)
}
