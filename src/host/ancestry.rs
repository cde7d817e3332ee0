//! Questions about the history: which branch is checked out, and which commits lead to which.

use super::git::{Git, GitFailure, is_object_id};
use crate::model::commit::CommitId;
use crate::model::error::Result;

/// Names the branch that is checked out. It gives `None` while HEAD is detached, or if git fails.
pub fn current_branch(git: &Git) -> Option<String> {
    current_branch_or_failure(git).ok().flatten()
}

/// Works like [`current_branch`], but does not take a repository that git refuses to read for a detached HEAD.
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

/// Finds the newest commit that both descend from. It gives `None` if they have no commit in common.
pub fn merge_base(git: &Git, one: &str, other: &str) -> Result<Option<CommitId>> {
    match git.text(&["merge-base", "--end-of-options", one, other]) {
        Err(GitFailure { code: Some(1), .. }) => Ok(None),
        answer => Ok(Some(CommitId::new(answer?))),
    }
}

/// Whether `commit` is that revision or leads to it. This is also false if git cannot tell, as when `commit` is gone.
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

/// Lists the tips of the 200 local and remote branches that were worked on last.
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

/// Goes back from `commit` along its first parents, and gives the first commit that is in the history of one of `tips`.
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
    let listed = Git::feed(command, input.as_bytes())?;
    // Each line is a commit that none of the tips holds, followed by its parents. The oldest comes last.
    Ok(match String::from_utf8_lossy(&listed).lines().last() {
        Some(oldest) => oldest.split(' ').nth(1).map(CommitId::new),
        None => Some(commit.clone()),
    })
}

/// Whether `path` changed between two commits only in commits that belong to other branches.
///
/// It is false if all the commits between them do. The work itself was then done on another branch and merged, as in
/// the merge that a pull request's check is given.
pub fn was_changed_only_upstream(git: &Git, from: &str, to: &str, path: &str) -> bool {
    if !is_object_id(from) || !is_object_id(to) {
        return false;
    }
    // This gives `None` if git cannot tell.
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

/// Lists the tips of the branches that do not hold `commit`, apart from remote copies of the branch that is checked
/// out.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::test_repository::TestRepository;

    #[test]
    fn a_tag_of_the_same_name_does_not_change_the_name_of_the_branch() {
        let repository = TestRepository::new("touch a; commit; git tag main");
        let branch = current_branch(&repository.open().git);
        assert_eq!(branch.as_deref(), Some("main"));
    }
}
