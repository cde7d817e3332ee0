//! Tells words that a person wrote from text that was generated at random.

/// For each letter from a to z, the letters that commonly follow it in English and in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklmorstu",
    "abdefilnorstu",
    "abcdefgiklmnopqrstvwxy",
    "aefilorstu",
    "aehilnorsu",
    "aeiort",
    "abcdefglmnoprstvxz",
    "sw",
    "eilsw",
    "acdeilopstuy",
    "abdeimopstu",
    "acdefgiklnopstuvy",
    "abcdfgiklmnoprstuvw",
    "adefhiloprstuy",
    "u",
    "abcdefgiklmnoprstuvwy",
    "acdefghiklmnoprstuwy",
    "acdefhilmnoprstuwy",
    "abcdefgilmnoprst",
    "aeio",
    "aehinors",
    "ceipt",
    "einpstw",
    "e",
];

/// Splits `text` into words, however they are joined. `getHTTPToken_2` has the words `get`, `HTTP`,
/// `Token` and `2`.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = text.as_bytes();
        let begins_a_word = |at: usize| {
            let (before, byte) = (bytes[at - 1], bytes[at]);
            let starts_capitalised = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            !byte.is_ascii_alphanumeric()
                || byte.is_ascii_digit() != before.is_ascii_digit()
                || byte.is_ascii_uppercase() && (before.is_ascii_lowercase() || starts_capitalised)
        };
        let (word, rest) = text.split_at(
            (1..bytes.len())
                .find(|&at| begins_a_word(at))
                .unwrap_or(bytes.len()),
        );
        text = rest;
        (!word.is_empty()).then_some(word)
    })
}

pub fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed))
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn has_letter_and_digit(text: &str) -> bool {
    has_digit(text) && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub fn is_upper_case(text: &str) -> bool {
    !text.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// True if at least a third of the characters would be unlikely to follow the previous one in a
/// real word.
pub fn looks_random(text: &str) -> bool {
    let is_unlikely = |pair: &[u8]| match (pair[0], pair[1]) {
        (b'0'..=b'9', b'0'..=b'9') => false,
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (a, b) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => !FOLLOWERS
            [usize::from(a.to_ascii_lowercase() - b'a')]
        .as_bytes()
        .contains(&b.to_ascii_lowercase()),
        (a, b) => a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric(),
    };
    let unlikely_pairs = text
        .as_bytes()
        .windows(2)
        .filter(|pair| is_unlikely(pair))
        .count();
    // Digits are weak evidence either way, so each counts as half a character.
    let halves: usize = text
        .bytes()
        .map(|byte| {
            2 * usize::from(byte.is_ascii_alphabetic()) + usize::from(byte.is_ascii_digit())
        })
        .sum();
    unlikely_pairs >= 3 && unlikely_pairs * 6 >= halves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_into_words() {
        assert_eq!(
            words("--getHTTPToken_2é.x").collect::<Vec<_>>(),
            ["get", "HTTP", "Token", "2", "x"]
        );
    }

    #[test]
    fn identifiers_are_not_random() {
        for spelled in [
            "function",
            "Uint8Array",
            "ERR_JWT_EXPIRED_401",
            "Ed25519PrivateKey",
            "getElementById",
        ] {
            assert!(!looks_random(spelled), "{spelled}");
        }
        for drawn in [
            "qzkvwpxm",
            "9f86d081884c7d65",
            "550e8400-e29b-41d4-a716-446655440000",
            "aGVsbG8gd29ybGQ=",
        ] {
            assert!(looks_random(drawn), "{drawn}");
        }
    }
}
