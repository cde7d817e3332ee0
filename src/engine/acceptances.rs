//! Recording that a person has accepted reasons. Both `accept` and `audit --accepted-by` use this.

use super::labels::clean_name;
use super::ledger_state::{LedgerState, RunTarget};
use super::workspace::Workspace;
use crate::host::clock;
use crate::input::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::findings::open::OpenReason;
use crate::model::findings::private_text::public_form;
use crate::model::ledger::accepted_reason::{AcceptedReason, StoredAcceptance};
use crate::model::ledger::compose;
use crate::model::ledger::policy::Policy;
use crate::model::ledger::retention::Bounds;
use crate::model::ledger::run::Run;
use crate::model::{text, time};
use crate::store::record::NewTick;

/// The longest explanation that is taken. There is a limit because the ledger is never pruned.
const MAX_WHY_CHARS: usize = 2000;

/// The environment variables that show that a gate or an agent started this command, each with the
/// name of the program that sets it.
const AGENT_VARIABLES: [(&str, &str); 6] = [
    ("LOOPDB_PASS", "a gate"),
    ("LOOPDB_ITERATION", "the agent of `loopdb run`"),
    ("CLAUDECODE", "claude"),
    ("CODEX_THREAD_ID", "codex"),
    ("GEMINI_CLI", "gemini"),
    ("OPENCODE", "opencode"),
];

pub struct NewAcceptance<'a> {
    /// The key of the issue under which the acceptance is recorded.
    pub issue: &'a str,
    /// The tree in which the reasons are open.
    pub tree: Option<&'a str>,
    /// The step's label. An `accept` step holds for every tree, and an `approve` step only for
    /// `tree`.
    pub step: &'static str,
    pub by: &'a str,
    /// Each reason, with the person's explanation for accepting it.
    pub reasons: &'a [(&'a OpenReason, &'a str)],
}

/// Fails if a gate or an agent started this command. That stops an agent that is trying to be
/// helpful, but not one that unsets the variables on purpose.
pub fn refuse_an_agent() -> Result<()> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match AGENT_VARIABLES.iter().find(|(name, _)| is_set(name)) {
        Some((_, whose)) => Err(Error::refused(format!(
            "only a person can accept a reason, and this command was started by {whose}"
        ))
        .hint("leave the reason open; a person can read and accept it in a terminal of their own")),
        None => Ok(()),
    }
}

/// Fails if the explanation is blank or too long.
pub fn check_why(why: &str) -> Result<()> {
    if text::is_blank(why) {
        return Err(Error::input("the explanation is blank")
            .hint("say in a sentence why the change is right"));
    }
    if text::trim(why).chars().count() > MAX_WHY_CHARS {
        return Err(Error::input(format!(
            "the explanation is longer than {MAX_WHY_CHARS} characters"
        ))
        .hint("shorten it, or link to the discussion"));
    }
    Ok(())
}

/// Fails if the name is blank.
pub fn check_name(by: &str) -> Result<()> {
    if text::is_blank(by) {
        return Err(Error::input("the name of the person who accepts is blank")
            .hint("give the name of the person who read the changes"));
    }
    Ok(())
}

/// Records one step that accepts all the reasons, and returns them as they were stored. If there is
/// no reason, it records nothing.
pub fn record(workspace: &Workspace, new: &NewAcceptance) -> Result<Vec<StoredAcceptance>> {
    check_name(new.by)?;
    new.reasons.iter().try_for_each(|(_, why)| check_why(why))?;
    if new.reasons.is_empty() {
        return Ok(Vec::new());
    }
    let config = workspace.config()?;
    let redactor = Redactor::new(&config.redaction);
    let by = clean_name(&redactor, new.by);
    let as_stored = |(open, why): &(&OpenReason, &str)| {
        let (path, line) = open.reason.path_and_line().unzip();
        AcceptedReason {
            finding_id: open.id.clone(),
            kind: open.reason.kind,
            detail: redactor.clean(&public_form(&open.reason.detail)),
            path: path.map(|path| redactor.clean(path)),
            line: line.and_then(|line| i64::try_from(line).ok()),
            tree: new.tree.map(str::to_owned),
            by: by.clone(),
            why: text::trim(&redactor.clean(why)).to_owned(),
        }
    };
    let reasons: Vec<AcceptedReason> = new.reasons.iter().map(as_stored).collect();
    let origin = workspace.origin().map(|origin| redactor.clean(&origin));

    let store = workspace.store_for_writing()?;
    let writer = store.lock()?;
    let now = clock::now()?;
    let order = time::next_order(now, writer.highest_order()?);
    let target = RunTarget {
        issue: new.issue.to_owned(),
        label: None,
        new_run: true,
        uid: None,
    };
    // The step gets a run of its own that links to no earlier run. So it can be pushed and verified
    // without the runs that did the work.
    let mut state = LedgerState::default();
    state.issue = writer.issue(new.issue)?;
    let policy = Policy::of_an_acceptance();
    let mut run = Run::begin(state.head_of_a_new_run(&target, policy, now, order, origin)?);
    let mut step = compose::accept_step(now, order, reasons);
    step.step = Some(new.step.to_owned());
    step.redactions = redactor.count();
    compose::seal(&mut run, &mut step);

    let number = state.last_tick().saturating_add(1);
    let new_tick = NewTick {
        run: &run,
        tick: &step,
        number,
        previous_iteration: 0,
        evidence: &[],
        files: &mut [],
        runner_folder: None,
        start: None,
    };
    // The step adds no evidence, so nothing needs to be pruned to make room.
    writer.record(new_tick, Ok(Bounds::UNLIMITED), now)?;
    let stored = |reason| StoredAcceptance {
        reason,
        tick: number,
        step: new.step.to_owned(),
        at: time::stamp(now),
        was_made_here: true,
    };
    Ok(step.acceptances.into_iter().map(stored).collect())
}
