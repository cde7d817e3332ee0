//! Decodes and redacts a stream of any length in constant memory.

use std::borrow::Cow;

use encoding_rs::{Decoder, UTF_8};

use super::escapes::EscapeStripper;
use super::redact::Redactor;
use super::secrets::MAX_KEY_BYTES;

/// The stream is searched for secrets in windows of this size.
const WINDOW_BYTES: usize = 1 << 20;
/// This much of a window's end is held back for the next window, because a secret may begin there
/// and end later.
const HELD_BYTES: usize = MAX_KEY_BYTES + 1024;

/// Turns a stream of bytes into text without terminal escapes. A character or an escape may be
/// split between two reads.
pub struct Plain {
    decoder: Decoder,
    decoded: String,
    stripper: EscapeStripper,
    plain: String,
}

impl Default for Plain {
    fn default() -> Self {
        Self {
            decoder: UTF_8.new_decoder(),
            decoded: String::new(),
            stripper: EscapeStripper::default(),
            plain: String::new(),
        }
    }
}

impl Plain {
    /// Takes the next bytes, and returns their text. Pass an empty slice at the end of the stream.
    pub fn push(&mut self, bytes: &[u8]) -> &str {
        self.decoded.clear();
        self.decoded.reserve(bytes.len() * 3 + 16);
        // The buffer has room for the worst case, so the decoder always consumes all of its input.
        let _ = self
            .decoder
            .decode_to_string(bytes, &mut self.decoded, bytes.is_empty());
        match self.stripper.push(&self.decoded) {
            Cow::Borrowed(plain) => plain,
            Cow::Owned(plain) => {
                self.plain = plain;
                &self.plain
            }
        }
    }
}

/// Takes text without escapes, and writes it out with its secrets redacted.
pub struct RedactingStream<'a> {
    redactor: &'a Redactor<'a>,
    pending: String,
    /// True if the last window ended inside a secret that was too long to hold back. The rest of
    /// that secret is dropped.
    in_long_secret: bool,
}

impl<'a> RedactingStream<'a> {
    pub fn new(redactor: &'a Redactor<'a>) -> Self {
        Self {
            redactor,
            pending: String::new(),
            in_long_secret: false,
        }
    }

    pub fn push(&mut self, mut plain: &str, write: &mut dyn FnMut(&str)) {
        if self.in_long_secret {
            let Some(end) = plain.find(char::is_whitespace) else {
                return;
            };
            plain = &plain[end..];
            self.in_long_secret = false;
        }
        self.pending.push_str(plain);
        if self.pending.len() >= WINDOW_BYTES {
            self.release(write);
        }
    }

    pub fn finish(self, write: &mut dyn FnMut(&str)) {
        self.redactor.apply(
            &self.pending,
            &self.redactor.find_secrets(&self.pending),
            write,
        );
    }

    /// Redacts and writes most of the window. The cut is placed so that it splits no secret.
    fn release(&mut self, write: &mut dyn FnMut(&str)) {
        let text = &self.pending;
        let mut hits = self.redactor.find_secrets(text);
        let mut cut = text.floor_char_boundary(text.len() - HELD_BYTES);
        // The cut goes between lines or words, because a cut inside `task-…` would leave the token
        // prefix `sk-…`.
        let near = text.floor_char_boundary(cut - HELD_BYTES);
        let boundary = text[near..cut]
            .rfind('\n')
            .or_else(|| text[near..cut].rfind(' '));
        cut = boundary.map_or(cut, |at| near + at + 1);
        for hit in hits.iter().rev() {
            if hit.context.start < cut && cut < hit.context.end {
                cut = hit.context.start;
            }
        }
        if cut < HELD_BYTES {
            // A secret fills most of the window, so it cannot be held back. It is redacted now, and
            // only the text after it waits.
            let spanning = hits
                .iter()
                .filter(|hit| hit.context.start < text.len() - HELD_BYTES);
            cut = spanning
                .map(|hit| hit.secret.end)
                .max()
                .unwrap_or(text.len());
            self.in_long_secret = cut == text.len();
        }
        hits.retain(|hit| hit.secret.end <= cut);
        self.redactor.apply(&text[..cut], &hits, write);
        self.pending.drain(..cut);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> String {
        let redactor = Redactor::default();
        let (mut plain, mut stream, mut clean) = (
            Plain::default(),
            RedactingStream::new(&redactor),
            String::new(),
        );
        for piece in pieces {
            stream.push(plain.push(piece), &mut |text| clean.push_str(text));
        }
        stream.finish(&mut |text| clean.push_str(text));
        clean
    }

    #[test]
    fn a_secret_split_at_any_byte_is_redacted() {
        let text = format!("é gh\x1b[1mp_{} é", "a1".repeat(18));
        for split in 1..text.len() {
            let (start, end) = text.as_bytes().split_at(split);
            assert_eq!(through([start, end]), "é [REDACTED:github-token] é");
        }
    }

    #[test]
    fn a_secret_across_a_window_edge_is_redacted() {
        for edge in [WINDOW_BYTES, WINDOW_BYTES - HELD_BYTES] {
            for before in [3, 12, 20] {
                let (start, end) = (".".repeat(edge - before), ".".repeat(2 * HELD_BYTES));
                let text = format!("{start}PASSWORD=abcdefgh12345678\"{end}");
                assert_eq!(
                    through(text.as_bytes().chunks(1 << 16)).trim_matches('.'),
                    "PASSWORD=[REDACTED:secret]\""
                );
            }
        }
    }

    #[test]
    fn a_secret_longer_than_a_window_leaves_nothing_behind() {
        let text = format!("TOKEN={} next", "a".repeat(3 * WINDOW_BYTES));
        assert_eq!(
            through(text.as_bytes().chunks(1 << 16)),
            "TOKEN=[REDACTED:secret] next"
        );
    }
}
