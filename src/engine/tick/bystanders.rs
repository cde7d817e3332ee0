//! The untracked files that lie beside the work, and that are no reason to doubt its green.
//!
//! An untracked file usually makes a green `suspect`, since the commit may not pass without it. But a person's notes,
//! or a nested clone that was there at the start, say nothing about the work, and a `.env` must not be committed. An
//! audit treats such files as ignored ones. Unless the start had them hidden too, it then runs the gates without them.

use std::collections::HashSet;
use std::path::PathBuf;

use super::prepare::Prepared;
use super::request::TickRequest;
use crate::engine::worktree::keeping::WorkKeeping;
use crate::engine::worktree::left_out::{self, LeftOut, Tracking};
use crate::host::committed;
use crate::host::git_status::is_embedded_repository;
use crate::host::paths::OwnFiles;
use crate::model::audit::rules::Recheck;

/// Gives the request's own files with the bystanders added, or `None` if there are no bystanders.
pub fn added_to_own_files(request: &TickRequest, prepared: &Prepared) -> Option<OwnFiles> {
    let (commit, start) = (
        prepared.commit.inspected()?,
        &prepared.start.as_ref()?.start,
    );
    let can_be_checked = request.plan.audits(Some(start))
        && start.rules.recheck != Recheck::Never
        && request.gates.runs_commands()
        && request.gates.reported.is_empty();
    let root = commit
        .repository
        .worktree
        .as_deref()
        .filter(|_| can_be_checked)?;
    let survey = commit.survey.as_ref()?.as_ref().ok()?;
    let is_own = request.own_files.matcher(root);
    // A snapshot holds every untracked file, but it only points to a nested repository.
    let is_missing =
        |path: &&PathBuf| !is_own(path) && (!commit.is_snapshot() || is_embedded_repository(path));
    let missing: Vec<&PathBuf> = survey.untracked.iter().filter(is_missing).collect();
    if missing.is_empty() {
        return None;
    }

    let missing_files = missing.iter().copied();
    let harmless: HashSet<PathBuf> = if start.hidden.is_none() {
        // If nobody saw the start's worktree, a new file cannot be told from an old one, and no recheck would follow.
        let secret_files = missing_files.filter(|path| left_out::holds_secrets(root, path));
        secret_files.cloned().collect()
    } else {
        let untracked = missing_files.map(|path| (path, Tracking::Untracked));
        let left_out = LeftOut::among(root, untracked, WorkKeeping::Snapshots);
        let mut harmless: HashSet<PathBuf> = left_out.paths().cloned().collect();
        if start.is_snapshot() {
            let older = committed::paths_added_by(&commit.repository.git, &start.commit);
            harmless.extend(older.into_iter().map(PathBuf::from));
        }
        harmless
    };
    let mut own_files = request.own_files.clone();
    let bystanders = missing.into_iter().filter(|path| harmless.contains(*path));
    own_files
        .left_out
        .extend(bystanders.map(|path| root.join(path)));
    Some(own_files)
}
