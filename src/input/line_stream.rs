//! Redacts output for someone who is watching it live. Each line is released as soon as it is
//! complete.

use super::redact::Redactor;
use super::secrets::MAX_KEY_BYTES;

const LINE_ENDS: [char; 2] = ['\n', '\r'];
/// This much of the released text is searched again, because an earlier line can show that a later
/// one is a secret.
const CONTEXT_BYTES: usize = 1024;
const MAX_LINE_BYTES: usize = 1 << 20;

/// Takes text in pieces of any size, and returns it as complete, redacted lines.
pub struct LineStream<'a> {
    redactor: Redactor<'a>,
    /// The last lines that were released, followed by all the text that was not.
    text: String,
    /// The number of bytes at the start of `text` that have been released.
    released: usize,
    in_long_line: bool,
}

impl<'a> LineStream<'a> {
    pub fn new(redactor: &Redactor<'a>) -> Self {
        Self {
            redactor: redactor.uncounted(),
            text: String::new(),
            released: 0,
            in_long_line: false,
        }
    }

    /// Takes the next piece of text, and returns the redacted lines that it completes.
    pub fn push(&mut self, mut plain: &str) -> String {
        if self.in_long_line {
            let Some(end) = plain.find(LINE_ENDS) else {
                return String::new();
            };
            plain = &plain[end + 1..];
            self.in_long_line = false;
        }
        let end = plain.rfind(LINE_ENDS).map(|at| self.text.len() + at + 1);
        self.text.push_str(plain);
        match end {
            Some(end) if end > MAX_LINE_BYTES || !self.ends_inside_a_secret(&self.text[..end]) => {
                self.release(end)
            }
            None if self.text.len() > MAX_LINE_BYTES => {
                self.text = String::new();
                self.released = 0;
                self.in_long_line = true;
                "[a line of more than 1 MiB is left out]\n".to_owned()
            }
            _ => String::new(),
        }
    }

    /// Returns the remaining text, with a newline at its end.
    pub fn finish(mut self) -> String {
        let rest = self.release(self.text.len());
        if rest.is_empty() || rest.ends_with('\n') {
            rest
        } else {
            rest + "\n"
        }
    }

    /// True if `lines` end inside a secret that spans several lines, such as a private key. They
    /// must then wait for the rest of it.
    fn ends_inside_a_secret(&self, lines: &str) -> bool {
        let after_a_header = lines.rsplit_once("-----BEGIN ").map(|(_, rest)| rest);
        let is_an_open_key = |rest: &str| {
            rest.contains("PRIVATE KEY") && !rest.contains("-----END") && rest.len() < MAX_KEY_BYTES
        };
        let mut rules = self.redactor.custom_rules().iter();
        after_a_header.is_some_and(is_an_open_key)
            || rules.any(|rule| rule.may_go_on_after(&lines[self.released..]))
    }

    /// Redacts and returns the unreleased text up to the offset `end`.
    fn release(&mut self, end: usize) -> String {
        let (text, mut from, mut clean) = (&self.text[..end], self.released, String::new());
        for hit in self
            .redactor
            .find_secrets(text)
            .into_iter()
            .filter(|hit| hit.secret.end > self.released)
        {
            clean.push_str(&text[from..hit.secret.start.max(from)]);
            clean.push_str(&hit.replacement);
            from = hit.secret.end;
        }
        clean.push_str(&text[from..]);
        let dropped = match text.floor_char_boundary(end.saturating_sub(CONTEXT_BYTES)) {
            0 => 0,
            near => text[near..].find(LINE_ENDS).map_or(end, |at| near + at + 1),
        };
        self.text.drain(..dropped);
        self.released = end - dropped;
        clean
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::redact::CustomRule;

    #[test]
    fn a_line_goes_out_once_it_is_whole() {
        let mut stream = LineStream::new(&Redactor::default());
        assert_eq!(stream.push("one\ntwo gh"), "one\n");
        assert_eq!(stream.push(&format!("p_{}", "a1".repeat(18))), "");
        assert_eq!(stream.push("\nthree"), "two [REDACTED:github-token]\n");
        assert_eq!(stream.finish(), "three\n");
    }

    #[test]
    fn a_secret_of_several_lines_is_redacted_however_it_arrives() {
        let block = CustomRule::new("block", r"(?is)<vault>.*?</vault>", None).unwrap();
        let rules = [
            CustomRule::Value("first half\nsecond half".to_owned()),
            block,
        ];
        let redactor = Redactor::new(&rules);
        let body = format!("{}\n", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2)).repeat(25);
        let key = ["BEGIN", "END"]
            .map(|edge| format!("-----{edge} PRIVATE KEY-----\n"))
            .join(&(body + "Qx\n"));
        let text = format!(
            "{}{key}é first half\nsecond half\n<VAULT>\nhalf\n</vault>\nafter\n",
            "before é\n".repeat(200)
        );
        assert!(!redactor.clean(&text).contains("half") && !redactor.clean(&text).contains("Qx"));
        for size in [1, 7, 64, 1000] {
            let (mut stream, chars) =
                (LineStream::new(&redactor), text.chars().collect::<Vec<_>>());
            let clean: String = chars
                .chunks(size)
                .map(|piece| stream.push(&String::from_iter(piece)))
                .collect();
            assert_eq!(clean, redactor.clean(&text), "in pieces of {size}");
        }
    }

    #[test]
    fn an_endless_line_is_left_out() {
        let mut stream = LineStream::new(&Redactor::default());
        assert!(
            stream
                .push(&"x".repeat(MAX_LINE_BYTES + 1))
                .contains("is left out")
        );
        assert_eq!(stream.push("xx") + &stream.push("x\nnext\n"), "next\n");
    }
}
