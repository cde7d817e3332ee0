//! The temporary file in which checked lines wait for the second pass. keel's records are redacted
//! before they get here.
//!
//! Each item has two fields, and each field follows its length. The first is the item's JSON. The
//! second is the packed record of a keel run, and is empty for a line of an archive.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use super::progress::ReportingReader;
use crate::engine::events::Listener;
use crate::host::threads::{self, SendBatch};
use crate::model::error::Result;
use crate::model::formats::archive::{self, Entry};
use crate::store::KeelArrival;
use crate::store::keel_records::PackedRecord;
use crate::store::staging::temporary_file_error;

const BUFFER_BYTES: usize = 1 << 18;
/// Items are passed between threads in batches of about this size.
const BATCH_BYTES: usize = 1 << 16;

pub struct CheckedLines {
    file: BufWriter<File>,
    length: u64,
}

pub enum CheckedLine {
    Keel(Box<KeelArrival>),
    Archived(Entry),
}

impl CheckedLines {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().map_err(temporary_file_error)?;
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            length: 0,
        })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// `run` is the JSON of a `KeelRun`.
    pub fn add_keel_run(&mut self, run: &str, record: &PackedRecord) -> Result<()> {
        self.write([run.as_bytes(), &record.0])
    }

    pub fn add_archive_line(&mut self, line: &str) -> Result<()> {
        self.write([line.as_bytes(), &[]])
    }

    /// Drops what was added since the file had this `length`.
    pub fn truncate(&mut self, length: u64) -> Result<()> {
        self.length = length;
        let sought = self.file.seek(SeekFrom::Start(length));
        sought
            .and_then(|_| self.file.get_ref().set_len(length))
            .map_err(temporary_file_error)
    }

    /// Folds the items in order. Another thread reads ahead, so that this one can spend its time in
    /// SQLite.
    pub fn fold<T>(
        self,
        listener: &Listener,
        start: T,
        add: impl FnMut(T, &mut CheckedLine) -> Result<T>,
    ) -> Result<T> {
        let mut file = self
            .file
            .into_inner()
            .map_err(|failed| temporary_file_error(failed.into_error()))?;
        file.rewind().map_err(temporary_file_error)?;
        let file = ReportingReader::new(file, listener, "importing", Some(self.length));
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
        let read = |send: SendBatch<CheckedLine>| {
            while let Some(batch) = read_batch(&mut reader).map_err(temporary_file_error)? {
                send(batch)?;
            }
            Ok(())
        };
        threads::fold_ahead(read, start, add)
    }

    fn write(&mut self, fields: [&[u8]; 2]) -> Result<()> {
        for field in fields {
            let length = field.len().to_ne_bytes();
            self.length += (length.len() + field.len()) as u64;
            self.file
                .write_all(&length)
                .and_then(|()| self.file.write_all(field))
                .map_err(temporary_file_error)?;
        }
        Ok(())
    }
}

/// Reads the next batch. None at the end of the file.
fn read_batch(reader: &mut impl BufRead) -> io::Result<Option<Vec<CheckedLine>>> {
    let (mut items, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES && !reader.fill_buf()?.is_empty() {
        let (json, record) = (read_field(reader)?, read_field(reader)?);
        bytes += json.len() + record.len();
        items.push(if record.is_empty() {
            CheckedLine::Archived(archive::from_line(
                str::from_utf8(&json).map_err(io::Error::other)?,
            )?)
        } else {
            CheckedLine::Keel(Box::new(KeelArrival::new(
                serde_json::from_slice(&json)?,
                PackedRecord(record),
            )))
        });
    }
    Ok(Some(items).filter(|items| !items.is_empty()))
}

fn read_field(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    reader.read_exact(&mut length)?;
    let mut field = vec![0; usize::from_ne_bytes(length)];
    reader.read_exact(&mut field).map(|()| field)
}
