//! The states of a repository in which a commit would do harm.

use std::collections::BTreeSet;
use std::path::Path;

use super::work::WorkState;
use crate::host::ancestry;
use crate::host::git::{Git, GitFailure, fields};
use crate::host::repository::Repository;
use crate::model::text::{short_commit, some_of};

/// Why no commit was made.
pub struct Obstacle {
    pub cause: String,
    pub advice: String,
}

/// Each row has a file in git's folder, the operation that it stands for, and the command that aborts it. A rebase
/// comes before the merges and picks that it is made of.
const OPERATIONS: [(&str, &str, &str); 8] = [
    ("rebase-apply/applying", "`git am`", "git am --abort"),
    ("rebase-apply", "a rebase", "git rebase --abort"),
    ("rebase-merge", "a rebase", "git rebase --abort"),
    ("MERGE_HEAD", "a merge", "git merge --abort"),
    (
        "CHERRY_PICK_HEAD",
        "a cherry-pick",
        "git cherry-pick --abort",
    ),
    ("REVERT_HEAD", "a revert", "git revert --abort"),
    (
        "sequencer/todo",
        "a series of cherry-picks or reverts",
        "git cherry-pick --quit",
    ),
    ("BISECT_LOG", "a bisect", "git bisect reset"),
];

impl Obstacle {
    /// For a command of git's that failed with this `message`.
    pub fn git_failed(message: String) -> Self {
        Self {
            cause: message,
            advice: "fix the repository until `git status` works".to_owned(),
        }
    }
}

impl From<GitFailure> for Obstacle {
    fn from(failure: GitFailure) -> Self {
        Self::git_failed(failure.message)
    }
}

/// Fails while a merge, a rebase or the like is in progress, or while a conflict is unresolved.
pub fn check_is_settled(repository: &Repository, work: &WorkState) -> Result<(), Obstacle> {
    check_no_operation(&repository.git, &repository.git_dir)?;
    if work.has_conflicts {
        check_no_conflict(&repository.git)?;
    }
    Ok(())
}

fn check_no_operation(git: &Git, folder: &Path) -> Result<(), Obstacle> {
    // With the reftable format these are refs, and no files.
    let has_reftable = folder.join("reftable").is_dir();
    for (marker, operation, abort) in OPERATIONS {
        let is_a_ref = has_reftable && marker.ends_with("_HEAD");
        if folder.join(marker).exists() || is_a_ref && git.resolve_commit(marker)?.is_some() {
            let advice = format!("finish it, or give it up with `{abort}`");
            return Err(Obstacle {
                cause: format!("{operation} is in progress"),
                advice,
            });
        }
    }
    Ok(())
}

fn check_no_conflict(git: &Git) -> Result<(), Obstacle> {
    let unmerged = git.output(&["ls-files", "-z", "--unmerged", "--full-name", "--", ":/"])?;
    let paths = fields(&unmerged).filter_map(|line| line.splitn(2, |&byte| byte == b'\t').nth(1));
    let paths: BTreeSet<_> = paths.map(String::from_utf8_lossy).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let advice = "resolve them, and mark each with `git add`".to_owned();
    Err(Obstacle {
        cause: format!("there are conflicts in {}", some_of(paths, 5)),
        advice,
    })
}

/// Fails if the worktree is not on the run's branch. `of_the_run` is `None` for a detached HEAD.
pub fn check_branch(git: &Git, of_the_run: Option<&str>, work: &WorkState) -> Result<(), Obstacle> {
    let now = work.branch.as_deref();
    if of_the_run == now {
        return Ok(());
    }
    let place = |branch: Option<&str>| {
        branch.map_or("a detached HEAD".to_owned(), |name| {
            format!("branch {name}")
        })
    };
    Err(Obstacle {
        cause: format!(
            "the worktree is on {}, and the run is on {}",
            place(now),
            place(of_the_run)
        ),
        advice: match of_the_run {
            Some(branch) => way_back(git, branch, work)?,
            None => "take the work back with `git switch --detach`".to_owned(),
        },
    })
}

/// Words the commands that bring the work, committed or not, back onto `branch`.
fn way_back(git: &Git, branch: &str, work: &WorkState) -> Result<String, GitFailure> {
    let Some(tip) = git.resolve_commit(&format!("refs/heads/{branch}"))? else {
        let naming = if work.branch.is_some() {
            "git branch -m"
        } else {
            "git switch -c"
        };
        return Ok(format!(
            "stay where you are, since {branch} is gone, or bring it back with `{naming} {branch}`"
        ));
    };
    let descends = |commit: &str, from: &str| ancestry::is_ancestor(git, from, commit);
    let head = work.head.as_deref().unwrap_or(&tip);
    let (mut steps, short) = (vec![format!("`git switch {branch}`")], short_commit(head));
    if !descends(&tip, head) {
        steps.push(if descends(head, &tip) {
            format!("`git merge --ff-only {short}`")
        } else {
            format!("`git cherry-pick` for the run's commits among `git log {branch}..{short}`")
        });
    }
    // git refuses to carry an edit to a file that differs between the two commits.
    if head != tip && work.changes.iter().any(|entry| entry.tracked) {
        steps.insert(0, "`git stash`".to_owned());
        steps.push("`git stash pop`".to_owned());
    }
    Ok(format!("take the work back with {}", steps.join(", then ")))
}
