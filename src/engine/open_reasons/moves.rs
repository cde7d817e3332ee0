//! Finding the file to which the lines of an earlier reason have moved.
//!
//! Renaming a file, or moving a function to another one, must not end a reason. But a file that
//! merely looks alike is no proof of a move: two branches may each write the same placeholder.

use super::tracker::ReasonTracker;
use crate::host::snapshot;
use crate::model::audit::finding_print::{FilePrint, FindingPrint};
use crate::model::audit::fingerprints::{ChangePresence, ChangePrint, HashedFile};
use crate::model::error::Result;
use crate::model::findings::open::EarlierReason;

/// Lines that have left their file are looked for in at most this many changed files.
const MAX_FILES_SEARCHED: usize = 2000;
/// This many of a file's newest versions are read to learn whether it once had the lines.
const MAX_VERSIONS_READ: usize = 100;

impl ReasonTracker {
    /// The path to which the reason's lines have moved in the asked tree, if they have moved.
    pub(super) fn path_after_a_move(
        &self,
        earlier: &EarlierReason,
        print: &FindingPrint,
    ) -> Result<Option<String>> {
        let Some(path) = self.most_similar_file(&print.files[0], print.anchor.as_deref())? else {
            return Ok(None);
        };
        let is_a_move = self.continues_the_work_of(earlier)
            || self.history_had_the_lines(earlier, &print.files[0])?
            || self.was_carried_over_uncommitted(earlier, print, &path)?;
        Ok(is_a_move.then_some(path))
    }

    /// Looks among the changed files for one that has gained the lines. If their own file is gone,
    /// it is enough that a file has gained most of the lines around them.
    fn most_similar_file(&self, file: &FilePrint, anchor: Option<&str>) -> Result<Option<String>> {
        let (change, is_gone) = (&file.change, !self.has_file(&file.path)?);
        if !is_gone && !change.can_be_recognised_elsewhere() {
            return Ok(None);
        }
        let changed_files = self.changed_files(anchor).iter();
        let candidates = changed_files.filter(|path| **path != file.path);
        let mut best: Option<(usize, &String)> = None;
        for path in candidates.take(MAX_FILES_SEARCHED) {
            let now = self.versions.file(&self.asked.commit, path)?;
            let has_the_lines = change.was_moved_into(&now);
            let likeness = change.likeness_of(&now).filter(|_| is_gone);
            if !has_the_lines && likeness.is_none() {
                continue;
            }
            // Lines that the file had before the work began did not move there.
            let before = anchor.map(|anchor| self.versions.file(anchor, path));
            let before = before.transpose()?.unwrap_or_default();
            if has_the_lines && !change.was_moved_into(&before) {
                return Ok(Some(path.clone()));
            }
            if likeness > change.likeness_of(&before) {
                best = best.max(likeness.map(|likeness| (likeness, path)));
            }
        }
        Ok(best.map(|(_, path)| path.clone()))
    }

    /// Whether the tree's own history had the lines in their first file, as after a cherry-pick.
    /// If that file is gone now, it is enough that the history had the file.
    fn history_had_the_lines(&self, earlier: &EarlierReason, file: &FilePrint) -> Result<bool> {
        let limit = format!("--max-count={MAX_VERSIONS_READ}");
        let pathspec = format!(":(top,literal){}", file.path);
        let arguments = ["rev-list", &limit, &self.asked.commit, "--", &pathspec];
        let Ok(commits) = self.git.text(&arguments) else {
            // A reason stays open when git cannot tell.
            return Ok(true);
        };
        if !self.has_file(&file.path)? {
            return Ok(!commits.is_empty());
        }
        let only_additions_matter = earlier.reason.kind.is_about_added_text();
        for commit in commits.lines() {
            let version = self.versions.file(commit, &file.path)?;
            let sighting = file.change.look_for(&version, only_additions_matter);
            if sighting.presence >= ChangePresence::Edited {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether uncommitted work was taken along to another branch, and moved to `new_path` there.
    ///
    /// `git switch` leaves no trace of that in any history. So it is assumed if the work was never
    /// committed on its own branch, and `new_path` has exactly its lines.
    fn was_carried_over_uncommitted(
        &self,
        earlier: &EarlierReason,
        print: &FindingPrint,
        new_path: &str,
    ) -> Result<bool> {
        let own_branch = earlier.branch.as_ref();
        let own_branch = own_branch.map(|name| format!("refs/heads/{name}"));
        let on_its_own_branch =
            self.presence_in(own_branch.as_deref(), print, earlier.reason.kind)?;
        if on_its_own_branch >= ChangePresence::Edited || self.was_found_in_a_commit(earlier)? {
            return Ok(false);
        }
        let file = &print.files[0];
        let then = self.versions.file(&earlier.commit, &file.path)?;
        let now = self.versions.file(&self.asked.commit, new_path)?;
        Ok(file.change.was_moved_into(&now) || have_the_same_content(&then, &now))
    }

    /// False if the reason was found in a snapshot, which git may have dropped since.
    fn was_found_in_a_commit(&self, earlier: &EarlierReason) -> Result<bool> {
        Ok(self.git.resolve_commit(&earlier.commit)?.is_some()
            && snapshot::parents_if_snapshot(&self.git, &earlier.commit).is_none())
    }
}

fn have_the_same_content(one: &HashedFile, other: &HashedFile) -> bool {
    ChangePrint::of_whole_file(one, other).is_none()
}
