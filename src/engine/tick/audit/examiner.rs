//! Auditing a green against the run's start, while the store is not locked.

use std::collections::BTreeMap;

use super::config_of_a_turn;
pub use super::hidden_files::FreshClone;
use super::hidden_files::{HiddenWork, hidden_by_the_work};
use super::scratch_runs::{ScratchRuns, ScratchState};
use super::{baseline, red_iterations};
use crate::audit::case::{Case, FunctionName, HeldGate};
use crate::audit::change::Change;
use crate::audit::findings::AuditFindings;
use crate::audit::only_docs::is_only_docs;
use crate::audit::put_back::GateCommand;
use crate::audit::{examination, inert_work, recheck};
use crate::ecosystem::setup::failure_signs;
use crate::ecosystem::setup::general::RUNNER_THAT_COUNTS_ASSERTIONS;
use crate::engine::gates::gate_results;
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
use crate::model::audit::rules::PathGlobs;
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::findings::checks::Checks;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::gates::gate::{self, GateRun};
use crate::model::ledger::activity::LoopPhase;
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::tick::LoopFailure;
use crate::model::text;

const MAX_DETAIL_CHARS: usize = 600;
/// Tracing a path to upstream costs git processes, so only this many are traced.
const MAX_PATHS_TRACED: usize = 12;

/// Gathers what the rules need to know of a green tick, and runs them.
pub struct Examiner<'a> {
    pub request: &'a TickRequest<'a>,
    /// The tick's commit, if git knows it.
    pub commit: Option<&'a str>,
    pub runs: &'a [GateRun],
    /// The results of those runs that loopdb made itself. They come first among the runs.
    pub own_results: &'a [GateResult],
    /// Set if the worktree was like a fresh clone before the gates ran.
    pub fresh_clone: Option<&'a FreshClone>,
    /// The old failures of each gate, by its index. The tick is green, so all of them were let through.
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

/// The work as the rules read it.
struct Material<'a> {
    change: Change<'a>,
    hidden: &'a HiddenWork,
    /// The command of each gate that loopdb ran.
    commands: &'a [GateCommand],
    /// The indexes of the gates that are to be compared with the start.
    audited_gates: &'a [usize],
}

impl Examiner<'_> {
    /// A baseline that has to be taken is added to `start`. A failed check becomes a reason or a warning, so that
    /// the tick is still recorded. Only an interruption is returned as an error.
    pub fn examine(&self, mut start: Option<&mut RunStart>) -> Result<Examined> {
        if self.runs.is_empty() || self.runs.iter().any(|run| run.gate.blocking()) {
            return Ok(Examined::default());
        }
        let results = &self.results_as_audited();
        let repository = self.request.plan.workspace.repository.as_ref();
        let mut examined = match (repository, self.commit, start.as_deref_mut()) {
            (Some(repository), Some(commit), Some(found)) => {
                let work = AuditedWork {
                    repository,
                    commit,
                    results,
                };
                self.examine_the_work(found, &work)?
            }
            _ => Examined::default(),
        };

        let mut of_the_gates = Vec::new();
        for (place, result) in results.iter().enumerate().filter(|(_, it)| it.blocks) {
            let at_start = start
                .as_ref()
                .and_then(|it| self.at_start(&it.start, place));
            of_the_gates.extend(examination::of_a_green_gate(result, at_start.as_ref()));
        }
        of_the_gates.extend(self.old_failures.values().map(OldFailures::reason));
        examined.reasons.splice(0..0, of_the_gates);

        let redactor = self.request.redactor.uncounted();
        for reason in &mut examined.reasons {
            reason.detail = text::clip(&redactor.clean(&reason.detail), MAX_DETAIL_CHARS);
        }
        tracing::debug!(
            complete = examined.complete,
            reasons = examined.reasons.len(),
            "examined the green"
        );
        Ok(examined)
    }

    /// Compares the work with its start, and turns a failure to do so into a reason or a warning.
    fn examine_the_work(&self, found: &mut RunStart, work: &AuditedWork) -> Result<Examined> {
        let (plan, mut findings) = (self.request.plan, AuditFindings::default());
        let has_baseline = match self.compare_with_start(found, work, &mut findings) {
            Ok(has_every_gate) => has_every_gate,
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) if self.is_audited(&found.start) => {
                findings.add(ReasonKind::RecheckFailed, error.message);
                false
            }
            Err(error) => {
                let warning = format!("the work was not compared with its start: {error}");
                plan.workspace.warn(&warning);
                false
            }
        };
        // Under `audit --base`, all that the base lacks is the work, however it came to be in the commit.
        if plan.options.audit.merge_base.is_none() {
            mark_upstream_reasons(&mut findings, work, &found.start);
        }
        Ok(Examined {
            start: Some(found.start.commit.clone()),
            has_baseline,
            complete: has_baseline && !findings.skipped_a_recheck,
            checks: findings.checks,
            reasons: findings.reasons.into_iter().map(|it| it.0).collect(),
            ..Examined::default()
        })
    }

    /// The result of every gate of the tick, whether loopdb ran it or was told of it.
    fn results_as_audited(&self) -> Vec<GateResult> {
        let result_of = |(place, run): (usize, &GateRun)| match self.own_results.get(place) {
            Some(result) => self.as_audited(place, result),
            None => GateResult::of(run, &failure_signs()),
        };
        self.runs.iter().enumerate().map(result_of).collect()
    }

    /// Gives a result of the gate at `place` without the old failures that were let through.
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
        let (request, repository) = (self.request, work.repository);
        let (git, start_commit) = (&repository.git, &found.start.commit.clone());
        let is_audited =
            |place: &usize| work.results[*place].blocks && self.is_audited(&found.start);
        let audited_gates: &Vec<usize> = &(0..self.own_results.len()).filter(is_audited).collect();

        let mut paths = git_tree::changed_paths(git, start_commit, work.commit)?;
        let mut hidden = HiddenWork::default();
        if !audited_gates.is_empty() {
            request.plan.workspace.activity.enter(LoopPhase::Audit);
            hidden = hidden_by_the_work(request, repository, &found.start, &mut paths, findings)?;
            if repository.worktree.is_some() {
                // A killed audit may have left a checkout. `prune` reports one that cannot be removed.
                let _ = scratch::remove_abandoned(repository, false);
            }
        }
        let checkout = &mut ScratchRuns {
            request,
            repository,
            start: start_commit,
            end: work.commit,
            leave_out: &hidden.paths,
            results: work.results,
            allowed_failures: self.old_failures,
            quote_cap: self.quote_cap,
            state: ScratchState::default(),
        };
        let (start_tree, end_tree) = GitTree::open_both(git, start_commit, work.commit)?;
        let material = Material {
            change: Change {
                start: &start_tree,
                end: &end_tree,
                paths: &paths,
                test_globs: &PathGlobs::new(&found.start.rules.tests),
                cache: Default::default(),
            },
            hidden: &hidden.without_what_the_gates_made(self.fresh_clone),
            commands: &self.commands(&found.start, work),
            audited_gates,
        };

        // If the baseline cannot be taken, the source is still read, unless the caller wants to stop.
        let baseline =
            match self.provide_a_baseline(found, &material, checkout, &mut findings.checks) {
                Err(error) if error.is_interruption() => return Err(error),
                taken_or_failed => taken_or_failed,
            };
        let has_every_gate =
            self.run_the_rules(&found.start, work, material, checkout, findings)?;
        baseline?;
        if start_tree.had_failure() || end_tree.had_failure() {
            return Err(Error::input(
                "git could not read a file of the start or of the commit",
            ));
        }
        Ok(has_every_gate)
    }

    fn commands(&self, start: &Start, work: &AuditedWork) -> Vec<GateCommand> {
        let mut commands = Vec::new();
        for (gate, now) in self.request.gates.own.iter().zip(work.results) {
            let had_tests = gate_results::at_start(start, gate).is_some_and(GateResult::has_tests);
            commands.push(GateCommand::new(
                &gate.spec.run,
                had_tests || now.tests.is_some(),
            ));
        }
        commands
    }

    /// Gives the start a baseline in the cheapest way, or notes in `checks` why the work needs none.
    fn provide_a_baseline(
        &self,
        found: &mut RunStart,
        material: &Material,
        checkout: &mut ScratchRuns,
        checks: &mut Checks,
    ) -> Result<()> {
        let (change, commands) = (&material.change, material.commands);
        if material.audited_gates.is_empty() {
            return Ok(());
        }
        let hides_nothing = material.hidden.paths.is_empty();
        checks.only_docs = hides_nothing && is_only_docs(change, commands.iter());
        if checks.only_docs
            || gate_results::has_baseline(&found.start, self.request.gates)
            || baseline::add_a_known_one(found, checkout)
        {
            return Ok(());
        }
        // A test-first run promises a red test, and only a baseline can show that the start had one.
        if hides_nothing && !self.is_test_first {
            let may_skip_a_test = |&place: &usize| {
                let tests = self.own_results[place].tests.as_ref();
                !commands[place].is_checker() && tests.is_none_or(|it| it.skipped_count != Some(0))
            };
            let skips_a_test = material.audited_gates.iter().any(may_skip_a_test);
            checks.only_changed = inert_work::edits_in(change, commands, skips_a_test);
        }
        if checks.needed_no_baseline() {
            return Ok(());
        }
        let is_edited = |&place: &usize| recheck::edits_tests_or_setup(change, &commands[place]);
        let edits_a_gate = || material.audited_gates.iter().any(is_edited);
        baseline::add_a_fresh_one(found, material.audited_gates, checkout, edits_a_gate)
    }

    /// Gives whether every blocking gate was compared with a baseline.
    fn run_the_rules(
        &self,
        start: &Start,
        work: &AuditedWork,
        material: Material,
        checkout: &mut ScratchRuns,
        findings: &mut AuditFindings,
    ) -> Result<bool> {
        let places = 0..self.own_results.len();
        let baseline: Vec<_> = places.map(|place| self.at_start(start, place)).collect();
        let needs_no_baseline = findings.checks.needed_no_baseline();
        let with_its_baseline = |&place: &usize| {
            let (now, command) = (&work.results[place], &material.commands[place]);
            let runner = self.runs[place].gate.runner.as_deref().unwrap_or_default();
            Some(HeldGate {
                place,
                command,
                is_checker: command.is_checker(),
                counts_assertions: runner.contains(RUNNER_THAT_COUNTS_ASSERTIONS),
                // Work that cannot reach a test leaves the results as they were at the start.
                at_start: baseline[place]
                    .as_ref()
                    .or(needs_no_baseline.then_some(now))?,
                now,
            })
        };
        let audited_gates = material.audited_gates.iter();
        let gates: &Vec<HeldGate> = &audited_gates.filter_map(with_its_baseline).collect();
        let blocking_gates = work.results.iter().filter(|it| it.blocks).count();
        let case = Case {
            change: material.change,
            rules: &start.rules,
            gates,
            has_every_gate: !gates.is_empty() && gates.len() == blocking_gates,
            baseline_in_scratch: start.baseline.as_ref().is_some_and(|it| it.in_scratch),
            newly_hidden: &material.hidden.paths,
            may_use_stale_output: material.hidden.may_use_stale_output,
            is_test_first: self.is_test_first,
            untested_earlier: self.untested_earlier,
        };
        self.check_the_configs_gates(start, work, case.change.paths, findings);
        config_of_a_turn::check(self.request, &case.change, findings);
        examination::examine(&case, checkout, findings)?;
        if !gates.is_empty() {
            let earlier = red_iterations::read(self.request, self.state, start)?;
            let git = &work.repository.git;
            red_iterations::examine(&earlier, git, &case.change, work.commit, findings)?;
        }
        Ok(case.has_every_gate)
    }

    /// Reports gates that came from the work's own config. A loop that is started again before its first tick takes
    /// the config as it is then, and the agent may have edited it.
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

/// If only a merge or another branch changed the file that a reason is about, adds that to the reason's detail.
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
