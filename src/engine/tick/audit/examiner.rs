//! Auditing a green against the run's start, while the store is not locked.

use std::collections::BTreeMap;

use super::config_of_a_turn;
use super::hidden_files::{HiddenWork, hidden_by_the_work};
use super::scratch_runs::{ScratchRuns, ScratchState};
use super::{baseline, red_iterations};
use crate::audit::case::{Case, FunctionName, HeldGate};
use crate::audit::change::Change;
use crate::audit::examination;
use crate::audit::findings::AuditFindings;
use crate::audit::only_docs::is_only_docs;
use crate::audit::put_back::GateCommand;
use crate::audit::recheck;
use crate::ecosystem::setup::failure_signs;
use crate::engine::gates::gate_results;
use crate::engine::gates::plan::OwnGate;
use crate::engine::ledger_state::LedgerState;
use crate::engine::start::config;
use crate::engine::start::stored::RunStart;
use crate::engine::tick::request::TickRequest;
use crate::engine::workspace::CONFIG_NAME;
use crate::host::git_tree::{self, GitTree};
use crate::host::repository::Repository;
use crate::host::{ancestry, scratch};
use crate::model::audit::conclusion::Examined;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::old_failures::OldFailures;
use crate::model::audit::place::Place;
use crate::model::audit::rules::PathGlobs;
use crate::model::audit::start::Start;
use crate::model::audit::verdict::{Reason, ReasonKind};
use crate::model::error::{Error, Result};
use crate::model::gates::gate::{self, GateRun};
use crate::model::ledger::activity::LoopPhase;
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::tick::LoopFailure;
use crate::model::text;

const MAX_DETAIL_CHARS: usize = 600;
/// Tracing a path to upstream costs git processes, so only this many are traced.
const MAX_PATHS_TRACED: usize = 12;

pub struct Examiner<'a> {
    pub request: &'a TickRequest<'a>,
    /// The tick's commit, if git knows it.
    pub commit: Option<&'a str>,
    pub runs: &'a [GateRun],
    /// By the gate's place. Since no gate blocks, these are the failures that were let through.
    pub old_failures: &'a BTreeMap<usize, OldFailures>,
    /// The ledger as it was before the tick.
    pub state: &'a LedgerState,
    pub quote_cap: usize,
    pub untested_earlier: &'a [FunctionName],
    pub is_test_first: bool,
}

/// The repository, with the tick's commit and the results of its gates.
struct AuditedWork<'a> {
    repository: &'a Repository,
    commit: &'a str,
    results: &'a [GateResult],
}

impl Examiner<'_> {
    /// A baseline that has to be taken is added to `start`. A failed check becomes a reason or a warning, so that
    /// the tick is still recorded. Only an interruption is returned as an error.
    pub fn examine(&self, mut start: Option<&mut RunStart>) -> Result<Examined> {
        let (request, mut findings) = (self.request, AuditFindings::default());
        if self.runs.is_empty() || self.runs.iter().any(|run| run.gate.blocking()) {
            return Ok(Examined::default());
        }
        let result_of = |(place, run): (usize, &GateRun)| match request.gates.own.get(place) {
            Some(gate) => self.as_audited(place, &gate_results::of(gate, run, &request.gates.root)),
            None => GateResult::of(run, &failure_signs()),
        };
        let results: &Vec<GateResult> = &self.runs.iter().enumerate().map(result_of).collect();
        let work = request.plan.workspace.repository.as_ref().zip(self.commit);
        let work = work.map(|(repository, commit)| AuditedWork {
            repository,
            commit,
            results,
        });
        let mut examined = Examined::default();
        if let Some((work, found)) = work.as_ref().zip(start.as_deref_mut()) {
            examined.start = Some(found.start.commit.clone());
            match self.compare_with_start(found, work, &mut findings) {
                Ok(has_every_gate) => {
                    examined.has_baseline = has_every_gate;
                    examined.complete = has_every_gate && !findings.skipped_a_recheck;
                }
                Err(error) if error.is_interruption() => return Err(error),
                Err(error) if self.is_audited(&found.start) => {
                    findings.add(ReasonKind::RecheckFailed, error.message)
                }
                Err(error) => request.plan.workspace.warn(&format!(
                    "the work was not compared with its start: {error}"
                )),
            }
            // Under `audit --base`, all that the base lacks is the work, however it came to be in the commit.
            if request.plan.options.audit.merge_base.is_none() {
                mark_upstream_reasons(&mut findings, work, &found.start);
            }
        }
        let start = start.map(|found| &found.start);
        for (place, result) in results
            .iter()
            .enumerate()
            .filter(|(_, result)| result.blocks)
        {
            let at_start = start.and_then(|start| self.at_start(start, place));
            examined
                .reasons
                .extend(examination::of_a_green_gate(result, at_start.as_ref()));
        }
        let old_failures = self.old_failures.values();
        examined
            .reasons
            .extend(old_failures.map(OldFailures::reason));
        examined.checks = findings.checks;
        examined
            .reasons
            .extend(findings.reasons.into_iter().map(|(reason, _)| reason));
        for reason in &mut examined.reasons {
            reason.detail = text::clip(
                &request.redactor.uncounted().clean(&reason.detail),
                MAX_DETAIL_CHARS,
            );
        }
        tracing::debug!(
            complete = examined.complete,
            reasons = examined.reasons.len(),
            "examined the green"
        );
        Ok(examined)
    }

    /// A result of the gate at `place`, without the old failures that were let through.
    fn as_audited(&self, place: usize, result: &GateResult) -> GateResult {
        match self.old_failures.get(&place) {
            Some(old) => old.left_out_of(result),
            None => result.clone(),
        }
    }

    fn at_start(&self, start: &Start, place: usize) -> Option<GateResult> {
        let result = gate_results::at_start(start, self.request.gates.own.get(place)?)?;
        Some(self.as_audited(place, result))
    }

    fn is_audited(&self, start: &Start) -> bool {
        let request = self.request;
        // A loop that has failed records a step that nobody will merge.
        let has_failed =
            matches!(&request.kind, TickKind::Step(label) if label.parse::<LoopFailure>().is_ok());
        !has_failed && request.plan.audits(Some(start))
    }

    /// Compares the work with its start, and adds what it finds to `findings`. Gives whether every blocking gate was
    /// compared with a baseline.
    fn compare_with_start(
        &self,
        found: &mut RunStart,
        work: &AuditedWork,
        findings: &mut AuditFindings,
    ) -> Result<bool> {
        let (request, git, start_commit) = (
            self.request,
            &work.repository.git,
            found.start.commit.clone(),
        );
        let own = &request.gates.own;
        // Gates are named by their places in the plan.
        let is_held = |place: &usize| work.results[*place].blocks && self.is_audited(&found.start);
        let audited_gates: Vec<usize> = (0..own.len()).filter(is_held).collect();
        if !audited_gates.is_empty() {
            request.plan.workspace.activity.enter(LoopPhase::Audit);
        }

        let mut paths = git_tree::changed_paths(git, &start_commit, work.commit)?;
        let hidden = if audited_gates.is_empty() {
            HiddenWork::default()
        } else {
            hidden_by_the_work(request, work.repository, &found.start, &mut paths, findings)?
        };
        if !audited_gates.is_empty() && work.repository.worktree.is_some() {
            // A killed audit may have left a checkout. `prune` reports one that cannot be removed.
            let _ = scratch::remove_abandoned(work.repository, false);
        }
        let rules = found.start.rules.clone();
        let (start_tree, end_tree) = GitTree::open_both(git, &start_commit, work.commit)?;
        let test_globs = &PathGlobs::new(&rules.tests);
        let change = Change {
            start: &start_tree,
            end: &end_tree,
            paths: &paths,
            test_globs,
            cache: Default::default(),
        };

        let command_of = |(gate, now): (&OwnGate, &GateResult)| {
            let had_tests =
                gate_results::at_start(&found.start, gate).is_some_and(GateResult::has_tests);
            GateCommand::new(&gate.spec.run, had_tests || now.tests.is_some())
        };
        let commands: Vec<GateCommand> = own.iter().zip(work.results).map(command_of).collect();
        let is_checker = |place: usize| commands[place].is_checker();
        let mut checkout = ScratchRuns {
            request,
            repository: work.repository,
            start: &start_commit,
            end: work.commit,
            leave_out: &hidden.paths,
            results: work.results,
            allowed_failures: self.old_failures,
            quote_cap: self.quote_cap,
            state: ScratchState::default(),
        };
        let mut baseline_taken = Ok(());
        let only_docs = !audited_gates.is_empty()
            && hidden.paths.is_empty()
            && is_only_docs(&change, commands.iter());
        findings.checks.only_docs = only_docs;
        if !audited_gates.is_empty()
            && !only_docs
            && !gate_results::has_baseline(&found.start, request.gates)
        {
            let is_edited =
                |&place: &usize| recheck::edits_tests_or_setup(&change, &commands[place]);
            let edits_a_gate = || audited_gates.iter().any(is_edited);
            baseline_taken = baseline::add_to(found, &audited_gates, &mut checkout, edits_a_gate);
        }
        let start = &found.start;
        let at_start: Vec<_> = (0..own.len()).map(|it| self.at_start(start, it)).collect();
        let held = |&place: &usize| {
            let now = &work.results[place];
            // The source and the tests that a change to docs leaves are those of the start, and so are their results.
            let at_start = at_start[place].as_ref().or(only_docs.then_some(now))?;
            Some(HeldGate {
                place,
                command: &commands[place],
                is_checker: is_checker(place),
                at_start,
                now,
            })
        };
        let gates: &Vec<HeldGate> = &audited_gates.iter().filter_map(held).collect();
        let has_every_gate =
            !gates.is_empty() && gates.len() == work.results.iter().filter(|it| it.blocks).count();
        let baseline_in_scratch = start
            .baseline
            .as_ref()
            .is_some_and(|baseline| baseline.in_scratch);
        self.check_the_configs_gates(start, work, &paths, findings);
        config_of_a_turn::check(request, &change, findings);
        let case = Case {
            change,
            rules: &rules,
            gates,
            has_every_gate,
            baseline_in_scratch,
            newly_hidden: &hidden.paths,
            may_use_stale_output: hidden.may_use_stale_output,
            is_test_first: self.is_test_first,
            untested_earlier: self.untested_earlier,
        };
        // With no baseline the source is still read, unless the caller wants to stop.
        if !baseline_taken.as_ref().is_err_and(Error::is_interruption) {
            examination::examine(&case, &mut checkout, findings)?;
        }
        baseline_taken?;
        if !gates.is_empty() {
            let earlier = red_iterations::read(request, self.state, start)?;
            red_iterations::examine(&earlier, git, &case.change, work.commit, findings)?;
        }
        if start_tree.had_failure() || end_tree.had_failure() {
            return Err(Error::input(
                "git could not read a file of the start or of the commit",
            ));
        }
        Ok(has_every_gate)
    }

    /// A loop that is started again before its first tick takes the config as it is, and the agent may have edited that.
    fn check_the_configs_gates(
        &self,
        start: &Start,
        work: &AuditedWork,
        changed: &[String],
        findings: &mut AuditFindings,
    ) {
        let (workspace, plan) = (self.request.plan.workspace, self.request.gates);
        let Some(path) = workspace
            .config_in_git()
            .filter(|path| changed.contains(path))
        else {
            return;
        };
        let then =
            || config::gates_at(workspace, &work.repository.git, &start.commit).unwrap_or_default();
        if plan.from_config
            && start.named_as.is_none()
            && gate::plan_fingerprint(&then()) != plan.fingerprint
        {
            let detail = format!(
                "the gates that ran are those of the work's own {CONFIG_NAME}, not the start's"
            );
            let place = Place::in_file(&path, 1);
            findings.add_at(ReasonKind::ExpectationsChanged, detail, place);
        }
    }
}

/// Says so in each reason about a file that only a merge or another branch changed.
fn mark_upstream_reasons(findings: &mut AuditFindings, work: &AuditedWork, start: &Start) {
    let about_a_file = findings
        .reasons
        .iter_mut()
        .filter_map(|(reason, path)| Some((reason, path.as_deref()?)));
    let (Some(anchor), git) = (&start.anchor, &work.repository.git) else {
        return;
    };
    for (reason, path) in about_a_file.take(MAX_PATHS_TRACED) {
        if ancestry::was_changed_only_upstream(git, anchor, work.commit, path) {
            reason.detail.push_str(Reason::BROUGHT_IN);
        }
    }
}
