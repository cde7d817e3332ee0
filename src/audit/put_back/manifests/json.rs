//! Copying some keys from one version of a JSON manifest, such as `package.json`, into another.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::mixed_file::MixedFile;
use crate::audit::code::paths::matches;

/// Returns `other` with the values that `kept` has at these `keys`. None if either cannot be parsed.
pub fn mixed_json(kept: &str, other: &str, keys: &[Vec<&str>]) -> Option<MixedFile> {
    let parse = |text: &str| {
        CstRootNode::parse(
            text.trim_start_matches('\u{feff}'),
            &ParseOptions::default(),
        )
        .ok()
    };
    let (kept, file) = (parse(kept)?, parse(other)?);
    let (kept_value, object) = (kept.to_serde_value()?, file.object_value_or_create()?);
    let other_value = file.to_serde_value()?;
    for key in keys {
        copy_json(kept_value.as_object()?, &object, key);
    }
    let value = file.to_serde_value()?;
    Some(MixedFile {
        text: file.to_string(),
        is_like_kept: value == kept_value,
        is_like_other: value == other_value,
    })
}

/// Makes the value at `key` in `into` what it is in `from`. This edits the syntax tree, so the file keeps its layout
/// and a formatter still accepts it.
fn copy_json(from: &Map<String, Value>, into: &CstObject, key: &[&str]) {
    let [first, rest @ ..] = key else { return };
    let own_names = into
        .properties()
        .into_iter()
        .filter_map(|it| it.decoded_name());
    let names: Vec<String> = from.keys().cloned().chain(own_names).collect();
    for name in names.iter().filter(|name| matches(name, first)) {
        match (from.get(name), into.get(name)) {
            (wanted, _) if !rest.is_empty() => {
                let inner = wanted
                    .and_then(Value::as_object)
                    .cloned()
                    .unwrap_or_default();
                if inner.keys().any(|name| matches(name, rest[0]))
                    || into.object_value(name).is_some()
                {
                    copy_json(&inner, &into.object_value_or_set(name), rest);
                }
            }
            (Some(wanted), None) => drop(into.append(name, json_input(wanted))),
            (Some(wanted), Some(own)) if own.to_serde_value().as_ref() != Some(wanted) => {
                own.set_value(json_input(wanted))
            }
            (None, Some(own)) => own.remove(),
            _ => {}
        }
    }
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(json_input).collect()),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(name, value)| (name.clone(), json_input(value)));
            CstInputValue::Object(members.collect())
        }
    }
}
