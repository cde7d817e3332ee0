//! Which worktrees an event is about.
//!
//! The event's `cwd` follows the agent's shell, into a submodule or into a worktree that it has just made. The hook
//! judges the project in which the session began, and also the worktree around `cwd` if that is another of the same
//! repository.

use std::path::{Path, PathBuf};

use super::notes_folder::NotesFolder;
use crate::host::paths;
use crate::host::repository::Repository;
use crate::input::hook_event::{HookEvent, HookEventKind};

/// The agents name the folder in which they were started in these variables.
const PROJECT_VARIABLES: [&str; 2] = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"];

/// Gives a folder in each worktree that the event is about, the session's own first. `None` stands for the hook's
/// working directory.
pub fn of(event: &HookEvent) -> Vec<Option<PathBuf>> {
    let cwd = event.directory.clone().filter(|folder| folder.is_dir());
    if event.kind == HookEventKind::SessionBegun {
        return vec![cwd];
    }
    let folder = paths::resolve(cwd.as_deref().unwrap_or(Path::new(".")));
    let around = Repository::discover(&folder);
    let knows_the_session = |repository: &Repository| {
        let notes = NotesFolder::of(repository).read();
        notes.state.session(&event.session).is_some()
    };
    let is_the_one_around_cwd = |other: &Repository| {
        around
            .as_ref()
            .is_some_and(|it| it.git_dir == other.git_dir)
    };
    let mut candidates = possible_homes(&folder, around.as_ref());
    candidates.retain(|candidate| !is_the_one_around_cwd(candidate));
    let Some(home) = candidates.into_iter().find(knows_the_session) else {
        return vec![cwd];
    };
    let is_a_sibling = around.is_some_and(|it| it.common_dir == home.common_dir);
    let mut folders = vec![home.worktree];
    folders.extend(is_a_sibling.then_some(cwd));
    folders
}

/// Lists the repositories in which the session may have begun: the project that the agent names, those that hold
/// `folder`, and the primary checkout of the one `around` it.
fn possible_homes(folder: &Path, around: Option<&Repository>) -> Vec<Repository> {
    let named = PROJECT_VARIABLES
        .into_iter()
        .filter_map(std::env::var_os)
        .map(|project| paths::resolve(project.as_ref()));
    let enclosing = folder.ancestors().filter(|it| it.join(".git").exists());
    let primary = around.and_then(Repository::config_root);
    let root = around.and_then(|it| it.worktree.as_deref());
    named
        .chain(enclosing.chain(primary).map(Path::to_owned))
        .filter(|candidate| Some(candidate.as_path()) != root)
        .filter_map(|candidate| Repository::discover(&candidate))
        .filter(|repository| repository.worktree.is_some())
        .collect()
}
