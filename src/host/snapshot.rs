//! Taking a snapshot, which is a commit of the worktree as it is. That adds objects to the repository, and changes
//! nothing else there.

use std::path::{Path, PathBuf};

use super::git::{Git, GitFailure, is_object_id};
use super::git_status::{StatusEntry, WorktreeStatus, is_embedded_repository};
use super::index::{IndexCopy, IndexEntry, MaskedEntries, SUBMODULE_MODE, path_list};
use super::known_commits;
use super::paths::OwnFiles;
use super::repository::Repository;
use super::survey::WorktreeSurvey;
use crate::ecosystem::scratch::is_build_output;
use crate::model::commit::{CommitId, SNAPSHOT_SUBJECT, is_snapshot};
use crate::model::error::{Error, Result};

/// Makes a commit on top of HEAD with the tracked changes and the untracked files, apart from `own_files`. It gives
/// `None` if there are no such changes.
///
/// The same worktree on the same HEAD always gives the same id. `survey` must be one that the caller has only just
/// made.
pub fn commit_worktree(
    repository: &Repository,
    survey: &WorktreeSurvey,
    own_files: &OwnFiles,
) -> Result<Option<CommitId>> {
    let Some(root) = &repository.worktree else {
        return Ok(None);
    };
    let commit = match &survey.head {
        Some(head) if is_plain(survey, own_files, root) => {
            plain_snapshot(repository, root, survey, own_files, head)
        }
        _ => {
            let mut own_files = own_files.clone();
            let worktrees = survey.inner_worktrees.iter().map(|path| root.join(path));
            own_files.paths.extend(worktrees);
            snapshot(&repository.git, root, &own_files, false).map_err(Error::from)
        }
    };
    let commit = commit.map_err(|error| error.at("cannot take a snapshot of the worktree"))?;
    Ok(commit.map(CommitId::new))
}

/// Whether `git add` alone makes a snapshot that holds every file just as the worktree has it.
pub fn is_plain(survey: &WorktreeSurvey, own_files: &OwnFiles, root: &Path) -> bool {
    let is_own = own_files.matcher(root);
    !survey.has_special_entries
        && !survey.modified.iter().any(|path| is_own(path))
        && !survey
            .untracked
            .iter()
            .any(|path| is_embedded_repository(path))
}

/// Takes the snapshot in the usual case, with three processes.
fn plain_snapshot(
    repository: &Repository,
    root: &Path,
    survey: &WorktreeSurvey,
    own_files: &OwnFiles,
    head: &str,
) -> Result<Option<String>> {
    let (index, is_own) = (IndexCopy::of(repository)?, own_files.matcher(root));
    let own = survey.untracked.iter().filter(|path| is_own(path));
    add_all_but(&index.git, own.chain(&survey.inner_worktrees))?;
    let tree = index.git.write_tree()?;
    if tree == known_commits::tree_of(&repository.git, head)? {
        return Ok(None);
    }
    Ok(Some(of_tree(&repository.git, &tree, Some(head))?))
}

/// The snapshot that holds `tree` on top of `head`.
pub fn of_tree(git: &Git, tree: &str, head: Option<&str>) -> Result<String, GitFailure> {
    let commit = git.commit_tree(tree, head, SNAPSHOT_SUBJECT)?;
    known_commits::remember_tree(&commit, tree);
    if let Some(head) = head {
        known_commits::remember_snapshot(&commit, head);
    }
    Ok(commit)
}

fn add_all_but<'a>(
    git: &Git,
    left_out: impl Iterator<Item = &'a PathBuf>,
) -> Result<(), GitFailure> {
    let paths = [
        b":/\0".to_vec(),
        path_list(":(top,literal,exclude)", left_out),
    ];
    with_paths(git, &["add", "--all", "--sparse"], &paths.concat())
}

fn with_paths(git: &Git, args: &[&str], paths: &[u8]) -> Result<(), GitFailure> {
    let from_stdin = ["--pathspec-from-file=-", "--pathspec-file-nul"];
    Git::feed(git.command(&[args, &from_stdin].concat()), paths).map(drop)
}

/// Takes the snapshot of a worktree with submodules, nested repositories or masked files. It calls itself for each
/// inner repository. What tools have built in one of those is not work, even if that repository does not ignore it.
fn snapshot(
    git: &Git,
    root: &Path,
    own_files: &OwnFiles,
    is_inner: bool,
) -> Result<Option<String>, GitFailure> {
    let entries = IndexEntry::list(git)?;
    let index = IndexCopy::unmasked(git, &MaskedEntries::of(git, root, &entries).masked)?;
    let git = &index.git;
    let status = WorktreeStatus::start(git).finish()?;
    let is_own = own_files.matcher(root);
    let is_built = |entry: &StatusEntry| {
        is_inner && !entry.tracked && is_build_output(&entry.path.to_string_lossy())
    };
    let (own, work): (Vec<_>, Vec<_>) = status
        .entries
        .iter()
        .partition(|entry| is_own(&entry.path) || is_built(entry));

    let embedded = work
        .iter()
        .map(|entry| &entry.path)
        .filter(|path| is_embedded_repository(path));
    let submodules = entries
        .iter()
        .filter(|entry| entry.is_checked_out_submodule(root))
        .map(|entry| &entry.path);
    let inner: Vec<PathBuf> = embedded
        .chain(submodules)
        .map(|path| path.components().collect())
        .collect();
    if work.is_empty() && inner.is_empty() {
        return Ok(None);
    }

    add_all_but(git, own.iter().map(|entry| &entry.path).chain(&inner))?;
    let own_staged = path_list(
        ":(top,literal)",
        own.iter()
            .filter(|entry| entry.staged)
            .map(|entry| &entry.path),
    );
    if !own_staged.is_empty() {
        with_paths(git, &["reset", "--quiet"], &own_staged)?;
    }
    for path in &inner {
        let folder = root.join(path);
        let inner_git = Git::inner(&folder);
        if let Some(commit) =
            snapshot(&inner_git, &folder, own_files, true)?.or(inner_git.resolve_commit("HEAD")?)
        {
            let entry = path_list(&format!("{SUBMODULE_MODE} {commit}\t"), [path]);
            Git::feed(git.command(&["update-index", "-z", "--index-info"]), &entry)?;
        }
    }

    let tree = git.write_tree()?;
    let is_unchanged = match &status.head {
        Some(head) => tree == git.text(&["rev-parse", &format!("{head}^{{tree}}")])?,
        None => IndexEntry::list(git)?.is_empty(),
    };
    if is_unchanged {
        return Ok(None);
    }
    of_tree(git, &tree, status.head.as_deref()).map(Some)
}

/// A commit with no files and no parent. It holds nothing of the index, where a secret file may be staged.
pub fn empty_commit(git: &Git) -> Result<String, GitFailure> {
    let index = IndexCopy::empty(git)?;
    index.git.commit_index(None, "An empty repository")
}

/// Gives the parents of a snapshot: one, or none before the first commit. It gives `None` if `commit` is not a
/// snapshot, or is gone.
pub fn parents_if_snapshot(git: &Git, commit: &str) -> Option<Vec<String>> {
    if !is_object_id(commit) {
        return None;
    }
    if let Some(parent) = known_commits::parent_of_snapshot(commit) {
        return Some(vec![parent]);
    }
    let header = git
        .text(&[
            "rev-list",
            "--max-count=1",
            "--format=%P%n%an <%ae>%n%s",
            commit,
            "--",
        ])
        .ok()?;
    let [_, parents, author, subject] = header.lines().collect::<Vec<_>>()[..] else {
        return None;
    };
    is_snapshot(author, subject).then(|| parents.split_whitespace().map(str::to_owned).collect())
}

/// A copy of the index that holds a snapshot, to tell how the worktree differs from that.
pub struct SnapshotIndex {
    index: IndexCopy,
    snapshot: String,
    /// The commit that HEAD was at when this index was made.
    head: Option<String>,
}

impl SnapshotIndex {
    pub fn new(
        git: &Git,
        root: &Path,
        snapshot: &str,
        head: Option<String>,
    ) -> Result<Self, GitFailure> {
        let index = IndexCopy::unmasked(
            git,
            &MaskedEntries::of(git, root, &IndexEntry::list(git)?).masked,
        )?;
        // This keeps what the index knows of the files that are the same, so git need not read them again.
        index.git.fetching().output(&[
            "read-tree",
            "--reset",
            "--no-recurse-submodules",
            snapshot,
        ])?;
        Ok(Self {
            index,
            snapshot: snapshot.to_owned(),
            head,
        })
    }

    /// Scans the worktree, and gives `survey` as it would be if the snapshot had been committed.
    pub fn restate(&self, survey: &WorktreeSurvey) -> Result<WorktreeSurvey, GitFailure> {
        let mut status = WorktreeStatus::start(&self.index.git).finish()?;
        status.drop_unchanged_content(&self.index.git)?;
        let paths = |tracked: bool| {
            let differing = status
                .entries
                .iter()
                .filter(move |entry| entry.unstaged && entry.tracked == tracked);
            differing.map(|entry| entry.path.clone())
        };
        // The snapshot points to such a repository, and no clone could get it.
        let repositories = survey
            .untracked
            .iter()
            .filter(|path| is_embedded_repository(path));
        Ok(WorktreeSurvey {
            head: if survey.head == self.head {
                Some(self.snapshot.clone())
            } else {
                survey.head.clone()
            },
            modified: paths(true).collect(),
            untracked: paths(false).chain(repositories.cloned()).collect(),
            ..survey.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::survey::PendingSurvey;
    use crate::host::test_repository::TestRepository;

    fn snapshot_of(repo: &TestRepository, own_files: &OwnFiles) -> Result<Option<CommitId>> {
        let repository = repo.open();
        let survey = PendingSurvey::start(&repository, &repo.root).finish(false)?;
        commit_worktree(&repository, &survey, own_files)
    }

    #[test]
    fn a_snapshot_holds_the_worktree_and_leaves_the_index_and_refs_alone() {
        let repo = TestRepository::new(
            "for f in a b c d; do echo 1 >$f; done; echo ignored >.gitignore; commit",
        );
        let own = OwnFiles {
            paths: vec![repo.root.join("task"), repo.root.join("staged")],
            ..OwnFiles::default()
        };
        repo.sh("touch task ignored staged; git add staged");
        assert_eq!(snapshot_of(&repo, &own).unwrap(), None);

        repo.sh(
            "git update-index --assume-unchanged a; git update-index --skip-worktree b
            echo 2 >a; echo 2 >b; rm c d; mkdir d; echo 2 >'d/*'",
        );
        let before = repo.state();
        let commit = snapshot_of(&repo, &own).unwrap().unwrap();
        assert_eq!(repo.state(), before);
        assert_eq!(
            repo.sh(&format!("git diff --name-status HEAD {commit}")),
            "M\ta\nM\tb\nD\tc\nD\td\nA\td/*"
        );
        assert_eq!(
            repo.sh(&format!("git rev-parse {commit}^")),
            repo.sh("git rev-parse HEAD")
        );
        assert_eq!(snapshot_of(&repo, &own).unwrap(), Some(commit));
    }

    #[test]
    fn no_setting_hides_a_change_from_it() {
        let repo = TestRepository::new(
            "echo 1 >a; submodule sub; commit; echo 2 >a; commit; git replace HEAD HEAD^
            git config status.showUntrackedFiles no; git config diff.ignoreSubmodules all; git config core.ignoreStat true
            git config submodule.sub.ignore all; git rm -q -f --cached a; git add a; echo 1 >a; touch new; echo 2 >sub/file",
        );
        let commit = snapshot_of(&repo, &OwnFiles::default()).unwrap().unwrap();
        let changed = format!(
            "git --no-replace-objects diff --ignore-submodules=none --name-only HEAD {commit}"
        );
        assert_eq!(repo.sh(&changed), "a\nnew\nsub");
    }

    #[test]
    fn before_the_first_commit_it_is_a_root_commit() {
        let repo = TestRepository::new("true");
        assert_eq!(snapshot_of(&repo, &OwnFiles::default()).unwrap(), None);
        repo.sh("echo 1 >a; git init -q empty");
        let commit = snapshot_of(&repo, &OwnFiles::default()).unwrap().unwrap();
        assert_eq!(
            repo.sh(&format!("git log --format=%P --name-only {commit}"))
                .trim(),
            "a"
        );
    }

    #[test]
    fn work_in_a_submodule_is_held_and_what_a_sparse_checkout_lacks_is_kept() {
        let repo = TestRepository::new(
            "submodule sub; mkdir far; echo 1 >far/a; commit; git sparse-checkout set near",
        );
        repo.sh("touch sub/built.o");
        assert_eq!(snapshot_of(&repo, &OwnFiles::default()).unwrap(), None);
        repo.sh("echo new >sub/new");
        let commit = snapshot_of(&repo, &OwnFiles::default()).unwrap().unwrap();
        assert_eq!(
            repo.sh(&format!("git diff --name-only HEAD {commit}")),
            "sub"
        );
        assert_eq!(
            repo.sh(&format!(
                "git -C sub show $(git rev-parse {commit}:sub):new"
            )),
            "new"
        );
    }
}
