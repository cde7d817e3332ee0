//! Checking that the rows and files are still what was recorded.

use std::path::PathBuf;

use serde::Serialize;

use super::runs::Issue;
use super::{Store, outputs, ticks};
use crate::model::digest;
use crate::model::error::{Error, Kind, Result};
use crate::model::evidence::{EvidenceCheck, EvidenceState};
use crate::model::hash::Sha256;
use crate::model::merge_gate::MergeGate;
use crate::model::run::Run;
use crate::model::text::count;
use crate::model::tick::StoredTick;

/// A store that is wrong throughout must not fill the memory with saying so.
const MAX_PROBLEMS: usize = 1000;

#[derive(Debug, Serialize)]
pub struct Problem {
    pub issue: Option<String>,
    pub tick: Option<i64>,
    pub detail: String,
}

#[derive(Default)]
pub struct Findings {
    pub runs: i64,
    pub ticks: i64,
    pub problems: Vec<Problem>,
    pub unlisted_problems: u64,
    /// Whether an intact tick has the digest that was expected.
    pub has_expected: bool,
}

struct Check<'a> {
    store: &'a Store,
    expected: Option<Sha256>,
    findings: Findings,
    /// Files that were not found, with their issue and tick. A pass beside this check may have pruned them.
    missing_files: Vec<(Issue, i64, PathBuf)>,
}

impl Findings {
    pub fn add(&mut self, issue: Option<&Issue>, tick: Option<i64>, detail: impl Into<String>) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(Problem { issue: issue.map(|issue| issue.key.clone()), tick, detail: detail.into() });
        } else {
            self.unlisted_problems += 1;
        }
    }

    fn count(&self) -> u64 {
        self.problems.len() as u64 + self.unlisted_problems
    }
}

impl Store {
    /// Checks one issue or all, and then the `merge_gate`, in one snapshot.
    pub fn verify(
        &self,
        only: Option<&Issue>,
        expected: Option<Sha256>,
        merge_gate: Option<&MergeGate>,
    ) -> Result<Findings> {
        let (folder, warn) = (&self.folder, self.warn);
        let mut check = Check { store: self, expected, findings: Findings::default(), missing_files: Vec::new() };
        let (checked, integrity) = std::thread::scope(|scope| {
            // SQLite's own check takes about as long as the digests, so it gets a connection and a core of its own.
            let integrity = scope.spawn(move || Self::connect(folder, warn)?.integrity_problems(only.is_none()));
            (check.ledger(only, merge_gate), integrity.join())
        });
        let integrity = integrity.unwrap_or_else(|_| Err(Error::store("SQLite's integrity check did not finish")));
        let integrity = integrity.unwrap_or_else(|error| vec![error.message]);
        // Damage that stops the reading is a finding, once SQLite's check has named it.
        match checked {
            Err(error) if !integrity.is_empty() || error.kind == Kind::Unreadable => {
                check.findings.add(only, None, error.message)
            }
            checked => checked?,
        }
        integrity.into_iter().for_each(|problem| check.findings.add(None, None, problem));
        for (issue, tick, path) in check.missing_files {
            if self.value::<i64>(sql!("prune/is_kept"), (issue.row, tick))?.is_some() {
                check.findings.add(Some(&issue), Some(tick), format!("the file {} is missing", path.display()));
            }
        }
        Ok(check.findings)
    }

    /// The distinct commits of one issue or all, some at a time.
    pub fn commits(&self, only: Option<&Issue>, mut visit: impl FnMut(&[String])) -> Result<()> {
        const AT_A_TIME: usize = 25_000;
        let mut commits = Vec::new();
        self.each(sql!("verify/commits"), [only.map(|issue| issue.row)], |row| {
            commits.push(row.take()?);
            if commits.len() == AT_A_TIME {
                visit(&std::mem::take(&mut commits));
            }
            Ok(())
        })?;
        if !commits.is_empty() {
            visit(&commits);
        }
        Ok(())
    }

    fn integrity_problems(&self, whole_store: bool) -> Result<Vec<String>> {
        self.connection.execute_batch("PRAGMA cache_size = -8000")?;
        let _snapshot = self.snapshot()?;
        let mut problems = self.all("PRAGMA integrity_check(20)", [], |row| row.take::<String>())?;
        problems.retain(|line| line != "ok");
        problems.iter_mut().for_each(|line| line.insert_str(0, "SQLite's integrity check: "));
        if whole_store {
            let orphaned = r#"SELECT DISTINCT "table", parent FROM pragma_foreign_key_check"#;
            problems.extend(self.all(orphaned, [], |row| {
                Ok(format!("rows of {} belong to {} that are gone", row.take::<String>()?, row.take::<String>()?))
            })?);
            if self.value(sql!("verify/total"), [])? != Some(true) {
                problems.push("the store's total of evidence is not the sum over its ticks".to_owned());
            }
        }
        Ok(problems)
    }
}

/// A row that cannot be read is a finding, while any other failure ends the check.
fn readable<T>(read: Result<T>) -> Result<Result<T, String>> {
    match read {
        Err(error) if error.kind == Kind::Unreadable => Ok(Err(error.message)),
        other => other.map(Ok),
    }
}

impl Check<'_> {
    fn ledger(&mut self, only: Option<&Issue>, merge_gate: Option<&MergeGate>) -> Result<()> {
        let store = self.store;
        let _snapshot = store.snapshot()?;
        match only {
            // Read again, since its counts must come from this snapshot.
            Some(issue) => self.issue(&store.issue_at(issue.row)?)?,
            None => store.each_issue(|issue| self.issue(issue))?,
        }
        self.bookkeeping(only)?;
        only.zip(merge_gate).map_or(Ok(()), |(issue, gate)| self.merge_gate(issue, gate))
    }

    fn issue(&mut self, issue: &Issue) -> Result<()> {
        let store = self.store;
        let mut runs = 0;
        store.each(sql!("read/runs_of_issue"), [issue.row], |row| {
            let row = row.take()?;
            runs += 1;
            match readable(store.run_at(row))? {
                Ok(run) => self.run(issue, &run)?,
                Err(problem) => self.findings.add(Some(issue), store.value(sql!("verify/first_tick"), [row])?, problem),
            }
            Ok(())
        })?;
        self.findings.runs += runs;
        if runs != issue.run_count {
            let problem = format!("it holds {}, and should hold {}", count(runs, "run"), issue.run_count);
            self.findings.add(Some(issue), None, problem);
        }
        Ok(())
    }

    fn bookkeeping(&mut self, only: Option<&Issue>) -> Result<()> {
        let store = self.store;
        for (sql, problem) in [
            (sql!("verify/orphan_ticks"), "its run is gone"),
            (sql!("verify/bookkeeping"), "its rows disagree on their numbers, sizes or owner"),
        ] {
            store.each(sql, [only.map(|issue| issue.row)], |row| {
                self.findings.add(Some(&store.issue_at(row.take()?)?), row.take()?, problem);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn run(&mut self, issue: &Issue, stored: &Run) -> Result<()> {
        let (store, head, problems_before) = (self.store, &stored.head, self.findings.count());
        let mut replay = Run::begin(head.clone());
        let (mut first, mut last) = (None, None);
        store.try_each_tick(stored, i64::MIN..=i64::MAX, |number, tick| {
            self.findings.ticks += 1;
            let in_order = last < Some(number) && number <= issue.last_tick;
            (first, last) = (first.or(Some(number)), Some(number));
            let mut problems = Vec::new();
            match readable(tick)? {
                Ok(tick) => {
                    problems.extend(digest::problem(&replay, &tick.facts).map(str::to_owned));
                    replay.absorb(&tick.facts);
                    if problems.is_empty() && (!in_order || tick.position != replay.summary.tick_count) {
                        problems.push("its number or position is out of order".to_owned());
                    }
                    problems
                        .extend(readable(self.evidence(issue, stored, &tick))?.unwrap_or_else(|problem| vec![problem]));
                    let is_intact = problems.is_empty() && self.findings.count() == problems_before;
                    self.findings.has_expected |= is_intact && self.expected == Some(tick.facts.digest);
                }
                Err(problem) => problems.push(problem),
            }
            problems.into_iter().for_each(|problem| self.findings.add(Some(issue), Some(number), problem));
            Ok(())
        })?;
        let label = &head.run_id;
        if self.findings.count() == problems_before && replay.summary != stored.summary {
            let problem = format!("run {label} does not add up: its row was edited, or ticks after this one are gone");
            self.findings.add(Some(issue), last, problem);
        }
        if readable(store.keel_record(stored))?.map(|record| record.map(Sha256::of)) != Ok(head.record_sha256) {
            self.findings.add(Some(issue), first, format!("the keel record of run {label} does not match its hash"));
        }
        if let Some(uid) = &head.previous_uid
            && store.value(sql!("verify/link"), (issue.row, uid, head.previous_digest))? != Some(true)
        {
            self.findings.add(
                Some(issue),
                first,
                format!("the run before {label} (uid {uid}) is gone, or is not as it was"),
            );
        }
        let is_intact = self.findings.count() == problems_before;
        self.findings.has_expected |= is_intact && self.expected == Some(stored.summary.digest);
        Ok(())
    }

    fn evidence(&mut self, issue: &Issue, run: &Run, tick: &StoredTick) -> Result<Vec<String>> {
        let (facts, mut problems) = (&tick.facts, Vec::new());
        let is_kept = tick.evidence != EvidenceState::Pruned;
        let is_quoted = facts.feeds_a_brief(&run.head.policy) && facts.iteration == Some(run.summary.last_iteration);
        if is_kept && is_quoted != (tick.evidence == EvidenceState::Held) {
            problems.push(format!("its evidence should not be marked {}", tick.evidence));
        }
        // Rows under a pruned tick are found with the rest of the bookkeeping.
        if is_kept {
            let mut check = EvidenceCheck::new(&facts.gates, true);
            self.store.each_evidence_row(tick, |row| {
                check.add(&row);
                Ok(())
            })?;
            problems.extend(check.problem());
        }
        let places = if facts.files.is_empty() { Vec::new() } else { self.store.file_places(&issue.key, tick)? };
        for (file, place) in facts.files.iter().zip(places).filter(|(_, place)| place.kept) {
            let path = place.path.display();
            match outputs::measure(&place.path) {
                Ok(measured) if measured == (file.bytes, file.sha256) => {}
                Ok(_) => problems.push(format!("the file {path} does not match its hash")),
                Err(cause)
                    if is_kept
                        && cause.kind() == std::io::ErrorKind::NotFound
                        && self.missing_files.len() < MAX_PROBLEMS =>
                {
                    self.missing_files.push((issue.clone(), tick.number, place.path));
                }
                Err(cause) => problems.push(format!("the file {path} cannot be read: {cause}")),
            }
        }
        Ok(problems)
    }

    fn merge_gate(&mut self, issue: &Issue, gate: &MergeGate) -> Result<()> {
        let store = self.store;
        let Some((run, newest)) = store.newest_tick(issue)? else {
            self.findings.add(Some(issue), None, "it has no tick, so nothing is green");
            return Ok(());
        };
        let leading_up = store.runs_before(issue, &run, usize::MAX, |earlier| !earlier.is_done())?;
        let last_done = store.runs_before(issue, leading_up.last().unwrap_or(&run), 1, Run::is_done)?;
        // A step must not escape the gates by beginning a run of its own.
        let iterated =
            [&run].into_iter().chain(&leading_up).chain(&last_done).find(|run| run.summary.last_iteration > 0);
        let iteration = iterated.map(|run| store.iteration(run, run.summary.last_iteration)).transpose()?.flatten();
        for objection in gate.objections(&newest.facts, iteration.as_ref().map(|tick| &tick.facts)) {
            self.findings.add(Some(issue), Some(newest.number), objection);
        }
        for run in leading_up.iter().rev().chain([&run]) {
            store.each(sql!("verify/signals_of_run"), [run.row], |row| {
                if let Some(objection) = gate.objection_on_the_way(&ticks::read_signal(row)?) {
                    self.findings.add(Some(issue), row.take()?, objection);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
