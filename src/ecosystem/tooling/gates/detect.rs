//! Finds a project's gates for `init`. It asks every ecosystem about each folder that holds a
//! project, and drops the commands that would run the same tests twice.

use std::collections::BTreeSet;
use std::path::Path;

use super::finder::GateFinder;
use super::folder::{CommandRole, FoundCommand, Project, ProjectFolder};
use super::oversights;
use super::task_targets::{self, TaskTarget};
use crate::ecosystem::scratch::is_build_output;
use crate::ecosystem::tooling;
use crate::model::error::Result;
use crate::model::paths::{file_name, folder_of, is_one_of};

/// Folders that do not hold the project's own product, and so get no gates.
const SIDE_FOLDERS: &str = ".* _* example* sample* demo* doc docs template* test tests testdata *fixtures* e2e bench* fuzz \
    vendor third_party third-party external deps 3rdparty thirdparty extern";
const MAX_DEPTH: usize = 3;

/// Returns the commands that should become gates, with the test commands first. If there is no test
/// command, it returns none at all.
pub fn commands(project: &Project) -> Result<Vec<FoundCommand>> {
    let folders: Vec<_> = project_folders(project)
        .into_iter()
        .map(|path| ProjectFolder { project, path })
        .collect();
    let mut found = Vec::new();
    for finder in tooling::gate_finders() {
        found.append(&mut commands_of(finder, &folders)?);
    }
    for folder in &folders {
        // A Makefile below a folder that already has a test command is part of that folder's build.
        if folder
            .upwards()
            .nth(1)
            .is_some_and(|parent| is_tested(&parent, &found))
        {
            continue;
        }
        for target in task_targets::targets(folder)? {
            add_target(target, folder, &mut found);
        }
    }
    if !found
        .iter()
        .any(|command| command.role == CommandRole::Test)
    {
        found.clear();
    }
    found.sort_by(|a, b| (a.role, &a.folder).cmp(&(b.role, &b.folder)));
    warn_of_oversights(project, &folders, &found);
    Ok(found)
}

/// Adds a target of a Makefile or a justfile. It replaces the commands that it runs, because it
/// knows the flags and variables that those tools need in this project.
fn add_target(mut target: TaskTarget, folder: &ProjectFolder, found: &mut Vec<FoundCommand>) {
    let replaced: Vec<_> = found
        .extract_if(.., |command| target.runs(command))
        .collect();
    let is_make_test = (target.command.role, target.command.tool) == (CommandRole::Test, "make");
    let preferred_build = found
        .iter()
        .find(|other| other.outranks_make && other.folder == folder.path);
    if let Some(other) = preferred_build
        && is_make_test
        && replaced.is_empty()
    {
        folder.project.host.warn(&format!(
            "`{}` gets no gate, since it seems to be a second build of the tests that {} runs",
            target.command.run, other.tool
        ));
        return;
    }
    let their_programs = replaced.into_iter().flat_map(|command| command.known_as);
    target.command.known_as.extend(their_programs);
    found.push(target.command);
}

fn warn_of_oversights(project: &Project, folders: &[ProjectFolder], found: &[FoundCommand]) {
    let root = ProjectFolder { project, path: "" };
    for finder in tooling::gate_finders() {
        oversights::warn_of_unknown_builds(folders, finder);
    }
    for tools in tooling::all() {
        oversights::warn_of_an_untested_root(&root, &tools.gates, found);
    }
    oversights::warn_of_what_ci_runs(&root, found);
    oversights::warn_of_what_ci_does_not_run(&root, found);
}

/// Returns the commands that one ecosystem finds in all the folders.
fn commands_of(finder: &GateFinder, folders: &[ProjectFolder]) -> Result<Vec<FoundCommand>> {
    let mut found = Vec::new();
    for folder in folders {
        if finder.covers_subfolders && is_tested(folder, &found) {
            continue;
        }
        match (finder.commands)(folder) {
            Ok(commands) => found.extend(commands),
            Err(error) if folder.path.is_empty() => return Err(error),
            // A broken manifest below the root gets only a warning, because it may be a template.
            Err(error) => folder
                .project
                .host
                .warn(&format!("{error}; it gets no gate")),
        }
    }
    Ok(found)
}

/// Returns the folders that may hold a project, each after the folders above it.
fn project_folders<'a>(project: &'a Project) -> BTreeSet<&'a str> {
    let is_near = |folder: &&str| folder.split('/').count() <= MAX_DEPTH;
    let is_own = |folder: &&str| {
        !is_build_output(folder) && !folder.split('/').any(|name| is_one_of(name, SIDE_FOLDERS))
    };
    let marks_a_project = |finder: &GateFinder, name: &str| {
        is_one_of(name, finder.manifests)
            || finder
                .unknown_builds
                .iter()
                .any(|(files, _)| is_one_of(name, files))
    };
    let manifests = project.files.iter().filter(|file| {
        is_near(&folder_of(file))
            && tooling::gate_finders().any(|finder| marks_a_project(finder, file_name(file)))
    });
    manifests
        .map(|file| folder_of(file))
        .filter(is_own)
        .chain([""])
        .collect()
}

/// True if one of the `found` test commands runs in this folder or in one above it.
fn is_tested(folder: &ProjectFolder, found: &[FoundCommand]) -> bool {
    found.iter().any(|command| {
        command.role == CommandRole::Test && Path::new(folder.path).starts_with(&command.folder)
    })
}
