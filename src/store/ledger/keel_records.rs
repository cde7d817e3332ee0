//! Storing keel's original records. Most of a record is the same keys, so each is compressed with a
//! dictionary of those.

use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::writer::Writer;
use crate::store::errors;

/// This is part of the database's format: no stored record can be read if a byte of it changes.
const DICTIONARY: &[u8] = include_bytes!("keel_record.dictionary");
/// No LZ4 block expands by more than this factor. That limits the memory which a damaged length can
/// ask for.
const MAX_RATIO: usize = 256;

/// A compressed record: its length as four little-endian bytes, and then one LZ4 block.
pub struct PackedRecord(pub Vec<u8>);

impl PackedRecord {
    pub fn new(record: &str) -> Self {
        Self(lz4_flex::block::compress_prepend_size_with_dict(
            record.as_bytes(),
            DICTIONARY,
        ))
    }

    fn unpack(&self) -> Option<String> {
        let (length, block) = lz4_flex::block::uncompressed_size(&self.0).ok()?;
        let length = Some(length).filter(|&length| length <= block.len() * MAX_RATIO)?;
        let bytes = lz4_flex::block::decompress_with_dict(block, length, DICTIONARY).ok()?;
        String::from_utf8(bytes)
            .ok()
            .filter(|record| record.len() == length)
    }
}

impl Store {
    pub fn keel_record(&self, run: &Run) -> Result<Option<String>> {
        run.row.map_or(Ok(None), |row| self.keel_record_at(row))
    }

    pub(in crate::store) fn keel_record_at(&self, run: RowId) -> Result<Option<String>> {
        let unpack = |packed| {
            PackedRecord(packed)
                .unpack()
                .ok_or_else(|| errors::unreadable("a keel record does not unpack"))
        };
        self.value("SELECT record FROM keel_records WHERE run = ?1", [run])?
            .map(unpack)
            .transpose()
    }
}

impl Writer<'_> {
    pub(in crate::store) fn insert_keel_record(
        &self,
        run: RowId,
        record: &PackedRecord,
    ) -> Result<()> {
        self.insert("keel_records", &[("run", &run), ("record", &record.0)])
            .map(drop)
    }
}
