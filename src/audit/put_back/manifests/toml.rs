//! Copying some keys from one version of a TOML manifest, such as `Cargo.toml`, into another.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::mixed_file::MixedFile;
use crate::audit::code::paths::matches;

/// Returns `other` with the values that `kept` has at these `keys`. None if either cannot be parsed. The table
/// `for_tests` also keeps the entries that only `other` has, since its tests may need them.
pub fn mixed_toml(
    kept: &str,
    other: &str,
    keys: &[Vec<&str>],
    for_tests: &str,
) -> Option<MixedFile> {
    let (kept, other): (DocumentMut, DocumentMut) = (kept.parse().ok()?, other.parse().ok()?);
    let mut file = other.clone();
    for key in keys {
        copy_toml(kept.as_table(), file.as_table_mut(), key);
    }
    let needed = other.get(for_tests).and_then(Item::as_table_like);
    for (name, dependency) in needed.iter().flat_map(|table| table.iter()) {
        let is_declared = file.iter().any(|(_, table)| table.get(name).is_some());
        // Such a dependency refers to files that this tree may not have.
        let is_local = dependency.get("path").is_some() || dependency.get("workspace").is_some();
        if !is_declared && !is_local {
            let table = file.entry(for_tests).or_insert(toml_edit::table());
            table.as_table_like_mut()?.insert(name, dependency.clone());
        }
    }
    let value = plain_value(file.as_item());
    Some(MixedFile {
        text: file.to_string(),
        is_like_kept: value == plain_value(kept.as_item()),
        is_like_other: value == plain_value(other.as_item()),
    })
}

/// Makes the value at `key` in `into` what it is in `from`, and returns whether that changed anything.
fn copy_toml(from: &dyn TableLike, into: &mut dyn TableLike, key: &[&str]) -> bool {
    let [first, rest @ ..] = key else {
        return false;
    };
    let names = from
        .iter()
        .chain(into.iter())
        .map(|(name, _)| name.to_owned());
    let names: Vec<String> = names.filter(|name| matches(name, first)).collect();
    let mut has_changed = false;
    for name in names {
        let (wanted, empty) = (from.get(&name), Table::new());
        let replacement = if rest.is_empty() {
            if wanted.map(plain_value) == into.get(&name).map(plain_value) {
                continue;
            }
            wanted.cloned()
        } else {
            let inner = wanted.and_then(Item::as_table_like).unwrap_or(&empty);
            let mut own = into.get(&name).cloned().unwrap_or(toml_edit::table());
            if !own
                .as_table_like_mut()
                .is_some_and(|own| copy_toml(inner, own, rest))
            {
                continue;
            }
            // A table that has lost its last key goes too, unless the other file has it.
            Some(own).filter(|own| {
                wanted.is_some() || own.as_table_like().is_some_and(|own| !own.is_empty())
            })
        };
        match replacement {
            Some(item) => into.insert(&name, item),
            None => into.remove(&name),
        };
        has_changed = true;
    }
    has_changed
}

/// An item without its layout and comments.
fn plain_value(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        return table
            .iter()
            .map(|(name, item)| (name, plain_value(item)))
            .collect();
    }
    match item.clone().into_value() {
        Ok(toml_edit::Value::Array(values)) => values
            .into_iter()
            .map(|value| plain_value(&Item::Value(value)))
            .collect(),
        Ok(toml_edit::Value::String(text)) => text.into_value().into(),
        Ok(value) => value.decorated("", "").to_string().into(),
        Err(_) => Value::Null,
    }
}
