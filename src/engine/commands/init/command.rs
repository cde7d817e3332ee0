//! The steps of `loopdb init`. Every file is read and planned before any is written, so a failure
//! changes nothing.

use std::path::Path;

use serde_json::json;

use super::planned_file::{self, PlannedFile};
use super::{gates, reviewer};
use crate::engine::workspace::{CONFIG_NAME, Workspace};
use crate::host::{process, project_files};
use crate::input::agent_settings::AgentSettings;
use crate::model::error::{Error, Result};
use crate::model::gates::gate::GateSpec;
use crate::model::setup::{self, FileAction, InteractiveAgent, NamedCommand, Setup, SetupFile};

pub struct InitOptions {
    pub agents: Vec<InteractiveAgent>,
    pub reviewer: Option<String>,
    pub dry_run: bool,
}

pub fn init(workspace: &Workspace, options: &InitOptions) -> Result<Setup> {
    let (root, config_root) = roots(workspace)?;
    let mut config = PlannedFile::unread(config_root.join(CONFIG_NAME));
    let has_a_config = workspace.config_path().is_some();
    let configured = workspace.config()?.gates;
    for GateSpec { id, .. } in configured.iter().filter(|gate| gate.run.trim().is_empty()) {
        workspace.warn(&format!(
            "{CONFIG_NAME}: the gate {id} has no command; give it one in `run`"
        ));
    }
    let found = if configured.is_empty() {
        gates::find(workspace, root)?
    } else {
        Vec::new()
    };
    let gates_to_run = if configured.is_empty() {
        &found
    } else {
        &configured
    };
    let seconds = setup::hook_seconds(gates_to_run);
    let (gates, gates_to_add) = if has_a_config {
        (configured, found)
    } else {
        (found, Vec::new())
    };
    let (gates, gates_to_add) = (named(gates), named(gates_to_add));
    if !has_a_config {
        // The new config has no `knobs`, so that those in keel's project file still apply.
        config.new_text = Some(format!("{:#}\n", json!({"gates": gates, "audit": {}})));
    }
    if let Some(name) = &options.reviewer {
        config = reviewer::set_in(config, name, workspace)?;
    }

    let mut files = vec![config];
    let mut agents = Vec::new();
    for &agent in &options.agents {
        if !agents.contains(&agent) {
            agents.push(agent);
            add_the_hook(workspace, root, agent, seconds, &mut files)?;
        }
    }
    for agent in InteractiveAgent::ALL {
        if !agents.contains(&agent) {
            guard_an_existing_hook(workspace, root, agent, &mut files);
        }
    }
    if !options.dry_run {
        planned_file::write_all(&files)?;
    }
    if workspace.repository.is_none() {
        workspace
            .warn("loopdb cannot give verdicts here, because this folder is in no git repository; run `git init`");
    }
    if !agents.is_empty() && !process::shell_may_know("loopdb", root) {
        workspace.warn("the hook will not run, because loopdb is not on the PATH; add it to the PATH before you start the agent");
    }
    let shown = |path: &Path| {
        path.strip_prefix(root)
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()
    };
    Ok(Setup {
        dry_run: options.dry_run,
        root: root.to_string_lossy().into_owned(),
        gates,
        gates_to_add,
        reviewer: options.reviewer.clone(),
        files: files
            .iter()
            .map(|file| SetupFile {
                path: shown(&file.path),
                action: file.action(),
            })
            .collect(),
        to_commit: files
            .iter()
            .filter_map(|file| path_to_commit(workspace, root, file))
            .collect(),
        agents,
    })
}

/// Gives the folder in which the gates run and the agent starts, and the folder that holds the
/// config. They differ in a linked worktree.
pub(super) fn roots(workspace: &Workspace) -> Result<(&Path, &Path)> {
    if workspace.location.config.is_some() {
        return Err(Error::input(format!(
            "init writes {CONFIG_NAME} where the hook will find it, and takes no --config"
        ))
        .hint("leave the flag out; -C DIR names another project"));
    }
    let config_root = workspace.config_root.as_deref();
    let root = workspace
        .repository
        .as_ref()
        .map_or(config_root, |repository| repository.worktree.as_deref());
    root.zip(config_root).ok_or_else(|| {
        Error::input("init needs a worktree").hint("run it inside one, or name one with -C")
    })
}

fn named(gates: Vec<GateSpec>) -> Vec<NamedCommand> {
    gates
        .into_iter()
        .map(|GateSpec { id, run, .. }| NamedCommand { id, run })
        .collect()
}

fn add_the_hook(
    workspace: &Workspace,
    root: &Path,
    agent: InteractiveAgent,
    seconds: u64,
    files: &mut Vec<PlannedFile>,
) -> Result<()> {
    let name = agent.settings_file();
    let read = PlannedFile::read(root.join(name))?;
    // The settings files of two agents may be links to the same file.
    let index = files
        .iter()
        .position(|file| file.target == read.target)
        .unwrap_or_else(|| {
            files.push(read);
            files.len() - 1
        });
    let file = &mut files[index];
    let text = file
        .new_text
        .as_ref()
        .or(file.old_text.as_ref())
        .cloned()
        .unwrap_or_default();
    let settings =
        AgentSettings::parse(agent, &text).and_then(|settings| settings.with_hook(seconds));
    let settings = settings.map_err(|error| {
        error
            .at(name)
            .hint("correct the file, and run this again; nothing was written")
    })?;
    settings
        .obstacles(seconds)
        .iter()
        .for_each(|obstacle| workspace.warn(&format!("{name}: {obstacle}")));
    file.new_text = Some(settings.text());
    Ok(())
}

/// Makes a hook that is already in an agent's settings stay silent where loopdb is not installed.
/// This is done for the agents that `init` was not asked to set up. Settings that do not mention
/// loopdb are left alone, even if they are broken.
fn guard_an_existing_hook(
    workspace: &Workspace,
    root: &Path,
    agent: InteractiveAgent,
    files: &mut Vec<PlannedFile>,
) {
    let name = agent.settings_file();
    let Ok(mut file) = PlannedFile::read(root.join(name)) else {
        return;
    };
    // The settings files of two agents may be links to the same file.
    let planned = files.iter().position(|other| other.target == file.target);
    let text = planned
        .and_then(|index| files[index].new_text.clone())
        .or(file.old_text.clone());
    let Some(text) = text.filter(|text| text.contains("loopdb")) else {
        return;
    };
    let settings = match AgentSettings::parse(agent, &text) {
        Ok(settings) => settings,
        Err(error) => return workspace.warn(&format!("{name}: {error}; its hook was not checked")),
    };
    settings.guard_calls();
    if let Some(warning) = settings.unguarded_call() {
        workspace.warn(&format!("{name}: {warning}"));
    }
    file.new_text = Some(settings.text());
    match planned {
        Some(index) => files[index] = file,
        None if file.action() == FileAction::Changed => files.push(file),
        None => {}
    }
}

/// The file's path, if the user has to commit it after `init`.
fn path_to_commit(workspace: &Workspace, root: &Path, file: &PlannedFile) -> Option<String> {
    let (git, path) = (
        &workspace.repository.as_ref()?.git,
        file.target.strip_prefix(root).ok()?.to_str()?,
    );
    let is_unclean = match file.action() {
        FileAction::Kept => project_files::is_uncommitted(git, path),
        _ => !project_files::is_ignored(git, path),
    };
    is_unclean.then(|| path.to_owned())
}
