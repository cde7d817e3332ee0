//! Deciding whether an earlier reason is still open in one tree.
//!
//! A reason keeps hashes of the lines that it is about. They are looked for in the tree, and in the
//! remote's default branch, since a change that has reached that branch is no longer in question.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crate::host::file_versions::VersionReader;
use crate::host::git::{Git, is_object_id};
use crate::host::git_tree::{self, TreeEntry};
use crate::host::{ancestry, upstream};
use crate::model::audit::finding_print::{FilePrint, FileVersions, FindingPrint, presence_of};
use crate::model::audit::fingerprints::{ChangePresence, ChangeSighting};
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::findings::open::{EarlierReason, OpenReason};
use crate::model::findings::place::Place;
use crate::model::findings::verdict::{Reason, ReasonKind};

/// The tree that is asked about, with the issue and the branch that it belongs to.
#[derive(Clone)]
pub struct AskedTree {
    pub commit: CommitId,
    pub tree: String,
    pub issue: Option<String>,
    pub branch: Option<String>,
}

/// Follows earlier reasons into one tree. It starts no git process until there is a reason to
/// follow.
pub struct ReasonTracker {
    pub(super) git: Git,
    pub asked: AskedTree,
    pub(super) versions: VersionReader,
    default_branch: OnceCell<Option<String>>,
    /// The answers of `git merge-base` so far, by the pair of revisions.
    merge_bases: RefCell<HashMap<(String, String), Option<CommitId>>>,
    /// The files in which moved lines are looked for.
    changed_files: OnceCell<Vec<String>>,
}

/// An earlier reason that is still open in the tree.
pub struct FollowedReason {
    pub earlier: EarlierReason,
    /// The hashes of its lines. None if a later release stored them in a form that this one cannot
    /// read.
    pub print: Option<FindingPrint>,
    /// The reason with the place and the lines that it has now. The lines are not redacted yet.
    pub open: OpenReason,
}

impl ReasonTracker {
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

    /// Keeps those of the `earlier` reasons that are open in the tree.
    pub fn still_open(&self, earlier: Vec<EarlierReason>) -> Result<Vec<FollowedReason>> {
        let mut followed = Vec::new();
        for reason in earlier {
            if !reason.is_cleared_for(&self.asked.tree) {
                followed.extend(self.follow(reason)?);
            }
        }
        Ok(followed)
    }

    fn follow(&self, earlier: EarlierReason) -> Result<Option<FollowedReason>> {
        let stored = earlier.reason.stored_place.as_ref();
        let Some(print) = stored.and_then(FindingPrint::of) else {
            let open = earlier.as_it_was_found();
            return Ok(self.is_the_same_work(&earlier).then_some(FollowedReason {
                earlier,
                print: None,
                open,
            }));
        };
        let kind = earlier.reason.kind;
        let (path, sightings) = self.look_for(&earlier, &print)?;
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
            ..self.describe(&earlier.reason, &print, start, (path, &sightings))?
        };
        Ok(Some(FollowedReason {
            earlier,
            print: Some(print),
            open,
        }))
    }

    /// Finds the place and the lines of a `reason` that was found in this very tree, by an audit
    /// that began at `start`.
    pub fn place_of(&self, reason: &Reason, start: Option<&str>) -> Result<Option<Place>> {
        let Some(print) = reason.stored_place.as_ref().and_then(FindingPrint::of) else {
            return Ok(None);
        };
        let sightings = self.sightings_in(&self.asked.commit, &print, reason.kind)?;
        let seen = (print.files[0].path.clone(), &sightings[..]);
        Ok(self.describe(reason, &print, start, seen)?.reason.place)
    }

    /// Gives the reason the id, the place and the lines that it has in the tree.
    fn describe(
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

    /// Looks for the change to each of the reason's files. Also gives the path that the first file's
    /// lines have in the tree, which differs from the stored one if they were moved.
    fn look_for(
        &self,
        earlier: &EarlierReason,
        print: &FindingPrint,
    ) -> Result<(String, Vec<ChangeSighting>)> {
        let (kind, file) = (earlier.reason.kind, &print.files[0]);
        let mut sightings = self.sightings_in(&self.asked.commit, print, kind)?;
        let is_in_place =
            sightings[0].presence >= ChangePresence::Edited && self.has_file(&file.path)?;
        if !is_in_place && let Some(new_path) = self.path_after_a_move(earlier, print)? {
            let moved = self.versions.file(&self.asked.commit, &new_path)?;
            sightings[0] = file.change.look_for(&moved, kind.is_about_added_text());
            return Ok((new_path, sightings));
        }
        Ok((file.path.clone(), sightings))
    }

    pub(super) fn has_file(&self, path: &str) -> Result<bool> {
        Ok(self.versions.file(&self.asked.commit, path)?.exists())
    }

    /// Looks in `revision` for the change to each of the print's files.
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

    /// How much of the change `revision` has. With no revision, the change is absent.
    pub fn presence_in(
        &self,
        revision: Option<&str>,
        print: &FindingPrint,
        kind: ReasonKind,
    ) -> Result<ChangePresence> {
        let sightings = revision.map(|revision| self.sightings_in(revision, print, kind));
        Ok(presence_of(&sightings.transpose()?.unwrap_or_default()))
    }

    /// How much of a followed reason's change an earlier `commit` has.
    ///
    /// If the lines have moved, they may have done so before that commit, so they are followed there too.
    pub fn presence_before(
        &self,
        commit: &CommitId,
        followed: &FollowedReason,
        print: &FindingPrint,
    ) -> Result<ChangePresence> {
        let (now, earlier) = (&followed.open.reason, &followed.earlier);
        let mut places = now.place.iter();
        if places.all(|place| place.path == print.files[0].path) {
            return self.presence_in(Some(commit), print, now.kind);
        }
        let tree = format!("{commit}^{{tree}}");
        let asked = AskedTree {
            commit: commit.clone(),
            tree: self.git.text(&["rev-parse", "--verify", &tree])?,
            ..self.asked.clone()
        };
        let (_, sightings) = Self::new(&self.git, asked).look_for(earlier, print)?;
        Ok(presence_of(&sightings))
    }

    /// The files that the tree has changed since it left the remote's default branch. Without a
    /// remote, they are those that changed since the `anchor` of the first reason that asks, which
    /// is the oldest.
    pub(super) fn changed_files(&self, anchor: Option<&str>) -> &[String] {
        self.changed_files.get_or_init(|| {
            let base = self.remote_base();
            let since = base.as_deref().or(anchor);
            let changed = since.and_then(|since| {
                git_tree::changed_paths(&self.git, since, &self.asked.commit).ok()
            });
            changed.unwrap_or_else(|| self.all_paths())
        })
    }

    pub(super) fn all_paths(&self) -> Vec<String> {
        let entries = TreeEntry::list(&self.git, &self.asked.commit).unwrap_or_default();
        let paths = entries.iter().map(|it| it.path.to_string_lossy());
        paths.map(|path| path.into_owned()).collect()
    }

    /// Whether the change has reached the remote's default branch. `presence` is how much of the
    /// change the asked tree has.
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

    /// How much of the change the tree would seem to have even if it had none of that work. For
    /// example, a branch that is older than a test lacks that test, just as the work that removed
    /// it does.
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

    /// Whether the tree builds on the work in which the reason was found.
    pub(super) fn continues_the_work_of(&self, earlier: &EarlierReason) -> bool {
        self.is_the_same_work(earlier) || self.holds_the_work_of(&self.asked.commit, earlier)
    }

    /// Whether the tree builds on that work, and the remote's default branch does not.
    fn has_the_unmerged_work_of(&self, earlier: &EarlierReason) -> bool {
        let is_merged = |branch| self.holds_the_work_of(branch, earlier);
        self.continues_the_work_of(earlier) && !self.remote_branch().is_some_and(is_merged)
    }

    /// Whether `revision` descends from the reason's commit. After a rebase or a squash it does
    /// not, so it also counts if it has another of the work's files exactly as the work left it.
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

    /// The remote's default branch, such as `origin/main`. None if only a local one is known, whose
    /// name has no slash.
    pub(super) fn remote_branch(&self) -> Option<&str> {
        self.default_branch().filter(|name| name.contains('/'))
    }

    /// The commit at which `commit` left the default branch, be that a remote's or a local one.
    pub fn base_of(&self, commit: &str) -> Option<CommitId> {
        self.merge_base(self.default_branch()?, commit)
    }

    /// The commit at which the tree left the remote's default branch.
    fn remote_base(&self) -> Option<CommitId> {
        self.merge_base(self.remote_branch()?, &self.asked.commit)
    }

    fn merge_base(&self, one: &str, other: &str) -> Option<CommitId> {
        let ask_git = || ancestry::merge_base(&self.git, one, other).ok().flatten();
        let mut known = self.merge_bases.borrow_mut();
        let entry = known.entry((one.to_owned(), other.to_owned()));
        entry.or_insert_with(ask_git).clone()
    }

    /// Reads a file as it was at `start`, and as it is in the tree.
    pub fn versions_of(&self, start: &str, path: &str) -> Result<FileVersions> {
        let end = self.versions.file(&self.asked.commit, path)?;
        Ok((self.versions.file(start, path)?, end))
    }
}
