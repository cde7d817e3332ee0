//! Reading and writing runs. Each row holds a run's head and the summary of its ticks.
//!
//! A run that only holds an acceptance is not an attempt at its issue, so the searches here skip
//! it.

use std::ops::ControlFlow;

use super::issues::Issue;
use super::usage;
use crate::model::error::Result;
use crate::model::hash::compact_json;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::run::{Run, RunHead, Summary};
use crate::model::row_id::RowId;
use crate::store::database::connection::Store;
use crate::store::database::row::Row;
use crate::store::database::writer::{NamedValue, Writer};
use crate::store::errors;

impl Store {
    pub(in crate::store) fn run_at(&self, id: RowId) -> Result<Run> {
        let read = |row: &Row| {
            let run = Run {
                row: Some(id),
                head: read_head(row)?,
                summary: read_summary(row)?,
            };
            if row.get("is_summed")? {
                Ok(run)
            } else {
                self.summed_up(run)
            }
        };
        self.one(sql!("ledger/run"), [id], read)?
            .ok_or_else(|| errors::unreadable("a run is missing"))
    }

    /// Works out the verdict and the branch of a run whose row lacks them. That is so if release
    /// 1.0 was the last to write the row.
    fn summed_up(&self, mut run: Run) -> Result<Run> {
        let newest = if run.may_end_on_green() {
            self.last_tick(&run)?
        } else {
            None
        };
        run.summary.verdict = newest.and_then(|tick| tick.facts.audit().map(|audit| audit.verdict));
        let sql = "SELECT g.branch FROM ticks t CROSS JOIN git_facts g ON g.tick_id = t.id
                   WHERE t.run = ?1 ORDER BY t.position DESC LIMIT 1";
        run.summary.branch = self.value(sql, [run.row])?;
        Ok(run)
    }

    /// What all runs of the issue have cost, in billionths of a dollar, and whether each of their ticks stated a cost.
    pub fn cost_of_issue(&self, key: &str) -> Result<(i64, bool)> {
        let sql = "SELECT CAST(total(r.cost_nano_usd) AS INTEGER) AS cost,
                          total(r.costed_ticks) = total(r.tick_count) AS is_whole
                   FROM issues i CROSS JOIN runs r ON r.issue_id = i.id WHERE i.key = ?1 AND r.wraps <> 'loopdb-accept'";
        Ok(self
            .one(sql, [key], |row| {
                Ok((row.get("cost")?, row.get("is_whole")?))
            })?
            .unwrap_or((0, true)))
    }

    pub(in crate::store) fn row_of_run(&self, uid: &str) -> Result<Option<RowId>> {
        self.value("SELECT id FROM runs WHERE uid = ?1", [uid])
    }

    pub fn run_by_uid(&self, uid: &str) -> Result<Option<Run>> {
        self.row_of_run(uid)?
            .map(|row| self.run_at(row))
            .transpose()
    }

    /// The issue's newest run, or its newest with this `label`.
    pub fn newest_run(&self, issue: &Issue, label: Option<&str>) -> Result<Option<Run>> {
        let Some(label) = label else {
            let sql = "SELECT id FROM runs WHERE issue_id = ?1 AND wraps <> 'loopdb-accept'
                       ORDER BY began_order DESC, uid DESC LIMIT 1";
            return self.run_found_by(sql, [issue.row]);
        };
        let sql =
            "SELECT id FROM runs WHERE issue_id = ?1 AND run_id = ?2 AND wraps <> 'loopdb-accept'
                   ORDER BY began_order DESC, uid DESC LIMIT 1";
        self.run_found_by(sql, (issue.row, label))
    }

    /// The issue's newest run, or its newest with this label, or the one with this uid.
    pub fn run_named(&self, issue: &Issue, name: Option<&str>) -> Result<Option<Run>> {
        let run = match (self.newest_run(issue, name)?, name) {
            (None, Some(uid)) => self.run_by_uid(uid)?,
            (found, _) => found,
        };
        Ok(run.filter(|run| run.head.issue == issue.key && !run.holds_an_acceptance()))
    }

    /// The run that holds the issue's newest tick.
    pub fn active_run(&self, issue: &Issue) -> Result<Option<Run>> {
        let sql = "SELECT id FROM runs WHERE issue_id = ?1 AND tick_count > 0 AND wraps <> 'loopdb-accept'
                   ORDER BY active_order DESC, uid DESC LIMIT 1";
        self.run_found_by(sql, [issue.row])
    }

    /// The runs of one issue, or of all, oldest first.
    pub fn each_run(
        &self,
        issue: Option<&Issue>,
        mut visit: impl FnMut(Run) -> Result<()>,
    ) -> Result<()> {
        self.each_run_row(issue, |row| match self.run_at(row)? {
            run if run.holds_an_acceptance() => Ok(()),
            run => visit(run),
        })
    }

    /// Like [`Self::each_run`], but visits row ids, and includes the runs that hold an acceptance.
    pub(in crate::store) fn each_run_row(
        &self,
        issue: Option<&Issue>,
        mut visit: impl FnMut(RowId) -> Result<()>,
    ) -> Result<()> {
        let visit = |row: &Row| visit(row.only()?);
        match issue {
            Some(issue) => self.each(
                "SELECT id FROM runs WHERE issue_id = ?1 ORDER BY began_order, uid",
                [issue.row],
                visit,
            ),
            None => {
                self.expect_one_pass()?;
                self.each("SELECT id FROM runs ORDER BY began_order, uid", [], visit)
            }
        }
    }

    /// The issue's runs before `run`, newest first. The list ends after `most` runs, or before the
    /// first that is not `wanted`.
    pub fn runs_before(
        &self,
        issue: &Issue,
        run: &Run,
        most: usize,
        wanted: impl Fn(&Run) -> bool,
    ) -> Result<Vec<Run>> {
        let sql = "SELECT id FROM runs WHERE issue_id = ?1 AND began_order <= ?2 AND (began_order < ?2 OR uid < ?3)
                     AND wraps <> 'loopdb-accept'
                   ORDER BY began_order DESC, uid DESC";
        let mut runs = Vec::new();
        self.scan(sql, (issue.row, run.head.order, &run.head.uid), |row| {
            let earlier = self.run_at(row.only()?)?;
            if runs.len() == most || !wanted(&earlier) {
                return Ok(ControlFlow::Break(()));
            }
            runs.push(earlier);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(runs)
    }

    fn run_found_by(&self, sql: &str, params: impl rusqlite::Params) -> Result<Option<Run>> {
        self.value(sql, params)?
            .map(|row| self.run_at(row))
            .transpose()
    }
}

impl Writer<'_> {
    /// Inserts a run that has no row yet, or else updates its summary.
    pub(in crate::store) fn save_run(&self, issue: &mut Issue, run: &Run) -> Result<RowId> {
        let (head, summary, status) = (&run.head, &run.summary, run.status_word());
        let high_water =
            (!summary.high_water.0.is_empty()).then(|| compact_json(&summary.high_water));
        let summary_values: &[NamedValue] = &[
            ("status", &status),
            ("tick_count", &summary.tick_count),
            ("iteration_count", &summary.iteration_count),
            ("last_iteration", &summary.last_iteration),
            ("first_green", &summary.first_green),
            ("title", &summary.title),
            ("pull_request", &summary.pull_request),
            ("implementer", &summary.implementer),
            ("last_commit", &summary.last_commit),
            ("updated_at", &summary.updated_at),
            ("active_order", &summary.active_order),
            ("input_tokens", &summary.spent.input_tokens),
            ("cached_tokens", &summary.spent.cached_tokens),
            ("cache_write_tokens", &summary.spent.cache_write_tokens),
            ("output_tokens", &summary.spent.output_tokens),
            ("cost_nano_usd", &summary.spent.cost_nano_usd),
            ("costed_ticks", &summary.costed_ticks),
            ("digest", &summary.digest),
            ("baseline", &high_water),
            ("verdict", &summary.verdict),
            ("branch", &summary.branch),
            ("summed_ticks", &summary.tick_count),
        ];
        if let Some(row) = run.row {
            self.update("runs", row, summary_values)?;
            return Ok(row);
        }
        issue.run_count += 1;
        let head_values: &[NamedValue] = &[
            ("issue_id", &issue.row),
            ("uid", &head.uid),
            ("run_id", &head.run_id),
            ("began_order", &head.order),
            ("started_at", &head.started_at),
            ("repository", &head.repository),
            ("enabled", &head.policy.enabled),
            ("max_iterations", &head.policy.max_iterations),
            ("gate_output_max_bytes", &head.policy.gate_output_max_bytes),
            ("source", &head.policy.source),
            ("wraps", &head.policy.wraps),
            ("knobs", &head.knobs),
            ("gate_plan", &head.gate_plan),
            ("previous_uid", &head.previous_uid),
            ("previous_digest", &head.previous_digest),
            ("record_sha256", &head.record_sha256),
            ("record_implementer", &head.record_implementer),
            ("record_pull_request", &head.record_pull_request),
            ("digest_version", &head.digest_version),
        ];
        self.insert("runs", &[head_values, summary_values].concat())
    }
}

fn read_head(row: &Row) -> Result<RunHead> {
    Ok(RunHead {
        issue: row.get("issue")?,
        uid: row.get("uid")?,
        run_id: row.get("run_id")?,
        order: row.get("began_order")?,
        started_at: row.get("started_at")?,
        repository: row.get("repository")?,
        policy: Policy {
            enabled: row.get("enabled")?,
            max_iterations: row.get("max_iterations")?,
            gate_output_max_bytes: row.get("gate_output_max_bytes")?,
            source: row.get("source")?,
            wraps: row.get("wraps")?,
        },
        knobs: row.get("knobs")?,
        gate_plan: row.get("gate_plan")?,
        previous_uid: row.get("previous_uid")?,
        previous_digest: row.get("previous_digest")?,
        record_sha256: row.get("record_sha256")?,
        record_implementer: row.get("record_implementer")?,
        record_pull_request: row.get("record_pull_request")?,
        start_sha256: row.get("start_sha256")?,
        digest_version: row.get("digest_version")?,
    })
}

fn read_summary(row: &Row) -> Result<Summary> {
    Ok(Summary {
        status: row.run_status("status")?,
        tick_count: row.get("tick_count")?,
        iteration_count: row.get("iteration_count")?,
        last_iteration: row.get("last_iteration")?,
        first_green: row.get("first_green")?,
        title: row.get("title")?,
        pull_request: row.get("pull_request")?,
        implementer: row.get("implementer")?,
        last_commit: row.get("last_commit")?,
        updated_at: row.get("updated_at")?,
        active_order: row.get("active_order")?,
        spent: usage::read_spent(row)?,
        costed_ticks: row.get("costed_ticks")?,
        digest: row.get("digest")?,
        high_water: match row.text("baseline")? {
            Some(json) => serde_json::from_str(json).map_err(errors::unreadable)?,
            None => Default::default(),
        },
        verdict: row.get("verdict")?,
        branch: row.get("branch")?,
    })
}
