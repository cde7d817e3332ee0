//! Gathering what a reviewer is shown. All of it is redacted here, and files that hold secrets are left out.

use std::collections::HashSet;
use std::path::Path;

use crate::audit::change::{Change, Tree};
use crate::audit::code::locate::FoundTest;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{self, is_one_of};
use crate::audit::code::roles::Roles;
use crate::audit::code::test_name::TestName;
use crate::ecosystem::setup::general::INERT_FILES;
use crate::ecosystem::setup::{is_dependency_list, is_package_file};
use crate::engine::tick::request::TickRequest;
use crate::engine::worktree::left_out::is_a_secret_file;
use crate::host::git_diff::PendingDiff;
use crate::host::repository::Repository;
use crate::host::{committed, snapshot};
use crate::input::patch_secrets;
use crate::input::redact::Redactor;
use crate::model::audit::gate_result::{GateResult, NamedTest};
use crate::model::audit::reviewed_diff::ReviewedFile;
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::changed_file::FileChange;
use crate::model::patch::file_patch::{self, FileContent};
use crate::model::secret_files::MAX_BYTES_READ;
use crate::model::text;
use crate::render::review_prompt::{DiffParts, TestSource};

/// The reviewer cannot open a file, so it is shown this many lines around each change if they fit in one prompt.
const WIDE_CONTEXT: usize = 40;
const NARROW_CONTEXT: usize = 3;
const MAX_RED_TESTS_NAMED: usize = 50;
const MAX_RED_TESTS_QUOTED: usize = 12;
const MAX_TEST_BYTES: usize = 2000;
/// More lock files than this would not fit on git's command line, so the others take room in the diff.
const MAX_FILES_EXCLUDED: usize = 200;

/// The work that the reviewer is asked about.
pub struct ReviewedWork<'a> {
    pub request: &'a TickRequest<'a>,
    pub repository: &'a Repository,
    pub start: &'a Start,
    pub commit: &'a str,
    pub change: Change<'a>,
    pub redactor: Redactor<'a>,
}

/// What the work was meant to do, as far as loopdb knows.
pub struct ReviewedTask {
    pub text: String,
    pub source: TaskOrigin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TaskOrigin {
    Brief,
    File,
    SessionPrompts,
    CommitMessages,
}

pub struct ReviewedDiff {
    pub files: Vec<ReviewedFile>,
    pub quoted: DiffParts,
    /// Source files that cannot be shown, because git takes them for binary or they seem to hold secrets.
    pub unshown_source: Vec<String>,
}

impl ReviewedWork<'_> {
    /// Whether source or tests may have changed. A file of an unknown kind counts, since it may be canned data.
    pub fn is_worth_reading(&self) -> bool {
        let roles = Roles::new(&self.change);
        let is_beside_the_work = |path: &str| {
            let is_inert =
                is_one_of(path, INERT_FILES) || is_one_of(paths::file_name(path), INERT_FILES);
            (is_inert || is_dependency_list(path) || is_package_file(path))
                && !roles.is_source(path)
                && !roles.is_test(path)
        };
        !self
            .change
            .paths
            .iter()
            .all(|path| is_beside_the_work(path))
    }

    /// Takes the task from the best source that there is. The commit messages are the last resort.
    pub fn task(&self) -> Result<ReviewedTask> {
        let audit = &self.request.plan.options.audit;
        let prompts = audit.session_prompts.as_deref();
        let (text, source) = if let Some(file) = &audit.task_file {
            (file.text.clone(), TaskOrigin::File)
        } else if let Some(brief) = self.request.task {
            (brief.text().to_owned(), TaskOrigin::Brief)
        } else if let Some(prompts) = prompts.filter(|prompts| !text::is_blank(prompts)) {
            (prompts.to_owned(), TaskOrigin::SessionPrompts)
        } else {
            (self.commit_messages()?, TaskOrigin::CommitMessages)
        };
        let text = self.redactor.clean(&text);
        Ok(ReviewedTask { text, source })
    }

    /// Joins the work's commit messages, oldest first. A snapshot's message is left out, since it is loopdb's own.
    fn commit_messages(&self) -> Result<String> {
        let git = &self.repository.git;
        let is_a_snapshot = snapshot::parents_if_snapshot(git, self.commit).is_some();
        let newest = format!("{}{}", self.commit, if is_a_snapshot { "^@" } else { "" });
        let before = format!("^{}", self.start.commit);
        let log = [
            "rev-list",
            "--reverse",
            "--no-merges",
            "--encoding=UTF-8",
            "--format=%x00%B%x00",
        ];
        let listed =
            git.output(&[&log[..], &["--end-of-options", &newest, &before, "--"]].concat())?;
        // git puts a line of its own before each message.
        let listed = String::from_utf8_lossy(&listed);
        let messages: Vec<&str> = listed.split('\0').skip(1).step_by(2).collect();
        Ok(messages.join("\n"))
    }

    fn red_gates(&self) -> Option<impl Iterator<Item = &GateResult>> {
        let gates = self.start.baseline.as_ref()?.gates.iter();
        Some(gates.filter(|gate| gate.blocks && gate.is_red()))
    }

    /// Words a line for each gate and each test that was red at the start. It gives `None` if there is no baseline.
    pub fn red_at_the_start(&self) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        for gate in self.red_gates()? {
            let command = gate.command.as_deref().unwrap_or_default();
            lines.push(format!(
                "the gate {} (`{command}`) {}",
                gate.id,
                gate.outcome()
            ));
            let failed = gate.failed_tests().iter().map(NamedTest::to_string);
            let unloaded = gate.tests.iter().flat_map(|tests| &tests.load_errors);
            let names = failed.chain(unloaded.map(|name| format!("{name} did not load")));
            lines.extend(
                names
                    .take(MAX_RED_TESTS_NAMED)
                    .map(|name| format!("- {name}")),
            );
        }
        Some(lines.iter().map(|line| self.redactor.clean(line)).collect())
    }

    /// Quotes the tests that were red at the start. The diff does not show a test that the work left alone, and only
    /// its inputs reveal source that was written to fit it.
    pub fn red_test_sources(&self) -> Vec<TestSource> {
        let files = ParsedTree::start(&self.change);
        let source_of = |test: &NamedTest| {
            let found =
                FoundTest::in_tree(&TestName::new(&test.name, test.suite.as_deref()), files)?;
            let file = files
                .text(&found.path)
                .filter(|_| !self.holds_secrets(&found.path))?;
            let source = self
                .redactor
                .clean(file.get(found.span.start..found.span.end)?);
            Some(TestSource {
                path: self.redactor.clean(&found.path),
                text: text::head_and_tail(source, MAX_TEST_BYTES),
            })
        };
        let tests = self
            .red_gates()
            .into_iter()
            .flatten()
            .flat_map(GateResult::failed_tests);
        let mut sources: Vec<_> = tests
            .take(MAX_RED_TESTS_QUOTED)
            .filter_map(source_of)
            .collect();
        // The cases of a parametrised test have one source.
        sources.dedup_by(|one, other| one.text == other.text);
        sources
    }

    /// Makes the diff with wide context if that fits in one prompt, and otherwise with narrow context.
    pub fn diff(&self) -> Result<ReviewedDiff> {
        let wide = self.diff_with(WIDE_CONTEXT)?;
        if wide.quoted.parts.len() == 1 && wide.quoted.unread.is_empty() {
            return Ok(wide);
        }
        self.diff_with(NARROW_CONTEXT)
    }

    fn diff_with(&self, context: usize) -> Result<ReviewedDiff> {
        let changed = self.change.paths.iter().map(String::as_str);
        let lock_files = changed.filter(|path| is_dependency_list(path) && self.is_long(path));
        let lock_files: Vec<&str> = lock_files.take(MAX_FILES_EXCLUDED).collect();
        let changes = PendingDiff::for_a_reader(
            self.repository,
            &self.start.commit,
            self.commit,
            context,
            &lock_files,
        )
        .changes(&self.request.plan.workspace.warnings)?;
        let patch = changes
            .patch
            .ok_or_else(|| Error::input("git cannot give the diff"))?;
        let patch = patch_secrets::clean(patch, &self.redactor);
        let mut patches = file_patch::files(&patch);

        let users_own = self.untracked_before_the_work();
        let (mut files, mut cut, mut unshown_source) = (Vec::new(), Vec::new(), Vec::new());
        for mut summary in changes.files {
            if summary.change == FileChange::Deleted && users_own.contains(&summary.path) {
                continue;
            }
            let holds_secrets = [&summary.path]
                .into_iter()
                .chain(&summary.source)
                .any(|path| self.holds_secrets(path));
            patch_secrets::clean_paths(&mut summary, &self.redactor);
            // A file that becomes a link, or the other way round, has two patches.
            let own: Vec<_> = patches
                .extract_if(.., |patch| patch.path() == summary.path)
                .collect();
            let has = |content| own.iter().any(|patch| patch.content == content);
            if (holds_secrets || has(FileContent::Binary)) && paths::is_code(&summary.path) {
                unshown_source.push(summary.path.clone());
            }
            if holds_secrets {
                continue;
            }
            if own.is_empty() && summary.added.is_some() || has(FileContent::Cut) {
                cut.push(summary.path.clone());
            }
            files.extend(own.iter().map(ReviewedFile::of));
        }
        files.extend(lock_files.into_iter().map(|path| self.only_named(path)));
        // If there is no room for all, the project's own code goes first.
        files.sort_by_key(|file| {
            let path = &file.summary.path;
            (paths::is_vendored(path), !paths::is_code(path))
        });
        let mut quoted = DiffParts::of(&files);
        quoted.unread.extend(cut);
        Ok(ReviewedDiff {
            files,
            quoted,
            unshown_source,
        })
    }

    /// Whether a list of dependencies is long enough to be a lock file. A short one is written by hand, and is part of
    /// the work.
    fn is_long(&self, path: &str) -> bool {
        const SHORT_BYTES: usize = 4000;
        let is_long_in = |tree: &dyn Tree| {
            tree.is_too_large(path)
                || tree
                    .read(path)
                    .is_some_and(|bytes| bytes.len() > SHORT_BYTES)
        };
        is_long_in(self.change.start) || is_long_in(self.change.end)
    }

    /// Describes a file by its name alone, without its changed lines.
    fn only_named(&self, path: &str) -> ReviewedFile {
        let change = match (self.change.start.has(path), self.change.end.has(path)) {
            (false, _) => FileChange::Added,
            (_, false) => FileChange::Deleted,
            _ => FileChange::Modified,
        };
        let summary = ChangedFile {
            path: self.redactor.clean(path),
            change,
            source: None,
            added: None,
            removed: None,
        };
        ReviewedFile {
            summary,
            hunks: Vec::new(),
        }
    }

    /// Whether the file exists to hold secrets, before the work or after it.
    fn holds_secrets(&self, path: &str) -> bool {
        let versions = [self.change.start, self.change.end].into_iter();
        let mut contents = versions.filter_map(|tree| tree.read(path));
        contents.any(|content| {
            let start = &content[..content.len().min(MAX_BYTES_READ as usize)];
            is_a_secret_file(Path::new(path), start)
        })
    }

    /// A start that is a snapshot holds the user's untracked files. A commit lacks them, so they seem to be deleted.
    fn untracked_before_the_work(&self) -> HashSet<String> {
        let git = &self.repository.git;
        if !self.start.is_snapshot() || snapshot::parents_if_snapshot(git, self.commit).is_some() {
            return HashSet::new();
        }
        committed::paths_added_by(git, &self.start.commit)
    }
}
