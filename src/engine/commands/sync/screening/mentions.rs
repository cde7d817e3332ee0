//! Finding uncommitted files in text that loopdb did not write, such as a gate's output or an agent's log.
//!
//! A test that fails prints its own source, and an agent runs `git status` and reads files. Which files were uncommitted
//! then is known from three places: the snapshot at the run's start, the snapshot that the tick judged, and the untracked
//! and ignored files that are in the worktree now.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use super::file_search::{FileSearch, Sought, TrackingState, UncommittedFile};
use crate::ecosystem::scratch::is_build_output;
use crate::engine::commands::sync::withheld::{Objection, WithholdingCause};
use crate::engine::worktree::left_out;
use crate::host::committed::{self, CommittedContent, squeezed};
use crate::host::git::LARGEST_SOURCE_FILE;
use crate::host::hidden_state::HiddenState;
use crate::host::paths::OwnFiles;
use crate::host::repository::Repository;
use crate::input::decode;
use crate::input::redact::stored::between_markers;
use crate::model::audit::start::Start;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::patch::changed_file::FileChange;
use crate::store::Store;

/// At most this many ignored files are read, the smallest first.
const MAX_IGNORED_FILES: usize = 5000;
/// The searches for this many snapshots are cached at a time.
const SEARCHES_KEPT: usize = 8;

/// The files of a repository that are, or were, uncommitted.
pub struct UncommittedFiles<'a> {
    pub committed: CommittedContent<'a>,
    store: &'a Store,
    store_folder: &'a Path,
    repository: &'a Repository,
    in_worktree: RefCell<HashMap<Sought, Rc<FileSearch>>>,
    in_snapshots: RefCell<HashMap<(String, Sought), Rc<FileSearch>>>,
}

/// The uncommitted files that matter for one run.
pub struct RunScope<'a> {
    files: &'a UncommittedFiles<'a>,
    run: &'a Run,
    /// The snapshot at the run's start, if the worktree had uncommitted changes then.
    start: Option<String>,
    work: OnceCell<RunWork>,
    private_names: RefCell<HashMap<String, bool>>,
}

/// What all the ticks of a run say together. It is read only once a search has found something.
struct RunWork {
    touched_paths: HashSet<String>,
    /// The gates' commands. The ledger publishes them anyway, so nothing in them is private.
    commands: HashSet<String>,
    /// When the run's first gate began, in microseconds since 1970.
    began: i64,
}

fn lines_of_text(content: Option<Vec<u8>>) -> Vec<String> {
    let content = content.filter(|content| !decode::looks_binary(content));
    let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
    text.lines().map(str::to_owned).collect()
}

fn modified_at(path: &Path) -> Option<i64> {
    let modified = path.symlink_metadata().ok()?.modified().ok()?;
    i64::try_from(modified.duration_since(UNIX_EPOCH).ok()?.as_micros()).ok()
}

fn read_small_file(path: &Path) -> Option<Vec<u8>> {
    let file = path.symlink_metadata().ok()?;
    (file.is_file() && file.len() <= LARGEST_SOURCE_FILE).then(|| std::fs::read(path).ok())?
}

impl<'a> UncommittedFiles<'a> {
    pub fn new(store: &'a Store, store_folder: &'a Path, repository: &'a Repository) -> Self {
        Self {
            committed: CommittedContent::new(&repository.git),
            store,
            store_folder,
            repository,
            in_worktree: RefCell::default(),
            in_snapshots: RefCell::default(),
        }
    }

    fn of_worktree(&self, sought: Sought) -> Result<Option<Rc<FileSearch>>> {
        let Some(root) = &self.repository.worktree else {
            return Ok(None);
        };
        let mut kept = self.in_worktree.borrow_mut();
        if let Some(search) = kept.get(&sought) {
            return Ok(Some(Rc::clone(search)));
        }
        let files = self.files_of_the_worktree(root, sought)?;
        let lines_of = |_, path: &str| lines_of_text(read_small_file(&root.join(path)));
        let search = Rc::new(FileSearch::new(files, sought, lines_of)?);
        kept.insert(sought, Rc::clone(&search));
        Ok(Some(search))
    }

    /// Lists the untracked and ignored files. Those that hold secrets come first, since a search
    /// takes a limited number of lines.
    fn files_of_the_worktree(&self, root: &Path, sought: Sought) -> Result<Vec<UncommittedFile>> {
        let mut untracked = committed::untracked_paths(&self.repository.git)?;
        untracked.retain(|path| !is_build_output(path));
        let mut ignored = Vec::new();
        if sought == Sought::NamesAndLines {
            // `git status` prints only the folder of untracked files, so the folders' names are
            // looked for too.
            let folders = untracked.iter().flat_map(|path| {
                path.match_indices('/')
                    .map(|(at, _)| path[..=at].to_owned())
            });
            untracked.extend(folders.collect::<BTreeSet<String>>());
            let store = OwnFiles {
                paths: vec![self.store_folder.to_owned()],
                ..OwnFiles::default()
            };
            ignored = HiddenState::read(self.repository, &store)?.ignored;
            ignored.sort_by_cached_key(|path| {
                root.join(path)
                    .symlink_metadata()
                    .map_or(0, |file| file.len())
            });
            ignored.truncate(MAX_IGNORED_FILES);
        }
        let describe = |path: String, tracking| {
            let holds_secrets =
                sought == Sought::NamesAndLines && left_out::holds_secrets(root, Path::new(&path));
            UncommittedFile {
                modified: modified_at(&root.join(&path)),
                holds_secrets,
                tracking,
                path,
            }
        };
        let untracked = untracked
            .into_iter()
            .map(|path| describe(path, TrackingState::Untracked));
        let ignored = ignored
            .into_iter()
            .map(|path| describe(path, TrackingState::Ignored));
        let mut files: Vec<UncommittedFile> = untracked.chain(ignored).collect();
        files.sort_by_key(|file| !file.holds_secrets);
        Ok(files)
    }

    fn of_snapshot(&self, commit: &str, sought: Sought) -> Result<Rc<FileSearch>> {
        let (mut kept, key) = (self.in_snapshots.borrow_mut(), (commit.to_owned(), sought));
        if let Some(search) = kept.get(&key) {
            return Ok(Rc::clone(search));
        }
        let mut written = committed::files_written_by(&self.repository.git, commit);
        written.retain(|file| !is_build_output(&file.path));
        let files = written.iter().map(|file| UncommittedFile {
            path: file.path.clone(),
            tracking: if file.is_new {
                TrackingState::Untracked
            } else {
                TrackingState::Tracked
            },
            holds_secrets: false,
            modified: None,
        });
        let lines_of = |index: usize, path: &str| {
            let blob = &written[index].blob;
            if self.committed.has_blob(blob) {
                return Vec::new();
            }
            let committed_lines = self.committed.lines_of(path);
            let mut lines = lines_of_text(self.committed.read_blob(blob));
            lines.retain(|line| !committed_lines.contains(&squeezed(line)));
            lines
        };
        let search = Rc::new(FileSearch::new(files.collect(), sought, lines_of)?);
        if kept.len() == SEARCHES_KEPT {
            kept.clear();
        }
        kept.insert(key, Rc::clone(&search));
        Ok(search)
    }
}

impl<'a> RunScope<'a> {
    pub fn new(files: &'a UncommittedFiles<'a>, run: &'a Run) -> Result<Self> {
        let stored = files.store.start(run)?;
        let start = stored.and_then(|stored| Start::from_record(&stored.record).ok());
        let snapshot = start.filter(Start::is_snapshot);
        Ok(Self {
            files,
            run,
            start: snapshot.map(|start| start.commit.to_string()),
            work: OnceCell::new(),
            private_names: RefCell::default(),
        })
    }

    pub fn committed(&self) -> &CommittedContent<'a> {
        &self.files.committed
    }

    /// Whether the name `path` must stay here. It may be sent if the file is committed, the work
    /// touched it, or a gate's command names it.
    pub fn is_private_name(&self, path: &str) -> Result<bool> {
        if let Some(&known) = self.private_names.borrow().get(path) {
            return Ok(known);
        }
        let work = self.work()?;
        let is_private = !work.touched_paths.contains(path)
            && !work.commands.iter().any(|command| has_word(command, path))
            && !self.committed().has_name(path);
        let mut known = self.private_names.borrow_mut();
        known.insert(path.to_owned(), is_private);
        Ok(is_private)
    }

    /// Objects to the first uncommitted file that `text` names or quotes. `tick` is the tick that
    /// the text belongs to.
    pub fn search(&self, text: &str, sought: Sought, tick: Option<&Tick>) -> Objection {
        if text.is_empty() {
            return Ok(None);
        }
        // Every new file in a tick's snapshot is part of the work, so that snapshot is searched
        // only for lines.
        let judged = tick
            .and_then(|tick| tick.commit.as_deref())
            .filter(|commit| sought != Sought::Names && !self.committed().has_commit(commit));
        let mut searches = Vec::new();
        for snapshot in self.start.as_deref().into_iter().chain(judged) {
            searches.push(self.files.of_snapshot(snapshot, sought)?);
        }
        searches.extend(self.files.of_worktree(sought)?);
        for search in searches {
            for found in search.find_in(text) {
                let (file, path) = (found.file, &found.file.path);
                // A file that is newer than the run may be a gate's report. It then repeats the
                // output, and is not where the output came from.
                let is_newer = file.modified.is_some() && file.modified >= Some(self.work()?.began);
                if is_newer && (found.is_a_name || !file.holds_secrets) {
                    continue;
                }
                if !found.is_a_name {
                    if self.is_private_piece(path, &text[found.range])? {
                        return Ok(Some(WithholdingCause::UncommittedLines(path.clone())));
                    }
                } else if stands_alone(text, found.range)
                    && self.is_private_name(path)?
                    && !self.is_publicly_ignored(file)
                {
                    return Ok(Some(WithholdingCause::UntrackedName(path.clone())));
                }
            }
        }
        Ok(None)
    }

    /// Whether a committed file, such as `.gitignore`, already gives away the name of this ignored
    /// file.
    fn is_publicly_ignored(&self, file: &UncommittedFile) -> bool {
        file.tracking == TrackingState::Ignored
            && self
                .committed()
                .head_has_text(file.path.trim_end_matches('/'))
    }

    /// Whether a piece of a line is found in no committed file. Many lines of a new file, such as
    /// its imports, are in committed files too.
    fn is_private_piece(&self, path: &str, piece: &str) -> Result<bool> {
        let (committed, commands) = (self.committed(), &self.work()?.commands);
        Ok(!commands.iter().any(|command| command.contains(piece))
            && !has_committed_text(committed, path, piece)
            && !committed.head_has_text(piece))
    }

    fn work(&self) -> Result<&RunWork> {
        if let Some(work) = self.work.get() {
            return Ok(work);
        }
        let work = self.read_work()?;
        Ok(self.work.get_or_init(|| work))
    }

    fn read_work(&self) -> Result<RunWork> {
        let at_start = self.start.as_deref();
        let at_start = at_start.map(|start| self.files.of_snapshot(start, Sought::Names));
        let at_start = at_start.transpose()?;
        let was_there = |path: &str| {
            let mut files = at_start.iter().flat_map(|search| &search.files);
            files.any(|file| file.tracking == TrackingState::Untracked && file.path == path)
        };
        let mut work = RunWork {
            touched_paths: HashSet::new(),
            commands: HashSet::new(),
            began: self.run.head.order,
        };
        self.files.store.each_tick(self.run, 1, |stored| {
            let tick = stored.facts;
            let gates_ms: i64 = tick.gates.iter().filter_map(|gate| gate.duration_ms).sum();
            let gates_began = tick.order.saturating_sub(gates_ms.saturating_mul(1000));
            work.began = work.began.min(gates_began);
            let commands = tick.gates.into_iter().filter_map(|gate| gate.command);
            work.commands.extend(commands);
            let Some(git) = tick.git else { return Ok(()) };
            let judged_a_snapshot = git.is_of_a_snapshot();
            for file in git.files.into_iter().flatten() {
                // Between a snapshot and a commit, a file that nobody touched seems to come or to go.
                let only_seems_changed = match file.change {
                    FileChange::Added => judged_a_snapshot && was_there(&file.path),
                    FileChange::Deleted => !judged_a_snapshot,
                    _ => false,
                };
                if !only_seems_changed {
                    work.touched_paths.insert(file.path);
                    work.touched_paths.extend(file.source);
                }
            }
            Ok(())
        })?;
        Ok(work)
    }
}

/// Whether a committed line of `path` holds `text`, apart from what was redacted in it.
pub fn has_committed_text(committed: &CommittedContent, path: &str, text: &str) -> bool {
    let pieces: Vec<String> = between_markers(text).map(squeezed).collect();
    let lines = committed.lines_of(path);
    lines
        .iter()
        .any(|line| pieces.iter().all(|piece| line.contains(piece)))
}

fn has_word(text: &str, word: &str) -> bool {
    let mut ranges = text.match_indices(word).map(|(at, _)| at..at + word.len());
    ranges.any(|range| stands_alone(text, range))
}

/// Whether the name at `range` is more than a part of a longer name. In JSON it may directly follow
/// an escape, as in `\na.txt`.
fn stands_alone(text: &str, range: std::ops::Range<usize>) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let follows_an_escape = before.ends_with("\\n") || before.ends_with("\\t");
    (follows_an_escape || !before.ends_with(goes_on)) && !after.starts_with(goes_on)
}
