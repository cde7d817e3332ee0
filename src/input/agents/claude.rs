//! Reads the output of `claude -p` with `--output-format json` or `stream-json`. In a resumed or
//! forked session, its totals include the earlier calls. The last object is the result:
//!
//! ```text
//! {"type": "result", "is_error": false, "result": "Done.", "session_id": "7",
//!  "total_cost_usd": 0.25, "usage": {"input_tokens": 12, "output_tokens": 340}}
//! ```

use serde_json::Value;

use super::figures::{nanos, sum_over_models, tokens};
use super::reader::{AgentEvent, AgentFailure, AgentReader, AgentReport, text_in};
use crate::model::ledger::usage::{Amounts, StatedUsage, Totals, Usage};
use crate::model::limits::Reset;

#[derive(Default)]
pub struct Claude {
    session_id: Option<String>,
    /// The input tokens of the messages so far. If the stream breaks off before its result, nothing
    /// more is known.
    streamed: Amounts,
    last_message_id: Option<String>,
    has_result: bool,
    /// The tokens of claude's main loop, summed over this call's results. Subagents and side models
    /// are not included.
    main_loop: Amounts,
    /// What all models used, summed over this call's results.
    whole_call: Amounts,
    /// The time at which the current rate limit is lifted. Only `stream-json` states it.
    reset: Option<Reset>,
}

impl AgentReader for Claude {
    fn read(&mut self, event: &AgentEvent, report: &mut AgentReport) {
        if let Some(id) = event
            .text("session_id")
            .filter(|id| Some(id) != self.session_id.as_ref())
        {
            *self = Self {
                session_id: Some(id),
                ..Self::default()
            };
        }
        match event.kind() {
            Some("assistant") if !self.has_result => {
                self.read_message(&event.member("message"), report)
            }
            Some("rate_limit_event") => {
                let limit = event.member("rate_limit_info");
                let seconds = limit["resetsAt"]
                    .as_i64()
                    .filter(|_| limit["status"] == "rejected");
                self.reset = seconds
                    .and_then(|seconds| chrono::DateTime::from_timestamp(seconds, 0))
                    .map(Reset::At);
            }
            // gemini also prints an event of the type `result`. Its event has `stats`, or at least
            // a `status`.
            Some("result")
                if !event.has("stats") && (event.has("is_error") || !event.has("status")) =>
            {
                self.has_result = true;
                report.record_usage(self.usage_in(event));
                report.final_message = event.text("result");
                report.failure = failure_in(event).map(|failure| AgentFailure {
                    reset: self.reset.clone(),
                    ..failure
                });
                for denial in event
                    .member("permission_denials")
                    .as_array()
                    .into_iter()
                    .flatten()
                {
                    report.record_denied_tool(text_in(&denial["tool_name"]));
                }
            }
            _ => {}
        }
    }
}

impl Claude {
    fn read_message(&mut self, message: &Value, report: &mut AgentReport) {
        // claude prints a message once for each of its content blocks, so repeats are skipped.
        let Some(id) =
            text_in(&message["id"]).filter(|id| Some(id) != self.last_message_id.as_ref())
        else {
            return;
        };
        self.last_message_id = Some(id);
        // A message's output count is ignored, because it was taken before the model wrote
        // anything.
        self.streamed = self.streamed.plus(&Amounts {
            output_tokens: None,
            ..api_amounts(&message["usage"])
        });
        let (model, session_id) = (text_in(&message["model"]), self.session_id.clone());
        let usage = Usage {
            model,
            session_id,
            spent: self.streamed,
            ..Usage::default()
        };
        report.record_usage(StatedUsage::new(usage, Totals::ThisCall));
    }

    fn usage_in(&mut self, result: &AgentEvent) -> StatedUsage {
        let main_loop = api_amounts(&result.member("usage"));
        let (all_models, model) = sum_over_models(&result.member("modelUsage"), model_amounts);
        let mut stated = all_models.or_if_unknown(main_loop);
        stated.cost_nano_usd = nanos(&result.member("total_cost_usd")).or(stated.cost_nano_usd);
        let (since_last_result, _) = sum_over_models(
            &result.member("model_usage_since_last_result"),
            model_amounts,
        );
        self.main_loop = self.main_loop.plus(&main_loop);
        self.whole_call = self.whole_call.plus(&since_last_result);
        let usage = Usage {
            model,
            session_id: self.session_id.clone(),
            is_error: result.member("is_error").as_bool(),
            spent: self.whole_call.or_if_unknown(stated),
            stated,
        };
        StatedUsage {
            usage,
            totals: Totals::WholeSession,
            at_least: self.main_loop,
        }
    }
}

fn failure_in(result: &AgentEvent) -> Option<AgentFailure> {
    let subtype = result
        .text("subtype")
        .filter(|subtype| subtype.starts_with("error"));
    if result.member("is_error") != true && subtype.is_none() {
        return None;
    }
    let errors = result.member("errors");
    let errors: Vec<String> = errors
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(text_in)
        .collect();
    let reason = if errors.is_empty() {
        result.text("result").or(subtype)
    } else {
        Some(errors.join("; "))
    };
    Some(AgentFailure::new(
        reason,
        &result.member("api_error_status"),
    ))
}

fn api_amounts(usage: &Value) -> Amounts {
    amounts(
        usage,
        [
            "input_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
            "output_tokens",
        ],
    )
}

fn model_amounts(usage: &Value) -> Amounts {
    amounts(
        usage,
        [
            "inputTokens",
            "cacheReadInputTokens",
            "cacheCreationInputTokens",
            "outputTokens",
        ],
    )
}

fn amounts(usage: &Value, [input, cached, written, output]: [&str; 4]) -> Amounts {
    Amounts {
        input_tokens: tokens(&usage[input]),
        cached_tokens: tokens(&usage[cached]),
        cache_write_tokens: tokens(&usage[written]),
        output_tokens: tokens(&usage[output]),
        cost_nano_usd: nanos(&usage["costUSD"]),
    }
}
