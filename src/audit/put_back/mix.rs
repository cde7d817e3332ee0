//! Deciding, file by file, what comes from the other tree.

use std::collections::BTreeMap;

use super::file_role::FileRole;
use super::gate_command::GateCommand;
use super::inner_tests::InnerTests;
use super::manifests::{self, AlsoKept};
use super::moved_files::MovedFiles;
use super::setup_files;
use crate::audit::change::{Change, Edit, Tree};
use crate::audit::code::paths::{self, folder_of, joined};
use crate::audit::code::roles::Roles;
use crate::ecosystem::setup;
use crate::model::audit::lint_finding::LintFinding;
use crate::model::audit::rules::PathGlobs;

/// The edits that give a checkout of the final commit the start's tests and setup files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PutBack {
    pub tests: Vec<Edit>,
    /// The edits to setup files. The file that is the likeliest to matter comes first.
    pub setup: Vec<Edit>,
    /// The edits to scripts and data files that may be setup files, but may also be the product's own.
    pub doubtful: Vec<Edit>,
}

impl PutBack {
    /// `complaints` are what the gate found at the start, if it is a linter or a type checker. The files that they name
    /// are what it checks, so they are not put back.
    pub fn new(change: &Change, gate: &GateCommand, complaints: &[LintFinding]) -> Self {
        Mix::new(change, gate, change.end, change.start).put_back(complaints, None)
    }

    /// Like [`Self::new`], but the build files still list the files that the work added or moved, and not those that it
    /// removed.
    pub fn keeping_moved_files(
        change: &Change,
        gate: &GateCommand,
        complaints: &[LintFinding],
    ) -> Self {
        let mix = Mix::new(change, gate, change.end, change.start);
        mix.put_back(complaints, Some(&mix.moved_files()))
    }

    pub fn all(&self) -> Vec<Edit> {
        [&self.tests[..], &self.setup, &self.doubtful].concat()
    }
}

/// The edits that give a checkout of the start the final tests and their setup. Empty if no test changed.
pub fn final_tests(change: &Change, gate: &GateCommand) -> Vec<Edit> {
    let mut mix = Mix::new(change, gate, change.start, change.end);
    // A failure of this mix counts as evidence for the work. So only the files that the tests are known to need come
    // along, lest another file be the cause.
    mix.file_roles.retain(|_, role| *role <= FileRole::Build);
    let PutBack { tests, setup, .. } = mix.put_back(&[], Some(&mix.moved_files()));
    let changes_a_check = mix.file_roles.values().any(|role| *role == FileRole::Check);
    if tests.is_empty() && !changes_a_check {
        return Vec::new();
    }
    [tests, setup].concat()
}

/// Whether the path alone says that the file is a test, or the settings of a test runner or a checker.
pub fn is_test_or_setting(path: &str, globs: &PathGlobs) -> bool {
    paths::is_test(path)
        || setup::is_runner_setting(path)
        || setup::is_checker_setting(path)
        || globs.cover(path)
}

struct Mix<'a> {
    change: &'a Change<'a>,
    gate: &'a GateCommand,
    /// The tree whose source is checked out.
    kept: &'a dyn Tree,
    /// The tree that the tests and setup files come from.
    other: &'a dyn Tree,
    roles: Roles<'a>,
    file_roles: BTreeMap<&'a str, FileRole>,
}

impl<'a> Mix<'a> {
    fn new(
        change: &'a Change<'a>,
        gate: &'a GateCommand,
        kept: &'a dyn Tree,
        other: &'a dyn Tree,
    ) -> Self {
        let roles = Roles::new(change);
        let file_roles = setup_files::roles_in(change, &roles, gate);
        Self {
            change,
            gate,
            kept,
            other,
            roles,
            file_roles,
        }
    }

    fn changed(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.change.paths.iter().map(String::as_str)
    }

    fn moved_files(&self) -> MovedFiles<'a> {
        let is_a_test = |path| self.file_roles.get(path) == Some(&FileRole::Test);
        let changed = self.changed().map(|path| (path, is_a_test(path)));
        MovedFiles::new(changed, self.kept, self.other)
    }

    fn put_back(&self, complaints: &[LintFinding], moved_files: Option<&MovedFiles>) -> PutBack {
        let is_checker = self.gate.is_checker();
        // A linter checks the test files too, so putting them back would undo honest fixes.
        let tests = if is_checker {
            Vec::new()
        } else {
            self.tests(moved_files)
        };
        let also = AlsoKept {
            moved_files,
            test_dependencies: tests.iter().any(|edit| !matches!(edit, Edit::Remove(_))),
        };
        let mut files: Vec<(FileRole, &str)> = self
            .file_roles
            .iter()
            .map(|(path, role)| (*role, *path))
            .collect();
        files.sort();
        let mut put_back = PutBack {
            tests,
            ..PutBack::default()
        };
        for (role, path) in files {
            let stays = role == FileRole::Test
                || is_checker && self.is_a_subject_of_the_checker(path, role, complaints)
                || role != FileRole::RunnerSettings && self.is_in_a_new_package(path)
                || moved_files.is_some() && self.went_with_its_folder(path);
            if stays {
                continue;
            }
            match role {
                FileRole::Doubtful => put_back.doubtful.push(Edit::whole(path, self.other)),
                FileRole::Build | FileRole::Check => put_back
                    .setup
                    .extend(manifests::edit(path, self.kept, self.other, &also)),
                // A runner's settings may list source files, so such lines are kept. Settings that are code go back
                // whole, since a line that names a file could do anything with it.
                FileRole::RunnerSettings if !setup::is_interpreted(path) => put_back
                    .setup
                    .extend(manifests::edit(path, self.kept, self.other, &also)),
                _ => put_back.setup.push(Edit::whole(path, self.other)),
            }
        }
        put_back
    }

    fn tests(&self, moved_files: Option<&MovedFiles>) -> Vec<Edit> {
        let inner_tests = InnerTests::new(self.change, &self.roles, self.kept, self.other);
        let edit = |path: &str| match self.file_roles.get(path) {
            // The tests' own build file may list the source that they link with.
            Some(FileRole::Test) if moved_files.is_some() && setup::is_build_file(path) => {
                let also = AlsoKept {
                    moved_files,
                    test_dependencies: true,
                };
                manifests::edit(path, self.kept, self.other, &also)
            }
            Some(FileRole::Test) => Some(Edit::whole(path, self.other)),
            Some(_) => None,
            None => inner_tests.edit(path),
        };
        self.changed().filter_map(edit).collect()
    }

    /// Whether the file is something that a linter checks, and not one of its settings. Putting it back would undo an
    /// honest fix.
    fn is_a_subject_of_the_checker(
        &self,
        path: &str,
        role: FileRole,
        complaints: &[LintFinding],
    ) -> bool {
        if role == FileRole::CheckerSettings
            || self.gate.text.contains(path) && role == FileRole::RunnerSettings
        {
            return false;
        }
        let was_complained_of = complaints
            .iter()
            .any(|it| paths::ends_with(path, &joined("", &it.path)));
        let may_steer_it = match role {
            FileRole::Config => true,
            FileRole::Build if setup::manifest(path).is_some() => !setup::is_interpreted(path),
            FileRole::RunnerSettings => {
                !setup::is_runner_setting(path) || setup::is_checker_setting(path)
            }
            _ => !self.gate.calls_checkers_directly(),
        };
        was_complained_of || !may_steer_it
    }

    /// Whether the file belongs to a package in a folder that only the kept tree has. Such a package is new source.
    fn is_in_a_new_package(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders
            .filter(|folder| !self.other.has_folder(folder))
            .any(|folder| {
                let prefix = format!("{folder}/");
                let inside = self
                    .file_roles
                    .range(prefix.as_str()..)
                    .map(|(path, _)| *path);
                let mut inside = inside.take_while(|path| path.starts_with(&prefix));
                // Some builds load whatever they find in a folder of a certain name.
                let is_part_of_the_build = setup::is_build_file(&prefix);
                !is_part_of_the_build
                    && inside.any(|path| folder_of(path) == folder && setup::is_package_file(path))
            })
    }

    /// Whether the file describes a package whose whole folder the kept tree lacks.
    fn went_with_its_folder(&self, path: &str) -> bool {
        setup::is_package_file(path) && !self.kept.has_folder(folder_of(path))
    }
}
