//! Tests the patches that ticks keep, and the commands that read them: `diff`, `why` and `search`.

mod applying;
mod diff;
mod inner_commits;
mod keeping;
mod search;
mod updated_branches;
mod why;
mod why_lines;

use crate::support::{GREEN, RED, Sandbox};

/// Makes a repository whose `main` has the file `numbers`, with the lines 1 to 40, and checks out the new branch
/// `work`.
fn on_a_branch() -> Sandbox {
    let repo = Sandbox::repository();
    repo.script("seq 40 >numbers; git add .; git commit -qm Numbers; git checkout -qb work");
    repo
}

/// Commits what `script` does, records a tick of issue 1, and returns the commit's id.
fn iterate(repo: &Sandbox, script: &str, flags: &str) -> String {
    let commit = repo.script(&format!(
        "{script}\ngit add -A; git commit -q --allow-empty -m Work; git rev-parse HEAD"
    ));
    repo.ok(&format!("record 1 {flags}"));
    commit
}

/// Returns a script that replaces the line `old` of `numbers` with `text`.
fn edit(old: &str, text: &str) -> String {
    format!("sed 's/^{old}$/{text}/' numbers >../edited; cp ../edited numbers")
}

/// Commits what `script` does to `main`, squashes `work` onto it, and leaves no trace of that branch.
fn squash_after(repo: &Sandbox, script: &str) {
    repo.script(&format!(
        "git checkout -q main; {script}; git add -A; git commit -q --allow-empty -m Meanwhile
         git merge -q --squash work; git commit -qm Squashed; git branch -qD work
         git reflog expire --expire=now --all; git gc -q --prune=now"
    ));
}
