//! Adds the hook to an agent's settings file, and removes it again. The edits are made in the
//! file's syntax tree, so its comments, layout and other settings stay as they are.
//!
//! For each event, the settings list groups of hooks:
//!
//! ```text
//! {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "loopdb hook"}]}]}}
//! ```

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::model::error::{Error, Result};
use crate::model::paths::file_name;
use crate::model::setup::InteractiveAgent;
use crate::model::{shell, text};

const HOOK_COMMAND: &str = "loopdb hook";
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// One agent's settings file, parsed for editing.
pub struct AgentSettings {
    agent: InteractiveAgent,
    /// The file's byte-order mark, or an empty string. The parser rejects one, so it is taken off
    /// and put back when the file is written.
    byte_order_mark: &'static str,
    document: CstRootNode,
    root: CstObject,
}

impl AgentSettings {
    pub fn parse(agent: InteractiveAgent, text: &str) -> Result<Self> {
        let (byte_order_mark, text) = match text.strip_prefix(BYTE_ORDER_MARK) {
            Some(rest) => (BYTE_ORDER_MARK, rest),
            None => ("", text),
        };
        let text = if text::is_blank(text) { "{}\n" } else { text };
        let document = CstRootNode::parse(text, &syntax_of(agent))
            .map_err(|cause| Error::input(format!("not valid JSON: {cause}")))?;
        let root = document
            .object_value()
            .ok_or_else(|| Error::input("the top level must be an object of settings"))?;
        Ok(Self {
            agent,
            byte_order_mark,
            document,
            root,
        })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.byte_order_mark, self.document)
    }

    /// Rewrites the existing calls of the hook so that they do nothing on a machine without loopdb.
    /// It adds no new call.
    pub fn guard_calls(&self) {
        self.calls().iter().for_each(HookEntry::guard);
    }

    /// Returns a warning if a call of the hook would still fail on a machine without loopdb.
    pub fn unguarded_call(&self) -> Option<String> {
        let call = self
            .calls()
            .into_iter()
            .find(|call| !is_guarded(&call.command))?;
        Some(format!(
            "`{}` may fail at every prompt of a colleague who has no loopdb; call the hook as `{}`",
            call.command,
            guarded(HOOK_COMMAND)
        ))
    }

    /// Adds the hook to each event that lacks it, with a timeout of `seconds`, and guards the
    /// existing calls. If one event already has the hook, the others get the same command and
    /// flags.
    pub fn with_hook(self, seconds: u64) -> Result<Self> {
        let lists = self.event_lists()?;
        self.guard_calls();
        let present = self.calls();
        let command = guarded(present.first().map_or(HOOK_COMMAND, |call| &call.command));
        for list in lists.iter().filter(|list| hook_calls(list).is_empty()) {
            let hook = object([
                ("type", "command".into()),
                ("command", command.as_str().into()),
                ("timeout", self.agent.timeout(seconds).into()),
            ]);
            list.append(object([("hooks", CstInputValue::Array(vec![hook]))]));
        }
        Ok(self)
    }

    /// Removes every call of the hook, together with the groups and lists that become empty. A
    /// command that also does something else is left in place, and is returned.
    pub fn remove_calls(&self) -> Vec<String> {
        let mut left = Vec::new();
        let Some(hooks) = member(&self.root, "hooks").and_then(|it| it.as_object()) else {
            return left;
        };
        for event in hooks.properties() {
            let groups = event.value().and_then(|groups| groups.as_array());
            for call in groups.as_ref().map(hook_calls).unwrap_or_default() {
                if only_calls_the_hook(&call.command) {
                    call.remove();
                } else if !left.contains(&call.command) {
                    left.push(call.command);
                }
            }
        }
        left
    }

    /// True if the file has no setting and no comment.
    pub fn is_empty(&self) -> bool {
        let text = self.document.to_string();
        text.chars()
            .all(|it| "{}".contains(it) || it.is_whitespace())
    }

    /// Returns a warning for each setting that would keep the hook from running, cut it off before
    /// `seconds` have passed, or make it fail for a colleague who has no loopdb.
    pub fn obstacles(&self, seconds: u64) -> Vec<String> {
        let settings = self.document.to_serde_value().unwrap_or_default();
        let (event, needed) = (self.agent.stop_event(), self.agent.timeout(seconds));
        let timeout = self.calls_at(event).first().and_then(|call| call.timeout);
        let mut obstacles = Vec::new();
        if timeout.is_none_or(|timeout| timeout < needed as f64) {
            obstacles.push(format!(
                "the {event} hook may be cut off before the gates end; set its timeout to {needed}"
            ));
        }
        obstacles.extend(self.unguarded_call());
        if settings["disableAllHooks"] == true {
            obstacles.push("disableAllHooks is true, so the hook will not run".to_owned());
        }
        if settings["hooksConfig"]["enabled"] == false {
            obstacles.push("hooksConfig.enabled is false, so the hook will not run".to_owned());
        }
        obstacles
    }

    fn calls(&self) -> Vec<HookEntry> {
        let events = self.agent.events().into_iter();
        events.flat_map(|event| self.calls_at(event)).collect()
    }

    fn calls_at(&self, event: &str) -> Vec<HookEntry> {
        let hooks = member(&self.root, "hooks").and_then(|hooks| hooks.as_object());
        let groups = hooks.and_then(|hooks| member(&hooks, event)?.as_array());
        groups.as_ref().map(hook_calls).unwrap_or_default()
    }

    /// Returns the list of hook groups for each event at which the agent must call loopdb. A list
    /// that is missing is created.
    fn event_lists(&self) -> Result<Vec<CstArray>> {
        let hooks = match member(&self.root, "hooks") {
            Some(hooks) => hooks.as_object(),
            None => self.root.object_value_or_create("hooks"),
        };
        let hooks = hooks
            .ok_or_else(|| Error::input("hooks must be an object, with a list for each event"))?;
        let list_of = |event| {
            let list = match member(&hooks, event) {
                Some(list) => list.as_array(),
                None => hooks.array_value_or_create(event),
            };
            list.ok_or_else(|| Error::input(format!("hooks.{event} must be a list")))
        };
        self.agent.events().into_iter().map(list_of).collect()
    }
}

/// An entry of the settings whose command calls `loopdb hook`.
struct HookEntry {
    /// The entry's object, which is an element of its group's list of hooks.
    entry: CstObject,
    /// The string that holds the command.
    node: CstNode,
    command: String,
    timeout: Option<f64>,
}

impl HookEntry {
    /// Removes the entry. If that would leave its group, its event or the whole `hooks` object
    /// empty, that is removed too.
    fn remove(self) {
        let Some(list) = self.entry.parent().and_then(|it| it.as_array()) else {
            return;
        };
        // The ancestors go from the inside out: the group's `hooks` property, the group, the
        // event's list of groups, the event, the object of events, and the top-level `hooks`
        // property.
        let around: Vec<CstNode> = list.ancestors().map(CstNode::from).collect();
        let [_, group, groups, event, events, hooks, ..] = &around[..] else {
            return;
        };
        // A comment counts as content, so that the user's comments are not removed.
        let holds_one_thing = |node: &CstNode| {
            let is_held =
                |child: &&CstNode| child.is_comment() || !child.is_trivia() && !child.is_token();
            node.children().iter().filter(is_held).count() == 1
        };
        let removed = if !holds_one_thing(&list.into()) {
            self.entry.into()
        } else if !holds_one_thing(groups) {
            group.clone()
        } else if !holds_one_thing(events) {
            event.clone()
        } else {
            hooks.clone()
        };
        removed.remove();
    }

    fn guard(&self) {
        let command = guarded(&self.command);
        if let Some(string) = self.node.as_string_lit()
            && command != self.command
        {
            string.set_raw_value(Value::from(command).to_string());
        }
    }
}

fn hook_calls(groups: &CstArray) -> Vec<HookEntry> {
    let hooks_of =
        |group: CstNode| Some(member(&group.as_object()?, "hooks")?.as_array()?.elements());
    let as_a_call = |hook: CstNode| {
        let hook = hook.as_object()?;
        let node = member(&hook, "command")?;
        let command = node.as_string_lit()?.decoded_value().ok()?;
        let timeout = member(&hook, "timeout").and_then(|number| number.to_serde_value()?.as_f64());
        calls_the_hook(&command).then_some(HookEntry {
            entry: hook,
            node,
            command,
            timeout,
        })
    };
    let hooks = groups.elements().into_iter().filter_map(hooks_of).flatten();
    hooks.filter_map(as_a_call).collect()
}

fn calls_the_hook(command: &str) -> bool {
    let mut words = command
        .split_whitespace()
        .map(|word| word.trim_matches(['"', '\'', ';']));
    words.any(|word| file_name(word) == "loopdb") && words.any(|word| word == "hook")
}

/// True if the command does nothing except check for loopdb and call the hook.
fn only_calls_the_hook(command: &str) -> bool {
    const HARMLESS: [&str; 8] = ["which", "type", "test", "[", "true", ":", "exit", "cd"];
    shell::simple_commands(command).iter().all(|words| {
        let is_a_prefix =
            |word: &&str| ["env", "exec"].contains(word) || shell::is_assignment(word);
        let words: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .skip_while(is_a_prefix)
            .collect();
        match words[..] {
            [] | ["command", "-v", _] => true,
            [program, ..] if file_name(program) == "loopdb" => words.contains(&"hook"),
            [program, ..] => HARMLESS.contains(&program),
        }
    })
}

/// Wraps a command so that it silently exits 0 on a machine without loopdb.
///
/// The settings are committed, so they also reach colleagues who have no loopdb, and gemini refuses
/// every prompt whose hook fails. A command that starts with another program is left as it is. That
/// program may be what puts loopdb on the PATH, and the guard would then switch the hook off.
fn guarded(command: &str) -> String {
    let is_a_setting = |word: &&str| word.contains('=') && !word.starts_with("PATH=");
    let program = command.split_whitespace().find(|word| !is_a_setting(word));
    match program {
        Some(program) if file_name(program.trim_matches(['"', '\''])) == "loopdb" => {
            format!("! command -v {program} >/dev/null || {command}")
        }
        _ => command.to_owned(),
    }
}

/// True if the command seems to check that a program is installed before it calls it.
fn is_guarded(command: &str) -> bool {
    ["command -v ", "which ", "type ", " -x "]
        .iter()
        .any(|check| command.contains(check))
}

/// Returns the value of `key`. If the key is repeated, the last one counts, as it does for the
/// agents.
fn member(object: &CstObject, key: &str) -> Option<CstNode> {
    let mut properties = object.properties().into_iter();
    properties
        .rfind(|property| property.decoded_name().as_deref() == Some(key))?
        .value()
}

fn object<const N: usize>(members: [(&str, CstInputValue); N]) -> CstInputValue {
    CstInputValue::Object(members.map(|(key, value)| (key.to_owned(), value)).into())
}

/// Returns the syntax that the agent itself accepts, so that a file which it would refuse is
/// refused here too. That is strict JSON, except that gemini allows comments.
fn syntax_of(agent: InteractiveAgent) -> ParseOptions {
    ParseOptions {
        allow_comments: agent == InteractiveAgent::Gemini,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}
