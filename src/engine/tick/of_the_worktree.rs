//! A tick for whatever an agent has left in the worktree, as `run` and the hook take it.
//!
//! A gate may edit the work, as a formatter does. Those edits join the work, and the gates run again, so that the
//! recorded commit is the one that they really judged.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;

use super::request::TickRequest;
use super::steps::{self, IfGatesEdit};
use crate::engine::worktree::view::WorktreeView;
use crate::host::git_tree;
use crate::model::error::Result;
use crate::render::answer::Answer;
use crate::store::staging::StagedFile;

/// Which commit stands for the work.
#[derive(Clone, Copy, PartialEq)]
pub enum JudgedWork {
    /// The caller commits the work. Whatever is left over counts against a green.
    Head,
    /// A snapshot, or HEAD if nothing is uncommitted. The new files that gates write stay out of it.
    Snapshot,
}

/// It is called with the worktree as the gates have edited it, and may commit those edits and read it again.
/// If it breaks, the gates do not run again.
pub type OnGateEdits<'c, 'v> = &'c mut dyn FnMut(&mut WorktreeView<'v>) -> Result<ControlFlow<()>>;

/// Runs the gates on the worktree that `view` shows, and records the tick. None if `on_edits` broke off.
///
/// Under [`JudgedWork::Snapshot`], `view` afterwards shows the worktree as the gates left it, even after an error.
pub fn take<'v>(
    request: &TickRequest,
    files: &mut Vec<StagedFile>,
    view: &mut WorktreeView<'v>,
    work: JudgedWork,
    on_edits: OnGateEdits<'_, 'v>,
) -> Result<Option<Answer>> {
    let mut if_gates_edit = IfGatesEdit::RecordNothing;
    let mut is_first_try = true;
    loop {
        let outcome = try_once(request, files, view, work, if_gates_edit);
        let before = view.clone();
        if work == JudgedWork::Snapshot && request.gates.runs_commands() {
            // A tick that is recorded must be answered. If git has failed, the next reading reports that.
            match view.read_after_gates() {
                Ok(after) => *view = after,
                Err(error) if matches!(outcome, Ok(None)) => return Err(error),
                Err(_) => {}
            }
        }
        if let Some(answer) = outcome? {
            return Ok(Some(answer));
        }
        if_gates_edit = IfGatesEdit::Record;
        if work == JudgedWork::Snapshot {
            match untracked_files_edited(&before, view)? {
                // One more run tells a new source file that a formatter mended from a report that a gate rewrites.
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

/// As [`take`], but the gates run only once, whatever they edit.
pub fn take_once(
    request: &TickRequest,
    mut files: Vec<StagedFile>,
    view: &WorktreeView,
    work: JudgedWork,
) -> Result<Answer> {
    let answer = try_once(request, &mut files, view, work, IfGatesEdit::Record)?;
    Ok(answer.expect("the tick is recorded whatever the gates edit"))
}

fn try_once(
    request: &TickRequest,
    files: &mut Vec<StagedFile>,
    view: &WorktreeView,
    work: JudgedWork,
    if_gates_edit: IfGatesEdit,
) -> Result<Option<Answer>> {
    let snapshot = match work {
        JudgedWork::Head => None,
        JudgedWork::Snapshot => view.snapshot()?,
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
