//! One tick, from request to answer. Every way into a tick comes through here, so no rule has a second copy.

mod commit;
mod judged_commit;
mod observe;
mod prepare;
pub mod request;
mod respell;
mod worktree_watch;

use self::prepare::Preparation;
use self::request::TickRequest;
use crate::model::error::Result;
use crate::render::answer::Answer;
use crate::store::staging::StagedFile;

/// `files` are kept with the tick, beside the gates' logs.
pub fn take(request: &TickRequest, files: Vec<StagedFile>) -> Result<Answer> {
    take_unless_gates_edit(request, files, None)
}

/// If gates edit tracked files, nothing is recorded: `instead` gets `files` back, and gives the answer.
pub fn take_unless_gates_edit(
    request: &TickRequest,
    files: Vec<StagedFile>,
    instead: Option<&mut dyn FnMut(Vec<StagedFile>) -> Result<Answer>>,
) -> Result<Answer> {
    let given_files = files.len();
    // Ask the ledger, without the lock, so that a refusal costs no gate run and makes no store.
    let mut prepared = match prepare::prepare(request)? {
        Preparation::Ready(prepared) => prepared,
        Preparation::AlreadyRecorded(answer) => return request.answer_again(*answer),
        Preparation::ToAmend(run) => {
            commit::amend(request, &run)?;
            return take_unless_gates_edit(request, files, instead);
        }
    };
    // Ask git, run the gates and audit a green, without the lock, since that can take minutes.
    let mut observed = observe::observe(request, &prepared, files)?;
    if let Some(instead) = instead.filter(|_| !observed.observation.worktree.edited_by_gates.is_empty()) {
        observed.files.truncate(given_files);
        return instead(observed.files);
    }
    let examined = observe::audit(request, &mut prepared, &observed)?;
    // Ask the ledger again under the lock, where the answer counts, and write in one transaction.
    commit::commit(request, *prepared, observed, examined)
}
