//! The scratch checkout in which a recheck runs the gates.
//!
//! It is a repository of its own in a private temporary folder. It borrows the user's git objects, and has copies of
//! the user's ignored files. Only the copies of large folders are kept from one audit to the next.

mod dating;
mod files;
mod folder;
mod ignored;
mod kept;
#[cfg(test)]
mod kept_tests;
mod listing;
mod mirror;
mod prebuilt;
mod preparation;
mod relocation;
mod seals;
mod spelling;
#[cfg(test)]
mod tests;
mod text_files;
mod tracked;
mod variables;

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use self::dating::RecentContents;
use self::folder::ScratchFolder;
use self::ignored::IgnoredFiles;
use self::kept::KeptCopies;
use self::mirror::{Mirror, MirrorMemory};
use self::prebuilt::PrebuiltOutput;
use self::preparation::{CheckoutPreparation, CheckoutSite};
use self::tracked::SourceRepository;
use self::variables::GateVariables;
use super::filter_watch::FilterWatch;
use super::git::Git;
use super::index::IndexEntry;
use super::process::Variable;
use super::repository::Repository;
use super::{git_version, paths};
use crate::audit::change::Edit;
use crate::model::error::{Error, Result};
use crate::model::text::short_commit;

/// A compiler that has run out of room removes what it had half written, so a disk with less than this may be full.
const AMPLE_ROOM: u64 = 1 << 30;

/// Dropping it removes the checkout.
pub struct Scratch {
    folder: ScratchFolder,
    root: PathBuf,
    git: Git,
    worktree: PathBuf,
    common_dir: PathBuf,
    preparation: CheckoutPreparation,
    ignored: IgnoredFiles,
    /// From the worktree's root.
    also_ignored: Vec<PathBuf>,
    tracked: Vec<IndexEntry>,
    prebuilt: PrebuiltOutput,
    memory: MirrorMemory,
    recent_contents: RecentContents,
}

/// What an audit asks of its checkout.
#[derive(Default)]
pub struct ScratchNeeds<'a> {
    /// The commands of the gates.
    pub commands: Vec<&'a str>,
    /// Files that no commit holds and that are copied as the ignored ones are, by their absolute paths.
    pub also_ignored: BTreeSet<PathBuf>,
    /// It bounds the time of the user's git filters.
    pub filter_watch: FilterWatch,
    /// If set, the audit goes on from the copies of large folders that the last one left, and leaves them for the next.
    /// It is the folder of the store, which gets a note of where they are.
    pub keeps_large_copies_for: Option<&'a Path>,
}

/// Removes the checkouts of `repository` that a killed loopdb left behind, and gives their size in bytes.
pub fn remove_abandoned(repository: &Repository, dry_run: bool) -> Result<u64> {
    folder::remove_abandoned(repository, &GateVariables::of_this_process(), dry_run)
        .map_err(|cause| Error::input(format!("cannot remove a scratch checkout: {cause}")))
}

/// Removes the copies of large folders that audits of `repository` left for the next, and gives their size in bytes.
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
        // Without them the next audit only takes longer.
        let _ = self.leave_large_copies();
    }
}

impl Scratch {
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
        let outermost = repository
            .config_root()
            .filter(|primary| worktree.starts_with(primary))
            .unwrap_or(&worktree);
        // The folders keep their names, since some tools name the project after its folder.
        let mut root = folder.path().join("checkout");
        root.push(outermost.file_name().unwrap_or("root".as_ref()));
        root.extend(worktree.iter().skip(outermost.iter().count()));
        let tracked = IndexEntry::list(&repository.git)?;
        let site = CheckoutSite {
            worktree: &worktree,
            outermost,
            folder: folder.path(),
            root: &root,
            tracked: &tracked,
            variables,
            commands: &needs.commands,
        };
        let from_root = |path: &PathBuf| Some(path.strip_prefix(&worktree).ok()?.to_owned());
        let also_ignored = needs.also_ignored.iter().filter_map(from_root).collect();
        let preparation = CheckoutPreparation::make(&site).map_err(file_error)?;
        let mut memory = MirrorMemory::default();
        if let Some(store) = needs.keeps_large_copies_for {
            let (kept, seals) = KeptCopies::take(repository, &worktree, store, folder.path());
            (memory.kept, memory.seals) = (Some(kept), seals);
        }
        Ok(Self {
            preparation,
            ignored: IgnoredFiles::new(&root, &folder.path().join("ignored")),
            folder,
            root,
            git: repository.git.clone().watched_by(&needs.filter_watch),
            worktree,
            common_dir: repository.common_dir.clone(),
            also_ignored,
            tracked,
            prebuilt: PrebuiltOutput::default(),
            memory,
            recent_contents: RecentContents::default(),
        })
    }

    /// What stands for the worktree's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The variables to set, or with none to unset, for a gate in the checkout.
    pub fn environment(&self) -> Vec<Variable> {
        self.preparation.variables.clone().into_iter().collect()
    }

    /// A gate's command or path, with the checkout wherever it names the worktree by an absolute path.
    pub fn relocate(&self, text: &str) -> String {
        match self.preparation.relocation.text(text.as_bytes()) {
            Some(relocated) => String::from_utf8_lossy(&relocated).into_owned(),
            None => text.to_owned(),
        }
    }

    /// Makes the checkout hold `commit` with `edits`, and the user's ignored files but for those at or under `leave_out`.
    /// A link out of the repository at one of those paths is left out too.
    /// Of what a gate left there, only a self-updating build stays.
    pub fn check_out(
        &mut self,
        commit: &str,
        other: &str,
        edits: &[Edit],
        leave_out: &[String],
    ) -> Result<()> {
        self.fill(commit, other, edits, leave_out).map_err(|error| {
            // Half a copy must not be used again, and a full disk needs the room for the tick.
            let copies = self
                .preparation
                .outside
                .iter()
                .map(|(_, copy)| copy.as_path());
            for path in copies.chain([self.root.as_path(), self.ignored.shelf()]) {
                let _ = files::remove(path);
            }
            error.at(format!(
                "cannot check out {} in {}",
                short_commit(commit),
                self.folder.path().display()
            ))
        })
    }

    /// Removes the ignored files that seem to be compiled from an edited file, and that no gate has built again since
    /// the edit. Gives their paths.
    pub fn remove_prebuilt_output(&self) -> Vec<String> {
        self.prebuilt.remove_from(&self.root)
    }

    /// A gate that was red for lack of room says nothing of the source. `log` is the end of what it printed.
    pub fn check_for_a_full_disk(&self, log: &str) -> Result<()> {
        let complains = log.to_ascii_lowercase().contains("no space left on device");
        let least_room: u64 = if complains { AMPLE_ROOM } else { 64 << 10 };
        if !self.has_room_for(least_room).map_err(file_error)? {
            return Err(file_error(io::Error::other(
                "a gate ran out of disk space in the scratch checkout",
            )));
        }
        Ok(())
    }

    fn has_room_for(&self, bytes: u64) -> io::Result<bool> {
        let disk = rustix::fs::statvfs(self.folder.path())?;
        Ok(disk.f_blocks == 0 || disk.f_bavail.saturating_mul(disk.f_frsize) >= bytes)
    }

    fn leave_large_copies(&self) -> io::Result<()> {
        let Some(kept) = &self.memory.kept else {
            return Ok(());
        };
        if !self.has_room_for(AMPLE_ROOM)? {
            return Ok(());
        }
        self.ignored.take_out()?;
        // A gate may have put a link to the user's files where a folder was.
        let is_in_the_scratch_folder = |(_, copy): &&(PathBuf, PathBuf)| {
            let inside = copy.strip_prefix(self.folder.path());
            inside.is_ok_and(|inside| paths::has_real_folders(self.folder.path(), inside))
        };
        let outside = self.preparation.outside.iter();
        let outside = outside.filter(is_in_the_scratch_folder).cloned();
        let copies = self.ignored.on_the_shelf().chain(outside);
        kept.leave(copies, &self.memory.private_files, &self.memory.seals)
    }

    fn fill(
        &mut self,
        commit: &str,
        other: &str,
        edits: &[Edit],
        leave_out: &[String],
    ) -> Result<()> {
        let folder = self.folder.path();
        let has_run_a_gate = self.memory.is_used;
        let last_gate_ended = dating::now_in(folder).map_err(file_error)?;
        let removed = edits.iter().filter_map(|edit| {
            if let Edit::Remove(path) = edit {
                Some(path)
            } else {
                None
            }
        });
        let left_out = leave_out
            .iter()
            .chain(removed)
            .map(|path| self.worktree.join(path));
        let mut mirror = Mirror::new(
            self.preparation.relocation.clone(),
            &mut self.memory,
            left_out,
            &self.common_dir,
            folder,
        )
        .map_err(file_error)?;

        self.ignored
            .take_out()
            .and_then(|()| files::remove(&self.root))
            .map_err(file_error)?;
        let mut listed = ignored::list(&self.git, &self.worktree)?;
        listed.extend(self.also_ignored.iter().cloned());
        let is_absent = |path: &&PathBuf| self.worktree.join(path).symlink_metadata().is_err();
        listed.extend(self.preparation.kept.iter().filter(is_absent).cloned());
        self.ignored
            .refresh(&self.worktree, listed, &mut mirror)
            .map_err(file_error)?;
        refresh_other_folders(&self.preparation, folder, &mut mirror).map_err(file_error)?;
        let last_copy_made = dating::now_in(folder).map_err(file_error)?;
        let copies = mirror.plain_files.iter();
        let copies = copies.filter_map(|file| file.strip_prefix(&self.worktree).ok());
        self.prebuilt = PrebuiltOutput::among(copies, mirror.newest(), edits, &self.tracked);
        // Many build tools take a source file for unchanged unless it is newer than what was built from it.
        let beside_the_root = self.root.parent().and_then(|it| fs::read_dir(it).ok());
        let may_have_built_beside = beside_the_root.is_some_and(|mut it| it.next().is_some());
        let has_a_build = mirror.has_kept_a_build || has_run_a_gate && may_have_built_beside;
        let last_build = has_a_build.then_some(last_gate_ended);
        if let Some(newest) = mirror.newest().max(last_build) {
            dating::wait_for_a_later_second(folder, newest).map_err(file_error)?;
        }
        // From now on a gate's write to a copy gives it a later time of change, and so breaks its seal.
        dating::wait_until_after(folder, last_copy_made).map_err(file_error)?;
        let origin = SourceRepository {
            git: self.git.clone(),
            worktree: self.worktree.clone(),
        };
        let relocation = mirror.relocation;
        let check_out =
            || tracked::check_out(&origin, &self.root, commit, other, edits, &relocation);
        while self.recent_contents.add_and_find_a_double(check_out()?) {
            files::remove(&self.root)
                .and_then(|()| dating::wait_for_a_later_second(folder, dating::now_in(folder)?))
                .map_err(file_error)?;
        }
        for path in leave_out
            .iter()
            .map(Path::new)
            .filter(|path| paths::is_outward_link(&self.worktree, path))
        {
            if paths::has_real_folders(&self.root, path) && self.root.join(path).is_symlink() {
                files::remove(&self.root.join(path)).map_err(file_error)?;
            }
        }
        self.ignored.put_in().map_err(file_error)?;
        self.memory.is_used = true;
        Ok(())
    }
}

/// Renews the folders that the gates use outside the checkout, in the folder `scratch`.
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
