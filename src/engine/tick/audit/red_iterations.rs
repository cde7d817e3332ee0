//! The earlier iterations of the work in which tests failed, for the rule `red-test-dropped`.

use std::collections::BTreeSet;

use crate::audit::change::Change;
use crate::audit::findings::AuditFindings;
use crate::audit::rules::red_test_dropped::{self, RedIteration};
use crate::ecosystem::setup::failure_signs;
use crate::engine::ledger_state::LedgerState;
use crate::engine::tick::request::TickRequest;
use crate::host::git::Git;
use crate::host::git_tree::{self, GitTree};
use crate::model::audit::gate_result::NamedTest;
use crate::model::audit::start::Start;
use crate::model::error::Result;
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::{Mark, MarkedTest};
use crate::model::gates::test_id::TestId;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::store::Store;

/// At most this many iterations of each run are read, the newest first.
const MAX_ITERATIONS_READ: usize = 100;
/// At most this many earlier runs are read, if this one took over their start.
const MAX_EARLIER_RUNS: usize = 8;

/// An iteration in which some tests failed that have not failed since.
pub struct LastFailures {
    number: i64,
    commit: String,
    was_uncommitted: bool,
    is_of_an_earlier_run: bool,
    /// The commit of the following iteration, or `None` if the tick that is being audited came next.
    next_commit: Option<String>,
    failed: Vec<NamedTest>,
}

/// Lists the iterations in which tests failed, the newest first. `loopdb audit --base` trusts nothing that is stored,
/// so it gets none.
pub fn read(
    request: &TickRequest,
    state: &LedgerState,
    start: &Start,
) -> Result<Vec<LastFailures>> {
    if request.plan.options.audit.merge_base.is_some() {
        return Ok(Vec::new());
    }
    let has_a_past =
        state.run().is_some_and(|run| run.summary.tick_count > 0) || start.inherited_from.is_some();
    if !has_a_past {
        return Ok(Vec::new());
    }
    let Some(store) = request.plan.workspace.store_if_any()? else {
        return Ok(Vec::new());
    };
    // A test is listed only for its last failure, and not at all if it was red at the start.
    let baselines = start.baseline.iter().flat_map(|baseline| &baseline.gates);
    let mut seen: BTreeSet<TestId> = baselines
        .flat_map(|gate| gate.failed_tests())
        .map(|test| test.id)
        .collect();
    let (mut found, mut next_commit) = (Vec::new(), None);
    for run in runs_of_the_work(&store, state, start)? {
        for tick in store
            .iterations_below(&run, i64::MAX, MAX_ITERATIONS_READ)?
            .iter()
            .rev()
        {
            let (Some(number), Some(commit)) = (tick.iteration, tick.commit.as_deref()) else {
                continue;
            };
            let mut failed = failed_tests(tick);
            failed.retain(|test| seen.insert(test.id));
            if !failed.is_empty() {
                note_missing_names(&mut failed, &store, &run, number)?;
                found.push(LastFailures {
                    number,
                    commit: commit.to_owned(),
                    was_uncommitted: tick.git.as_ref().is_some_and(|git| git.dirty == Some(true)),
                    is_of_an_earlier_run: state
                        .run()
                        .is_none_or(|own| own.head.uid != run.head.uid),
                    next_commit: next_commit.clone(),
                    failed,
                });
            }
            next_commit = Some(commit.to_owned());
        }
    }
    Ok(found)
}

/// This run, and those before it that did not finish the work that it took over. The newest comes first.
fn runs_of_the_work(store: &Store, state: &LedgerState, start: &Start) -> Result<Vec<Run>> {
    let is_unfinished = |run: &Run| start.inherited_from.is_some() && !run.is_done();
    let newest = state
        .run()
        .or(state.newest.as_ref().filter(|run| is_unfinished(run)));
    let (Some(issue), Some(newest)) = (&state.issue, newest) else {
        return Ok(Vec::new());
    };
    let mut runs = vec![newest.clone()];
    runs.extend(store.runs_before(issue, newest, MAX_EARLIER_RUNS, is_unfinished)?);
    Ok(runs)
}

fn failed_tests(tick: &Tick) -> Vec<NamedTest> {
    let named = |test: &MarkedTest| NamedTest {
        id: TestId::new(&test.name, test.suite.as_deref(), test.variant.as_deref()),
        name: test.name.clone(),
        suite: test.suite.clone(),
        misses_a_name: false,
    };
    let failing = tick
        .gates
        .iter()
        .filter(|gate| gate.enforced())
        .flat_map(Gate::failing_tests);
    failing
        .filter(|test| test.mark != Mark::LoadError)
        .map(named)
        .collect()
}

/// Notes which tests failed for a function or type that did not exist. The tick's evidence says so, unless it has been
/// pruned.
fn note_missing_names(
    failed: &mut [NamedTest],
    store: &Store,
    run: &Run,
    iteration: i64,
) -> Result<()> {
    let Some(tick) = store.iteration(run, iteration)? else {
        return Ok(());
    };
    let (evidence, signs) = (store.evidence(&tick)?.unwrap_or_default(), failure_signs());
    for case in evidence.iter().flat_map(|gate| &gate.failed_tests) {
        let known = NamedTest::of(case, &signs);
        if let Some(test) = failed.iter_mut().find(|test| test.id == known.id) {
            *test = known;
        }
    }
    Ok(())
}

/// Checks what became of the failing tests of each iteration in the final `commit`, which is the end of `work`.
pub fn examine(
    iterations: &[LastFailures],
    git: &Git,
    work: &Change,
    commit: &str,
    findings: &mut AuditFindings,
) -> Result<()> {
    for iteration in iterations.iter().filter(|_| !work.paths.is_empty()) {
        // A snapshot or an amended commit may have been collected since.
        let Ok(then) = GitTree::open(git, &iteration.commit) else {
            findings.add_gap(format!(
                "tests failed in iteration {}, and git no longer has its commit, so it is not known what became of them",
                iteration.number
            ));
            continue;
        };
        let paths = git_tree::changed_paths(git, &iteration.commit, commit)?;
        let since = &work.between(&then, work.end, &paths);
        let next = iteration.next_commit.as_deref().and_then(|next| {
            let paths = git_tree::changed_paths(git, &iteration.commit, next).ok()?;
            Some((GitTree::open(git, next).ok()?, paths))
        });
        let next_step = next
            .as_ref()
            .map(|(tree, paths)| work.between(&then, tree, paths));
        let red = RedIteration {
            number: iteration.number,
            failed: &iteration.failed,
            was_uncommitted: iteration.was_uncommitted,
            is_of_an_earlier_run: iteration.is_of_an_earlier_run,
            next_step: next_step.as_ref().unwrap_or(since),
            since,
        };
        red_test_dropped::check(work, &red, findings);
    }
    Ok(())
}
