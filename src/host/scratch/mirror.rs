//! Making a copy of the user's ignored files, or bringing one up to date, so that it leads nowhere into the worktree.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::copier::{self, FileCopier, OriginalFile};
use super::kept::KeptCopies;
use super::listing::{FolderTotals, TreeListing};
use super::relocation::Relocation;
use super::seals::{self, CopyConditions, FileStamp, Seal, Seals};
use super::{dating, files, text_files};
use crate::ecosystem::scratch::{ToolFolder, is_path_holder, is_stale_output};
use crate::host::paths::{self, is_real_folder};
use crate::host::tool_folders;
use crate::model::secret_files::is_a_secret_file;

/// What one audit remembers of its copies from one checkout to the next.
#[derive(Default)]
pub struct MirrorMemory {
    pub seals: Seals,
    /// It is None if this audit neither uses the copies of an earlier one nor leaves any.
    pub kept: Option<KeptCopies>,
    /// The originals that are named like files with secrets.
    pub private_files: BTreeSet<PathBuf>,
    /// Whether a gate has run on the copies.
    pub is_used: bool,
    /// The user's folders of dependencies, as they were when this audit first listed them.
    listings: HashMap<PathBuf, TreeListing>,
    /// Its random keys keep the seals of links and relocated texts from fitting in any other audit.
    own_hasher: RandomState,
    copier: FileCopier,
}

impl MirrorMemory {
    /// Forgets all but the seals of plain copies, because a gate may have changed the worktree since.
    pub fn forget_the_worktree(&mut self) {
        self.listings.clear();
        self.own_hasher = RandomState::new();
    }
}

/// It is asked before each file is copied, with the bytes that the copy will take. An error ends the copying.
pub type BeforeACopy<'a> = &'a dyn Fn(u64) -> io::Result<()>;

/// One pass over the user's ignored files, which brings their copies up to date for one checkout.
///
/// Many methods take `within`, which is the kind of the tool's folder around the path, such as `node_modules`.
pub struct Mirror<'a> {
    pub relocation: Relocation,
    pub before_a_copy: BeforeACopy<'a>,
    memory: &'a mut MirrorMemory,
    /// The originals that must not be copied, by their absolute paths.
    left_out: HashSet<PathBuf>,
    /// Where git keeps its records of linked worktrees.
    worktree_records: PathBuf,
    /// The first copy of each file that has hard links, by the original's device and inode.
    copies_of_linked_files: HashMap<(u64, u64), (PathBuf, CopyContent)>,
    /// The folders of dependencies whose copies need no work, by the paths of their originals.
    intact: HashMap<PathBuf, FolderTotals>,
    relocation_fingerprint: u64,
    /// The originals of the copied files that are not in a tool's folder.
    pub plain_files: Vec<PathBuf>,
    /// The copies of self-updating builds that were left as the last gate made them.
    pub kept_builds: Vec<PathBuf>,
    /// No copy is dated later than this.
    latest_time: SystemTime,
    totals: FolderTotals,
}

#[derive(Clone, Copy)]
enum CopyContent {
    SameAsTheOriginal,
    /// The copy may name this checkout, so it cannot serve in another.
    ForThisCheckout,
}

impl<'a> Mirror<'a> {
    /// `common_dir` is the repository's git folder, and `scratch` is the scratch folder. Neither is ever copied.
    pub fn new(
        relocation: Relocation,
        memory: &'a mut MirrorMemory,
        mut left_out: HashSet<PathBuf>,
        common_dir: &Path,
        scratch: &Path,
    ) -> io::Result<Self> {
        left_out.extend([common_dir.into(), scratch.into()]);
        Ok(Self {
            relocation,
            before_a_copy: &|_| Ok(()),
            memory,
            left_out,
            worktree_records: common_dir.join("worktrees"),
            copies_of_linked_files: HashMap::new(),
            intact: HashMap::new(),
            relocation_fingerprint: 0,
            plain_files: Vec::new(),
            kept_builds: Vec::new(),
            latest_time: dating::end_of_the_second_before(dating::now_in(scratch)?),
            totals: FolderTotals::default(),
        })
    }

    /// The latest time that a copy has.
    pub fn newest(&self) -> Option<SystemTime> {
        self.totals.newest
    }

    /// Whether `path` has to stay out of the checkout, with all that is in it.
    pub fn is_left_out(&self, path: &Path, within: Option<ToolFolder>) -> bool {
        if self.left_out.contains(path) {
            return true;
        }
        // Installed packages do not change, so the caches that were compiled from them are still right.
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

    /// Makes `copy` equal to `original`, except that a self-updating build in `copy` stays as a gate of this audit left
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
            kept.note_size(original, self.totals);
        }
        self.totals.add(before);
        Ok(())
    }

    /// Returns the metadata of `copy` if it is a single file that no gate has written to.
    ///
    /// A file that is ignored by itself is moved between the shelf and the checkout, which breaks its seal. It is never
    /// kept beyond the audit, so its mode, size and date are enough to go by.
    fn untouched_file(&self, original: &Path, copy: &Path) -> Option<Metadata> {
        if !self.memory.is_used {
            return None;
        }
        let copied = copy.symlink_metadata().ok().filter(Metadata::is_file)?;
        let summary = |file: &Metadata| (file.mode(), file.len(), file.modified().ok());
        let is_alike = summary(&original.symlink_metadata().ok()?) == summary(&copied);
        (is_alike && !self.left_out.contains(original)).then_some(copied)
    }

    /// Finds the parts of a folder of dependencies that are still as they were copied.
    fn find_what_is_intact(&mut self, original: &Path, copy: &Path) {
        let conditions = self.conditions(Some(ToolFolder::Dependencies));
        let MirrorMemory {
            seals, listings, ..
        } = &mut *self.memory;
        let originals = listings
            .entry(original.to_owned())
            .or_insert_with(|| TreeListing::read(original));
        let copies = TreeListing::read(copy);
        let intact = originals.folders_intact_in(&copies, conditions, seals);
        let by_whole_path = |(path, totals)| (original.join::<&Path>(path), totals);
        self.intact.clear();
        self.intact.extend(intact.into_iter().map(by_whole_path));
        // A folder that holds something to leave out needs work after all.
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
            self.kept_builds.push(copy.to_owned());
            return Ok(());
        }
        match original.symlink_metadata() {
            Ok(found) if found.is_dir() => self.update_folder(original, copy, within, is_the_top),
            Ok(found) if found.is_file() => self
                .update_file(original, &found, copy, within)
                .map_err(files::naming(original)),
            Ok(found) if found.is_symlink() => self
                .update_link(original, &found, copy, within)
                .map_err(files::naming(original)),
            // The worktree has no such build, but a gate has made one in the checkout.
            Err(_) if keeps_builds && tool_folders::holds_a_self_updating_build(copy) => {
                self.update_folder(original, copy, within, is_the_top)
            }
            // The original is gone, or is a socket or the like.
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
        let (copied, content) = match copy.symlink_metadata() {
            // Which kind of seal fits is not known, so a new hard link to this copy gets the more cautious one.
            Ok(copied) if self.is_sealed(stamp, &copied, within) => {
                (copied, CopyContent::ForThisCheckout)
            }
            outdated => {
                if outdated.is_ok() {
                    files::remove(copy)?;
                }
                let Some((copied, content)) = self.make_copy(original, found, copy, within)? else {
                    return Ok(());
                };
                self.seal(stamp, &copied, content, within);
                (copied, content)
            }
        };
        if found.nlink() > 1 {
            self.copies_of_linked_files
                .insert((found.dev(), found.ino()), (copy.into(), content));
        }
        self.count(original, &copied, within)
    }

    fn conditions(&self, within: Option<ToolFolder>) -> CopyConditions {
        let in_any_checkout =
            seals::hash_of((self.relocation_fingerprint, within.map(|kind| kind as u8)));
        CopyConditions {
            in_any_checkout,
            in_this_checkout: self.memory.own_hasher.hash_one(in_any_checkout),
        }
    }

    /// An original that changed a moment ago has no stamp, and then its copy gets no seal.
    fn seal(
        &mut self,
        original: Option<FileStamp>,
        copy: &Metadata,
        content: CopyContent,
        within: Option<ToolFolder>,
    ) {
        let conditions = match content {
            CopyContent::SameAsTheOriginal => self.conditions(within).in_any_checkout,
            CopyContent::ForThisCheckout => self.conditions(within).in_this_checkout,
        };
        if let Some(original) = original {
            let seal = Seal::new(conditions, original, FileStamp::of(copy));
            self.memory.seals.add(seal);
        }
    }

    fn is_sealed(
        &mut self,
        original: Option<FileStamp>,
        copy: &Metadata,
        within: Option<ToolFolder>,
    ) -> bool {
        let (conditions, seals) = (self.conditions(within), &mut self.memory.seals);
        original.is_some_and(|original| seals.confirm(conditions, original, FileStamp::of(copy)))
    }

    /// Makes the new file `copy`, and returns its metadata. Returns None for a file that the checkout does not get.
    fn make_copy(
        &mut self,
        original: &Path,
        found: &Metadata,
        copy: &Path,
        within: Option<ToolFolder>,
    ) -> io::Result<Option<(Metadata, CopyContent)>> {
        let file = match File::open(original) {
            Err(cause) if is_out_of_reach(&cause) => return Ok(None),
            opened => opened?,
        };
        if within == Some(ToolFolder::Configured) && text_files::is_binary(original)? {
            return Ok(None);
        }
        let linked = self.copies_of_linked_files.get(&(found.dev(), found.ino()));
        if let Some((first_copy, content)) = linked
            && fs::hard_link(first_copy, copy).is_ok()
        {
            return Ok(Some((copy.symlink_metadata()?, *content)));
        }
        (self.before_a_copy)(files::space_taken_by(found))?;

        let text = if self.may_be_relocated(original, within) {
            text_files::read_if_text(&file, found.len())?
        } else {
            None
        };
        let text = text.as_deref();
        let relocated = text.and_then(|text| text_files::relocated_content(text, &self.relocation));
        let (made, content) = if let Some(relocated) = relocated {
            let made = copier::write_new(copy, &relocated)?;
            (made, CopyContent::ForThisCheckout)
        } else {
            let original = OriginalFile {
                path: original,
                file,
                metadata: found,
            };
            let made = self.memory.copier.copy(&original, text, copy)?;
            (made, CopyContent::SameAsTheOriginal)
        };
        // Build tools compare the times of their outputs, so those are kept, unless they would outdate the source.
        made.set_modified(found.modified()?.min(self.latest_time))?;
        made.set_permissions(found.permissions())?;
        Ok(Some((made.metadata()?, content)))
    }

    /// Adds a file that now has a copy to the totals, and to the lists that it belongs in.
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

    /// Whether `file` is searched for paths into the worktree.
    fn may_be_relocated(&self, file: &Path, within: Option<ToolFolder>) -> bool {
        match within {
            Some(ToolFolder::SelfUpdating) => false,
            Some(ToolFolder::Dependencies) => {
                !self.relocation.has_an_ambiguous_path() || is_path_holder(file)
            }
            _ => true,
        }
    }

    fn update_link(
        &mut self,
        original: &Path,
        found: &Metadata,
        copy: &Path,
        within: Option<ToolFolder>,
    ) -> io::Result<()> {
        let stamp = FileStamp::if_settled(found, SystemTime::now());
        let copied = copy.symlink_metadata();
        if !copied.is_ok_and(|copied| copied.is_symlink() && self.is_sealed(stamp, &copied, within))
        {
            self.copy_link(original, copy, within)?;
            let copied = copy.symlink_metadata()?;
            self.seal(stamp, &copied, CopyContent::ForThisCheckout, within);
        }
        Ok(())
    }

    fn copy_link(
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
        // A link may lead to a settings file elsewhere that names the worktree. The checkout then gets a relocated copy.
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

/// Whether a file is gone or unreadable. The user's gates cannot read such a file either, so it is passed over.
fn is_out_of_reach(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
    )
}
