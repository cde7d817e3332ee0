//! What Python's tools need in a scratch checkout. The main risk is an editable install, which
//! stores the worktree's absolute path and would import the source from there.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::ecosystem::scratch::{
    MarkedFolder, ScratchHost, ScratchKnowledge, ScratchStep, ToolFolder,
};

const ENVIRONMENT_MARKER: &str = "pyvenv.cfg";

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    dependencies: &[
        "{site-packages,__pypackages__,.eggs}",
        "{venv,.venv*,.tox,.nox}",
    ],
    tool_output: &[
        "*.{egg-info,dist-info}",
        "{htmlcov,.coverage,.coverage.*,.hypothesis,.benchmarks}",
    ],
    stale_output: &[
        // Python checks cached bytecode only against the size of its source, and its time to the
        // second.
        "__pycache__",
        // `pytest --last-failed` and pytest-testmon choose tests by these.
        "{.pytest_cache,.testmondata*}",
        // This file points to a mypy daemon that checks the worktree.
        ".dmypy.json",
    ],
    marked_folders: &[
        MarkedFolder {
            name: None,
            marker: ENVIRONMENT_MARKER,
            kind: ToolFolder::Dependencies,
        },
        MarkedFolder {
            name: None,
            marker: "conda-meta",
            kind: ToolFolder::Dependencies,
        },
    ],
    path_holders: &["{bin,site-packages}/*", "{direct_url.json,pyvenv.cfg}"],
    prepare,
    ..ScratchKnowledge::NONE
};

fn prepare(surroundings: &dyn ScratchHost) -> Vec<ScratchStep> {
    let mut steps: Vec<ScratchStep> = environments_with_the_project(surroundings)
        .into_iter()
        .map(|original| ScratchStep::CopyFolder {
            original,
            variable: None,
        })
        .collect();
    if surroundings.variable("PYTHONPYCACHEPREFIX").is_some() {
        steps.push(ScratchStep::EmptyFolder("PYTHONPYCACHEPREFIX"));
    }
    let manifests = ["pyproject.toml", "setup.py", "setup.cfg"];
    if manifests.iter().any(|name| surroundings.tracks(name)) {
        steps.push(redirect_imports(surroundings));
    }
    steps
}

/// Returns the active virtual environments in which the project is installed. The gates get copies
/// of them, because a gate that installs the project again would point the user's environment at
/// the scratch checkout.
fn environments_with_the_project(surroundings: &dyn ScratchHost) -> Vec<PathBuf> {
    let search_path = surroundings.variable("PATH").unwrap_or_default();
    let on_path =
        std::env::split_paths(&search_path).filter_map(|bin| bin.parent().map(Path::to_owned));
    let named = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"]
        .into_iter()
        .filter_map(|name| surroundings.variable(name));
    let has_the_project = |environment: &PathBuf| {
        ["*.pth", "*.egg-link", "*.dist-info/direct_url.json"]
            .iter()
            .map(|files| format!("lib/*/site-packages/{files}"))
            .any(|glob| surroundings.names_the_worktree(environment, &glob))
    };
    named
        .chain(on_path)
        .filter(|folder| folder.is_absolute())
        .filter(|folder| surroundings.exists(&folder.join(ENVIRONMENT_MARKER)))
        .filter(has_the_project)
        .collect()
}

/// Adds a `sitecustomize` module, which Python loads at start-up, to point editable installs at the
/// checkout. This serves the interpreters that are not copied: conda's, the system's, or one that
/// the gate names by its path.
fn redirect_imports(surroundings: &dyn ScratchHost) -> ScratchStep {
    let bytes = |path: &Path| path.as_os_str().as_bytes().to_vec();
    let module = include_bytes!("scratch_sitecustomize.py");
    ScratchStep::AddToSearchPath {
        variable: "PYTHONPATH",
        files: vec![
            ("sitecustomize.py", module.to_vec()),
            ("loopdb-worktree", bytes(surroundings.worktree())),
            ("loopdb-checkout", bytes(surroundings.checkout())),
        ],
    }
}
