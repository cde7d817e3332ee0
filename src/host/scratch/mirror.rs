//! Making a copy of the user's files, or bringing one up to date, so that it leads nowhere into the worktree.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::kept::KeptCopies;
use super::listing::{FolderTotals, TreeListing};
use super::relocation::Relocation;
use super::seals::{self, FileStamp, Seal, Seals};
use super::{dating, files, text_files};
use crate::ecosystem::scratch::{ToolFolder, is_path_holder, is_stale_output};
use crate::host::paths::{self, is_real_folder};
use crate::host::tool_folders;
use crate::model::secret_files::is_a_secret_file;

/// What the mirrors of one audit know from one checkout to the next.
#[derive(Default)]
pub struct MirrorMemory {
    pub seals: Seals,
    /// None if this audit neither uses earlier copies nor leaves any.
    pub kept: Option<KeptCopies>,
    /// The originals that are named like files with secrets.
    pub private_files: BTreeSet<PathBuf>,
    /// Whether a gate has run on the copies.
    pub is_used: bool,
    /// The folders of dependencies, as they were when this audit first listed them.
    listings: HashMap<PathBuf, TreeListing>,
}

pub struct Mirror<'a> {
    pub relocation: Relocation,
    memory: &'a mut MirrorMemory,
    left_out: HashSet<PathBuf>,
    /// Where git keeps its records of linked worktrees.
    worktree_records: PathBuf,
    /// The first copy of each file that has several names, by the original's device and inode, and whether it is sealed.
    copies_of_linked_files: HashMap<(u64, u64), (PathBuf, bool)>,
    /// The originals of the folders of dependencies whose copies need no work.
    intact: HashMap<PathBuf, FolderTotals>,
    relocation_fingerprint: u64,
    /// The originals of the files that are not in a tool's folder.
    pub plain_files: Vec<PathBuf>,
    /// Whether a self-updating build was left as the last gate made it.
    pub has_kept_a_build: bool,
    /// No copy is dated later than this.
    latest_time: SystemTime,
    totals: FolderTotals,
}

impl<'a> Mirror<'a> {
    pub fn new(
        relocation: Relocation,
        memory: &'a mut MirrorMemory,
        left_out: impl Iterator<Item = PathBuf>,
        common_dir: &Path,
        scratch: &Path,
    ) -> io::Result<Self> {
        let left_out = left_out
            .chain([common_dir.into(), scratch.into()])
            .collect();
        Ok(Self {
            relocation,
            memory,
            left_out,
            worktree_records: common_dir.join("worktrees"),
            copies_of_linked_files: HashMap::new(),
            intact: HashMap::new(),
            relocation_fingerprint: 0,
            plain_files: Vec::new(),
            has_kept_a_build: false,
            latest_time: dating::end_of_the_second_before(dating::now_in(scratch)?),
            totals: FolderTotals::default(),
        })
    }

    /// The latest time that a copy has.
    pub fn newest(&self) -> Option<SystemTime> {
        self.totals.newest
    }

    /// Whether `path` has to stay out of the checkout, with all that is in it. `within` is the kind of the tool's
    /// folder that holds it, if one does.
    pub fn is_left_out(&self, path: &Path, within: Option<ToolFolder>) -> bool {
        if self.left_out.contains(path) {
            return true;
        }
        // Installed packages do not change, so what was compiled from them is right.
        if within == Some(ToolFolder::Dependencies) {
            return false;
        }
        is_stale_output(path) || (is_real_folder(path) && self.is_unfit_to_copy(path))
    }

    fn is_unfit_to_copy(&self, folder: &Path) -> bool {
        let has = |name: &str| folder.join(name).exists();
        // Opening the store's database, even to copy it, would drop this process's locks on it.
        let is_a_store = has("ledger.db") && has("lock");
        let git_dir = gix_discover::path::from_gitdir_file(&folder.join(".git"));
        let is_another_worktree = git_dir
            .is_ok_and(|git_dir| paths::resolve(&git_dir).starts_with(&self.worktree_records));
        is_a_store
            || is_another_worktree
            || tool_folders::kind_of(folder) == Some(ToolFolder::Immovable)
    }

    /// Makes `copy` what `original` is, except that a self-updating build in `copy` stays as a gate of this audit left
    /// it. A copy that an earlier audit kept is the starting point, if there is one.
    pub fn update_whole(
        &mut self,
        original: &Path,
        copy: &Path,
        within: Option<ToolFolder>,
    ) -> io::Result<()> {
        if let Some(kept) = &self.memory.kept {
            kept.hand_out(original, copy);
        }
        self.relocation_fingerprint = self.relocation.fingerprint();
        let before = std::mem::take(&mut self.totals);
        match self.untouched_file(original, copy) {
            Some(copied) => self.count(original, &copied, within)?,
            None => self.update(original, copy, within, true)?,
        }
        if let Some(kept) = &mut self.memory.kept {
            kept.weigh(original, self.totals);
        }
        self.totals.add(before);
        Ok(())
    }

    /// A file that is ignored by itself is moved between the shelf and the checkout, which breaks its seal. It is never
    /// kept beyond the audit, so its size and date are enough to tell that no gate has written to it.
    fn untouched_file(&self, original: &Path, copy: &Path) -> Option<Metadata> {
        let copied = copy.symlink_metadata().ok().filter(Metadata::is_file)?;
        let looks = |file: &Metadata| (file.mode(), file.len(), file.modified().ok());
        let is_alike = looks(&original.symlink_metadata().ok()?) == looks(&copied);
        (is_alike && !self.left_out.contains(original)).then_some(copied)
    }

    /// Finds the parts of a folder of dependencies that are still as they were copied.
    fn find_what_is_intact(&mut self, original: &Path, copy: &Path) {
        let circumstances = self.circumstances(Some(ToolFolder::Dependencies));
        let MirrorMemory {
            seals, listings, ..
        } = &mut *self.memory;
        let originals = listings
            .entry(original.to_owned())
            .or_insert_with(|| TreeListing::read(original));
        let copies = TreeListing::read(copy);
        let intact = originals.folders_intact_in(&copies, circumstances, seals);
        let by_whole_path = |(path, totals)| (original.join::<&Path>(path), totals);
        self.intact.clear();
        self.intact.extend(intact.into_iter().map(by_whole_path));
        for folder in self.left_out.iter().flat_map(|path| path.ancestors()) {
            self.intact.remove(folder);
        }
    }

    fn update(
        &mut self,
        original: &Path,
        copy: &Path,
        within: Option<ToolFolder>,
        is_the_top: bool,
    ) -> io::Result<()> {
        if self.is_left_out(original, within) {
            return files::remove(copy);
        }
        // What the gates of an earlier audit built is no part of this one.
        let keeps_builds = self.memory.is_used;
        if keeps_builds
            && within.is_none()
            && tool_folders::kind_of(copy) == Some(ToolFolder::SelfUpdating)
        {
            self.has_kept_a_build = true;
            return Ok(());
        }
        match original.symlink_metadata() {
            Ok(found) if found.is_dir() => self.update_folder(original, copy, within, is_the_top),
            Ok(found) if found.is_file() => self
                .update_file(original, &found, copy, within)
                .map_err(files::naming(original)),
            Ok(found) if found.is_symlink() => self
                .update_link(original, copy, within)
                .map_err(files::naming(original)),
            Err(_) if keeps_builds && tool_folders::holds_a_self_updating_build(copy) => {
                self.update_folder(original, copy, within, is_the_top)
            }
            // It is gone, or is a socket or the like.
            _ => files::remove(copy),
        }
    }

    fn update_folder(
        &mut self,
        original: &Path,
        copy: &Path,
        within: Option<ToolFolder>,
        is_the_top: bool,
    ) -> io::Result<()> {
        let is_usable =
            is_real_folder(copy) && rustix::fs::access(copy, rustix::fs::Access::WRITE_OK).is_ok();
        if !is_usable {
            files::remove(copy)?;
            fs::create_dir(copy).map_err(files::naming(copy))?;
        }
        let was_among_dependencies = !is_the_top && within == Some(ToolFolder::Dependencies);
        let within = match within {
            // A build may have downloaded the source of a dependency, which it cannot make again.
            Some(ToolFolder::Configured) if original.join(".git").exists() => {
                Some(ToolFolder::Dependencies)
            }
            Some(kind) => Some(kind),
            None => tool_folders::kind_of(original),
        };
        if is_usable && within == Some(ToolFolder::Dependencies) && !was_among_dependencies {
            self.find_what_is_intact(original, copy);
        }
        if let Some(totals) = self.intact.remove(original).filter(|_| is_usable) {
            self.totals.add(totals);
            return Ok(());
        }
        let mut names = HashSet::new();
        for folder in [original, copy] {
            match fs::read_dir(folder) {
                Ok(entries) => {
                    for entry in entries {
                        names.insert(entry?.file_name());
                    }
                }
                Err(cause) if is_out_of_reach(&cause) => {}
                Err(cause) => return Err(files::naming(folder)(cause)),
            }
        }
        names
            .iter()
            .try_for_each(|name| self.update(&original.join(name), &copy.join(name), within, false))
    }

    fn update_file(
        &mut self,
        original: &Path,
        found: &Metadata,
        copy: &Path,
        within: Option<ToolFolder>,
    ) -> io::Result<()> {
        let stamp = FileStamp::if_settled(found, SystemTime::now());
        let identity = (found.dev(), found.ino());
        let mut is_sealed = true;
        let mut copied = copy.symlink_metadata().ok();
        if !copied
            .as_ref()
            .is_some_and(|copied| self.is_sealed(stamp, copied, within))
        {
            files::remove(copy)?;
            if File::open(original).is_err_and(|cause| is_out_of_reach(&cause))
                || within == Some(ToolFolder::Configured) && text_files::is_binary(original)?
            {
                return Ok(());
            }
            is_sealed = match self.copies_of_linked_files.get(&identity) {
                Some((first, is_sealed)) if fs::hard_link(first, copy).is_ok() => *is_sealed,
                _ => self.copy_file(original, found, copy, within)?,
            };
            let made = copy.symlink_metadata()?;
            if let Some(stamp) = stamp.filter(|_| is_sealed) {
                let seal = Seal::new(self.circumstances(within), stamp, FileStamp::of(&made));
                self.memory.seals.add(seal);
            }
            copied = Some(made);
        }
        if let Some(copied) = copied {
            self.count(original, &copied, within)?;
        }
        if found.nlink() > 1 {
            self.copies_of_linked_files
                .insert(identity, (copy.into(), is_sealed));
        }
        Ok(())
    }

    /// Stands for all that decides what a copy holds, other than its original.
    fn circumstances(&self, within: Option<ToolFolder>) -> u64 {
        seals::hash_of((self.relocation_fingerprint, within.map(|kind| kind as u8)))
    }

    fn is_sealed(
        &mut self,
        original: Option<FileStamp>,
        copy: &Metadata,
        within: Option<ToolFolder>,
    ) -> bool {
        let seal =
            original.map(|it| Seal::new(self.circumstances(within), it, FileStamp::of(copy)));
        seal.is_some_and(|seal| self.memory.seals.confirm(seal))
    }

    /// Gives whether the copy would serve in another checkout too, which it does unless it names this one.
    fn copy_file(
        &self,
        original: &Path,
        found: &Metadata,
        copy: &Path,
        within: Option<ToolFolder>,
    ) -> io::Result<bool> {
        let relocated = self.relocated(original, within)?;
        match &relocated {
            Some(text) => fs::write(copy, text)?,
            None => files::copy(original, found, copy)?,
        }
        // Build tools compare the times of their outputs, so those are kept, unless they would outdate the source.
        File::open(copy)?.set_modified(found.modified()?.min(self.latest_time))?;
        fs::set_permissions(copy, found.permissions())?;
        Ok(relocated.is_none())
    }

    fn count(
        &mut self,
        original: &Path,
        copy: &Metadata,
        within: Option<ToolFolder>,
    ) -> io::Result<()> {
        self.totals
            .add(FolderTotals::of_a_file(copy.len(), copy.modified()?));
        if within.is_none() {
            self.plain_files.push(original.to_owned());
        }
        let is_of_a_package = within == Some(ToolFolder::Dependencies);
        if !is_of_a_package && is_a_secret_file(&original.to_string_lossy(), &[], |_| true) {
            self.memory.private_files.insert(original.to_owned());
        }
        Ok(())
    }

    /// The content with its paths relocated; none if it is to be copied as it is.
    fn relocated(&self, file: &Path, within: Option<ToolFolder>) -> io::Result<Option<Vec<u8>>> {
        let is_left_alone = match within {
            Some(ToolFolder::SelfUpdating) => true,
            Some(ToolFolder::Dependencies) => {
                self.relocation.has_an_ambiguous_path() && !is_path_holder(file)
            }
            _ => false,
        };
        if is_left_alone {
            return Ok(None);
        }
        text_files::relocated(file, &self.relocation)
    }

    fn update_link(
        &self,
        original: &Path,
        copy: &Path,
        within: Option<ToolFolder>,
    ) -> io::Result<()> {
        let target = paths::resolve_folder_of(&original.with_file_name(fs::read_link(original)?));
        files::remove(copy)?;
        if let Some(relocated) = self.relocation.link_target(&target) {
            return std::os::unix::fs::symlink(relocated, copy);
        }
        // Settings that are kept elsewhere may name the worktree too.
        if within.is_none()
            && target.is_file()
            && let Ok(Some(text)) = text_files::relocated(&target, &self.relocation)
        {
            fs::write(copy, text)?;
            return fs::set_permissions(copy, target.metadata()?.permissions());
        }
        std::os::unix::fs::symlink(target, copy)
    }
}

/// The user's gates cannot read such a file either.
fn is_out_of_reach(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
    )
}
