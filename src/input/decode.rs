//! Opens files within a size limit, and decodes them as text.
//!
//! The manual promises that UTF-16 is read with or without a byte-order mark, and that a config or
//! a task file may be in Windows-1252. All code that reads such files goes through here.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::model::error::{Error, Result};

const MIB: u64 = 1 << 20;
const SNIFFED_BYTES: u64 = 8192;

/// The size limit for one kind of input.
#[derive(Clone, Copy)]
pub struct Limit {
    pub what: &'static str,
    pub bytes: u64,
}

pub const REPORT: Limit = Limit {
    what: "a gate report",
    bytes: 64 * MIB,
};
pub const CONFIG: Limit = Limit {
    what: "a config",
    bytes: 4 * MIB,
};
pub const TASK_FILE: Limit = Limit {
    what: "a task file",
    bytes: 4 * MIB,
};
pub const IMPORTED_LINE: Limit = Limit {
    what: "one line of an imported file",
    bytes: 64 * MIB,
};
pub const ATTACHMENT: Limit = Limit {
    what: "an attachment",
    bytes: 256 * MIB,
};
pub const JUNIT: Limit = Limit {
    what: "a JUnit file",
    bytes: 256 * MIB,
};
pub const AGENT_OUTPUT: Limit = Limit {
    what: "an agent's output",
    bytes: 256 * MIB,
};
pub const HOOK_EVENT: Limit = Limit {
    what: "an agent's event",
    bytes: 64 * MIB,
};

impl Limit {
    /// Returns the message for an input that is too large.
    pub fn exceeded(self) -> String {
        format!(
            "it is over the limit of {} MiB for {}",
            self.bytes / MIB,
            self.what
        )
    }
}

/// A reader that returns an error once it has read more than its limit.
pub struct Limited<R> {
    reader: R,
    limit: Limit,
    read: u64,
}

impl<R: Read> Limited<R> {
    pub fn new(reader: R, limit: Limit) -> Self {
        Self {
            reader,
            limit,
            read: 0,
        }
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.read += count as u64;
        if self.read > self.limit.bytes {
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                self.limit.exceeded(),
            ));
        }
        Ok(count)
    }
}

pub fn cannot_read(name: impl std::fmt::Display, cause: io::Error) -> Error {
    let hint = match cause.kind() {
        io::ErrorKind::FileTooLarge => "give a smaller one",
        _ => "check the path: it is relative to the working directory, even with -C",
    };
    Error::input(format!("cannot read {name}: {cause}")).hint(hint)
}

/// Opens a file for reading within `limit`. If its size is already known to be too large, it is
/// refused at once.
pub fn open(path: &Path, limit: Limit) -> io::Result<Limited<File>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limit.bytes {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            limit.exceeded(),
        ));
    }
    Ok(Limited::new(file, limit))
}

/// Reads text that a program wrote. Bytes that are not valid UTF-8 become U+FFFD.
pub fn read_text(mut reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(decode(bytes, UTF_8))
}

/// Reads a file that a person saved in an editor. Bytes that are not valid UTF-8 are read as
/// Windows-1252.
pub fn read_typed_text(path: &Path, limit: Limit) -> Result<String> {
    let mut bytes = Vec::new();
    open(path, limit)
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .map_err(|e| cannot_read(path.display(), e))?;
    Ok(typed_text(bytes))
}

/// Decodes the bytes of a file in the same way as [`read_typed_text`].
pub fn typed_text(bytes: Vec<u8>) -> String {
    decode(bytes, WINDOWS_1252)
}

fn decode(bytes: Vec<u8>, fallback: &'static Encoding) -> String {
    match marked_encoding(&bytes) {
        Some(encoding) => encoding.decode(&bytes).0.into_owned(),
        None => String::from_utf8(bytes).unwrap_or_else(|error| {
            let chunks = error.as_bytes().utf8_chunks();
            chunks
                .flat_map(|chunk| [chunk.valid().into(), fallback.decode(chunk.invalid()).0])
                .collect()
        }),
    }
}

/// Returns the encoding that a byte-order mark names. Without a mark, UTF-16 is recognised by the
/// zero bytes in its first characters.
fn marked_encoding(start: &[u8]) -> Option<&'static Encoding> {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let units = start.as_chunks::<2>().0.get(..6).unwrap_or_default();
    let all = |is_unit: &dyn Fn(&[u8; 2]) -> bool| !units.is_empty() && units.iter().all(is_unit);
    Encoding::for_bom(start)
        .map(|(encoding, _)| encoding)
        .or_else(|| all(&|[low, high]| is_text(low) && *high == 0).then_some(UTF_16LE))
        .or_else(|| all(&|[high, low]| is_text(low) && *high == 0).then_some(UTF_16BE))
}

/// Returns the first bytes of a stream, and a reader that still yields the whole stream.
pub fn sniff(mut reader: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::new();
    reader
        .by_ref()
        .take(SNIFFED_BYTES)
        .read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(reader)))
}

/// Converts a stream to UTF-8. If the first bytes do not show an encoding, `unmarked` may name one.
/// Otherwise the bytes pass through unchanged.
pub fn utf8_stream(
    reader: impl Read,
    unmarked: impl FnOnce(&[u8]) -> Option<&'static Encoding>,
) -> io::Result<impl Read> {
    let (start, reader) = sniff(reader)?;
    let encoding = marked_encoding(&start).or_else(|| unmarked(&start));
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .strip_bom(true)
        .build(reader))
}

/// Reads a stream to its end, and calls `take` with each chunk.
pub fn each_chunk(mut reader: impl Read, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => take(&buffer[..count]),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
}

/// True if a file that starts with these bytes is binary, and so must be stored unchanged. A log
/// with a stray NUL still counts as text.
pub fn looks_binary(start: &[u8]) -> bool {
    if marked_encoding(start).is_some() {
        return false;
    }
    let invalid: usize = start.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let controls = start
        .iter()
        .filter(|&&byte| byte < 7 || (14..27).contains(&byte))
        .count();
    start.starts_with(b"%PDF-") || controls > 0 && (invalid + controls) * 10 > start.len()
}
