//! Which code imports a module or names a data file.

use std::collections::BTreeSet;
use std::rc::Rc;

use aho_corasick::AhoCorasick;

use super::outline::FileOutline;
use super::outline::tokens::TokenKind;
use super::parsed_tree::ParsedTree;
use super::paths::{self, file_name, folder_of, is_one_of, stem};
use super::suite::calls::count_of_the_words;
use crate::ecosystem::setup::is_runner_setting;
use crate::ecosystem::source::Language;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::{are_related, language_of};

/// The files that import a given module or name a given data file, split into tests and source.
pub struct Dependents {
    pub tests: Vec<String>,
    pub sources: Vec<String>,
}

impl Dependents {
    pub fn of(files: ParsedTree, path: &str) -> Self {
        let users = match language_of(path) {
            Some(language) => importers(files, language, module_name(path)).to_vec(),
            None => readers(files, path),
        };
        let others = users.into_iter().filter(|user| user != path);
        let (tests, sources) = others.partition(|user| is_of_the_tests(user));
        Self { tests, sources }
    }

    pub fn are_only_tests(&self) -> bool {
        self.sources.is_empty() && !self.tests.is_empty()
    }
}

fn is_of_the_tests(path: &str) -> bool {
    paths::is_test(path) || is_runner_setting(path)
}

/// Whether any source imports a module that is called `name`, in the language of the file at `path`.
pub fn is_imported_by_source(files: ParsedTree, path: &str, name: &str) -> bool {
    language_of(path).is_some_and(|language| {
        let importers = importers(files, language, name);
        importers
            .iter()
            .any(|importer| importer != path && !is_of_the_tests(importer))
    })
}

/// The last part of the name by which the file is imported. It is `cart` for both `shop/cart.py` and `cart/index.js`.
pub fn module_name(path: &str) -> &str {
    let is_its_folder = language_of(path)
        .is_some_and(|language| is_one_of(stem(path), language.layout.imported_as_their_folder));
    if is_its_folder && path.contains('/') {
        file_name(folder_of(path))
    } else {
        stem(path)
    }
}

/// The files that may import `module`. A file that cannot be parsed counts if it has the module's name.
fn importers(files: ParsedTree, language: &Language, module: &str) -> Rc<[String]> {
    let imports_it = |path: &&String| match language_of(path) {
        Some(its_own) if !are_related(its_own, language) => false,
        // This spares the parsing of most files.
        Some(_) if count_of_the_words(&files.tree.text(path).unwrap_or_default(), module) == 0 => {
            false
        }
        Some(_) => files
            .outline(path)
            .is_none_or(|outline| imported_names(&outline).any(|name| name == module)),
        // A file that has no grammar, such as a component or a shell script, may use what it names by a path.
        None => {
            let text = files.text(path).unwrap_or_default();
            !is_of_the_tests(path) && text.contains(&format!("/{module}"))
        }
    };
    let key = format!("{} {module}", language.name);
    files.cache.importers.get_or(&key, || {
        let candidates = files_that_mention(files, module);
        candidates.iter().filter(imports_it).cloned().collect()
    })
}

/// The names of the modules and files that a file may import. A path gives its last part, with and without extension.
pub fn imported_names(outline: &FileOutline) -> impl Iterator<Item = &str> {
    let code = &outline.code;
    let names_at = |index: usize| {
        if code.is(index, TokenKind::Quoted) {
            let path = code.unquoted(index);
            [stem(path), file_name(path)]
        } else {
            [code.at(index); 2]
        }
    };
    let imported = outline.marks.all(CaptureKind::ImportedModule).iter();
    imported
        .flat_map(|span| code.indexes(span))
        .flat_map(names_at)
}

/// The names by which code may refer to a data file. Source often builds the path from a folder and a name.
fn names_of_data(path: &str) -> impl Iterator<Item = &str> {
    let names = [stem(path), file_name(folder_of(path))];
    names.into_iter().filter(|name| !name.is_empty())
}

/// The code files that name a data file. A test must have the file's whole name. In source, a string with a part of its
/// path is enough.
fn readers(files: ParsedTree, path: &str) -> Vec<String> {
    let names: Vec<&str> = names_of_data(path).collect();
    let has_a_part_of_its_path = |outline: &FileOutline| {
        let mut strings = outline.marks.all(CaptureKind::String).iter();
        strings.any(|string| {
            let mut parts = outline.text(string).split(['/', '.', '"', '\'', '`']);
            parts.any(|part| names.contains(&part))
        })
    };
    let reads_it = |reader: &String| match files.outline(reader) {
        Some(outline) => {
            outline.code.uncommented().contains(file_name(path))
                || !is_of_the_tests(reader) && has_a_part_of_its_path(&outline)
        }
        None => files
            .text(reader)
            .is_some_and(|text| text.contains(file_name(path))),
    };
    let mut candidates = BTreeSet::new();
    for name in &names {
        candidates.extend(files_that_mention(files, name).iter().cloned());
    }
    candidates.into_iter().filter(reads_it).collect()
}

/// The project's own code files in whose text `name` occurs.
///
/// The first question reads the whole tree. That pass also looks for the names of all changed files and their folders,
/// since those are what the rules go on to ask about. So the tree is read once, and not once for each changed file.
pub fn files_that_mention(files: ParsedTree, name: &str) -> Rc<[String]> {
    let mentions = &files.cache.mentions;
    if let Some(known) = mentions.get(name) {
        return known;
    }
    let mut names = BTreeSet::from([name]);
    for path in files.changed {
        names.insert(stem(path));
        names.extend(folder_of(path).split('/'));
    }
    names.retain(|name| !name.is_empty() && mentions.get(name).is_none());
    let names: Vec<&str> = names.into_iter().collect();
    for (name, paths) in names.iter().zip(search_the_tree(files, &names)) {
        mentions.insert(name, paths.into());
    }
    mentions.get(name).unwrap_or_default()
}

/// Returns, for each of `names`, the project's own code files in whose text it occurs.
pub fn search_the_tree(files: ParsedTree, names: &[&str]) -> Vec<Vec<String>> {
    let mut found = vec![Vec::new(); names.len()];
    let Ok(searcher) = AhoCorasick::new(names) else {
        return found;
    };
    let is_own_code = |path: &&String| paths::is_code(path) && !paths::is_vendored(path);
    for path in files.tree.paths().iter().filter(is_own_code) {
        // Most of these texts are never needed again, so they are not kept.
        let text = files.tree.text(path).unwrap_or_default();
        for mention in searcher.find_overlapping_iter(&text) {
            let paths = &mut found[mention.pattern().as_usize()];
            if paths.last() != Some(path) {
                paths.push(path.clone());
            }
        }
    }
    found
}
