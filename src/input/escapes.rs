//! Removes terminal escape sequences and control characters, also when a sequence is split across
//! reads.

use std::borrow::Cow;

use anstyle_parse::state::{Action, State, state_change};

const ESC: char = '\u{1b}';
/// The longest escape sequence. Without this limit, a window title or a link that is never closed
/// would swallow all the output after it.
const MAX_SEQUENCE_CHARS: u16 = 4096;

/// Strips escapes from a stream by following a terminal's state machine. Unlike a terminal, it ends
/// a sequence at any control character.
#[derive(Default)]
pub struct EscapeStripper {
    state: State,
    sequence_chars: u16,
}

/// A quick check that is true if `text` may hold a control character other than a tab or a line
/// end.
fn may_hold_controls(text: &str) -> bool {
    let suspect = |byte: u8| {
        (byte < 0x20) & (byte != b'\n') & (byte != b'\t') & (byte != b'\r') | (byte == 0x7f)
    };
    // The fold has no branches, so the compiler can vectorise it. 0xC2 is the first byte of the
    // control characters U+0080 to U+009F.
    text.as_bytes().chunks(256).any(|chunk| {
        chunk
            .iter()
            .fold(false, |any, &byte| any | suspect(byte) | (byte == 0xc2))
    })
}

pub fn strip(text: &str) -> Cow<'_, str> {
    EscapeStripper::default().push(text)
}

impl EscapeStripper {
    pub fn push<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        if self.state == State::Ground && !may_hold_controls(text) {
            return Cow::Borrowed(text);
        }
        let (mut plain, mut kept_from) = (String::with_capacity(text.len()), 0);
        for (at, c) in text.char_indices() {
            if !self.keeps(c) {
                plain.push_str(&text[kept_from..at]);
                kept_from = at + c.len_utf8();
            }
        }
        Cow::Owned(plain + &text[kept_from..])
    }

    /// Advances the state machine by one character, and returns true if that character is text.
    fn keeps(&mut self, c: char) -> bool {
        if self.state == State::Ground && !c.is_control() {
            return true;
        }
        let in_string = matches!(
            self.state,
            State::OscString | State::DcsPassthrough | State::SosPmApcString
        );
        self.sequence_chars = if c.is_control() {
            0
        } else {
            self.sequence_chars + 1
        };
        // The library's table covers only ASCII. The 8-bit characters that open a sequence, and all
        // other non-ASCII characters, are handled here.
        let (state, action) = match c {
            '\u{9b}' => (State::CsiEntry, Action::Nop),
            '\u{9d}' => (State::OscString, Action::Nop),
            '\t' | '\n' | '\r' => (State::Ground, Action::Print),
            _ if c.is_control() && c != ESC => (State::Ground, Action::Ignore),
            _ if self.sequence_chars > MAX_SEQUENCE_CHARS => (State::Ground, Action::Print),
            _ if c.is_ascii() => state_change(self.state, c as u8),
            _ if in_string => (self.state, Action::Ignore),
            _ => (State::Ground, Action::Print),
        };
        // The library returns `Anywhere` when the state does not change.
        if state != State::Anywhere {
            self.state = state;
        }
        action == Action::Print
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
            ("\x1b]0;café\x07a\x1bPq#0é\x1b\\b\x1b[é", "abé"),
            ("\x1b[3\né\x08\0\t£", "\né\t£"),
        ] {
            assert_eq!(strip(text), plain);
        }
    }

    #[test]
    fn a_title_without_an_end_takes_only_so_much_of_its_line() {
        let title = "t".repeat(usize::from(MAX_SEQUENCE_CHARS) - 1);
        assert_eq!(strip(&format!("\x1b]{title}error")), "error");
    }
}
