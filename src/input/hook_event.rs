//! Parses the event that claude, codex or gemini gives a hook on stdin. It looks like this:
//!
//! ```text
//! {"hook_event_name": "Stop", "session_id": "7", "cwd": "/repo", "stop_hook_active": false}
//! ```

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::json::{self, Json, Object};
use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::text;

/// claude reports the end of a background task as a prompt that begins with this tag.
const TASK_NOTICE: &str = "<task-notification>";
/// The states of a background task that is still listed, but can no longer change any file.
const ENDED_TASK_STATES: [&str; 5] = ["completed", "failed", "killed", "stopped", "cancelled"];
const MAX_TASKS: usize = 1000;
const MAX_MODEL_CHARS: usize = 200;

/// One call of the hook, in the same form for every agent.
#[derive(Debug, PartialEq)]
pub struct HookEvent {
    pub kind: HookEventKind,
    /// A fingerprint of the session's id.
    pub session: String,
    /// The working directory of the agent's shell.
    pub directory: Option<PathBuf>,
    /// `claude`, `codex` or `gemini`, if the event shows which of them sent it.
    pub agent: Option<&'static str>,
    pub model: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum HookEventKind {
    SessionBegun,
    SessionResumed,
    /// The agent has compacted its context, which it may do in the middle of a turn.
    SessionCompacted,
    /// The user has submitted a prompt, and the agent has not acted on it yet.
    Prompted(Prompt),
    /// A background task has ended, and the agent goes on by itself.
    TaskEnded,
    Stopped(StopEvent),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    /// A fingerprint of the prompt's id.
    pub id: Option<String>,
    pub text: String,
    pub is_in_plan_mode: bool,
}

/// The agent wants to end its turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StopEvent {
    /// A fingerprint of the whole event, by which a repeated call is recognised.
    pub fingerprint: String,
    /// A fingerprint of the id of the prompt that the agent was working on. It is `None` if the
    /// event has no such id, or if a hook has sent the agent back since that prompt.
    pub prompt_id: Option<String>,
    /// True if some hook has sent the agent back since the user's prompt.
    pub is_mid_loop: bool,
    /// True if the event has the key `stop_hook_active`, as the events of real agents do.
    pub has_retry_flag: bool,
    /// True if the agent's next stop would send a different event. An identical event must then be
    /// a second call for the same stop.
    pub would_differ_on_retry: bool,
    pub is_in_plan_mode: bool,
    /// Fingerprints of the background tasks that have not ended.
    pub running_tasks: BTreeSet<String>,
    /// The agent's last message. It has not been redacted.
    pub final_message: Option<String>,
}

pub fn parse(document: &str) -> Result<HookEvent> {
    if text::is_blank(document) {
        return Err(Error::input("it is empty"));
    }
    let event = &json::parse(document)?
        .as_object()
        .ok_or_else(|| Error::input("it is not a JSON object"))?;
    let name = text_of(event, &["hook_event_name"])
        .ok_or_else(|| Error::input("it has no hook_event_name"))?;
    let kind = match (&*name, text_of(event, &["source"]).as_deref()) {
        ("UserPromptSubmit" | "BeforeAgent", _) => prompt_or_notice(event),
        ("Stop" | "AfterAgent", _) => HookEventKind::Stopped(stop(event, document)),
        ("SessionStart", Some("resume" | "fork")) => HookEventKind::SessionResumed,
        ("SessionStart", Some("compact")) => HookEventKind::SessionCompacted,
        ("SessionStart", _) => HookEventKind::SessionBegun,
        _ => {
            return Err(Error::input(format!(
                "the hook does not know the event {:?}",
                text::clip(&name, 60)
            )));
        }
    };
    Ok(HookEvent {
        kind,
        session: fingerprint(&text_of(event, &["session_id"]).unwrap_or_default()),
        directory: text_of(event, &["cwd"]).map(PathBuf::from),
        agent: sender_of(event, &name),
        model: text_of(event, &["model"])
            .filter(|model| !text::is_blank(model))
            .map(|model| text::clip(&model, MAX_MODEL_CHARS)),
    })
}

fn prompt_or_notice(event: &Object) -> HookEventKind {
    let text = text_of(event, &["prompt"]).unwrap_or_default();
    if text.trim_start().starts_with(TASK_NOTICE) {
        return HookEventKind::TaskEnded;
    }
    HookEventKind::Prompted(Prompt {
        id: prompt_id(event),
        text,
        is_in_plan_mode: is_in_plan_mode(event),
    })
}

fn stop(event: &Object, document: &str) -> StopEvent {
    let is_active = event.get("stop_hook_active").map(Json::source);
    let is_mid_loop = is_active == Some("true");
    StopEvent {
        fingerprint: fingerprint(document),
        prompt_id: prompt_id(event).filter(|_| !is_mid_loop),
        is_mid_loop,
        has_retry_flag: is_active.is_some(),
        would_differ_on_retry: is_active == Some("false") || event.get("timestamp").is_some(),
        is_in_plan_mode: is_in_plan_mode(event),
        running_tasks: running_tasks(event),
        final_message: text_of(event, &["last_assistant_message", "prompt_response"]),
    }
}

fn running_tasks(event: &Object) -> BTreeSet<String> {
    let listed = event.get("background_tasks");
    let (tasks, _) = listed
        .and_then(|tasks| tasks.items(MAX_TASKS))
        .unwrap_or_default();
    let id_if_running = |task: Json| {
        let fields = task.as_object()?;
        let status = text_of(&fields, &["status"]).unwrap_or_default();
        let id = text_of(&fields, &["id"]).unwrap_or_else(|| task.source().to_owned());
        (!ENDED_TASK_STATES.contains(&&*status)).then(|| fingerprint(&id))
    };
    tasks.into_iter().filter_map(id_if_running).collect()
}

/// claude sends `prompt_id` and codex sends `turn_id`. gemini sends no id, so the prompt's text
/// stands in for one.
fn prompt_id(event: &Object) -> Option<String> {
    text_of(event, &["prompt_id", "turn_id", "prompt"]).map(|id| fingerprint(&id))
}

fn is_in_plan_mode(event: &Object) -> bool {
    text_of(event, &["permission_mode"]).is_some_and(|mode| mode == "plan")
}

/// Works out which agent sent an event. No event says so, but each agent has event names or keys
/// that the others lack.
fn sender_of(event: &Object, name: &str) -> Option<&'static str> {
    let has = |key| event.get(key).is_some();
    if matches!(name, "BeforeAgent" | "AfterAgent") {
        return Some("gemini");
    }
    if has("turn_id") {
        return Some("codex");
    }
    if has("prompt_id") || has("background_tasks") {
        return Some("claude");
    }
    let transcript = text_of(event, &["transcript_path"])?;
    let mut agents = ["claude", "codex", "gemini"].into_iter();
    agents.find(|agent| transcript.contains(&format!("/.{agent}/")))
}

/// Returns the value of the first of `keys` that holds a string.
fn text_of(object: &Object, keys: &[&str]) -> Option<String> {
    keys.iter()
        .find_map(|key| object.get(key)?.as_text())
        .map(Into::into)
}

/// Returns a short hash. Ids are kept in this form, so that they have a fixed size and cannot hold
/// a secret.
fn fingerprint(value: &str) -> String {
    Sha256::of(value).fingerprint()
}
