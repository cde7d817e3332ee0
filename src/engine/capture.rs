//! Turning logs, attachments and briefs into the files of a tick. Terminal escapes are removed
//! first, then secrets are redacted, and then the size is capped.

use std::path::Path;

use super::activity::Activity;
use crate::host::process::Pipe;
use crate::input::decode::{self, ATTACHMENT};
use crate::input::first_errors::FirstErrors;
use crate::input::line_stream::LineStream;
use crate::input::redact::Redactor;
use crate::input::stream::{Plain, RedactingStream};
use crate::model::error::Result;
use crate::model::gates::gate::MAX_OUTPUT_BYTES;
use crate::model::text;
use crate::store::staging::{LogSpool, Spool, StagedFile};

/// At least this much of a log's end stays in memory, which is enough to tell whether a gate failed
/// as it did before.
const MIN_TAIL_BYTES: usize = 128 * 1024;

/// Collects the output of a running command.
pub struct Capture<'a> {
    /// stdout and stderr are redacted apart. If they were mixed first, one could split a secret in
    /// the other.
    pipes: [(Plain, RedactingStream<'a>); 2],
    log: Log,
    /// The log that `loopdb status --follow` shows, with a line buffer for each pipe.
    live: Option<(&'a Activity, [LineStream<'a>; 2])>,
}

struct Log {
    spool: LogSpool,
    tail: String,
    tail_bytes: usize,
    errors: FirstErrors,
}

impl Log {
    fn write(&mut self, clean: &str) {
        self.spool.push(clean);
        self.errors.push(clean);
        self.tail.push_str(text::tail(clean, 2 * self.tail_bytes));
        if self.tail.len() > 4 * self.tail_bytes {
            self.tail = text::tail(&self.tail, 2 * self.tail_bytes).to_owned();
        }
    }
}

impl<'a> Capture<'a> {
    /// At least the last `tail_bytes` of the log are kept in memory.
    pub fn new(redactor: &'a Redactor<'a>, tail_bytes: usize) -> Self {
        let pipe = || (Plain::default(), RedactingStream::new(redactor));
        let tail_bytes = tail_bytes.clamp(MIN_TAIL_BYTES, MAX_OUTPUT_BYTES);
        let log = Log {
            spool: LogSpool::default(),
            tail: String::new(),
            tail_bytes,
            errors: FirstErrors::default(),
        };
        Self {
            pipes: [pipe(), pipe()],
            log,
            live: None,
        }
    }

    /// Like [`Self::new`], but `loopdb status --follow` also shows the output.
    pub fn shown_in(activity: &'a Activity, redactor: &'a Redactor<'a>, tail_bytes: usize) -> Self {
        let live = activity.is_shown().then(|| {
            (
                activity,
                [LineStream::new(redactor), LineStream::new(redactor)],
            )
        });
        Self {
            live,
            ..Self::new(redactor, tail_bytes)
        }
    }

    /// Adds what the command printed. Returns that text without escapes, to be shown on a terminal.
    pub fn push(&mut self, pipe: Pipe, bytes: &[u8]) -> &str {
        let index = usize::from(pipe == Pipe::Stderr);
        let (plain, stream) = &mut self.pipes[index];
        let plain = plain.push(bytes);
        stream.push(plain, &mut |clean| self.log.write(clean));
        if let Some((activity, lines)) = &mut self.live {
            activity.log(&lines[index].push(plain));
        }
        plain
    }

    /// Returns the log as a file, and the text of its end.
    pub fn finish(self, name: &str) -> (StagedFile, String) {
        let (file, tail, _) = self.finish_with_errors(name);
        (file, tail)
    }

    /// Like [`Self::finish`], but also returns the first errors in the log.
    pub fn finish_with_errors(self, name: &str) -> (StagedFile, String, FirstErrors) {
        let Self {
            pipes,
            mut log,
            live,
        } = self;
        if let Some((activity, lines)) = live {
            lines
                .into_iter()
                .for_each(|lines| activity.log(&lines.finish()));
        }
        pipes
            .into_iter()
            .for_each(|(plain, stream)| drain(plain, stream, &mut |clean| log.write(clean)));
        (log.spool.finish(name, &log.tail), log.tail, log.errors)
    }
}

fn drain(mut plain: Plain, mut stream: RedactingStream, write: &mut dyn FnMut(&str)) {
    stream.push(plain.push(&[]), write);
    stream.finish(write);
}

/// Prepares a file of `--attach` for the store. Text is cleaned and stored as UTF-8, and a binary
/// file is copied as it is.
pub fn stage_attachment(path: &Path, redactor: &Redactor) -> Result<StagedFile> {
    let mut spool = Spool::default();
    let mut copy = || {
        let (start, content) = decode::sniff(decode::open(path, ATTACHMENT)?)?;
        if decode::looks_binary(&start) {
            return decode::each_chunk(content, |bytes| spool.push(bytes));
        }
        let (mut plain, mut stream) = (Plain::default(), RedactingStream::new(redactor));
        let mut write = |clean: &str| spool.push(clean.as_bytes());
        decode::each_chunk(decode::utf8_stream(content, |_| None)?, |bytes| {
            stream.push(plain.push(bytes), &mut write)
        })?;
        drain(plain, stream, &mut write);
        Ok(())
    };
    copy().map_err(|cause| decode::cannot_read(path.display(), cause))?;
    Ok(spool.finish(&path.file_name().unwrap_or_default().to_string_lossy()))
}

pub fn stage_text(name: &str, text: &str, redactor: &Redactor) -> StagedFile {
    StagedFile::of_text(name, &redactor.clean(text))
}
