//! Checking a remote's evidence against the hashes in the store's own copy of the tick.

use std::collections::HashSet;

use super::link::RemoteLink;
use crate::host::remote::listing::EvidenceParts;
use crate::host::remote::objects::ObjectReader;
use crate::input::decode;
use crate::input::remote_files::EvidenceLines;
use crate::model::error::{Error, Result};
use crate::model::formats::copies::{EvidenceOwner, EvidenceSlot};
use crate::model::formats::remote::{self, ROWS_SERIES, Shard};
use crate::store::staging::{Spool, StagedFile};

const MAX_FILE_NAME_BYTES: usize = 200;

/// A folder of evidence on the remote that belongs to a tick or a start in the store.
pub struct OfferedEvidence {
    pub slot: EvidenceSlot,
    pub parts: EvidenceParts,
}

impl OfferedEvidence {
    /// Reads only the header. None if the store has no such tick, as when it is on the other side
    /// of a fork.
    pub fn open(
        link: &RemoteLink,
        objects: &mut ObjectReader,
        shard: &Shard,
        (path, object): (&str, &str),
    ) -> Result<Option<Self>> {
        let parts = EvidenceParts::list(objects, object)?;
        let header = EvidenceLines::open(parts.read(objects, ROWS_SERIES))?.header;
        let Some(slot) = link.store.evidence_slot(&header)? else {
            return Ok(None);
        };
        slot.place()
            .ok_or_else(|| Error::input("its tick can have no evidence"))?
            .check(shard, path)?;
        Ok(Some(Self { slot, parts }))
    }

    /// Checks every row and file. Returns the files, each with its index among the tick's files.
    pub fn check(&self, objects: &mut ObjectReader) -> Result<Vec<(usize, StagedFile)>> {
        EvidenceLines::open(self.parts.read(objects, ROWS_SERIES))?.check(&self.slot)?;
        let EvidenceOwner::Tick(tick) = &self.slot.owner else {
            return Ok(Vec::new());
        };
        let (mut files, mut names) = (Vec::new(), HashSet::new());
        for (ordinal, wanted) in tick.facts.files.iter().enumerate() {
            let series = remote::file_series(ordinal);
            if !self.parts.has(&series) {
                continue;
            }
            let is_plain =
                wanted.name.len() <= MAX_FILE_NAME_BYTES && !wanted.name.contains(char::is_control);
            if !is_plain || !names.insert(wanted.name.to_lowercase()) {
                return Err(Error::input(format!(
                    "its {series} has a name that loopdb gives no file"
                )));
            }
            let mut spool = Spool::default();
            decode::each_chunk(self.parts.read(objects, &series), |bytes| spool.push(bytes))
                .map_err(|cause| Error::input(format!("its {series}: {cause}")))?;
            let file = spool.finish(&wanted.name);
            if let Some(loss) = file.loss {
                return Err(Error::store(loss));
            }
            if file.facts != *wanted {
                return Err(Error::input(format!(
                    "its file {} does not match its hash",
                    wanted.name
                )));
            }
            files.push((ordinal, file));
        }
        Ok(files)
    }
}
