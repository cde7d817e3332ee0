//! Tokens and cost in what claude, codex and gemini print, among whatever else is printed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::redact::Redactor;
use crate::model::ledger::tick::MAX_NUMBER;
use crate::model::ledger::usage::{Amounts, NANOS_PER_USD, Usage};
use crate::model::text;

/// A larger object is a transcript or a tool's result, not a summary.
const MAX_OBJECT_BYTES: usize = 32 << 20;
const MAX_COST_USD: f64 = 1e6;

/// Picks the JSON objects out of a stream, whether they stand in lines, in an array or pretty-printed.
#[derive(Default)]
pub struct UsageScanner {
    object: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// Whether this line began with something that is not JSON.
    in_prose: bool,
    mid_line: bool,
    /// The id that an earlier event gave the session.
    session_id: Option<String>,
    usage: Option<Usage>,
}

/// The members that matter in any agent's events.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    r#type: Value,
    thread_id: Value,
    session_id: Value,
    is_error: Value,
    total_cost_usd: Value,
    usage: Value,
    #[serde(rename = "modelUsage")]
    model_usage: Value,
    stats: Value,
    status: Value,
    error: Value,
}

impl UsageScanner {
    pub fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            // Pretty-printers indent inner objects, so one at the start of a line shows that the last was cut off.
            if byte == b'{' && !self.mid_line {
                self.depth = 0;
            }
            if self.depth > 0 {
                self.continue_object(byte);
            } else if byte == b'{' && !self.in_prose {
                (self.depth, self.in_string, self.escaped) = (1, false, false);
                self.object.clear();
                self.object.push(byte);
            } else {
                self.in_prose = byte != b'\n' && (self.in_prose || !matches!(byte, b'[' | b',' | b' ' | b'\t' | b'\r'));
            }
            self.mid_line = byte != b'\n';
        }
    }

    pub fn finish(self, redactor: &Redactor) -> Option<Usage> {
        let clean = |name: Option<String>| name.map(|name| text::clip(&redactor.clean(&name), 200));
        self.usage.map(|usage| Usage { model: clean(usage.model), session_id: clean(usage.session_id), ..usage })
    }

    fn continue_object(&mut self, byte: u8) {
        if self.object.len() < MAX_OBJECT_BYTES {
            self.object.push(byte);
        }
        match byte {
            b'\n' if self.in_string => self.depth = 0,
            _ if self.escaped => self.escaped = false,
            b'\\' if self.in_string => self.escaped = true,
            b'"' => self.in_string = !self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string => {
                self.depth -= 1;
                if self.depth == 0
                    && let Ok(event) = serde_json::from_str(&String::from_utf8_lossy(&self.object))
                {
                    self.take(event);
                }
            }
            _ => {}
        }
    }

    fn take(&mut self, event: Event) {
        let id = event.thread_id.as_str().or(event.session_id.as_str()).filter(|id| !id.is_empty());
        self.session_id = id.map(str::to_owned).or(self.session_id.take());
        let usage = match event.r#type.as_str() {
            Some("turn.completed") => codex(&event),
            Some("turn.failed") => return self.usage.iter_mut().for_each(|usage| usage.is_error = Some(true)),
            Some("result") | None if event.stats.is_object() => gemini(&event),
            Some("result") => claude(&event),
            _ => return,
        };
        if usage.stated != Amounts::default() {
            self.usage = Some(Usage { session_id: self.session_id.clone(), spent: usage.stated, ..usage });
        }
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|&number| number >= 0.0)
}

fn tokens(value: &Value) -> Option<i64> {
    number(value).filter(|&count| count.fract() == 0.0 && count <= MAX_NUMBER as f64).map(|count| count as i64)
}

fn nanos(usd: &Value) -> Option<i64> {
    number(usd).filter(|&usd| usd <= MAX_COST_USD).map(|usd| (usd * NANOS_PER_USD).round() as i64)
}

/// The sum over an object of models, named for the one with the most output.
fn summed(models: &Value, read: impl Fn(&Value) -> Amounts) -> Usage {
    let amounts: BTreeMap<&String, Amounts> =
        models.as_object().into_iter().flatten().map(|(name, model)| (name, read(model))).collect();
    Usage {
        model: amounts.iter().rev().max_by_key(|(_, amounts)| amounts.output_tokens).map(|(name, _)| (*name).clone()),
        stated: amounts.values().fold(Amounts::default(), |sum, amounts| sum.plus(amounts)),
        ..Usage::default()
    }
}

fn claude(event: &Event) -> Usage {
    let read = |usage: &Value, [input, cached, written, output]: [&str; 4]| Amounts {
        input_tokens: tokens(&usage[input]),
        cached_tokens: tokens(&usage[cached]),
        cache_write_tokens: tokens(&usage[written]),
        output_tokens: tokens(&usage[output]),
        cost_nano_usd: nanos(&usage["costUSD"]),
    };
    let per_model = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"];
    let mut usage = summed(&event.model_usage, |model| read(model, per_model));
    if usage.stated == Amounts::default() {
        let main_loop = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
        usage.stated = read(&event.usage, main_loop);
    }
    usage.stated.cost_nano_usd = nanos(&event.total_cost_usd).or(usage.stated.cost_nano_usd);
    Usage { is_error: event.is_error.as_bool(), ..usage }
}

fn codex(event: &Event) -> Usage {
    let cached_tokens = tokens(&event.usage["cached_input_tokens"]);
    let cache_write_tokens = tokens(&event.usage["cache_write_input_tokens"]);
    let through_the_cache = cached_tokens.unwrap_or(0) + cache_write_tokens.unwrap_or(0);
    let stated = Amounts {
        input_tokens: tokens(&event.usage["input_tokens"]).map(|all| (all - through_the_cache).max(0)),
        cached_tokens,
        cache_write_tokens,
        output_tokens: tokens(&event.usage["output_tokens"]),
        cost_nano_usd: None,
    };
    Usage { stated, ..Usage::default() }
}

/// `--output-format json` nests the counts under `tokens`. `stream-json` does not, and may give totals alone.
fn gemini(event: &Event) -> Usage {
    let read = |model: &Value| {
        let counts = model.get("tokens").unwrap_or(model);
        let count = |name: &str| tokens(&counts[name]);
        let uncached = || Some((count("prompt").or(count("input_tokens"))? - count("cached").unwrap_or(0)).max(0));
        let written = count("candidates").or(count("output_tokens"));
        Amounts {
            input_tokens: count("input").or_else(uncached),
            cached_tokens: count("cached"),
            output_tokens: written.map(|written| written + count("thoughts").unwrap_or(0)),
            ..Amounts::default()
        }
    };
    let mut usage = summed(&event.stats["models"], read);
    if usage.stated == Amounts::default() {
        usage.stated = read(&event.stats);
    }
    Usage { is_error: (event.error.is_object() || event.status == "error").then_some(true), ..usage }
}
