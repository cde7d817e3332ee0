//! Files that are compiled only because another file declares them as a module, as Rust's `mod cart;` does.

use std::collections::HashMap;
use std::rc::Rc;

use super::outline::FileOutline;
use super::outline::items::{Item, ItemKind};
use super::outline::tokens::unquoted;
use super::parsed_tree::ParsedTree;
use super::paths::stem;
use crate::ecosystem::source::DeclaredModules;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::language_of;

/// The declaration of one file in another.
pub struct Declaration {
    /// The file that holds the declaration.
    pub path: String,
    /// The name of the module.
    pub module: String,
    pub is_only_for_tests: bool,
}

/// How the file's language declares modules. It is None for a language that compiles files without a declaration.
pub fn rules_for(path: &str) -> Option<&'static DeclaredModules> {
    language_of(path)?.layout.modules.as_ref()
}

/// Returns the declaration of `path`, then that of the file which holds it, and so on towards the root of the build.
pub fn declarations_above(files: ParsedTree, path: &str) -> Vec<Declaration> {
    let chain = std::iter::successors(declaration_of(files, path), |below| {
        declaration_of(files, &below.path)
    });
    // Files could declare each other in a circle. A real chain takes at most two steps for each folder in the path.
    chain.take(2 * path.split('/').count()).collect()
}

/// Whether the build compiles the file, as a root or as a declared module.
pub fn is_compiled(files: ParsedTree, path: &str) -> bool {
    rules_for(path).is_some_and(|rules| (rules.is_root)(path))
        || declaration_of(files, path).is_some()
}

fn declaration_of(files: ParsedTree, path: &str) -> Option<Declaration> {
    let possible = (rules_for(path)?.declarations_of)(path)?;
    let module = possible.module;
    possible.files.into_iter().find_map(|candidate| {
        let is_only_for_tests = *declared_in(files, &candidate).get(module)?;
        Some(Declaration {
            path: candidate,
            module: module.to_owned(),
            is_only_for_tests,
        })
    })
}

/// The modules that a file declares, each with whether all its declarations are only for tests.
fn declared_in(files: ParsedTree, path: &str) -> Rc<HashMap<String, bool>> {
    files.cache.declarations.get_or(path, || {
        let mut declared = HashMap::new();
        if let Some(outline) = files.outline(path) {
            for (module, item) in declarations_in(&outline) {
                *declared.entry(module.to_owned()).or_insert(true) &= item.is_test_code;
            }
        }
        Rc::new(declared)
    })
}

/// Each declaration in a file, with the name of the file that it stands for.
pub fn declarations_in(outline: &FileOutline) -> impl Iterator<Item = (&str, &Item)> {
    let items = outline.items.all.iter();
    items
        .filter(|item| item.kind == ItemKind::ModuleDeclaration)
        .map(|item| {
            let own_path = outline
                .marks
                .within(CaptureKind::ModulePath, &item.head())
                .first();
            let module = own_path.map(|path| stem(unquoted(outline.text(path))));
            (module.unwrap_or(&item.name), item)
        })
}
