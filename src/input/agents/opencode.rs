//! Reads the output of `opencode run --format json`. Each step states its own usage, so even a call
//! that is cut off has the usage of its finished steps.
//!
//! ```text
//! {"type": "text", "sessionID": "7", "part": {"text": "Done."}}
//! {"type": "step_finish", "sessionID": "7", "part": {"cost": 0.25, "tokens": {"input": 12}}}
//! ```

use serde_json::Value;

use super::figures::{nanos, tokens};
use super::reader::{AgentEvent, AgentFailure, AgentReader, AgentReport, text_in};
use crate::model::ledger::usage::{Amounts, StatedUsage, Totals, Usage};
use crate::model::limits::Reset;
use crate::model::time;

/// Phrases in a tool's error which show that it needed approval, or that a rule forbids it.
const DENIALS: [&str; 2] = ["rejected permission", "rule which prevents"];

#[derive(Default)]
pub struct Opencode {
    steps: Amounts,
}

impl AgentReader for Opencode {
    fn read(&mut self, event: &AgentEvent, report: &mut AgentReport) {
        let Some(session_id) = event.text("sessionID") else {
            return;
        };
        match event.kind() {
            Some("step_finish") => {
                self.steps = self.steps.plus(&amounts(&event.member("part")));
                report.record_usage(StatedUsage::new(
                    Usage::stating(self.steps, Some(session_id)),
                    Totals::ThisCall,
                ));
                report.failure = None;
            }
            Some("text") => report.final_message = text_in(&event.member("part")["text"]),
            Some("error") => {
                let error = event.member("error");
                let reason = text_in(&error["data"]["message"]).or(text_in(&error["name"]));
                let reset = retry_after(&error["data"]["responseHeaders"]);
                report.record_failure(AgentFailure {
                    reset,
                    ..AgentFailure::new(reason, &error["data"]["statusCode"])
                });
            }
            Some("tool_use") => {
                let part = event.member("part");
                let error = part["state"]["error"].as_str().unwrap_or_default();
                if DENIALS.iter().any(|denial| error.contains(denial)) {
                    report.record_denied_tool(text_in(&part["tool"]));
                }
            }
            _ => {}
        }
    }
}

fn retry_after(headers: &Value) -> Option<Reset> {
    let in_unit = |name: &str, unit: &str| {
        time::leading_duration(&format!("{}{unit}", headers[name].as_str()?)).map(|(wait, _)| wait)
    };
    in_unit("retry-after-ms", "ms")
        .or_else(|| in_unit("retry-after", "s"))
        .map(Reset::After)
}

fn amounts(step: &Value) -> Amounts {
    let counts = &step["tokens"];
    Amounts {
        input_tokens: tokens(&counts["input"]),
        cached_tokens: tokens(&counts["cache"]["read"]),
        cache_write_tokens: tokens(&counts["cache"]["write"]),
        output_tokens: tokens(&counts["output"])
            .map(|written| written + tokens(&counts["reasoning"]).unwrap_or(0)),
        cost_nano_usd: nanos(&step["cost"]),
    }
}
