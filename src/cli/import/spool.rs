//! Checked lines, waiting in a nameless temporary file. keel's records are already redacted here.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};

use indicatif::{ProgressBar, ProgressBarIter};

use crate::model::archive::Entry;
use crate::model::error::Result;
use crate::model::hash::compact_json;
use crate::model::keel::KeelRun;
use crate::store::staging::temporary_file_error;

const BUFFER_BYTES: usize = 1 << 18;
/// Starts a keel run's line, and parts the run from its record. JSON has no raw control character.
const KEEL: char = '\u{1e}';

pub struct Spool {
    file: BufWriter<File>,
    length: u64,
}

pub enum Item<'a> {
    Keel(Box<KeelRun>, &'a str),
    Archived(Entry),
}

pub struct Items {
    reader: BufReader<ProgressBarIter<File>>,
    line: String,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile().map_err(temporary_file_error)?),
            length: 0,
        })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn add_keel_run(&mut self, run: &KeelRun, record: &str) -> Result<()> {
        self.write(&[&format!("{KEEL}{}{KEEL}", compact_json(run)), record, "\n"])
    }

    pub fn add_archive_line(&mut self, line: &str) -> Result<()> {
        self.write(&[line, "\n"])
    }

    /// Takes back what was added since the spool had this `length`.
    pub fn truncate(&mut self, length: u64) -> Result<()> {
        self.length = length;
        self.file
            .seek(SeekFrom::Start(length))
            .and_then(|_| self.file.get_ref().set_len(length))
            .map_err(temporary_file_error)
    }

    pub fn into_items(self, bar: &ProgressBar) -> Result<Items> {
        let mut file = self.file.into_inner().map_err(|failed| temporary_file_error(failed.into_error()))?;
        file.rewind().map_err(temporary_file_error)?;
        Ok(Items { reader: BufReader::with_capacity(BUFFER_BYTES, bar.wrap_read(file)), line: String::new() })
    }

    fn write(&mut self, parts: &[&str]) -> Result<()> {
        self.length += parts.iter().map(|part| part.len() as u64).sum::<u64>();
        parts.iter().try_for_each(|part| self.file.write_all(part.as_bytes())).map_err(temporary_file_error)
    }
}

impl Items {
    pub fn read(&mut self) -> Result<Option<Item<'_>>> {
        self.line.clear();
        if self.reader.read_line(&mut self.line).map_err(temporary_file_error)? == 0 {
            return Ok(None);
        }
        let item = match self.line.trim_end().strip_prefix(KEEL).and_then(|rest| rest.split_once(KEEL)) {
            Some((run, record)) => serde_json::from_str(run).map(|run| Item::Keel(run, record)),
            None => serde_json::from_str(&self.line).map(Item::Archived),
        };
        item.map(Some).map_err(|cause| temporary_file_error(io::Error::other(cause)))
    }
}
