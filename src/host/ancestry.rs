//! How commits and branches stand to each other.

use super::git::{Git, GitFailure, is_object_id};
use crate::model::commit::CommitId;
use crate::model::error::Result;

/// None while HEAD is detached.
pub fn current_branch(git: &Git) -> Option<String> {
    git.text(&["symbolic-ref", "--quiet", "--short", "HEAD"])
        .ok()
}

/// As [`current_branch`], but a repository that git refuses to read is not taken for a detached HEAD.
pub fn current_branch_or_failure(git: &Git) -> Result<Option<String>> {
    // `--short` would give `heads/NAME` for a branch that has a tag of the same name.
    match git.text(&["symbolic-ref", "--quiet", "HEAD"]) {
        Err(GitFailure { code: Some(1), .. }) => Ok(None),
        name => Ok(name?.strip_prefix("refs/heads/").map(str::to_owned)),
    }
}

/// Whether `revision` stands for a local or remote branch.
pub fn is_branch(git: &Git, revision: &str) -> bool {
    let name = git.text(&[
        "rev-parse",
        "--verify",
        "--quiet",
        "--symbolic-full-name",
        "--end-of-options",
        revision,
    ]);
    name.is_ok_and(|name| name.starts_with("refs/heads/") || name.starts_with("refs/remotes/"))
}

/// None if they have no commit in common.
pub fn merge_base(git: &Git, one: &str, other: &str) -> Result<Option<CommitId>> {
    match git.text(&["merge-base", "--end-of-options", one, other]) {
        Err(GitFailure { code: Some(1), .. }) => Ok(None),
        answer => Ok(Some(CommitId::new(answer?))),
    }
}

/// False too where git cannot tell, as when `commit` is gone.
pub fn is_ancestor(git: &Git, commit: &str, of_revision: &str) -> bool {
    git.output(&[
        "merge-base",
        "--is-ancestor",
        "--end-of-options",
        commit,
        of_revision,
    ])
    .is_ok()
}

/// The commits at which the branches stand that were worked on last, local and remote.
pub fn recent_tips(git: &Git) -> Result<Vec<CommitId>> {
    let newest = [
        "for-each-ref",
        "--sort=-committerdate",
        "--count=200",
        "--format=%(objectname)",
    ];
    Ok(git
        .text(&[&newest[..], &["refs/heads", "refs/remotes"]].concat())?
        .lines()
        .map(CommitId::new)
        .collect())
}

/// Whether a remote-tracking branch holds `commit`.
pub fn is_on_a_remote(git: &Git, commit: &CommitId) -> bool {
    let holder = git.text(&[
        "for-each-ref",
        "--count=1",
        "--contains",
        commit,
        "refs/remotes",
    ]);
    holder.is_ok_and(|name| !name.is_empty())
}

/// The newest of `commit` and its first parents that one of `tips` holds.
pub fn newest_held_by(git: &Git, tips: &[CommitId], commit: &CommitId) -> Result<Option<CommitId>> {
    let command = git.command(&[
        "rev-list",
        "--first-parent",
        "--parents",
        "--ignore-missing",
        "--stdin",
        commit,
    ]);
    let input: String = tips.iter().map(|id| format!("^{id}\n")).collect();
    Ok(
        match String::from_utf8_lossy(&Git::feed(command, input.as_bytes())?)
            .lines()
            .last()
        {
            Some(oldest_new_one) => oldest_new_one.split(' ').nth(1).map(CommitId::new),
            None => Some(commit.clone()),
        },
    )
}

/// Whether `path` changed between two commits only in commits that belong to other branches.
///
/// It is false if all the commits between them do. The work itself was then done on another branch and merged, as in
/// the merge that a pull request's check is given.
pub fn was_changed_only_upstream(git: &Git, from: &str, to: &str, path: &str) -> bool {
    if !is_object_id(from) || !is_object_id(to) {
        return false;
    }
    // None if git cannot tell.
    let has_a_commit = |selection: &[&str], excluded: &[String]| {
        let command = git.command(&[&["rev-list", "-1", "--stdin", to], selection].concat());
        let excluded = excluded.iter().map(String::as_str).chain([from]);
        let input: String = excluded.map(|id| format!("^{id}\n")).collect();
        let listed = Git::feed(command, input.as_bytes()).ok()?;
        Some(!listed.is_empty())
    };
    let pathspec = format!(":(top,literal){path}");
    let (touching_it, other_branches) = (["--", &pathspec], other_tips(git, to));
    has_a_commit(&touching_it, &[]) == Some(true)
        && has_a_commit(&touching_it, &other_branches) == Some(false)
        && has_a_commit(&["--no-merges"], &other_branches) == Some(true)
}

/// The tips of the branches that do not hold `commit`, but for remote copies of the branch that is checked out.
fn other_tips(git: &Git, commit: &str) -> Vec<String> {
    let own = current_branch(git).map(|branch| format!("/{branch}"));
    let format = "--format=%(objectname) %(refname)";
    let listed = git.text(&[
        "for-each-ref",
        "--no-contains",
        commit,
        format,
        "refs/heads",
        "refs/remotes",
    ]);
    let listed = listed.unwrap_or_default();
    let tips = listed.lines().filter_map(|line| line.split_once(' '));
    tips.filter(|(_, name)| own.as_ref().is_none_or(|own| !name.ends_with(own)))
        .map(|(id, _)| id.to_owned())
        .collect()
}
