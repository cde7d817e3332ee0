//! The model as rows. `record` and `import` both write through here.

use rusqlite::{ToSql, params, params_from_iter};

use super::lock::Writer;
use super::runs::Issue;
use crate::model::error::Result;
use crate::model::gates::evidence::{EvidenceRow, EvidenceState};
use crate::model::gates::gate::Gate;
use crate::model::hash::compact_json;
use crate::model::ledger::run::{Absence, AbsentRun, Run};
use crate::model::ledger::tick::{GitFacts, Tick, TickFile};
use crate::model::ledger::usage::Usage;

/// A tick's local place in the store.
pub(super) struct TickPlace {
    pub number: i64,
    pub position: i64,
    pub evidence: EvidenceState,
    pub evidence_bytes: i64,
}

/// Numbers a tick's evidence rows, which come with all output first, gate by gate.
pub(super) struct EvidenceRows {
    pub tick: i64,
    pub bytes: i64,
    list: (bool, usize),
    next_ordinal: i64,
}

impl TickPlace {
    pub fn kept_state(run: &Run, tick: &Tick) -> EvidenceState {
        if tick.feeds_a_brief(&run.head.policy) { EvidenceState::Held } else { EvidenceState::Kept }
    }
}

impl EvidenceRows {
    pub fn of(tick: i64) -> Self {
        Self { tick, bytes: 0, list: (false, 0), next_ordinal: 0 }
    }

    pub fn insert(&mut self, writer: &Writer, row: &EvidenceRow) -> Result<()> {
        let list = (matches!(row, EvidenceRow::Test { .. }), row.gate());
        let ordinal = if std::mem::replace(&mut self.list, list) == list { self.next_ordinal } else { 0 };
        (self.next_ordinal, self.bytes) = (ordinal + 1, self.bytes + row.bytes());
        let (tick, gate) = (self.tick, row.gate() as i64);
        match row {
            EvidenceRow::Output { text, .. } => {
                writer.execute(sql!("record/insert_gate_output"), (tick, gate, ordinal, text))
            }
            EvidenceRow::Test { case, .. } => writer.execute(
                sql!("record/insert_test_result"),
                (
                    tick,
                    gate,
                    ordinal,
                    &case.name,
                    case.status,
                    case.duration_ms,
                    &case.message,
                    &case.suite,
                    &case.variant,
                ),
            ),
        }
        .map(drop)
    }
}

impl Writer<'_> {
    pub(super) fn ensure_issue(&self, key: &str) -> Result<Issue> {
        if let Some(issue) = self.issue(key)? {
            return Ok(issue);
        }
        Ok(Issue {
            row: self.insert(sql!("record/insert_issue"), [key])?,
            key: key.to_owned(),
            last_tick: 0,
            run_count: 0,
        })
    }

    pub(super) fn save_issue(&self, issue: &Issue) -> Result<()> {
        self.execute(sql!("record/update_issue"), (issue.row, issue.last_tick, issue.run_count)).map(drop)
    }

    /// Inserts a run that has no row yet, or else updates its summary. Gives its row.
    pub(super) fn save_run(&self, issue: &mut Issue, run: &Run) -> Result<i64> {
        let (head, policy, summary, spent) = (&run.head, &run.head.policy, &run.summary, &run.summary.spent);
        let (status, baseline) =
            (run.status_word(), (!summary.high_water.0.is_empty()).then(|| compact_json(&summary.high_water)));
        #[rustfmt::skip]
        let summary_columns = params![
            status, summary.tick_count, summary.iteration_count, summary.last_iteration, summary.first_green,
            summary.title, summary.pull_request, summary.implementer, summary.last_commit, summary.updated_at,
            summary.active_order, spent.input_tokens, spent.cached_tokens, spent.cache_write_tokens,
            spent.output_tokens, spent.cost_nano_usd, summary.costed_ticks, summary.digest, baseline,
        ];
        if run.row != 0 {
            let row: &dyn ToSql = &run.row;
            self.execute(sql!("record/update_run"), params_from_iter(summary_columns.iter().chain([&row])))?;
            return Ok(run.row);
        }
        issue.run_count += 1;
        #[rustfmt::skip]
        let head_columns = params![
            issue.row, head.uid, head.run_id, head.order, head.started_at, head.repository, policy.enabled,
            policy.max_iterations, policy.gate_output_max_bytes, policy.source, policy.wraps, head.knobs,
            head.gate_plan, head.previous_uid, head.previous_digest, head.record_sha256, head.record_implementer,
            head.record_pull_request, head.digest_version,
        ];
        self.insert(sql!("record/insert_run"), params_from_iter(head_columns.iter().chain(summary_columns)))
    }

    pub(super) fn note_absence(&self, issue: i64, note: &AbsentRun) -> Result<()> {
        self.execute(sql!("forget/note"), (issue, &note.uid, note.digest, &note.run_id, note.reason)).map(drop)
    }

    /// Leaves a note for each digest that a later run took from `run`, which is about to go.
    pub(super) fn note_links_to(&self, issue: i64, run: &Run, reason: Absence) -> Result<()> {
        let head = &run.head;
        for digest in self.all(sql!("forget/linked_digests"), (issue, head.order, &head.uid), |row| row.take())? {
            self.note_absence(
                issue,
                &AbsentRun { uid: head.uid.clone(), run_id: head.run_id.clone(), digest, reason },
            )?;
        }
        Ok(())
    }

    /// Once a later iteration is recorded, no brief quotes this one.
    pub(super) fn release_evidence(&self, run: i64, iteration: i64) -> Result<()> {
        self.execute(sql!("record/release_held"), (run, iteration)).map(drop)
    }

    pub(super) fn add_to_total(&self, bytes: i64) -> Result<()> {
        if bytes != 0 {
            self.execute(sql!("record/add_to_total"), [bytes])?;
        }
        Ok(())
    }

    /// Inserts all of a tick but its files and evidence. Gives its row.
    pub(super) fn insert_tick(&self, issue: &mut Issue, run: i64, slot: &TickPlace, tick: &Tick) -> Result<i64> {
        issue.last_tick = issue.last_tick.max(slot.number);
        #[rustfmt::skip]
        let columns = params![
            issue.row, run, slot.number, slot.position, slot.evidence, slot.evidence_bytes, tick.order,
            tick.recorded_at, tick.origin, tick.iteration, tick.step, tick.status, tick.commit, tick.implementer,
            tick.title, tick.pull_request, tick.redactions, tick.failure, tick.digest_version, tick.digest,
        ];
        let row = self.insert(sql!("record/insert_tick"), columns)?;
        if let Some(git) = &tick.git {
            self.insert_git_facts(row, run, tick.is_clean_iteration(), git)?;
        }
        for (ordinal, gate) in (0..).zip(&tick.gates) {
            self.insert_gate(row, ordinal, gate)?;
        }
        for (ordinal, signal) in (0i64..).zip(&tick.signals) {
            let columns = (row, ordinal, signal.kind, signal.level, &signal.subject, &signal.detail);
            self.execute(sql!("record/insert_signal"), columns)?;
        }
        if let Some(audit) = &tick.audit {
            self.execute("INSERT INTO audits VALUES (?, ?, ?, ?)", (row, audit.verdict, &audit.start, audit.complete))?;
            for (ordinal, reason) in (0i64..).zip(&audit.reasons) {
                let columns = (row, ordinal, reason.kind, reason.verdict, &reason.detail);
                self.execute("INSERT INTO reasons VALUES (?, ?, ?, ?, ?)", columns)?;
            }
        }
        if let Some(usage) = &tick.usage {
            self.insert_usage(row, issue.row, usage)?;
        }
        Ok(row)
    }

    /// `in_folder` is the runner's folder and the file's name there.
    pub(super) fn insert_file(
        &self,
        (tick, ordinal): (i64, i64),
        file: &TickFile,
        kept: bool,
        in_folder: Option<(i64, &[u8])>,
    ) -> Result<()> {
        let (folder, local_name) = in_folder.unzip();
        let columns = (tick, ordinal, &file.name, file.bytes, file.sha256, kept, folder, local_name);
        self.execute(sql!("record/insert_file"), columns).map(drop)
    }

    fn insert_git_facts(&self, tick: i64, run: i64, clean_iteration: bool, git: &GitFacts) -> Result<()> {
        #[rustfmt::skip]
        let columns = params![
            tick, run, clean_iteration, git.tree, git.parents, git.subject, git.author, git.committed_at, git.branch,
            git.dirty, git.files.is_some(),
        ];
        self.execute(sql!("record/insert_git_facts"), columns)?;
        for (ordinal, file) in (0i64..).zip(git.files.iter().flatten()) {
            let columns = (tick, ordinal, &file.path, file.change, &file.source, file.added, file.removed);
            self.execute(sql!("record/insert_changed_file"), columns)?;
        }
        Ok(())
    }

    fn insert_gate(&self, tick: i64, ordinal: i64, gate: &Gate) -> Result<()> {
        let tests = gate.tests;
        #[rustfmt::skip]
        let columns = params![
            tick, ordinal, gate.id, gate.ok, gate.not_run, gate.unconfigured, gate.skipped, gate.timed_out,
            gate.on_fail, gate.phase, gate.kind, gate.command, gate.observed, gate.exit_code, gate.duration_ms,
            gate.finding_count, gate.error, tests.map(|n| n.passed), tests.map(|n| n.failed), tests.map(|n| n.skipped),
            gate.output_sha256, gate.tests_sha256, gate.runner,
        ];
        self.execute(sql!("record/insert_gate"), columns)?;
        for (place, test) in (0i64..).zip(&gate.test_marks) {
            self.execute(
                sql!("record/insert_test_mark"),
                (tick, ordinal, place, &test.name, test.mark, &test.suite, &test.variant),
            )?;
        }
        Ok(())
    }

    fn insert_usage(&self, tick: i64, issue: i64, usage: &Usage) -> Result<()> {
        let amounts = [usage.spent.fields(), usage.stated.fields()].concat();
        let names = params![tick, issue, usage.model, usage.session_id, usage.is_error];
        let columns = names.iter().copied().chain(amounts.iter().map(|amount| amount as &dyn ToSql));
        self.execute(sql!("record/insert_usage"), params_from_iter(columns)).map(drop)
    }
}
