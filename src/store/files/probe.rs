//! Checking that a tick can be stored, before an agent or a gate is run for it.

use std::io::Write;

use crate::model::error::Result;
use crate::store::database::connection::Store;
use crate::store::errors::on_disk;

/// This is about what a small tick adds to the write-ahead log.
const ROOM_BYTES: usize = 64 * 1024;

impl Store {
    /// Fails if the store is read-only, full or held by another process. It stores nothing.
    pub fn check_is_writable(&self, issue: &str) -> Result<()> {
        let _writer = self.lock()?;
        let outputs = self.own_folder(issue);
        let nearest = outputs
            .ancestors()
            .find(|folder| folder.exists())
            .unwrap_or(&self.folder);
        let probe =
            tempfile::tempfile_in(nearest).and_then(|mut file| file.write_all(&[0; ROOM_BYTES]));
        probe.map_err(on_disk("write to the store at", nearest))
    }
}
