//! Reads a JSON Lines file line by line, with line numbers and a limit on each line's size.

use std::io::{BufRead, BufReader, Read};

use super::decode::{self, IMPORTED_LINE};
use crate::model::error::{Error, Result};

pub struct Lines<R> {
    reader: BufReader<R>,
    line: Vec<u8>,
    number: u64,
    /// True if the last line was too long, and the rest of it has yet to be skipped.
    is_in_a_long_line: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader: BufReader::with_capacity(1 << 18, reader),
            line: Vec::new(),
            number: 0,
            is_in_a_long_line: false,
        }
    }

    /// Returns the next line that is not blank, with its number. The inner error concerns only that
    /// line, so the caller can go on reading after it.
    pub fn read(&mut self) -> Result<Option<(u64, Result<&str>)>> {
        let unreadable = |cause| decode::cannot_read("the input", cause);
        if std::mem::take(&mut self.is_in_a_long_line) {
            self.reader.skip_until(b'\n').map_err(unreadable)?;
        }
        loop {
            self.line.clear();
            let mut limited = self.reader.by_ref().take(IMPORTED_LINE.bytes + 1);
            if limited
                .read_until(b'\n', &mut self.line)
                .map_err(unreadable)?
                == 0
            {
                return Ok(None);
            }
            self.number += 1;
            if self.line.len() as u64 > IMPORTED_LINE.bytes && !self.line.ends_with(b"\n") {
                self.is_in_a_long_line = true;
                return Ok(Some((
                    self.number,
                    Err(Error::input(IMPORTED_LINE.exceeded())),
                )));
            }
            if !trimmed(&self.line).is_empty() {
                let text = std::str::from_utf8(trimmed(&self.line));
                return Ok(Some((self.number, text.map_err(|_| not_text(&self.line)))));
            }
        }
    }
}

/// Makes the error for a line that is not UTF-8, with advice if the file is compressed or is a
/// database.
fn not_text(line: &[u8]) -> Error {
    const GZIP: &[u8] = b"\x1f\x8b";
    const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
    let error = Error::input("it is not UTF-8 text");
    if line.starts_with(GZIP) || line.starts_with(ZSTD) {
        error.hint("the file is compressed: unpack it into a pipe, as in `gunzip -c FILE | loopdb import -`")
    } else if line.starts_with(b"SQLite format 3") {
        error.hint("the file is a database: import what `loopdb --store DIR dump` prints")
    } else {
        error
    }
}

/// Returns a line without the white space around it. A byte-order mark is removed too, because
/// archives may be joined with `cat`.
fn trimmed(line: &[u8]) -> &[u8] {
    let without_mark = line.strip_prefix("\u{feff}".as_bytes());
    without_mark.unwrap_or(line).trim_ascii()
}
