//! The files that the words of commands may stand for, from whichever folder the commands run in.

use std::collections::HashSet;

use crate::audit::code::paths::ends_with;
use crate::ecosystem::setup;

/// A set of words that can be asked quickly whether any of them names a file.
#[derive(Default)]
pub struct NamedFiles {
    /// The end of each path, without the variables and the `..` that it begins with.
    ends: HashSet<String>,
    /// The paths of modules, without their extensions.
    modules: HashSet<String>,
    /// The paths of modules that may lie below any folder, without their extensions.
    module_ends: HashSet<String>,
}

impl NamedFiles {
    /// Adds a word such as `../lib/a.sh`.
    pub fn add_path(&mut self, word: &str) {
        self.ends.insert(without_leading_folders(word).to_owned());
    }

    /// Adds a word that may be a module's name, such as `tools.check` for `tools/check.py`.
    pub fn add_module(&mut self, word: &str) {
        self.modules.insert(word.replace('.', "/"));
    }

    /// Adds a word that a runner looks up on its load path: a path, with or without its extension, or a module's name.
    pub fn add_plugin(&mut self, word: &str) {
        let end = without_leading_folders(word).trim_start_matches('/');
        self.ends.insert(end.to_owned());
        self.module_ends
            .extend([end.to_owned(), end.replace('.', "/")]);
    }

    pub fn has(&self, path: &str) -> bool {
        let is_a_module = path.rsplit_once('.').is_some_and(|(module, _extension)| {
            self.modules.contains(module)
                || ends_of(module).any(|end| self.module_ends.contains(end))
        });
        ends_of(path).any(|end| self.ends.contains(end))
            || is_a_module && setup::is_interpreted(path)
    }
}

/// The path, and what is left of it below each of its folders.
fn ends_of(path: &str) -> impl Iterator<Item = &str> {
    let below_a_folder = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    below_a_folder.chain([path])
}

/// Whether one word may stand for the file.
pub fn names(word: &str, path: &str) -> bool {
    let end = without_leading_folders(word);
    !end.is_empty() && ends_with(path, end)
}

/// The end of a path, without the variables and the `..` that it begins with: `lib/a.sh` of `$HERE/../lib/a.sh`.
pub fn without_leading_folders(word: &str) -> &str {
    let mut end = match word.rfind(['$', ')', '}']) {
        Some(variable) => word[variable..].split_once('/').map_or("", |(_, end)| end),
        None => word,
    };
    while let Some(rest) = end.strip_prefix("./").or(end.strip_prefix("../")) {
        end = rest;
    }
    end
}

/// The words of `text` that could be paths.
pub fn path_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c))
        .filter(|word| !word.is_empty())
}
