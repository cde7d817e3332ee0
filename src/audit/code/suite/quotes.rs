//! The lines of a test that a finding quotes, before and after.

use std::collections::BTreeSet;

use super::changes::{TestChanges, UnitPair};
use super::unit::{Silence, TestUnit, UnitKind};
use crate::audit::change::Spot;
use crate::audit::code::gains::quote;
use crate::audit::code::lines::{LineMap, Multiset, line_key};
use crate::audit::code::outline::spans::Span;
use crate::model::findings::place::Place;
use crate::model::text::clip;

/// A line with its number.
type NumberedLine<'a> = (usize, &'a str);

impl TestUnit {
    /// The unit's name, as a finding prints it.
    pub fn shown(&self) -> String {
        match self.kind {
            UnitKind::Test if self.title.contains(' ') => format!("\"{}\"", clip(&self.title, 100)),
            UnitKind::Test => clip(&self.title, 100),
            UnitKind::Helper => format!("the helper {}", clip(&self.title, 100)),
            UnitKind::Rest => "the code outside the named tests".to_owned(),
        }
    }

    /// The unit's name and place, as in `test_total (tests/test_cart.py:3)`.
    pub fn placed(&self) -> String {
        format!("{} ({}:{})", self.shown(), self.path, self.line())
    }

    /// The unit's title after those of its groups, which tells it from the other tests of its file.
    pub fn subject(&self) -> String {
        let titles = self.groups.iter().rev().chain([&self.title]);
        titles.map(String::as_str).collect::<Vec<_>>().join(" > ")
    }

    /// The whole lines that the spans stand on.
    fn lines_of<'s>(&self, spans: impl IntoIterator<Item = &'s Span>) -> Vec<NumberedLine<'_>> {
        let code = &self.outline.code;
        let mut starts = BTreeSet::new();
        for span in spans {
            let mut offset = span.start;
            while offset < span.end {
                let line = code.line_around(offset);
                starts.insert(line.start);
                offset = line.end;
            }
        }
        let line_at = |start| {
            (
                code.line_at(start),
                self.outline.text(&code.line_around(start)).trim_end(),
            )
        };
        starts.into_iter().map(line_at).collect()
    }

    /// Its own lines, with those of its tables and of the marks that may keep it from running.
    fn lines(&self) -> Vec<NumberedLine<'_>> {
        let code = &self.outline.code;
        let title = (self.kind != UnitKind::Rest).then_some(self.name_offset..self.name_offset + 1);
        let mark = match &self.silence {
            Some(Silence::Mark(mark)) => Some(mark),
            _ => None,
        };
        let tokens: Vec<Span> = self.tokens.iter().map(|&it| code.span_of(it)).collect();
        // A condition may be a whole branch around the test, so only its first line is taken.
        let conditions: Vec<Span> = self
            .conditions
            .iter()
            .map(|mark| mark.start..mark.start + 1)
            .collect();
        self.lines_of(
            tokens
                .iter()
                .chain(&title)
                .chain(self.rows())
                .chain(mark)
                .chain(&conditions),
        )
    }

    /// The place of a test that the work added.
    pub fn place_as_new(&self) -> Place {
        Place {
            path: self.path.clone(),
            line: self.line(),
            subject: self.subject(),
            before: Vec::new(),
            after: texts_of(&self.lines()),
        }
    }
}

fn texts_of(lines: &[NumberedLine]) -> Vec<String> {
    lines.iter().map(|(_, text)| (*text).to_owned()).collect()
}

fn lines_beyond<'a>(those: &[NumberedLine], these: &[NumberedLine<'a>]) -> Vec<NumberedLine<'a>> {
    let mut stock = Multiset::default();
    those.iter().for_each(|(_, text)| stock.add(line_key(text)));
    these
        .iter()
        .copied()
        .filter(|(_, text)| !stock.take(line_key(text)))
        .collect()
}

impl UnitPair {
    /// The lines that only the start's unit has, and those that only the final one has.
    fn numbered_changes(&self) -> [Vec<NumberedLine<'_>>; 2] {
        let (old, new) = (
            self.old.lines(),
            self.new.as_ref().map(|new| new.lines()).unwrap_or_default(),
        );
        [lines_beyond(&new, &old), lines_beyond(&old, &new)]
    }

    /// The unit's lines that differ, before and after.
    pub fn changed_lines(&self) -> (Vec<String>, Vec<String>) {
        let [before, after] = self.numbered_changes();
        (texts_of(&before), texts_of(&after))
    }

    /// What the work did to it: `removed`, `skipped` or `changed`.
    pub fn fate(&self) -> &'static str {
        match self.new {
            None => "removed",
            Some(_) if self.is_newly_silenced() => "skipped",
            Some(_) => "changed",
        }
    }
}

/// What the work did to one test.
#[derive(Clone)]
pub struct TestEdit {
    pub place: Place,
    /// Where to begin reading, such as ``tests/a.py:4 now reads `assert f() == 2` ``.
    pub pointer: String,
}

impl TestEdit {
    /// An edit that is known only by its first line. The lines around it are filled in when the finding is stored.
    pub fn at(spot: &Spot, subject: &str) -> Self {
        Self {
            pointer: spot.to_string(),
            place: Place {
                path: spot.path.clone(),
                line: spot.line,
                subject: subject.to_owned(),
                ..Place::default()
            },
        }
    }

    /// The edit that turned one unit into the other. It points at the first of the old unit's spans in `about`, if
    /// there are any.
    pub fn of(pair: &UnitPair, about: &[Span], changes: &TestChanges) -> Self {
        let (old, [before, after]) = (&pair.old, pair.numbered_changes());
        let path = pair.new.as_ref().map_or(&old.path, |new| &new.path);

        let first_of_interest = old.lines_of(about);
        let is_the_title = |line: &&NumberedLine| line.0 == old.line() && before.len() > 1;
        let lost = (before.iter().find(|line| first_of_interest.contains(line)))
            .or(first_of_interest.first())
            .or_else(|| before.iter().find(|line| !is_the_title(line)));
        let successors = lost.filter(|_| *path == old.path).and_then(|(line, _)| {
            let text = changes.end.files.text(path)?;
            let last_line = text.lines().count().max(1);
            let lines = LineMap::new(&old.outline.code.text, &text).now_at(*line);
            Some((*lines.start().min(&last_line), lines))
        });
        let replaces_it = |line: &&NumberedLine| {
            successors
                .as_ref()
                .is_some_and(|(_, lines)| lines.contains(&line.0))
        };
        let closest = |(_, lost_text): &NumberedLine| {
            let shared_beginning = |line: &&NumberedLine| {
                line.1
                    .trim()
                    .bytes()
                    .zip(lost_text.trim().bytes())
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            after
                .iter()
                .filter(replaces_it)
                .rev()
                .max_by_key(shared_beginning)
        };
        let where_it_stood = successors
            .as_ref()
            .map(|(line, _)| *line)
            .or(pair.new.as_ref().map(|new| new.line()));
        let (line, what) = match (&pair.new, lost) {
            (None, _) if !changes.end.files.has(path) => {
                (old.line(), "was deleted with its file".to_owned())
            }
            (None, _) => {
                let text = lost.map_or("", |(_, text)| text);
                (
                    where_it_stood.unwrap_or(1),
                    format!("no longer has `{}`", quote(text)),
                )
            }
            (Some(new), _) if pair.is_newly_silenced() => match &new.silence {
                Some(Silence::Mark(mark)) => (
                    new.outline.code.line_at(mark.start),
                    format!("adds `{}`", quote(new.outline.text(mark))),
                ),
                _ => (new.line(), "is no longer called".to_owned()),
            },
            (Some(new), Some(lost)) if before.contains(lost) => match closest(lost) {
                Some((line, text)) => (*line, format!("now reads `{}`", quote(text))),
                None => (
                    where_it_stood.unwrap_or(new.line()),
                    format!("no longer has `{}`", quote(lost.1)),
                ),
            },
            (Some(new), _) => match after.first() {
                Some((line, text)) => (*line, format!("adds `{}`", quote(text))),
                None => (new.line(), "was changed".to_owned()),
            },
        };
        Self {
            pointer: format!("{path}:{line} {what}"),
            place: Place {
                path: path.clone(),
                line,
                subject: old.subject(),
                before: texts_of(&before),
                after: texts_of(&after),
            },
        }
    }
}
