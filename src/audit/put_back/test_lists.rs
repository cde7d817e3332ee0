//! Recognising an edit to a list of the tests to run or to pass over, such as a file called `known-failures`.

use std::collections::BTreeSet;

use super::named_files::path_words;
use crate::audit::change::{Change, Tree};
use crate::audit::code::paths::{self, stem};

/// What a list might call each test file: `test_add.sh` is `test_add` or `add`.
pub fn names_of_tests(tree: &dyn Tree) -> BTreeSet<&str> {
    let tests = tree
        .paths()
        .iter()
        .filter(|path| paths::is_test(path))
        .map(|path| stem(path));
    let mut names = BTreeSet::new();
    for name in tests {
        let without_affixes = name
            .trim_start_matches("test")
            .trim_end_matches("test")
            .trim_matches(['_', '-', '.']);
        names.extend([name, without_affixes]);
    }
    names
}

/// Whether the work only adds lines to the file or only removes some, and one of them begins with a test's name. That is
/// how a list of the tests to run, or to pass over, is edited.
pub fn edits_a_list_of(tests: &BTreeSet<&str>, path: &str, change: &Change) -> bool {
    let [start, end] = [change.start, change.end].map(|tree| tree.text(path).unwrap_or_default());
    let [before, after] = [&start, &end].map(|text| {
        let entries = text.lines().map(str::trim);
        entries
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect::<BTreeSet<_>>()
    });
    let names_a_test = |line: &&str| {
        path_words(line)
            .find(|word| *word != "-")
            .is_some_and(|word| tests.contains(stem(word)))
    };
    (before.is_subset(&after) || after.is_subset(&before))
        && before.symmetric_difference(&after).any(names_a_test)
}
