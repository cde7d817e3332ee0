//! The short name by which a person accepts a finding.

use serde::Serialize;

use crate::model::hash::Sha256;

const LETTERS: usize = 10;

/// The id of the finding that `parts` describe, such as `qkzmlwpxot`.
///
/// It is a hash, written with the letters `k` to `z` in place of hex digits, so that it is never
/// mistaken for an issue's number or a commit.
pub fn of(parts: &impl Serialize) -> String {
    let hash = Sha256::of_json(parts).0;
    let digits = hash.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    digits
        .take(LETTERS)
        .map(|digit| char::from(b'k' + digit))
        .collect()
}

/// A short hash of a list, such as ` (set 1a2b3c4d)`, to append to a detail that does not name all
/// of that list.
///
/// A finding with no place gets its id from its detail. Without the tag, accepting it for one list
/// would also accept it for another that is worded alike.
pub fn set_tag(list: &impl Serialize) -> String {
    format!(" (set {})", &Sha256::of_json(list).fingerprint()[..8])
}

/// Whether `word` has the form of a finding's id.
pub fn is_an_id(word: &str) -> bool {
    word.len() == LETTERS && word.bytes().all(|letter| (b'k'..=b'z').contains(&letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_told_from_issues_and_commits() {
        assert!(is_an_id(&of(&("flaky", "test"))));
        for word in ["1234567890", "deadbeef00", "main", "zzzzzzzzzzz"] {
            assert!(!is_an_id(word), "{word}");
        }
    }
}
