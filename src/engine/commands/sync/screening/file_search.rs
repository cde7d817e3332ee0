//! Searching a text for the names of some files, and for pieces of their lines, in one pass.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::model::error::{Error, Result};
use crate::model::text;

/// A shorter piece of a line is not looked for, since it could be in any output by chance.
const SHORTEST_PIECE_BYTES: usize = 12;
/// A single value from a file of secrets is looked for from this length on, unless it is a short word.
const SHORTEST_VALUE_BYTES: usize = 8;
/// Only the beginning of a longer piece is looked for, which also finds a line that was cut short.
const LONGEST_PIECE_BYTES: usize = 60;
/// At most this many pieces are looked for from one snapshot, or from the worktree.
const MAX_PIECES: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sought {
    /// Only the names of untracked files are looked for, so no file needs to be read.
    Names,
    NamesAndLines,
}

/// Whether git tracks a file that has uncommitted content.
#[derive(Clone, Copy, PartialEq)]
pub enum TrackingState {
    Tracked,
    Untracked,
    Ignored,
}

pub struct UncommittedFile {
    pub path: String,
    pub tracking: TrackingState,
    /// True for a file such as `.env`. A program may print one of its values without the rest of
    /// the line, so the values are looked for by themselves.
    pub holds_secrets: bool,
    /// When a file of the worktree was last written, in microseconds since 1970.
    pub modified: Option<i64>,
}

pub struct FileSearch {
    pub files: Vec<UncommittedFile>,
    /// For each pattern, the index of its file in `files`, and whether the pattern is that file's
    /// name.
    patterns: Vec<(usize, bool)>,
    automaton: AhoCorasick,
}

/// One place at which a text names or quotes a file.
pub struct FileMention<'a> {
    pub file: &'a UncommittedFile,
    pub is_a_name: bool,
    pub range: Range<usize>,
}

impl FileSearch {
    /// `lines_of` gives the uncommitted lines of a file, from its index in `files` and its path.
    pub fn new(
        files: Vec<UncommittedFile>,
        sought: Sought,
        lines_of: impl Fn(usize, &str) -> Vec<String>,
    ) -> Result<Self> {
        let (mut texts, mut patterns) = (Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            // A name such as `test` or `notes` is not looked for, since it is an everyday word too.
            if file.tracking != TrackingState::Tracked && file.path.contains(['.', '/', '-', '_']) {
                for spelling in spellings(&file.path) {
                    texts.push(spelling);
                    patterns.push((index, true));
                }
            }
            if sought == Sought::NamesAndLines && texts.len() < MAX_PIECES {
                let lines = lines_of(index, &file.path);
                let mut distinct: HashSet<&str> =
                    lines.iter().flat_map(|line| pieces(line)).collect();
                if file.holds_secrets {
                    distinct.extend(lines.iter().flat_map(|line| values(line)));
                }
                patterns.extend(distinct.iter().map(|_| (index, false)));
                texts.extend(distinct.into_iter().map(str::to_owned));
            }
        }
        let automaton = AhoCorasick::new(texts).map_err(|cause| {
            Error::input(format!("cannot look for the uncommitted files: {cause}"))
                .hint("move bulk data out of the worktree")
        })?;
        Ok(Self {
            files,
            patterns,
            automaton,
        })
    }

    pub fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = FileMention<'a>> {
        self.automaton.find_overlapping_iter(text).map(|found| {
            let (file, is_a_name) = self.patterns[found.pattern().as_usize()];
            FileMention {
                file: &self.files[file],
                is_a_name,
                range: found.range(),
            }
        })
    }
}

/// Splits a line at quotes, backslashes and tabs. JSON escapes those, so only the parts between
/// them read the same in a log that is JSON.
pub fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split(['"', '\\', '\t']).map(str::trim);
    parts
        .filter(|part| part.len() >= SHORTEST_PIECE_BYTES && part.contains(char::is_alphabetic))
        .map(|part| text::head(part, LONGEST_PIECE_BYTES))
}

/// The values in a line of settings, such as `abc123xyz` in `KEY=abc123xyz`. A comment has none.
fn values(line: &str) -> impl Iterator<Item = &str> {
    let setting = line.trim().trim_start_matches("export ");
    let fields = setting
        .split(['=', ':', '@', ' ', '\t', '"', '\'', '\\'])
        .filter(|field| !field.is_empty());
    let is_distinctive = |field: &&str| {
        field.len() >= SHORTEST_PIECE_BYTES
            || field.len() >= SHORTEST_VALUE_BYTES && !field.chars().all(char::is_lowercase)
    };
    let skipped = if setting.starts_with('#') {
        usize::MAX
    } else {
        usize::from(fields.clone().count() > 1)
    };
    fields
        .skip(skipped)
        .filter(is_distinctive)
        .map(|field| text::head(field, LONGEST_PIECE_BYTES))
}

/// The ways in which a log may spell a name: as it is, as git quotes it, as git's form reads inside
/// JSON, and with the `\u` escapes of JSON.
fn spellings(name: &str) -> Vec<String> {
    if name.is_ascii() {
        return vec![name.to_owned()];
    }
    let (mut by_git, mut in_json) = (String::new(), String::new());
    for character in name.chars() {
        if character.is_ascii() {
            by_git.push(character);
            in_json.push(character);
            continue;
        }
        for byte in character.to_string().bytes() {
            let _ = write!(by_git, "\\{byte:o}");
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _ = write!(in_json, "\\u{unit:04x}");
        }
    }
    vec![
        name.to_owned(),
        by_git.replace('\\', "\\\\"),
        by_git,
        in_json,
    ]
}
