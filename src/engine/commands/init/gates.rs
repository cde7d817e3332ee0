//! Finding the gates for a project that has none, and warning of whatever would keep them from
//! working.

use std::collections::HashSet;
use std::path::Path;

use crate::ecosystem::setup::is_known_tool;
use crate::ecosystem::tooling::gates::detect;
use crate::ecosystem::tooling::gates::folder::{CommandRole, FoundCommand, Project, ProjectHost};
use crate::engine::gates::plan::plain_spec;
use crate::engine::workspace::Workspace;
use crate::host::{process, project_files, python_packages};
use crate::input::decode::{self, CONFIG};
use crate::model::error::{Error, Result};
use crate::model::gates::gate::GateSpec;
use crate::model::paths::joined;
use crate::model::shell::simple_commands;
use crate::render::phrases::shell_word;

struct ProjectOnDisk<'a> {
    workspace: &'a Workspace,
    root: &'a Path,
}

impl ProjectHost for ProjectOnDisk<'_> {
    fn is_file(&self, path: &str) -> bool {
        self.root.join(path).is_file()
    }

    fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn read(&self, path: &str) -> Result<String> {
        decode::read_typed_text(&self.root.join(path), CONFIG)
    }

    fn has_program(&self, name: &str) -> bool {
        process::shell_may_know(name, self.root)
    }

    fn has_module(&self, interpreter: &str, module: &str, folder: &str) -> Option<bool> {
        python_packages::is_installed(interpreter, module, &self.root.join(folder))
    }

    fn warn(&self, message: &str) {
        self.workspace.warn(message);
    }
}

pub fn find(workspace: &Workspace, root: &Path) -> Result<Vec<GateSpec>> {
    let git = workspace
        .repository
        .as_ref()
        .map(|repository| &repository.git);
    let host = ProjectOnDisk { workspace, root };
    let found = detect::commands(&Project::new(&host, project_files::list(git, root)?))?;
    if found.is_empty() {
        return Err(Error::input(format!(
            "found no test command in {}: it has no build file that init knows, and no test target in a \
             Makefile or a justfile",
            root.display()
        ))
        .hint(r#"write loop.json with your own command: {"gates": [{"id": "test", "run": "./run-tests"}], "audit": {}}"#)
        .hint("`loopdb init --agent NAME` then adds the hook"));
    }
    let mut ids = HashSet::new();
    let gate = |command: &FoundCommand| {
        let mut id = id_of(command, &found);
        while !ids.insert(id.clone()) {
            id.push_str("-2");
        }
        warn_of_missing_programs(&host, command, &id);
        warn_of_files_that_it_creates(workspace, command, &id);
        plain_spec(id, in_its_folder(command))
    };
    Ok(found.iter().map(gate).collect())
}

/// A gate is called `test` or `lint`. The folder and the tool are added only where two gates would
/// have the same name.
fn id_of(command: &FoundCommand, all: &[FoundCommand]) -> String {
    let peers: Vec<_> = all
        .iter()
        .filter(|other| other.role == command.role)
        .collect();
    let mut parts = vec![if command.role == CommandRole::Test {
        "test"
    } else {
        "lint"
    }];
    if peers.len() > 1 && !command.folder.is_empty() {
        parts.extend(command.folder.split('/'));
    }
    if peers
        .iter()
        .filter(|other| other.folder == command.folder)
        .count()
        > 1
    {
        parts.push(command.tool);
    }
    parts.join("-")
}

fn in_its_folder(FoundCommand { folder, run, .. }: &FoundCommand) -> String {
    match folder.as_str() {
        "" => run.clone(),
        _ if folder.starts_with('-') => format!("cd ./{} && {run}", shell_word(folder)),
        _ => format!("cd {} && {run}", shell_word(folder)),
    }
}

fn warn_of_missing_programs(host: &ProjectOnDisk, command: &FoundCommand, id: &str) {
    let (own, folder) = (
        simple_commands(&command.run),
        &host.root.join(&command.folder),
    );
    let tools = command
        .calls
        .iter()
        .filter_map(|words| words.first())
        .filter(|program| is_known_tool(program));
    for program in own.iter().flatten().take(1).chain(tools) {
        if !process::shell_may_know(program, folder) {
            host.warn(&format!(
                "the gate {id} needs {program}, which is not on the PATH; install it, or edit the gate"
            ));
        }
    }
    for words in own.iter().chain(&command.calls) {
        if let [interpreter, option, module, ..] = &words[..]
            && option == "-m"
            && is_known_tool(module)
            && host.has_module(interpreter, module, &command.folder) == Some(false)
        {
            host.warn(&format!(
                "the gate {id} needs {module}, which {interpreter} does not have; install it, or edit the gate"
            ));
        }
    }
}

fn warn_of_files_that_it_creates(workspace: &Workspace, command: &FoundCommand, id: &str) {
    if let Some((repository, name)) = workspace.repository.as_ref().zip(command.missing_lock_file)
        && !project_files::is_ignored(&repository.git, &joined(&command.folder, name))
    {
        workspace.warn(&format!(
            "the gate {id} will make a {name}, since there is none yet; run the gate once, and commit that file"
        ));
    }
    if let Some((repository, file)) = workspace.repository.as_ref().zip(command.leaves)
        && !project_files::is_ignored(&repository.git, &joined(&command.folder, file))
    {
        let output = file.split('/').next().unwrap_or(file);
        workspace.warn(&format!(
            "the gate {id} leaves {output}/, which would be committed; add it to .gitignore"
        ));
    }
}
