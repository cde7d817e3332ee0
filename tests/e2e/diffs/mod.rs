//! Ticks' patches, and the commands that read them.

mod applying;
mod diff;
mod inner_commits;
mod keeping;
mod search;
mod updated_branches;
mod why;
mod why_lines;

use crate::support::Sandbox;

const GREEN: &str = "--gate-result test=pass";
const RED: &str = "--gate-result test=fail";

/// `main` has the file `numbers` of 40 lines, and the branch `work` is checked out.
fn on_a_branch() -> Sandbox {
    let repo = Sandbox::repository();
    repo.script("seq 40 >numbers; git add .; git commit -qm Numbers; git checkout -qb work");
    repo
}

/// Commits what `script` does, and records a tick of issue 1. Gives the commit's id.
fn iterate(repo: &Sandbox, script: &str, flags: &str) -> String {
    let commit = repo.script(&format!(
        "{script}\ngit add -A; git commit -q --allow-empty -m Work; git rev-parse HEAD"
    ));
    repo.ok(&format!("record 1 {flags}"));
    commit
}

/// A script that puts `text` in place of the line `old` of `numbers`.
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
