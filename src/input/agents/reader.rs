//! The interface of an agent's reader: the events that it is given, and the report that it fills
//! in.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use serde_json::value::RawValue;

use crate::input::redact::Redactor;
use crate::model::ledger::usage::{Amounts, StatedUsage};
use crate::model::limits::Reset;
use crate::model::text;

const MAX_NAME_CHARS: usize = 200;
const MAX_REASON_CHARS: usize = 1000;
const MAX_DENIED_TOOLS: usize = 100;

pub(super) trait AgentReader {
    /// Updates the report from one event. Every reader sees every event, so it must ignore those of
    /// other agents.
    fn read(&mut self, event: &AgentEvent, report: &mut AgentReport);
}

/// One JSON object that an agent printed. A member is parsed only when it is asked for, since some
/// are huge.
pub(super) struct AgentEvent<'a> {
    members: HashMap<String, &'a RawValue>,
    kind: Option<String>,
}

/// What an agent said about one call.
#[derive(Debug, Default, PartialEq)]
pub struct AgentReport {
    pub usage: Option<StatedUsage>,
    /// This is set only if the agent said that the whole call failed.
    pub failure: Option<AgentFailure>,
    /// The tools that the agent asked for and was not allowed to use.
    pub denied_tools: BTreeSet<String>,
    /// The model's last message. It is not redacted, because that could break JSON inside it.
    pub final_message: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct AgentFailure {
    /// The error message of the agent or its API.
    pub reason: Option<String>,
    /// The HTTP status of the API's answer.
    pub status: Option<u16>,
    /// The time at which a limit is lifted, if the agent stated it separately from the message.
    pub reset: Option<Reset>,
}

impl<'a> AgentEvent<'a> {
    pub fn parse(object: &'a str) -> Option<Self> {
        let event = Self {
            members: serde_json::from_str(object).ok()?,
            kind: None,
        };
        Some(Self {
            kind: event.text("type"),
            ..event
        })
    }

    /// Returns the event's `type` member.
    pub fn kind(&self) -> Option<&str> {
        self.kind.as_deref()
    }

    pub fn has(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    /// Returns the member called `name`, or null if there is none.
    pub fn member(&self, name: &str) -> Value {
        self.members
            .get(name)
            .and_then(|raw| serde_json::from_str(raw.get()).ok())
            .unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        text_in(&self.member(name))
    }
}

/// Returns the value if it is a string that is not blank.
pub(super) fn text_in(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|words| !text::is_blank(words))
        .map(str::to_owned)
}

impl AgentFailure {
    pub(super) fn new(reason: Option<String>, status: &Value) -> Self {
        let status = status
            .as_u64()
            .and_then(|status| u16::try_from(status).ok());
        Self {
            reason,
            status: status.filter(|status| (400..600).contains(status)),
            reset: None,
        }
    }

    /// Some agents give the API's whole JSON answer as the reason. This replaces such a reason with
    /// the message inside it.
    pub(super) fn with_inner_message(self) -> Self {
        let answer = self
            .reason
            .as_deref()
            .and_then(|reason| serde_json::from_str::<Value>(reason).ok());
        let error = &answer.unwrap_or_default()["error"];
        let inner = Self::new(text_in(&error["message"]), &error["code"]);
        Self {
            reason: inner.reason.or(self.reason),
            status: self.status.or(inner.status),
            ..self
        }
    }
}

impl AgentReport {
    /// Replaces the usage that was stated before, unless the new one has no figures at all.
    pub(super) fn record_usage(&mut self, stated: StatedUsage) {
        if stated.usage.spent != Amounts::default() {
            self.usage = Some(stated);
        }
    }

    pub(super) fn record_failure(&mut self, failure: AgentFailure) {
        if let Some(stated) = &mut self.usage {
            stated.usage.is_error = Some(true);
        }
        self.failure = Some(failure);
    }

    pub(super) fn record_denied_tool(&mut self, tool: Option<String>) {
        if self.denied_tools.len() < MAX_DENIED_TOOLS {
            self.denied_tools
                .insert(tool.unwrap_or("an unnamed tool".to_owned()));
        }
    }

    /// Redacts and shortens every text in the report, except the final message.
    pub(super) fn redacted(mut self, redactor: &Redactor) -> Self {
        if let Some(StatedUsage { usage, .. }) = &mut self.usage {
            for name in usage.model.iter_mut().chain(&mut usage.session_id) {
                *name = text::clip(&redactor.clean(name), MAX_NAME_CHARS);
            }
        }
        // These texts are in the agent's log too, where their secrets have already been counted.
        let clean =
            |words: &str, most| text::clip(text::trim(&redactor.uncounted().clean(words)), most);
        if let Some(AgentFailure {
            reason: Some(reason),
            ..
        }) = &mut self.failure
        {
            *reason = clean(reason, MAX_REASON_CHARS);
        }
        self.denied_tools = self
            .denied_tools
            .iter()
            .map(|tool| clean(tool, MAX_NAME_CHARS))
            .collect();
        self
    }
}
