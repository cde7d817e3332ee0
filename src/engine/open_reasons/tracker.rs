//! Following the change that an earlier reason names into one tree, and into the default branch.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crate::host::file_versions::VersionReader;
use crate::host::git::{Git, is_object_id};
use crate::host::git_tree::{self, TreeEntry};
use crate::host::{ancestry, upstream};
use crate::model::audit::finding_print::{FilePrint, FileVersions, FindingPrint, presence_of};
use crate::model::audit::fingerprints::{ChangePresence, ChangeSighting};
use crate::model::audit::open::{EarlierReason, OpenReason};
use crate::model::audit::place::Place;
use crate::model::audit::verdict::{Reason, ReasonKind};
use crate::model::commit::CommitId;
use crate::model::error::Result;

/// Lines that have left their file are looked for in at most this many changed files.
const MAX_FILES_SEARCHED: usize = 2000;

/// The tree that is asked about, and where it was made.
#[derive(Clone)]
pub struct AskedTree {
    pub commit: CommitId,
    pub tree: String,
    pub issue: Option<String>,
    pub branch: Option<String>,
}

/// Git is only asked once there is a reason to follow.
pub struct Tracker {
    git: Git,
    pub asked: AskedTree,
    versions: VersionReader,
    default_branch: OnceCell<Option<String>>,
    /// By the two revisions.
    merge_bases: RefCell<HashMap<(String, String), Option<CommitId>>>,
    /// The files in which moved lines are looked for.
    changed_files: OnceCell<Vec<String>>,
}

/// An earlier reason whose change the tree has.
pub struct Followed {
    pub earlier: EarlierReason,
    /// None if a later release stored prints that this one cannot read.
    pub print: Option<FindingPrint>,
    /// The reason as it stands in the tree. Its quotes are not redacted yet.
    pub open: OpenReason,
}

impl Tracker {
    pub fn new(git: &Git, asked: AskedTree) -> Self {
        Self {
            git: git.clone(),
            asked,
            versions: VersionReader::new(git),
            default_branch: OnceCell::new(),
            merge_bases: RefCell::default(),
            changed_files: OnceCell::new(),
        }
    }

    /// Those of the `earlier` reasons that are open in the tree.
    pub fn still_open(&self, earlier: Vec<EarlierReason>) -> Result<Vec<Followed>> {
        let mut followed = Vec::new();
        for reason in earlier {
            if !reason.is_cleared_for(&self.asked.tree) {
                followed.extend(self.follow(reason)?);
            }
        }
        Ok(followed)
    }

    fn follow(&self, earlier: EarlierReason) -> Result<Option<Followed>> {
        let stored = earlier.reason.stored_place.as_ref();
        let Some(print) = stored.and_then(FindingPrint::of) else {
            let open = earlier.as_it_was_found();
            return Ok(self.is_the_same_work(&earlier).then_some(Followed {
                earlier,
                print: None,
                open,
            }));
        };
        let kind = earlier.reason.kind;
        let (path, sightings) = self.look_for(&print, kind)?;
        let presence = presence_of(&sightings);
        if presence == ChangePresence::Absent || self.has_been_merged(&print, kind, presence)? {
            return Ok(None);
        }
        if presence <= self.presence_without_the_work(&earlier, &print)?
            && !self.has_the_unmerged_work_of(&earlier)
        {
            return Ok(None);
        }
        let start = earlier.start.as_deref();
        let open = OpenReason {
            found_earlier: Some(earlier.found_at.clone()),
            ..self.described(&earlier.reason, &print, start, (path, &sightings))?
        };
        Ok(Some(Followed {
            earlier,
            print: Some(print),
            open,
        }))
    }

    /// The lines of a `reason` that was found in this very tree, by an audit that began at `start`.
    pub fn place_of(&self, reason: &Reason, start: Option<&str>) -> Result<Option<Place>> {
        let Some(print) = reason.stored_place.as_ref().and_then(FindingPrint::of) else {
            return Ok(None);
        };
        let sightings = self.sightings_in(&self.asked.commit, &print, reason.kind)?;
        let seen = (print.files[0].path.clone(), &sightings[..]);
        Ok(self.described(reason, &print, start, seen)?.reason.place)
    }

    /// The reason with the id, the place and the lines that it has in the tree.
    fn described(
        &self,
        reason: &Reason,
        print: &FindingPrint,
        start: Option<&str>,
        (path, sightings): (String, &[ChangeSighting]),
    ) -> Result<OpenReason> {
        let (file, sighting) = (&print.files[0], &sightings[0]);
        let mut before = Vec::new();
        for old in start.into_iter().chain(print.anchor.as_deref()) {
            if before.is_empty() {
                let old = self.versions.file(old, &file.path)?;
                before = file.change.removed_text(sighting, &old);
            }
        }
        let stored = reason.stored_place.clone().unwrap_or_default();
        let is_unchanged = presence_of(sightings) == ChangePresence::Unchanged;
        let id = if is_unchanged {
            stored.id
        } else {
            print.id(reason.kind, &stored.subject, sightings)
        };
        let moved_by = sighting.line.zip(print.first_line);
        let line = moved_by.map(|(now, then)| stored.line.saturating_add(now).saturating_sub(then));
        let mut reason = reason.clone();
        if path != stored.path {
            reason.detail += &format!("; it has since moved to {path}");
        }
        if !is_unchanged {
            reason.detail += "; those lines have since been edited";
        }
        let place = Place {
            path,
            line: line.unwrap_or(stored.line).max(1),
            subject: stored.subject,
            before,
            after: sighting.added_text.clone(),
        };
        Ok(OpenReason {
            id,
            reason: reason.at(place),
            accepted: None,
            found_earlier: None,
        })
    }

    /// The path that the first file's lines have in the tree, and what is seen of each file's change.
    fn look_for(
        &self,
        print: &FindingPrint,
        kind: ReasonKind,
    ) -> Result<(String, Vec<ChangeSighting>)> {
        let mut sightings = self.sightings_in(&self.asked.commit, print, kind)?;
        let mut path = print.files[0].path.clone();
        if sightings[0].presence < ChangePresence::Edited || !self.has_file(&path)? {
            let file = &print.files[0];
            if let Some(new_path) = self.new_home(file, print.anchor.as_deref())? {
                let moved = self.versions.file(&self.asked.commit, &new_path)?;
                sightings[0] = file.change.look_for(&moved, kind.is_about_added_text());
                path = new_path;
            }
        }
        Ok((path, sightings))
    }

    fn has_file(&self, path: &str) -> Result<bool> {
        Ok(self.versions.file(&self.asked.commit, path)?.exists())
    }

    pub fn sightings_in(
        &self,
        revision: &str,
        print: &FindingPrint,
        kind: ReasonKind,
    ) -> Result<Vec<ChangeSighting>> {
        let look_for = |file: &FilePrint| {
            let version = self.versions.file(revision, &file.path)?;
            Ok(file.change.look_for(&version, kind.is_about_added_text()))
        };
        print.files.iter().map(look_for).collect()
    }

    pub fn presence_in(
        &self,
        revision: Option<&str>,
        print: &FindingPrint,
        kind: ReasonKind,
    ) -> Result<ChangePresence> {
        let sightings = revision.map(|revision| self.sightings_in(revision, print, kind));
        Ok(presence_of(&sightings.transpose()?.unwrap_or_default()))
    }

    /// The file that the lines have moved to, with the rest of their file or by themselves.
    fn new_home(&self, file: &FilePrint, anchor: Option<&str>) -> Result<Option<String>> {
        let is_gone = !self.has_file(&file.path)?;
        if !is_gone && !file.change.can_be_recognised_elsewhere() {
            return Ok(None);
        }
        let mut likeliest: Option<(usize, &String)> = None;
        let others = self.changed_files(anchor).iter();
        for path in others
            .filter(|it| **it != file.path)
            .take(MAX_FILES_SEARCHED)
        {
            let version = self.versions.file(&self.asked.commit, path)?;
            if file.change.was_moved_into(&version) {
                return Ok(Some(path.clone()));
            }
            let likeness = file.change.likeness_of(&version).filter(|_| is_gone);
            likeliest = likeliest.max(likeness.map(|likeness| (likeness, path)));
        }
        Ok(likeliest.map(|(_, path)| path.clone()))
    }

    /// The files that the tree has changed since it left the remote's default branch, or else since the oldest reason.
    fn changed_files(&self, anchor: Option<&str>) -> &[String] {
        self.changed_files.get_or_init(|| {
            let base = self.remote_base();
            let changed = self.paths_changed_since(base.as_deref().or(anchor));
            changed.unwrap_or_else(|| self.all_paths())
        })
    }

    /// None if git lacks that commit.
    fn paths_changed_since(&self, commit: Option<&str>) -> Option<Vec<String>> {
        git_tree::changed_paths(&self.git, commit?, &self.asked.commit).ok()
    }

    fn all_paths(&self) -> Vec<String> {
        let entries = TreeEntry::list(&self.git, &self.asked.commit).unwrap_or_default();
        let paths = entries.iter().map(|it| it.path.to_string_lossy());
        paths.map(|path| path.into_owned()).collect()
    }

    /// The files about which an old reason may still be open: those that the tree has changed since the default branch,
    /// or all of them if there is no such branch.
    pub fn paths_of_interest(&self) -> Vec<String> {
        let base = self.base_of(&self.asked.commit);
        self.paths_changed_since(base.as_deref())
            .unwrap_or_else(|| self.all_paths())
    }

    /// Whether the change has reached the remote's default branch. The asked tree has it as far as `presence` says.
    pub fn has_been_merged(
        &self,
        print: &FindingPrint,
        kind: ReasonKind,
        presence: ChangePresence,
    ) -> Result<bool> {
        let Some(branch) = self.remote_branch() else {
            return Ok(false);
        };
        // After a squash merge the default branch has the change, but the tree need not descend from that commit.
        let at_its_tip = self.presence_in(Some(branch), print, kind)?;
        if at_its_tip == ChangePresence::Unchanged && at_its_tip > print.before_the_work {
            return Ok(true);
        }
        let at_the_base = self.presence_in(self.remote_base().as_deref(), print, kind)?;
        Ok(at_the_base > print.before_the_work && at_the_base >= presence)
    }

    /// How much of the change the tree would seem to have even if it had none of that work. A branch that is older than
    /// a test lacks it just as the work that removed it does.
    fn presence_without_the_work(
        &self,
        earlier: &EarlierReason,
        print: &FindingPrint,
    ) -> Result<ChangePresence> {
        let may_be_older = !self.is_the_same_work(earlier) && self.remote_branch().is_none();
        let anchor = print.anchor.as_deref().filter(|_| may_be_older);
        let fork = anchor.and_then(|anchor| self.merge_base(anchor, &self.asked.commit));
        let fork = fork.as_deref().filter(|fork| Some(*fork) != anchor);
        let at_the_fork = self.presence_in(fork, print, earlier.reason.kind)?;
        Ok(at_the_fork.max(print.before_the_work))
    }

    fn is_the_same_work(&self, earlier: &EarlierReason) -> bool {
        let asked = &self.asked;
        earlier.tree == asked.tree
            || asked.issue.as_ref() == Some(&earlier.found_at.issue)
                && asked.branch == earlier.branch
    }

    /// Whether the tree goes on from the work in which the reason was found, and the remote's default branch does not.
    fn has_the_unmerged_work_of(&self, earlier: &EarlierReason) -> bool {
        let is_merged = |branch| self.holds_the_work_of(branch, earlier);
        (self.is_the_same_work(earlier) || self.holds_the_work_of(&self.asked.commit, earlier))
            && !self.remote_branch().is_some_and(is_merged)
    }

    /// Whether `revision` descends from the reason's commit, or has another file just as that work left it.
    fn holds_the_work_of(&self, revision: &str, earlier: &EarlierReason) -> bool {
        let changed = |from: &str, to: &str| git_tree::changed_paths(&self.git, from, to).ok();
        let has_one_of_its_files = || {
            let work = changed(earlier.start.as_deref()?, &earlier.commit)?;
            let since = changed(&earlier.commit, revision)?;
            let own_path = earlier.reason.path_and_line().map(|(path, _)| path);
            let mut others = work.iter().filter(|path| Some(path.as_str()) != own_path);
            Some(others.any(|path| since.binary_search(path).is_err()))
        };
        is_object_id(&earlier.commit)
            && (ancestry::is_ancestor(&self.git, &earlier.commit, revision)
                || has_one_of_its_files().unwrap_or(false))
    }

    fn default_branch(&self) -> Option<&str> {
        let find = || upstream::default_branch(&self.git);
        self.default_branch.get_or_init(find).as_deref()
    }

    /// The default branch, unless only a local one is known. The usual names of those have no slash.
    fn remote_branch(&self) -> Option<&str> {
        self.default_branch().filter(|name| name.contains('/'))
    }

    /// Where `commit` left the default branch, be that a remote's or a local one.
    pub fn base_of(&self, commit: &str) -> Option<CommitId> {
        self.merge_base(self.default_branch()?, commit)
    }

    /// Where the tree left the remote's default branch.
    pub fn remote_base(&self) -> Option<CommitId> {
        self.merge_base(self.remote_branch()?, &self.asked.commit)
    }

    fn merge_base(&self, one: &str, other: &str) -> Option<CommitId> {
        let ask_git = || ancestry::merge_base(&self.git, one, other).ok().flatten();
        let mut known = self.merge_bases.borrow_mut();
        let entry = known.entry((one.to_owned(), other.to_owned()));
        entry.or_insert_with(ask_git).clone()
    }

    /// A file at `start` and in the tree.
    pub fn versions_of(&self, start: &str, path: &str) -> Result<FileVersions> {
        let end = self.versions.file(&self.asked.commit, path)?;
        Ok((self.versions.file(start, path)?, end))
    }
}
