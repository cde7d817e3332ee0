//! Reading ticks and their evidence. Every command, `verify` included, reads them through here.

use std::ops::RangeInclusive;

use super::Store;
use super::columns::Columns;
use super::runs::Issue;
use crate::model::audit::verdict::{Audit, Reason};
use crate::model::error::Result;
use crate::model::gates::evidence::{EvidenceRow, EvidenceState, GateEvidence};
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::{MarkedTest, TestCase, TestCounts, TestStatus};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{ChangedFile, GitFacts, StoredTick, Tick, TickFile};
use crate::model::ledger::usage::Usage;
use crate::model::signals::Signal;

impl Store {
    /// The run's ticks in order, from the one at `position`.
    pub fn each_tick(&self, run: &Run, position: i64, mut visit: impl FnMut(StoredTick) -> Result<()>) -> Result<()> {
        self.try_each_tick(run, position..=i64::MAX, |_, tick| visit(tick?))
    }

    /// Gives each tick's number with the tick, or with why it cannot be read.
    pub(super) fn try_each_tick(
        &self,
        run: &Run,
        positions: RangeInclusive<i64>,
        mut visit: impl FnMut(i64, Result<StoredTick>) -> Result<()>,
    ) -> Result<()> {
        self.each(sql!("read/ticks"), (run.row, positions.start(), positions.end()), |row| {
            let (id, number) = (row.take()?, row.take()?);
            visit(number, self.read_tick(id, number, row))
        })
    }

    pub fn tick_at(&self, run: &Run, position: i64) -> Result<Option<StoredTick>> {
        let mut found = None;
        self.try_each_tick(run, position..=position, |_, tick| tick.map(|tick| found = Some(tick)))?;
        Ok(found)
    }

    pub fn last_tick(&self, run: &Run) -> Result<Option<StoredTick>> {
        self.tick_at(run, run.summary.tick_count)
    }

    /// The last tick recorded, whatever numbers imported ticks have been given since.
    pub fn newest_tick(&self, issue: &Issue) -> Result<Option<(Run, StoredTick)>> {
        let Some(run) = self.active_run(issue)? else { return Ok(None) };
        Ok(self.last_tick(&run)?.map(|tick| (run, tick)))
    }

    pub fn iteration(&self, run: &Run, iteration: i64) -> Result<Option<StoredTick>> {
        self.value(sql!("read/iteration"), (run.row, iteration))?
            .map_or(Ok(None), |position| self.tick_at(run, position))
    }

    pub fn tick_by_number(&self, issue: &Issue, number: i64) -> Result<Option<(Run, StoredTick)>> {
        let place = self.one(sql!("read/tick_by_number"), (issue.row, number), |row| Ok((row.take()?, row.take()?)))?;
        let Some((run, position)) = place else { return Ok(None) };
        let run = self.run_at(run)?;
        Ok(self.tick_at(&run, position)?.map(|tick| (run, tick)))
    }

    /// The run's title as it stood at `tick`.
    pub fn title_at(&self, run: &Run, tick: &StoredTick) -> Result<Option<String>> {
        self.value(sql!("read/title_at"), (run.row, tick.position))
    }

    /// For each of `runs`, how many of its ticks are among the newest `limit` of them all.
    pub fn share_of_newest(&self, runs: &[Run], limit: i64) -> Result<Vec<i64>> {
        if runs.iter().map(|run| run.summary.tick_count).fold(0, i64::saturating_add) <= limit {
            return Ok(runs.iter().map(|run| run.summary.tick_count).collect());
        }
        let keep = usize::try_from(limit).unwrap_or(usize::MAX);
        let mut by_activity: Vec<_> = runs.iter().enumerate().filter(|(_, run)| run.summary.tick_count > 0).collect();
        by_activity.sort_by_key(|(place, run)| std::cmp::Reverse((run.summary.active_order, *place)));
        let mut newest: Vec<(i64, usize)> = Vec::new();
        for (place, run) in by_activity.into_iter().take(keep) {
            newest.extend(self.all(sql!("read/tick_orders"), (run.row, limit), |row| Ok((row.take()?, place)))?);
        }
        newest.sort_unstable_by(|a, b| b.cmp(a));
        let mut shares = vec![0; runs.len()];
        newest.into_iter().take(keep).for_each(|(_, place)| shares[place] += 1);
        Ok(shares)
    }

    /// All of a tick's output, then all of its tests.
    pub(super) fn each_evidence_row(
        &self,
        tick: &StoredTick,
        mut visit: impl FnMut(EvidenceRow) -> Result<()>,
    ) -> Result<()> {
        self.each(sql!("read/gate_output"), [tick.row], |row| {
            visit(EvidenceRow::Output { gate: row.take_place()?, text: row.take()? })
        })?;
        self.each(sql!("read/test_results"), [tick.row], |row| {
            let gate = row.take_place()?;
            let (name, status, duration_ms, message) = (row.take()?, row.take()?, row.take()?, row.take()?);
            visit(EvidenceRow::Test {
                gate,
                case: TestCase {
                    name,
                    suite: row.take()?,
                    variant: row.take()?,
                    status,
                    duration_ms,
                    message,
                    mark: None,
                },
            })
        })
    }

    /// Each gate's output and failed tests; none once pruned.
    pub fn evidence(&self, tick: &StoredTick) -> Result<Option<Vec<GateEvidence>>> {
        if tick.evidence == EvidenceState::Pruned {
            return Ok(None);
        }
        let mut gates = vec![GateEvidence::default(); tick.facts.gates.len()];
        self.each_evidence_row(tick, |row| {
            match (gates.get_mut(row.gate()), row) {
                (Some(gate), EvidenceRow::Output { text, .. }) => gate.output.push(text),
                (Some(gate), EvidenceRow::Test { case, .. })
                    if !matches!(case.status, TestStatus::Passed | TestStatus::Skipped) =>
                {
                    gate.failed_tests.push(case)
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(Some(gates))
    }

    fn read_tick(&self, id: i64, number: i64, row: &mut Columns) -> Result<StoredTick> {
        let (position, evidence) = (row.take()?, row.take()?);
        let facts = Tick {
            order: row.take()?,
            recorded_at: row.take()?,
            origin: row.take()?,
            iteration: row.take()?,
            step: row.take()?,
            status: row.take()?,
            commit: row.take()?,
            implementer: row.take()?,
            title: row.take()?,
            pull_request: row.take()?,
            redactions: row.take()?,
            failure: row.take()?,
            digest_version: row.take()?,
            digest: row.take()?,
            git: if row.take()? { self.git_facts(id)? } else { None },
            gates: self.gates(id, row.take()?, row.take()?)?,
            signals: if row.take()? { self.all(sql!("read/signals"), [id], read_signal)? } else { Vec::new() },
            files: if row.take()? { self.all(sql!("read/files"), [id], read_file)? } else { Vec::new() },
            usage: if row.take()? { self.one(sql!("read/usage"), [id], read_usage)? } else { None },
            audit: if row.take()? { self.audit(id)? } else { None },
            start_sha256: row.take()?,
        };
        Ok(StoredTick { row: id, number, position, evidence, facts })
    }

    fn audit(&self, tick: i64) -> Result<Option<Audit>> {
        let sql = "SELECT kind, verdict, detail FROM reasons WHERE tick_id = ?1 ORDER BY ordinal";
        let reason = |row: &mut Columns| Ok(Reason { kind: row.take()?, verdict: row.take()?, detail: row.take()? });
        self.one("SELECT verdict, start_commit, complete FROM audits WHERE tick_id = ?1", [tick], |row| {
            let reasons = self.all(sql, [tick], reason)?;
            Ok(Audit { verdict: row.take()?, start: row.take()?, complete: row.take()?, reasons })
        })
    }

    fn git_facts(&self, tick: i64) -> Result<Option<GitFacts>> {
        self.one(sql!("read/git_facts"), [tick], |row| {
            Ok(GitFacts {
                tree: row.take()?,
                parents: row.take()?,
                subject: row.take()?,
                author: row.take()?,
                committed_at: row.take()?,
                branch: row.take()?,
                dirty: row.take()?,
                files: if row.take()? {
                    Some(self.all(sql!("read/changed_files"), [tick], read_change)?)
                } else {
                    None
                },
            })
        })
    }

    fn gates(&self, tick: i64, has_gates: bool, has_marks: bool) -> Result<Vec<Gate>> {
        let mut gates = if has_gates { self.all(sql!("read/gates"), [tick], read_gate)? } else { Vec::new() };
        if has_marks {
            self.each(sql!("read/test_marks"), [tick], |row| {
                if let Some(gate) = gates.get_mut(row.take_place()?) {
                    gate.test_marks.push(MarkedTest {
                        name: row.take()?,
                        suite: row.take()?,
                        variant: row.take()?,
                        mark: row.take()?,
                    });
                }
                Ok(())
            })?;
        }
        Ok(gates)
    }
}

fn read_gate(row: &mut Columns) -> Result<Gate> {
    Ok(Gate {
        id: row.take()?,
        ok: row.take()?,
        not_run: row.take()?,
        unconfigured: row.take()?,
        skipped: row.take()?,
        timed_out: row.take()?,
        on_fail: row.take()?,
        phase: row.take()?,
        kind: row.take()?,
        command: row.take()?,
        observed: row.take()?,
        exit_code: row.take()?,
        duration_ms: row.take()?,
        finding_count: row.take()?,
        error: row.take()?,
        tests: match (row.take()?, row.take()?, row.take()?) {
            (Some(passed), Some(failed), Some(skipped)) => Some(TestCounts { passed, failed, skipped }),
            _ => None,
        },
        runner: row.take()?,
        test_marks: Vec::new(),
        output_sha256: row.take()?,
        tests_sha256: row.take()?,
    })
}

fn read_change(row: &mut Columns) -> Result<ChangedFile> {
    Ok(ChangedFile {
        path: row.take()?,
        change: row.take()?,
        source: row.take()?,
        added: row.take()?,
        removed: row.take()?,
    })
}

pub(super) fn read_signal(row: &mut Columns) -> Result<Signal> {
    Ok(Signal { kind: row.take()?, level: row.take()?, subject: row.take()?, detail: row.take()? })
}

fn read_file(row: &mut Columns) -> Result<TickFile> {
    Ok(TickFile { name: row.take()?, bytes: row.take()?, sha256: row.take()? })
}

fn read_usage(row: &mut Columns) -> Result<Usage> {
    let (model, session_id, is_error) = (row.take()?, row.take()?, row.take()?);
    Ok(Usage { model, session_id, is_error, spent: row.take_amounts()?, stated: row.take_amounts()? })
}
