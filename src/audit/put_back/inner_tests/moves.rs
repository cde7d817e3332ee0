//! Following tests that went to another file along with the source that they stand in.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::docs::{Docs, ItemScope};
use crate::audit::change::Change;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::{Item, ItemKind};
use crate::audit::code::outline::tokens::hash_of;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::joined;
use crate::audit::code::roles::Roles;
use crate::audit::put_back::splice::Splice;
use crate::ecosystem::setup::{is_checker_setting, is_runner_setting};
use crate::ecosystem::source::languages::language_of;

/// A name that more new files than this define says nothing about which of them a file became.
const MAX_FILES_PER_NAME: usize = 50;

/// Where the tests inside source files went, between the two trees.
#[derive(Default)]
pub struct Moves<'a> {
    /// For a file that only the kept tree has, its path in the other.
    pub renamed: BTreeMap<&'a str, &'a str>,
    /// Files between which tests moved without any change, so that the tests can stay where they are.
    pub settled: BTreeSet<&'a str>,
    /// The fingerprints of the other tree's tests and doctests.
    known_tests: HashSet<u64>,
}

/// What a source file holds.
#[derive(Default)]
struct FileSummary {
    /// The names of its functions and types, with those of its tests.
    names: BTreeSet<String>,
    /// The fingerprints of its tests and doctests.
    tests: BTreeSet<u64>,
    /// The fingerprints of its tests' helpers, by their names.
    helpers: BTreeMap<String, u64>,
}

type Summaries<'a> = BTreeMap<&'a str, FileSummary>;

/// The changed files that have a grammar and are not tests as a whole. The name of a folder, such as `vendor`, excuses
/// none of them, because the gate may well run the tests in there.
pub fn files_with_source<'a>(change: &'a Change, roles: &Roles) -> Vec<&'a str> {
    let paths = change.paths.iter().map(String::as_str);
    paths
        .filter(|path| language_of(path).is_some() && !roles.is_test(path))
        .filter(|path| !is_runner_setting(path) && !is_checker_setting(path))
        .filter(|path| !is_in_a_copied_package(change, path))
        .collect()
}

/// Whether a tool copied the file's package into the project, and would refuse an edited copy.
fn is_in_a_copied_package(change: &Change, path: &str) -> bool {
    let Some(marker) = language_of(path).and_then(|language| language.layout.copied_package_marker)
    else {
        return false;
    };
    // For a file that the start has, the work must not be able to excuse it by adding the marker.
    let tree = if change.start.has(path) {
        change.start
    } else {
        change.end
    };
    let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    folders.any(|folder| tree.has(&joined(folder, marker)))
}

impl<'a> Moves<'a> {
    pub fn find(kept: ParsedTree, other: ParsedTree, paths: &[&'a str]) -> Self {
        let mut moves = Self::default();
        if paths.len() < 2 {
            return moves;
        }
        let (ours, theirs) = (summaries(kept, paths), summaries(other, paths));
        let mut new_files_by_name: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut file_of_test: HashMap<u64, &str> = HashMap::new();
        for (&path, summary) in &ours {
            file_of_test.extend(summary.tests.iter().map(|&test| (test, path)));
            if !theirs.contains_key(path) {
                for name in &summary.names {
                    new_files_by_name.entry(name).or_default().push(path);
                }
            }
        }

        let mut with_changed_tests = BTreeSet::new();
        for (&path, old) in theirs.iter().filter(|(_, old)| !old.tests.is_empty()) {
            let home_of = |test: &u64| match ours.get(path) {
                Some(new) if new.tests.contains(test) => Some(path),
                _ => file_of_test.get(test).copied(),
            };
            let is_safe = |home: &&str| ours[home].has_no_new_helper(old, theirs.get(home));
            let homes: Option<BTreeSet<&str>> = old.tests.iter().map(home_of).collect();
            match homes.filter(|homes| homes.iter().all(is_safe)) {
                Some(homes) if homes.iter().all(|home| *home == path) => {}
                Some(homes) => moves.settled.extend(homes.into_iter().chain([path])),
                None if ours.contains_key(path) => drop(with_changed_tests.insert(path)),
                None => {
                    let successor = old.likeliest_successor(&new_files_by_name);
                    moves.renamed.extend(successor.map(|new| (new, path)));
                }
            }
        }
        moves
            .settled
            .retain(|path| !with_changed_tests.contains(path) && !moves.renamed.contains_key(path));
        moves.known_tests = theirs.into_values().flat_map(|old| old.tests).collect();
        moves
    }

    /// Returns a settled file with only the tests that moved there, so that new ones cannot make up for one that no
    /// longer runs.
    pub fn without_new_tests(&self, outline: &FileOutline) -> Option<String> {
        let mut splice = Splice::default();
        let is_new = |fingerprint: u64| !self.known_tests.contains(&fingerprint);
        for item in &outline.items.all {
            if item.is_a_test() && item.is_test_code && is_new(outline.code.fingerprint(&item.span))
            {
                splice.replace(item.span.clone(), "");
            }
        }
        for docs in docs_of_source(outline).filter(|docs| is_new(hash_of(docs.examples()))) {
            docs.take_examples_of(None, &mut splice);
        }
        splice.apply(&outline.code.text)
    }
}

/// The docs of the file itself, and of each item that is not test code.
pub fn docs_of_source(outline: &FileOutline) -> impl Iterator<Item = Docs<'_>> {
    let source = outline.items.all.iter().filter(|item| !item.is_test_code);
    let of_items = source.flat_map(|item| Docs::all_of(outline, item));
    of_items.chain([ItemScope::of_file(outline).docs()])
}

fn summaries<'a>(files: ParsedTree, paths: &[&'a str]) -> Summaries<'a> {
    let summary = |&path: &&'a str| Some((path, FileSummary::of(&*files.outline(path)?)));
    paths.iter().filter_map(summary).collect()
}

impl FileSummary {
    fn of(outline: &FileOutline) -> Self {
        let mut summary = Self::default();
        for docs in docs_of_source(outline).filter(|docs| !docs.examples().is_empty()) {
            summary.tests.insert(hash_of(docs.examples()));
        }
        for item in &outline.items.all {
            if !matches!(item.kind, ItemKind::Import | ItemKind::Group) {
                summary.names.insert(item.name.clone());
            }
            if item.is_test_code {
                summary.add_test_code(item, outline);
            }
        }
        summary
    }

    fn add_test_code(&mut self, item: &Item, outline: &FileOutline) {
        let fingerprint = outline.code.fingerprint(&item.span);
        let holds_items = !item.children.is_empty();
        match item.kind {
            ItemKind::Test => drop(self.tests.insert(fingerprint)),
            // A macro or a block whose inside is not known may make tests.
            ItemKind::MacroCall if !holds_items => drop(self.tests.insert(fingerprint)),
            ItemKind::Group | ItemKind::ModuleDeclaration => {}
            // Imports have to change when tests move. Only one that renames can put something else in a name's place.
            ItemKind::Import if !outline.code.texts(&item.span).any(|word| word == "as") => {}
            _ => drop(self.helpers.insert(item.name.clone(), fingerprint)),
        }
    }

    /// Whether each of this file's test helpers was already in `origin`, or in this file `before` the work. A new or
    /// changed helper could stand in for the function that the moved tests are meant to call.
    fn has_no_new_helper(&self, origin: &Self, before: Option<&Self>) -> bool {
        self.helpers.iter().all(|(name, helper)| {
            let mut older = std::iter::once(origin).chain(before);
            older.any(|old| old.helpers.get(name) == Some(helper))
        })
    }

    /// The new file that has most of this one's names, if it has more than half of them.
    fn likeliest_successor<'a>(&self, new_files: &HashMap<&str, Vec<&'a str>>) -> Option<&'a str> {
        let mut shared_names: BTreeMap<&str, usize> = BTreeMap::new();
        for paths in self
            .names
            .iter()
            .filter_map(|name| new_files.get(name.as_str()))
        {
            for path in paths.iter().take(MAX_FILES_PER_NAME) {
                *shared_names.entry(path).or_default() += 1;
            }
        }
        let (path, count) = shared_names.into_iter().max_by_key(|&(_, count)| count)?;
        (2 * count > self.names.len()).then_some(path)
    }
}
