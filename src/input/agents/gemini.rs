//! Reads the output of `gemini` with `--output-format json` or `stream-json`. Its totals cover only
//! this call, even in a resumed session. With `json` it prints one object:
//!
//! ```text
//! {"session_id": "7", "response": "Done.",
//!  "stats": {"models": {"gemini-pro": {"tokens": {"prompt": 900, "candidates": 340}}}}}
//! ```

use serde_json::Value;

use super::figures::{sum_over_models, tokens};
use super::reader::{AgentEvent, AgentFailure, AgentReader, AgentReport, text_in};
use crate::model::ledger::usage::{Amounts, StatedUsage, Totals, Usage};

/// The error types that mean a tool was denied. When nobody is there to approve a tool, gemini does
/// not even register it.
const DENIALS: [&str; 2] = ["policy_violation", "tool_not_registered"];

#[derive(Default)]
pub struct Gemini {
    session_id: Option<String>,
}

impl AgentReader for Gemini {
    fn read(&mut self, event: &AgentEvent, report: &mut AgentReport) {
        self.session_id = event.text("session_id").or(self.session_id.take());
        match event.kind() {
            None | Some("result") => self.read_result(event, report),
            // `stream-json` sends a message in pieces. A tool call ends the message, and the next
            // piece starts a new one.
            Some("message") if event.member("role") == "assistant" => {
                let piece = event.member("content");
                let message = report.final_message.get_or_insert_default();
                message.push_str(piece.as_str().unwrap_or_default());
            }
            Some("tool_use") if event.has("tool_id") => report.final_message = None,
            Some("tool_result")
                if DENIALS
                    .iter()
                    .any(|&denial| event.member("error")["type"] == denial) =>
            {
                // The id begins with the tool's name.
                report.record_denied_tool(
                    event
                        .text("tool_id")
                        .and_then(|id| Some(id.split_once("__")?.0.to_owned())),
                );
            }
            _ => {}
        }
    }
}

impl Gemini {
    fn read_result(&self, event: &AgentEvent, report: &mut AgentReport) {
        let (stats, error) = (event.member("stats"), event.member("error"));
        if stats.is_object() {
            let (all_models, model) = sum_over_models(&stats["models"], amounts);
            let usage = Usage::stating(
                all_models.or_if_unknown(amounts(&stats)),
                self.session_id.clone(),
            );
            report.record_usage(StatedUsage::new(Usage { model, ..usage }, Totals::ThisCall));
            report.failure = None;
            report.final_message = event.text("response").or(report.final_message.take());
            for (name, calls) in stats["tools"]["byName"].as_object().into_iter().flatten() {
                let never_began =
                    calls["count"] != 0 && calls["success"] == 0 && calls["durationMs"] == 0;
                if never_began || tokens(&calls["decisions"]["reject"]) > Some(0) {
                    report.record_denied_tool(Some(name.clone()));
                }
            }
        }
        let reason = text_in(&error["message"]);
        if reason.is_some() || event.kind().is_some() && event.member("status") == "error" {
            report.record_failure(AgentFailure::new(reason, &error["code"]).with_inner_message());
        }
    }
}

/// Reads one model's tokens. `json` nests the counts under `tokens`. `stream-json` does not, and
/// counts thinking tokens only in its total.
fn amounts(model: &Value) -> Amounts {
    let counts = model.get("tokens").unwrap_or(model);
    let count = |name: &str| tokens(&counts[name]);
    let prompt = count("prompt").or(count("input_tokens"));
    let uncached = || Some((prompt? - count("cached").unwrap_or(0)).max(0));
    let written = count("candidates").or(count("output_tokens"));
    let thoughts =
        count("thoughts").or_else(|| Some((count("total_tokens")? - prompt? - written?).max(0)));
    Amounts {
        input_tokens: count("input").or_else(uncached),
        cached_tokens: count("cached"),
        output_tokens: written.map(|written| written + thoughts.unwrap_or(0)),
        ..Amounts::default()
    }
}
