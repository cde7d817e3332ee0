//! Judges how strongly a name, such as `DB_PASSWORD` or `key`, suggests that its value is a secret.

use std::ops::Range;

use super::spelling::{is_one_of, is_upper_case, words};

const MAX_NAME_BYTES: usize = 80;

/// How strongly a name suggests that its value is a secret.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Strength {
    /// The name usually means something else, as `key` does. Only a long random value counts as a
    /// secret.
    Weak,
    /// The name is `token`, which lexers use too. A value that consists of ordinary words does not
    /// count as a secret.
    Ambiguous,
    /// The name is one like `password`. Even a value that consists of ordinary words counts as a
    /// secret.
    Strong,
}

const STRONG_ENDINGS: &[&str] = &["password", "passwd", "passphrase", "passcode", "secret"];
const WEAK_WORDS: &[&str] = &[
    "auth",
    "authorization",
    "credential",
    "credentials",
    "sig",
    "signature",
    "session",
    "sessionid",
    "salt",
    "creds",
    "psk",
    "pat",
    "pw",
];
/// Words that turn a following `token`, `key` or `pass` into a credential, as in `api_key`.
const OWNERS: &[&str] = &[
    "access",
    "account",
    "admin",
    "api",
    "app",
    "auth",
    "bearer",
    "bot",
    "client",
    "db",
    "deploy",
    "encryption",
    "ftp",
    "github",
    "gitlab",
    "hmac",
    "jwt",
    "key",
    "licence",
    "license",
    "mail",
    "master",
    "mysql",
    "npm",
    "oauth",
    "pg",
    "private",
    "proxy",
    "redis",
    "refresh",
    "require",
    "root",
    "secret",
    "security",
    "session",
    "shared",
    "signing",
    "slack",
    "smtp",
    "ssh",
    "store",
    "subscription",
    "user",
    "vault",
];
/// Words that show that a following `key` is not a credential, as in `cache_key`.
const PLAIN_KEYS: &[&str] = &[
    "cache",
    "foreign",
    "gpg",
    "host",
    "idempotency",
    "index",
    "object",
    "partition",
    "primary",
    "project",
    "pub",
    "public",
    "routing",
    "row",
    "sort",
    "unique",
];
/// If a name ends in one of these words, its value only describes a secret, as with
/// `PASSWORD_FILE`.
const ATTRIBUTES: &[&str] = &[
    "arn", "dir", "endpoint", "env", "file", "id", "ids", "kind", "name", "path", "ref", "type",
    "uri", "url", "version",
];

/// Every name that has a [`Strength`] contains one of these clues. A space matches any character
/// that is not a letter. No clue begins with `pass`, because a test log has `passed` on every line.
pub const CLUES: &[&str] = &[
    "ssword",
    "sswd",
    "phrase",
    "sscode",
    "secret",
    "token",
    "key ",
    "ass ",
    "pwd ",
    "auth ",
    "authorization",
    "credential",
    "sig ",
    "signature",
    "session",
    "salt ",
    "creds",
    " psk",
    " pat ",
    " pw ",
];

/// Returns the range of the whole name around a clue, unless that name clearly has no strength.
pub fn with_clue(text: &str, clue: Range<usize>) -> Option<Range<usize>> {
    // The clue is not the name's last word, as in `test_key_lookup`. This rules out such names
    // cheaply.
    let goes_on = matches!(text.as_bytes()[clue.end - 1..], [b'_', b'a'..=b'z', ..]);
    if goes_on {
        None
    } else {
        name_around(text, clue.start + 1)
    }
}

/// Returns the range of the name around the offset `at`, including a flag's dashes. Returns `None`
/// if it is too long to be a name.
fn name_around(text: &str, at: usize) -> Option<Range<usize>> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let (before, after) = text.as_bytes().split_at(at);
    let end = at
        + after
            .iter()
            .take(MAX_NAME_BYTES)
            .take_while(is_in_name)
            .count();
    if end == at + MAX_NAME_BYTES {
        return None;
    }
    let start = at
        - before
            .iter()
            .rev()
            .take(MAX_NAME_BYTES)
            .take_while(is_in_name)
            .count();
    // In JSON text, the `n` of `\n` is not part of the name.
    let follows_an_escape =
        start < at && before[..start].ends_with(b"\\") && b"nrt".contains(&before[start]);
    Some(start + usize::from(follows_an_escape)..end)
}

/// Judges the word before `key` in prose. Returns true for `secret key`, false for `cache key`, and
/// `None` for a word that shows neither.
pub fn makes_a_key_secret(word: &str) -> Option<bool> {
    let is_owner = is_one_of(word, OWNERS);
    (is_owner || is_one_of(word, PLAIN_KEYS)).then_some(is_owner)
}

/// Removes `ending` from the end of `word`, ignoring letter case.
fn stem<'a>(word: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, end) = word.split_at_checked(word.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(stem)
}

/// Returns how strongly `name` suggests a secret, or `None` if it does not. Its last two words
/// count the most.
pub fn strength(name: &str) -> Option<Strength> {
    let (mut before, mut last, mut mentions_one) = ("", "", false);
    // The suffix of `client-key-data` and the number in `PASSWORD_2` do not change what a name
    // means, so both are ignored.
    let name = name.strip_suffix("-data").unwrap_or(name);
    for word in words(name).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit())) {
        mentions_one |= is_one_of(last, STRONG_ENDINGS)
            || is_upper_case(name)
                && strength_of_last_words(name, before, last) == Some(Strength::Strong);
        (before, last) = (last, word);
    }
    strength_of_last_words(name, before, last)
        .or((mentions_one && !is_one_of(last, ATTRIBUTES)).then_some(Strength::Weak))
}

fn strength_of_last_words(name: &str, before: &str, last: &str) -> Option<Strength> {
    if STRONG_ENDINGS
        .iter()
        .any(|ending| stem(last, ending).is_some())
    {
        return Some(Strength::Strong);
    }
    let is_variable = is_upper_case(name) && !before.is_empty();
    // The word before may be joined to the last one, as in `apikey`.
    let is_owned = |stem: &str| is_one_of(if stem.is_empty() { before } else { stem }, OWNERS);
    let strong_if = |is_strong: bool, otherwise: Strength| {
        Some(if is_strong {
            Strength::Strong
        } else {
            otherwise
        })
    };
    if let Some(stem) = stem(last, "token") {
        return strong_if(is_owned(stem) || is_upper_case(name), Strength::Ambiguous);
    }
    if let Some(stem) = stem(last, "key").filter(|stem| stem.is_empty() || is_owned(stem)) {
        return strong_if(is_owned(stem), Strength::Weak)
            .filter(|_| !is_one_of(before, PLAIN_KEYS));
    }
    if let Some(stem) = stem(last, "pass").filter(|stem| stem.is_empty() || is_owned(stem)) {
        return strong_if(is_owned(stem) || is_variable, Strength::Weak);
    }
    if stem(last, "pwd").is_some() || last.eq_ignore_ascii_case("pw") && !before.is_empty() {
        return Some(Strength::Strong);
    }
    is_one_of(last, WEAK_WORDS).then_some(Strength::Weak)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_its_last_words() {
        let cases: [(Option<Strength>, &[&str]); 4] = [
            (
                Some(Strength::Strong),
                &[
                    "PGPASSWORD",
                    "DB_PASS",
                    "x-api-key",
                    "AccountKey",
                    "_authToken",
                    "password2",
                ],
            ),
            (
                Some(Strength::Ambiguous),
                &["token", "nextToken", "--token"],
            ),
            (
                Some(Strength::Weak),
                &[
                    "key",
                    "PASS",
                    "STRIPE_KEY",
                    "SECRET_KEY_BASE",
                    "GITHUB_TOKEN_PROD",
                    "sig",
                ],
            ),
            (
                None,
                &[
                    "passed",
                    "GIT_ASKPASS",
                    "monkey",
                    "PUBLIC_KEY",
                    "PASSWORD_FILE",
                    "token_type",
                    "author",
                ],
            ),
        ];
        for (expected, names) in cases {
            names
                .iter()
                .for_each(|name| assert_eq!(strength(name), expected, "{name}"));
        }
    }
}
