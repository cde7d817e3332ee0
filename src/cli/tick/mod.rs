//! One tick, from request to answer. `record` and `run` share it, so no rule has a second copy.
//!
//! The ledger is asked twice: first without the lock, so that a refusal costs no gate run and makes no store, and
//! again under it, where the answer counts.

pub mod brief_file;
pub mod capture;
pub mod gates;
mod junit;
pub mod ledger;
mod sighting;

use std::path::PathBuf;

use self::brief_file::BriefFile;
use self::gates::GatePlan;
use self::ledger::{LedgerState, Target};
use self::sighting::Commit;
use super::context::Context;
use super::terminal::warn;
use crate::host::clock;
use crate::host::paths::OwnFiles;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::formats::digest;
use crate::model::gates::evidence::{EvidenceRow, EvidenceState};
use crate::model::gates::gate::GateRun;
use crate::model::ledger::admission::{self, Admission, Attempt};
use crate::model::ledger::compose::{self, Labels, Observation, Placement};
use crate::model::ledger::decision::Status;
use crate::model::ledger::retention::{Bounds, FileNames};
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::model::ledger::usage::Usage;
use crate::model::time::{self, Time};
use crate::render::answer::Answer;
use crate::render::brief::Task;
use crate::store::record::NewTick;
use crate::store::staging::StagedFile;
use crate::store::{Store, outputs};

pub struct Request<'a> {
    pub context: &'a Context<'a>,
    pub redactor: &'a Redactor<'a>,
    pub target: &'a Target,
    pub attempt: Attempt,
    pub gates: &'a GatePlan,
    /// `--commit`.
    pub revision: Option<&'a str>,
    pub no_git: bool,
    /// The commit at which the work began, for a run that has none yet.
    pub began_at: Option<&'a str>,
    pub own_files: &'a OwnFiles,
    pub labels: Labels,
    pub usage: Option<Usage>,
    pub usage_per_call: bool,
    /// A runner's own folder, and the number it gives this tick.
    pub runner_tick: Option<(PathBuf, i64)>,
    pub base: Option<&'a Task>,
    pub out: Option<BriefFile>,
    /// The error instead, if the config cannot be read now. That costs the pass, never the tick.
    pub bounds: Result<Bounds>,
}

/// The ledger's answer to a request.
enum Ruling {
    Admitted(Admission),
    Retry(Box<Answer>),
}

pub fn record(request: &Request, mut files: Vec<StagedFile>) -> Result<Answer> {
    let context = request.context;
    clock::now()?;
    let pending = Commit::start(request)?;
    let store = context.store_if_any()?;
    let snapshot = store.as_ref().map(Store::snapshot).transpose()?;
    let standing = LedgerState::read(store.as_ref(), request.target)?;
    let commit = pending.finish()?;
    let admission = match request.rule(store.as_ref(), &standing, commit.id())? {
        Ruling::Admitted(admission) => admission,
        Ruling::Retry(answer) => return request.deliver(*answer),
    };
    let bounds = request.bounds_of_the_issue(store.as_ref(), &standing)?;
    drop(snapshot);
    // No connection stays open while gates run: they may be long, and may touch the store's files themselves.
    let store = store.filter(|_| !request.gates.runs_commands());
    standing.warn_of_changed_knobs(&request.attempt.knobs);
    let origin = standing.run().is_none().then(|| request.origin()).flatten();
    let mut sighting = commit.sight(request, standing.run());
    sighting.gates = request.gates.execute(request.redactor, admission.policy.quote_cap(), &mut files)?;
    if let Some((folder, number)) = &request.runner_tick {
        files.splice(0..0, outputs::stage_in_place(folder, *number)?);
    }

    let store = store.map_or_else(|| context.store_for_writing(), Ok)?;
    let writer = store.lock()?;
    let current = LedgerState::read(Some(&writer), request.target)?;
    let admission = match request.rule(Some(&writer), &current, commit.id())? {
        Ruling::Admitted(admission) => admission,
        Ruling::Retry(answer) => {
            drop(writer);
            return request.deliver(*answer);
        }
    };
    if current.last_commit() != standing.last_commit() {
        sighting.git = commit.facts(request, current.run());
    }
    let now = clock::now()?;
    let order = time::next_order(now, writer.highest_order()?);
    let mut run = match current.run() {
        Some(run) => run.clone(),
        None => request.begin_run(&current, &admission, (now, order), origin)?,
    };
    let session =
        sighting.usage.as_ref().and_then(|usage| usage.session_id.as_deref()).filter(|_| !request.usage_per_call);
    let past =
        current.issue.as_ref().map(|issue| writer.past(issue, &run, sighting.git.as_ref(), session)).transpose()?;
    let moment = Placement { now, order, slot: &request.attempt.slot, admission: &admission };
    let mut tick =
        compose::compose(&run, &past.unwrap_or_default(), &sighting, &moment, &|other| commit.descends_from(other));
    let brief = request.brief_after(&run, &tick, &sighting);
    files.extend(brief.as_deref().map(|brief| capture::stage_text("brief.md", brief, request.redactor)).transpose()?);
    name_files(&mut files, request.redactor);
    tick.files = files.iter().map(|file| file.facts.clone()).collect();
    tick.redactions = request.redactor.count();
    let previous_iteration = run.summary.last_iteration;
    compose::seal(&mut run, &mut tick);

    let (runner_folder, number) =
        request.runner_tick.as_ref().map(|(folder, number)| (folder.as_path(), *number)).unzip();
    let number = number.unwrap_or(current.last_tick().saturating_add(1));
    let draft = request.out.as_ref().zip(brief.as_deref()).map(|(out, brief)| out.draft(brief)).transpose()?;
    let evidence = evidence_rows(sighting.gates);
    let new = NewTick {
        run: &run,
        tick: &tick,
        number,
        previous_iteration,
        evidence: &evidence,
        files: &mut files,
        runner_folder,
    };
    writer.record(new, bounds, now)?;
    if let Some(Err(error)) = draft.map(brief_file::Draft::publish) {
        warn(&format!("the tick is recorded, but {error}; `loopdb brief` writes it again"));
    }
    let tick =
        StoredTick { row: 0, number, position: run.summary.tick_count, evidence: EvidenceState::Kept, facts: tick };
    Ok(Answer { run, tick, brief, replayed: false })
}

impl Request<'_> {
    fn rule(&self, store: Option<&Store>, standing: &LedgerState, commit: Option<&str>) -> Result<Ruling> {
        let mut taken = false;
        if let (Some(store), Some(run), &admission::TickKind::Iteration(iteration)) =
            (store, &standing.found, &self.attempt.slot)
            && let Some(stored) = store.iteration(run, iteration)?
        {
            if admission::is_retry(&stored.facts, commit, self.gates.outline(self.redactor).iter()) {
                return self.first_answer(store, run, stored).map(|answer| Ruling::Retry(Box::new(answer)));
            }
            taken = standing.run().is_some();
        }
        let admission = admission::admit(&self.attempt, standing.run(), taken)?;
        if let Some((folder, number)) = &self.runner_tick {
            let owner = store.map(|store| store.folder_owner(folder)).transpose()?.flatten();
            standing.check_runner_tick(folder, *number, owner)?;
        }
        Ok(Ruling::Admitted(admission))
    }

    fn first_answer(&self, store: &Store, run: &Run, tick: StoredTick) -> Result<Answer> {
        if self.base.is_some() {
            run.head.policy.check_has_briefs()?;
        }
        let base = self.base.filter(|_| tick.facts.status == Some(Status::Continue));
        let brief = base
            .map(|base| ledger::stored_brief(store, run, &tick, base, self.gates.reported_outputs()))
            .transpose()?;
        Ok(Answer { run: run.clone(), tick, brief, replayed: true })
    }

    fn deliver(&self, answer: Answer) -> Result<Answer> {
        if let (Some(out), Some(brief)) = (&self.out, &answer.brief) {
            out.draft(brief)?.publish()?;
        }
        Ok(answer)
    }

    /// A broken config beside the folder named now is bad input. One beside an earlier folder only fails the pass.
    fn bounds_of_the_issue(&self, store: Option<&Store>, standing: &LedgerState) -> Result<Result<Bounds>> {
        let named: Vec<PathBuf> = self.runner_tick.iter().map(|(folder, _)| folder.clone()).collect();
        self.context.bounds_for(&named, Bounds::default())?;
        let registered =
            store.zip(standing.issue.as_ref()).map(|(store, issue)| store.runner_folders(issue)).transpose()?;
        let folders = [named, registered.unwrap_or_default()].concat();
        Ok(self.bounds.clone().and_then(|bounds| self.context.bounds_for(&folders, bounds)))
    }

    fn origin(&self) -> Option<String> {
        (!self.no_git).then(|| self.context.origin()).flatten().map(|origin| self.redactor.clean(&origin))
    }

    fn begin_run(
        &self,
        standing: &LedgerState,
        admission: &Admission,
        (now, order): (Time, i64),
        repository: Option<String>,
    ) -> Result<Run> {
        let uid = self.target.uid.clone().map_or_else(clock::new_uid, Ok)?;
        let previous = standing.newest.as_ref();
        Ok(Run::begin(RunHead {
            issue: standing.issue.as_ref().map_or(&self.target.issue, |issue| &issue.key).clone(),
            run_id: self.target.label.clone().unwrap_or_else(|| uid.clone()),
            uid,
            order,
            started_at: Some(time::stamp(now)),
            repository,
            policy: admission.policy.clone(),
            knobs: Some(self.attempt.knobs.fingerprint()),
            gate_plan: self.gates.fingerprint.clone(),
            previous_uid: previous.map(|run| run.head.uid.clone()),
            previous_digest: previous.map(|run| run.summary.digest),
            record_sha256: None,
            record_implementer: None,
            record_pull_request: None,
            start_sha256: None,
            digest_version: digest::VERSION,
        }))
    }

    fn brief_after(&self, run: &Run, tick: &Tick, sighting: &Observation) -> Option<String> {
        let base = self.base.filter(|_| tick.status == Some(Status::Continue))?;
        let outputs: Vec<&[String]> = sighting.gates.iter().map(|gate| gate.output.as_slice()).collect();
        Some(base.next(&run.head.policy, tick, Some(&outputs), tick.title.as_deref().or(run.summary.title.as_deref())))
    }
}

/// A runner's files keep their names; loopdb's own get plain ones that differ.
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

fn evidence_rows(gates: Vec<GateRun>) -> Vec<EvidenceRow> {
    let (mut output, mut tests) = (Vec::new(), Vec::new());
    for (gate, run) in gates.into_iter().enumerate() {
        output.extend(run.output.into_iter().map(|text| EvidenceRow::Output { gate, text }));
        tests.extend(run.tests.into_iter().map(|case| EvidenceRow::Test { gate, case }));
    }
    output.append(&mut tests);
    output
}

/// keel scripts pass `--root .` while the gates ran in a linked worktree, whose commit is not this one.
pub fn check_root(context: &Context, has_root: bool, names_a_commit: bool) -> Result<()> {
    let is_ambiguous = has_root && !names_a_commit && context.flags.directory.is_none();
    if is_ambiguous && context.repository.as_ref().is_some_and(|repository| repository.has_linked_worktrees()) {
        return Err(Error::input("--root does not say which of this repository's worktrees the gates ran in")
            .hint("add -C WORKTREE, or name the commit with --commit"));
    }
    Ok(())
}
