//! What `init` sets up: gates, and the hook in an agent's settings.

use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use crate::model::gates::gate::{DEFAULT_TIMEOUT_SECONDS, GateSpec, Phase};

/// The baseline, the tick itself, and a recheck that has to be repeated and explained.
const MOST_RUNS_OF_A_GATE: f64 = 6.0;
/// For the snapshot and the scratch checkout.
const SECONDS_BESIDE_THE_GATES: f64 = 300.0;
/// A JavaScript timer of more than 24 days fires at once.
const LONGEST_HOOK_SECONDS: f64 = 7.0 * 24.0 * 3600.0;

/// An agent that can call `loopdb hook`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum InteractiveAgent {
    Claude,
    Codex,
    Gemini,
}

/// What `init` did, or would do.
#[derive(Serialize)]
pub struct Setup {
    pub dry_run: bool,
    /// Where the gates run. Paths start here.
    pub root: String,
    /// Those of the config, as it is afterwards.
    pub gates: Vec<NamedCommand>,
    /// Those that were found, where a config that is kept has none.
    pub gates_to_add: Vec<NamedCommand>,
    /// What `--reviewer` set as `audit.reviewer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    /// The config comes first.
    pub files: Vec<SetupFile>,
    /// Those of `files` that keep the worktree from being clean.
    pub to_commit: Vec<String>,
    #[serde(skip)]
    pub agents: Vec<InteractiveAgent>,
}

/// What `init --remove` did, or would do.
#[derive(Default, Serialize)]
pub struct HookRemoval {
    pub dry_run: bool,
    /// Paths start here.
    pub root: String,
    /// The settings from which the hook was taken out.
    pub files: Vec<SetupFile>,
    pub left_calls: Vec<LeftCall>,
    pub can_be_deleted: Vec<Leftover>,
}

/// A call of the hook that was left in place, because its command does something else too.
#[derive(Serialize)]
pub struct LeftCall {
    pub path: String,
    pub command: String,
}

/// A file or folder that only loopdb needs.
#[derive(Serialize)]
pub struct Leftover {
    pub path: String,
    pub holds: &'static str,
}

#[derive(Serialize)]
pub struct NamedCommand {
    pub id: String,
    pub run: String,
}

#[derive(Serialize)]
pub struct SetupFile {
    pub path: String,
    pub action: FileAction,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileAction {
    Created,
    Changed,
    Kept,
}

impl InteractiveAgent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    pub fn settings_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
        }
    }

    /// Every file of a project in which it looks for hooks.
    pub fn all_settings_files(self) -> impl Iterator<Item = &'static str> {
        let personal = (self == Self::Claude).then_some(".claude/settings.local.json");
        [self.settings_file()].into_iter().chain(personal)
    }

    /// The events at which it is to call the hook: a session's start, a prompt, and the end of a turn.
    pub fn events(self) -> [&'static str; 3] {
        [
            "SessionStart",
            if self == Self::Gemini {
                "BeforeAgent"
            } else {
                "UserPromptSubmit"
            },
            self.stop_event(),
        ]
    }

    /// The event at the end of a turn.
    pub fn stop_event(self) -> &'static str {
        if self == Self::Gemini {
            "AfterAgent"
        } else {
            "Stop"
        }
    }

    /// `seconds` in the unit that its settings use.
    pub fn timeout(self, seconds: u64) -> u64 {
        if self == Self::Gemini {
            seconds * 1000
        } else {
            seconds
        }
    }
}

/// How long one call of the hook may take before any of `gates` has reached its own timeout.
pub fn hook_seconds(gates: &[GateSpec]) -> u64 {
    let judged = gates.iter().filter(|gate| gate.phase != Phase::PreMerge);
    let once: f64 = judged
        .map(|gate| gate.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS))
        .sum();
    (once * MOST_RUNS_OF_A_GATE + SECONDS_BESIDE_THE_GATES)
        .min(LONGEST_HOOK_SECONDS)
        .ceil() as u64
}
