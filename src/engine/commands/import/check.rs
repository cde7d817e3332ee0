//! The first pass of an import. It checks every line, and keeps the good ones in a temporary file.

use std::collections::BTreeSet;
use std::io::Read;

use super::checked_lines::CheckedLines;
use crate::engine::capped_warnings::CappedWarnings;
use crate::engine::origins::ArrivingOrigins;
use crate::engine::workspace::Workspace;
use crate::host::threads;
use crate::input::archive::{self, ArchiveCheck};
use crate::input::keel_ledger::{self, Line};
use crate::input::lines::Lines;
use crate::input::redact::{CustomRule, Redactor};
use crate::model::error::{Error, Result};
use crate::model::formats::archive::Entry;
use crate::model::hash::compact_json;
use crate::store::keel_records::PackedRecord;

/// At most this many warnings of one kind are shown.
const MAX_WARNINGS: usize = 20;
/// keel's ledger is read in batches of at most this size, and each batch is split between two
/// threads.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_LINES: usize = 2000;

pub struct Checker<'a> {
    name: &'a str,
    skip_invalid: bool,
    redaction: &'a [CustomRule],
    workspace: &'a Workspace,
    checked: Checked,
    bad_lines: CappedWarnings,
    other_types: BTreeSet<String>,
    /// Set once the first line has shown that this is an archive.
    archive: Option<ArchiveCheck>,
    /// The offset in the temporary file at which the current archived run begins.
    run_offset: u64,
    /// How many lines of the current run have been kept.
    run_lines: u64,
}

pub struct Checked {
    pub lines: CheckedLines,
    /// How many lines were skipped.
    pub skipped: u64,
    /// The repositories that the archived runs name.
    pub origins: ArrivingOrigins,
}

/// A line of keel's ledger that has been checked.
enum KeelLine {
    Run(String, PackedRecord),
    OtherType(String),
}

type NumberedLine = (u64, Result<String>);

fn read_keel_lines(
    lines: &[NumberedLine],
    redaction: &[CustomRule],
) -> Vec<(u64, Result<KeelLine>)> {
    let redactor = Redactor::new(redaction);
    let read = |line: &Result<String>| {
        Ok(
            match keel_ledger::parse(line.as_ref().map_err(Error::clone)?, &redactor)? {
                Line::Run(run, record) => {
                    KeelLine::Run(compact_json(&run), PackedRecord::new(&record))
                }
                Line::OtherType(kind) => KeelLine::OtherType(kind),
            },
        )
    };
    lines
        .iter()
        .map(|(number, line)| (*number, read(line)))
        .collect()
}

impl<'a> Checker<'a> {
    pub fn new(
        workspace: &'a Workspace,
        name: &'a str,
        skip_invalid: bool,
        redaction: &'a [CustomRule],
    ) -> Result<Self> {
        let checked = Checked {
            lines: CheckedLines::new()?,
            skipped: 0,
            origins: ArrivingOrigins::default(),
        };
        let overflow = format!("{name}: further bad lines are skipped without a warning");
        Ok(Self {
            name,
            skip_invalid,
            redaction,
            workspace,
            checked,
            bad_lines: CappedWarnings::new(&workspace.warnings, MAX_WARNINGS as u64, overflow),
            other_types: BTreeSet::new(),
            archive: None,
            run_offset: 0,
            run_lines: 0,
        })
    }

    pub fn check(mut self, mut lines: Lines<impl Read>) -> Result<Checked> {
        let (mut last, mut batch, mut batch_bytes) = (0, Vec::new(), 0);
        while let Some((number, line)) = lines.read()? {
            if last == 0
                && line
                    .as_ref()
                    .is_ok_and(|line| archive::is_archive_start(line))
            {
                self.archive = Some(ArchiveCheck::default());
            }
            last = number;
            self.workspace.cancellation.check()?;
            if self.archive.is_some() {
                self.archive_line(number, line)?;
                continue;
            }
            batch_bytes += line.as_ref().map_or(BATCH_BYTES, |line| line.len());
            batch.push((number, line.map(str::to_owned)));
            if batch_bytes >= BATCH_BYTES || batch.len() == BATCH_LINES {
                self.keel_lines(&std::mem::take(&mut batch))?;
                batch_bytes = 0;
            }
        }
        self.keel_lines(&batch)?;
        if last == 0 {
            self.workspace.warn(&format!("{} is empty", self.name));
        }
        if let Some(Err(cut_short)) = self.archive.as_ref().map(ArchiveCheck::finish) {
            self.fail_or_warn(last, cut_short)?;
            self.close_run(last)?;
        }
        Ok(self.checked)
    }

    /// keel's lines do not depend on each other, so two threads read half of them each.
    fn keel_lines(&mut self, lines: &[NumberedLine]) -> Result<()> {
        let (redaction, (first, second)) = (self.redaction, lines.split_at(lines.len() / 2));
        let (first, second) = std::thread::scope(|scope| {
            let first = scope.spawn(|| read_keel_lines(first, redaction));
            let second = read_keel_lines(second, redaction);
            (threads::join(first), second)
        });
        first
            .into_iter()
            .chain(second)
            .try_for_each(|(number, line)| self.keel_line(number, line))
    }

    fn keel_line(&mut self, number: u64, line: Result<KeelLine>) -> Result<()> {
        match line {
            Ok(KeelLine::Run(run, record)) => self.checked.lines.add_keel_run(&run, &record),
            Ok(KeelLine::OtherType(kind)) => {
                self.checked.skipped += 1;
                if self.other_types.len() < MAX_WARNINGS && self.other_types.insert(kind.clone()) {
                    self.workspace
                        .warn(&format!("{}: skipping records of type {kind}", self.name));
                }
                Ok(())
            }
            Err(problem) => self.bad_line(number, problem),
        }
    }

    fn archive_line(&mut self, number: u64, line: Result<&str>) -> Result<()> {
        let parsed = line.map(|line| (line, archive::parse(line)));
        if let Ok((line, entry)) = &parsed {
            let refusal = archive::refuse_newer(line, entry.as_ref().ok());
            refusal.map_err(|error| error.at(format_args!("{}: line {number}", self.name)))?;
        }
        let (line, entry) = match parsed.and_then(|(line, entry)| Ok((line, entry?))) {
            Ok(read) => read,
            Err(problem) => return self.bad_line(number, problem),
        };
        if !entry.continues_a_run() {
            self.close_run(number)?;
        }
        let exact = self.bad_lines.count() == 0;
        if let Some(Err(problem)) = self.archive.as_mut().map(|check| check.add(&entry, exact)) {
            return self.bad_line(number, problem);
        }
        if let Entry::Run { head, .. } = entry {
            self.checked.origins.add(head.repository.as_deref());
        }
        self.run_lines += 1;
        self.checked.lines.add_archive_line(line)
    }

    /// Keeps the current archived run if it is whole, and drops its lines if it is not.
    fn close_run(&mut self, number: u64) -> Result<()> {
        if let Some(Err(problem)) = self.archive.as_mut().map(ArchiveCheck::close_run) {
            self.fail_or_warn(number, problem)?;
            self.checked.lines.truncate(self.run_offset)?;
            self.checked.skipped += self.run_lines;
        }
        self.run_offset = self.checked.lines.length();
        self.run_lines = 0;
        Ok(())
    }

    fn bad_line(&mut self, number: u64, problem: Error) -> Result<()> {
        self.fail_or_warn(number, problem)?;
        self.checked.skipped += 1;
        self.close_run(number)
    }

    /// Fails with `problem`. Under `--skip-invalid` it only warns.
    fn fail_or_warn(&mut self, number: u64, problem: Error) -> Result<()> {
        let problem = problem.at(format_args!("{}: line {number}", self.name));
        if !self.skip_invalid {
            return Err(problem.hint("nothing was imported; --skip-invalid passes over bad lines"));
        }
        self.bad_lines.warn(&problem.message);
        Ok(())
    }
}
