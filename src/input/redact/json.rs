//! Redacts a JSON value, such as one of keel's records, so that it stays valid JSON.

use serde_json::Value;

use super::Redactor;
use crate::input::secrets;
use crate::input::secrets::span::marker;

impl Redactor<'_> {
    /// A quick check that is true if some string in this JSON text may hold a secret. Text with an
    /// escaped control character always counts, because the escape can hide a secret from the scan.
    pub fn may_match_json(&self, json: &str) -> bool {
        let escapes_a_control = json.contains('\\')
            && ["\\u00", "\\b", "\\f"]
                .iter()
                .any(|escape| json.contains(escape));
        self.custom.iter().any(|rule| rule.may_match_json(json))
            || escapes_a_control
            || secrets::may_hold_any(json)
    }

    /// Redacts the strings and keys of a JSON value. Those without a secret stay unchanged.
    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact_in_place(text),
            Value::Array(items) => {
                redact_key_lines(items);
                items.iter_mut().for_each(|item| self.redact_json(item));
            }
            Value::Object(members) => {
                for (mut name, mut member) in std::mem::take(members) {
                    self.redact_json(&mut member);
                    if member
                        .as_str()
                        .is_some_and(|text| secrets::is_secret_member(&name, text))
                    {
                        member = marker("secret").into();
                        self.count.set(self.count() + 1);
                    }
                    self.redact_in_place(&mut name);
                    // Two different keys may be equal after redaction, and both must be kept.
                    while members.contains_key(&name) {
                        name = format!("{name}-{}", members.len());
                    }
                    members.insert(name, member);
                }
            }
            _ => {}
        }
    }

    fn redact_in_place(&self, text: &mut String) {
        let before = self.count();
        let clean = self.clean(text);
        if self.count() > before {
            *text = clean;
        }
    }
}

/// Returns the text of a list item, which is the item itself or its `message`.
fn text_of_item(item: &mut Value) -> Option<&mut String> {
    let text = if item.is_object() {
        item.get_mut("message")?
    } else {
        item
    };
    match text {
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// Redacts a private key that a gate's findings hold as one line for each item. Only the lines
/// after the key's first are handled here.
fn redact_key_lines(items: &mut [Value]) {
    let texts = items.iter_mut().filter_map(text_of_item);
    let texts: Vec<&mut String> = texts
        .skip_while(|text| !text.contains("PRIVATE KEY"))
        .collect();
    let joined = texts
        .iter()
        .map(|text| text.as_str())
        .collect::<Vec<_>>()
        .join("\n");
    let (hits, mut start) = (Redactor::default().find_secrets(&joined), 0);
    for text in texts {
        let length = text.len();
        let reaching = hits.get(hits.partition_point(|hit| hit.secret.end <= start));
        if let Some(hit) = reaching.filter(|hit| hit.secret.start < start) {
            text.replace_range(..length.min(hit.secret.end - start), &hit.replacement);
        }
        start += length + 1;
    }
}
