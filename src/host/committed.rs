//! What a repository's commits hold, so that `push` can tell committed text from text that was only ever in a worktree.
//!
//! A commit counts if a branch, a tag, a remote-tracking branch or a worktree's HEAD leads to it. A snapshot, a stash
//! and a commit that was amended away do not. Where git cannot answer, the answer is "not committed".

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::cat_file::CatFile;
use super::git::{Git, GitFailure, LARGEST_SOURCE_FILE, fields, is_object_id};

/// Files are looked for in HEAD, and on both sides of what this many of the newest commits changed.
const COMMITS_SEARCHED: usize = 5000;
/// The versions of one file are read, newest first, until they add up to this much.
const BYTES_READ_OF_A_PATH: usize = 32 << 20;
/// The lines of this many paths are remembered at a time.
const PATHS_REMEMBERED: usize = 500;

/// Answers whether a commit, a file or a line has been committed. Each kind of question is put to git when it is first
/// asked, for the whole repository at once.
pub struct CommittedContent<'a> {
    git: &'a Git,
    /// What `git rev-list` printed: one id on each line, newest first.
    history: OnceCell<String>,
    commits: OnceCell<HashSet<String>>,
    files: OnceCell<CommittedFiles>,
    lines_by_path: RefCell<HashMap<String, Rc<HashSet<String>>>>,
    searches: RefCell<HashMap<String, bool>>,
    reader: RefCell<Option<CatFile>>,
}

#[derive(Default)]
struct CommittedFiles {
    /// The blobs that each path has had, newest first.
    versions: BTreeMap<String, Vec<String>>,
    blobs: HashSet<String>,
}

/// A file that one commit added or changed.
pub struct WrittenFile {
    pub path: String,
    pub blob: String,
    pub is_new: bool,
}

/// `line` with each run of white space as one space, and none at its ends. Lines are compared in this form.
pub fn squeezed(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What `commit` added or changed. For a snapshot, the new files are those that were untracked. It is empty if git no
/// longer has the commit.
pub fn files_written_by(git: &Git, commit: &str) -> Vec<WrittenFile> {
    if !is_object_id(commit) {
        return Vec::new();
    }
    let listing = changes_of(git, &format!("{commit}\n")).unwrap_or_default();
    let written = entries(&listing).filter(|(header, _)| !header.ends_with('D'));
    written
        .filter_map(|(header, path)| {
            Some(WrittenFile {
                blob: object_ids(&header).next_back()?.to_owned(),
                is_new: header.ends_with('A'),
                path,
            })
        })
        .collect()
}

/// Lists the paths that are new in `commit`. For a snapshot, those are the files that were untracked.
pub fn paths_added_by(git: &Git, commit: &str) -> HashSet<String> {
    let written = files_written_by(git, commit).into_iter();
    written.filter(|it| it.is_new).map(|it| it.path).collect()
}

/// The worktree's untracked files that are not ignored, by their paths from its root.
pub fn untracked_paths(git: &Git) -> Result<Vec<String>, GitFailure> {
    let options = ["--others", "--exclude-standard", "--full-name", "-z"];
    let listing = git.output(&[&["ls-files"], &options[..], &["--", ":/"]].concat())?;
    let paths = fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned());
    Ok(paths.collect())
}

/// Gives git's raw listing of what each of `commits` changed. For a merge, it lists only what neither parent had.
fn changes_of(git: &Git, commits: &str) -> Result<Vec<u8>, GitFailure> {
    let command = git.command(&[
        "diff-tree",
        "--stdin",
        "--no-commit-id",
        "--root",
        "--no-renames",
        "--raw",
        "-c",
        "-r",
        "-z",
    ]);
    Git::feed(command, commits.as_bytes())
}

/// The header and the path of each entry of a raw listing.
fn entries(listing: &[u8]) -> impl Iterator<Item = (String, String)> {
    let mut fields = fields(listing).map(|field| String::from_utf8_lossy(field).into_owned());
    std::iter::from_fn(move || {
        fields
            .find(|field| field.starts_with(':'))
            .zip(fields.next())
    })
}

/// The ids in a header, without the zeros that stand for a missing file.
fn object_ids(header: &str) -> impl DoubleEndedIterator<Item = &str> {
    let is_an_id = |word: &&str| word.len() >= 40 && word.bytes().any(|digit| digit != b'0');
    header.split(' ').filter(is_an_id)
}

impl CommittedFiles {
    fn add(&mut self, path: &str, header: &str) {
        for blob in object_ids(header).rev() {
            let versions = self.versions.entry(path.to_owned()).or_default();
            if versions.last().is_none_or(|last| last != blob) {
                versions.push(blob.to_owned());
            }
            self.blobs.insert(blob.to_owned());
        }
    }
}

impl<'a> CommittedContent<'a> {
    pub fn new(git: &'a Git) -> Self {
        Self {
            git,
            history: OnceCell::new(),
            commits: OnceCell::new(),
            files: OnceCell::new(),
            lines_by_path: RefCell::default(),
            searches: RefCell::default(),
            reader: RefCell::default(),
        }
    }

    fn history(&self) -> &str {
        // Without the refs, `--all` leaves the HEAD of each worktree.
        let heads = ["--exclude=refs/*", "--all"];
        let refs = ["--branches", "--tags", "--remotes"];
        self.history.get_or_init(|| {
            let listed = self.git.text(&[&["rev-list"], &heads[..], &refs].concat());
            listed.unwrap_or_default()
        })
    }

    fn files(&self) -> &CommittedFiles {
        self.files.get_or_init(|| {
            let mut files = CommittedFiles::default();
            let head = self
                .git
                .output(&["ls-tree", "-r", "-z", "--full-tree", "HEAD"]);
            for entry in fields(&head.unwrap_or_default()) {
                if let Some((header, path)) = String::from_utf8_lossy(entry).split_once('\t') {
                    files.add(path, header);
                }
            }
            let newest = self.history().lines().take(COMMITS_SEARCHED);
            let newest: String = newest.flat_map(|commit| [commit, "\n"]).collect();
            for (header, path) in entries(&changes_of(self.git, &newest).unwrap_or_default()) {
                files.add(&path, &header);
            }
            files
        })
    }

    pub fn has_commit(&self, commit: &str) -> bool {
        let all = || self.history().lines().map(str::to_owned).collect();
        self.commits.get_or_init(all).contains(commit)
    }

    pub fn has_blob(&self, blob: &str) -> bool {
        self.files().blobs.contains(blob)
    }

    /// Whether a committed file or folder has this path, or a path that ends in it.
    pub fn has_name(&self, name: &str) -> bool {
        let (versions, name) = (&self.files().versions, name.trim_end_matches('/'));
        let (as_a_folder, as_an_ending) = (format!("{name}/"), format!("/{name}"));
        let is_alike =
            |path: &String| path.starts_with(&as_a_folder) || path.ends_with(&as_an_ending);
        versions.contains_key(name) || versions.keys().any(is_alike)
    }

    /// Every line that a committed version of `path` has, [`squeezed`].
    pub fn lines_of(&self, path: &str) -> Rc<HashSet<String>> {
        let mut remembered = self.lines_by_path.borrow_mut();
        if let Some(lines) = remembered.get(path) {
            return Rc::clone(lines);
        }
        let (mut lines, mut bytes_read) = (HashSet::new(), 0);
        let versions = self.files().versions.get(path).into_iter().flatten();
        for content in versions.filter_map(|blob| self.read_blob(blob)) {
            lines.extend(String::from_utf8_lossy(&content).lines().map(squeezed));
            bytes_read += content.len();
            if bytes_read > BYTES_READ_OF_A_PATH {
                break;
            }
        }
        if remembered.len() == PATHS_REMEMBERED {
            remembered.clear();
        }
        Rc::clone(remembered.entry(path.to_owned()).or_insert(Rc::new(lines)))
    }

    /// Whether one file of HEAD, under any name, holds each line of `text`.
    pub fn head_has_text(&self, text: &str) -> bool {
        let search = || {
            let options = ["--fixed-strings", "--all-match", "-l", "-f", "-"];
            let arguments = [&["grep"], &options[..], &["HEAD", "--", ":/"]].concat();
            Git::feed(self.git.command(&arguments), text.as_bytes()).is_ok()
        };
        let mut searches = self.searches.borrow_mut();
        *searches.entry(text.to_owned()).or_insert_with(search)
    }

    /// Reads any blob, committed or not. It gives `None` if the blob is missing, or too large to be source.
    pub fn read_blob(&self, blob: &str) -> Option<Vec<u8>> {
        let mut slot = self.reader.borrow_mut();
        // A reader that has failed, or has an unread answer, is not put back.
        let mut reader = slot.take().or_else(|| CatFile::start(self.git).ok())?;
        let header = reader.ask(blob).ok()?;
        if header.size > LARGEST_SOURCE_FILE {
            return None;
        }
        let content = reader.content(&header).ok()?;
        *slot = Some(reader);
        Some(content)
    }
}
