//! Removes terminal escape sequences and control characters, also when a sequence is split across reads.

use std::borrow::Cow;

const ESC: char = '\u{1b}';
/// A title or link that never ends must not swallow the output after it.
const MAX_STRING_CHARS: u16 = 4096;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stripper {
    #[default]
    Text,
    AfterEsc,
    Intermediates,
    Csi,
    /// In an OSC or similar string, after so many characters.
    InString(u16),
}

/// Whether `text` may hold a control character other than a tab or newline.
fn may_hold_controls(text: &str) -> bool {
    let suspect = |byte: u8| (byte < 0x20) & (byte != b'\n') & (byte != b'\t') & (byte != b'\r') | (byte == 0x7f);
    // Folded without branches, so that it is vectorised. U+0080 to U+009F start with 0xC2.
    text.as_bytes().chunks(256).any(|chunk| chunk.iter().fold(false, |any, &byte| any | suspect(byte) | (byte == 0xc2)))
}

pub fn strip(text: &str) -> Cow<'_, str> {
    if !may_hold_controls(text) {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    Stripper::default().push(text, &mut plain);
    Cow::Owned(plain)
}

impl Stripper {
    pub fn push(&mut self, text: &str, plain: &mut String) {
        if *self == Self::Text && !may_hold_controls(text) {
            return plain.push_str(text);
        }
        for c in text.chars() {
            *self = match (*self, c) {
                (_, ESC) => Self::AfterEsc,
                (_, '\u{9b}') | (Self::AfterEsc, '[') | (Self::Csi, ' '..='?') => Self::Csi,
                (_, '\u{9d}') | (Self::AfterEsc, ']' | 'P' | 'X' | '^' | '_') => Self::InString(0),
                (Self::AfterEsc | Self::Intermediates, ' '..='/') => Self::Intermediates,
                (Self::AfterEsc | Self::Intermediates | Self::Csi, '0'..='~') => Self::Text,
                (Self::InString(chars), _) if !c.is_control() && chars < MAX_STRING_CHARS => Self::InString(chars + 1),
                _ => {
                    if !c.is_control() || matches!(c, '\t' | '\n' | '\r') {
                        plain.push(c);
                    }
                    Self::Text
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_go_and_text_stays() {
        for (text, plain) in [
            ("\x1b[1;31mred\x1b[0m", "red"),
            ("\x1b]0;title\x07a\x1b]8;;http://x\x1b\\b", "ab"),
            ("\x1b(Ba\x1bcb\u{9b}2Jc", "abc"),
            ("\x1b]never ends\nnext line", "\nnext line"),
            ("\x1b[3\né\x08\0\t£", "\né\t£"),
        ] {
            assert_eq!(strip(text), plain);
        }
    }
}
