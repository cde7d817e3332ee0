//! Issue keys. `42`, `#42` and the issue's URL all become the same key.

use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::text;

const MAX_KEY_BYTES: usize = 200;

/// Turns what the user typed into an issue's key. `remotes` lists the repository's remote URLs. It
/// is called only if a URL was typed, because it starts git.
pub fn key(typed: &str, remotes: impl FnOnce() -> Vec<String>) -> Result<String> {
    let typed = text::trim(typed);
    let key = if let Some(number) = digits(typed.strip_prefix('#').unwrap_or(typed)) {
        number.to_owned()
    } else if let Some((repository, number)) = issue_url(typed) {
        let ours = remotes()
            .iter()
            .filter_map(|url| repository_of(url))
            .any(|r| r.eq_ignore_ascii_case(&repository));
        let path = repository.split_once('/').map_or("", |(_host, path)| path);
        if ours {
            number.to_owned()
        } else {
            format!("{path}#{number}")
        }
    } else {
        typed.to_owned()
    };
    let problem = if key.is_empty() {
        "is empty".to_owned()
    } else if key.len() > MAX_KEY_BYTES {
        format!("is longer than {MAX_KEY_BYTES} bytes")
    } else if key.chars().any(char::is_control) {
        "holds a control character".to_owned()
    } else {
        return Ok(key);
    };
    Err(Error::input(format!("the issue {problem}"))
        .hint("give a number, an issue URL, or a short key such as PROJ-7"))
}

pub fn number(key: &str) -> Option<i64> {
    digits(key)?.parse().ok()
}

/// The name of the issue's folder under `outputs`. A key that is not a number becomes a slug and a
/// hash, so that it can never act as a path.
pub fn folder_name(key: &str) -> String {
    if number(key).is_some() {
        return key.to_owned();
    }
    let key = key.to_ascii_lowercase();
    let slug: String = key
        .chars()
        .take(32)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    format!("{slug}-{}", Sha256::of(&key).fingerprint())
}

/// The `host/path` of a git remote's URL, without credentials, port or `.git`. Returns None for a
/// local path.
pub fn repository_of(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some((_scheme, rest)) => rest.split_once('/')?,
        None => url
            .split_once(':')
            .filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    let host = host.to_ascii_lowercase();
    // An `@` left in the path is the end of a password that held a slash.
    (!host.is_empty() && !path.is_empty() && !path.contains('@'))
        .then(|| format!("{}/{path}", host.strip_prefix("www.").unwrap_or(&host)))
}

/// `text` without leading zeros, if it is all digits.
fn digits(text: &str) -> Option<&str> {
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let significant = text.trim_start_matches('0');
    Some(if significant.is_empty() {
        "0"
    } else {
        significant
    })
}

/// Splits an issue's URL into its repository and its number.
fn issue_url(text: &str) -> Option<(String, &str)> {
    let (scheme, _) = text.split_once("://")?;
    if !scheme.eq_ignore_ascii_case("https") && !scheme.eq_ignore_ascii_case("http") {
        return None;
    }
    let (repository, number) = text
        .split(['?', '#'])
        .next()?
        .trim_end_matches('/')
        .rsplit_once("/issues/")?;
    Some((
        repository_of(repository.strip_suffix("/-").unwrap_or(repository))?,
        digits(number)?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key_of(typed: &str) -> Result<String> {
        key(typed, || {
            vec![
                "git@example.com:Acme/Widgets.git".into(),
                "https://u:p@example.org/a/b/c".into(),
            ]
        })
    }

    #[test]
    fn spellings_of_one_issue_are_one_key() {
        for typed in [
            "42",
            "#42",
            "042",
            " 42 ",
            "https://example.com/acme/widgets/issues/42",
            "https://www.example.com/acme/widgets/issues/42/#issuecomment-1",
            "https://example.org/a/b/c/-/issues/42?x=1",
        ] {
            assert_eq!(key_of(typed).unwrap(), "42", "{typed}");
        }
        assert_eq!(
            key_of("https://example.com/other/repo/issues/42").unwrap(),
            "other/repo#42"
        );
        assert_eq!(key_of("000").unwrap(), "0");
    }

    #[test]
    fn bad_keys_are_refused() {
        for typed in ["", " ", "a\nb", &"x".repeat(201)] {
            assert!(key_of(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn folders_are_one_plain_component() {
        assert_eq!(folder_name("42"), "42");
        assert_eq!(folder_name("PROJ-7"), folder_name("proj-7"));
        assert_ne!(folder_name("a/b"), folder_name("a_b"));
        assert!(folder_name("../../x").starts_with("______x-"));
    }

    #[test]
    fn repositories_lose_their_credentials() {
        assert_eq!(
            repository_of("https://me:pw@Example.com:8443/a/b.git/").unwrap(),
            "example.com/a/b"
        );
        assert_eq!(repository_of("https://me:p/w@example.com/a/b"), None);
        assert_eq!(repository_of("/srv/git/a.git"), None);
        assert_eq!(repository_of("file:///srv/git/a.git"), None);
    }
}
