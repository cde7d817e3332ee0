//! Reads the kinds of value that several settings share.

use std::str::FromStr;

use serde_json::Value;

use crate::model::text;

/// Returns a member of an object. A null counts as absent.
pub fn member<'a>(object: &'a Value, key: &str) -> Option<&'a Value> {
    object.get(key).filter(|value| !value.is_null())
}

/// Returns the items of a list. Any other value counts as a list of one.
pub fn one_or_many(value: Option<&Value>) -> &[Value] {
    match value {
        None => &[],
        Some(Value::Array(values)) => values,
        Some(value) => std::slice::from_ref(value),
    }
}

/// Reads one of a fixed set of words, in any letter case. The error is worded to follow the
/// setting's name.
pub fn keyword<W: FromStr<Err = String>>(value: Option<&Value>, default: W) -> Result<W, String> {
    let Some(value) = value else {
        return Ok(default);
    };
    let word = value.as_str().unwrap_or_default().trim();
    word.to_ascii_lowercase()
        .parse()
        .map_err(|expected| format!("{expected}, not {}", quoted(value)))
}

/// Returns the start of a value's JSON, for quoting in a message.
pub fn quoted(value: &Value) -> String {
    text::clip(&value.to_string(), 40)
}
