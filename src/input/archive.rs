//! Checks an archive line by line, before any of it reaches the store. The format is described in
//! `docs/reference/archive-format.md`.

use super::json;
use crate::model::audit::start_record::{StartOutputHasher, StartRecord};
use crate::model::error::{Error, Result};
use crate::model::findings::verdict::Audit;
use crate::model::formats::archive::{self, ArchivedStart, Entry, READABLE_FORMATS};
use crate::model::formats::copies::{EvidenceOwner, EvidenceSlot};
use crate::model::gates::evidence::EvidenceCheck;
use crate::model::hash::Sha256;
use crate::model::ledger::chain;
use crate::model::ledger::digest;
use crate::model::ledger::issue;
use crate::model::ledger::keel;
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::{MAX_NUMBER, Tick};
use crate::model::text;
use crate::model::time;

/// The highest order that a run or a tick may have. It is far above any real time in microseconds,
/// and leaves room to count further without an overflow.
const MAX_ORDER: i64 = 1 << 60;

/// Returns the format that an archive's first line names. Other keys are ignored, because a later
/// format may add some.
fn format_named_by(line: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct FirstLine {
        schema_version: String,
    }
    let named = serde_json::from_str::<FirstLine>(line).ok()?.schema_version;
    named.starts_with("loopdb.archive.").then_some(named)
}

/// True if a file that starts with this line is an archive of any version.
pub fn is_archive_start(line: &str) -> bool {
    format_named_by(line).is_some()
}

/// Fails if only a newer loopdb can check this line. Such a line is not damaged, so
/// `--skip-invalid` must never skip it. `entry` is the parsed line, or `None` if it did not parse.
pub fn refuse_newer(line: &str, entry: Option<&Entry>) -> Result<()> {
    let problem = match entry {
        None | Some(Entry::SchemaVersion(_)) => {
            let newer =
                format_named_by(line).filter(|format| !READABLE_FORMATS.contains(&format.as_str()));
            newer.map(|format| {
                format!(
                    "the archive's format is {}, and this loopdb reads up to {}",
                    text::clip(&format, 60),
                    archive::FORMAT
                )
            })
        }
        Some(Entry::Run { head, .. }) if head.digest_version > digest::VERSION => {
            digest::head_problem(head)
        }
        Some(Entry::Tick { facts, .. }) if facts.digest_version > digest::VERSION => {
            digest::tick_problem(facts)
        }
        Some(_) => None,
    };
    match problem {
        Some(problem) => {
            Err(Error::input(problem).hint("nothing was imported; a newer loopdb may read it"))
        }
        None => Ok(()),
    }
}

pub fn parse(line: &str) -> Result<Entry> {
    archive::from_line(line).map_err(json::line_error)
}

/// Takes an archive's entries in order, and recomputes every digest and hash.
#[derive(Default)]
pub struct ArchiveCheck {
    /// The runs and ticks seen since the archive's first line. It is `None` before that line and
    /// after the last one.
    counts: Option<ArchiveCounts>,
    issue: Option<String>,
    run: Option<RunBeingChecked>,
}

#[derive(Default, PartialEq)]
struct ArchiveCounts {
    runs: i64,
    ticks: i64,
}

struct RunBeingChecked {
    run: Run,
    ticks: i64,
    digest: Sha256,
    evidence: Option<EvidenceCheck>,
    /// The check of the last start's output, if the archive includes that output.
    start_output: Option<StartOutputCheck>,
    /// The sort key of the last evidence row.
    last_row: (u8, usize),
    /// True if the evidence of some tick was wrong. The run then stays invalid, even if the bad
    /// line is skipped.
    is_damaged: bool,
}

struct StartOutputCheck {
    expected: Option<Sha256>,
    hasher: StartOutputHasher,
}

impl StartOutputCheck {
    fn of(start: &StartRecord) -> Self {
        Self {
            expected: start.output_sha256,
            hasher: StartOutputHasher::default(),
        }
    }
}

fn require(holds: bool, problem: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::input(problem))
    }
}

/// Checks that a time is written exactly as loopdb writes one, because the digests hash its text.
fn check_time(key: &str, written: Option<&str>) -> Result<()> {
    match written {
        Some(written) if time::parse_time(written).map(time::stamp).as_deref() != Some(written) => {
            Err(Error::input(format!(
                "its {key} is {:?}, but an archive's times have the form 2026-01-31T09:30:00Z",
                text::clip(written, 40)
            )))
        }
        _ => Ok(()),
    }
}

impl ArchiveCheck {
    /// Starts a check of evidence that arrives separately from its tick or start, as it does from a
    /// remote. Call [`Self::close_run`] for the result.
    pub fn for_evidence(slot: &EvidenceSlot) -> Self {
        let mut open = RunBeingChecked::new(
            slot.run.clone(),
            slot.run.summary.tick_count,
            slot.run.summary.digest,
        );
        match &slot.owner {
            EvidenceOwner::Tick(tick) => open.expect_evidence(&tick.facts, true),
            EvidenceOwner::Start(start) => {
                open.start_output = Some(StartOutputCheck::of(&start.record))
            }
        }
        Self {
            counts: Some(ArchiveCounts::default()),
            issue: None,
            run: Some(open),
        }
    }

    /// Checks that the current run has all the ticks and evidence that it announced. Call this
    /// before adding any entry that is not part of a run.
    pub fn close_run(&mut self) -> Result<()> {
        let Some(mut open) = self.run.take() else {
            return Ok(());
        };
        open.close_tick()?;
        let is_complete = !open.is_damaged
            && open.run.summary.tick_count == open.ticks
            && open.run.summary.digest == open.digest;
        let label = text::clip(&open.run.head.run_id, 60);
        require(
            is_complete,
            &format!(
                "run {label}, before this line, is not whole: it lacks ticks or evidence that it announces"
            ),
        )
    }

    /// Checks the next entry. Pass `false` for `checks_counts` once a line has been skipped,
    /// because the counts in the archive's last line can then no longer match.
    pub fn add(&mut self, entry: &Entry, checks_counts: bool) -> Result<()> {
        if let Entry::SchemaVersion(version) = entry {
            require(
                READABLE_FORMATS.contains(&version.as_str()),
                "its schema_version is not that of an archive",
            )?;
            let before = self.finish();
            *self = Self {
                counts: Some(ArchiveCounts::default()),
                ..Self::default()
            };
            return before;
        }
        let counts = self.counts.as_mut().ok_or_else(|| {
            Error::input("it comes before an archive's first line, or after its last")
        })?;
        let outside_a_run = || Error::input("it belongs to no run");
        match entry {
            Entry::Issue { key, last_tick } => {
                self.issue = None;
                require(
                    issue::key(key, Vec::new)? == *key,
                    "its issue key is not written as loopdb writes it",
                )?;
                require(
                    (0..=MAX_NUMBER).contains(last_tick),
                    "its last tick is out of range",
                )?;
                self.issue = Some(key.clone());
            }
            Entry::Absent(_) => require(self.issue.is_some(), "it belongs to no issue")?,
            Entry::Run {
                head,
                ticks,
                digest,
                keel_record,
                start,
            } => {
                counts.runs += 1;
                require(
                    self.issue.as_ref() == Some(&head.issue),
                    "its run is not of the issue above it",
                )?;
                check_head(head, keel_record.as_deref())?;
                let start_output = check_start(head.start_sha256, start.as_ref())?;
                self.run = Some(RunBeingChecked {
                    start_output,
                    ..RunBeingChecked::new(Run::begin((**head).clone()), *ticks, *digest)
                });
            }
            Entry::Tick {
                number,
                evidence_kept,
                facts,
                start,
            } => {
                counts.ticks += 1;
                require(
                    (1..=MAX_NUMBER).contains(number),
                    "its tick number is out of range",
                )?;
                self.run.as_mut().ok_or_else(outside_a_run)?.add_tick(
                    facts,
                    *evidence_kept,
                    start.as_ref(),
                )?;
            }
            Entry::StartOutput(parts) => {
                let output = self
                    .run
                    .as_mut()
                    .ok_or_else(outside_a_run)?
                    .start_output
                    .as_mut();
                output
                    .ok_or_else(|| Error::input("it belongs to no start"))?
                    .hasher
                    .add_gate(parts);
            }
            Entry::Evidence(row) => {
                let open = self.run.as_mut().ok_or_else(outside_a_run)?;
                let previous = std::mem::replace(&mut open.last_row, row.sort_key());
                require(previous <= row.sort_key(), "its evidence is out of order")?;
                open.evidence
                    .as_mut()
                    .ok_or_else(|| Error::input("it belongs to no tick"))?
                    .add(row);
            }
            Entry::End { runs, ticks } => {
                let counted = self.counts.take()
                    == Some(ArchiveCounts {
                        runs: *runs,
                        ticks: *ticks,
                    });
                require(
                    counted || !checks_counts,
                    "the archive does not hold as many runs and ticks as it says",
                )?;
            }
            Entry::SchemaVersion(_) => {}
        }
        Ok(())
    }

    /// Fails if the input ended in the middle of an archive.
    pub fn finish(&self) -> Result<()> {
        require(
            self.counts.is_none(),
            "the archive is cut short: its last line is missing",
        )
    }
}

fn check_head(head: &RunHead, keel_record: Option<&str>) -> Result<()> {
    if let Some(problem) = digest::head_problem(head) {
        return Err(Error::input(problem));
    }
    require(
        keel_record.map(Sha256::of) == head.record_sha256,
        "its keel record does not match its hash",
    )?;
    if let Some(record) = keel_record {
        let is_object = json::parse(record)?
            .as_object()
            .is_some_and(|members| members.get("record_type").is_some());
        require(
            is_object && record.ends_with('}') && !record.contains(['\n', '\r']),
            "its keel record is not one line of keel's ledger",
        )?;
    }
    // keel's records have no times, so their orders come from a separate range.
    let orders = if keel_record.is_some() {
        keel::FIRST_ORDER..=keel::FIRST_ORDER / 2
    } else {
        1..=MAX_ORDER
    };
    require(
        orders.contains(&head.order),
        "its run's order is out of range",
    )?;
    require(
        head.policy.max_iterations >= 1,
        "its run's budget is below 1",
    )?;
    check_time("started_at", head.started_at.as_deref())
}

/// Checks a start against the hash in its run's head or in its tick. If the start's output follows
/// in the archive, this returns the check for that output.
fn check_start(
    sha256: Option<Sha256>,
    start: Option<&ArchivedStart>,
) -> Result<Option<StartOutputCheck>> {
    require(
        start.map(|start| start.record.sha256()) == sha256,
        "its start does not match its hash",
    )?;
    Ok(start
        .filter(|start| start.output_kept)
        .map(|start| StartOutputCheck::of(&start.record)))
}

impl RunBeingChecked {
    /// `ticks` and `digest` are the number of ticks and the final digest that the run announces.
    fn new(run: Run, ticks: i64, digest: Sha256) -> Self {
        Self {
            run,
            ticks,
            digest,
            evidence: None,
            start_output: None,
            last_row: (0, 0),
            is_damaged: false,
        }
    }

    fn add_tick(
        &mut self,
        tick: &Tick,
        evidence_kept: bool,
        start: Option<&ArchivedStart>,
    ) -> Result<()> {
        self.close_tick()?;
        if let Some(problem) = chain::problem(&self.run, tick) {
            return Err(Error::input(problem));
        }
        require(tick.order <= MAX_ORDER, "its tick's order is out of range")?;
        check_time("recorded_at", tick.recorded_at.as_deref())?;
        require(
            !tick
                .files
                .iter()
                .any(|file| file.name.contains(['/', '\0'])),
            "it names a file outside its folder",
        )?;
        let mut places = tick
            .audit
            .iter()
            .flat_map(Audit::findings)
            .flat_map(|it| &it.stored_place);
        require(
            places.all(|place| i64::try_from(place.line).is_ok()),
            "the line of one of its findings is out of range",
        )?;
        self.start_output = check_start(tick.start_sha256, start)?;
        self.run.absorb(tick);
        self.expect_evidence(tick, evidence_kept);
        Ok(())
    }

    fn expect_evidence(&mut self, tick: &Tick, is_kept: bool) {
        self.evidence = Some(EvidenceCheck::new(&tick.gates, tick.patch(), is_kept));
        self.last_row = (0, 0);
    }

    /// Checks the hashes of the evidence that followed the last tick or start.
    fn close_tick(&mut self) -> Result<()> {
        if self
            .start_output
            .take()
            .is_some_and(|check| check.hasher.finish() != check.expected)
        {
            self.is_damaged = true;
            return Err(Error::input(
                "the output of the start before this line does not match its hash",
            ));
        }
        match self.evidence.take().and_then(EvidenceCheck::problem) {
            Some(problem) => {
                self.is_damaged = true;
                Err(Error::input(format!(
                    "in the tick before this line, {problem}"
                )))
            }
            None => Ok(()),
        }
    }
}
