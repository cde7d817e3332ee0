//! The three steps of a tick, one after the other.

use super::audit::earlier_reasons::EarlierReasons;
use super::audit::{red_gates, reviewer, scratch_runs};
use super::prepare::{self, Preparation, Prepared};
use super::request::TickRequest;
use super::{bystanders, commit, observe, undo};
use crate::engine::gates::known_results::SeenResults;
use crate::host::scratch;
use crate::model::error::Result;
use crate::render::answer::Answer;
use crate::store::staging::StagedFile;

/// What to do if the gates edit the files that they judge, as a formatter does.
#[derive(Clone, Copy, PartialEq)]
pub enum IfGatesEdit {
    /// The tick is recorded, with the signal `dirty-tree`.
    Record,
    RecordNothing,
}

/// Records a tick. `files` are kept with it, beside the gates' logs.
pub fn take(request: &TickRequest, mut files: Vec<StagedFile>) -> Result<Answer> {
    let answer = try_to_take(request, &mut files, IfGatesEdit::Record)?;
    Ok(answer.expect("the tick is recorded whatever the gates edit"))
}

/// None if nothing was recorded. The `files` are then left for the next try.
pub fn try_to_take(
    request: &TickRequest,
    files: &mut Vec<StagedFile>,
    if_gates_edit: IfGatesEdit,
) -> Result<Option<Answer>> {
    let mut prepared = match prepare::prepare(request)? {
        Preparation::Ready(prepared) => *prepared,
        Preparation::AlreadyRecorded(answer) => return request.answer_again(*answer).map(Some),
    };
    let own_files = bystanders::added_to_own_files(request, &prepared);
    let request = &TickRequest {
        own_files: own_files.as_ref().unwrap_or(request.own_files),
        ..request.clone()
    };
    let request = &TickRequest {
        head_start: scratch_runs::head_start(request, &prepared),
        ..request.clone()
    };
    let given_files = files.len();
    let mut observed = observe::observe(request, &prepared, std::mem::take(files))?;
    if if_gates_edit == IfGatesEdit::RecordNothing
        && !observed.observation.worktree.edited_by_gates.is_empty()
    {
        observed.files.truncate(given_files);
        *files = observed.files;
        return Ok(None);
    }
    red_gates::look_again(request, &mut prepared, &mut observed)?;
    let earlier = EarlierReasons::find(request, &prepared, &observed.observation.gates)?;
    let audit = &|prepared: &mut Prepared| observe::audit(request, prepared, &observed, &earlier);
    let mut examined = undo::audit_what_is_new(request, &mut prepared, &observed, audit)?;
    reviewer::review(request, &prepared, &mut observed, &mut examined)?;
    let start = prepared.start.as_ref().map(|found| &found.start);
    earlier.settle(request, start, &mut examined);
    let results = SeenResults::of(request.gates, observed.results(request));
    let workspace = request.plan.workspace;
    let makes_the_store = prepared.start.is_some() && !workspace.store_folder.exists();
    let answer = commit::commit(request, prepared, observed, examined)?;
    if let Some(repository) = workspace.repository.as_ref().filter(|_| makes_the_store) {
        scratch::note_kept_copies(repository, &workspace.store_folder);
    }
    if !answer.replayed {
        results.remember(request.plan.workspace, &answer.tick.facts);
    }
    Ok(Some(answer))
}
