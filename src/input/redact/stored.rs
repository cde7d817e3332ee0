//! Searches stored text, which has been redacted once, for secrets that only the current rules
//! find. `push` does this before it publishes anything.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Redactor;
use crate::input::{escapes, secrets};

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[REDACTED:[^\]\n]*\]").expect("the pattern is valid"));

/// Splits stored text at its redaction markers.
pub fn between_markers(text: &str) -> impl Iterator<Item = &str> {
    MARKER.split(text)
}

impl Redactor<'_> {
    /// True if these rules find a secret in `stored` that is not hidden yet. A match that covers
    /// only a marker does not count. For example, the rule for `user:password@` also matches
    /// `[REDACTED:url-credentials]@`.
    pub fn would_change(&self, stored: &str) -> bool {
        let text = escapes::strip(stored);
        let hits = self.find_secrets(&text);
        if hits.is_empty() {
            return false;
        }
        let markers: Vec<_> = MARKER.find_iter(&text).map(|it| it.range()).collect();
        let is_in_a_marker = |at: usize| {
            let next = markers.partition_point(|marker| marker.end <= at);
            markers.get(next).is_some_and(|marker| marker.contains(&at))
        };
        hits.iter().any(|hit| {
            let found = &text[hit.secret.clone()];
            let is_exposed = |(offset, c): (usize, char)| {
                c.is_alphanumeric() && !is_in_a_marker(hit.secret.start + offset)
            };
            found != hit.replacement && found.char_indices().any(is_exposed)
        })
    }

    /// Like [`Self::would_change`], but for an issue's key or a run's label, where `session:UUID`
    /// is not a secret.
    pub fn would_change_name(&self, name: &str) -> bool {
        let mut hits = Vec::new();
        for rule in self.custom {
            rule.find(name, &mut hits);
        }
        !hits.is_empty() || secrets::surely_holds_any(name)
    }

    /// Like [`Self::would_change`], but for every key and string of a JSON document.
    pub fn would_change_json(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.would_change(text),
            Value::Array(items) => items.iter().any(|item| self.would_change_json(item)),
            Value::Object(members) => members.iter().any(|(name, member)| {
                let is_secret = |text| secrets::is_secret_member(name, text);
                member.as_str().is_some_and(is_secret)
                    || self.would_change(name)
                    || self.would_change_json(member)
            }),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::redact::CustomRule;

    #[test]
    fn what_the_same_rules_have_redacted_is_not_found_again() {
        let rules = [
            CustomRule::new("loud", "[A-Z]{8}", None).unwrap(),
            CustomRule::new("pin", r"pin=\S+", Some("pin=***")).unwrap(),
        ];
        let places = include_str!("../../../tests/real/secret-places.txt");
        let planted = places.replace('§', "q7Zk2mPx9wLr8vT4bN6c");
        let own = ["pin=1234", "https://me:q7Zk2mPx9w@host/", "ABCDEFGH"];
        for redactor in [Redactor::default(), Redactor::new(&rules)] {
            for line in planted.lines().chain(own) {
                let clean = redactor.clean(line);
                assert_eq!(redactor.would_change(line), clean != line, "{line}");
                assert!(!redactor.would_change(&clean), "{clean}");
            }
        }
        assert!(Redactor::new(&rules).would_change("[REDACTED:secret] and pin=1234"));
    }
}
