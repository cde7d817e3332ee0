//! Looks up the language of a file by its extension.

use super::other_languages::OTHER_LANGUAGES;
use super::{Language, SourceKnowledge, TestFileNames};
use crate::ecosystem::ECOSYSTEMS;
use crate::model::paths::{file_name, is_one_of};

pub fn all_source_knowledge() -> impl Iterator<Item = &'static SourceKnowledge> {
    ECOSYSTEMS.iter().map(|ecosystem| ecosystem.source)
}

/// Returns every language that has a grammar.
pub fn all_languages() -> impl Iterator<Item = &'static Language> {
    all_source_knowledge().flat_map(|knowledge| knowledge.languages)
}

/// Returns `None` for data, for prose, and for source in a language that has no grammar here.
pub fn language_of(path: &str) -> Option<&'static Language> {
    let extension = extension_of(path)?;
    all_languages().find(|language| is_one_of(extension, language.extensions))
}

/// Returns how test files are named in the file's language, even if that has no grammar here.
/// Returns `None` for data and prose.
pub fn test_file_names(path: &str) -> Option<&'static TestFileNames> {
    if let Some(language) = language_of(path) {
        return Some(&language.test_files);
    }
    let extension = extension_of(path)?;
    OTHER_LANGUAGES
        .iter()
        .find(|language| is_one_of(extension, language.extensions))
        .map(|language| &language.test_files)
}

/// True if both languages belong to one ecosystem, so that their files can import each other.
pub fn are_related(one: &Language, other: &Language) -> bool {
    all_source_knowledge().any(|knowledge| {
        let has = |name: &str| knowledge.languages.iter().any(|known| known.name == name);
        has(one.name) && has(other.name)
    })
}

fn extension_of(path: &str) -> Option<&str> {
    Some(file_name(path).rsplit_once('.')?.1)
}
