//! The fingerprint of a finding, called its print: the hashes by which the change that it names is
//! recognised in a later tree.

use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp};

use crate::model::audit::fingerprints::{ChangePresence, ChangePrint, ChangeSighting, HashedFile};
use crate::model::commit::CommitId;
use crate::model::findings::finding_id;
use crate::model::findings::place::{Place, StoredPlace};
use crate::model::findings::verdict::ReasonKind;
use crate::model::hash::compact_json;

/// A file at the start of the work, and at its end.
pub type FileVersions = (Rc<HashedFile>, Rc<HashedFile>);

/// The print of a change in one or more files.
///
/// Its JSON is stored as a [`StoredPlace`]'s `fingerprints`. A field may be added if it has a
/// default, but none may be renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingPrint {
    /// The changed files. There is always at least one, and the file that the finding points to
    /// comes first.
    pub files: Vec<FilePrint>,
    /// The line at which the change began in the first file. Comparing it with the line in a later
    /// tree shows how far the finding has moved.
    pub first_line: Option<usize>,
    /// The commit that the work began on. It is never a snapshot, because git may delete those.
    pub anchor: Option<CommitId>,
    /// How much of the change the default branch already seemed to have before the work began.
    ///
    /// For example, if the work wrote a test and later removed it, the default branch lacks that
    /// test too. A tree that shows no more of the change than this may never have had it.
    pub before_the_work: ChangePresence,
    /// For a finding about one added line, a hash of where that line stands in its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whereabouts: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FilePrint {
    pub path: String,
    pub change: ChangePrint,
}

impl FindingPrint {
    /// Reads the print of a stored place. Returns None if it has none that this release can read.
    pub fn of(place: &StoredPlace) -> Option<Self> {
        let print: Self = serde_json::from_str(&place.fingerprints).ok()?;
        (!print.files.is_empty()).then_some(print)
    }

    /// Builds what the ledger keeps of `place`. `sightings` has each file's change as the work left
    /// it.
    pub fn stored(
        &self,
        kind: ReasonKind,
        place: &Place,
        sightings: &[ChangeSighting],
    ) -> StoredPlace {
        StoredPlace {
            id: self.id(kind, &place.subject, sightings),
            path: place.path.clone(),
            line: place.line,
            subject: place.subject.clone(),
            fingerprints: compact_json(self),
        }
    }

    /// The finding's id in a tree where its change looks as `sightings` describe.
    pub fn id(&self, kind: ReasonKind, subject: &str, sightings: &[ChangeSighting]) -> String {
        // Without a test or function to tell them apart, the same line may be added in many places.
        // Each needs its own acceptance, so the id also covers where the line is.
        let first = self.files.first().filter(|_| subject.is_empty());
        let text: Vec<_> = sightings
            .iter()
            .map(|it| (&it.removed, &it.added))
            .collect();
        if let Some((file, whereabouts)) = first.zip(self.whereabouts.as_ref()) {
            return finding_id::of(&(kind, &file.path, whereabouts, text));
        }
        let among_twins = first.map(|file| (&file.path, file.change.twins()));
        finding_id::of(&(kind, subject, among_twins, text))
    }
}

impl FilePrint {
    /// The print of the change at `place`, or None if the file did not change.
    ///
    /// If `place` names no changed lines, they are filled in from the two versions of the file.
    pub fn at(
        place: &mut Place,
        (start, end): &FileVersions,
        has_a_secret: &dyn Fn(&str) -> bool,
    ) -> Option<Self> {
        if place.before == place.after {
            (place.before, place.after) = changed_lines(start, end, Some(place.line));
        }
        let is_recognised = |change: &ChangePrint| {
            change.look_for(end, false).presence == ChangePresence::Unchanged
        };
        let by_lines = ChangePrint::of_lines(place, (start, end), has_a_secret);
        let change = by_lines.filter(is_recognised);
        Some(Self {
            path: place.path.clone(),
            change: change.or_else(|| ChangePrint::of_whole_file(start, end))?,
        })
    }

    /// The print of all that the work changed in a file.
    pub fn of_every_change(
        place: &mut Place,
        versions: &FileVersions,
        has_a_secret: &dyn Fn(&str) -> bool,
    ) -> Option<Self> {
        (place.before, place.after) = changed_lines(&versions.0, &versions.1, None);
        Self::at(place, versions, has_a_secret)
    }
}

/// Narrows `place` to its own line if the work added that line as part of a larger block. So a
/// finding about one line of a new file does not cover the whole file.
pub fn narrow_to_its_line(place: &mut Place, (start, end): &FileVersions) {
    let (_, added) = changed_lines(start, end, Some(place.line));
    let line = end
        .numbered_lines()
        .find(|(number, _)| *number == place.line);
    let line = line.map(|(_, text)| text.to_owned());
    if let Some(line) = line.filter(|line| added.len() > 1 && added.contains(line)) {
        (place.before, place.after) = (Vec::new(), vec![line]);
    }
}

/// How much of a change a tree has, given how much each of its files has.
pub fn presence_of(sightings: &[ChangeSighting]) -> ChangePresence {
    let each = sightings.iter().map(|sighting| sighting.presence);
    match (each.clone().min(), each.max()) {
        (Some(ChangePresence::Unchanged), _) => ChangePresence::Unchanged,
        (_, most) => most.unwrap_or_default().min(ChangePresence::Edited),
    }
}

/// The lines that were removed and the lines that were added. If a hunk covers `line` of the final
/// file, only that hunk counts. Otherwise all of them do.
fn changed_lines(
    start: &HashedFile,
    end: &HashedFile,
    line: Option<usize>,
) -> (Vec<String>, Vec<String>) {
    /// After this time, the lines that are not yet matched count as one large change.
    const TIME_LIMIT: Duration = Duration::from_secs(5);
    let [old, new] = [start, end].map(|file| file.numbered_lines().collect::<Vec<_>>());
    let [old_keys, new_keys] =
        [&old, &new].map(|lines| lines.iter().map(|it| it.1.trim()).collect::<Vec<_>>());
    let deadline = Some(Instant::now() + TIME_LIMIT);
    let mut hunks =
        similar::capture_diff_slices_deadline(Algorithm::Patience, &old_keys, &new_keys, deadline);
    hunks.retain(|hunk| !matches!(hunk, DiffOp::Equal { .. }));

    let position = line.map(|line| new.partition_point(|(number, _)| *number < line));
    let is_at_the_line = |hunk: &&DiffOp| {
        let range = hunk.new_range();
        position.is_some_and(|at| range.contains(&at) || range.is_empty() && range.start == at)
    };
    if let Some(hunk) = hunks.iter().find(is_at_the_line) {
        hunks = vec![*hunk];
    }
    let text_of = |lines: &[(usize, &str)], range_of: fn(&DiffOp) -> Range<usize>| {
        let changed = hunks.iter().flat_map(|hunk| &lines[range_of(hunk)]);
        changed.map(|(_, text)| (*text).to_owned()).collect()
    };
    (
        text_of(&old, DiffOp::old_range),
        text_of(&new, DiffOp::new_range),
    )
}
