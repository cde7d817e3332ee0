//! Reading issues and runs.

use std::ops::ControlFlow;

use super::columns::Columns;
use super::{Store, errors};
use crate::model::error::Result;
use crate::model::ledger::decision::{self, Status};
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::{AbsentRun, Run, RunHead, Summary};

#[derive(Clone, Debug)]
pub struct Issue {
    pub(super) row: i64,
    pub key: String,
    pub last_tick: i64,
    pub run_count: i64,
}

impl Store {
    pub fn issue(&self, key: &str) -> Result<Option<Issue>> {
        self.one(sql!("read/issue"), [key], read_issue)
    }

    pub(super) fn issue_at(&self, row: i64) -> Result<Issue> {
        self.one(sql!("read/issue_by_row"), [row], read_issue)?.ok_or_else(|| errors::unreadable("an issue is missing"))
    }

    pub(super) fn each_issue(&self, mut visit: impl FnMut(&Issue) -> Result<()>) -> Result<()> {
        self.each(sql!("exchange/issues"), [], |row| visit(&read_issue(row)?))
    }

    pub(super) fn run_at(&self, row: i64) -> Result<Run> {
        self.one(sql!("read/run"), [row], read_run)?.ok_or_else(|| errors::unreadable("a run is missing"))
    }

    fn run_found_by(&self, sql: &str, params: impl rusqlite::Params) -> Result<Option<Run>> {
        self.value(sql, params)?.map(|row| self.run_at(row)).transpose()
    }

    pub fn run_by_uid(&self, uid: &str) -> Result<Option<Run>> {
        self.run_found_by(sql!("read/run_by_uid"), [uid])
    }

    /// The issue's newest run, or its newest with this `label`.
    pub fn newest_run(&self, issue: &Issue, label: Option<&str>) -> Result<Option<Run>> {
        match label {
            Some(label) => self.run_found_by(sql!("read/newest_run_labelled"), (issue.row, label)),
            None => self.run_found_by(sql!("read/newest_run"), [issue.row]),
        }
    }

    /// The run that holds the issue's newest tick.
    pub fn active_run(&self, issue: &Issue) -> Result<Option<Run>> {
        self.run_found_by(sql!("read/active_run"), [issue.row])
    }

    /// The runs of one issue, or of all, oldest first.
    pub fn each_run(&self, issue: Option<&Issue>, mut visit: impl FnMut(Run) -> Result<()>) -> Result<()> {
        let visit_row = |row: &mut Columns| visit(self.run_at(row.take()?)?);
        match issue {
            Some(issue) => self.each(sql!("read/runs_of_issue"), [issue.row], visit_row),
            None => self.each(sql!("exchange/runs"), [], visit_row),
        }
    }

    /// The issue's runs before `run`, newest first, up to `most` and for as long as they are `wanted`.
    pub fn runs_before(
        &self,
        issue: &Issue,
        run: &Run,
        most: usize,
        wanted: impl Fn(&Run) -> bool,
    ) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        self.scan(sql!("read/runs_before"), (issue.row, run.head.order, &run.head.uid), |row| {
            let earlier = self.run_at(row.take()?)?;
            if runs.len() == most || !wanted(&earlier) {
                return Ok(ControlFlow::Break(()));
            }
            runs.push(earlier);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(runs)
    }

    /// Every note, also those of runs that an import has since brought back.
    pub(super) fn absence_notes(&self, issue: &Issue) -> Result<Vec<AbsentRun>> {
        self.all(sql!("read/absent_runs"), [issue.row], |row| {
            Ok(AbsentRun { uid: row.take()?, run_id: row.take()?, digest: row.take()?, reason: row.take()? })
        })
    }

    /// The notes of the runs that the store does not hold.
    pub fn forgotten_runs(&self, issue: &Issue) -> Result<Vec<AbsentRun>> {
        let mut forgotten = Vec::new();
        for note in self.absence_notes(issue)? {
            if self.value::<i64>(sql!("read/run_by_uid"), [&note.uid])?.is_none() {
                forgotten.push(note);
            }
        }
        Ok(forgotten)
    }
}

fn read_issue(row: &mut Columns) -> Result<Issue> {
    Ok(Issue { row: row.take()?, key: row.take()?, last_tick: row.take()?, run_count: row.take()? })
}

fn read_run(row: &mut Columns) -> Result<Run> {
    let start_sha256 = row.take()?;
    let (issue, id, _issue_row): (_, _, i64) = (row.take()?, row.take()?, row.take()?);
    let head = RunHead {
        issue,
        uid: row.take()?,
        run_id: row.take()?,
        order: row.take()?,
        started_at: row.take()?,
        repository: row.take()?,
        policy: Policy {
            enabled: row.take()?,
            max_iterations: row.take()?,
            gate_output_max_bytes: row.take()?,
            source: row.take()?,
            wraps: row.take()?,
        },
        knobs: row.take()?,
        gate_plan: row.take()?,
        previous_uid: row.take()?,
        previous_digest: row.take()?,
        record_sha256: row.take()?,
        record_implementer: row.take()?,
        record_pull_request: row.take()?,
        start_sha256,
        digest_version: row.take()?,
    };
    let status: String = row.take()?;
    let summary = Summary {
        status: (status != decision::UNKNOWN)
            .then(|| Status::from_stored(&status))
            .transpose()
            .map_err(errors::unreadable)?,
        tick_count: row.take()?,
        iteration_count: row.take()?,
        last_iteration: row.take()?,
        first_green: row.take()?,
        title: row.take()?,
        pull_request: row.take()?,
        implementer: row.take()?,
        last_commit: row.take()?,
        updated_at: row.take()?,
        active_order: row.take()?,
        spent: row.take_amounts()?,
        costed_ticks: row.take()?,
        digest: row.take()?,
        high_water: match row.take::<Option<String>>()? {
            Some(json) => serde_json::from_str(&json).map_err(errors::unreadable)?,
            None => Default::default(),
        },
    };
    Ok(Run { row: id, head, summary })
}
