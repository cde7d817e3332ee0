//! `--wait-on-limit`: waiting until a rate limit or a usage limit is lifted, or an overloaded API has recovered.

use std::time::Duration;

use super::context::LoopContext;
use super::stop::Stop;
use crate::host::clock;
use crate::model::error::Result;
use crate::model::limits::{Reset, WaitBudget};
use crate::model::time::{self, Time};
use crate::render::phrases;

/// A call that failed on a limit. It is in the ledger already, as a step.
pub struct MetLimit {
    /// How the call failed. The text is redacted.
    pub failure: String,
    pub reset: Option<Reset>,
}

/// Sleeps until the agent may be called again. It gives a stop instead if the loop may not wait that long.
pub fn wait(
    context: &LoopContext,
    iteration: i64,
    limit: &MetLimit,
    wait_budget: &mut WaitBudget,
) -> Result<Option<Stop>> {
    let (workspace, now, failure) = (context.workspace, clock::now()?, &limit.failure);
    let until_reset = limit
        .reset
        .as_ref()
        .and_then(|reset| reset.time_left(now, clock::offset_in));
    let Some(wait) = wait_budget.next_wait(until_reset) else {
        let (why, when) = match until_reset {
            Some(left) => (
                "would end before it is lifted",
                format!("at {}", time::stamp(after(now, left))),
            ),
            None => ("is spent", "by itself".to_owned()),
        };
        return Ok(Some(Stop::AgentFailed {
            cause: format!("the agent met a limit ({failure}), and --wait-on-limit {why}"),
            advice: format!("raise --wait-on-limit, or wait until the limit is lifted {when}"),
        }));
    };
    let (end, length) = (after(now, wait), phrases::duration(wait.as_millis() as i64));
    let words = format!(
        "the agent met a limit ({failure}); waiting {length}, until {}",
        time::stamp(end)
    );
    workspace.warn(&format!("iteration {iteration}: {words}"));
    workspace.activity.wait_until(end);
    workspace.activity.remark(&words);
    // With no child running, a signal exits at once. The guard lets the loop report the interruption instead.
    let _guard = workspace.cancellation.guard_a_child();
    workspace.cancellation.sleep(wait).map(|()| None)
}

fn after(now: Time, wait: Duration) -> Time {
    chrono::TimeDelta::from_std(wait)
        .ok()
        .and_then(|wait| now.checked_add_signed(wait))
        .unwrap_or(now)
}
