//! What `init` sets up: gates, and the hook in an agent's settings.

use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use crate::model::gates::gate::{DEFAULT_TIMEOUT_SECONDS, GateSpec, Phase};

/// The most times that a gate is expected to run in one call of the hook: for the baseline, for the
/// tick itself, and for a recheck that has to be repeated and explained.
const MOST_RUNS_OF_A_GATE: f64 = 6.0;
/// The time allowed for taking the snapshot and making the scratch checkout.
const SECONDS_BESIDE_THE_GATES: f64 = 300.0;
/// The hook's timeout is capped at a week, because a JavaScript timer of more than 24 days fires at
/// once.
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
    /// The folder in which the gates run. The paths below are relative to it.
    pub root: String,
    /// The gates that the config has after `init`.
    pub gates: Vec<NamedCommand>,
    /// The gates that `init` detected but did not add, because it kept an existing config that has
    /// no gates.
    pub gates_to_add: Vec<NamedCommand>,
    /// What `--reviewer` set as `audit.reviewer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    /// The files that `init` created, changed or kept. The config is the first.
    pub files: Vec<SetupFile>,
    /// Those of `files` that must be committed before the worktree is clean again.
    pub to_commit: Vec<String>,
    #[serde(skip)]
    pub agents: Vec<InteractiveAgent>,
}

/// What `init --remove` did, or would do.
#[derive(Default, Serialize)]
pub struct HookRemoval {
    pub dry_run: bool,
    /// The folder that the paths below are relative to.
    pub root: String,
    /// The agents' settings files from which the hook was removed.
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

    /// Every file of a project in which this agent looks for hooks.
    pub fn all_settings_files(self) -> impl Iterator<Item = &'static str> {
        let personal = (self == Self::Claude).then_some(".claude/settings.local.json");
        [self.settings_file()].into_iter().chain(personal)
    }

    /// The events at which this agent should call the hook: the start of a session, a prompt, and
    /// the end of a turn.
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

    /// Converts `seconds` to the unit that this agent's settings use for a timeout.
    pub fn timeout(self, seconds: u64) -> u64 {
        if self == Self::Gemini {
            seconds * 1000
        } else {
            seconds
        }
    }
}

/// The timeout for the hook, in seconds. It is long enough that each of `gates` reaches its own
/// timeout first.
pub fn hook_seconds(gates: &[GateSpec]) -> u64 {
    let judged = gates.iter().filter(|gate| gate.phase != Phase::PreMerge);
    let once: f64 = judged
        .map(|gate| gate.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS))
        .sum();
    (once * MOST_RUNS_OF_A_GATE + SECONDS_BESIDE_THE_GATES)
        .min(LONGEST_HOOK_SECONDS)
        .ceil() as u64
}
