//! Decides which environment variables hold secrets. Their values are redacted wherever they
//! appear.

use super::names::{self, Strength};
use super::spelling::{has_digit, has_letter_and_digit, is_one_of, looks_random, words};
use super::values;

const MIN_CHARS: usize = 8;
/// A value that consists of ordinary words could appear in any output, so it must be at least this
/// long to be redacted.
const MIN_WORDY_CHARS: usize = 16;

/// Returns the secret in a variable, if it has one. That is its whole value, or the password if the
/// value is a URL.
pub fn secret_in<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let value = value.trim();
    if value.len() < MIN_CHARS {
        return None;
    }
    let authority = value
        .split_once("://")
        .and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
    if let Some((_user, password)) =
        authority.and_then(|(credentials, _host)| credentials.split_once(':'))
    {
        return is_distinctive(password).then_some(password);
    }
    let is_named_as_a_secret = match names::strength(name) {
        // A session id or a signature appears in ordinary output, and grants no access.
        Some(Strength::Weak)
            if words(name).any(|word| is_one_of(word, &["session", "signature"])) =>
        {
            false
        }
        Some(Strength::Weak) => has_digit(value) || looks_random(value),
        Some(Strength::Ambiguous | Strength::Strong) => true,
        None => false,
    };
    (is_named_as_a_secret && is_distinctive(value)).then_some(value)
}

/// True if a value is unusual enough that it would not appear in a program's output by chance.
pub fn is_distinctive(value: &str) -> bool {
    if value.len() < MIN_CHARS || values::is_placeholder(value) || values::is_location(value) {
        return false;
    }
    has_letter_and_digit(value) || looks_random(value) || value.len() >= MIN_WORDY_CHARS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_distinctive_value_under_a_telling_name_is_a_secret() {
        for (name, value) in [
            ("DEPLOY_TOKEN", "q7Zk2mPx9w"),
            ("DB_PASS", "Summer2024"),
            ("STRIPE_KEY", "/k9Xq+7ZmW2pLr8vT"),
            ("AZURE_PAT", "q7Zk2mPx9w"),
            ("SIGNING_PASSPHRASE", "correct horse battery"),
        ] {
            assert_eq!(secret_in(name, value), Some(value), "{name}");
        }
        assert_eq!(
            secret_in("DATABASE_URL", "postgres://app:q7Zk2mPx9w@db/app"),
            Some("q7Zk2mPx9w")
        );
        for (name, value) in [
            ("USE_TOKEN", "true"),
            ("POSTGRES_PASSWORD", "postgres"),
            ("APP_SECRET", "development"),
            ("DATABASE_URL", "postgres://postgres:postgres@db/app"),
            ("PWD", "/tmp/tmp.q7Zk2mPx9w"),
            ("OLDPWD", "/w/x9Zq7k"),
            ("GOOGLE_APPLICATION_CREDENTIALS", "keys/account2.json"),
            ("PASSWORD_FILE", "q7Zk2mPx9w"),
            ("MAX_TOKEN", "10000000"),
            ("DESKTOP_SESSION", "gnome-classic-x11"),
            ("GIT_COMMIT", "9f86d081884c7d659a2feaa0c55ad015"),
        ] {
            assert_eq!(secret_in(name, value), None, "{name}");
        }
    }
}
