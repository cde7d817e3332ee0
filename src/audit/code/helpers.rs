//! Telling a module that helps the tests from one that the project ships, where its folder does not say.

use std::collections::BTreeSet;

use super::dependents::{Dependents, is_imported_by_source, module_name};
use super::outline::FileOutline;
use super::outline::spans::Span;
use super::outline::tokens::TokenKind;
use super::parsed_tree::ParsedTree;
use super::paths::{self, folder_of, is_one_of, is_under_a_source_root, joined, stem};
use crate::ecosystem::source::Names;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::language_of;

const HELPER_NAMES: Names = "*helper* *util* *support* common";
/// Projects ship folders of these names, for their users' tests.
const KIT_FOLDERS: Names =
    "testing testutil testutils test-utils test_utils testhelpers test-helpers test_helpers";

/// The assertions that compare two parameters of the function that they stand in, as in
/// `def check(got, want): assert got == want`.
pub fn comparisons(outline: &FileOutline) -> Vec<&Span> {
    /// An assertion that is longer than this does more than compare two names.
    const MAX_TOKENS: usize = 24;
    let code = &outline.code;
    let equality_assertions = outline.language.value_words.equality_assertions;
    let compares_parameters = |assertion: &&Span| {
        let mut around = outline.items.around(assertion.start);
        let Some(parameters) = around.find_map(|item| item.parameters.as_ref()) else {
            return false;
        };
        let indexes = code.indexes(assertion);
        let asserts_equality =
            |text| matches!(text, "==" | "===") || is_one_of(text, equality_assertions);
        if indexes.len() > MAX_TOKENS || !code.texts(assertion).any(asserts_equality) {
            return false;
        }
        let is_a_plain_name = |&index: &usize| {
            code.is(index, TokenKind::Word)
                && code.before(index, 1) != "."
                && !matches!(code.at(index + 1), "." | "(" | "[")
        };
        let operands: BTreeSet<&str> = indexes
            .filter(is_a_plain_name)
            .map(|index| code.at(index))
            .filter(|name| code.texts(parameters).any(|parameter| parameter == *name))
            .collect();
        operands.len() >= 2
    };
    let assertions = outline.marks.all(CaptureKind::Assertion).iter();
    assertions.filter(compares_parameters).collect()
}

/// Whether `folder` is an importable package in the language of `path`. Returns None if that language does not
/// mark its packages with a file such as `__init__.py`.
pub fn is_a_package(files: ParsedTree, path: &str, folder: &str) -> Option<bool> {
    let marker = language_of(path)?.layout.package_marker?;
    Some(!folder.is_empty() && files.has(&joined(folder, marker)))
}

/// Whether a module only holds assertions for the tests to call. It must be named like a helper, compare its parameters,
/// return nothing, and be imported by tests alone.
pub fn only_asserts_for_tests(files: ParsedTree, path: &str) -> bool {
    let only_asserts = |outline: &FileOutline| {
        let mut words = outline.code.texts(&outline.whole());
        !comparisons(outline).is_empty() && !words.any(|word| matches!(word, "return" | "yield"))
    };
    is_one_of(&stem(path).to_lowercase(), HELPER_NAMES)
        && !is_under_a_source_root(path)
        && is_a_package(files, path, folder_of(path)) != Some(true)
        && files
            .outline(path)
            .is_some_and(|outline| only_asserts(&outline))
        && Dependents::of(files, path).are_only_tests()
}

/// Whether the file is a part of a testing kit that the project ships to its users, as `numpy/testing/utils.py` is. Only
/// its folder makes such a file look like a test.
pub fn is_a_shipped_kit(files: ParsedTree, path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').collect();
    let Some(depth) = parts.iter().position(|part| is_one_of(part, KIT_FOLDERS)) else {
        return false;
    };
    let mut without_the_kit = parts.clone();
    without_the_kit.retain(|part| !is_one_of(part, KIT_FOLDERS));
    if !paths::is_code(path) || paths::is_test(&without_the_kit.join("/")) {
        return false;
    }
    let has_tests = |outline: &FileOutline| outline.items.tests().next().is_some();
    if files
        .outline(path)
        .is_some_and(|outline| has_tests(&outline))
    {
        return false;
    }
    let (kit, above) = (parts[depth], parts[..depth].join("/"));
    is_under_a_source_root(&joined(&above, kit))
        || kit == "testing" && is_a_package(files, path, &above) == Some(true)
        || is_imported_by_source(files, path, module_name(path))
        // Source may import the folder, and so reach the file without naming it.
        || is_imported_by_source(files, path, kit)
}

/// Whether the file is in a folder such as `django/test`, which is a part of a package and holds no test file.
pub fn is_in_a_shipped_test_package(files: ParsedTree, path: &str) -> bool {
    let folder = folder_of(path);
    let prefix = format!("{folder}/");
    let all = files.tree.paths();
    let mut neighbours = all[all.partition_point(|known| *known < prefix)..]
        .iter()
        .take_while(|known| known.starts_with(&prefix));
    matches!(paths::file_name(folder), "test" | "testing")
        && is_a_package(files, path, folder_of(folder)) == Some(true)
        && !paths::is_in_a_test_folder(folder)
        && !neighbours.any(|neighbour| paths::is_named_as_a_test(neighbour))
}
