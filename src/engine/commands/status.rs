//! `loopdb status`: listing the loops that are at work, and following their logs.

use std::time::Duration;

pub use crate::engine::loops::listed;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::ledger::activity::LoopState;
use crate::render::status::LoopStatus;
use crate::store::loops::{self, LogFollower};

const POLL: Duration = Duration::from_millis(100);

/// What `status --follow` learns as it watches.
pub enum LoopNews<'a> {
    /// This loop's log has gained these whole lines.
    Lines(&'a LoopStatus, &'a str),
    /// A loop has entered another phase, ended or died.
    Changed,
}

/// Reports on the `running` loops until each has ended or died. It keeps no transaction open
/// meanwhile.
pub fn follow(
    workspace: &Workspace,
    running: Vec<LoopStatus>,
    tell: &mut dyn FnMut(LoopNews) -> Result<()>,
) -> Result<()> {
    let mut followed: Vec<_> = running
        .into_iter()
        .map(|listed| (LogFollower::of(&listed.seen), listed))
        .collect();
    while !followed.is_empty() {
        for (mut log, mut listed) in std::mem::take(&mut followed) {
            // The log is read second, so that a loop's last lines are not missed.
            let now = loops::seen_of(&workspace.store_folder, &listed.run.head.uid)?;
            if let Some(lines) = log
                .as_mut()
                .map(LogFollower::new_lines)
                .transpose()?
                .filter(|new| !new.is_empty())
            {
                tell(LoopNews::Lines(&listed, &lines))?;
            }
            let now = now.filter(|now| now.state == LoopState::Running);
            if now.as_ref().is_none_or(|now| now.note != listed.seen.note) {
                tell(LoopNews::Changed)?;
            }
            if let Some(now) = now {
                listed.seen = now;
                followed.push((log, listed));
            }
        }
        workspace.cancellation.sleep(POLL)?;
    }
    Ok(())
}
