//! Keeping the edits to a build file that only tell the build of new, moved or removed files.
//!
//! ```diff
//! -SOURCES = cart.c
//! +SOURCES = cart.c tax.c
//! ```
//!
//! The final source does not build without this edit, so the recheck keeps it. Any other word that the line gained,
//! such as a compiler option, is left out.

use std::collections::BTreeSet;

use super::build_lines::{Piece, first_statement, is_between_words, texts, words};
use crate::audit::change::Tree;
use crate::audit::code::paths::{self, file_name, stem};
use crate::ecosystem::setup;

/// A changed line is looked for among so many of the lines that it may replace.
const MAX_LINES_COMPARED: usize = 200;

/// The files and folders by which two trees differ.
#[derive(Default)]
pub struct MovedFiles<'a> {
    added: BuildInputs<'a>,
    removed: BuildInputs<'a>,
    /// The tests that the work added. They are left out of a recheck, so the build must not be told of them.
    added_tests: BuildInputs<'a>,
    /// All of the kept tree's files but for its tests and setup files.
    existing: BuildInputs<'a>,
}

/// A set of files and folders, by the names that a build file would use for them.
#[derive(Default)]
struct BuildInputs<'a> {
    /// The files' names without their extensions, so that `a.o` stands for `a.c`.
    stems: BTreeSet<&'a str>,
    folders: BTreeSet<&'a str>,
}

impl BuildInputs<'_> {
    /// Whether a word of a build file names one of the files or folders.
    fn has(&self, word: &str) -> bool {
        let name = file_name(word.trim_end_matches(['/', '*']));
        name.contains('.') && self.stems.contains(stem(name)) || self.folders.contains(name)
    }
}

impl<'a> MovedFiles<'a> {
    /// `changed` has each changed path, and whether it is a test.
    pub fn new(
        changed: impl Iterator<Item = (&'a str, bool)>,
        kept: &'a dyn Tree,
        other: &dyn Tree,
    ) -> Self {
        let mut moved = Self::default();
        for (path, is_a_test) in changed {
            let (names, lacking) = match (kept.has(path), other.has(path), is_a_test) {
                (true, false, true) => (&mut moved.added_tests, other),
                (true, false, false) => (&mut moved.added, other),
                (false, true, false) => (&mut moved.removed, kept),
                _ => continue,
            };
            if !setup::is_setup_file(path) {
                names.stems.insert(stem(path));
            }
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let folders = folders.filter(|folder| !is_a_test && !lacking.has_folder(folder));
            names.folders.extend(folders.map(file_name));
        }
        let source = kept
            .paths()
            .iter()
            .filter(|path| !paths::is_test(path) && !setup::is_setup_file(path));
        moved.existing.stems = source.map(|path| stem(path)).collect();
        moved
    }

    /// The `old` lines of a hunk, with those changes of the `new` ones that only tell the build of files.
    pub fn registered_in(&self, old: &[Piece], new: &[Piece]) -> String {
        // For each new line, the old one that it replaces.
        let mut counterparts = Vec::new();
        let mut next = 0;
        for line in new {
            let mut nearby = old.iter().skip(next).take(MAX_LINES_COMPARED);
            let index = nearby
                .position(|old| self.is_an_update(old, line))
                .map(|index| next + index);
            next = index.map_or(next, |index| index + 1);
            counterparts.push(index);
        }
        let adds_a_test = new.iter().any(|line| self.names_a_new_test(line.text));

        let mut text = String::new();
        let (mut old_done, mut new_done) = (0, 0);
        while new_done < new.len() {
            if let Some(index) = counterparts[new_done] {
                text.push_str(&self.without_removed_files(&old[old_done..index]));
                text.push_str(&self.updated(&old[index], &new[new_done]));
                (old_done, new_done) = (index + 1, new_done + 1);
                continue;
            }
            let free = counterparts[new_done..]
                .iter()
                .take_while(|it| it.is_none())
                .count();
            let statement = first_statement(&new[new_done..new_done + free]);
            new_done += statement.len();
            let added = texts(statement).concat();
            // A line that begins like an old one is an edit of it, and the edit does more than register a file.
            let next_counterpart = counterparts[new_done..].iter().flatten().next();
            let limit = next_counterpart.copied().unwrap_or(old.len());
            let mut nearby = (old_done..limit).take(MAX_LINES_COMPARED);
            let first_word = words(&added).next();
            if let Some(index) = nearby.find(|&index| words(old[index].text).next() == first_word) {
                let end = index + first_statement(&old[index..limit]).len();
                text.push_str(&self.without_removed_files(&old[old_done..end]));
                // If the old line goes with its file, the new one may well be about another.
                let is_replaced = self.without_removed_files(&old[index..end]).is_empty();
                old_done = end;
                if !is_replaced {
                    continue;
                }
            }
            if statement[0].is_a_declaration && !adds_a_test || self.registers_something(&added) {
                text.push_str(&added);
            }
        }
        text + &self.without_removed_files(&old[old_done..])
    }

    /// Whether `new` is `old` with other files or libraries. If it begins alike, it may have gained other words too.
    fn is_an_update(&self, old: &Piece, new: &Piece) -> bool {
        let begins_alike = words(old.text).next() == words(new.text).next();
        if old.is_a_declaration && new.is_a_declaration {
            return begins_alike;
        }
        let [before, after] = [old, new].map(|line| words(line.text).collect::<BTreeSet<_>>());
        let mut gained = after.difference(&before);
        !before.is_disjoint(&after)
            && before
                .difference(&after)
                .all(|word| self.removed.has(word) || *word == ".")
            && (begins_alike
                || gained.all(|word| self.may_be_listed(word) || self.is_a_new_test(word)))
    }

    fn may_be_listed(&self, word: &str) -> bool {
        let is_an_input =
            setup::is_link_option(word) || self.added.has(word) || self.existing.has(word);
        is_an_input && !self.is_a_new_test(word)
    }

    /// The `new` line, without the words that it gained other than files and libraries.
    fn updated(&self, old: &Piece, new: &Piece) -> String {
        if old.is_a_declaration && new.is_a_declaration {
            return new.text.to_owned();
        }
        let before: BTreeSet<&str> = words(old.text).collect();
        let mut text = String::new();
        for part in new.text.split_inclusive(is_between_words) {
            let word = part.trim_end_matches(is_between_words);
            let stays = before.contains(word) || self.may_be_listed(word);
            text.push_str(if stays { part } else { &part[word.len()..] });
        }
        // If the line gained no file and lost none, the old line is safer. The punctuation around the dropped words
        // might not be valid by itself.
        if words(&text).eq(words(old.text)) && words(new.text).ne(words(old.text)) {
            return old.text.to_owned();
        }
        text
    }

    /// Whether a new statement names a new source file or only links with libraries, and names no new test.
    fn registers_something(&self, statement: &str) -> bool {
        let mut options = words(statement)
            .filter(|word| word.starts_with('-'))
            .peekable();
        let only_links = options.peek().is_some() && options.all(setup::is_link_option);
        let names_a_new_file = words(statement).any(|word| self.added.has(word));
        (only_links || names_a_new_file) && !self.names_a_new_test(statement)
    }

    fn is_a_new_test(&self, word: &str) -> bool {
        // A test may be named like its subject, and then the path tells which is meant.
        self.added_tests.has(word) && (!self.existing.has(word) || paths::is_test(word))
    }

    fn names_a_new_test(&self, text: &str) -> bool {
        words(text).any(|word| self.is_a_new_test(word))
    }

    /// Leaves out each statement that is about a file that is gone, unless it is about a test too.
    fn without_removed_files(&self, mut lines: &[Piece]) -> String {
        let mut text = String::new();
        while !lines.is_empty() {
            let statement = first_statement(lines);
            lines = &lines[statement.len()..];
            let statement = texts(statement).concat();
            let is_obsolete = words(&statement).any(|word| self.removed.has(word))
                && !words(&statement).any(paths::is_test);
            if !is_obsolete {
                text.push_str(&statement);
            }
        }
        text
    }
}
