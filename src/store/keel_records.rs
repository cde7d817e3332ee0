//! keel's records at rest. Most of each is the same keys, so they are compressed against a skeleton of those.

use super::lock::Writer;
use super::{Store, errors};
use crate::model::error::Result;
use crate::model::ledger::run::Run;

/// Part of the database format: every stored record needs these very bytes.
const DICTIONARY: &[u8] = include_bytes!("keel_record.dictionary");
/// No LZ4 block grows more than this, which bounds what a damaged length can ask for.
const MAX_RATIO: usize = 256;

/// A record's length as four bytes, little-endian, then one LZ4 block.
pub struct PackedRecord(pub Vec<u8>);

impl PackedRecord {
    pub fn new(record: &str) -> Self {
        Self(lz4_flex::block::compress_prepend_size_with_dict(record.as_bytes(), DICTIONARY))
    }

    fn unpack(&self) -> Option<String> {
        let (length, block) = lz4_flex::block::uncompressed_size(&self.0).ok()?;
        let length = Some(length).filter(|&length| length <= block.len() * MAX_RATIO)?;
        let bytes = lz4_flex::block::decompress_with_dict(block, length, DICTIONARY).ok()?;
        String::from_utf8(bytes).ok().filter(|record| record.len() == length)
    }
}

impl Store {
    pub fn keel_record(&self, run: &Run) -> Result<Option<String>> {
        self.keel_record_at(run.row)
    }

    pub(super) fn keel_record_at(&self, run: i64) -> Result<Option<String>> {
        let unpack =
            |packed| PackedRecord(packed).unpack().ok_or_else(|| errors::unreadable("a keel record does not unpack"));
        self.value(sql!("read/keel_record"), [run])?.map(unpack).transpose()
    }
}

impl Writer<'_> {
    pub(super) fn insert_keel_record(&self, run: i64, record: &PackedRecord) -> Result<()> {
        self.execute(sql!("exchange/insert_keel_record"), (run, &record.0)).map(drop)
    }
}
