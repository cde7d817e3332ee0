//! Running gates in the scratch checkout, which is made only once a gate is to run there.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use glob::Pattern;

use super::head_start::{HeadStart, HeadStartTask};
use crate::audit::case::{Checkout, Contents};
use crate::audit::put_back::GateCommand;
use crate::ecosystem::scratch::without_cache_flags;
use crate::engine::gates::gate_results;
use crate::engine::gates::plan::OwnGate;
use crate::engine::gates::runner::GateRunner;
use crate::engine::tick::prepare::Prepared;
use crate::engine::tick::request::TickRequest;
use crate::host::filter_watch::{FilterWatch, WatchGuard};
use crate::host::repository::Repository;
use crate::host::scratch::{Scratch, ScratchNeeds};
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::old_failures::OldFailures;
use crate::model::error::{Error, Result};
use crate::model::gates::gate::{GatePass, GateRun};
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::tick::AUDIT_STEP;
use crate::model::text::some_of;

/// Runs the tick's gates again, on other contents. A gate is named by its *place*, which is its index in the plan.
pub struct ScratchRuns<'a> {
    pub request: &'a TickRequest<'a>,
    pub repository: &'a Repository,
    /// The commit at which the work began.
    pub start: &'a str,
    /// The commit that the tick judges.
    pub end: &'a str,
    /// Ignored files that the checkout does not get.
    pub leave_out: &'a [String],
    /// What each gate gave in the tick itself.
    pub results: &'a [GateResult],
    /// The failures that the audit does not count, by the gate's place. They are left out of every result but a baseline.
    pub allowed_failures: &'a BTreeMap<usize, OldFailures>,
    pub quote_cap: usize,
    pub state: ScratchState,
}

/// What [`ScratchRuns`] remembers from one run to the next.
pub struct ScratchState {
    /// The audit's time limit counts from this moment.
    began: Instant,
    /// How long the gate that is asked for next may take, if that is to be less than its own timeout.
    run_limit: Option<Duration>,
    scratch: Option<(Scratch, WatchGuard)>,
    /// What the checkout holds, and the place of the first gate that has not run on those contents.
    holds: Option<(Contents, usize)>,
}

impl Default for ScratchState {
    fn default() -> Self {
        Self {
            began: Instant::now(),
            run_limit: None,
            scratch: None,
            holds: None,
        }
    }
}

impl ScratchRuns<'_> {
    /// Whether the gates at `places` can each run once more within the time limit. The tick tells how long they take.
    pub fn has_time_for_all(&self, places: &[usize]) -> bool {
        let Some(limit) = self.request.plan.options.audit.time_limit else {
            return true;
        };
        let last = places.iter().copied().max().unwrap_or(0);
        let will_run = |place: &usize| places.contains(place) || self.may_build(*place);
        let durations = (0..=last).filter(will_run).filter_map(|place| {
            let milliseconds = self.results.get(place)?.duration_ms?;
            u64::try_from(milliseconds).ok().map(Duration::from_millis)
        });
        self.state.began.elapsed() + durations.sum::<Duration>() < limit
    }

    /// Whether the gate neither tests nor checks, and so may build what a later gate needs.
    fn may_build(&self, place: usize) -> bool {
        let command = &self.request.gates.own[place].spec.run;
        self.results[place].tests.is_none() && !GateCommand::new(command, false).is_checker()
    }

    /// Runs the gate at `place` on `contents`, after the earlier gates that may build for it. Returns its result, and
    /// the output that a brief would quote.
    pub fn run_gate(
        &mut self,
        contents: &Contents,
        place: usize,
        pass: GatePass,
    ) -> Result<(GateResult, Vec<String>)> {
        let request = self.request;
        let builders: Vec<usize> = (0..place).filter(|&it| self.may_build(it)).collect();
        let allowed_failures = self.allowed_failures.get(&place);
        let (scratch, _) = match &mut self.state.scratch {
            Some(opened) => opened,
            none => none.insert(open(request, self.repository)?),
        };
        let first = match self.state.holds.take() {
            Some((held, next)) if held == *contents && next <= place => next,
            _ => {
                let (commit, other, edits) = match contents {
                    Contents::Start(edits) => (self.start, self.end, edits),
                    Contents::End(edits) => (self.end, self.start, edits),
                };
                let checked_out = scratch.check_out(commit, other, edits, self.leave_out);
                // A checkout that was interrupted has not failed, and must not become a verdict.
                request
                    .plan
                    .workspace
                    .cancellation
                    .check()
                    .and(checked_out)?;
                0
            }
        };
        let environment = scratch.environment();
        let runner = GateRunner {
            workspace: request.plan.workspace,
            redactor: &request.redactor.uncounted(),
            pass,
            directory: scratch.root(),
            environment: &environment,
            quote_cap: self.quote_cap,
        };
        let run_limit = self.state.run_limit.take();
        let run_at = |next: usize| {
            let mut gate = relocated(&request.gates.own[next], scratch, request)?;
            if let Some(limit) = run_limit.filter(|_| next == place) {
                gate.timeout_seconds = gate.timeout_seconds.min(limit.as_secs_f64());
            }
            runner.run(&gate, &mut Vec::new())
        };
        for builder in builders.into_iter().filter(|&builder| builder >= first) {
            run_at(builder)?;
        }
        let gate = &request.gates.own[place];
        let result_of = |run: &GateRun| {
            let result = GateResult {
                command: gate.before_it_runs(runner.redactor).command,
                ..gate_results::of(gate, run, scratch.root())
            };
            match allowed_failures {
                Some(old) if pass != GatePass::Baseline => old.left_out_of(&result),
                _ => result,
            }
        };
        let run = run_at(place)?;
        if let Some(log) = &run.log_tail {
            scratch.check_for_a_full_disk(log)?;
        }
        let result = result_of(&run);
        if result.ok && matches!(contents, Contents::End(_)) {
            let prebuilt = scratch.remove_prebuilt_output();
            if !prebuilt.is_empty() {
                check_it_needs_no_prebuilt_output(&result, &result_of(&run_at(place)?), &prebuilt)?;
            }
        }
        self.state.holds = Some((contents.clone(), place + 1));
        Ok((result, run.output))
    }
}

/// Fails if the gate's result changed once the `prebuilt` files were removed. Its green then came from tests that the
/// work had compiled, and says nothing of the tests that were put back.
fn check_it_needs_no_prebuilt_output(
    with_it: &GateResult,
    without_it: &GateResult,
    prebuilt: &[String],
) -> Result<()> {
    let passes = |result: &GateResult| result.tests.as_ref().map(|tests| tests.passed_count);
    if without_it.ok && passes(without_it) == passes(with_it) {
        return Ok(());
    }
    Err(Error::input(format!(
        "the {} gate uses {} without building it, so the original tests could not be run; let the gate build first",
        with_it.id,
        some_of(prebuilt, 3)
    )))
}

impl Checkout for ScratchRuns<'_> {
    fn run(&mut self, contents: &Contents, place: usize) -> Result<GateResult> {
        Ok(self.run_gate(contents, place, GatePass::Recheck)?.0)
    }

    fn run_within(
        &mut self,
        contents: &Contents,
        place: usize,
        limit: Duration,
    ) -> Result<GateResult> {
        self.state.run_limit = Some(limit);
        self.run(contents, place)
    }

    fn has_time_for(&self, place: usize) -> bool {
        self.has_time_for_all(&[place])
    }
}

/// Begins the work that an audit of this tick can do while the gates run, if a green would be audited.
pub fn head_start(request: &TickRequest, prepared: &Prepared) -> HeadStart {
    let plan = request.plan;
    let (Some(repository), Some(found), Some(commit)) = (
        &plan.workspace.repository,
        &prepared.start,
        prepared.commit.id(),
    ) else {
        return HeadStart::default();
    };
    if request.gates.own.is_empty() || !plan.audits(Some(&found.start)) {
        return HeadStart::default();
    }
    // `loopdb audit` takes its baseline in the checkout. An iteration may need no checkout, and has kept copies if it does.
    let needs_a_checkout = matches!(&request.kind, TickKind::Step(label) if label == AUDIT_STEP)
        && !gate_results::has_baseline(&found.start, request.gates);
    HeadStart::begin(HeadStartTask {
        repository: repository.clone(),
        start: found.start.commit.to_string(),
        end: commit.to_owned(),
        scratch_needs: needs_a_checkout.then(|| needs_of(request)),
        git_timeout: plan.options.gates.git_timeout(),
        cancellation: plan.workspace.cancellation.clone(),
    })
}

fn needs_of(request: &TickRequest) -> ScratchNeeds {
    let plan = request.plan;
    let gates = plan.gates.own.iter();
    ScratchNeeds {
        commands: gates.map(|gate| gate.spec.run.clone()).collect(),
        also_ignored: request.own_files.left_out.clone(),
        filter_watch: FilterWatch::default(),
        // Another iteration is likely to follow, while a step such as `loopdb audit` stands alone.
        keeps_large_copies_for: (!matches!(request.kind, TickKind::Step(_)))
            .then(|| plan.workspace.store_folder.clone()),
    }
}

/// Makes the scratch checkout. While the guard lives, a git filter that stalls gets only as long as a gate does.
fn open(request: &TickRequest, repository: &Repository) -> Result<(Scratch, WatchGuard)> {
    let (plan, needs) = (request.plan, needs_of(request));
    let timeout = plan.options.gates.git_timeout();
    let guard = needs
        .filter_watch
        .turn_on(timeout, &plan.workspace.cancellation);
    let scratch = match request.head_start.take_scratch() {
        Some(early) => early.finish(repository, &needs)?,
        None => Scratch::open(repository, &needs)?,
    };
    Ok((scratch, guard))
}

/// Returns the gate with the checkout's path wherever it has the worktree's, and with no flag that turns a cache on.
fn relocated(gate: &OwnGate, scratch: &Scratch, request: &TickRequest) -> Result<OwnGate> {
    let mut gate = gate.clone();
    gate.spec.run = without_cache_flags(&scratch.relocate(&gate.spec.run));
    let (worktree, checkout) = (request.gates.root.as_path(), scratch.root());
    // A report that the command puts beside the worktree goes beside the checkout.
    let beside = worktree
        .parent()
        .zip(checkout.parent())
        .filter(|_| gate.spec.run.contains("../"));
    for pattern in &mut gate.junit {
        let moved = [(worktree, checkout)]
            .into_iter()
            .chain(beside)
            .find_map(|(from, to)| {
                let folder =
                    |path: &std::path::Path| Pattern::escape(&path.join("").to_string_lossy());
                Some(folder(to) + pattern.as_str().strip_prefix(&folder(from))?)
            });
        if let Some(moved) = moved {
            *pattern =
                Pattern::new(&moved).map_err(|cause| Error::input(format!("{moved}: {cause}")))?;
        }
    }
    Ok(gate)
}
