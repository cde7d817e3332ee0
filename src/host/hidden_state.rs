//! What a gate can see in the worktree, and neither a commit nor `git status` shows.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::git::{Git, GitFailure, fields};
use super::index::{IndexEntry, MaskedEntries, path_list};
use super::paths::{self, OwnFiles};
use super::repository::Repository;
use super::tool_folders;
use crate::ecosystem::scratch::{all_knowledge, is_made_by_a_tool, is_output_folder};
use crate::ecosystem::setup::is_package_file;
use crate::model::audit::hidden_files::{HiddenFiles, PathsSummary};
use crate::model::error::{Error, Result};

/// Beyond this many ignored files that are not a tool's, the listing stops.
pub const MOST_IGNORED_PATHS: usize = 1_000_000;
/// At most this many ignored paths are remembered one by one. The rest are summed up, which keeps a run's start small.
const MOST_REMEMBERED_BY_NAME: usize = 1000;
const MOST_PATHS_IN_A_COMMAND: usize = 200;

/// The files that git does not show as they are. Paths are relative to the worktree's root and sorted, and they include
/// those in submodules.
#[derive(Debug, Default)]
pub struct HiddenState {
    root: PathBuf,
    /// Ignored files and folders with what they hold, and empty folders, but nothing that only tools make. A folder
    /// ends in a slash.
    pub ignored: Vec<String>,
    /// Whether there were more than [`MOST_IGNORED_PATHS`] of those.
    pub is_cut_short: bool,
    /// Files that differ from the index, but have the assume-unchanged or skip-worktree bit.
    pub masked: Vec<String>,
    /// The outermost files and folders that a sparse checkout leaves out.
    pub sparse: Vec<String>,
    /// Files that a clean filter changes on their way into git.
    pub filtered: Vec<String>,
}

/// What is hidden now, and was not at an earlier time.
#[derive(Debug, Default, PartialEq)]
pub struct NewlyHidden {
    pub paths: Vec<String>,
    /// Whether there are more new ignored files than `paths` names. Their times do not show which ones they are.
    pub misses_some: bool,
}

impl HiddenState {
    pub fn read(repository: &Repository, own_files: &OwnFiles) -> Result<Self> {
        let Some(root) = &repository.worktree else {
            return Ok(Self::default());
        };
        Self::read_at(repository, root, own_files, MOST_IGNORED_PATHS)
            .map_err(|failure| Error::from(failure).at("cannot list the ignored and masked files"))
    }

    fn read_at(
        repository: &Repository,
        root: &Path,
        own_files: &OwnFiles,
        most_ignored: usize,
    ) -> Result<Self, GitFailure> {
        let (mut ignored, mut masked) = (Vec::new(), Vec::new());
        let (mut sparse, mut filtered) = (BTreeSet::new(), Vec::new());
        let visit: &mut RepositoryVisitor = &mut |git, folder, entries| {
            filtered.extend(changed_by_a_filter(git, folder)?);
            ignored.extend(ignored_in(git, folder)?.iter().map(|it| folder.join(it)));
            let masks = MaskedEntries::of(git, folder, entries);
            masked.extend(masks.changed(git)?.iter().map(|path| folder.join(path)));
            let is_absent = |path: &&Path| folder.join(path).symlink_metadata().is_err();
            let outermost = masks
                .sparse
                .iter()
                .filter_map(|path| path.ancestors().take_while(is_absent).last());
            sparse.extend(outermost.map(|path| folder.join(path)));
            Ok(())
        };
        // Most indexes have no submodule and no mask, and then git need not list them.
        if IndexEntry::beyond_status(repository)?
            .iter()
            .any(IndexEntry::is_special)
        {
            for_each_repository(&repository.git, root, visit)?;
        } else {
            visit(&repository.git, root, &[])?;
        }
        // What loopdb keeps out of its snapshots is hidden from them as an ignored file is.
        ignored.extend(own_files.left_out.iter().cloned());
        let own_files = OwnFiles {
            left_out: BTreeSet::new(),
            ..own_files.clone()
        };
        let is_own = own_files.matcher(root);
        let from_root = |found: Vec<PathBuf>| -> Vec<PathBuf> {
            let relative = found.iter().filter_map(|path| path.strip_prefix(root).ok());
            let of_the_work = relative.filter(|path| !is_own(path));
            of_the_work.map(Path::to_owned).collect()
        };
        let names = |found: Vec<PathBuf>| {
            let name = |path: &PathBuf| name_of(path, paths::is_real_folder(&root.join(path)));
            let names: BTreeSet<String> = from_root(found).iter().map(name).collect();
            names.into_iter().collect()
        };
        let mut ignored = with_their_contents(root, from_root(ignored), &is_own, most_ignored);
        ignored.sort();
        ignored.dedup();
        Ok(Self {
            root: root.to_owned(),
            is_cut_short: ignored.len() > most_ignored,
            ignored,
            masked: names(masked),
            sparse: names(sparse.into_iter().collect()),
            filtered: names(filtered),
        })
    }

    /// The tracked paths that are not in the worktree as git has them.
    pub fn altered(&self) -> impl Iterator<Item = &String> {
        self.masked.iter().chain(&self.sparse).chain(&self.filtered)
    }

    /// What a run's start keeps of this.
    pub fn remembered(&self) -> HiddenFiles {
        // Settings lie near the root, and bulk data further down.
        let mut ignored: Vec<&String> = self.ignored.iter().collect();
        ignored.sort_by_cached_key(|path| path.trim_end_matches('/').matches('/').count());
        let mut rest = ignored.split_off(ignored.len().min(MOST_REMEMBERED_BY_NAME));
        rest.sort();
        // Adding an entry changes its folder, so none of them came later than the last change to their folders.
        let folders: BTreeSet<&Path> = rest.iter().flat_map(|it| Path::new(it).parent()).collect();
        let last_change = folders
            .iter()
            .filter_map(|folder| self.root.join(folder).metadata().ok())
            .map(|folder| time_of_change(&folder))
            .max();
        HiddenFiles::new(
            ignored.into_iter().chain(self.altered()),
            last_change.map(|time| PathsSummary::of(&rest, time)),
        )
    }

    /// What was not hidden when `earlier` was remembered.
    pub fn new_since(&self, earlier: &HiddenFiles) -> NewlyHidden {
        let is_unknown = |path: &&String| !earlier.names(path);
        let mut ignored: Vec<&String> = self.ignored.iter().filter(is_unknown).collect();
        let mut misses_some = false;
        if let Some(summary) = earlier.rest() {
            if summary.is_of(&ignored) {
                ignored.clear();
            } else {
                let unnamed = ignored.len();
                ignored.retain(|path| came_after(&self.root.join(path), summary.last_change));
                misses_some = unnamed - ignored.len() > summary.count;
            }
        }
        let altered = self.altered().filter(is_unknown);
        NewlyHidden {
            paths: ignored.into_iter().chain(altered).cloned().collect(),
            misses_some,
        }
    }
}

fn name_of(path: &Path, is_folder: bool) -> String {
    format!("{}{}", path.display(), if is_folder { "/" } else { "" })
}

/// Names the `ignored` paths and all that is in them, apart from what tools make. It stops once it has more than `most`
/// names.
fn with_their_contents(
    root: &Path,
    ignored: Vec<PathBuf>,
    is_own: &dyn Fn(&Path) -> bool,
    most: usize,
) -> Vec<String> {
    let mut is_in_a_tools_folder = HashMap::new();
    let mut unread = VecDeque::new();
    for path in ignored {
        let folder = path.parent().map(Path::to_owned);
        let belongs_to_a_tool = is_in_a_tools_folder.entry(folder).or_insert_with(|| {
            path.ancestors().skip(1).any(is_made_by_a_tool)
                || tool_folders::kind_around(root, &path).is_some()
        });
        if !*belongs_to_a_tool {
            unread.push_back((paths::is_real_folder(&root.join(&path)), path));
        }
    }
    let mut names = Vec::new();
    while let Some((is_folder, path)) = unread.pop_front().filter(|_| names.len() <= most) {
        let on_disk = root.join(&path);
        let belongs_to_a_tool =
            is_made_by_a_tool(&path) || is_folder && tool_folders::kind_of(&on_disk).is_some();
        if belongs_to_a_tool && may_shadow_dependencies(&on_disk) {
            names.push(name_of(&path, is_folder));
        }
        if belongs_to_a_tool || is_own(&path) {
            continue;
        }
        // Where builds write, each file is judged by itself, so its folder is not listed.
        if !(is_folder && path.ancestors().any(is_output_folder)) {
            names.push(name_of(&path, is_folder));
        }
        // A `.git` file marks another worktree, where other work goes on.
        if is_folder && !path.ends_with(".git") && !on_disk.join(".git").is_file() {
            for entry in std::fs::read_dir(on_disk).into_iter().flatten().flatten() {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                unread.push_back((is_folder, path.join(entry.file_name())));
            }
        }
    }
    names
}

/// Whether it is a folder of dependencies that no package beside it explains. Tools search upwards for such folders,
/// so it takes the place of the real one for the files around it.
fn may_shadow_dependencies(folder: &Path) -> bool {
    let mut searched_for = all_knowledge().flat_map(|knowledge| knowledge.found_above);
    if !searched_for.any(|name| folder.ends_with(name)) {
        return false;
    }
    let beside = folder.parent().and_then(|it| std::fs::read_dir(it).ok());
    let mut beside = beside.into_iter().flatten().flatten();
    !beside.any(|entry| is_package_file(&entry.file_name().to_string_lossy()))
}

/// When the file was last written, renamed or linked. No program can set this time.
pub fn time_of_change(file: &Metadata) -> SystemTime {
    let seconds = u64::try_from(file.ctime()).unwrap_or(0);
    SystemTime::UNIX_EPOCH + Duration::new(seconds, file.ctime_nsec() as u32)
}

/// Whether something was made at `path`, or moved there, after `time`. A file that was only written to was not.
fn came_after(path: &Path, time: SystemTime) -> bool {
    let Ok(file) = path.symlink_metadata() else {
        return true;
    };
    let has_changed = time_of_change(&file) > time;
    match file.created() {
        Ok(made) => {
            let was_written = file.modified().is_ok_and(|written| written > time);
            made > time || has_changed && !was_written
        }
        Err(_) => has_changed,
    }
}

/// A function that is called for each repository, with its git, its root and its index.
type RepositoryVisitor<'a> = dyn FnMut(&Git, &Path, &[IndexEntry]) -> Result<(), GitFailure> + 'a;

/// Visits the repository at `root`, and then its submodules at any depth.
pub fn for_each_repository(
    git: &Git,
    root: &Path,
    visit: &mut RepositoryVisitor,
) -> Result<(), GitFailure> {
    let entries = IndexEntry::list(git)?;
    visit(git, root, &entries)?;
    for submodule in entries
        .iter()
        .filter(|entry| entry.is_checked_out_submodule(root))
    {
        let folder = root.join(&submodule.path);
        for_each_repository(&Git::inner(&folder), &folder, visit)?;
    }
    Ok(())
}

/// The files and folders of the repository at `root` that an ignore rule names, and the folders that hold no file.
pub fn ignored_in(git: &Git, root: &Path) -> Result<Vec<PathBuf>, GitFailure> {
    let listing = [
        "--ignored=matching",
        "--untracked-files=all",
        "--ignore-submodules=all",
        "--no-renames",
    ];
    let status = git
        .fetching()
        .output(&[&["status", "--porcelain", "-z"], &listing[..]].concat())?;
    let ignored = fields(&status).filter_map(|line| line.strip_prefix(b"!! "));
    let untracked = git.fetching().output(&[
        "ls-files",
        "-z",
        "--others",
        "--directory",
        "--exclude-standard",
    ])?;
    let path = |name| {
        Path::new(OsStr::from_bytes(name))
            .components()
            .collect::<PathBuf>()
    };
    let empty = fields(&untracked)
        .map(path)
        .filter(|folder| holds_only_folders(&root.join(folder)));
    Ok(ignored.map(path).chain(empty).collect())
}

fn holds_only_folders(path: &Path) -> bool {
    paths::is_real_folder(path)
        && std::fs::read_dir(path).is_ok_and(|entries| {
            entries
                .flatten()
                .all(|entry| holds_only_folders(&entry.path()))
        })
}

/// Lists the files that a clean filter changes on their way into git. Git LFS is skipped, since it gives back what it
/// was given, and its files are large.
fn changed_by_a_filter(git: &Git, root: &Path) -> Result<Vec<PathBuf>, GitFailure> {
    let filters = git.text(&[
        "config",
        "--name-only",
        "--get-regexp",
        r"^filter\..*\.(clean|process)$",
    ]);
    if filters
        .unwrap_or_default()
        .lines()
        .all(|key| key.starts_with("filter.lfs."))
    {
        return Ok(Vec::new());
    }
    let is_a_file = |entry: &&IndexEntry| {
        root.join(&entry.path)
            .symlink_metadata()
            .is_ok_and(|file| file.is_file())
    };
    let entries = IndexEntry::list(git)?;
    let files: Vec<&IndexEntry> = entries.iter().filter(is_a_file).collect();
    let asked = path_list("", files.iter().map(|file| &file.path));
    let answers = Git::feed(
        git.fetching()
            .command(&["check-attr", "-z", "--stdin", "filter"]),
        &asked,
    )?;
    // Each answer is a path, the attribute's name and its value.
    let values = answers.split(|&byte| byte == 0).skip(2).step_by(3);
    let has_a_filter = |value: &[u8]| ![&b"unspecified"[..], b"unset", b"lfs"].contains(&value);
    let files: Vec<_> = files
        .into_iter()
        .zip(values)
        .filter(|(_, value)| has_a_filter(value))
        .collect();
    let mut changed = Vec::new();
    for batch in files.chunks(MOST_PATHS_IN_A_COMMAND) {
        let mut command = git.command(&["hash-object", "--no-filters", "--"]);
        command.args(batch.iter().map(|(file, _)| root.join(&file.path)));
        let ids = Git::feed(command, &[])?;
        let pairs = batch.iter().zip(ids.split(|&byte| byte == b'\n'));
        changed.extend(
            pairs
                .filter(|((file, _), id)| file.id.as_bytes() != *id)
                .map(|((file, _), _)| root.join(&file.path)),
        );
    }
    Ok(changed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::test_repository::TestRepository;

    fn state_of(repo: &TestRepository) -> HiddenState {
        HiddenState::read(&repo.open(), &OwnFiles::default()).unwrap()
    }

    #[test]
    fn ignored_files_are_listed_but_for_what_only_tools_make() {
        let repo = TestRepository::new(
            "printf '*.cfg\\ntarget/\\nlocal/\\nnode_modules\\n' >.gitignore; submodule sub; commit
            mkdir -p only target/debug/.fingerprint target/mine local node_modules/a env/lib
            touch package.json only/a.cfg own.cfg target/debug/app target/mine/a.rs local/a local/a.o node_modules/a/b sub/x
            touch env/pyvenv.cfg env/lib/a; echo '*' >env/.gitignore
            echo x >>.git/modules/sub/info/exclude; git worktree add -q local/tree",
        );
        let own = OwnFiles {
            paths: vec![repo.root.join("own.cfg")],
            ..OwnFiles::default()
        };
        let ignored = HiddenState::read(&repo.open(), &own).unwrap().ignored;
        assert_eq!(
            ignored.join(" "),
            "local/ local/a local/tree/ only/a.cfg sub/x target/mine/a.rs"
        );
        let is_cut_short = |most| {
            let state = HiddenState::read_at(&repo.open(), &repo.root, &own, most);
            state.unwrap().is_cut_short
        };
        assert_eq!([5, 6].map(is_cut_short), [true, false]);
    }

    #[test]
    fn a_new_file_shows_among_more_than_are_remembered_by_name() {
        let repo = TestRepository::new(
            "printf 'data/\\n*.gen\\n' >.gitignore; commit; mkdir -p data/deep; touch ../older
            seq 1100 | sed 's/$/.gen/' | xargs touch; (cd data/deep; seq 300 | xargs touch); sleep 0.1",
        );
        let stored = serde_json::to_string(&state_of(&repo).remembered()).unwrap();
        let at_start: HiddenFiles = serde_json::from_str(&stored).unwrap();
        assert_eq!(at_start.rest().unwrap().count, 402);

        repo.sh("echo more >>data/deep/1; chmod +x data/deep/1");
        assert_eq!(state_of(&repo).new_since(&at_start), NewlyHidden::default());
        repo.sh("rm data/deep/2; touch -t 200101010000 data/deep/new z.gen; mv ../older data");
        let new = state_of(&repo).new_since(&at_start);
        let has_birth_times = repo.root.metadata().unwrap().created().is_ok();
        let written = if has_birth_times { "" } else { "data/deep/1 " };
        assert_eq!(
            new.paths.join(" "),
            format!("{written}data/deep/new data/older z.gen")
        );
        assert!(!new.misses_some);

        let times_tell_nothing = PathsSummary::of(&[], SystemTime::now() + Duration::from_secs(60));
        let at_start = HiddenFiles::new([].iter(), Some(times_tell_nothing));
        assert!(state_of(&repo).new_since(&at_start).misses_some);
    }

    #[test]
    fn only_a_masked_file_that_differs_is_listed() {
        let repo = TestRepository::new(
            "for f in same edited skipped gone plain; do echo 1 >$f; done; submodule sub; commit
            git update-index --assume-unchanged same edited; git update-index --skip-worktree skipped gone
            git -C sub update-index --assume-unchanged file
            touch same; rm gone; for f in edited skipped plain sub/file; do echo 2 >$f; done",
        );
        let before = repo.state();
        let masked = HiddenState::read(&repo.open(), &OwnFiles::default())
            .unwrap()
            .masked;
        assert_eq!(masked, ["edited", "gone", "skipped", "sub/file"]);
        assert_eq!(repo.state(), before);
    }

    #[test]
    fn empty_folders_and_what_a_filter_hides_are_listed() {
        let repo = TestRepository::new(
            "for f in same edited plain; do echo 1 >$f; done; commit; mkdir -p empty/within new; touch new/a
            git config filter.old.clean 'git show HEAD:%f'; echo '[se]* filter=old' >.git/info/attributes
            echo 2 >edited; echo 2 >plain",
        );
        let state = HiddenState::read(&repo.open(), &OwnFiles::default()).unwrap();
        assert_eq!(state.ignored, ["empty/", "empty/within/"]);
        assert_eq!(state.filtered, ["edited"]);
    }

    #[test]
    fn what_a_sparse_checkout_leaves_out_is_not_masked() {
        let repo = TestRepository::new(
            "mkdir near far; touch near/a far/a far/b; commit; git sparse-checkout set near",
        );
        let state = HiddenState::read(&repo.open(), &OwnFiles::default()).unwrap();
        assert_eq!(state.sparse, ["far"]);
        assert_eq!(state.altered().count(), 1);
    }
}
