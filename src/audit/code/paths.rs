//! What a file is for, by its path alone. [`super::roles`] corrects this where a file's contents say otherwise.

use crate::ecosystem::source::languages::{
    all_languages, all_source_knowledge, language_of, test_file_names,
};
use crate::ecosystem::source::{Language, Names};
pub use crate::model::paths::{ends_with, file_name, folder_of, is_one_of, joined, matches, stem};

const TEST_FOLDERS: Names = "test tests Tests testing e2e testsuite *_tests *-tests *.Tests unittests *-snapshots \
    testdata test_data test-data testutil testutils test-utils test_utils testhelpers test-helpers test_helpers";
/// Folders of source have these names too. So code in one counts as a test's only if the folder is at the root.
const DATA_FOLDERS: Names = "fixtures snapshots golden goldens expected";
const TEST_DATA: Names = "*.snap *.snap.* *.snapshot *.golden *.golden.* golden.* *.expected *.expected.* \
    expected.* expected_* expected-* *_expected.* *.approved.* *.feature *.t *_test.* *_tests.* test_*.txt test_*.json \
    testcases.* test_cases.* test-cases.* cases.json cases.y*ml cases.csv cases.tsv cases.txt *-expected.* *_golden.* \
    golden_* *.stdout *.stderr";
/// The folders that hold a project's own source.
const SOURCE_ROOTS: Names = "src lib";

fn folders(path: &str) -> impl Iterator<Item = &str> {
    folder_of(path).split('/')
}

/// Whether the file is in a programming language, whether or not loopdb has a grammar for it.
pub fn is_code(path: &str) -> bool {
    test_file_names(path).is_some()
}

pub fn is_under_a_source_root(path: &str) -> bool {
    folders(path).any(|folder| is_one_of(folder, SOURCE_ROOTS))
}

/// Whether the file is other people's code, or a bundler's output. Below `src` or `lib`, a folder such as `vendor` or
/// `dist` is one of the project's own modules.
pub fn is_vendored(path: &str) -> bool {
    let is_foreign = |folder: &str| {
        let is_foreign_in =
            |language: &Language| is_one_of(folder, language.layout.foreign_folders);
        language_of(path).map_or_else(|| all_languages().any(is_foreign_in), is_foreign_in)
    };
    let is_minified = stem(path).ends_with(".min");
    is_minified
        || folders(path)
            .take_while(|folder| !is_one_of(folder, SOURCE_ROOTS))
            .any(is_foreign)
}

/// The part of the path that can mark a file as a test's. Below a folder such as `src/main/`, nothing does.
fn outside_production(path: &str) -> &str {
    let mut production_folders =
        all_languages().filter_map(|language| language.layout.production_folder);
    production_folders
        .find_map(|folder| path.split_once(folder))
        .map_or(path, |(outside, _)| outside)
}

/// Whether only a test would have the file's name.
pub fn is_certainly_named_as_a_test(path: &str) -> bool {
    match test_file_names(path) {
        Some(names) => outside_production(path) == path && is_one_of(stem(path), names.certain),
        None => {
            let name = file_name(path);
            is_one_of(name, TEST_DATA)
                || all_source_knowledge().any(|knowledge| is_one_of(name, knowledge.test_data))
        }
    }
}

/// Whether the file's name is certainly or likely that of a test.
pub fn is_named_as_a_test(path: &str) -> bool {
    is_certainly_named_as_a_test(path)
        || test_file_names(path).is_some_and(|names| is_one_of(stem(path), names.likely))
            && outside_production(path) == path
}

pub fn is_in_a_test_folder(path: &str) -> bool {
    let names = test_file_names(path);
    // A workspace may publish a package for testing, which has its own `src`.
    let is_a_package = |folder: &str| {
        is_one_of(folder, "testing test*util* test*helpers")
            && path.contains(&format!("/{folder}/src/"))
    };
    let holds_tests = |(depth, folder): (usize, &str)| {
        let is_at_the_root = depth == 0;
        is_one_of(folder, TEST_FOLDERS) && !is_a_package(folder)
            || all_source_knowledge().any(|knowledge| is_one_of(folder, knowledge.test_folders))
            || is_one_of(folder, DATA_FOLDERS) && (is_at_the_root || names.is_none())
            || is_at_the_root && names.is_some_and(|names| is_one_of(folder, names.root_folders))
    };
    folders(outside_production(path))
        .enumerate()
        .any(holds_tests)
}

/// Whether the file is in a folder of data for tests, such as `fixtures`. It is then not run as a test, even if it is code.
pub fn is_in_a_folder_of_test_data(path: &str) -> bool {
    folders(path).any(|folder| {
        is_one_of(folder.trim_matches('_'), DATA_FOLDERS) || matches(folder, "test*data")
    })
}

/// Whether one of a runner's load errors names the file. A runner names a file by its path, or as a module.
pub fn is_among_load_errors(path: &str, errors: &[String]) -> bool {
    let module = path.rsplit_once('.').map_or(path, |(module, _)| module);
    let names_it =
        |name: &String| ends_with(path, name) || ends_with(module, &name.replace('.', "/"));
    errors.iter().any(names_it)
}

/// Whether the path is that of a test, or of a helper or the data of one.
pub fn is_test(path: &str) -> bool {
    !path.starts_with(".github/") && (is_named_as_a_test(path) || is_in_a_test_folder(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_their_data_are_known_by_name_or_folder() {
        let tests = "test_a.py x/a_test.go a.test.tsx tests/data/a.csv src/test/java/A.java ATest.kt spec/a_spec.rb \
            src/snapshots/a.snap pkg/testdata/in.txt src/__mocks__/fs.js expected.txt test.js fixtures/a.js \
            spec/support/clock.rb cart_unittest.cc CartTests.cs a.bats";
        for path in tests.split_whitespace() {
            assert!(is_test(path), "{path}");
        }
        let others = "contest.py latest.rs spec/core.md src/snapshots/store.go api_spec.py src/test_case.rs \
            src/main/java/a/testing/Clock.java src/main/java/HitTest.java .github/workflows/unit_tests.yml src/JIT.c";
        for path in others.split_whitespace() {
            assert!(!is_test(path), "{path}");
        }
    }

    #[test]
    fn a_module_of_the_project_is_not_vendored_because_of_its_name() {
        for path in [
            "vendor/a/a.go",
            "web/dist/app.js",
            "a.min.js",
            "node_modules/a/package.json",
        ] {
            assert!(is_vendored(path), "{path}");
        }
        for path in ["src/vendor/mod.rs", "src/dist/a.js", "stats/dist/a.py"] {
            assert!(!is_vendored(path), "{path}");
        }
    }
}
