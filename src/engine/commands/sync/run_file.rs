//! Reading one copy of a run from the cache of a remote.

use crate::host::remote::objects::ObjectReader;
use crate::input::remote_files::{self, CheckedRun};
use crate::model::error::Result;
use crate::model::formats::remote::MAX_RUN_BYTES;
use crate::model::time::Time;

/// Reads and checks the run in a git object. Also returns the object's size.
pub fn read(objects: &mut ObjectReader, object: &str, now: Time) -> Result<(CheckedRun, usize)> {
    let file = objects.read(object, "blob", MAX_RUN_BYTES)?;
    Ok((remote_files::read_run(&file, now)?, file.len()))
}
