//! Pruning a runner's folder that no store knows.

use std::collections::BTreeSet;
use std::path::Path;

use super::pass::Pruned;
use crate::model::error::{Error, Result};
use crate::model::ledger::retention;
use crate::model::warnings::Warn;
use crate::store::files::outputs::{self, size_of_entry};

const MAX_WARNINGS: usize = 20;

/// Prunes the tick files in `folder`. There is no ledger to ask, so the highest number among the
/// files is taken as the newest tick.
pub fn prune(folder: &Path, window: i64, dry_run: bool, warn: &Warn) -> Result<Pruned> {
    let listed = outputs::list(folder).map_err(|cause| {
        Error::input(format!("cannot list {}: {cause}", folder.display()))
            .hint("make the folder readable")
    })?;
    let cutoff = listed
        .iter()
        .map(|file| file.tick)
        .max()
        .and_then(|newest| retention::cutoff(newest, window));
    let (mut pruned, mut ticks) = (Pruned::default(), BTreeSet::new());
    let mut failures = 0;
    for file in listed.iter().filter(|file| Some(file.tick) < cutoff) {
        let path = folder.join(&file.name);
        let bytes = size_of_entry(&path);
        if !dry_run && let Err(cause) = outputs::remove(folder, &file.name) {
            failures += 1;
            if failures <= MAX_WARNINGS {
                warn(&format!("cannot remove {}: {cause}", path.display()));
            }
            continue;
        }
        ticks.insert(file.tick);
        pruned.ticks = ticks.len() as i64;
        pruned.files += 1;
        pruned.bytes += bytes;
    }
    if failures > MAX_WARNINGS {
        warn(&format!(
            "{} more files cannot be removed",
            failures - MAX_WARNINGS
        ));
    }
    Ok(pruned)
}
