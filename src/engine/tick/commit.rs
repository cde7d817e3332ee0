//! The last step of a tick: under the lock, it joins its run in one transaction.

use std::borrow::Cow;

use super::observe::Observed;
use super::prepare::Prepared;
use super::redaction_drift;
use super::request::{LedgerReply, TickRequest};
use crate::engine::brief::iterations_before;
use crate::engine::capture;
use crate::engine::ledger_state::LedgerState;
use crate::engine::open_reasons;
use crate::engine::reviewer_words;
use crate::engine::tick::audit::verdict::{self, VerdictContext};
use crate::host::clock;
use crate::input::redact::Redactor;
use crate::model::audit::acceptance::gate_for_a_blocked_agent;
use crate::model::audit::conclusion::Examined;
use crate::model::audit::standing;
use crate::model::error::Result;
use crate::model::findings::private_text::PRIVATE_REVIEWER_LOG;
use crate::model::gates::evidence::{EvidenceRow, EvidenceState};
use crate::model::gates::gate::GateRun;
use crate::model::ledger::compose::{self, Observation, Placement};
use crate::model::ledger::decision::Status;
use crate::model::ledger::past::Past;
use crate::model::ledger::private_details::PrivateDetails;
use crate::model::ledger::retention::FileNames;
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::model::ledger::way_out;
use crate::model::time;
use crate::render::answer::Answer;
use crate::render::brief::{GateOutput, Printed, RedTick};
use crate::render::phrases;
use crate::store::Store;
use crate::store::record::NewTick;
use crate::store::staging::StagedFile;

/// Makes the tick from what was observed and audited, gives it its verdict, and writes it to the store.
pub fn commit(
    request: &TickRequest,
    prepared: Prepared,
    observed: Observed,
    mut examined: Examined,
) -> Result<Answer> {
    let (workspace, redactor) = (request.plan.workspace, request.redactor);
    let Observed {
        mut observation,
        mut files,
        mut patch,
        origin,
        old_failures,
        ..
    } = observed;
    workspace.cancellation.check()?;
    let store = prepared
        .store
        .map_or_else(|| workspace.store_for_writing(), Ok)?;
    let writer = store.lock()?;

    // Another process may have added to the run since the tick was prepared.
    let state = LedgerState::read(Some(&writer), &request.plan.target)?;
    let admission = match request.ask_the_ledger(Some(&writer), &state, prepared.commit.id())? {
        LedgerReply::Admitted(admission) => admission,
        LedgerReply::AlreadyRecorded(answer) => {
            drop(writer);
            return request.answer_again(*answer);
        }
    };
    if state.last_commit() != prepared.state.last_commit() {
        (observation.git, patch) = prepared
            .commit
            .facts(request, state.run(), prepared.start.as_ref())
            .unzip();
    }

    let now = clock::now()?;
    let order = time::next_order(now, writer.highest_order()?);
    let placement = Placement {
        now,
        order,
        kind: &request.kind,
        admission: &admission,
    };
    // A start that the run does not hold yet goes with its head if the run is new, and else with this tick.
    let new_start = prepared
        .start
        .as_ref()
        .filter(|found| !found.is_stored || state.run().is_none());
    let new_start = new_start.map(|found| (found.start.to_record(&found.output), &found.output));
    let start_sha256 = new_start.as_ref().map(|(record, _)| record.sha256());
    let mut run = match state.run() {
        Some(run) => run.clone(),
        None => Run::begin(RunHead {
            knobs: Some(request.plan.config.knobs.fingerprint()),
            gate_plan: request.gates.fingerprint.clone(),
            start_sha256,
            ..state.head_of_a_new_run(
                &request.plan.target,
                admission.policy.clone(),
                now,
                order,
                origin,
            )?
        }),
    };
    add_to_the_earlier_patch(&writer, &run, &mut observation)?;
    let mut past = past(&writer, &state, &run, &observation)?;
    let run_so_far = redaction_drift::align_runs(
        &run,
        &mut past.unfinished_runs,
        &observation.gates,
        redactor,
    );
    let descends = |other: &str| prepared.commit.descends_from(other);
    let make_tick =
        |seen: &Observation| compose::compose(&run_so_far, &past, seen, &placement, &descends);
    let mut tick = make_tick(&observation);
    let context = VerdictContext {
        store: &writer,
        state: &state,
        run: &run_so_far,
        unfinished_runs: &past.unfinished_runs,
        start: prepared.start.as_ref().map(|found| &found.start),
    };
    let still_open = std::mem::take(&mut examined.still_open);
    verdict::give(request, &context, &mut tick, examined)?;
    let blocked = reason_for_being_blocked(request, &observation.gates);
    let audit_of_a_blocked_agent = tick.audit().filter(|_| blocked.is_some());
    let audits_gate = match audit_of_a_blocked_agent.and_then(|it| gate_for_a_blocked_agent(&it)) {
        Some(gate) => Some(gate),
        None => verdict::gate_for(request, &context, &tick)?,
    };
    if let Some(gate) = audits_gate
        && let Some(audit) = tick.audit().map(Cow::into_owned)
    {
        // Only gates decide a status. So the verdict is added as a gate, and the tick is made again.
        observation.gates.push(gate);
        tick = make_tick(&observation);
        tick.keep_audit(audit);
    }
    // What an agent says cannot spoil a green that it has earned.
    tick.blocked = blocked.filter(|_| !tick.gates_ok());
    tick.start_sha256 = start_sha256.filter(|_| state.run().is_some());
    let runner_tick = request.runner_tick.as_ref();
    let number = runner_tick.map_or(state.last_tick().saturating_add(1), |runner| runner.number);
    let brief = next_brief(request, &writer, &run, &tick, number, &observation)?;
    if let Some(brief) = &brief {
        files.push(capture::stage_text("brief.md", brief, redactor));
    }
    let previous_iteration = run.summary.last_iteration;
    let judged_uncommitted_work = prepared
        .commit
        .inspected()
        .is_some_and(|it| it.is_snapshot())
        || prepared
            .start
            .as_ref()
            .is_some_and(|found| found.start.is_snapshot());
    let open = standing::joined(standing::own_reasons(&tick), still_open);
    let open = open_reasons::with_acceptances(&writer, open, tick.tree(), request.trust())?;
    // A reviewer may quote the session's prompts, which are as private as uncommitted work.
    let may_quote_prompts = files
        .iter()
        .any(|file| file.facts.name == PRIVATE_REVIEWER_LOG)
        && request.plan.options.audit.session_prompts.is_some();
    let has_private_quotes = judged_uncommitted_work || may_quote_prompts;
    if has_private_quotes {
        files.extend(reviewer_words::stage(&tick, redactor));
    }
    name_files(&mut files, redactor);
    tick.files = files.iter().map(|file| file.facts.clone()).collect();
    tick.redactions = redactor.count();
    let private_details = PrivateDetails::take_from(&mut tick, has_private_quotes);
    compose::seal(&mut run, &mut tick);

    let accepted = writer.accepted_reasons_of(&tick)?;

    let draft = request
        .brief_file
        .zip(brief.as_deref())
        .map(|(file, brief)| file.draft(brief))
        .transpose()?;
    let new_tick = NewTick {
        run: &run,
        tick: &tick,
        number,
        previous_iteration,
        evidence: &evidence_rows(observation.gates, patch),
        files: &mut files,
        runner_folder: runner_tick.map(|runner| runner.folder.as_path()),
        start: new_start.as_ref().map(|(record, output)| (record, *output)),
    };
    writer.record(new_tick, prepared.bounds, now)?;
    tracing::debug!(
        tick = number,
        run = run.head.uid,
        status = run.status_word(),
        "recorded"
    );
    if let Some(draft) = draft
        && let Err(error) = draft.publish()
    {
        workspace.warn(&format!(
            "the iteration is recorded, but {error}; run `loopdb brief` to write it again"
        ));
    }
    private_details.put_back(&mut tick);
    let tick = StoredTick {
        row: None,
        number,
        position: run.summary.tick_count,
        evidence: EvidenceState::Kept,
        facts: tick,
        accepted,
    };
    Ok(Answer {
        run,
        tick,
        brief,
        replayed: false,
        open,
        old_failures: old_failures.into_values().collect(),
        acceptance: request.plan.options.audit.acceptance.clone(),
        gates: request.gates.source(),
    })
}

/// Gives the reason in the `BLOCKED:` line that ends the agent's final message, unless that only repeats what a gate
/// prints.
fn reason_for_being_blocked(request: &TickRequest, gates: &[GateRun]) -> Option<String> {
    let message = request.redactor.uncounted().clean(request.final_message?);
    let printed = gates
        .iter()
        .flat_map(|run| run.output.iter().chain(&run.log_tail));
    way_out::blocked_reason(&message, printed.map(String::as_str))
}

/// Extends the ids of the run's and the issue's whole change, by which `why` finds a squashed commit.
fn add_to_the_earlier_patch(store: &Store, run: &Run, seen: &mut Observation) -> Result<()> {
    if let Some(commit) = &seen.commit
        && let Some(patch) = seen.git.as_mut().and_then(|git| git.patch.as_mut())
        && let Some(earlier) = store.earlier_patch(run)?
    {
        patch.go_on_from(&earlier, commit);
    }
    Ok(())
}

/// Reads what the issue's earlier ticks mean for this one, such as the runs that were left unfinished.
pub(super) fn past(
    store: &Store,
    state: &LedgerState,
    run: &Run,
    seen: &Observation,
) -> Result<Past> {
    let Some(issue) = &state.issue else {
        return Ok(Past::default());
    };
    store.past(issue, run, seen.git.as_ref(), seen.usage.as_ref())
}

/// Words the brief for the next iteration, if the caller gave a task and the loop goes on.
fn next_brief(
    request: &TickRequest,
    store: &Store,
    run: &Run,
    tick: &Tick,
    number: i64,
    seen: &Observation,
) -> Result<Option<String>> {
    let Some(task) = request
        .task
        .filter(|_| tick.status == Some(Status::Continue))
    else {
        return Ok(None);
    };
    let outputs = seen
        .gates
        .iter()
        .map(|gate| GateOutput {
            parts: &gate.output,
            tests: &gate.tests,
        })
        .collect();
    let printed = Printed {
        outputs: Some(outputs),
        show_command: phrases::show_tick(run, number),
    };
    let red = RedTick {
        tick,
        printed,
        earlier_iterations: iterations_before(store, run, tick)?,
    };
    Ok(Some(task.next(
        &run.head.policy,
        &red,
        tick.title.as_deref().or(run.summary.title.as_deref()),
    )))
}

/// Gives each of loopdb's own files a plain and unique name. The files of an outside runner keep theirs.
fn name_files(files: &mut [StagedFile], redactor: &Redactor) {
    let mut names = FileNames::default();
    for file in files {
        if file.is_in_place() {
            names.reserve(&file.facts.name);
        } else {
            file.facts.name = names.claim(&redactor.clean(&file.facts.name));
        }
    }
}

fn evidence_rows(gates: Vec<GateRun>, patch: Option<String>) -> Vec<EvidenceRow> {
    let (mut output, mut tests) = (Vec::new(), Vec::new());
    for (gate, run) in gates.into_iter().enumerate() {
        output.extend(
            run.output
                .into_iter()
                .map(|text| EvidenceRow::Output { gate, text }),
        );
        tests.extend(
            run.tests
                .into_iter()
                .map(|case| EvidenceRow::Test { gate, case }),
        );
    }
    let patch = patch
        .filter(|text| !text.is_empty())
        .map(|text| EvidenceRow::Patch { text });
    output.into_iter().chain(tests).chain(patch).collect()
}
