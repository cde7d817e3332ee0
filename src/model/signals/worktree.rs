//! Signals that the gates saw other files than those of the recorded commit.

use super::context::{Finding, SignalContext};
use crate::model::audit::private_text::untracked_files_detail;
use crate::model::ledger::tick::LoopFailure;
use crate::model::text::{short_commit, some_of};

pub fn dirty(context: &SignalContext) -> Vec<Finding> {
    // The agent hit a limit in the middle of its work, and no gate has run. Uncommitted changes are
    // expected then.
    if context.tick.gates.is_empty()
        && context.tick.loop_failure() == Some(LoopFailure::LimitReached)
    {
        return Vec::new();
    }
    let Some(commit) = context.tick.commit.as_deref().map(short_commit) else {
        return Vec::new();
    };
    let worktree = context.worktree;
    let mut findings = Vec::new();
    findings.extend(naming(
        &format!("tracked files differed from {commit}"),
        &worktree.modified,
    ));
    findings.extend(naming(
        &format!("a gate edited tracked files of {commit}"),
        &worktree.edited_by_gates,
    ));
    if worktree.has_moved_head {
        findings.push(Finding::general(format!(
            "a gate moved HEAD away from {commit}"
        )));
    }
    if worktree.is_unknown {
        findings.push(Finding::general(format!(
            "git could not tell whether tracked files differed from {commit}"
        )));
    }
    findings
}

pub fn untracked(context: &SignalContext) -> Vec<Finding> {
    let worktree = context.worktree;
    let findings = [
        naming(NOT_IN_THE_COMMIT, &worktree.untracked),
        naming(
            "a clone would not get these repositories, which .gitmodules does not list",
            &worktree.embedded,
        ),
        naming(
            "a clone would not get these submodules until their commits are pushed",
            &worktree.unpushed,
        ),
    ];
    findings.into_iter().flatten().collect()
}

fn naming(what: &str, paths: &[String]) -> Option<Finding> {
    (!paths.is_empty()).then(|| Finding::general(format!("{what}: {}", some_of(paths, 3))))
}
