//! Writes JSON so that it is safe for a terminal, and so that a long list need not be held in memory.

use std::io::{self, Write};

use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::model::error::{Error, Result};

pub fn write_pretty(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer_pretty(Escaping(out), value).map_err(failure)?;
    out.write_all(b"\n").map_err(Error::output)
}

pub fn write_line(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    write_compact(out, value)?;
    out.write_all(b"\n").map_err(Error::output)
}

pub fn write_compact(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(Escaping(out), value).map_err(failure)
}

/// Writes text that is JSON already.
pub fn write_raw(out: &mut dyn Write, json: &str) -> Result<()> {
    Escaping(out)
        .write_all(json.as_bytes())
        .map_err(Error::output)
}

fn failure(error: serde_json::Error) -> Error {
    // Anything but a failed write comes from the store, through a `Streamed` list.
    if error.is_io() {
        Error::output(error.into())
    } else {
        Error::store(error.to_string())
    }
}

/// Escapes DEL and the C1 controls. JSON allows them in strings as they are, but a terminal would obey them.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut from = 0;
        for at in memchr::memchr2_iter(0x7f, 0xc2, bytes) {
            let (code, length) = match bytes[at..] {
                [0x7f, ..] => (0x7f, 1),
                [_, code @ 0x80..=0x9f, ..] => (code, 2),
                _ => continue,
            };
            self.0.write_all(&bytes[from..at])?;
            write!(self.0, "\\u{code:04x}")?;
            from = at + length;
        }
        self.0.write_all(&bytes[from..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

type Producer<'a, T> = dyn Fn(&mut dyn FnMut(T) -> Result<()>) -> Result<()> + 'a;

/// A list whose items are written as they are produced.
pub struct Streamed<'a, T>(Box<Producer<'a, T>>);

impl<'a, T> Streamed<'a, T> {
    pub fn new(produce: impl Fn(&mut dyn FnMut(T) -> Result<()>) -> Result<()> + 'a) -> Self {
        Self(Box::new(produce))
    }
}

impl<T: Serialize> Serialize for Streamed<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        let mut write_failure = None;
        let produced = self.0(&mut |item| {
            write_failure = list.serialize_element(&item).err();
            if write_failure.is_some() {
                Err(Error::input("the list was not written"))
            } else {
                Ok(())
            }
        });
        match (write_failure, produced) {
            (Some(failure), _) => Err(failure),
            (None, Err(error)) => Err(S::Error::custom(error)),
            (None, Ok(())) => list.end(),
        }
    }
}
