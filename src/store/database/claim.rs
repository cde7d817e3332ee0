//! The lock that lets only one process drive a run.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::connection::Store;
use crate::model::error::Result;
use crate::model::hash::Sha256;
use crate::store::disk;
use crate::store::errors::on_disk;

impl Store {
    /// Locks `name` until the returned claim is dropped. Returns None if another process holds it.
    pub fn claim(&self, name: &str) -> Result<Option<Claim>> {
        let path = self
            .folder
            .join(format!("run-{}.lock", Sha256::of(name).fingerprint()));
        let failed = on_disk("lock", &path);
        loop {
            let file = disk::open_file(&self.folder, &path, false).map_err(&failed)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
                // The last holder may have removed the file between the open and the lock.
                Ok(()) if file.metadata().map_err(&failed)?.nlink() == 0 => {}
                Ok(()) => {
                    return Ok(Some(Claim {
                        path: path.clone(),
                        _file: file,
                    }));
                }
            }
        }
    }
}

pub struct Claim {
    path: PathBuf,
    _file: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A file left behind is harmless: only the lock on it counts.
        let _ = std::fs::remove_file(&self.path);
    }
}
