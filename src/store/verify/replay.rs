//! Replaying an issue's runs against their digests, and its evidence against its hashes.

use super::findings::MAX_PROBLEMS;
use super::verifier::Verifier;
use crate::model::audit::start_record;
use crate::model::error::{Kind, Result};
use crate::model::gates::evidence::{EvidenceCheck, EvidenceState};
use crate::model::hash::Sha256;
use crate::model::ledger::chain;
use crate::model::ledger::digest;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::text::count;
use crate::store::files::outputs;
use crate::store::ledger::issues::Issue;
use crate::store::ledger::starts;

const FIRST_TICK: &str = "SELECT min(tick) FROM ticks WHERE run = ?1";

/// Separates a row that cannot be read, which is a finding, from any other error, which ends the
/// check.
fn readable<T>(read: Result<T>) -> Result<Result<T, String>> {
    match read {
        Err(error) if error.kind == Kind::Unreadable => Ok(Err(error.message)),
        other => other.map(Ok),
    }
}

impl Verifier<'_> {
    pub(super) fn issue(&mut self, issue: &Issue) -> Result<()> {
        let store = self.store;
        let mut runs = 0;
        store.each_run_row(Some(issue), |row| {
            runs += 1;
            match readable(store.run_at(row))? {
                Ok(run) => self.run(issue, &run)?,
                Err(problem) => {
                    self.findings
                        .add(Some(issue), store.value(FIRST_TICK, [row])?, problem)
                }
            }
            Ok(())
        })?;
        self.findings.runs += runs;
        if runs != issue.run_count {
            let problem = format!(
                "it holds {}, and should hold {}",
                count(runs, "run"),
                issue.run_count
            );
            self.findings.add(Some(issue), None, problem);
        }
        Ok(())
    }

    fn run(&mut self, issue: &Issue, stored: &Run) -> Result<()> {
        let (store, head, problems_before) = (self.store, &stored.head, self.findings.count());
        let start_problem = self.start_problem(stored, starts::OF_THE_HEAD, head.start_sha256)?;
        for problem in digest::head_problem(head).into_iter().chain(start_problem) {
            let first_tick = store.value(FIRST_TICK, [stored.row])?;
            self.findings.add(
                Some(issue),
                first_tick,
                format!("run {}: {problem}", head.run_id),
            );
        }
        let mut replay = Run::begin(head.clone());
        let (mut first, mut last) = (None, None);
        store.try_each_tick(stored, i64::MIN..=i64::MAX, |number, tick| {
            self.findings.ticks += 1;
            let in_order = last < Some(number) && number <= issue.last_tick;
            first = first.or(Some(number));
            last = Some(number);
            let mut problems = Vec::new();
            match readable(tick)? {
                Ok(tick) => {
                    problems.extend(chain::problem(&replay, &tick.facts));
                    problems.extend(self.start_problem(
                        stored,
                        tick.position,
                        tick.facts.start_sha256,
                    )?);
                    replay.absorb(&tick.facts);
                    if problems.is_empty()
                        && (!in_order || tick.position != replay.summary.tick_count)
                    {
                        problems.push("its number or position is out of order".to_owned());
                    }
                    problems.extend(
                        readable(self.evidence(issue, stored, &tick))?
                            .unwrap_or_else(|problem| vec![problem]),
                    );
                    let is_intact = problems.is_empty() && self.findings.count() == problems_before;
                    self.findings.has_expected |=
                        is_intact && self.expected == Some(tick.facts.digest);
                }
                Err(problem) => problems.push(problem),
            }
            problems
                .into_iter()
                .for_each(|problem| self.findings.add(Some(issue), Some(number), problem));
            Ok(())
        })?;
        let label = &head.run_id;
        if self.findings.count() == problems_before && replay.summary != stored.summary {
            let problem = format!(
                "run {label} does not add up: its row was edited, or ticks after this one are gone"
            );
            self.findings.add(Some(issue), last, problem);
        }
        if readable(store.keel_record(stored))?.map(|record| record.map(Sha256::of))
            != Ok(head.record_sha256)
        {
            self.findings.add(
                Some(issue),
                first,
                format!("the keel record of run {label} does not match its hash"),
            );
        }
        if let Some(uid) = &head.previous_uid
            && !self.is_linked(issue, uid, head.previous_digest)?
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

    /// Whether the run with this `uid` once had this `digest`, or a note of its absence says that it did.
    fn is_linked(&self, issue: &Issue, uid: &str, digest: Option<Sha256>) -> Result<bool> {
        if self
            .store
            .value(sql!("verify/link"), (issue.row, uid, digest))?
            == Some(true)
        {
            return Ok(true);
        }
        // That run may have had no tick when the next one began.
        let run = readable(self.store.run_by_uid(uid))?.ok().flatten();
        Ok(run.is_some_and(|run| Some(digest::of_head(&run.head)) == digest))
    }

    /// Checks the start at `position` against `held`, which is its hash in the head or the tick
    /// there.
    fn start_problem(
        &self,
        run: &Run,
        position: i64,
        held: Option<Sha256>,
    ) -> Result<Option<String>> {
        if held.is_none() {
            return Ok(None);
        }
        let check = || {
            let start = self
                .store
                .start_at(run, position)?
                .filter(|start| Some(start.record.sha256()) == held);
            let Some(start) = start else {
                return Ok(Some("its start does not match its hash".to_owned()));
            };
            let output = self.store.start_output(run, &start)?;
            let is_wrong = output.is_some_and(|output| {
                start_record::hash_of_output(&output) != start.record.output_sha256
            });
            Ok(is_wrong.then(|| "the output of its start does not match its hash".to_owned()))
        };
        Ok(readable(check())?.unwrap_or_else(Some))
    }

    fn evidence(&mut self, issue: &Issue, run: &Run, tick: &StoredTick) -> Result<Vec<String>> {
        let (facts, mut problems) = (&tick.facts, Vec::new());
        let is_kept = tick.evidence != EvidenceState::Pruned;
        let is_quoted = facts.is_quoted_by_the_next_brief(&run.head.policy)
            && facts.iteration == Some(run.summary.last_iteration);
        if is_kept && is_quoted != (tick.evidence == EvidenceState::Held) {
            problems.push(format!(
                "its evidence should not be marked {}",
                tick.evidence
            ));
        }
        // Rows under a pruned tick are found with the rest of the bookkeeping.
        if is_kept {
            let mut check = EvidenceCheck::new(&facts.gates, facts.patch(), true);
            self.store.each_evidence_row(tick, |row| {
                check.add(&row);
                Ok(())
            })?;
            problems.extend(check.problem());
        }
        let places = if facts.files.is_empty() {
            Vec::new()
        } else {
            self.store.file_places(&issue.key, tick)?
        };
        for (file, place) in facts
            .files
            .iter()
            .zip(places)
            .filter(|(_, place)| place.kept)
        {
            let path = place.path.display();
            match outputs::measure(&place.path) {
                Ok(measured) if measured == (file.bytes, file.sha256) => {}
                Ok(_) => problems.push(format!("the file {path} does not match its hash")),
                Err(cause)
                    if is_kept
                        && cause.kind() == std::io::ErrorKind::NotFound
                        && self.missing_files.len() < MAX_PROBLEMS =>
                {
                    self.missing_files
                        .push((issue.clone(), tick.number, place.path));
                }
                Err(cause) => problems.push(format!("the file {path} cannot be read: {cause}")),
            }
        }
        Ok(problems)
    }
}
