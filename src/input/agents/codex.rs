//! Reads the output of `codex exec --json`. In a resumed or forked thread, its totals include the
//! earlier calls. A turn that fails states no usage.
//!
//! ```text
//! {"type": "thread.started", "thread_id": "7"}
//! {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}}
//! {"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 340}}
//! ```

use serde_json::Value;

use super::figures::tokens;
use super::reader::{AgentEvent, AgentFailure, AgentReader, AgentReport, text_in};
use crate::model::ledger::usage::{Amounts, StatedUsage, Totals, Usage};

#[derive(Default)]
pub struct Codex {
    thread_id: Option<String>,
}

impl AgentReader for Codex {
    fn read(&mut self, event: &AgentEvent, report: &mut AgentReport) {
        self.thread_id = event.text("thread_id").or(self.thread_id.take());
        // An `error` event may only announce a retry, so the outcome is taken from the event that
        // ends the turn.
        match event.kind() {
            Some("turn.completed") => {
                let usage = Usage::stating(amounts(&event.member("usage")), self.thread_id.clone());
                report.record_usage(StatedUsage::new(usage, Totals::WholeSession));
                report.failure = None;
            }
            Some("turn.failed") => {
                let reason = text_in(&event.member("error")["message"]);
                let status = reason.as_deref().and_then(status_in);
                report
                    .record_failure(AgentFailure::new(reason, &status.into()).with_inner_message());
            }
            Some("item.completed") => {
                let item = event.member("item");
                if item["type"] == "agent_message" {
                    report.final_message = text_in(&item["text"]);
                }
                if item["status"] == "declined" {
                    report.record_denied_tool(text_in(&item["type"]));
                }
            }
            _ => {}
        }
    }
}

/// Finds the HTTP status in a message such as `last status: 429 Too Many Requests` or
/// `unexpected status 401 Unauthorized`.
fn status_in(message: &str) -> Option<u16> {
    message
        .split("status")
        .skip(1)
        .find_map(|after| after.trim_start_matches([':', ' ']).get(..3)?.parse().ok())
}

fn amounts(usage: &Value) -> Amounts {
    let cached_tokens = tokens(&usage["cached_input_tokens"]);
    let cache_write_tokens = tokens(&usage["cache_write_input_tokens"]);
    let through_the_cache = cached_tokens.unwrap_or(0) + cache_write_tokens.unwrap_or(0);
    Amounts {
        input_tokens: tokens(&usage["input_tokens"]).map(|all| (all - through_the_cache).max(0)),
        cached_tokens,
        cache_write_tokens,
        output_tokens: tokens(&usage["output_tokens"]),
        cost_nano_usd: None,
    }
}
