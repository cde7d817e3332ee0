//! Making text fit to store: escapes removed first, then secrets.

use std::cell::Cell;

use fancy_regex::{Expander, Regex, RegexBuilder};
use serde_json::Value;

use super::escapes;
use super::secrets::{self, Hit};

/// A rule from the config. It may use look-around, as keel's do.
pub struct CustomRule {
    regex: Regex,
    replacement: String,
}

impl CustomRule {
    pub fn new(id: &str, pattern: &str, replacement: Option<&str>) -> Result<Self, String> {
        let regex = RegexBuilder::new(pattern).multi_line(true).backtrack_limit(5_000_000).build();
        Ok(Self {
            regex: regex.map_err(|error| error.to_string())?,
            replacement: replacement.map_or_else(|| secrets::marker(id), str::to_owned),
        })
    }

    fn find(&self, text: &str, hits: &mut Vec<Hit>) {
        if let Some(found) = self.try_find(text, 0) {
            return hits.extend(found);
        }
        let mut offset = 0;
        for line in text.split('\n') {
            // Where the pattern is too slow to tell, the whole line goes: a secret must not get through.
            let range = offset..offset + line.len();
            let whole_line = Hit { context: range.clone(), secret: range, replacement: secrets::marker("unchecked") };
            hits.extend(self.try_find(line, offset).unwrap_or(vec![whole_line]));
            offset += line.len() + 1;
        }
    }

    fn try_find(&self, text: &str, offset: usize) -> Option<Vec<Hit>> {
        let mut hits = Vec::new();
        for captures in self.regex.captures_iter(text) {
            let captures = captures.ok()?;
            let Some(found) = captures.get(0).filter(|found| found.start() < found.end()) else { continue };
            let secret = offset + found.start()..offset + found.end();
            let replacement = Expander::python().expansion(&self.replacement, &captures);
            hits.push(Hit { context: secret.clone(), secret, replacement });
        }
        Some(hits)
    }
}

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
        !self.custom.is_empty() || escapes_a_control || secrets::may_hold_any(json)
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
                        member = secrets::marker("secret").into();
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
    pub(super) fn hits(&self, text: &str) -> Vec<Hit> {
        let mut found = Vec::new();
        secrets::find(text, &mut found);
        self.custom.iter().for_each(|rule| rule.find(text, &mut found));
        found.sort_by_key(|hit| hit.secret.start);
        let mut hits: Vec<Hit> = Vec::new();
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
    pub(super) fn apply(&self, text: &str, hits: &[Hit], write: &mut dyn FnMut(&str)) {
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
mod tests {
    use super::*;

    fn clean(text: &str) -> String {
        Redactor::default().clean(text)
    }

    #[test]
    fn secrets_are_redacted_by_kind() {
        let body = "Zm9vYmFy0123456789abcdefghijklmnopqrstuv";
        for (text, expected) in [
            (format!("a ghp_{body} b"), "a [REDACTED:github-token] b"),
            (format!("gh\x1b[1mp_{body}"), "[REDACTED:github-token]"),
            (format!("github_pat_{body}"), "[REDACTED:github-token]"),
            (format!("é sk-proj-{body}é"), "é [REDACTED:api-key]é"),
            (format!(r"line\nsk-{body}"), r"line\n[REDACTED:api-key]"),
            (format!("AKIA{}", "Q".repeat(16)), "[REDACTED:aws-access-key]"),
            (format!("xoxb-123-{body}"), "[REDACTED:slack-token]"),
            (format!("eyJ{body}.eyJ{body}.{body}"), "[REDACTED:jwt]"),
            (format!("Authorization: Bearer {body}"), "Authorization: Bearer [REDACTED:bearer-token]"),
            (format!("GH_TOKEN=ghp_{body}"), "GH_TOKEN=[REDACTED:github-token]"),
            (
                format!("-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\nz"),
                "[REDACTED:private-key]\nz",
            ),
            (format!("-----BEGIN PRIVATE KEY-----\n{body}\n{body}\nerror: cut"), "[REDACTED:private-key]\nerror: cut"),
            ("postgres://me:p@ss@db/x".into(), "postgres://[REDACTED:url-credentials]@db/x"),
            ("mysql://me:pa#ss/1@db/x".into(), "mysql://[REDACTED:url-credentials]@db/x"),
            (format!("Authorization: Basic {body}=="), "Authorization: Basic [REDACTED:bearer-token]"),
            ("DB_PASSWORD=correct,horse".into(), "DB_PASSWORD=[REDACTED:secret]"),
            ("password=correcthorse&x=1".into(), "password=[REDACTED:secret]&x=1"),
            (
                format!("?page_token=&q={}&api_key=abcdefg1", "x".repeat(300)),
                &format!("?page_token=&q={}&api_key=[REDACTED:secret]", "x".repeat(300)),
            ),
            (format!("AWS_SECRET_ACCESS_KEY={body}"), "AWS_SECRET_ACCESS_KEY=[REDACTED:secret]"),
            (format!("token=é{}", body.repeat(20)), "token=[REDACTED:secret]"),
            ("api_key: abcdefg1".into(), "api_key: [REDACTED:secret]"),
            (r#"{"secret": "two words"}"#.into(), r#"{"secret": "[REDACTED:secret]"}"#),
            (r#"{\"token\":\"abcdefgh\"}"#.into(), r#"{\"token\":\"[REDACTED:secret]\"}"#),
            ("password: str = 'abcdefgh'".into(), "password: str = '[REDACTED:secret]'"),
            (r#"token=make(secret="abcdefgh")"#.into(), r#"token=make(secret="[REDACTED:secret]")"#),
        ] {
            assert_eq!(clean(&text), expected, "{text}");
            assert_eq!(clean(expected), expected, "a second pass changes nothing");
        }
    }

    #[test]
    fn code_and_prose_stay() {
        for text in [
            "token = get_token()",
            "token = get_token2(a)",
            "token = self.next_token",
            "f(token=self.next_token, secret=config.secret)",
            "secret: Option<String>",
            "secret: Option<Vec<u8>>",
            "TOKEN=${TOKEN}",
            "TOKEN=\"$GITHUB_TOKEN\"",
            "TOKEN=$(cat token.txt)",
            "token == expected_1",
            "token::Parser2::new",
            "password=short",
            "file://C:/node_modules/@scope http://host:${PORT}/@me http://[::1]:80/@me",
            "task-runner-with-a-very-long-name",
            "Bearer authentication failed",
            "ssh://git@example.com/a.git and https://example.com:8080/@scope",
        ] {
            assert_eq!(clean(text), text);
        }
    }

    #[test]
    fn keys_that_are_secrets_stay_apart() {
        let key = |letter: &str| format!("AKIA{}", letter.repeat(16));
        let mut value = serde_json::json!({key("A"): 1, key("B"): 2});
        Redactor::default().redact_json(&mut value);
        assert_eq!(value.to_string(), r#"{"[REDACTED:aws-access-key]":1,"[REDACTED:aws-access-key]-1":2}"#);
    }

    #[test]
    fn custom_rules_may_look_around_and_name_groups() {
        let rules = [
            CustomRule::new("ticket", r"(?<=ticket-)\d+", None).unwrap(),
            CustomRule::new("host", r"(\w+)\.corp", Some(r"\1.example")).unwrap(),
            CustomRule::new("empty", "q*", None).unwrap(),
        ];
        let redactor = Redactor::new(&rules);
        assert_eq!(redactor.clean("ticket-12 at db.corp"), "ticket-[REDACTED:ticket] at db.example");
        assert_eq!(redactor.count(), 2);
    }
}
