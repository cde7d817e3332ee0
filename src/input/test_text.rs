//! Redacts and shortens a test's name and message for storing. It serves both JUnit XML and a
//! runner's printed output.

use std::path::Path;

use super::escapes;
use super::redact::Redactor;
use super::secrets::MAX_KEY_BYTES;
use crate::ecosystem::tooling::results::cases::MAX_READ_MESSAGE_BYTES;
use crate::model::gates::test_case::{TestCase, TestStatus};
use crate::model::gates::test_id::without_addresses;
use crate::model::hash::Sha256;
use crate::model::text;

const MAX_NAME_CHARS: usize = 500;
const MAX_MESSAGE_BYTES: usize = 16 * 1024;
// More of a message is read than is kept, so that a secret which crosses the cut is still seen
// whole.
const _: () = assert!(MAX_READ_MESSAGE_BYTES >= 4 * MAX_KEY_BYTES);
/// The length of the hash that tells apart tests whose names became equal through redaction or
/// shortening. Six digits are enough for hundreds of tests, and too few to reveal a strong secret.
const VARIANT_DIGITS: usize = 6;

/// Makes a test case whose name and suite are redacted and shortened. An empty `suite` means that
/// it has none.
pub fn named_case(
    name: &str,
    suite: &str,
    status: TestStatus,
    paths: &CheckoutPaths,
    redactor: &Redactor,
) -> TestCase {
    let (name, suite) = (
        paths.apply(&escapes::strip(name)),
        paths.apply(&escapes::strip(suite)),
    );
    let clean_name = text::clip(&redactor.clean(&name), MAX_NAME_CHARS);
    // A suite's name is repeated for each of its tests, so its secrets are not counted.
    let clean_suite = text::clip(&redactor.uncounted().clean(&suite), MAX_NAME_CHARS);
    let mut variant = None;
    if clean_name != name || clean_suite != suite {
        let hash = Sha256::of_json(&(without_addresses(&name), without_addresses(&suite)));
        variant = Some(text::head(&hash.fingerprint(), VARIANT_DIGITS).to_owned());
    }
    let suite = Some(clean_suite).filter(|suite| !suite.is_empty());
    TestCase {
        suite,
        variant,
        ..TestCase::new(clean_name, status)
    }
}

/// Redacts and shortens a failure's message, of which at most [`MAX_READ_MESSAGE_BYTES`] were read.
pub fn clean_message(message: &str, redactor: &Redactor) -> String {
    let clean = redactor.clean(message);
    // If the message was cut off while it was read, its end could be half a secret. Only its start
    // is kept then.
    if message.len() >= MAX_READ_MESSAGE_BYTES - MAX_KEY_BYTES {
        format!("{}…", text::head(&clean, MAX_MESSAGE_BYTES))
    } else {
        text::head_and_tail(clean, MAX_MESSAGE_BYTES)
    }
}

/// Removes the checkout's folder from paths, so that a test has the same name in every checkout.
#[derive(Default)]
pub struct CheckoutPaths {
    prefixes: Vec<String>,
}

impl CheckoutPaths {
    /// `folders` are all the paths by which a runner may refer to the checkout.
    pub fn new(folders: &[&Path]) -> Self {
        let folders = folders
            .iter()
            .filter(|folder| folder.is_absolute() && folder.parent().is_some());
        let with_slash =
            |folder: &&Path| format!("{}/", folder.to_string_lossy().trim_end_matches('/'));
        let mut prefixes: Vec<String> = folders.map(with_slash).collect();
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
        Self { prefixes }
    }

    /// Makes the paths in `text` relative. The folder is removed only where it begins a path, so a
    /// checkout at `/app` does not change `src/app/cart.js`.
    pub fn apply(&self, text: &str) -> String {
        let without = |text: String, prefix: &String| {
            let mut relative = String::with_capacity(text.len());
            for piece in text.split_inclusive(prefix.as_str()) {
                let begins_a_path = |before: &&str| {
                    !before.ends_with(|c: char| c.is_alphanumeric() || "._-".contains(c))
                };
                relative.push_str(
                    piece
                        .strip_suffix(prefix.as_str())
                        .filter(begins_a_path)
                        .unwrap_or(piece),
                );
            }
            relative
        };
        self.prefixes.iter().fold(text.to_owned(), without)
    }
}
