//! Asking git for a commit's header, and for what differs between two commits. The user's settings do not change the
//! answer.

use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::Path;

use tempfile::TempDir;

use super::git::{Git, GitFailure, NO_FILE, RunningGit, is_object_id};
use super::repository::Repository;
use super::threads;
use crate::model::ledger::tick::GitFacts;
use crate::model::patch::capture::{CapturedPatch, PatchCapture};
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::changed_file::FileChange;
use crate::model::time;
use crate::model::warnings::Warn;

const DIFF: [&str; 7] = [
    "diff-tree",
    "-r",
    "-z",
    "--raw",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=none",
];
/// These options need the files' content. The limit on candidates for a move is git's default.
const WITH_CONTENT: [&str; 8] = [
    "--numstat",
    "-M",
    "-l1000",
    "--patch",
    "--full-index",
    "--no-color",
    "--diff-algorithm=myers",
    "--indent-heuristic",
];
/// These settings have no command-line option.
const PATCH_SETTINGS: [&str; 2] = ["core.quotePath=false", "diff.suppressBlankEmpty=false"];
const WITHOUT_CONTENT: &str = "-M100%";
const HEADER: [&str; 2] = [
    "--encoding=UTF-8",
    "--format=%H%x00%T%x00%P%x00%an <%ae>%x00%ct%x00%s",
];
const HEADER_FIELDS: usize = 6;
const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// A call to `git diff-tree` that is under way.
pub struct PendingDiff<'a> {
    repository: &'a Repository,
    /// What to compare, and how to show it.
    subject: Vec<String>,
    running: RunningGit,
    /// The folder from [`without_local_attributes`], which must exist until the call ends.
    _plain_folder: Option<TempDir>,
}

/// What differs between two commits.
#[derive(Clone, Default)]
pub struct Changes {
    pub files: Vec<ChangedFile>,
    /// This is `None` if git knows only the files' names, as in a partial clone that is offline.
    pub patch: Option<CapturedPatch>,
}

impl<'a> PendingDiff<'a> {
    /// Starts to describe one commit. [`Self::commit`] gives the answer.
    pub fn of_commit(repository: &'a Repository, commit: &str) -> Self {
        Self::start(
            repository,
            &[&["--root", "--always"], &HEADER[..], &[commit]].concat(),
        )
    }

    /// Starts to compare two commits. [`Self::changes`] gives the answer.
    pub fn between(repository: &'a Repository, base: &str, commit: &str) -> Self {
        Self::start(repository, &[base, commit])
    }

    /// Works like [`Self::between`], with `context` unchanged lines around each change, and without the files
    /// `left_out`.
    pub fn for_a_reader(
        repository: &'a Repository,
        base: &str,
        commit: &str,
        context: usize,
        left_out: &[&str],
    ) -> Self {
        Self::start_with(repository, &[base, commit], context, left_out)
    }

    fn start(repository: &'a Repository, subject: &[&str]) -> Self {
        Self::start_with(repository, subject, 3, &[])
    }

    fn start_with(
        repository: &'a Repository,
        subject: &[&str],
        context: usize,
        left_out: &[&str],
    ) -> Self {
        let mut git = without_attributes(repository)
            .fetching()
            .sparing_huge_files()
            .with("GIT_DIFF_OPTS", format!("-u{context}"));
        git = PATCH_SETTINGS.into_iter().fold(git, Git::configured);
        let plain_folder = without_local_attributes(&repository.common_dir);
        if let Some(folder) = &plain_folder {
            git = git.with("GIT_COMMON_DIR", folder.path());
        }
        let excluded: Vec<String> = left_out
            .iter()
            .map(|path| format!(":(top,exclude,literal){path}"))
            .collect();
        let mut arguments = [&DIFF[..], &WITH_CONTENT, subject, &["--"]].concat();
        if !excluded.is_empty() {
            arguments.push(":(top)");
            arguments.extend(excluded.iter().map(String::as_str));
        }
        let running = git.start(&arguments);
        Self {
            repository,
            subject: subject.iter().map(|&word| word.to_owned()).collect(),
            running,
            _plain_folder: plain_folder,
        }
    }

    /// The commit's id and facts, and what changed since its parent if it has only one.
    pub fn commit(self, warn: &Warn) -> Result<(String, GitFacts, Option<Changes>), GitFailure> {
        let (git, commit) = (
            &self.repository.git,
            self.subject.last().cloned().unwrap_or_default(),
        );
        let described = match self.finish(HEADER_FIELDS, warn) {
            Ok((listing, patch)) => read_commit(&listing).map(|(commit, facts, files)| {
                (commit, facts, files.map(|files| Changes { files, patch }))
            }),
            Err(failure) if git.is_partial_clone() => {
                let header = git.text(
                    &[
                        &["rev-list", "--max-count=1"],
                        &HEADER[..],
                        &[&commit, "--"],
                    ]
                    .concat(),
                )?;
                warn(&format!(
                    "git cannot tell what the commit changed: {}",
                    failure.message
                ));
                let described = header
                    .split_once('\n')
                    .and_then(|(_, header)| read_commit(header.as_bytes()));
                described.map(|(commit, facts, _)| (commit, facts, None))
            }
            Err(failure) => return Err(failure),
        };
        described.ok_or_else(not_understood)
    }

    pub fn changes(self, warn: &Warn) -> Result<Changes, GitFailure> {
        let (listing, patch) = self.finish(0, warn)?;
        Ok(Changes {
            files: changed_files(listing.split(|&byte| byte == 0)).ok_or_else(not_understood)?,
            patch,
        })
    }

    /// Gives git's listing and the patch. A partial clone that cannot reach its remote may still know the files' names,
    /// and then there is no patch.
    fn finish(
        self,
        header_fields: usize,
        warn: &Warn,
    ) -> Result<(Vec<u8>, Option<CapturedPatch>), GitFailure> {
        let git = &self.repository.git;
        read_to_the_end(self.running, header_fields)
            .map(|(listing, patch)| (listing, Some(patch)))
            .or_else(|failure| {
                if !git.is_partial_clone() {
                    return Err(failure);
                }
                let subject: Vec<&str> = self.subject.iter().map(String::as_str).collect();
                let names =
                    git.output(&[&DIFF[..], &[WITHOUT_CONTENT], &subject, &["--"]].concat());
                if names.is_ok() {
                    warn(&format!(
                        "git cannot count the changed lines: {}",
                        failure.message
                    ));
                }
                names.map(|listing| (listing, None)).map_err(|_| failure)
            })
    }
}

/// The listing, and the patch that follows it, which may be of any size.
fn read_to_the_end(
    mut running: RunningGit,
    header_fields: usize,
) -> Result<(Vec<u8>, CapturedPatch), GitFailure> {
    let stdout = if let RunningGit::Started(Ok(child)) = &mut running {
        child.stdout.take()
    } else {
        None
    };
    std::thread::scope(|scope| {
        // git would stall if nobody read its stderr meanwhile.
        let ended = scope.spawn(|| running.finish());
        let read = stdout
            .map(|stdout| read_output(BufReader::with_capacity(1 << 16, stdout), header_fields));
        threads::join(ended)?;
        Ok(read.ok_or_else(not_understood)??)
    })
}

/// After the header, an empty field ends the listing.
fn read_output(
    mut output: impl BufRead,
    header_fields: usize,
) -> io::Result<(Vec<u8>, CapturedPatch)> {
    let (mut listing, mut line, mut capture) = (Vec::new(), Vec::new(), PatchCapture::default());
    for _ in 0..header_fields {
        output.read_until(0, &mut listing)?;
    }
    while output.read_until(0, &mut listing)? > 1 {}
    while output.read_until(b'\n', &mut line)? > 0 {
        capture.push(&line);
        line.clear();
    }
    Ok((listing, capture.finish()))
}

/// No setting turns off `info/attributes`. If the repository has that file, this makes a stand-in for git's folder,
/// with links to everything else in it.
fn without_local_attributes(common_dir: &Path) -> Option<TempDir> {
    common_dir
        .join("info/attributes")
        .metadata()
        .ok()
        .filter(|file| file.len() > 0)?;
    let folder = tempfile::tempdir().ok()?;
    for entry in common_dir
        .read_dir()
        .ok()?
        .flatten()
        .filter(|entry| entry.file_name() != "info")
    {
        symlink(entry.path(), folder.path().join(entry.file_name())).ok()?;
    }
    Some(folder)
}

/// Turns the attributes off, because `diff` among them can make git count the lines of a huge file, or of no file at
/// all.
fn without_attributes(repository: &Repository) -> Git {
    let git = repository
        .git
        .clone()
        .configured(format!("core.attributesFile={NO_FILE}"))
        .with("GIT_ATTR_NOSYSTEM", "1");
    match &repository.config {
        Some(config) => git.with(
            "GIT_ATTR_SOURCE",
            if config.is_sha256 {
                EMPTY_TREE_SHA256
            } else {
                EMPTY_TREE_SHA1
            },
        ),
        None => git,
    }
}

fn not_understood() -> GitFailure {
    GitFailure {
        code: None,
        message: "git's answer was not understood".to_owned(),
    }
}

fn read_commit(output: &[u8]) -> Option<(String, GitFacts, Option<Vec<ChangedFile>>)> {
    let mut fields = output.split(|&byte| byte == 0);
    let header: Vec<String> = fields
        .by_ref()
        .take(HEADER_FIELDS)
        .map(|f| String::from_utf8_lossy(f).into())
        .collect();
    let [commit, tree, parents, author, seconds, subject] =
        <[String; HEADER_FIELDS]>::try_from(header).ok()?;
    let committed_at = seconds
        .parse()
        .ok()
        .and_then(|seconds| time::Time::from_timestamp(seconds, 0))
        .map(time::stamp);
    let facts = GitFacts {
        tree,
        parents,
        subject,
        author,
        committed_at,
        branch: None,
        dirty: None,
        files: None,
        patch: None,
    };
    (is_object_id(&commit) && is_object_id(&facts.tree)).then_some((
        commit,
        facts,
        changed_files(fields),
    ))
}

/// Reads `--raw --numstat -z`: the changes first, then any line counts in the same order.
fn changed_files<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Option<Vec<ChangedFile>> {
    let mut fields = fields
        .map(|field| String::from_utf8_lossy(field).into_owned())
        .peekable();
    let mut files = Vec::new();
    while let Some(raw) = fields.next_if(|field| field.trim_start().starts_with(':')) {
        let change = match raw.rsplit(' ').next()?.chars().next()? {
            'A' => FileChange::Added,
            'D' => FileChange::Deleted,
            'R' => FileChange::Moved,
            _ => FileChange::Modified,
        };
        let source = if change == FileChange::Moved {
            fields.next()
        } else {
            None
        };
        files.push(ChangedFile {
            path: fields.next()?,
            change,
            source,
            added: None,
            removed: None,
        });
    }
    for file in &mut files {
        let Some(counts) = fields.next().filter(|counts| !counts.is_empty()) else {
            break;
        };
        let mut counts = counts.split('\t').map(|count| count.parse().ok());
        (file.added, file.removed) = (counts.next()?, counts.next()?);
        if file.source.is_some() {
            fields.nth(1)?;
        }
    }
    Some(files)
}
