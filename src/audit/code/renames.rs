//! The names that the work replaced in the source, and the start's tests with the new names in them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::gains::changed_sources;
use super::lines::added_lines;
use super::outline::FileOutline;
use super::outline::items::ItemKind;
use super::outline::tokens::{TokenKind, hash_of};
use super::parsed_tree::ParsedTree;
use super::paths::stem;
use crate::audit::change::Change;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::language_of;
use crate::ecosystem::source::patterns::pattern;

/// Files are compared in pairs to find those that were renamed, so no more than this are.
const MAX_FILES_COMPARED: usize = 30;

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+"));

/// A map from each name that the work replaced to its new name.
pub struct RenamedNames(pub BTreeMap<String, String>);

/// The names that some files declare, and the lines that do so.
#[derive(Default)]
struct Declarations {
    names: HashSet<String>,
    /// The tokens of each line, in the order of the files.
    lines: Vec<Vec<String>>,
}

impl Declarations {
    fn of(files: ParsedTree, paths: &[&str]) -> Self {
        let mut found = Self::default();
        for outline in paths.iter().filter_map(|path| files.outline(path)) {
            let code = &outline.code;
            let mut by_line: BTreeMap<usize, Vec<String>> = BTreeMap::new();
            for index in code
                .all_indexes()
                .filter(|&index| is_in_a_declaration(&outline, index))
            {
                by_line
                    .entry(code.line_of(index))
                    .or_default()
                    .push(code.at(index).to_owned());
                if code.is(index, TokenKind::Word) {
                    found.names.insert(code.at(index).to_owned());
                }
            }
            found.lines.extend(by_line.into_values());
        }
        found
    }
}

/// Whether the token stands where names are declared, and not where they are only used.
fn is_in_a_declaration(outline: &FileOutline, index: usize) -> bool {
    let (code, offset) = (&outline.code, outline.code.offset_of(index));
    let mut around = outline.items.around(offset);
    let is_in_a_body = around.any(|item| {
        item.kind == ItemKind::Function
            && item
                .body
                .as_ref()
                .is_some_and(|body| body.contains(&offset))
    });
    let sets_a_field = matches!(code.before(index, 1), "." | "->") && code.at(index + 1) == "=";
    let is_in_a_value = || {
        let mut earlier = (0..index)
            .rev()
            .take_while(|&earlier| code.line_of(earlier) == code.line_of(index));
        earlier.any(|earlier| code.at(earlier) == "=" && code.parent_of(earlier).is_none())
    };
    let is_imported = outline
        .marks
        .around(CaptureKind::ImportedModule, offset)
        .is_some_and(|import| code.indexes(import).len() > 1);
    (!is_in_a_body || sets_a_field)
        && !outline.items.is_in_test_code(offset)
        && !is_imported
        && !is_in_a_value()
}

impl RenamedNames {
    /// A name was renamed if the source declares it no more, and declares a new one on a line that is otherwise the
    /// same.
    pub fn of(change: &Change) -> Self {
        let sources = changed_sources(change);
        let [then, now] = [ParsedTree::start(change), ParsedTree::end(change)]
            .map(|files| Declarations::of(files, &sources));
        let is_only_in = |here: &Declarations, there: &Declarations, name: &String| {
            here.names.contains(name) && !there.names.contains(name)
        };
        // A line's shape is its tokens, with a blank for each name that only its own version declares.
        let shape_of = |line: &[String], here: &Declarations, there: &Declarations| {
            let kept: Vec<_> = line
                .iter()
                .map(|token| (!is_only_in(here, there, token)).then_some(token))
                .collect();
            kept.contains(&None).then(|| hash_of(kept))
        };
        let mut new_lines: HashMap<u64, Vec<&Vec<String>>> = HashMap::new();
        for line in now.lines.iter().rev() {
            if let Some(shape) = shape_of(line, &now, &then) {
                new_lines.entry(shape).or_default().push(line);
            }
        }
        let mut renames = renamed_files(change, &sources);
        for old_line in &then.lines {
            let new_line =
                shape_of(old_line, &then, &now).and_then(|shape| new_lines.get_mut(&shape)?.pop());
            for (old, new) in old_line
                .iter()
                .zip(new_line.into_iter().flatten())
                .filter(|(old, new)| old != new)
            {
                renames.entry(old.clone()).or_insert_with(|| new.clone());
            }
        }
        Self(renames)
    }

    /// Returns the text of a test file with the new names, or None if it has no old one. Strings stay as they are, since they may
    /// be what a test expects, unless they name a module or a member of one.
    pub fn applied_to(&self, path: &str, text: &str) -> Option<String> {
        if !self.0.keys().any(|old| text.contains(old)) {
            return None;
        }
        let outline = FileOutline::parse(text, language_of(path)?).ok()?;
        let renamed = NAME.replace_all(text, |found: &Captures| {
            let name = found.get_match();
            let is_in = |capture| outline.marks.around(capture, name.start()).is_some();
            let may_change = !is_in(CaptureKind::String)
                || is_in(CaptureKind::ImportedModule)
                || is_in(CaptureKind::MockedName);
            let new = self.0.get(name.as_str()).filter(|_| may_change);
            new.map_or(name.as_str(), String::as_str).to_owned()
        });
        (renamed != text).then(|| renamed.into_owned())
    }
}

/// Maps the name of each deleted source file to that of a new file that has most of its lines.
fn renamed_files(change: &Change, sources: &[&str]) -> BTreeMap<String, String> {
    let (start, end) = (ParsedTree::start(change), ParsedTree::end(change));
    let lacking_in = |files: ParsedTree| -> Vec<&str> {
        let lacking = sources.iter().copied().filter(|path| !files.has(path));
        lacking.take(MAX_FILES_COMPARED).collect()
    };
    let added = lacking_in(start);
    let new_name_of = |gone: &str| {
        let old = start.text(gone)?;
        let has_most_of_it = |path: &&&str| {
            end.text(path)
                .is_some_and(|new| added_lines(&new, &old).len() * 2 < old.lines().count())
        };
        let new = added.iter().find(has_most_of_it)?;
        (stem(gone) != stem(new)).then(|| (stem(gone).to_owned(), stem(new).to_owned()))
    };
    lacking_in(end)
        .into_iter()
        .filter_map(new_name_of)
        .collect()
}

/// The names of the functions and types that the changed source files had, and that they no longer mention at all.
pub fn removed_names(change: &Change) -> HashSet<String> {
    let sources = changed_sources(change);
    let outlines = |files: ParsedTree| -> Vec<_> {
        sources
            .iter()
            .filter_map(|path| files.outline(path))
            .collect()
    };
    let mut names = HashSet::new();
    for outline in outlines(ParsedTree::start(change)) {
        let items = outline
            .items
            .all
            .iter()
            .filter(|item| !item.is_test_code && item.kind != ItemKind::Import);
        names.extend(items.map(|item| item.name.clone()));
    }
    for outline in outlines(ParsedTree::end(change)) {
        for text in outline.code.texts(&outline.whole()) {
            names.remove(text);
        }
    }
    names
}
