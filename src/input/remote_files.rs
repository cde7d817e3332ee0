//! Checks the files that `fetch` gets from a remote. Anyone who can push may have written them, so
//! nothing in them is trusted.

use std::io::Read;

use super::archive::{self, ArchiveCheck};
use super::json;
use super::lines::Lines;
use crate::model::error::{Error, Result};
use crate::model::formats::archive::Entry;
use crate::model::formats::copies::{EvidenceSlot, RunCopy};
use crate::model::formats::remote::{EVIDENCE_FORMAT, EvidenceHeader};
use crate::model::ledger::digest;
use crate::model::ledger::run::Absence;
use crate::model::text;
use crate::model::time::Time;

/// How far ahead of the clock a run's order may be. New orders count up from the highest one in the
/// store. With a fixed limit, one run at that limit would push every later run past it.
const ORDER_AHEAD_MICROS: i64 = 100 * 365 * 86_400 * 1_000_000;
/// A tick with a higher number than this is renumbered. Tick numbers also count up from the highest
/// one in the store, so one huge number could use them all up.
const MAX_KEPT_NUMBER: i64 = 1 << 31;
const MAX_UID_BYTES: usize = 200;

/// A run from the remote that has passed every check.
pub struct CheckedRun {
    pub copy: RunCopy,
    /// The entries to merge: the note that the previous run is absent, if there is one, then the
    /// run and its ticks.
    pub entries: Vec<Entry>,
}

fn parse(line: &str) -> Result<Entry> {
    let entry = archive::parse(line);
    archive::refuse_newer(line, entry.as_ref().ok())?;
    entry
}

/// Reads an archive that must hold exactly one run, and no evidence.
pub fn read_run(file: &[u8], now: Time) -> Result<CheckedRun> {
    let text = std::str::from_utf8(file).map_err(|_| Error::input("it is not UTF-8 text"))?;
    let (mut check, mut entries) = (ArchiveCheck::default(), Vec::new());
    for (number, line) in (1..).zip(text.lines()) {
        let mut add = || {
            let entry = parse(line)?;
            if !entry.continues_a_run() {
                check.close_run()?;
            }
            check.add(&entry, true)?;
            if !may_follow(entries.last(), &entry) {
                return Err(Error::input(
                    "a file of the ledger holds one run, and no evidence",
                ));
            }
            entries.push(entry);
            Ok(())
        };
        add().map_err(|error| error.at(format_args!("line {number}")))?;
    }
    check.finish()?;
    entries.retain(|entry| {
        matches!(
            entry,
            Entry::Absent(_) | Entry::Run { .. } | Entry::Tick { .. }
        )
    });
    let copy = summarise(&mut entries, now)?;
    if copy.head.uid.len() > MAX_UID_BYTES {
        return Err(Error::input(format!(
            "its uid is longer than {MAX_UID_BYTES} bytes"
        )));
    }
    for entry in &mut entries {
        let Entry::Absent(note) = entry else { continue };
        if (Some(&note.uid), Some(note.digest))
            != (copy.head.previous_uid.as_ref(), copy.head.previous_digest)
        {
            return Err(Error::input(
                "it has a note that is not of the run before its own",
            ));
        }
        // The other store may have forgotten the previous run. It is marked here as merely
        // unshared, because a forgotten run could never be fetched.
        note.reason = Absence::Unshared;
    }
    Ok(CheckedRun { copy, entries })
}

/// True if `entry` may come after `before` in a file that holds one run and no evidence.
fn may_follow(before: Option<&Entry>, entry: &Entry) -> bool {
    match (before, entry) {
        (
            _,
            Entry::Tick {
                evidence_kept: true,
                ..
            },
        ) => false,
        (
            _,
            Entry::Run {
                start: Some(start), ..
            }
            | Entry::Tick {
                start: Some(start), ..
            },
        ) if start.output_kept => false,
        (None, Entry::SchemaVersion(_))
        | (Some(Entry::SchemaVersion(_)), Entry::Issue { .. })
        | (Some(Entry::Issue { .. }), Entry::Absent(_))
        | (Some(Entry::Issue { .. } | Entry::Absent(_)), Entry::Run { .. })
        | (Some(Entry::Run { .. } | Entry::Tick { .. }), Entry::Tick { .. } | Entry::End { .. }) => {
            true
        }
        _ => false,
    }
}

/// Collects the run's head and digests. It also clears tick numbers that are too high to keep.
fn summarise(entries: &mut [Entry], now: Time) -> Result<RunCopy> {
    let (mut copy, mut last_order) = (None, 0);
    for entry in entries {
        match (entry, &mut copy) {
            (Entry::Run { head, .. }, _) => {
                last_order = head.order;
                copy = Some(RunCopy {
                    digests: vec![digest::of_head(head)],
                    head: (**head).clone(),
                    last_number: 0,
                });
            }
            (Entry::Tick { number, facts, .. }, Some(copy)) => {
                if *number > MAX_KEPT_NUMBER {
                    *number = 0;
                }
                last_order = facts.order;
                copy.digests.push(facts.digest);
                copy.last_number = copy.last_number.max(*number);
            }
            _ => {}
        }
    }
    if last_order > now.timestamp_micros() + ORDER_AHEAD_MICROS {
        return Err(Error::input(
            "its order is more than 100 years ahead of this machine's clock",
        ));
    }
    copy.ok_or_else(|| Error::input("it is empty"))
}

/// Reads the evidence of one tick or start from a remote: a header, followed by archive lines.
pub struct EvidenceLines<R> {
    pub header: EvidenceHeader,
    lines: Lines<R>,
}

impl<R: Read> EvidenceLines<R> {
    pub fn open(rows: R) -> Result<Self> {
        let mut lines = Lines::new(rows);
        let (_, first) = lines
            .read()?
            .ok_or_else(|| Error::input("it has no rows"))?;
        let header: EvidenceHeader = serde_json::from_str(first?).map_err(json::line_error)?;
        if header.schema_version != EVIDENCE_FORMAT {
            let format = text::clip(&header.schema_version, 60);
            return Err(Error::input(format!(
                "its format is {format}, and this loopdb reads {EVIDENCE_FORMAT}"
            )));
        }
        Ok(Self { header, lines })
    }

    /// Returns the next entry. It is an error if that entry is not evidence.
    pub fn read(&mut self) -> Result<Option<Entry>> {
        let Some((number, line)) = self.lines.read()? else {
            return Ok(None);
        };
        let only_evidence = |entry: Entry| {
            if entry.is_evidence() {
                Ok(entry)
            } else {
                Err(Error::input("it is not evidence"))
            }
        };
        let entry = line.and_then(parse).and_then(only_evidence);
        entry
            .map(Some)
            .map_err(|error| error.at(format_args!("line {number}")))
    }

    /// Checks every line against the hashes that the local store has for this tick or start.
    pub fn check(mut self, slot: &EvidenceSlot) -> Result<()> {
        let mut check = ArchiveCheck::for_evidence(slot);
        while let Some(entry) = self.read()? {
            check.add(&entry, true)?;
        }
        check.close_run()
    }
}
