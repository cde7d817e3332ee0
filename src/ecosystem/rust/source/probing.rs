//! Empties a Rust function for a probe.

use crate::ecosystem::source::probing::{FunctionText, Probing, has_word, listed_types};
use crate::model::paths::is_one_of;

pub const PROBING: Probing = Probing {
    emptied,
    is_compiled: true,
    plain_words: "false None Ok vec Vec String HashMap HashSet BTreeMap BTreeSet new to_string to_owned into \
        Default default",
    functions_passed_over: "main fmt size_hint expecting description source",
    files_passed_over: "build.rs",
    always_holds,
    ..Probing::NONE
};

const INTEGERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";

fn emptied(function: &FunctionText) -> Vec<String> {
    let returning =
        value_of(result_type(function), function).map(|value| format!("return {value};"));
    // A panic compiles for every result type, but any test that calls the function notices it. So
    // it is tried last.
    let statements = returning.into_iter().chain(["panic!();".to_owned()]);
    statements
        .map(|statement| function.beginning_with(&format!("if true {{ {statement} }}")))
        .collect()
}

fn result_type<'a>(function: &FunctionText<'a>) -> &'a str {
    let Some(declared) = function.after_the_parameters.strip_prefix("->") else {
        return "()";
    };
    let bounds = declared.match_indices("where").map(|(offset, _)| offset);
    let mut bounds = bounds.filter(|&offset| declared[..offset].ends_with(char::is_whitespace));
    declared[..bounds.next().unwrap_or(declared.len())].trim()
}

/// Returns the simplest value of a type, or `None` if no value can be written for it.
fn value_of(type_text: &str, function: &FunctionText) -> Option<String> {
    let (path, arguments) = type_text.split_once('<').unwrap_or((type_text, ""));
    let name = path.rsplit("::").next().unwrap_or(path);
    let first_argument = listed_types(arguments.strip_suffix('>').unwrap_or_default())
        .into_iter()
        .find(|argument| !argument.starts_with('\''));
    let inner = || value_of(first_argument.unwrap_or("()"), function);
    let literal = |plain: &str, other: &str| Some(function.plain_or(plain, other).to_owned());
    match name {
        "()" if !function.is_plain_already => Some("()".to_owned()),
        "bool" => literal("false", "true"),
        "f32" | "f64" => literal("0.0", "1.0"),
        "String" => literal("String::new()", "String::from(\"1\")"),
        "&str" | "&'static str" => literal("\"\"", "\"1\""),
        "Option" if function.is_plain_already => Some(format!("Some({})", inner()?)),
        "Option" => Some("None".to_owned()),
        "Result" => Some(format!("Ok({})", inner()?)),
        _ if is_one_of(name, INTEGERS) => literal("0", "1"),
        _ => default_if_there_is_one(type_text, function),
    }
}

/// Returns an expression that gives the type's default value, or panics if the type has none. It
/// compiles in both cases, because Rust prefers an inherent function to a trait's only if the
/// inherent one's bounds are met.
fn default_if_there_is_one(type_text: &str, function: &FunctionText) -> Option<String> {
    // A constructor often builds the default value anyway, so returning that would change nothing.
    let is_a_constructor = !has_word(function.parameters, "self")
        && (type_text == "Self" || Some(type_text) == function.owner);
    let cannot_be_named = type_text == "!" || has_word(type_text, "impl");
    let is_constant = has_word(function.before_the_name, "const");
    if is_a_constructor || cannot_be_named || is_constant || function.is_plain_already {
        return None;
    }
    let on_one_line = type_text.replace(['\r', '\n'], " ");
    Some(format!(
        "{{ #[allow(dead_code)] struct LoopdbPlain<V>(V); \
         #[allow(dead_code)] impl<V: Default> LoopdbPlain<V> {{ fn value() -> V {{ V::default() }} }} \
         #[allow(dead_code)] trait LoopdbPanic<V> {{ fn value() -> V {{ panic!() }} }} \
         impl<V> LoopdbPanic<V> for LoopdbPlain<V> {{}} \
         LoopdbPlain::<{on_one_line}>::value() }}"
    ))
}

/// True for a `cfg` that every build on this machine meets. loopdb runs only on Unix.
fn always_holds(condition: &str) -> bool {
    let condition: String = condition.split_whitespace().collect();
    let this_system = format!("#[cfg(target_os=\"{}\")]", std::env::consts::OS);
    condition == this_system || is_one_of(&condition, "#[cfg(unix)] #[cfg(not(windows))]")
}
