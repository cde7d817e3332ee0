//! The scratch checkout, in which an audit runs the gates on other contents than the worktree's.
//!
//! It is a repository of its own in a private temporary folder. It borrows the user's git objects, and has copies of
//! the user's ignored files. Each call of [`Scratch::check_out`] takes these steps:
//!
//! 1. [`ignored`] moves the copies of the ignored files out of the way, and [`mirror`] brings them up to date.
//! 2. [`dating`] makes sure that the source will be newer than any build output.
//! 3. [`tracked`] checks the commit out. [`reuse`] spares it the files that the last checkout had too.
//! 4. The copies are moved back in.
//!
//! All along, [`relocation`] rewrites paths into the worktree so that they lead to the checkout. At the end the whole
//! folder is removed, except that [`kept`] may leave the copies of large folders for the next audit.

mod copier;
mod dating;
mod edits;
mod files;
mod folder;
mod ignored;
mod inner_repository;
mod kept;
#[cfg(test)]
mod kept_tests;
mod listing;
mod mirror;
mod parallel;
mod prebuilt;
mod preparation;
mod relocation;
mod reuse;
#[cfg(test)]
mod reuse_tests;
mod seals;
mod spelling;
#[cfg(test)]
mod tests;
mod text_files;
mod tracked;
mod variables;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use self::dating::RecentContents;
use self::folder::ScratchFolder;
use self::ignored::IgnoredFiles;
use self::kept::KeptCopies;
use self::mirror::{BeforeACopy, Mirror, MirrorMemory};
use self::prebuilt::PrebuiltOutput;
use self::preparation::{CheckoutPreparation, CheckoutSite};
use self::relocation::Relocation;
use self::tracked::{EditedCommit, SourceRepository, TrackedFiles};
use self::variables::GateVariables;
use super::filter_watch::FilterWatch;
use super::index::IndexEntry;
use super::process::Variable;
use super::repository::Repository;
use super::{git_version, paths};
use crate::audit::change::Edit;
use crate::model::error::{Error, Result};
use crate::model::text::short_commit;

/// A disk with less free space than this may be as good as full. A compiler that runs out of space removes what it had
/// half written, so some space is free again afterwards.
const AMPLE_ROOM: u64 = 1 << 30;

/// A scratch checkout. Dropping it removes the checkout from the disk.
pub struct Scratch {
    folder: ScratchFolder,
    /// The folder that stands for the worktree's root.
    root: PathBuf,
    source: SourceRepository,
    /// The user's git folder.
    common_dir: PathBuf,
    preparation: CheckoutPreparation,
    /// The user's index.
    index: Vec<IndexEntry>,
    /// The paths of the worktree that get copies, from its root. git is asked for them once, at the first checkout.
    paths_to_copy: Option<Vec<PathBuf>>,
    /// [`ScratchNeeds::also_ignored`], as paths from the worktree's root.
    also_ignored: Vec<PathBuf>,
    ignored: IgnoredFiles,
    /// It is None until the first checkout.
    tracked: Option<TrackedFiles>,
    prebuilt: PrebuiltOutput,
    memory: MirrorMemory,
    recent_contents: RecentContents,
}

/// What an audit asks of its checkout.
#[derive(Clone, Default)]
pub struct ScratchNeeds {
    /// The commands of the gates.
    pub commands: Vec<String>,
    /// Files that no commit holds and that are copied as the ignored ones are, by their absolute paths.
    pub also_ignored: BTreeSet<PathBuf>,
    /// It limits how long the user's git filters may take.
    pub filter_watch: FilterWatch,
    /// If this is set, the audit starts from the copies of large folders that the last one left, and leaves them for
    /// the next. It is the folder of the store, which gets a note of where they are.
    pub keeps_large_copies_for: Option<PathBuf>,
}

/// A scratch folder whose copies were made while the gates were still running in the worktree.
pub struct EarlyScratch(Scratch);

/// What bringing the copies up to date has shown.
struct RenewedCopies {
    /// It knows of the copies that were made in place of links, too.
    relocation: Relocation,
    /// The originals of the copied files that are not in a tool's folder.
    plain_files: Vec<PathBuf>,
    /// The self-updating builds that were left as the last gate made them.
    kept_builds: Vec<PathBuf>,
    /// The latest date that a copy has.
    newest: Option<SystemTime>,
}

/// Removes the checkouts of `repository` that a killed loopdb left behind, and returns their size in bytes.
pub fn remove_abandoned(repository: &Repository, dry_run: bool) -> Result<u64> {
    folder::remove_abandoned(repository, &GateVariables::of_this_process(), dry_run)
        .map_err(|cause| Error::input(format!("cannot remove a scratch checkout: {cause}")))
}

/// Removes the copies of large folders that audits of `repository` left for the next, and returns their size in bytes.
pub fn remove_kept_copies(repository: &Repository, store: &Path, dry_run: bool) -> Result<u64> {
    kept::remove_all(
        repository,
        store,
        &GateVariables::of_this_process(),
        dry_run,
    )
    .map_err(|cause| Error::input(format!("cannot remove a kept copy: {cause}")))
}

/// Tells a new store where the audit of its first tick has left copies, so that `prune` finds them.
pub fn note_kept_copies(repository: &Repository, store: &Path) {
    kept::note_in_a_new_store(repository, store, &GateVariables::of_this_process());
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // If this fails, the next audit only takes longer.
        let _ = self.leave_large_copies();
    }
}

impl EarlyScratch {
    /// Makes a scratch folder, and copies the ignored files into it. It gives up as soon as `is_unwanted` says so, or
    /// if a copy would leave the disk nearly full, since that could make a gate in the worktree fail.
    pub fn copy_ahead(
        repository: &Repository,
        needs: &ScratchNeeds,
        is_unwanted: &dyn Fn() -> bool,
    ) -> Result<Self> {
        Self::copy_into(Scratch::open(repository, needs)?, is_unwanted)
    }

    fn copy_into(mut scratch: Scratch, is_unwanted: &dyn Fn() -> bool) -> Result<Self> {
        let folder = scratch.folder.path().to_owned();
        let before_a_copy = |bytes: u64| {
            if is_unwanted() || !files::has_room_for(AMPLE_ROOM + bytes, &folder)? {
                return Err(io::Error::other("copying ahead was given up"));
            }
            Ok(())
        };
        scratch.renew_copies(HashSet::new(), &before_a_copy)?;
        Ok(Self(scratch))
    }

    /// Call this once the gates have ended. They may have changed anything in the worktree, so all is looked at again,
    /// and the first checkout compares each copy with its original.
    pub fn finish(self, repository: &Repository, needs: &ScratchNeeds) -> Result<Scratch> {
        self.finish_with(repository, needs, &GateVariables::of_this_process())
            .map_err(|error| error.at("cannot make a scratch checkout"))
    }

    fn finish_with(
        self,
        repository: &Repository,
        needs: &ScratchNeeds,
        variables: &GateVariables,
    ) -> Result<Scratch> {
        let mut scratch = self.0;
        scratch.index = IndexEntry::list(&repository.git)?;
        let (worktree, folder) = (&scratch.source.worktree, scratch.folder.path());
        let site = CheckoutSite::new(repository, worktree, folder, &scratch.index, variables);
        scratch.preparation =
            CheckoutPreparation::make(&site, &needs.commands).map_err(file_error)?;
        scratch.source.git = repository.git.clone().watched_by(&needs.filter_watch);
        scratch.paths_to_copy = None;
        scratch.memory.forget_the_worktree();
        Ok(scratch)
    }
}

impl Scratch {
    /// Makes the scratch folder. Nothing is checked out in it yet.
    pub fn open(repository: &Repository, needs: &ScratchNeeds) -> Result<Self> {
        git_version::require_supported()?;
        Self::open_with(repository, needs, &GateVariables::of_this_process())
            .map_err(|error| error.at("cannot make a scratch checkout"))
    }

    fn open_with(
        repository: &Repository,
        needs: &ScratchNeeds,
        variables: &GateVariables,
    ) -> Result<Self> {
        let worktree = repository
            .worktree
            .clone()
            .ok_or_else(|| Error::input("the repository has no worktree"))?;
        let folder = ScratchFolder::create(repository, variables).map_err(file_error)?;
        let index = IndexEntry::list(&repository.git)?;
        let site = CheckoutSite::new(repository, &worktree, folder.path(), &index, variables);
        let preparation = CheckoutPreparation::make(&site, &needs.commands).map_err(file_error)?;
        let root = site.root;
        let from_root = |path: &PathBuf| Some(path.strip_prefix(&worktree).ok()?.to_owned());
        let also_ignored = needs.also_ignored.iter().filter_map(from_root).collect();
        let mut memory = MirrorMemory::default();
        if let Some(store) = &needs.keeps_large_copies_for {
            let (kept, seals) = KeptCopies::take(repository, &worktree, store, folder.path());
            (memory.kept, memory.seals) = (Some(kept), seals);
        }
        let git = repository.git.clone().watched_by(&needs.filter_watch);
        Ok(Self {
            ignored: IgnoredFiles::new(&root, &folder.path().join("ignored")),
            folder,
            root,
            source: SourceRepository { git, worktree },
            common_dir: repository.common_dir.clone(),
            preparation,
            index,
            paths_to_copy: None,
            also_ignored,
            tracked: None,
            prebuilt: PrebuiltOutput::default(),
            memory,
            recent_contents: RecentContents::default(),
        })
    }

    /// The folder that stands for the worktree's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The variables to set for a gate in the checkout. One that has no value is to be unset.
    pub fn environment(&self) -> Vec<Variable> {
        self.preparation.variables.clone().into_iter().collect()
    }

    /// Returns a gate's command, with the checkout's path wherever it has the worktree's.
    pub fn relocate(&self, text: &str) -> String {
        match self.preparation.relocation.text(text.as_bytes()) {
            Some(relocated) => String::from_utf8_lossy(&relocated).into_owned(),
            None => text.to_owned(),
        }
    }

    /// Makes the checkout hold `commit` with `edits`, which may take files from the commit `other`.
    ///
    /// It also gets the user's ignored files, except those at or under the paths in `leave_out`. A tracked link out of
    /// the repository is left out too if it has one of those paths. Whatever an earlier gate left in the checkout is
    /// removed, except for a self-updating build.
    pub fn check_out(
        &mut self,
        commit: &str,
        other: &str,
        edits: &[Edit],
        leave_out: &[String],
    ) -> Result<()> {
        let wanted = EditedCommit {
            commit,
            other,
            edits,
        };
        self.fill(wanted, leave_out).map_err(|error| {
            self.remove_contents();
            error.at(format!(
                "cannot check out {} in {}",
                short_commit(commit),
                self.folder.path().display()
            ))
        })
    }

    /// Removes the ignored files that seem to be compiled from an edited file, and that no gate has built again since
    /// the edit. Returns their paths.
    pub fn remove_prebuilt_output(&self) -> Vec<String> {
        self.prebuilt.remove_from(&self.root)
    }

    /// Fails if a gate seems to have run out of disk space, since its result then says nothing of the source. `log` is
    /// the end of what the gate printed.
    pub fn check_for_a_full_disk(&self, log: &str) -> Result<()> {
        let complains = log.to_ascii_lowercase().contains("no space left on device");
        let least_room: u64 = if complains { AMPLE_ROOM } else { 64 << 10 };
        if !files::has_room_for(least_room, self.folder.path()).map_err(file_error)? {
            return Err(file_error(io::Error::other(
                "a gate ran out of disk space in the scratch checkout",
            )));
        }
        Ok(())
    }

    fn fill(&mut self, wanted: EditedCommit, leave_out: &[String]) -> Result<()> {
        let worktree = self.source.worktree.clone();
        // An ignored copy must not take the place of a file that an edit removes.
        let removals = wanted.edits.iter();
        let removals = removals.filter(|edit| matches!(edit, Edit::Remove(_)));
        let mut left_out: HashSet<PathBuf> = removals.map(|it| worktree.join(it.path())).collect();
        left_out.extend(leave_out.iter().map(|path| worktree.join(path)));

        let copies = self.renew_copies(left_out, &|_| Ok(()))?;
        let plain_files = copies.plain_files.iter();
        let plain_files = plain_files.filter_map(|file| file.strip_prefix(&worktree).ok());
        self.prebuilt =
            PrebuiltOutput::among(plain_files, copies.newest, wanted.edits, &self.index);
        self.wait_until_newer_than_all_output(&copies)
            .map_err(file_error)?;
        self.check_out_tracked_files(wanted, &copies.relocation)?;
        self.remove_outward_links(leave_out).map_err(file_error)?;
        self.ignored.put_in().map_err(file_error)?;
        self.memory.is_used = true;

        // Once the clock has moved on, a gate's write to any file gives it a later ctime, which shows the change.
        let folder = self.folder.path();
        dating::now_in(folder)
            .and_then(|now| dating::wait_until_after(folder, now))
            .map_err(file_error)
    }

    /// Brings all copies of the user's files up to date. Those that belong in the checkout are left on the shelf.
    fn renew_copies(
        &mut self,
        left_out: HashSet<PathBuf>,
        before_a_copy: BeforeACopy,
    ) -> Result<RenewedCopies> {
        if self.paths_to_copy.is_none() {
            self.paths_to_copy = Some(self.list_paths_to_copy()?);
        }
        let paths = self.paths_to_copy.as_deref().unwrap_or_default();
        let folder = self.folder.path();
        let mut mirror = Mirror::new(
            self.preparation.relocation.clone(),
            &mut self.memory,
            left_out,
            &self.common_dir,
            folder,
        )
        .map_err(file_error)?;
        mirror.before_a_copy = before_a_copy;
        self.ignored.take_out().map_err(file_error)?;
        self.ignored
            .refresh(&self.source.worktree, paths, &mut mirror)
            .map_err(file_error)?;
        refresh_other_folders(&self.preparation, folder, &mut mirror).map_err(file_error)?;
        Ok(RenewedCopies {
            newest: mirror.newest(),
            relocation: mirror.relocation,
            plain_files: mirror.plain_files,
            kept_builds: mirror.kept_builds,
        })
    }

    fn list_paths_to_copy(&self) -> Result<Vec<PathBuf>> {
        let SourceRepository { git, worktree } = &self.source;
        let mut paths = ignored::list(git, worktree)?;
        paths.extend(self.also_ignored.iter().cloned());
        let is_absent = |path: &&PathBuf| worktree.join(path).symlink_metadata().is_err();
        let future_builds = self.preparation.future_builds.iter().filter(is_absent);
        paths.extend(future_builds.cloned());
        Ok(paths)
    }

    /// Many build tools take a source file for unchanged unless it is newer than what was built from it. So this waits,
    /// if it has to, until a new file is of a later second than every copy and all that the gates have built.
    fn wait_until_newer_than_all_output(&self, copies: &RenewedCopies) -> io::Result<()> {
        let mut builds = copies.kept_builds.clone();
        if self.memory.is_used {
            // A gate may have built beside the checkout, as in `../build`.
            let beside = self.root.parent().and_then(|it| fs::read_dir(it).ok());
            let beside = beside.into_iter().flatten().flatten().map(|it| it.path());
            builds.extend(beside.filter(|path| *path != self.root));
        }
        let folder = self.folder.path();
        let now = dating::now_in(folder)?;
        let last_writes = builds.iter().filter_map(|it| dating::last_write_under(it));
        // A gate may have dated a file in the future, which cannot be waited for.
        let last_build = last_writes.max().map(|time| time.min(now));
        match copies.newest.max(last_build) {
            Some(newest) => dating::wait_for_a_later_second(folder, newest),
            None => Ok(()),
        }
    }

    /// If a changed file would look like its last version to a cache, all is checked out again in the next second.
    fn check_out_tracked_files(
        &mut self,
        wanted: EditedCommit,
        relocation: &Relocation,
    ) -> Result<()> {
        let tracked = match &mut self.tracked {
            Some(tracked) => tracked,
            none => none.insert(TrackedFiles::new(self.source.clone(), &self.root)?),
        };
        let folder = self.folder.path();
        loop {
            let written = tracked.check_out(wanted, relocation)?;
            if !self.recent_contents.add_and_find_a_lookalike(written) {
                return Ok(());
            }
            dating::now_in(folder)
                .and_then(|now| dating::wait_for_a_later_second(folder, now))
                .map_err(file_error)?;
        }
    }

    /// Removes the links among `paths` that lead out of the repository, so that no clone would have their targets.
    fn remove_outward_links(&self, paths: &[String]) -> io::Result<()> {
        for path in paths.iter().map(Path::new) {
            let link = self.root.join(path);
            if paths::is_outward_link(&self.source.worktree, path)
                && paths::has_real_folders(&self.root, path)
                && link.is_symlink()
            {
                files::remove(&link)?;
            }
        }
        Ok(())
    }

    /// This follows a failed checkout. Half a copy must not be used again, and a full disk needs room for the tick.
    fn remove_contents(&self) {
        let outside = self.preparation.outside.iter();
        let outside = outside.map(|(_, copy)| copy.as_path());
        for path in outside.chain([self.root.as_path(), self.ignored.shelf()]) {
            let _ = files::remove(path);
        }
    }

    fn leave_large_copies(&mut self) -> io::Result<()> {
        let Some(kept) = &self.memory.kept else {
            return Ok(());
        };
        let folder = self.folder.path();
        if !files::has_room_for(AMPLE_ROOM, folder)? {
            return Ok(());
        }
        self.ignored.take_out()?;
        // A gate may have put a link to the user's files where a folder was.
        let is_in_the_scratch_folder = |(_, copy): &&(PathBuf, PathBuf)| {
            let inside = copy.strip_prefix(folder);
            inside.is_ok_and(|inside| paths::has_real_folders(folder, inside))
        };
        let outside = self.preparation.outside.iter();
        let outside = outside.filter(is_in_the_scratch_folder).cloned();
        let copies = self.ignored.on_the_shelf().chain(outside);
        kept.leave(copies, &self.memory.private_files, &self.memory.seals)
    }
}

/// Renews the folders that the gates use outside the checkout. They all lie in the folder `scratch`.
fn refresh_other_folders(
    preparation: &CheckoutPreparation,
    scratch: &Path,
    mirror: &mut Mirror,
) -> io::Result<()> {
    for (original, copy) in &preparation.outside {
        // A gate may have put a link to the user's files where a folder was.
        let inside = copy.strip_prefix(scratch).unwrap_or(copy);
        let folders_above: Vec<&Path> = inside.ancestors().skip(1).collect();
        for folder in folders_above.iter().rev().skip(1) {
            let folder = scratch.join(folder);
            if !paths::is_real_folder(&folder) {
                files::remove(&folder)?;
                fs::create_dir(&folder)?;
            }
        }
        mirror.update_whole(original, copy, None)?;
    }
    for folder in &preparation.emptied {
        files::remove(folder)?;
        fs::create_dir(folder)?;
    }
    Ok(())
}

fn file_error(cause: io::Error) -> Error {
    // The advice is in the message, since this becomes a verdict's reason, which shows no hints.
    Error::input(format!(
        "{cause}; TMPDIR says where scratch checkouts are made"
    ))
}
