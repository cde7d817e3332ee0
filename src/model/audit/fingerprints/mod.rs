//! Recognising the change that a finding names in another version of its file, without keeping any of its lines.
//!
//! Lines are compared by their hashes, without indentation, and blank lines do not count. The change is there for as
//! long as a line that it removed is missing, or the lines that it added remain, even with small edits.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::findings::place::Place;
use crate::model::hash::Sha256;

/// At most this many lines of each side of a change get a fingerprint.
const MAX_LINES: usize = 200;
/// This many lines above a change, and this many below, are remembered so that the change can be
/// found again. They are called landmarks.
const LANDMARKS_ON_A_SIDE: usize = 3;

/// The first 48 bits of a hash.
pub type ShortHash = u64;

/// How much of a change a file has, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangePresence {
    /// The change was undone, or was never made there.
    #[default]
    Absent,
    /// What the change removed is still missing, but what it added is not there.
    Replaced,
    /// What the change added is there, with edits.
    Edited,
    Unchanged,
}

/// A version of a file, with a hash for each line that is not blank.
#[derive(Default)]
pub struct HashedFile {
    /// The hash of the whole file, or None if the file does not exist.
    content: Option<ShortHash>,
    lines: Vec<HashedLine>,
    /// Where in `lines` each hash occurs.
    positions: HashMap<ShortHash, Vec<usize>>,
}

struct HashedLine {
    /// The line's number, counted from 1.
    number: usize,
    text: String,
    hash: ShortHash,
}

/// What is kept of the change to one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangePrint {
    /// The hashes of both versions, for a change that cannot be followed line by line. None means
    /// that the file does not exist.
    WholeFile {
        before: Option<ShortHash>,
        after: Option<ShortHash>,
    },
    Lines(LinePrints),
}

/// The hashes of a change's lines. The lines that the finding is about, as the change left them,
/// are called the passage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinePrints {
    removed: Vec<RemovedLine>,
    added: Vec<AddedLine>,
    /// The lines of the passage that the change left as they were.
    kept: Vec<ShortHash>,
    /// The number of lines in the passage.
    length: usize,
    /// The hash of the passage's first line, and the hash of all its lines. It is None if those
    /// lines are not next to each other in the file.
    passage: Option<(ShortHash, ShortHash)>,
    /// Lines in and around the passage that occur only once in the file, each with its distance
    /// from the passage's first line.
    landmarks: Vec<(ShortHash, isize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct RemovedLine {
    hash: ShortHash,
    /// How often the line occurs in the file once the change is undone.
    count: usize,
    /// The lines that stood next to it. The same text somewhere else in the file does not undo the change.
    neighbours: Vec<ShortHash>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct AddedLine {
    hash: ShortHash,
    /// How often the line occurs in the file without the change.
    others: usize,
    /// A Bloom filter of the words that set the line apart, by which it is recognised after a small edit.
    words: u128,
    /// Whether the line names the test or function that the finding is about, as a signature does.
    names_the_subject: bool,
}

/// What was seen of a change in one version of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChangeSighting {
    pub presence: ChangePresence,
    /// The line at which the change is, counted from 1. It is None if the place cannot be found.
    pub line: Option<usize>,
    /// The hashes of the lines that are missing, in sorted order.
    pub removed: Vec<ShortHash>,
    /// The hashes of what stands in their place, in sorted order.
    pub added: Vec<ShortHash>,
    pub added_text: Vec<String>,
}

fn short_hash(bytes: impl AsRef<[u8]>) -> ShortHash {
    let hash = Sha256::of(bytes).0;
    hash[..6]
        .iter()
        .fold(0, |short, byte| short << 8 | ShortHash::from(*byte))
}

fn hash_of_all(lines: &[HashedLine]) -> ShortHash {
    let bytes: Vec<u8> = lines.iter().flat_map(|it| it.hash.to_be_bytes()).collect();
    short_hash(bytes)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

fn bloom_filter<'a>(words: impl Iterator<Item = &'a str>) -> u128 {
    words.map(short_hash).fold(0, |filter, hash| {
        filter | 1 << (hash % 128) | 1 << (hash / 128 % 128)
    })
}

impl HashedFile {
    /// Hashes a file's `content`, which is None for a missing file. A binary file gets no lines.
    pub fn new(content: Option<&[u8]>) -> Self {
        let text = content.filter(|bytes| !bytes.contains(&0));
        let text = String::from_utf8_lossy(text.unwrap_or_default());
        Self {
            content: content.map(short_hash),
            ..Self::of_lines(text.lines())
        }
    }

    fn of_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut file = Self::default();
        for (number, text) in (1..).zip(lines) {
            if text.trim().is_empty() {
                continue;
            }
            let (hash, text) = (short_hash(text.trim()), text.to_owned());
            let positions = file.positions.entry(hash).or_default();
            positions.push(file.lines.len());
            file.lines.push(HashedLine { number, text, hash });
        }
        file
    }

    pub fn exists(&self) -> bool {
        self.content.is_some()
    }

    /// Each line that is not blank, with its number.
    pub fn numbered_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines.iter().map(|it| (it.number, it.text.as_str()))
    }

    fn positions_of(&self, hash: ShortHash) -> &[usize] {
        self.positions.get(&hash).map_or(&[], Vec::as_slice)
    }

    fn count(&self, hash: ShortHash) -> usize {
        self.positions_of(hash).len()
    }

    fn neighbours(&self, position: usize) -> impl Iterator<Item = &HashedLine> {
        let around = position.checked_sub(1).into_iter().chain([position + 1]);
        around.filter_map(|position| self.lines.get(position))
    }

    /// Finds each position at which a passage of `length` lines begins, given the hash of its
    /// `first` line and the hash of `all` its lines.
    fn passages(
        &self,
        (first, all): (ShortHash, ShortHash),
        length: usize,
    ) -> impl Iterator<Item = usize> {
        let starts = self.positions_of(first).iter().copied();
        starts.filter(move |&start| {
            let lines = self.lines.get(start..start.saturating_add(length));
            lines.is_some_and(|lines| hash_of_all(lines) == all)
        })
    }

    fn passage_hashes(&self) -> Option<(ShortHash, ShortHash)> {
        Some((self.lines.first()?.hash, hash_of_all(&self.lines)))
    }

    /// Finds where the lines of `part` stand together. Of several such places, it takes the one
    /// closest to line number `near`.
    fn position_of(&self, part: &Self, near: usize) -> Option<usize> {
        self.passages(part.passage_hashes()?, part.lines.len())
            .min_by_key(|&start| self.lines[start].number.abs_diff(near))
    }

    /// The positions of the lines that this file has more often than `other` has.
    fn beyond(&self, other: &Self) -> Vec<usize> {
        let positions = self.positions.iter();
        let extra = positions.flat_map(|(hash, all)| all.iter().skip(other.count(*hash)));
        let mut extra: Vec<usize> = extra.copied().collect();
        extra.sort_unstable();
        extra
    }
}

impl ChangePrint {
    /// The print of a change to the file as a whole, or None if the file did not change.
    pub fn of_whole_file(start: &HashedFile, end: &HashedFile) -> Option<Self> {
        (start.content != end.content).then_some(Self::WholeFile {
            before: start.content,
            after: end.content,
        })
    }

    /// The prints of the lines at `place`, in a file that was `start` and is now `end`.
    ///
    /// Returns None if the lines cannot be followed one by one. It also returns None if a line has
    /// a secret, because anyone with the ledger could check a guess at the line against its hash.
    pub fn of_lines(
        place: &Place,
        (start, end): (&HashedFile, &HashedFile),
        has_a_secret: &dyn Fn(&str) -> bool,
    ) -> Option<Self> {
        let prints = LinePrints::new(place, start, end)?;
        let hashes: HashSet<ShortHash> = prints.hashes().collect();
        let in_the_files = start.lines.iter().chain(&end.lines);
        let hashed = in_the_files.filter(|line| hashes.contains(&line.hash));
        let mut lines = hashed.map(|line| &line.text).chain(&place.before);
        (!lines.any(|line| has_a_secret(line))).then_some(Self::Lines(prints))
    }

    /// Looks for the change in `file`. If `only_additions_matter`, the change counts as gone once
    /// its added lines are gone, even if its removed lines are still missing.
    pub fn look_for(&self, file: &HashedFile, only_additions_matter: bool) -> ChangeSighting {
        match self {
            Self::Lines(prints) => prints.look_for(file, only_additions_matter),
            Self::WholeFile { before, after } => ChangeSighting {
                presence: match file.content {
                    now if now == *before => ChangePresence::Absent,
                    now if now == *after => ChangePresence::Unchanged,
                    _ => ChangePresence::Replaced,
                },
                removed: before.iter().copied().collect(),
                added: file.content.into_iter().collect(),
                ..ChangeSighting::default()
            },
        }
    }

    /// Counts the change's landmarks that `file` has, to tell whether the changed file was moved
    /// there. Returns None if it has too few.
    pub fn likeness_of(&self, file: &HashedFile) -> Option<usize> {
        match self {
            Self::WholeFile { after, .. } => (file.exists() && file.content == *after).then_some(1),
            Self::Lines(prints) => {
                let landmarks = prints.landmarks.iter();
                let found = landmarks.filter(|(hash, _)| file.count(*hash) > 0).count();
                (found > 0 && found * 2 >= prints.landmarks.len()).then_some(found)
            }
        }
    }

    /// Whether the added lines are so distinctive that another file would not have them by chance.
    pub fn can_be_recognised_elsewhere(&self) -> bool {
        let Self::Lines(prints) = self else {
            return false;
        };
        prints.distinctive_lines().len() > 1
            || prints.added.iter().any(|line| line.names_the_subject)
    }

    /// Whether `file`, which is not the one that was changed, has the lines just as the change left them.
    pub fn was_moved_into(&self, file: &HashedFile) -> bool {
        matches!(self, Self::Lines(prints) if prints.passage_in(file).is_some())
            && self.can_be_recognised_elsewhere()
    }

    /// Recovers the text of the lines that are missing in `sighting`, as far as the `old` version
    /// of the file has them.
    pub fn removed_text(&self, sighting: &ChangeSighting, old: &HashedFile) -> Vec<String> {
        let Self::Lines(prints) = self else {
            return Vec::new();
        };
        let in_order = prints.removed.iter().map(|line| line.hash);
        in_order
            .chain(prints.kept.iter().copied())
            .filter(|hash| sighting.removed.contains(hash))
            .filter_map(|hash| Some(old.lines[*old.positions_of(hash).first()?].text.clone()))
            .collect()
    }

    /// How many copies of the added lines the file already had before the change.
    pub fn twins(&self) -> usize {
        match self {
            Self::WholeFile { .. } => 0,
            Self::Lines(prints) => prints.added.iter().map(|it| it.others).min().unwrap_or(0),
        }
    }
}

impl LinePrints {
    /// Returns None if no line changed, if too many were removed to keep a print of each, or if the
    /// file does not have the added lines.
    fn new(place: &Place, start: &HashedFile, end: &HashedFile) -> Option<Self> {
        let [before, after] = [&place.before, &place.after]
            .map(|lines| HashedFile::of_lines(lines.iter().flat_map(|text| text.lines())));
        let (removed, added) = (before.beyond(&after), after.beyond(&before));
        let is_in_the_file = |&position: &usize| end.count(after.lines[position].hash) > 0;
        if removed.is_empty() && added.is_empty()
            || removed.len() > MAX_LINES
            || !added.iter().all(is_in_the_file)
        {
            return None;
        }
        let found_at = end.position_of(&after, place.line);
        let first = found_at.unwrap_or(end.lines.partition_point(|it| it.number < place.line));
        // If the work only removed lines and the remaining ones are scattered over the file, those
        // do not help to find the place.
        let is_scattered = found_at.is_none() && added.is_empty();
        let length = if is_scattered { 0 } else { after.lines.len() };
        let passage = first..(first + length).min(end.lines.len());
        let kept = (0..length).filter(|at| added.binary_search(at).is_err());
        Some(Self {
            removed: RemovedLine::all(&removed, (&before, &after), (start, end), place),
            added: AddedLine::all(&added, (&before, &after), end, &place.subject),
            kept: kept
                .map(|at| after.lines[at].hash)
                .take(MAX_LINES)
                .collect(),
            length,
            passage: found_at.and(after.passage_hashes()),
            landmarks: landmarks(end, passage),
        })
    }

    fn hashes(&self) -> impl Iterator<Item = ShortHash> {
        let removed = self.removed.iter();
        removed
            .flat_map(|line| line.neighbours.iter().copied().chain([line.hash]))
            .chain(self.added.iter().map(|line| line.hash))
            .chain(self.kept.iter().copied())
            .chain(self.landmarks.iter().map(|(hash, _)| *hash))
    }

    fn look_for(&self, file: &HashedFile, only_additions_matter: bool) -> ChangeSighting {
        let missing = self.removed.iter().filter(|line| !line.is_back_in(file));
        let mut removed: Vec<ShortHash> = missing.map(|line| line.hash).collect();
        let expected = self.expected_range(file);
        let intact = self.intact_range(file, expected.as_ref());
        let range = intact.clone().or(expected);
        let lines = range.clone().map_or(&[][..], |range| &file.lines[range]);
        let is_intact = intact.is_some() || self.length == 0;

        let presence = if is_intact && removed.len() == self.removed.len() {
            ChangePresence::Unchanged
        } else if self.additions_remain(file, lines) {
            ChangePresence::Edited
        } else if removed.is_empty() || only_additions_matter && !self.added.is_empty() {
            ChangePresence::Absent
        } else {
            ChangePresence::Replaced
        };
        let new_lines = self.new_lines(file, lines, is_intact);
        let mut added: Vec<ShortHash> = new_lines.iter().map(|line| line.hash).collect();
        if !is_intact {
            let is_lost = |hash: &&ShortHash| lines.iter().all(|line| line.hash != **hash);
            removed.extend(self.kept.iter().filter(is_lost));
            if range.is_none() {
                // The place is lost, so any edit of the file may be an edit of these lines. Adding
                // the whole file's hash makes the id change with each such edit.
                added.extend(file.content);
            }
        }
        removed.sort_unstable();
        added.sort_unstable();
        let first = range.and_then(|range| file.lines.get(range.start).or(file.lines.last()));
        ChangeSighting {
            presence,
            line: first.map(|line| line.number),
            removed,
            added,
            added_text: new_lines.iter().map(|line| line.text.clone()).collect(),
        }
    }

    /// The lines that now stand in the passage's place, without those that were there before the
    /// change.
    fn new_lines<'a>(
        &self,
        file: &'a HashedFile,
        lines: &'a [HashedLine],
        is_intact: bool,
    ) -> Vec<&'a HashedLine> {
        if is_intact && self.passage.is_none() {
            let first =
                |line: &AddedLine| Some(&file.lines[*file.positions_of(line.hash).first()?]);
            return self.added.iter().filter_map(first).collect();
        }
        let mut kept = self.kept.clone();
        let is_new = |line: &&HashedLine| {
            let was_kept = kept.iter().position(|hash| *hash == line.hash);
            was_kept.map(|index| kept.swap_remove(index)).is_none()
        };
        lines.iter().filter(is_new).collect()
    }

    fn passage_in(&self, file: &HashedFile) -> Option<usize> {
        file.passages(self.passage?, self.length).next()
    }

    /// Finds the passage exactly as the change left it. An identical passage that the file always
    /// had does not count.
    fn intact_range(
        &self,
        file: &HashedFile,
        expected: Option<&Range<usize>>,
    ) -> Option<Range<usize>> {
        let has_every_addition = self.added.iter().all(|it| file.count(it.hash) > it.others);
        let Some(hashes) = self.passage else {
            let first = self.added.first().map(|line| file.positions_of(line.hash));
            let start = *first?.first().filter(|_| has_every_addition)?;
            return Some(start..start + 1);
        };
        let expected_start = expected.map_or(0, |range| range.start);
        let start = file
            .passages(hashes, self.length)
            .min_by_key(|start| start.abs_diff(expected_start))?;
        let range = start..start + self.length;
        (has_every_addition || expected == Some(&range)).then_some(range)
    }

    /// Where the landmarks say that the passage is, whatever stands there now.
    fn expected_range(&self, file: &HashedFile) -> Option<Range<usize>> {
        let length = self.length as isize;
        // Each landmark that is found says where the passage would begin.
        let starts_by = |is_wanted: &dyn Fn(isize) -> bool| -> Vec<isize> {
            let landmarks = self.landmarks.iter().filter(|(_, at)| is_wanted(*at));
            landmarks
                .filter_map(|(hash, at)| match file.positions_of(*hash) {
                    [position] => Some((*position as isize).saturating_sub(*at)),
                    _ => None,
                })
                .collect()
        };
        let inside = starts_by(&|at| (0..length).contains(&at));
        let above = starts_by(&|at| at < 0).last().copied();
        let below = starts_by(&|at| at >= length).first().copied();
        let (start, end) = match (inside.first().zip(inside.last()), above, below) {
            (Some((first, last)), ..) => {
                // Lines may have been taken out of its end, so it stops before what follows it.
                let below = below.filter(|below| below.saturating_add(length) > *first);
                (*first, below.map_or(*last, |below| below.min(*last)))
            }
            (None, Some(above), Some(below)) if above <= below.saturating_add(length) => {
                (above, below)
            }
            (None, Some(start), _) | (None, None, Some(start)) => (start, start),
            (None, None, None) if self.is_the_whole_file() => return Some(0..file.lines.len()),
            (None, None, None) => return None,
        };
        let within = |position: isize| position.clamp(0, file.lines.len() as isize) as usize;
        let start = within(start);
        Some(start..within(end.saturating_add(length)).max(start))
    }

    fn is_the_whole_file(&self) -> bool {
        let inside = 0..self.length as isize;
        self.landmarks.iter().all(|(_, at)| inside.contains(at))
    }

    /// The added lines that are distinctive. A closing brace is not, and neither is a line that the
    /// file had anyway.
    fn distinctive_lines(&self) -> Vec<&AddedLine> {
        let lines = self.added.iter();
        lines.filter(|it| it.others == 0 && it.words != 0).collect()
    }

    /// Whether the signature, or a third of the added lines, is still there. A line counts if it is
    /// anywhere in the file, or is in `nearby` with small edits.
    fn additions_remain(&self, file: &HashedFile, nearby: &[HashedLine]) -> bool {
        let was_there_before = |line: &&HashedLine| {
            self.kept.contains(&line.hash) || self.removed.iter().any(|it| it.hash == line.hash)
        };
        let new_lines = nearby.iter().filter(|line| !was_there_before(line));
        let filters: Vec<u128> = new_lines.map(|it| bloom_filter(words(&it.text))).collect();
        let remains = |line: &&&AddedLine| {
            let is_alike =
                |filter: &u128| (line.words & filter).count_ones() * 2 > line.words.count_ones();
            file.count(line.hash) > line.others || filters.iter().any(is_alike)
        };
        let mut lines = self.distinctive_lines();
        if lines.is_empty() {
            lines = self.added.iter().collect();
        }
        let remaining: Vec<_> = lines.iter().filter(remains).collect();
        remaining.iter().any(|line| line.names_the_subject)
            || !remaining.is_empty() && remaining.len() * 3 >= lines.len()
    }
}

impl RemovedLine {
    /// The prints of the lines at `positions` in `before`.
    fn all(
        positions: &[usize],
        (before, after): (&HashedFile, &HashedFile),
        (start, end): (&HashedFile, &HashedFile),
        place: &Place,
    ) -> Vec<Self> {
        let found_at = start.position_of(before, place.line);
        let name = words(&place.subject).last();
        let print = |&position: &usize| {
            let HashedLine { text, hash, .. } = &before.lines[position];
            let hash = *hash;
            let neighbours: Vec<&HashedLine> = match (found_at, start.positions_of(hash)) {
                // A removed test counts as restored wherever in the file it is put back.
                _ if words(text).any(|word| Some(word) == name) => Vec::new(),
                (Some(first), _) => start.neighbours(first + position).collect(),
                (None, []) => before.neighbours(position).collect(),
                (None, all) => {
                    let all = all.iter().take(LANDMARKS_ON_A_SIDE);
                    all.flat_map(|at| start.neighbours(*at)).collect()
                }
            };
            Self {
                hash,
                count: (end.count(hash) + before.count(hash)).saturating_sub(after.count(hash)),
                neighbours: neighbours.iter().map(|line| line.hash).collect(),
            }
        };
        positions.iter().map(print).collect()
    }

    fn is_back_in(&self, file: &HashedFile) -> bool {
        let has_a_neighbour = |&position: &usize| {
            let mut around = file.neighbours(position);
            around.any(|line| self.neighbours.contains(&line.hash))
        };
        let positions = file.positions_of(self.hash);
        positions.len() >= self.count.max(1)
            && (self.neighbours.is_empty() || positions.iter().any(has_a_neighbour))
    }
}

impl AddedLine {
    /// The prints of the lines at `positions` in `after`.
    fn all(
        positions: &[usize],
        (before, after): (&HashedFile, &HashedFile),
        end: &HashedFile,
        subject: &str,
    ) -> Vec<Self> {
        let old_words: HashSet<&str> = before.lines.iter().flat_map(|it| words(&it.text)).collect();
        let elsewhere = end.lines.iter().filter(|it| after.count(it.hash) == 0);
        let common_words: HashSet<&str> = elsewhere.flat_map(|it| words(&it.text)).collect();
        let name = words(subject).last();
        let print = |&position: &usize| {
            let HashedLine { text, hash, .. } = &after.lines[position];
            let new_words = || words(text).filter(|word| !old_words.contains(word));
            let rare_words = new_words().filter(|word| !common_words.contains(word));
            let filters = [
                bloom_filter(rare_words),
                bloom_filter(new_words()),
                bloom_filter(words(text)),
            ];
            Self {
                hash: *hash,
                others: (end.count(*hash) + before.count(*hash)).saturating_sub(after.count(*hash)),
                words: filters.into_iter().find(|it| *it != 0).unwrap_or(0),
                names_the_subject: new_words().any(|word| Some(word) == name),
            }
        };
        positions.iter().take(MAX_LINES).map(print).collect()
    }
}

/// Chooses the landmarks for a passage, in the order of the file. Of the passage's own lines, the
/// first and last few are enough to tell where it begins and ends.
fn landmarks(file: &HashedFile, passage: Range<usize>) -> Vec<(ShortHash, isize)> {
    let unique_in = |range: Range<usize>| range.filter(|at| file.count(file.lines[*at].hash) == 1);
    let mut positions: Vec<usize> = Vec::new();
    positions.extend(unique_in(0..passage.start).rev().take(LANDMARKS_ON_A_SIDE));
    positions.extend(unique_in(passage.clone()).take(LANDMARKS_ON_A_SIDE));
    positions.extend(unique_in(passage.clone()).rev().take(LANDMARKS_ON_A_SIDE));
    positions.extend(unique_in(passage.end..file.lines.len()).take(LANDMARKS_ON_A_SIDE));
    positions.sort_unstable();
    positions.dedup();
    let landmark = |at: usize| (file.lines[at].hash, at as isize - passage.start as isize);
    positions.into_iter().map(landmark).collect()
}

#[cfg(test)]
mod tests;
