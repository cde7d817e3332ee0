//! How a path is written in a text: plainly, or with the escapes of a URL, of JSON or of a shell.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

const SLASHES: [&[u8]; 4] = [b"/", br"\/", b"%2F", b"%2f"];
/// No file system has longer names.
const LONGEST_NAME: usize = 255;

/// Whether `byte` is surely a part of the name before it. Any other byte, such as a space, may be in a name or after it.
pub fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte) || !byte.is_ascii()
}

/// The length of the slash that `text` starts with, if it does.
pub fn length_of_slash(text: &[u8]) -> Option<usize> {
    let slash = SLASHES.iter().find(|slash| text.starts_with(slash))?;
    Some(slash.len())
}

/// If there is a slash at `position`, returns where it starts. That is one byte earlier if a backslash escapes it.
pub fn start_of_slash(text: &[u8], position: usize) -> Option<usize> {
    let is_escaped = text[position] == b'/' && text[..position].ends_with(b"\\");
    let start = position - usize::from(is_escaped);
    length_of_slash(&text[start..]).map(|_| start)
}

/// Whether a slash after `text` begins an absolute path, and does not go on with another path.
pub fn may_precede_a_path(text: &[u8]) -> bool {
    match text {
        // The default in `${NAME:-/path}`, and a compiler's `-I/path`.
        [.., b':', b'-'] => true,
        [before @ .., b'-', letter] if letter.is_ascii_alphabetic() => {
            !before.last().is_some_and(|&byte| is_in_a_name(byte))
        }
        // A byte-order mark, and an escaped line end or tab.
        [0xEF, 0xBB, 0xBF] | [.., b'\\', b'n' | b't'] => true,
        // An escaped slash, colon or equals sign in a URL.
        [.., b'%', b'2' | b'3', _] => true,
        // The end of a variable or of a glob.
        [.., b'}' | b')' | b'*' | b'~'] => false,
        [.., last] => !is_in_a_name(*last) || text.ends_with(b"file://localhost"),
        [] => true,
    }
}

/// Whether `text` starts with `/..` as a whole name.
pub fn leads_to_the_parent(text: &[u8]) -> bool {
    let rest = length_of_slash(text).and_then(|length| text[length..].strip_prefix(b".."));
    rest.is_some_and(|rest| !rest.first().is_some_and(|&byte| is_in_a_name(byte)))
}

/// The file names that `text` may start with, the shortest first. For `my app/x` they are `my` and `my app`. Each is
/// returned without its escapes, after its length as it is written.
pub fn possible_names(text: &[u8]) -> Vec<(usize, OsString)> {
    /// A name with more spaces and punctuation than this is found only in the plain path of the worktree.
    const MOST_NAMES: usize = 8;
    let (mut names, mut name, mut length) = (Vec::new(), Vec::new(), 0);
    while names.len() < MOST_NAMES && name.len() <= LONGEST_NAME {
        let rest = &text[length..];
        let next = first_byte(rest).filter(|_| length_of_slash(rest).is_none());
        if !name.is_empty() && !next.is_some_and(|(byte, _)| is_in_a_name(byte)) {
            names.push((length, OsString::from_vec(name.clone())));
        }
        match next {
            Some((b'\n' | b'"', _)) | None => break,
            Some((b' ', _)) if name.is_empty() => break,
            Some((byte, written_length)) => {
                name.push(byte);
                length += written_length;
            }
        }
    }
    names
}

/// The byte that `text` starts with, unescaped, and its length as written.
pub fn first_byte(text: &[u8]) -> Option<(u8, usize)> {
    if let [b'%', high, low, ..] = text
        && let Ok([byte]) = const_hex::decode_to_array([*high, *low])
    {
        return Some((byte, 3));
    }
    match text {
        [b'\\', byte, ..] if !is_in_a_name(*byte) && *byte != b'"' => Some((*byte, 2)),
        [byte, ..] => Some((*byte, 1)),
        [] => None,
    }
}

/// The escapes with which a path is written, so that the path that replaces it can be written in the same way.
pub struct PathSpelling {
    slash: Vec<u8>,
    escape: NameEscape,
}

enum NameEscape {
    None,
    Percent,
    Backslash,
}

impl PathSpelling {
    /// Returns the spelling of the path `written`, which starts with a slash and comes after `before`.
    pub fn of(written: &[u8], before: &[u8]) -> Self {
        let escape = if written.contains(&b'%') || before.ends_with(b"file://") {
            NameEscape::Percent
        } else if written.windows(2).any(|pair| pair == br"\ ") {
            NameEscape::Backslash
        } else {
            NameEscape::None
        };
        let slash = written[..length_of_slash(written).unwrap_or(0)].to_vec();
        Self { slash, escape }
    }

    pub fn write(&self, path: &Path) -> Vec<u8> {
        let mut written = Vec::new();
        for &byte in path.as_os_str().as_bytes() {
            let is_plain = byte.is_ascii() && is_in_a_name(byte);
            match self.escape {
                _ if byte == b'/' => written.extend(&self.slash),
                NameEscape::Percent if !is_plain => written.extend(format!("%{byte:02X}").bytes()),
                NameEscape::Backslash if !is_in_a_name(byte) => written.extend([b'\\', byte]),
                _ => written.push(byte),
            }
        }
        written
    }
}
