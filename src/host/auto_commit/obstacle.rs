//! The states of a repository in which a commit would do harm.

use std::collections::BTreeSet;

use crate::host::git::{Git, GitFailure, fields};
use crate::model::text::some_of;

/// Why no commit was made.
pub struct Obstacle {
    pub cause: String,
    pub advice: String,
}

/// A file in git's folder, the operation that it stands for, and the command that gives that up. A rebase comes before
/// the merges and picks that it is made of.
const OPERATIONS: [(&str, &str, &str); 8] = [
    ("rebase-apply/applying", "`git am`", "git am --abort"),
    ("rebase-apply", "a rebase", "git rebase --abort"),
    ("rebase-merge", "a rebase", "git rebase --abort"),
    ("MERGE_HEAD", "a merge", "git merge --abort"),
    ("CHERRY_PICK_HEAD", "a cherry-pick", "git cherry-pick --abort"),
    ("REVERT_HEAD", "a revert", "git revert --abort"),
    ("sequencer/todo", "a series of cherry-picks or reverts", "git cherry-pick --quit"),
    ("BISECT_LOG", "a bisect", "git bisect reset"),
];

impl From<GitFailure> for Obstacle {
    fn from(failure: GitFailure) -> Self {
        Self { cause: failure.message, advice: "mend the repository until `git status` works".to_owned() }
    }
}

/// Fails while an operation is in progress, or a conflict is unresolved.
pub fn check_is_settled(git: &Git) -> Result<(), Obstacle> {
    let folder = git.path(&["--absolute-git-dir"])?;
    // With the reftable format these are refs, and no files.
    let has_reftable = folder.join("reftable").is_dir();
    for (marker, operation, abort) in OPERATIONS {
        let is_a_ref = has_reftable && marker.ends_with("_HEAD");
        if folder.join(marker).exists() || is_a_ref && git.resolve_commit(marker)?.is_some() {
            let advice = format!("finish it, or give it up with `{abort}`");
            return Err(Obstacle { cause: format!("{operation} is in progress"), advice });
        }
    }
    let unmerged = git.output(&["ls-files", "-z", "--unmerged", "--full-name", "--", ":/"])?;
    let paths = fields(&unmerged).filter_map(|line| line.splitn(2, |&byte| byte == b'\t').nth(1));
    let paths: BTreeSet<_> = paths.map(String::from_utf8_lossy).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let advice = "resolve them, and mark each with `git add`".to_owned();
    Err(Obstacle { cause: format!("there are conflicts in {}", some_of(paths, 5)), advice })
}

/// Each is none for a detached HEAD.
pub fn check_branch(of_the_run: Option<&str>, now: Option<&str>) -> Result<(), Obstacle> {
    if of_the_run == now {
        return Ok(());
    }
    let place = |branch: Option<&str>| branch.map_or("a detached HEAD".to_owned(), |name| format!("branch {name}"));
    Err(Obstacle {
        cause: format!("the worktree is on {}, and the run is on {}", place(now), place(of_the_run)),
        advice: format!("take the work back with `git switch {}`", of_the_run.unwrap_or("--detach")),
    })
}
