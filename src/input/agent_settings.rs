//! An agent's settings file. The hook is put into its syntax tree, so that comments, layout and other settings stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::model::error::{Error, Result};
use crate::model::paths::file_name;
use crate::model::setup::InteractiveAgent;
use crate::model::{shell, text};

const HOOK_COMMAND: &str = "loopdb hook";
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct AgentSettings {
    agent: InteractiveAgent,
    /// Empty if the file has none. The parser does not take one, so it is kept aside.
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

    /// Makes the calls of the hook that are there harmless where loopdb is not installed. It adds none.
    pub fn guard_calls(&self) {
        self.calls().iter().for_each(HookEntry::guard);
    }

    /// A warning about a call of the hook that could not be guarded.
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

    /// Guards the calls of the hook that are there, and adds one at each event that has none.
    /// Where one event already has the hook, the others get the same command, with its flags.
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

    /// Takes out each call of the hook, at any event, with the groups and lists that held nothing else.
    /// Gives the commands that it left because they do something else too.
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

    /// Whether the file holds nothing, not even a comment.
    pub fn is_empty(&self) -> bool {
        let text = self.document.to_string();
        text.chars()
            .all(|it| "{}".contains(it) || it.is_whitespace())
    }

    /// What would keep the hook from doing its work in `seconds`, or would trouble those who have no loopdb.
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

    /// The list of hook groups of each event at which the agent is to call loopdb. Missing lists are added.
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
    /// The object in its group's list of hooks.
    entry: CstObject,
    /// The string that holds the command.
    node: CstNode,
    command: String,
    timeout: Option<f64>,
}

impl HookEntry {
    /// Removes the entry, or else the outermost of its group, its event and the object `hooks` that holds only it.
    fn remove(self) {
        let Some(list) = self.entry.parent().and_then(|it| it.as_array()) else {
            return;
        };
        // From the inside out: the group's property `hooks`, the group, the event's list, the event, and so on.
        let around: Vec<CstNode> = list.ancestors().map(CstNode::from).collect();
        let [_, group, groups, event, events, hooks, ..] = &around[..] else {
            return;
        };
        // A comment counts as something that is held.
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

/// Whether the command does nothing but call the hook, and look for loopdb before that.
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

/// Makes a command do nothing, silently and with exit 0, where loopdb is not installed.
///
/// The settings are committed, so they also reach colleagues who have no loopdb, and gemini refuses every prompt whose
/// hook fails. A command that does something else first is left as it is, since that may be what puts loopdb on the
/// PATH, and the guard would then switch the hook off.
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

fn is_guarded(command: &str) -> bool {
    ["command -v ", "which ", "type ", " -x "]
        .iter()
        .any(|check| command.contains(check))
}

/// The value under `key`. Of repeated keys the last counts, as it does for the agents.
fn member(object: &CstObject, key: &str) -> Option<CstNode> {
    let mut properties = object.properties().into_iter();
    properties
        .rfind(|property| property.decoded_name().as_deref() == Some(key))?
        .value()
}

fn object<const N: usize>(members: [(&str, CstInputValue); N]) -> CstInputValue {
    CstInputValue::Object(members.map(|(key, value)| (key.to_owned(), value)).into())
}

/// Strict JSON, but that gemini allows comments. A file that the agent would refuse is refused here too.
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
