//! A second look at a tick's red gates, before they send the agent back.
//!
//! Where the options ask for it, each red gate is compared with the start. A gate that fails only in tests that already
//! failed there may stop blocking. A gate that fails in tests that passed there may be run once more, in case they are
//! flaky. Under the hook, a linter's complaints are compared too.

use std::collections::BTreeMap;

use super::hidden_files::hidden_by_the_work;
use super::scratch_runs::{ScratchRuns, ScratchState};
use super::{baseline, old_complaints};
use crate::audit::case::Contents;
use crate::audit::findings::AuditFindings;
use crate::engine::gates::{gate_results, known_results};
use crate::engine::start::stored::RunStart;
use crate::engine::tick::observe::{self, Observed};
use crate::engine::tick::prepare::Prepared;
use crate::engine::tick::request::TickRequest;
use crate::engine::tick::worktree_watch::WorktreeWatch;
use crate::host::git_tree;
use crate::model::audit::gate_result::{GateResult, NamedTest};
use crate::model::audit::old_failures::{OldFailurePolicy, OldFailures};
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::gates::gate::{Gate, GatePass, GateRun};
use crate::model::ledger::activity::LoopPhase;
use crate::model::text::some_of;

/// A blocking gate that loopdb ran, and whose output names failing tests or files that do not load.
struct RedGate {
    /// Its index among the gates of the plan.
    place: usize,
    now: GateResult,
    at_start: GateResult,
}

/// Compares the red gates with the start, and updates `observed`: a gate may stop blocking, or be replaced by its
/// second run.
///
/// If a baseline has to be taken, it is added to the start in `prepared`. If that fails, the gates stay red.
pub fn look_again(
    request: &TickRequest,
    prepared: &mut Prepared,
    observed: &mut Observed,
) -> Result<()> {
    let options = &request.plan.options.audit;
    let policy = options.old_failure_policy();
    if policy == OldFailurePolicy::Block && !options.reruns_new_failures {
        return Ok(());
    }
    let runs = &observed.observation.gates;
    let results: Vec<GateResult> = (request.gates.own.iter().zip(runs))
        .map(|(gate, run)| gate_results::of(gate, run, &request.gates.root))
        .collect();
    let mut red_gates = compare_with_the_start(request, prepared, runs, &results)?;
    if options.noted_start.is_some() {
        observed.old_failures = old_complaints_of_linters(request, prepared, runs, &results)?;
    }
    let unchanged_linters = observed.old_failures.values();
    let compared = red_gates.len() + unchanged_linters.filter(|it| it.are_all_that_shows).count();
    let are_all_compared = runs.iter().filter(|run| run.gate.blocking()).count() == compared;
    if options.reruns_new_failures && are_all_compared {
        rerun_if_they_may_be_flaky(request, prepared, observed, &mut red_gates)?;
    }

    for red in red_gates {
        let Some(old) = OldFailures::of(&red.now, &red.at_start) else {
            continue;
        };
        if policy.allows(&old) {
            observed.observation.gates[red.place]
                .gate
                .allow_old_failures();
        } else if red.stopped_at_an_old_failure(&old) {
            request.plan.workspace.warn(&format!(
                "the gate {} still blocks: it stopped at a test that already failed before this work, so it may hide new \
                 failures. Tell its runner to go on after a failure",
                old.gate
            ));
        }
        observed.old_failures.insert(red.place, old);
    }
    Ok(())
}

/// Pairs each red gate that names its failures with its result at the start.
fn compare_with_the_start(
    request: &TickRequest,
    prepared: &mut Prepared,
    runs: &[GateRun],
    results: &[GateResult],
) -> Result<Vec<RedGate>> {
    let (workspace, own) = (request.plan.workspace, &request.gates.own);
    let names_a_failure =
        |place: &usize| runs[*place].gate.blocking() && results[*place].names_a_failure();
    let places: Vec<usize> = (0..results.len()).filter(names_a_failure).collect();
    if places.is_empty() {
        return Ok(Vec::new());
    }

    let commit = prepared.commit.inspected().and(prepared.commit.id());
    let Some((found, commit)) = prepared.start.as_mut().zip(commit) else {
        workspace.warn(
            "old failures cannot be told from new ones, since there is no earlier commit to compare with. Give --base REV, or begin with `loopdb start`",
        );
        return Ok(Vec::new());
    };
    let quote_cap = prepared.admission.policy.quote_cap();
    take_a_missing_baseline(request, found, commit, results, quote_cap)
        .or_else(|error| warn_of_no_comparison(request, error))?;
    let compared = |place: usize| {
        Some(RedGate {
            place,
            now: results[place].clone(),
            at_start: gate_results::at_start(&found.start, &own[place])?.clone(),
        })
    };
    Ok(places.into_iter().filter_map(compared).collect())
}

/// Finds the old complaints of each red linter or the like, by the gate's index.
///
/// If the start has no baseline, only the linter is run there. The person need not wait for the whole test suite.
fn old_complaints_of_linters(
    request: &TickRequest,
    prepared: &Prepared,
    runs: &[GateRun],
    results: &[GateResult],
) -> Result<BTreeMap<usize, OldFailures>> {
    let (own, root) = (&request.gates.own, &request.gates.root);
    let is_a_red_linter =
        |&it: &usize| old_complaints::can_be_compared(&own[it], &runs[it], &results[it], root);
    let linters: Vec<usize> = (0..results.len()).filter(is_a_red_linter).collect();
    let mut old = BTreeMap::new();
    let Some((RunStart { start, .. }, judged)) =
        prepared.start.as_ref().zip(prepared.commit.inspected())
    else {
        return Ok(old);
    };
    let (workspace, git) = (request.plan.workspace, &judged.repository.git);
    if linters.is_empty()
        || known_results::baseline_of(workspace, request.gates, git, &start.commit).is_some()
    {
        return Ok(old);
    }

    let quote_cap = prepared.admission.policy.quote_cap();
    let compare_each = |checkout: &mut ScratchRuns| {
        for place in linters {
            let at_start = match gate_results::at_start(start, &own[place]) {
                Some(known) => known.clone(),
                None => run_at_the_start(checkout, place)?,
            };
            if let Some(found) = old_complaints::find(&results[place], &at_start) {
                old.insert(place, found);
            }
        }
        Ok(())
    };
    with_a_checkout(
        request,
        start,
        &judged.commit,
        results,
        quote_cap,
        compare_each,
    )
    .or_else(|error| warn_of_no_comparison(request, error))?;
    Ok(old)
}

/// A failure to run the gates at the start only leaves them red. An interruption is passed on.
fn warn_of_no_comparison(request: &TickRequest, error: Error) -> Result<()> {
    if error.is_interruption() {
        return Err(error);
    }
    request.plan.workspace.warn(&format!(
        "old failures cannot be told from new ones, since the gates could not be run on the code before this work: {error}"
    ));
    Ok(())
}

/// Runs the gates on the start, unless it has a baseline already. `results` are those of the tick.
fn take_a_missing_baseline(
    request: &TickRequest,
    found: &mut RunStart,
    commit: &str,
    results: &[GateResult],
    quote_cap: usize,
) -> Result<()> {
    if gate_results::has_baseline(&found.start, request.gates) {
        return Ok(());
    }
    let start = found.start.clone();
    with_a_checkout(request, &start, commit, results, quote_cap, |checkout| {
        let places: Vec<usize> = (0..results.len())
            .filter(|&it| results[it].blocks)
            .collect();
        baseline::add_to(found, &places, checkout, || true)?;

        // A start that is red by chance, as for a busy port, would excuse whatever the work breaks. So its failures must
        // come twice, unless they are known from other ticks.
        let policy = request.plan.options.audit.old_failure_policy();
        let taken = found.start.baseline.iter_mut().filter(|it| it.in_scratch);
        let taken = taken.flat_map(|baseline| &mut baseline.gates);
        for (at_start, &place) in taken.zip(&places) {
            let old = OldFailures::of(&results[place], at_start);
            if old.is_some_and(|old| old.explain_the_red && !policy.names_all_of(&old)) {
                let again = run_at_the_start(checkout, place)?;
                *at_start = at_start.repeated_in(&again).unwrap_or(again);
            }
        }
        Ok(())
    })
}

fn run_at_the_start(checkout: &mut ScratchRuns, place: usize) -> Result<GateResult> {
    let start = Contents::Start(Vec::new());
    Ok(checkout.run_gate(&start, place, GatePass::Baseline)?.0)
}

/// Gives `run_gates` a scratch checkout for the `start` of the work in `commit`. It is only made once a gate runs there.
fn with_a_checkout(
    request: &TickRequest,
    start: &Start,
    commit: &str,
    results: &[GateResult],
    quote_cap: usize,
    run_gates: impl FnOnce(&mut ScratchRuns) -> Result<()>,
) -> Result<()> {
    let workspace = request.plan.workspace;
    let Some(repository) = &workspace.repository else {
        return Ok(());
    };
    workspace.activity.enter(LoopPhase::Audit);
    let mut changed = git_tree::changed_paths(&repository.git, &start.commit, commit)?;
    // The audit reports these findings, if the tick gets one.
    let unreported = &mut AuditFindings::default();
    let hidden = hidden_by_the_work(request, repository, start, &mut changed, unreported)?;
    run_gates(&mut ScratchRuns {
        request,
        repository,
        start: &start.commit,
        end: commit,
        leave_out: &hidden.paths,
        results,
        allowed_failures: &BTreeMap::new(),
        quote_cap,
        state: ScratchState::default(),
    })
}

/// Runs the red gates once more, and takes the second result if the new failures are gone. A run costs the person time,
/// so it is only made if it could clear the tick of every new failure.
fn rerun_if_they_may_be_flaky(
    request: &TickRequest,
    prepared: &Prepared,
    observed: &mut Observed,
    red_gates: &mut [RedGate],
) -> Result<()> {
    let last_gates = gates_of_the_last_iteration(request, prepared)?;
    if !red_gates.iter().all(|red| red.may_be_flaky(&last_gates)) {
        return Ok(());
    }
    for red in red_gates {
        let new_failures: Vec<String> = red.new_failures().map(NamedTest::to_string).collect();
        if new_failures.is_empty() {
            continue;
        }
        let gate = &request.gates.own[red.place];
        let mut watch = WorktreeWatch::begin(request, &prepared.commit);
        let run = observe::gate_runner(request, prepared).run(gate, &mut observed.files)?;
        watch.look_again();
        let again = gate_results::of(gate, &run, &request.gates.root);
        let has_only_old_failures =
            OldFailures::of(&again, &red.at_start).is_some_and(|old| old.explain_the_red);
        // A gate that edited the work has not judged the commit.
        let is_cleared =
            (!again.is_red() || has_only_old_failures) && watch.finish().edited_by_gates.is_empty();
        if !is_cleared {
            return Ok(());
        }
        let detail = format!(
            "{} failed once in {}, and passed when it was run again",
            some_of(new_failures, 3),
            again.id
        );
        observed.notes.push(Reason::note(ReasonKind::Flaky, detail));
        observed.observation.gates[red.place] = run;
        red.now = again;
    }
    Ok(())
}

fn gates_of_the_last_iteration(request: &TickRequest, prepared: &Prepared) -> Result<Vec<Gate>> {
    let Some(run) = prepared.state.run() else {
        return Ok(Vec::new());
    };
    let Some(store) = request.plan.open_store()? else {
        return Ok(Vec::new());
    };
    let last = store.iteration(run, run.summary.last_iteration)?;
    Ok(last.map(|tick| tick.facts.gates).unwrap_or_default())
}

impl RedGate {
    fn new_failures(&self) -> impl Iterator<Item = &NamedTest> {
        let failed = self.now.failed_tests().iter();
        failed.filter(|test| !self.at_start.has_failed_before(test))
    }

    /// Whether each new failure is the first one of a test that passed at the start.
    fn may_be_flaky(&self, last_gates: &[Gate]) -> bool {
        let failed_last_time = |test: &NamedTest| {
            let same_gates = last_gates.iter().filter(|gate| gate.id == self.now.id);
            same_gates
                .flat_map(Gate::failing_tests)
                .any(|failed| failed.identity() == test.id)
        };
        // A build error, or a name that is missing, comes back every time.
        self.now.load_errors().is_empty()
            && !self.now.timed_out
            && self.new_failures().all(|test| {
                !test.misses_a_name
                    && self.at_start.may_have_passed(test)
                    && !failed_last_time(test)
            })
    }

    fn stopped_at_an_old_failure(&self, old: &OldFailures) -> bool {
        let tests = self.now.tests.as_ref();
        self.now.load_errors().is_empty()
            && tests
                .is_some_and(|tests| tests.stopped_early && tests.failed.len() == old.tests.len())
    }
}
