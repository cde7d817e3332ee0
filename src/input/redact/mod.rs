//! Makes text safe to store, by removing terminal escapes and then redacting secrets. The rules
//! that find secrets are in `input::secrets`.

mod earlier;
mod json;
pub mod stored;

use std::cell::Cell;

use self::earlier::EarlierText;
use super::escapes;
use super::secrets;
pub use super::secrets::custom::CustomRule;
use super::secrets::span::SecretSpan;

/// Applies the built-in and the custom redaction rules, and counts the secrets that it has
/// redacted.
#[derive(Default)]
pub struct Redactor<'a> {
    custom: &'a [CustomRule],
    count: Cell<i64>,
}

impl<'a> Redactor<'a> {
    pub fn new(custom: &'a [CustomRule]) -> Self {
        Self {
            custom,
            count: Cell::new(0),
        }
    }

    /// Returns a redactor with the same rules and a separate count. Use it for a copy of text whose
    /// secrets are counted elsewhere.
    pub fn uncounted(&self) -> Self {
        Self::new(self.custom)
    }

    pub(super) fn custom_rules(&self) -> &'a [CustomRule] {
        self.custom
    }

    /// Returns the number of secrets that have been redacted so far.
    pub fn count(&self) -> i64 {
        self.count.get()
    }

    /// Returns `text` without terminal escapes, and with a marker such as `[REDACTED:api-key]` in
    /// place of each secret.
    pub fn clean(&self, text: &str) -> String {
        let plain = escapes::strip(text);
        let hits = self.find_secrets(&plain);
        if hits.is_empty() {
            return plain.into_owned();
        }
        let mut clean = String::with_capacity(plain.len());
        self.apply(&plain, &hits, &mut |piece| clean.push_str(piece));
        clean
    }

    /// Prepares text that was stored under other rules, so that it can be compared with text that
    /// this redactor has cleaned.
    pub fn earlier(&self, stored: &str) -> EarlierText {
        EarlierText::new(self.uncounted().clean(stored))
    }

    /// Cleans a gate's findings. If a private key is spread over several of them, they are joined
    /// into one, because the key can only be recognised as a whole.
    pub fn clean_all(&self, parts: Vec<String>) -> Vec<String> {
        if parts.len() > 1
            && parts
                .iter()
                .any(|part| part.contains("-----BEGIN ") && part.contains("PRIVATE KEY"))
        {
            return vec![self.clean(&parts.join("\n"))];
        }
        parts.into_iter().map(|part| self.clean(&part)).collect()
    }

    /// Returns the secrets in `text` in order. Secrets that overlap are merged.
    pub(super) fn find_secrets(&self, text: &str) -> Vec<SecretSpan> {
        let mut found = Vec::new();
        secrets::find(text, &mut found);
        self.custom
            .iter()
            .for_each(|rule| rule.find(text, &mut found));
        found.sort_by_key(|hit| hit.secret.start);
        let mut hits: Vec<SecretSpan> = Vec::new();
        for hit in found {
            match hits
                .last_mut()
                .filter(|last| hit.secret.start < last.secret.end)
            {
                Some(last) => {
                    last.secret.end = last.secret.end.max(hit.secret.end);
                    last.context = last.context.start.min(hit.context.start)
                        ..last.context.end.max(hit.context.end);
                }
                None => hits.push(hit),
            }
        }
        hits
    }

    /// Writes `text` with each of `hits` replaced, and counts them.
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

/// True if an issue key or a run label holds a terminal escape or a secret. A label such as
/// `session:UUID` is allowed.
pub fn holds_an_escape_or_secret(name: &str) -> bool {
    escapes::strip(name) != name || secrets::surely_holds_any(name)
}

#[cfg(test)]
mod tests;
