//! Making text fit to store: escapes removed first, then secrets.

mod earlier;

use std::cell::Cell;

use serde_json::Value;

use self::earlier::EarlierText;
use super::escapes;
use super::secrets;
pub use super::secrets::custom::CustomRule;
use super::secrets::span::{SecretSpan, marker};

/// Redacts, and counts what it has redacted.
#[derive(Default)]
pub struct Redactor<'a> {
    custom: &'a [CustomRule],
    count: Cell<i64>,
}

impl<'a> Redactor<'a> {
    pub fn new(custom: &'a [CustomRule]) -> Self {
        Self { custom, count: Cell::new(0) }
    }

    /// The same rules, for a copy of text whose secrets are counted elsewhere.
    pub fn uncounted(&self) -> Self {
        Self::new(self.custom)
    }

    pub(super) fn custom_rules(&self) -> &'a [CustomRule] {
        self.custom
    }

    pub fn count(&self) -> i64 {
        self.count.get()
    }

    pub fn clean(&self, text: &str) -> String {
        let plain = escapes::strip(text);
        let hits = self.hits(&plain);
        if hits.is_empty() {
            return plain.into_owned();
        }
        let mut clean = String::with_capacity(plain.len());
        self.apply(&plain, &hits, &mut |piece| clean.push_str(piece));
        clean
    }

    /// Text that was stored under other rules, ready to be compared with what these rules have cleaned.
    pub fn earlier(&self, stored: &str) -> EarlierText {
        EarlierText::new(self.uncounted().clean(stored))
    }

    /// Cleans a gate's findings. A key block that is spread over several can only be seen once they are joined.
    pub fn clean_all(&self, parts: Vec<String>) -> Vec<String> {
        if parts.len() > 1 && parts.iter().any(|part| part.contains("-----BEGIN ") && part.contains("PRIVATE KEY")) {
            return vec![self.clean(&parts.join("\n"))];
        }
        parts.into_iter().map(|part| self.clean(&part)).collect()
    }

    /// Whether JSON text may hold a secret. An escape can hide one from the scan.
    pub fn suspects(&self, json: &str) -> bool {
        let escapes_a_control =
            json.contains('\\') && ["\\u00", "\\b", "\\f"].iter().any(|escape| json.contains(escape));
        self.custom.iter().any(|rule| rule.suspects(json)) || escapes_a_control || secrets::may_hold_any(json)
    }

    /// Redacts the strings and keys of a JSON value that hold a secret, and changes no other.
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
                    if member.as_str().is_some_and(|text| secrets::is_secret_member(&name, text)) {
                        member = marker("secret").into();
                        self.count.set(self.count() + 1);
                    }
                    self.redact_in_place(&mut name);
                    // Two keys may have become one.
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

    /// The secrets in `text`, in order, with those that overlap made one.
    pub(super) fn hits(&self, text: &str) -> Vec<SecretSpan> {
        let mut found = Vec::new();
        secrets::find(text, &mut found);
        self.custom.iter().for_each(|rule| rule.find(text, &mut found));
        found.sort_by_key(|hit| hit.secret.start);
        let mut hits: Vec<SecretSpan> = Vec::new();
        for hit in found {
            match hits.last_mut().filter(|last| hit.secret.start < last.secret.end) {
                Some(last) => {
                    last.secret.end = last.secret.end.max(hit.secret.end);
                    last.context = last.context.start.min(hit.context.start)..last.context.end.max(hit.context.end);
                }
                None => hits.push(hit),
            }
        }
        hits
    }

    /// Writes `text` with `hits` replaced.
    pub(super) fn apply(&self, text: &str, hits: &[SecretSpan], write: &mut dyn FnMut(&str)) {
        let mut from = 0;
        for hit in hits {
            write(&text[from..hit.secret.start]);
            write(&hit.replacement);
            from = hit.secret.end;
        }
        write(&text[from..]);
        self.count.set(self.count() + hits.len() as i64);
    }
}

/// Whether an issue key or a run label is unfit to store. A label such as `session:UUID` is fit.
pub fn is_unfit_name(name: &str) -> bool {
    escapes::strip(name) != name || secrets::surely_holds_any(name)
}

/// Redacts the rest of a key block whose lines are the items of a list, or their `message`s, as findings are.
fn redact_key_lines(items: &mut [Value]) {
    let texts =
        items.iter_mut().filter_map(|item| match if item.is_object() { item.get_mut("message")? } else { item } {
            Value::String(text) => Some(text),
            _ => None,
        });
    let texts: Vec<&mut String> = texts.skip_while(|text| !text.contains("PRIVATE KEY")).collect();
    let joined = texts.iter().map(|text| text.as_str()).collect::<Vec<_>>().join("\n");
    let (hits, mut start) = (Redactor::default().hits(&joined), 0);
    for text in texts {
        let length = text.len();
        let reaching = hits.get(hits.partition_point(|hit| hit.secret.end <= start));
        if let Some(hit) = reaching.filter(|hit| hit.secret.start < start) {
            text.replace_range(..length.min(hit.secret.end - start), &hit.replacement);
        }
        start += length + 1;
    }
}

#[cfg(test)]
mod tests;
