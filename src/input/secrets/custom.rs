//! The redaction rules that are not built in: the patterns in the config, and the secret values in
//! the environment.

use std::collections::BTreeSet;
use std::ffi::OsString;

use fancy_regex::{Expander, Regex, RegexBuilder};
use memchr::memmem;

use super::environment;
use super::span::{SecretSpan, marker};

pub enum CustomRule {
    Pattern(Box<PatternRule>),
    /// The exact text of a secret.
    Value(String),
}

/// A regular expression from the config. It may use look-around, as keel's rules do.
pub struct PatternRule {
    regex: Regex,
    replacement: String,
    /// If the pattern can span lines, this is the literal text that it begins with, in lower case.
    /// Live output waits for the end of a block that begins so.
    opening_of_a_block: Option<String>,
}

impl CustomRule {
    pub fn new(id: &str, pattern: &str, replacement: Option<&str>) -> Result<Self, String> {
        let regex = RegexBuilder::new(pattern)
            .multi_line(true)
            .backtrack_limit(5_000_000)
            .build();
        Ok(Self::Pattern(Box::new(PatternRule {
            regex: regex.map_err(|error| error.to_string())?,
            replacement: replacement.map_or_else(|| marker(id), str::to_owned),
            opening_of_a_block: opening_of_a_block(pattern),
        })))
    }

    /// Makes a rule for each of these environment variables that holds a secret.
    pub fn for_environment(
        variables: impl Iterator<Item = (OsString, OsString)>,
    ) -> impl Iterator<Item = Self> {
        let secret = |(name, value): (OsString, OsString)| {
            environment::secret_in(name.to_str()?, value.to_str()?).map(str::to_owned)
        };
        variables
            .filter_map(secret)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(Self::Value)
    }

    /// True if the rule may match a string in this JSON text. JSON escapes can hide a match, so in
    /// doubt the answer is true.
    pub fn may_match_json(&self, json: &str) -> bool {
        match self {
            Self::Pattern(_) => true,
            Self::Value(value) => {
                json.contains(value) || value.contains(['"', '\\', '\n', '\r', '\t'])
            }
        }
    }

    /// True if a match may have begun in these complete `lines`, and may end in a later line.
    pub fn may_go_on_after(&self, lines: &str) -> bool {
        match self {
            Self::Value(value) => value
                .match_indices(['\n', '\r'])
                .any(|(at, _)| lines.ends_with(&value[..=at])),
            Self::Pattern(rule) => rule.opening_of_a_block.as_ref().is_some_and(|opening| {
                let mut hits = Vec::new();
                rule.find(lines, &mut hits);
                lines[hits.last().map_or(0, |hit| hit.secret.end)..]
                    .to_ascii_lowercase()
                    .contains(opening)
            }),
        }
    }

    pub fn find(&self, text: &str, hits: &mut Vec<SecretSpan>) {
        match self {
            Self::Pattern(rule) => rule.find(text, hits),
            Self::Value(value) if text.len() < value.len() => {}
            Self::Value(value) => hits.extend(
                memmem::find_iter(text.as_bytes(), value)
                    .map(|at| SecretSpan::alone(at..at + value.len(), "environment")),
            ),
        }
    }
}

/// Returns the literal start of a pattern that can span lines, such as `(?s)<vault>.*?</vault>`.
/// Returns `None` for any other pattern.
fn opening_of_a_block(pattern: &str) -> Option<String> {
    let with_flags = pattern
        .strip_prefix("(?")
        .and_then(|rest| rest.split_once(')'));
    let (flags, rest) = with_flags
        .filter(|(flags, _)| flags.chars().all(char::is_alphabetic))
        .unwrap_or(("", pattern));
    let spans_lines = flags.contains('s')
        || [r"\s\S", r"\S\s", r"\n"]
            .iter()
            .any(|part| rest.replace(r"[^\n", "").contains(part));
    let words = rest
        .trim_start_matches(['^', '('])
        .split(|c| r"\.^$|()[]{}*+?".contains(c))
        .next()?;
    // The last character is dropped, because a `?` or `*` after it may make it optional.
    let words = &words[..words.char_indices().last()?.0];
    (spans_lines && !words.is_empty()).then(|| words.to_ascii_lowercase())
}

impl PatternRule {
    fn find(&self, text: &str, hits: &mut Vec<SecretSpan>) {
        if let Some(found) = self.try_find(text, 0) {
            hits.extend(found);
            return;
        }
        let mut offset = 0;
        for line in text.split('\n') {
            // If the pattern hits its backtracking limit on a line, the whole line is redacted, so
            // that no secret gets through.
            let whole_line = SecretSpan::alone(offset..offset + line.len(), "unchecked");
            hits.extend(self.try_find(line, offset).unwrap_or(vec![whole_line]));
            offset += line.len() + 1;
        }
    }

    /// Returns the matches, moved by `offset`. Returns `None` if the pattern hits its backtracking
    /// limit.
    fn try_find(&self, text: &str, offset: usize) -> Option<Vec<SecretSpan>> {
        let mut hits = Vec::new();
        for captures in self.regex.captures_iter(text) {
            let captures = captures.ok()?;
            let Some(found) = captures.get(0).filter(|found| found.start() < found.end()) else {
                continue;
            };
            let secret = offset + found.start()..offset + found.end();
            let replacement = Expander::python().expansion(&self.replacement, &captures);
            hits.push(SecretSpan {
                context: secret.clone(),
                secret,
                replacement,
            });
        }
        Some(hits)
    }
}
