//! A tick's files before the tick has a number. They wait in memory or in unnamed temporary files,
//! so a crash leaves nothing behind.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use tempfile::SpooledTempFile;

use crate::model::error::Error;
use crate::model::hash::{Hasher, Sha256};
use crate::model::ledger::tick::TickFile;
use crate::model::text::{self, GAP_NOTICE_BYTES};

const IN_MEMORY_BYTES: usize = 128 * 1024;
const MAX_LOG_BYTES: u64 = 64 << 20;
const LOG_HEAD_BYTES: u64 = MAX_LOG_BYTES / 2;
const LOG_TAIL_BYTES: u64 = MAX_LOG_BYTES - LOG_HEAD_BYTES - GAP_NOTICE_BYTES as u64;

pub struct StagedFile {
    /// The name here is only the wanted one, until the tick has made it safe and unique.
    pub facts: TickFile,
    pub(super) content: StagedContent,
    /// A warning that says what part of the file could not be kept, and why. It is shown when the
    /// tick is recorded.
    pub loss: Option<String>,
}

pub(super) enum StagedContent {
    Spooled(SpooledTempFile),
    /// The file stays in the runner's folder, under this name.
    InPlace(OsString),
    /// The store had no room for it. Its name, size and hash are still recorded.
    GivenUp,
}

/// A file that is being written. A running gate cannot handle an error, so the first one is saved
/// for [`Spool::finish`].
pub struct Spool {
    content: SpooledTempFile,
    hasher: Hasher,
    failure: Option<io::Error>,
}

/// A log that is being written. If it grows too large, only its beginning and its end are kept. It
/// takes constant memory.
#[derive(Default)]
pub struct LogSpool {
    head: Spool,
    /// A ring buffer of what follows the head.
    ring: Option<File>,
    after_head: u64,
}

impl StagedFile {
    /// Stages `text` in memory, which cannot fail.
    pub fn of_text(name: &str, text: &str) -> Self {
        let mut content = SpooledTempFile::new(usize::MAX);
        content
            .write_all(text.as_bytes())
            .expect("it stays in memory");
        let facts = TickFile {
            name: name.to_owned(),
            bytes: text.len() as i64,
            sha256: Sha256::of(text),
        };
        Self {
            facts,
            content: StagedContent::Spooled(content),
            loss: None,
        }
    }

    /// A replacement for a file that could not be spooled. It has a line that says why, followed by
    /// what is left of the file's `end`.
    fn in_place_of_a_lost(name: &str, cause: io::Error, end: &str) -> Self {
        let error = temporary_file_error(cause);
        let (kept, hints) = (
            if end.is_empty() {
                "nothing"
            } else {
                "only the end"
            },
            error.hints.join("; "),
        );
        let notice = format!("{kept} of {name} is kept: {error}");
        Self {
            loss: Some(format!("{notice}; {hints}")),
            ..Self::of_text(name, &format!("[{notice}]\n{end}"))
        }
    }

    /// Whether it is going to be written to the store's own folder.
    pub(in crate::store) fn is_spooled(&self) -> bool {
        matches!(self.content, StagedContent::Spooled(_))
    }

    pub(in crate::store) fn is_big(&self) -> bool {
        self.is_spooled() && self.facts.bytes > IN_MEMORY_BYTES as i64
    }

    pub(in crate::store) fn give_up(&mut self, cause: &Error) {
        self.content = StagedContent::GivenUp;
        self.loss = Some(format!(
            "{} is not kept: {cause}; {}",
            self.facts.name,
            cause.hints.join("; ")
        ));
    }

    pub(in crate::store) fn kept_bytes(&self) -> i64 {
        if matches!(self.content, StagedContent::GivenUp) {
            0
        } else {
            self.facts.bytes
        }
    }

    pub fn is_in_place(&self) -> bool {
        matches!(self.content, StagedContent::InPlace(_))
    }
}

impl Default for Spool {
    fn default() -> Self {
        Self {
            content: SpooledTempFile::new(IN_MEMORY_BYTES),
            hasher: Hasher::default(),
            failure: None,
        }
    }
}

pub fn temporary_file_error(cause: io::Error) -> Error {
    Error::store(format!(
        "cannot use a temporary file in {}: {cause}",
        std::env::temp_dir().display()
    ))
    .hint("free some space there, or set TMPDIR")
}

impl Spool {
    pub fn push(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        if self.failure.is_none()
            && let Err(cause) = self.content.write_all(bytes)
        {
            self.failure = Some(cause);
            // What was written is freed, because the running gate may need the disk space.
            self.content = SpooledTempFile::new(0);
        }
    }

    pub fn finish(self, name: &str) -> StagedFile {
        self.finish_or_keep(name, "")
    }

    fn finish_or_keep(self, name: &str, end: &str) -> StagedFile {
        if let Some(cause) = self.failure {
            return StagedFile::in_place_of_a_lost(name, cause, end);
        }
        let facts = TickFile {
            name: name.to_owned(),
            bytes: self.hasher.bytes,
            sha256: self.hasher.finish(),
        };
        StagedFile {
            facts,
            content: StagedContent::Spooled(self.content),
            loss: None,
        }
    }
}

impl LogSpool {
    pub fn push(&mut self, text: &str) {
        let room = if self.after_head > 0 {
            0
        } else {
            LOG_HEAD_BYTES - self.head.hasher.bytes as u64
        };
        let (head, rest) = text.split_at(text::head(text, room as usize).len());
        self.head.push(head.as_bytes());
        if !rest.is_empty() && self.head.failure.is_none() {
            self.head.failure = self.push_to_ring(rest.as_bytes()).err();
        }
    }

    /// Finishes the log. If it could not be spooled, its `end` is kept in its place.
    pub fn finish(mut self, name: &str, end: &str) -> StagedFile {
        if let Some(ring) = self.ring.take()
            && self.head.failure.is_none()
            && let Err(cause) = self.append_ring(&ring)
        {
            self.head.failure = Some(cause);
        }
        self.head
            .finish_or_keep(name, text::tail(end, IN_MEMORY_BYTES / 2))
    }

    fn push_to_ring(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        let ring = match &mut self.ring {
            Some(ring) => ring,
            none => none.insert(tempfile::tempfile()?),
        };
        while !bytes.is_empty() {
            let offset = self.after_head % LOG_TAIL_BYTES;
            let (now, later) = bytes.split_at(bytes.len().min((LOG_TAIL_BYTES - offset) as usize));
            ring.write_all_at(now, offset)?;
            self.after_head += now.len() as u64;
            bytes = later;
        }
        Ok(())
    }

    fn append_ring(&mut self, mut ring: &File) -> io::Result<()> {
        let mut kept = self.after_head.min(LOG_TAIL_BYTES);
        let offset_of = |kept: u64| (self.after_head - kept) % LOG_TAIL_BYTES;
        if kept < self.after_head {
            // UTF-8 continuation bytes are skipped, so that the tail starts with a whole character.
            let mut first = [0x80];
            while ring
                .read_exact_at(&mut first, offset_of(kept))
                .map(|()| first[0] & 0xc0 == 0x80)?
            {
                kept -= 1;
            }
            let total = self.head.hasher.bytes as u64 + self.after_head;
            self.head
                .push(text::gap_notice(self.after_head - kept, total).as_bytes());
        }
        let mut buffer = vec![0; 1 << 16];
        while kept > 0 {
            let offset = ring.seek(SeekFrom::Start(offset_of(kept)))?;
            let count = kept.min(LOG_TAIL_BYTES - offset).min(buffer.len() as u64);
            ring.read_exact(&mut buffer[..count as usize])?;
            self.head.push(&buffer[..count as usize]);
            kept -= count;
        }
        Ok(())
    }
}
