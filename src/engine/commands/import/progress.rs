//! A reader that reports its progress as events, so that a long import can show a progress bar.

use std::io::{self, Read};

use crate::engine::events::{Event, Listener};

pub struct ReportingReader<R> {
    reader: R,
    listener: Listener,
}

impl<R> ReportingReader<R> {
    /// `bytes` is the length of the whole read, if that is known.
    pub fn new(reader: R, listener: &Listener, stage: &'static str, bytes: Option<u64>) -> Self {
        listener(Event::ReadStarted { stage, bytes });
        Self {
            reader,
            listener: Listener::clone(listener),
        }
    }
}

impl<R: Read> Read for ReportingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        (self.listener)(Event::ReadAdvanced {
            bytes: count as u64,
        });
        Ok(count)
    }
}

impl<R> Drop for ReportingReader<R> {
    fn drop(&mut self) {
        (self.listener)(Event::ReadEnded);
    }
}
