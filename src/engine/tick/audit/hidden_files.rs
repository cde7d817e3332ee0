//! Finding the files that the work put in the worktree, where the gates can see them, and that no clone would get.
//!
//! The scratch checkout leaves these files out. If the gates are green there all the same, the files did not matter.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::audit::findings::AuditFindings;
use crate::audit::put_back;
use crate::ecosystem::scratch::{ToolFolder, is_build_output, is_output_folder, tool_folder};
use crate::engine::tick::request::TickRequest;
use crate::host::generated_files;
use crate::host::hidden_state::{self, HiddenState, MOST_IGNORED_PATHS};
use crate::host::paths::is_outward_link;
use crate::host::repository::Repository;
use crate::model::audit::rules::PathGlobs;
use crate::model::audit::start::Start;
use crate::model::error::Result;

#[derive(Clone, Default)]
pub struct HiddenWork {
    /// The paths that the work hid from git.
    pub paths: Vec<String>,
    /// Whether the green may have come from something that was built from other source than the commit's.
    pub may_use_stale_output: bool,
    /// Those of the `paths` that git ignores. The others are tracked, or lead out of the repository.
    ignored: HashSet<String>,
}

/// A worktree in which git ignored nothing but installed dependencies, as in a CI job. Any other ignored file that it
/// has after the gates have run is one that they made from the commit, and would make in every clone.
pub struct FreshClone {
    dependency_folders: Vec<PathBuf>,
}

impl FreshClone {
    /// Looks at the worktree before the gates run. It does so only for a start that nobody saw, because the hidden
    /// files of any other start are known. None if the worktree is not like a fresh clone, or if git cannot tell.
    pub fn detect(request: &TickRequest, start: &Start) -> Option<Self> {
        let repository = request.plan.workspace.repository.as_ref()?;
        let root = repository.worktree.as_ref()?;
        // git lists neither what is ignored inside a submodule, nor what loopdb leaves out of its snapshots.
        let has_unlisted_files =
            root.join(".gitmodules").exists() || !request.own_files.left_out.is_empty();
        if start.hidden.is_some() || !request.plan.audits(Some(start)) || has_unlisted_files {
            return None;
        }
        let dependency_folders = hidden_state::ignored_in(&repository.git, root).ok()?;
        let holds_dependencies = |path: &PathBuf| {
            let folder = root.join(path);
            tool_folder(&folder, |marker| folder.join(marker).exists())
                == Some(ToolFolder::Dependencies)
        };
        let has_nothing_else = dependency_folders.iter().all(holds_dependencies);
        has_nothing_else.then_some(Self { dependency_folders })
    }

    fn had(&self, path: &str) -> bool {
        let mut folders = self.dependency_folders.iter();
        folders.any(|folder| Path::new(path).starts_with(folder))
    }
}

impl HiddenWork {
    /// What still calls for a recheck, if the gates began in a `fresh_clone`.
    pub fn without_what_the_gates_made(&self, fresh_clone: Option<&FreshClone>) -> Self {
        let mut doubtful = self.clone();
        if let Some(clone) = fresh_clone {
            let was_there = |path: &String| !self.ignored.contains(path) || clone.had(path);
            doubtful.paths.retain(was_there);
            doubtful.may_use_stale_output = false;
        }
        doubtful
    }
}

/// Finds what the work hid. It also removes from `changed` the paths that only seem to have changed.
pub fn hidden_by_the_work(
    request: &TickRequest,
    repository: &Repository,
    start: &Start,
    changed: &mut Vec<String>,
    findings: &mut AuditFindings,
) -> Result<HiddenWork> {
    let Some(root) = &repository.worktree else {
        return Ok(HiddenWork::default());
    };
    let state = HiddenState::read(repository, request.own_files)?;
    if state.is_cut_short {
        findings.add_gap(format!(
            "the worktree has more than {MOST_IGNORED_PATHS} ignored files, so one that the work added may have been \
             missed; keep bulk data outside the worktree, behind a link"
        ));
    }
    let mut hidden = match &start.hidden {
        Some(at_start) => {
            let new = state.new_since(at_start);
            if new.misses_some {
                findings.add_gap(
                    "there are more ignored files than before this work, and their times do not tell which are new"
                        .to_owned(),
                );
            }
            new.paths
        }
        None => doubtful_without_a_start(start, &state),
    };

    // A start that is a snapshot holds the edits that were masked then. Later commits lack them, which is no work.
    let mut masked_all_along: HashSet<&String> = state.masked.iter().collect();
    for path in &hidden {
        masked_all_along.remove(path);
    }
    changed.retain(|path| !masked_all_along.contains(path));

    let tracked: HashSet<&String> = state.altered().collect();
    let sources = ChangedSources::new(changed);
    let new: HashSet<&String> = hidden.iter().collect();
    let older = state.ignored.iter().filter(|path| !new.contains(path));
    let earlier_builds: HashSet<&Path> = older.filter_map(|it| output_folder_of(it)).collect();
    // The folder's name is not enough, since people keep source in `build` and `dist` too.
    let was_built = |path: &String| {
        output_folder_of(path).is_some_and(|folder| {
            sources.may_compile_to(path.as_ref())
                || earlier_builds.contains(folder)
                    && generated_files::looks_generated(&root.join(path))
        })
    };
    hidden.retain(|path| tracked.contains(path) || !was_built(path));

    let ignored = hidden.iter().filter(|path| !tracked.contains(path));
    let ignored = ignored.cloned().collect();
    let links = changed
        .iter()
        .filter(|path| is_outward_link(root, path.as_ref()));
    hidden.extend(links.cloned());
    let is_a_program = |path: &String| generated_files::is_a_program(&root.join(path));
    Ok(HiddenWork {
        paths: hidden,
        ignored,
        may_use_stale_output: state.ignored.iter().any(is_a_program)
            || generated_files::has_outdated_output(root, changed),
    })
}

/// Nobody saw the start's worktree, so an ignored file such as `.env` may be as old as the clone. Only those that can
/// steer the tests are doubted.
fn doubtful_without_a_start(start: &Start, state: &HiddenState) -> Vec<String> {
    let test_globs = PathGlobs::new(&start.rules.tests);
    let steers_tests =
        |path: &&String| put_back::is_test_or_setting(path, &test_globs) && !is_build_output(path);
    let ignored = state.ignored.iter().filter(steers_tests);
    ignored.chain(state.altered()).cloned().collect()
}

/// The outermost folder around `path` that is named like one that builds write to.
fn output_folder_of(path: &str) -> Option<&Path> {
    let folders = Path::new(path).ancestors().skip(1);
    folders.filter(|folder| is_output_folder(folder)).last()
}

/// The changed files, by the part of their names before the first dot, with the rest of each name.
struct ChangedSources<'a>(HashMap<&'a str, HashSet<&'a str>>);

impl<'a> ChangedSources<'a> {
    fn new(changed: &'a [String]) -> Self {
        let mut endings: HashMap<&str, HashSet<&str>> = HashMap::new();
        for (stem, ending) in changed.iter().filter_map(|it| split_name(it.as_ref())) {
            endings.entry(stem).or_default().insert(ending);
        }
        Self(endings)
    }

    /// Whether `path` is named as a compiler would name the output of one of them: the same stem, with another ending.
    fn may_compile_to(&self, path: &Path) -> bool {
        split_name(path).is_some_and(|(stem, ending)| {
            let endings = self.0.get(stem);
            endings.is_some_and(|endings| !endings.contains(ending))
        })
    }
}

fn split_name(path: &Path) -> Option<(&str, &str)> {
    let name = path.file_name()?.to_str()?;
    name.split_once('.').filter(|(stem, _)| !stem.is_empty())
}
