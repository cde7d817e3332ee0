//! The JUnit XML that a build tool writes without being asked. Only the files that one run of a gate wrote are read.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::junit_files::{self, Stamps};
use crate::ecosystem::scratch::is_build_output;
use crate::ecosystem::tooling::{self, BuildReports};
use crate::input::redact::Redactor;
use crate::input::test_text::CheckoutPaths;
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::{Extent, PlainResults, TestCounts};
use crate::model::warnings::Warn;

/// Modules are looked for this many folders below the one in which the gate runs.
const MAX_MODULE_DEPTH: usize = 8;

/// The report files as they were before a gate ran.
pub struct WatchedReports {
    builds: Vec<WatchedBuild>,
}

struct WatchedBuild {
    reports: &'static BuildReports,
    patterns: Vec<Pattern>,
    has_several_modules: bool,
    before: Stamps,
}

impl WatchedReports {
    pub fn before_a_run(directory: &Path, command: &str) -> Self {
        let tools = tools_in_use(directory, command);
        let mut folders = Vec::new();
        if !tools.is_empty() {
            add_possible_modules(directory, MAX_MODULE_DEPTH, &tools, &mut folders);
        }
        let watch = |reports: &'static BuildReports| {
            // A module needs no manifest of its own, since the build above it may describe it.
            let patterns: Vec<_> = folders
                .iter()
                .flat_map(|folder| patterns_in(folder, "", reports))
                .collect();
            let modules = folders
                .iter()
                .filter(|folder| has_manifest(folder, reports));
            WatchedBuild {
                reports,
                before: junit_files::stamps(&patterns),
                has_several_modules: modules.count() > 1,
                patterns,
            }
        };
        Self {
            builds: tools.iter().copied().map(watch).collect(),
        }
    }

    /// Reads the reports that the gate has written or changed. It gives `None` if there are none.
    pub fn results(
        self,
        gate: &Gate,
        paths: &CheckoutPaths,
        redactor: &Redactor,
        warn: &Warn,
    ) -> Option<PlainResults> {
        let builds = self.builds.into_iter();
        builds
            .filter_map(|build| build.results(gate, paths, redactor, warn))
            .reduce(PlainResults::plus)
    }
}

impl WatchedBuild {
    fn results(
        self,
        gate: &Gate,
        paths: &CheckoutPaths,
        redactor: &Redactor,
        warn: &Warn,
    ) -> Option<PlainResults> {
        let mut written = junit_files::stamps(&self.patterns);
        written.retain(|path, stamp| self.before.get(path) != Some(stamp));
        if written.is_empty() {
            return None;
        }
        let (mut cases, mut is_complete) = (Vec::new(), !gate.timed_out);
        for path in written.keys() {
            match junit_files::read(path, gate, paths, redactor) {
                Ok(more) => cases.extend(more),
                Err(problem) => {
                    warn(&problem);
                    is_complete = false;
                }
            }
        }
        let counts = TestCounts::of(&cases);
        Some(PlainResults {
            runner: self.reports.runner.to_owned(),
            cases,
            passed_suites: Vec::new(),
            counts: is_complete.then_some(counts),
            extent: Extent {
                finished: is_complete,
                // A build leaves out the modules that come after one that failed.
                stopped_early: !gate.ok && self.has_several_modules,
                names_every_test: is_complete,
                some_passed: counts.passed > 0,
            },
        })
    }
}

/// The report files that `command` may write below `root`. They are no part of the work, even where git sees them.
pub fn patterns_below(root: &Path, command: &str) -> Vec<Pattern> {
    let tools = tools_in_use(root, command).into_iter();
    tools
        .flat_map(|reports| patterns_in(root, "**/", reports))
        .collect()
}

/// The tools that the command names, or that have a manifest in `directory` or in a folder right below it.
/// In a project without any, no gate pays for a search of the tree.
fn tools_in_use(directory: &Path, command: &str) -> Vec<&'static BuildReports> {
    let mut near = subfolders(directory);
    near.push(directory.to_owned());
    let is_in_use = |reports: &&BuildReports| {
        let mut words = command.split(|c: char| !c.is_alphanumeric());
        words.any(|word| reports.programs.contains(&word))
            || near.iter().any(|folder| has_manifest(folder, reports))
    };
    tooling::all()
        .flat_map(|tools| tools.reports)
        .filter(is_in_use)
        .collect()
}

fn add_possible_modules(
    folder: &Path,
    depth: usize,
    tools: &[&BuildReports],
    found: &mut Vec<PathBuf>,
) {
    found.push(folder.to_owned());
    if depth == 0 {
        return;
    }
    for subfolder in subfolders(folder) {
        let name = subfolder.file_name().unwrap_or_default().to_string_lossy();
        let is_a_module = || {
            tools
                .iter()
                .any(|reports| has_manifest(&subfolder, reports))
        };
        if !is_build_output(&name) || is_a_module() {
            add_possible_modules(&subfolder, depth - 1, tools, found);
        }
    }
}

/// Lists the folders in `folder`, apart from links and hidden ones. A hidden folder may hold other worktrees, whose
/// gates run at the same time.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect()
}

fn has_manifest(folder: &Path, reports: &BuildReports) -> bool {
    reports
        .manifests
        .iter()
        .any(|name| folder.join(name).is_file())
}

fn patterns_in(folder: &Path, between: &str, reports: &BuildReports) -> Vec<Pattern> {
    let folder = Pattern::escape(&folder.to_string_lossy());
    let globs = reports.globs.iter();
    globs
        .filter_map(|glob| Pattern::new(&format!("{folder}/{between}{glob}")).ok())
        .collect()
}
