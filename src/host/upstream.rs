//! What a merge, a rebase or a fast-forward brought into a branch between two commits.

use std::collections::HashSet;

use super::ancestry;
use super::git::{Git, is_object_id};
use super::git_diff::PendingDiff;
use super::repository::Repository;
use crate::model::commit::{CommitId, is_snapshot};
use crate::model::patch::change_id::ChangeId;
use crate::model::patch::commit_span::{CommitSpan, SpanCommit, Upstream};
use crate::model::warnings::Warn;

/// The usual names of a trunk, which is a branch that work is merged into. Each remote's default branch counts as one
/// too.
const TRUNK_NAMES: [&str; 4] = ["main", "master", "develop", "trunk"];
/// Each head of upstream costs two calls to git.
const MAX_HEADS: usize = 16;

/// Names the branch that work is merged into, such as `origin/main`. It gives `None` if the repository has no such
/// branch.
///
/// That is the branch that a remote's HEAD names, or else a remote's branch with a usual name, or else a local one. The
/// origin comes before other remotes.
pub fn default_branch(git: &Git) -> Option<String> {
    let in_each = |folder: &'static str| TRUNK_NAMES.map(|name| format!("{folder}/{name}"));
    let mut patterns = vec!["refs/remotes/origin/HEAD".to_owned()];
    patterns.extend(in_each("refs/remotes/origin"));
    patterns.push("refs/remotes/*/HEAD".to_owned());
    patterns.extend(in_each("refs/remotes/*"));
    patterns.extend(in_each("refs/heads"));

    let short_name = "%(if)%(symref)%(then)%(symref:short)%(else)%(refname:short)%(end)";
    let format = format!("--format=%(refname) {short_name}");
    let mut args = vec!["for-each-ref", &format];
    args.extend(patterns.iter().map(String::as_str));
    let listed = git.text(&args).ok()?;
    patterns.iter().find_map(|pattern| {
        let pattern = glob::Pattern::new(pattern).ok()?;
        let mut branches = listed.lines().filter_map(|line| line.split_once(' '));
        let (_, name) = branches.find(|(full_name, _)| pattern.matches(full_name))?;
        Some(name.to_owned())
    })
}

/// Lists the commits that were gained and lost between `base` and `commit`. It gives `None` if git lacks one of the
/// two.
pub fn span(git: &Git, base: &str, commit: &str) -> Option<CommitSpan> {
    if !is_object_id(base) || !is_object_id(commit) {
        return None;
    }
    let format = "--format=%m%x00%H%x00%P%x00%an <%ae>%x00%at%x00%s";
    let range = format!("{base}...{commit}");
    let listed = git
        .text(&[
            "rev-list",
            "--left-right",
            "--topo-order",
            "--encoding=UTF-8",
            format,
            &range,
            "--",
        ])
        .ok()?;
    let mut span = CommitSpan {
        anchor: base.to_owned(),
        gained: Vec::new(),
        lost: Vec::new(),
    };
    for line in listed.lines() {
        let [side, id, parents, author, time, subject] = line.split('\0').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let listed = SpanCommit {
            id: id.to_owned(),
            parents: parents.split_whitespace().map(str::to_owned).collect(),
            authorship: format!("{author} {time}"),
            subject: subject.to_owned(),
        };
        match side {
            ">" => span.gained.push(listed),
            _ if is_snapshot(author, subject) => span.anchor = parents.to_owned(),
            _ => span.lost.push(listed),
        }
    }
    Some(span)
}

/// Gives the id of the change that came from upstream between `base` and `commit`, as the branches stand now. This is
/// `None` if git cannot tell.
pub fn change_between(
    repository: &Repository,
    base: &str,
    commit: &str,
    warn: &Warn,
) -> Option<ChangeId> {
    let span = span(&repository.git, base, commit)?;
    if span.is_one_plain_step() {
        return Some(ChangeId::default());
    }
    let known = held_by_a_trunk(&repository.git, &span, base).unwrap_or_default();
    change_of(repository, base, &span.upstream(&known), warn)
}

/// The newest of the commits that came from upstream between `base` and `commit`, which is HEAD. There are none if git
/// cannot tell.
pub fn heads_between(git: &Git, base: &str, commit: &str) -> Vec<CommitId> {
    if base == commit || has_only_committed_since(git, base) {
        return Vec::new();
    }
    let Some(span) = span(git, base, commit) else {
        return Vec::new();
    };
    let known = held_by_a_trunk(git, &span, base).unwrap_or_default();
    let heads = span.upstream(&known).heads.into_iter();
    heads.take(MAX_HEADS).map(CommitId::new).collect()
}

/// Whether HEAD's reflog shows nothing but new commits since it stood at `base`. That settles most cases in one call.
fn has_only_committed_since(git: &Git, base: &str) -> bool {
    let moves = git.text(&[
        "log",
        "-g",
        "-50",
        "--no-show-signature",
        "--format=%H %gs",
        "HEAD",
        "--",
    ]);
    let moves = moves.unwrap_or_default();
    let mut moves = moves.lines().filter_map(|line| line.split_once(' '));
    let first_other = moves.find(|(id, how)| *id == base || !how.starts_with("commit: "));
    first_other.is_some_and(|(id, _)| id == base)
}

/// Gives the id of what `upstream` has changed since it parted from `base`. This is `None` if git cannot tell.
pub fn change_of(
    repository: &Repository,
    base: &str,
    upstream: &Upstream,
    warn: &Warn,
) -> Option<ChangeId> {
    let heads = Some(&upstream.heads).filter(|heads| heads.len() <= MAX_HEADS)?;
    let mut sum = ChangeId::default();
    for (index, head) in heads.iter().enumerate() {
        // What two heads share counts once.
        let fork = repository
            .git
            .text(&[&["merge-base", head, base], &heads[..index]].concat())
            .ok()?;
        sum = sum.then(
            PendingDiff::between(repository, &fork, head)
                .changes(warn)
                .ok()?
                .patch?
                .change,
        );
    }
    Some(sum)
}

/// Picks the gained commits that a trunk holds. After a fast-forward, the history alone does not tell upstream's
/// commits from the work.
fn held_by_a_trunk<'s>(git: &Git, span: &'s CommitSpan, base: &str) -> Option<Vec<&'s str>> {
    let commit = span.gained.first()?.id.as_str();
    let named = TRUNK_NAMES.iter().flat_map(|name| {
        [
            format!("refs/heads/{name}"),
            format!("refs/remotes/*/{name}"),
        ]
    });
    let mut filters: Vec<String> = named.chain(["refs/remotes/*/HEAD".to_owned()]).collect();
    // A trunk that holds the commit itself has taken the work in, unless the branch was moved up to it.
    if !was_fast_forwarded_to(git, commit) {
        filters.push(format!("--no-contains={commit}"));
    }
    let mut args = vec![
        "for-each-ref",
        "--format=%(if)%(HEAD)%(then)%(else)^%(objectname)%(end)",
    ];
    args.extend(filters.iter().map(String::as_str));
    let excluded: String = git
        .text(&args)
        .ok()?
        .split_whitespace()
        .flat_map(|tip| [tip, "\n"])
        .collect();
    if excluded.is_empty() {
        return None;
    }
    let command = git.command(&["rev-list", "--stdin", commit, &format!("^{base}"), "--"]);
    let listed = String::from_utf8(Git::feed(command, excluded.as_bytes()).ok()?).ok()?;
    let not_held: HashSet<&str> = listed.lines().collect();
    Some(
        span.gained
            .iter()
            .map(|gained| gained.id.as_str())
            .filter(|id| !not_held.contains(id))
            .collect(),
    )
}

/// Whether the branch's last move, by its reflog, took it to `commit` without making that commit.
fn was_fast_forwarded_to(git: &Git, commit: &str) -> bool {
    let last_move = ancestry::current_branch(git).and_then(|branch| {
        git.text(&[
            "log",
            "-g",
            "-1",
            "--no-show-signature",
            "--format=%H %gs",
            &format!("refs/heads/{branch}"),
            "--",
        ])
        .ok()
    });
    let how = last_move
        .as_deref()
        .and_then(|last_move| last_move.strip_prefix(commit));
    how.is_some_and(|how| {
        how.ends_with(": Fast-forward") || how.ends_with(&format!(" onto {commit}"))
    })
}
