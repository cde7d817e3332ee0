//! Signals that the gates saw other files than those of the recorded commit.

use super::context::{Finding, SignalContext};
use crate::model::findings::private_text::untracked_files_detail;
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
        "commit them, and run the gates again",
    ));
    findings.extend(naming(
        &format!("a gate edited tracked files of {commit}"),
        &worktree.edited_by_gates,
        "keep or undo the edits, and run the gates again",
    ));
    if worktree.has_moved_head {
        findings.push(Finding::general(format!(
            "a gate moved HEAD away from {commit}; change the gate so that it leaves HEAD alone"
        )));
    }
    if worktree.is_unknown {
        findings.push(Finding::general(format!(
            "git could not tell whether tracked files differed from {commit}; check that git status works"
        )));
    }
    findings
}

/// The signal `untracked-files`: the gates could see files that a clone would not get.
pub fn untracked(context: &SignalContext) -> Vec<Finding> {
    let worktree = context.worktree;
    let findings = [
        untracked_files_detail(&worktree.untracked).map(Finding::general),
        naming(
            "a clone would not get these repositories",
            &worktree.embedded,
            "list them in .gitmodules",
        ),
        naming(
            "a clone would not get these submodules",
            &worktree.unpushed,
            "push their commits",
        ),
    ];
    findings.into_iter().flatten().collect()
}

/// A finding of the form `what: paths; advice`, or None if there are no paths.
fn naming(what: &str, paths: &[String], advice: &str) -> Option<Finding> {
    let detail = format!("{what}: {}; {advice}", some_of(paths, 3));
    (!paths.is_empty()).then(|| Finding::general(detail))
}
