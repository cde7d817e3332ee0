//! Signals that compare a tick's commit with the run's earlier commits.

use super::context::{Finding, SignalContext};
use crate::model::commit::CommitId;
use crate::model::text::short_commit;

/// The run's previous commit and this one.
fn commits<'a>(context: &SignalContext<'a>) -> Option<(&'a str, &'a str)> {
    context
        .run
        .summary
        .last_commit
        .as_deref()
        .zip(context.tick.commit.as_deref())
}

/// The signal `history-rewritten`: the new commit does not descend from the previous one.
pub fn rewritten(context: &SignalContext) -> Vec<Finding> {
    match commits(context) {
        Some((before, now)) if (context.descends)(before) == Some(false) => {
            let (before, now) = (short_commit(before), short_commit(now));
            vec![Finding::general(format!(
                "{before} is not an ancestor of {now}; unless you rebased, check what an amend or a reset dropped"
            ))]
        }
        _ => Vec::new(),
    }
}

/// The signal `no-new-commit`. It has advice only for an iteration, since it is normal for a step.
pub fn unchanged(context: &SignalContext) -> Vec<Finding> {
    let Some((_, now)) = commits(context).filter(|(before, now)| before == now) else {
        return Vec::new();
    };
    let mut detail = format!("the run is still at {}", short_commit(now));
    if context.tick.iteration.is_some() {
        detail += "; check that the agent commits its work";
    }
    vec![Finding::general(detail)]
}

/// The signal `reverted`: the tree is that of an earlier tick, but not of the previous one.
pub fn reverted(context: &SignalContext) -> Vec<Finding> {
    let back_at = |commit: &CommitId| {
        Finding::general(format!(
            "the files are back to those of {}; check whether the agent is going in circles",
            short_commit(commit)
        ))
    };
    context.past.reverts_to.iter().map(back_at).collect()
}
