//! Finding the run or the tick that the command line names, with an error that helps if there is
//! none.

use super::workspace::Workspace;
use crate::model::error::{Error, Result};
use crate::model::gates::evidence::GateEvidence;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::render::answer::Answer;
use crate::render::phrases::shell_word;
use crate::store::{Issue, Store};

pub fn named_run(store: &Store, issue: &Issue, label: Option<&str>) -> Result<Run> {
    store
        .run_named(issue, label)?
        .ok_or_else(|| no_such_run(store, issue, label))
}

/// Finds the tick with this `number`, or else the newest. With a `label`, the tick must belong to a
/// run that has that label or uid.
pub fn named_tick(
    store: &Store,
    issue: &Issue,
    label: Option<&str>,
    number: Option<i64>,
) -> Result<(Run, StoredTick)> {
    let found = match (number, label) {
        (Some(number), _) => store
            .tick_by_number(issue, number)?
            .filter(|(run, _)| run.answers_to(label)),
        (None, Some(_)) => {
            let run = named_run(store, issue, label)?;
            store.last_tick(&run)?.map(|tick| (run, tick))
        }
        (None, None) => store.newest_tick(issue)?,
    };
    found.ok_or_else(|| {
        let number = number
            .map(|number| format!(" {number}"))
            .unwrap_or_default();
        let of_the_run = label
            .map(|label| format!(" in run {label}"))
            .unwrap_or_default();
        let key = shell_word(&issue.key);
        Error::input(format!(
            "issue {} has no tick{number}{of_the_run}",
            issue.key
        ))
        .hint(if issue.last_tick == 0 {
            format!("`loopdb show {key} --start` shows where its run began")
        } else {
            format!("`loopdb history {key}` shows its ticks")
        })
    })
}

pub fn no_such_run(store: &Store, issue: &Issue, label: Option<&str>) -> Error {
    let named = label.map(|label| format!(" {label}")).unwrap_or_default();
    let error = Error::input(format!("issue {} has no run{named}", issue.key));
    let mut forgotten = None;
    // If the notes of forgotten runs cannot be read, the error only lacks its hint about them.
    let _ = store.each_forgotten_run(issue, |note| {
        if label.is_none_or(|label| label == note.run_id) {
            forgotten = Some(note);
        }
        Ok(())
    });
    match forgotten {
        Some(note) => error.hint(format!(
            "run {} was forgotten with `loopdb prune --forget`; its digest was {}",
            note.run_id,
            note.digest.labelled()
        )),
        None => error.hint("`loopdb list` shows the runs in the store"),
    }
}

/// Reads the evidence of a tick that was just recorded. None if it has been pruned already.
pub fn evidence_of(workspace: &Workspace, answer: &Answer) -> Result<Option<Vec<GateEvidence>>> {
    workspace.read_store(|store| {
        let issue = workspace.issue(store, &answer.run.head.issue)?;
        let (_, tick) = named_tick(store, &issue, None, Some(answer.tick.number))?;
        store.evidence(&tick)
    })
}
