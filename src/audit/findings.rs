//! What the rules of an audit report.

use super::change::{Change, MAX_FILE_BYTES, Spot};
use super::code::parsed_tree::ParsedTree;
use crate::model::findings::checks::Checks;
use crate::model::findings::finding_id;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::{Reason, ReasonKind};

/// The reasons, gaps and notes that the rules have found so far.
#[derive(Default)]
pub struct AuditFindings {
    /// Each reason or note, with the path of the file that it is about.
    pub reasons: Vec<(Reason, Option<String>)>,
    /// Whether a gate run that was needed was left out, because `audit.recheck` forbade it or there was no time.
    pub skipped_a_recheck: bool,
    pub checks: Checks,
}

impl AuditFindings {
    pub fn add(&mut self, kind: ReasonKind, detail: String) {
        self.add_about(kind, detail, None);
    }

    pub fn add_about(&mut self, kind: ReasonKind, detail: String, spot: Option<&Spot>) {
        match spot {
            Some(spot) => self.add_at(kind, detail, Place::in_file(&spot.path, spot.line)),
            None => self.reasons.push((Reason::new(kind, detail), None)),
        }
    }

    /// Adds a reason about the lines at `place`.
    pub fn add_at(&mut self, kind: ReasonKind, detail: String, place: Place) {
        let path = Some(place.path.clone());
        self.reasons
            .push((Reason::new(kind, detail).at(place), path));
    }

    pub fn add_spots(&mut self, kind: ReasonKind, spots: Vec<Spot>) {
        for spot in &spots {
            self.add_about(kind, spot.to_string(), Some(spot));
        }
    }

    /// Reports that a rule could not look at something that might have hidden a finding. The verdict is then at best
    /// `unaudited`. The detail must name the file, and the cap that was reached if there is one.
    pub fn add_gap(&mut self, detail: String) {
        self.add(ReasonKind::NotExamined, detail);
    }

    /// Reports the gap that a file leaves when it is too large to read.
    pub fn add_too_large(&mut self, path: &str) {
        let mebibytes = MAX_FILE_BYTES >> 20;
        self.add_gap(format!(
            "{path} was not read, because it is larger than the cap of {mebibytes} MiB"
        ));
    }

    /// Adds a note, which is shown and stored but does not set the verdict.
    pub fn add_note(&mut self, kind: ReasonKind, detail: String) {
        self.reasons.push((Reason::note(kind, detail), None));
    }
}

/// A hash that tells the line at `place` from every line just like it in the final file. It covers the names of the
/// items around the line, and the line's rank among its copies there. None if the file has no outline.
pub fn whereabouts_of(change: &Change, place: &Place) -> Option<String> {
    let outline = ParsedTree::end(change).outline(&place.path)?;
    let mut lines = Vec::new();
    let mut end = 0;
    for line in outline.text(&outline.whole()).split_inclusive('\n') {
        end += line.len();
        lines.push((line.trim(), end - line.trim_start().len()));
    }
    let names_around = |offset: usize| -> Vec<&str> {
        let items = outline.items.around(offset);
        items.map(|item| item.name.as_str()).collect()
    };
    let (text, offset) = *lines.get(place.line.checked_sub(1)?)?;
    let names = names_around(offset);
    lines.retain(|(other, at)| *other == text && names_around(*at) == names);
    let rank = lines.partition_point(|(_, at)| *at < offset);
    Some(finding_id::of(&(names, rank, lines.len())))
}
