//! Putting back a setup file while keeping the dependencies that it declares.
//!
//! The result is the other tree's file, into which only the parts that an ecosystem lists as harmless are copied. So a
//! key that nobody has heard of is put back, and so is the whole of a file that cannot be parsed.

mod json;
mod mixed_file;
mod toml;

use regex::Regex;

use self::json::mixed_json;
use self::mixed_file::MixedFile;
use self::toml::mixed_toml;
use crate::audit::change::{Change, Edit, Tree};
use crate::audit::put_back::build_text;
use crate::audit::put_back::moved_files::MovedFiles;
use crate::ecosystem::setup::{self, ManifestFormat, ManifestKeys};
use crate::ecosystem::source::patterns::pattern;

/// What a mixed file keeps besides its dependencies and its description.
pub struct AlsoKept<'a> {
    /// If this is set, the lines that tell the build of these files are kept.
    pub moved_files: Option<&'a MovedFiles<'a>>,
    /// Whether the other tree's tests come too, and need what they depended on.
    pub test_dependencies: bool,
}

/// The edit that puts back a setup file. None if nothing in it has to go back.
pub fn edit(path: &str, kept: &dyn Tree, other: &dyn Tree, also: &AlsoKept) -> Option<Edit> {
    match mixed(path, kept, other, also) {
        Some(file) if file.is_like_kept => None,
        Some(file) if !file.is_like_other => {
            Some(Edit::Write(path.to_owned(), file.text.into_bytes()))
        }
        _ => Some(Edit::whole(path, other)),
    }
}

/// Whether the work adds, removes or upgrades a dependency.
pub fn changes_dependencies(change: &Change) -> bool {
    change.paths.iter().any(|path| {
        let Some(manifest) = setup::manifest(path) else {
            return setup::is_dependency_list(path);
        };
        let [start, end] =
            [change.start, change.end].map(|tree| tree.text(path).unwrap_or_default());
        let file = match &manifest.format {
            ManifestFormat::Json(keys) => mixed_json(&end, &start, &split(keys.dependencies)),
            ManifestFormat::Toml(keys) => mixed_toml(&end, &start, &split(keys.dependencies), ""),
            ManifestFormat::Text { dependencies, .. } => {
                return any_of(&[dependencies]).is_some_and(|regex| {
                    let found = |text| regex.find_iter(text).map(|found| found.as_str());
                    found(&start).ne(found(&end))
                });
            }
        };
        file.is_some_and(|file| !file.is_like_other)
    })
}

/// The other tree's file with the harmless parts of the kept one. None if the file must be put back whole.
fn mixed(path: &str, kept: &dyn Tree, other: &dyn Tree, also: &AlsoKept) -> Option<MixedFile> {
    let (kept_text, other_text) = (kept.text(path)?, other.text(path));
    // Where the other tree has no such file, it has no settings in it either.
    let other_or_empty = || other_text.as_deref().or((!other.has(path)).then_some(""));
    let keys_of = |keys: &ManifestKeys| {
        let layout = if also.moved_files.is_some() {
            keys.layout
        } else {
            ""
        };
        [keys.dependencies, keys.description, layout]
            .map(split)
            .concat()
    };
    let declarations = match setup::manifest(path).map(|manifest| &manifest.format) {
        Some(ManifestFormat::Json(keys)) => {
            return mixed_json(&kept_text, other_or_empty()?, &keys_of(keys));
        }
        Some(ManifestFormat::Toml(keys)) => {
            let for_tests = if also.test_dependencies {
                keys.test_dependencies
            } else {
                ""
            };
            return mixed_toml(&kept_text, other_or_empty()?, &keys_of(keys), for_tests);
        }
        Some(ManifestFormat::Text {
            dependencies,
            description,
        }) => any_of(&[dependencies, description]),
        None if also.moved_files.is_some() => None,
        None => return None,
    };
    let other_text = other_text?;
    let text = build_text::mixed(
        &kept_text,
        &other_text,
        declarations.as_ref(),
        also.moved_files,
    )?;
    Some(MixedFile {
        // Files with the same text differ in their mode, which only putting back the whole file undoes.
        is_like_kept: text == kept_text && text != other_text,
        is_like_other: text == other_text,
        text,
    })
}

/// Splits a list of keys such as `dependencies pnpm/overrides` into the names that lead to each one.
fn split(keys: &'static str) -> Vec<Vec<&'static str>> {
    let keys = keys.split_ascii_whitespace();
    keys.map(|key| key.split('/').collect()).collect()
}

/// A regular expression that matches what any of these does. None if they are all empty.
fn any_of(expressions: &[&str]) -> Option<Regex> {
    let given = expressions
        .iter()
        .filter(|expression| !expression.is_empty());
    let groups: Vec<String> = given
        .map(|expression| format!("(?m:{expression})"))
        .collect();
    (!groups.is_empty()).then(|| pattern(&groups.join("|")))
}
