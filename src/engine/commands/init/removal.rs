//! `init --remove`: taking the hook out of the agents' settings.

use std::path::Path;

use super::command::roots;
use super::planned_file::{self, PlannedFile};
use crate::engine::workspace::{CONFIG_NAME, Workspace};
use crate::input::agent_settings::AgentSettings;
use crate::model::error::Result;
use crate::model::setup::{
    FileAction, HookRemoval, InteractiveAgent, LeftCall, Leftover, SetupFile,
};

/// The folder of the hook's notes, inside each worktree's git folder.
const HOOK_NOTES: &str = "loopdb-hook";

/// Takes the hook out of the settings of `agents`, or of all agents if none is named. Every file is
/// planned before any is written.
pub fn remove_the_hook(
    workspace: &Workspace,
    agents: &[InteractiveAgent],
    dry_run: bool,
) -> Result<HookRemoval> {
    let (root, config_root) = roots(workspace)?;
    let shown = |path: &Path| {
        path.strip_prefix(root)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    let mut removal = HookRemoval {
        dry_run,
        root: root.display().to_string(),
        ..HookRemoval::default()
    };
    let mut files: Vec<PlannedFile> = Vec::new();
    let is_asked_for = |agent: &InteractiveAgent| agents.is_empty() || agents.contains(agent);
    for agent in InteractiveAgent::ALL.into_iter().filter(is_asked_for) {
        for name in agent.all_settings_files() {
            let mut file = PlannedFile::read(root.join(name))?;
            // The settings files of two agents may be links to the same file.
            let is_planned = files.iter().any(|other| other.target == file.target);
            let text = file.old_text.as_deref().unwrap_or_default();
            if is_planned || !text.contains("loopdb") {
                continue;
            }
            let settings = AgentSettings::parse(agent, text).map_err(|error| {
                error
                    .at(name)
                    .hint("correct the file, and run this again; nothing was written")
            })?;
            let left_calls = settings.remove_calls().into_iter().map(|command| LeftCall {
                path: name.to_owned(),
                command,
            });
            removal.left_calls.extend(left_calls);
            file.new_text = Some(settings.text());
            if file.action() == FileAction::Changed {
                removal.files.push(SetupFile {
                    path: name.to_owned(),
                    action: FileAction::Changed,
                });
            }
            if settings.is_empty() {
                removal.can_be_deleted.push(Leftover {
                    path: name.to_owned(),
                    holds: "no setting any more",
                });
            }
            files.push(file);
        }
    }
    if !dry_run {
        planned_file::write_all(&files)?;
    }

    let hook_notes = workspace
        .repository
        .as_ref()
        .map(|it| it.git_dir.join(HOOK_NOTES));
    let own_files = [
        (
            Some(config_root.join(CONFIG_NAME)),
            "the gates and settings, which `run` and `audit` use too",
        ),
        (hook_notes, "the hook's notes of its sessions"),
        (
            Some(workspace.store_folder.clone()),
            "the record of every run; `loopdb dump` saves it",
        ),
    ];
    // If only some agents were named, the hook of another may still need these files.
    for (path, holds) in own_files.into_iter().filter(|_| agents.is_empty()) {
        if let Some(path) = path.filter(|path| path.exists()) {
            let path = shown(&path);
            removal.can_be_deleted.push(Leftover { path, holds });
        }
    }
    Ok(removal)
}
