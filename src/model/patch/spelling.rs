//! Converting a patch's bytes to text and back without loss. A patch is stored as text so that it
//! can be redacted, searched and archived, but it need not be UTF-8.

/// A byte that is not valid UTF-8 is stored as a stand-in: the private-use character at this offset
/// plus the byte.
const STAND_IN_OFFSET: u32 = 0x10_FF00;

/// The byte that `c` stands in for, or None if it is an ordinary character.
pub fn byte_of(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(STAND_IN_OFFSET)?)
        .ok()
        .filter(|byte| !byte.is_ascii())
}

pub fn to_text(bytes: &[u8]) -> String {
    let stand_in = |&byte: &u8| char::from_u32(STAND_IN_OFFSET + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for piece in chunk.valid().split_inclusive(|c| byte_of(c).is_some()) {
            // A real character in the range of the stand-ins is stored byte by byte, so that it is
            // not mistaken for one.
            let (plain, lookalike) = piece
                .as_bytes()
                .split_at(piece.trim_end_matches(|c| byte_of(c).is_some()).len());
            text.push_str(&piece[..plain.len()]);
            text.extend(lookalike.iter().filter_map(stand_in));
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

pub fn to_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match byte_of(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_and_text_is_kept_as_it_is() {
        assert_eq!(
            to_text("caf\u{e9}\r\n\0\u{10ff7f}".as_bytes()),
            "caf\u{e9}\r\n\0\u{10ff7f}"
        );
        assert_eq!(to_text(b"caf\xe9"), "caf\u{10ffe9}");
        for bytes in [
            &b"\xff\xf4\x8f"[..],
            "a\u{10ffe9}\u{10ffff}b".as_bytes(),
            b"\xf4\x8f\xbf\xa9\xe9\xc3",
        ] {
            assert_eq!(to_bytes(&to_text(bytes)), bytes);
        }
    }
}
