//! `loopdb import`: reading keel's ledger or an archive into the store.
//!
//! Every line is checked before anything is written. So a bad line leaves the store as it was, and
//! a slow pipe holds no lock.

mod check;
mod checked_lines;
mod progress;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use self::check::Checker;
use self::checked_lines::{CheckedLine, CheckedLines};
use self::progress::ReportingReader;
use crate::engine::input_file;
use crate::engine::workspace::Workspace;
use crate::input::decode;
use crate::input::lines::Lines;
use crate::model::error::Result;
use crate::store::{Merged, Merger};

pub struct Imported {
    pub runs: Merged,
    pub skipped_lines: u64,
}

/// The path `-` stands for stdin. With `skip_invalid`, a bad line only gives a warning, and only
/// the run that it belongs to is skipped.
pub fn import(workspace: &Workspace, path: &Path, skip_invalid: bool) -> Result<Imported> {
    let config = workspace.config()?;
    // Fail on an unusable store before the long read.
    workspace.store_if_any()?;
    let name = input_file::name(path);
    let unreadable = |cause| decode::cannot_read(&name, cause);
    let (source, size) = open(path).map_err(unreadable)?;
    let source = ReportingReader::new(source, &workspace.listener, "checking", size);
    let lines = Lines::new(decode::utf8_stream(source, |_| None).map_err(unreadable)?);
    let checked = Checker::new(workspace, &name, skip_invalid, &config.redaction)?.check(lines)?;
    tracing::debug!(
        bytes = checked.lines.length(),
        skipped = checked.skipped,
        "checked the input"
    );
    checked.origins.warn_of_others(workspace, &name);
    Ok(Imported {
        runs: merge(workspace, checked.lines)?,
        skipped_lines: checked.skipped,
    })
}

/// Opens the input. Also gives its size, if it is a regular file.
fn open(path: &Path) -> std::io::Result<(Box<dyn Read>, Option<u64>)> {
    if input_file::is_stdin(path) {
        return Ok((Box::new(std::io::stdin()), None));
    }
    let file = File::open(path)?;
    let size = file
        .metadata()
        .ok()
        .filter(std::fs::Metadata::is_file)
        .map(|found| found.len());
    Ok((Box::new(file), size))
}

fn merge(workspace: &Workspace, lines: CheckedLines) -> Result<Merged> {
    if lines.length() == 0 {
        return Ok(Merged::default());
    }
    let store = workspace.store_for_writing()?;
    let add = |merger, line: &mut CheckedLine| {
        workspace.cancellation.check()?;
        match line {
            CheckedLine::Keel(arrival) => Merger::add_keel_run(merger, arrival),
            CheckedLine::Archived(entry) => Merger::add_entry(merger, entry),
        }
    };
    let merged = Merger::new(&store)
        .and_then(|merger| lines.fold(&workspace.listener, merger, add)?.finish());
    merged.map_err(|error| {
        error.hint("some runs may be in the store already; importing again adds the rest")
    })
}
