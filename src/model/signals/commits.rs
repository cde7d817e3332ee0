//! Signals from how a tick's commit stands to the earlier ones.

use super::{Finding, Scene};
use crate::model::text::short_commit;

/// The run's previous commit and this one.
fn commits<'a>(scene: &Scene<'a>) -> Option<(&'a str, &'a str)> {
    scene.run.summary.last_commit.as_deref().zip(scene.tick.commit.as_deref())
}

pub fn rewritten(scene: &Scene) -> Vec<Finding> {
    let rewritten = commits(scene).filter(|(before, _)| (scene.descends)(before) == Some(false));
    let detail = |(before, now)| format!("{} is not an ancestor of {}", short_commit(before), short_commit(now));
    rewritten.map(detail).map(Finding::general).into_iter().collect()
}

pub fn unchanged(scene: &Scene) -> Vec<Finding> {
    let same = commits(scene).filter(|(before, now)| before == now);
    same.map(|(_, now)| Finding::general(format!("still at {}", short_commit(now)))).into_iter().collect()
}

pub fn reverted(scene: &Scene) -> Vec<Finding> {
    let back_at = |commit: &String| Finding::general(format!("the tree is back to that of {}", short_commit(commit)));
    scene.past.reverts_to.iter().map(back_at).collect()
}
