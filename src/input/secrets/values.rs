//! Recognises values that are not secrets, whatever name they have: placeholders, paths, messages,
//! types and code.

use super::spelling::{has_digit, has_letter_and_digit, is_one_of, looks_random, words};

/// Words from error messages, usage texts and types, which nobody would choose as a secret.
const MESSAGE_WORDS: &[&str] = &[
    "allowed",
    "argument",
    "blank",
    "boolean",
    "cannot",
    "conflicts",
    "denied",
    "deprecated",
    "empty",
    "err",
    "error",
    "expected",
    "expired",
    "expects",
    "failed",
    "forbidden",
    "found",
    "incorrect",
    "invalid",
    "least",
    "malformed",
    "mismatch",
    "missing",
    "must",
    "optional",
    "parameter",
    "provided",
    "redacted",
    "required",
    "requires",
    "revoked",
    "should",
    "specified",
    "too",
    "together",
    "unable",
    "unauthorized",
    "undefined",
    "unexpected",
    "unknown",
    "valid",
    "wrong",
];
/// Words that show a phrase to be a sentence. A passphrase consists mostly of nouns.
const GRAMMAR_WORDS: &[&str] = &[
    "a", "an", "and", "are", "at", "be", "can", "do", "does", "has", "have", "in", "is", "may",
    "needs", "no", "not", "of", "or", "than", "the", "to", "was",
];
const TYPE_WORDS: &[&str] = &[
    "array", "buffer", "bytes", "error", "hash", "str", "string", "vec",
];

/// True if the value only stands for a secret, as `${TOKEN}` and `<password>` do.
pub fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
            || name.contains('_')
                && name
                    .bytes()
                    .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    };
    ["${", "$(", "%(", "{{", "[REDACTED", "***"]
        .iter()
        .any(|start| value.starts_with(start))
        || value.strip_prefix('$').is_some_and(is_variable)
        || [('{', '}'), ('<', '>'), ('%', '%')]
            .iter()
            .any(|&(a, z)| value.starts_with(a) && value.ends_with(z))
}

/// True for a path or a URL. Base64 can also begin with a slash, but not with a slash and a
/// folder's name.
pub fn is_location(value: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'+')
    };
    let is_absolute = value.strip_prefix('/').is_some_and(|rest| {
        let folder = rest.split('/').next().unwrap_or_default();
        is_word(folder) && (folder.len() > 2 || value.len() < 24)
            || folder == "Users"
            || !looks_random(value)
    });
    let is_file = value.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_known = is_one_of(
            extension,
            &["env", "json", "key", "pem", "txt", "yaml", "yml"],
        );
        (is_known || stem.contains('/')) && !looks_random(stem)
    });
    is_absolute
        || is_file
        || ["./", "../", "~/"]
            .iter()
            .any(|start| value.starts_with(start))
        || value
            .split_once("://")
            .is_some_and(|(scheme, _)| is_word(scheme))
}

/// True for a sentence or an error code, such as `Too short.` or `ERR_EXPIRED_401`.
pub fn is_message(value: &str) -> bool {
    let is_sentence = value.contains(' ') && value.ends_with('.')
        || value.starts_with("is ")
        || value.starts_with("not ");
    // In a message a number is a separate word, so `wrong123` is taken for a password.
    (is_sentence || reports_a_fault(value))
        && !value.split([' ', '_', '-']).any(has_letter_and_digit)
}

pub fn reports_a_fault(text: &str) -> bool {
    words(text).any(|word| is_one_of(word, MESSAGE_WORDS))
}

/// True for a phrase such as a form's `Enter a password`. In languages other than English, it must
/// begin with a capital.
pub fn is_phrase(value: &str) -> bool {
    let is_capitalised = value.starts_with(char::is_uppercase) && value.split(' ').count() > 2;
    let has_grammar =
        value.contains(' ') && value.split(' ').any(|word| is_one_of(word, GRAMMAR_WORDS));
    is_capitalised && !has_digit(value) || has_grammar
}

/// True for a name with one digit at its end, such as `variable_1`.
pub fn is_numbered_name(value: &str) -> bool {
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    value.len() - stem.len() == 1 && is_identifier(stem) && !has_digit(stem)
}

/// True if `value` begins with groups of hexadecimal digits that have these lengths and are joined
/// by dashes.
fn has_groups(value: &str, lengths: &[usize]) -> bool {
    let is_group = |(group, &length): (&str, &usize)| {
        group.len() == length && group.bytes().all(|b| b.is_ascii_hexdigit())
    };
    value
        .split(['-', 'T'])
        .zip(lengths)
        .filter(|&pair| is_group(pair))
        .count()
        == lengths.len()
}

pub fn is_uuid(value: &str) -> bool {
    has_groups(value, &[8, 4, 4, 4, 12])
}

pub fn is_timestamp(value: &str) -> bool {
    has_groups(value, &[4, 2, 2]) && value.contains(':')
}

/// True for the name of a type, such as `Uint8Array`.
pub fn is_type(value: &str) -> bool {
    let is_sized = ["bytes", "float", "int", "uint"].iter().any(|name| {
        value
            .strip_prefix(name)
            .is_some_and(|size| size.len() <= 3 && size.bytes().all(|byte| byte.is_ascii_digit()))
    });
    let last = words(value).last().unwrap_or_default();
    let is_compound =
        last.len() < value.len() && last.starts_with(char::is_uppercase) && is_identifier(value);
    is_sized
        || is_compound
            && (is_one_of(last, TYPE_WORDS)
                || last == "Key" && value.starts_with(char::is_uppercase))
}

pub fn is_identifier(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !value.starts_with(|c: char| c.is_ascii_digit())
}

/// True if the value looks like code: a call, an index, a generic type, a field, or the rest of
/// `==` or `::`. `is_variable` is true if the value follows a shell's `NAME=`.
pub fn is_code(value: &str, is_variable: bool) -> bool {
    let operand = value.trim_start_matches(['&', '*', '!', '(', '[', '{', '$', '@']);
    let path_end = operand
        .find(|c: char| !c.is_ascii_alphanumeric() && !"_.:?".contains(c))
        .unwrap_or(operand.len());
    let (path, rest) = operand.split_at(path_end);
    if path.len() >= 12 && has_digit(path) && looks_random(path) {
        return false;
    }
    let is_applied = rest.starts_with(['(', '<', '['])
        || ["!(", "->", ").", ")["]
            .iter()
            .any(|start| rest.starts_with(start));
    if ["self.", "this.", "os.", "process.env"]
        .iter()
        .any(|start| path.starts_with(start))
    {
        return true;
    }
    if !is_applied
        && rest.contains(['^', '%', '#', '@'])
        && !rest.contains('(')
        && looks_random(value)
    {
        return false;
    }
    if is_variable {
        // In a shell variable, `Summer(2024)` is more likely a password than a call.
        return value.starts_with('=')
            || !has_digit(value) && (is_applied || value.starts_with(['(', '[', '{']));
    }
    let is_member = path.contains("::")
        || path.contains('.')
            && !looks_random(path)
            && !path.ends_with(|c: char| c.is_ascii_digit());
    value.starts_with(['=', ':', '(', '[', '{'])
        || is_member
        || is_applied
        || operand.len() < value.len() && !has_digit(value)
}
