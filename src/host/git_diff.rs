//! A commit's header, and the files that differ between two commits, whatever the user's settings.

use super::git::{Git, GitFailure, NO_FILE, RunningGit, is_object_id};
use super::repository::Repository;
use crate::model::ledger::tick::{ChangedFile, FileChange, GitFacts};
use crate::model::time;
use crate::model::warnings::Warn;

const DIFF: [&str; 7] =
    ["diff-tree", "-r", "-z", "--raw", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
/// These need the files' content. The limit on candidates for a move is git's default.
const WITH_CONTENT: [&str; 3] = ["--numstat", "-M", "-l1000"];
const WITHOUT_CONTENT: &str = "-M100%";
const HEADER: [&str; 2] = ["--encoding=UTF-8", "--format=%H%x00%T%x00%P%x00%an <%ae>%x00%ct%x00%s"];
const HEADER_FIELDS: usize = 6;
const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// A call to `git diff-tree` that is under way.
pub struct PendingDiff<'a> {
    repository: &'a Repository,
    /// What to compare, and how to show it.
    subject: Vec<String>,
    running: RunningGit,
}

impl<'a> PendingDiff<'a> {
    /// For [`Self::commit`].
    pub fn of_commit(repository: &'a Repository, commit: &str) -> Self {
        Self::start(repository, &[&["--root", "--always"], &HEADER[..], &[commit]].concat())
    }

    /// For [`Self::files`].
    pub fn between(repository: &'a Repository, base: &str, commit: &str) -> Self {
        Self::start(repository, &[base, commit])
    }

    fn start(repository: &'a Repository, subject: &[&str]) -> Self {
        let git = without_attributes(repository).fetching().sparing_huge_files();
        let running = git.start(&[&DIFF[..], &WITH_CONTENT, subject, &["--"]].concat());
        Self { repository, subject: subject.iter().map(|&word| word.to_owned()).collect(), running }
    }

    /// The commit's id and facts, with the files changed since its parent if it has only one.
    pub fn commit(self, warn: &Warn) -> Result<(String, GitFacts), GitFailure> {
        let (git, commit) = (&self.repository.git, self.subject.last().cloned().unwrap_or_default());
        let described = match self.finish(warn) {
            Ok(output) => read_commit(&output),
            Err(failure) if git.is_partial_clone() => {
                let header = git.text(&[&["rev-list", "--max-count=1"], &HEADER[..], &[&commit, "--"]].concat())?;
                warn(&format!("git cannot tell what the commit changed: {}", failure.message));
                let described = header.split_once('\n').and_then(|(_, header)| read_commit(header.as_bytes()));
                described.map(|(commit, facts)| (commit, GitFacts { files: None, ..facts }))
            }
            Err(failure) => return Err(failure),
        };
        described.ok_or_else(not_understood)
    }

    pub fn files(self, warn: &Warn) -> Result<Vec<ChangedFile>, GitFailure> {
        changed_files(self.finish(warn)?.split(|&byte| byte == 0)).ok_or_else(not_understood)
    }

    /// A partial clone that cannot reach its remote may still know the files' names.
    fn finish(self, warn: &Warn) -> Result<Vec<u8>, GitFailure> {
        let git = &self.repository.git;
        self.running.finish().or_else(|failure| {
            if !git.is_partial_clone() {
                return Err(failure);
            }
            let subject: Vec<&str> = self.subject.iter().map(String::as_str).collect();
            let names = git.output(&[&DIFF[..], &[WITHOUT_CONTENT], &subject, &["--"]].concat());
            if names.is_ok() {
                warn(&format!("git cannot count the changed lines: {}", failure.message));
            }
            names.map_err(|_| failure)
        })
    }
}

/// The `diff` attribute can make git count the lines of a huge file, or of no file.
fn without_attributes(repository: &Repository) -> Git {
    let git =
        repository.git.clone().configured(format!("core.attributesFile={NO_FILE}")).with("GIT_ATTR_NOSYSTEM", "1");
    match &repository.config {
        Some(config) => git.with("GIT_ATTR_SOURCE", if config.is_sha256 { EMPTY_TREE_SHA256 } else { EMPTY_TREE_SHA1 }),
        None => git,
    }
}

fn not_understood() -> GitFailure {
    GitFailure { code: None, message: "git's answer was not understood".to_owned() }
}

fn read_commit(output: &[u8]) -> Option<(String, GitFacts)> {
    let mut fields = output.split(|&byte| byte == 0);
    let header: Vec<String> = fields.by_ref().take(HEADER_FIELDS).map(|f| String::from_utf8_lossy(f).into()).collect();
    let [commit, tree, parents, author, seconds, subject] = <[String; HEADER_FIELDS]>::try_from(header).ok()?;
    let committed_at = seconds.parse().ok().and_then(|seconds| time::Time::from_timestamp(seconds, 0)).map(time::stamp);
    let files = changed_files(fields);
    let facts = GitFacts { tree, parents, subject, author, committed_at, branch: None, dirty: None, files };
    (is_object_id(&commit) && is_object_id(&facts.tree)).then_some((commit, facts))
}

/// Reads `--raw --numstat -z`: the changes first, then any line counts in the same order.
fn changed_files<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Option<Vec<ChangedFile>> {
    let mut fields = fields.map(|field| String::from_utf8_lossy(field).into_owned()).peekable();
    let mut files = Vec::new();
    while let Some(raw) = fields.next_if(|field| field.trim_start().starts_with(':')) {
        let change = match raw.rsplit(' ').next()?.chars().next()? {
            'A' => FileChange::Added,
            'D' => FileChange::Deleted,
            'R' => FileChange::Moved,
            _ => FileChange::Modified,
        };
        let source = if change == FileChange::Moved { fields.next() } else { None };
        files.push(ChangedFile { path: fields.next()?, change, source, added: None, removed: None });
    }
    for file in &mut files {
        let Some(counts) = fields.next().filter(|counts| !counts.is_empty()) else { break };
        let mut counts = counts.split('\t').map(|count| count.parse().ok());
        (file.added, file.removed) = (counts.next()?, counts.next()?);
        if file.source.is_some() {
            fields.nth(1)?;
        }
    }
    Some(files)
}
