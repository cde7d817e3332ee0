//! A tick for whatever an agent has left in the worktree, as `run` and the hook take it.
//!
//! A gate may edit the work, as a formatter does. Those edits join the work, and the gates run again, so that the
//! recorded commit is the one that they really judged.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;

use super::request::TickRequest;
use super::steps::{self, IfGatesEdit};
use crate::engine::worktree::keeping::WorkKeeping;
use crate::engine::worktree::view::WorktreeView;
use crate::host::git_tree;
use crate::host::survey::WorktreeSurvey;
use crate::model::audit::old_failures::OldFailurePolicy;
use crate::model::error::Result;
use crate::render::answer::Answer;
use crate::store::staging::StagedFile;

/// The caller's chance to commit what the gates have edited. It is given the edited worktree, and must update that view
/// if it commits. If it returns `Break`, the gates do not run again.
pub type OnGateEdits<'c, 'v> = &'c mut dyn FnMut(&mut WorktreeView<'v>) -> Result<ControlFlow<()>>;

/// A tick that has been recorded.
pub struct TakenTick {
    pub answer: Answer,
    /// Whether the caller's view shows the worktree as it is now, after the tick.
    pub is_view_current: bool,
}

/// Runs the gates on the worktree that `view` shows, and records the tick. It gives `None` if `on_edits` broke off.
///
/// Under [`WorkKeeping::Snapshots`], `view` afterwards shows the worktree as the gates left it, even after an error.
/// Otherwise it is only updated where that costs no scan.
pub fn take<'v>(
    request: &TickRequest,
    files: &mut Vec<StagedFile>,
    view: &mut WorktreeView<'v>,
    on_edits: OnGateEdits<'_, 'v>,
) -> Result<Option<TakenTick>> {
    let judges_snapshots = view.keeping == WorkKeeping::Snapshots;
    let mut if_gates_edit = IfGatesEdit::RecordNothing;
    let mut is_first_try = true;
    loop {
        let (outcome, survey) = try_and_share_the_scan(request, files, view, if_gates_edit);
        let have_gates_edited = matches!(outcome, Ok(None));
        let after = match survey {
            Some(survey) => Some(view.after_gates(survey)),
            None if have_gates_edited => Some(view.read_after_gates()?),
            // A tick that is recorded must be answered. If git has failed, the next scan reports that.
            None if judges_snapshots && request.gates.runs_commands() => {
                view.read_after_gates().ok()
            }
            None => None,
        };
        let before = after.map(|after| std::mem::replace(view, after));
        if let Some(answer) = outcome? {
            return Ok(Some(TakenTick {
                answer,
                is_view_current: before.is_some(),
            }));
        }

        if_gates_edit = IfGatesEdit::Record;
        if let Some(before) = before.filter(|_| judges_snapshots) {
            match untracked_files_edited(&before, view)? {
                // One more run tells a new source file that a formatter fixed from a report that a gate always rewrites.
                Some(_) if is_first_try => if_gates_edit = IfGatesEdit::RecordNothing,
                Some(rewritten) => *view = view.with_gate_output(rewritten),
                None => {}
            }
        }
        is_first_try = false;
        if on_edits(view)?.is_break() {
            return Ok(None);
        }
    }
}

/// Works like [`take`], but runs the gates only once, whatever they edit.
pub fn take_once(
    request: &TickRequest,
    mut files: Vec<StagedFile>,
    view: &WorktreeView,
) -> Result<Answer> {
    let answer = try_once(request, &mut files, view, IfGatesEdit::Record)?;
    Ok(answer.expect("the tick is recorded whatever the gates edit"))
}

/// Tries the tick once, and also gives the scan that followed the last gate, if that is still current.
///
/// It is not current after an audit, or after a comparison of red gates with the start. Those can take minutes, in which
/// a person may edit files.
fn try_and_share_the_scan(
    request: &TickRequest,
    files: &mut Vec<StagedFile>,
    view: &WorktreeView,
    if_gates_edit: IfGatesEdit,
) -> (Result<Option<Answer>>, Option<WorktreeSurvey>) {
    let compares_red_gates =
        request.plan.options.audit.old_failure_policy() != OldFailurePolicy::Block;
    let survey = Cell::new(None);
    let request = TickRequest {
        survey_after_the_gates: (!compares_red_gates).then_some(&survey),
        ..request.clone()
    };
    let outcome = try_once(&request, files, view, if_gates_edit);
    let ended_with_the_gates = match &outcome {
        Ok(Some(answer)) => answer.tick.facts.audit().is_none(),
        Ok(None) => true,
        Err(_) => false,
    };
    (outcome, survey.take().filter(|_| ended_with_the_gates))
}

fn try_once(
    request: &TickRequest,
    files: &mut Vec<StagedFile>,
    view: &WorktreeView,
    if_gates_edit: IfGatesEdit,
) -> Result<Option<Answer>> {
    let snapshot = match view.keeping {
        WorkKeeping::Snapshots => view.snapshot()?,
        WorkKeeping::AutoCommit | WorkKeeping::CallersCommits => None,
    };
    // The view also lists files that differ only in their line ends. Where that could matter, git is asked again.
    let is_survey_enough = snapshot.is_some() || view.survey.modified.is_empty();
    let request = TickRequest {
        revision: snapshot.as_deref(),
        survey: is_survey_enough.then_some(&view.survey),
        view: snapshot.is_some().then_some(view),
        own_files: &view.own_files,
        ..request.clone()
    };
    steps::try_to_take(&request, files, if_gates_edit)
}

/// The files that the gates edited between two views; none if git tracks any of them.
fn untracked_files_edited(
    before: &WorktreeView,
    after: &WorktreeView,
) -> Result<Option<Vec<PathBuf>>> {
    let edited =
        git_tree::changed_paths(&before.repository.git, &before.commit()?, &after.commit()?)?;
    let edited: Vec<PathBuf> = edited.into_iter().map(PathBuf::from).collect();
    let untracked: BTreeSet<&PathBuf> = before.survey.untracked.iter().collect();
    Ok(edited
        .iter()
        .all(|path| untracked.contains(path))
        .then_some(edited))
}
