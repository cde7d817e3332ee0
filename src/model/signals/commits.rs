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

pub fn rewritten(context: &SignalContext) -> Vec<Finding> {
    let rewritten =
        commits(context).filter(|(before, _)| (context.descends)(before) == Some(false));
    let detail = |(before, now)| {
        format!(
            "{} is not an ancestor of {}",
            short_commit(before),
            short_commit(now)
        )
    };
    rewritten
        .map(detail)
        .map(Finding::general)
        .into_iter()
        .collect()
}

pub fn unchanged(context: &SignalContext) -> Vec<Finding> {
    let same = commits(context).filter(|(before, now)| before == now);
    same.map(|(_, now)| Finding::general(format!("still at {}", short_commit(now))))
        .into_iter()
        .collect()
}

pub fn reverted(context: &SignalContext) -> Vec<Finding> {
    let back_at = |commit: &CommitId| {
        Finding::general(format!(
            "the tree is back to that of {}",
            short_commit(commit)
        ))
    };
    context.past.reverts_to.iter().map(back_at).collect()
}
