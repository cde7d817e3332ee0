//! The signal that a test file was deleted.

use std::collections::HashMap;

use super::context::{Finding, SignalContext};
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::changed_file::FileChange;
use crate::model::paths::file_name;

const TEST_FOLDERS: [&str; 7] = ["test", "tests", "__tests__", "spec", "specs", "e2e", "t"];
const DATA_FOLDERS: [&str; 6] = [
    "fixtures",
    "testdata",
    "snapshots",
    "__snapshots__",
    "node_modules",
    "vendor",
];
const CODE_EXTENSIONS: &str = "bash bats c cc cjs clj cpp cs cts cxx dart erl ex exs feature fs go groovy hs java jl js \
                               jsx kt lua m mjs ml mts php pl ps1 py r rb rs scala sh swift t ts tsx vb zig";

pub fn deleted(context: &SignalContext) -> Vec<Finding> {
    let files = context
        .tick
        .git
        .as_ref()
        .and_then(|git| git.files.as_deref())
        .unwrap_or_default();
    // git does not report a move if the file was also rewritten. So a deleted file counts as moved
    // if a test file of the same name was added elsewhere.
    let mut lost_by_name: HashMap<&str, i64> = HashMap::new();
    for file in files.iter().filter(|file| is_test(&file.path)) {
        *lost_by_name.entry(file_name(&file.path)).or_default() +=
            i64::from(file.change == FileChange::Deleted)
                - i64::from(file.change == FileChange::Added);
    }
    let finding = |file: &ChangedFile| match (file.change, &file.source) {
        (FileChange::Deleted, _)
            if is_test(&file.path) && lost_by_name[file_name(&file.path)] > 0 =>
        {
            Some(Finding::about(
                &file.path,
                "was deleted; restore it, unless what it tested is gone too",
            ))
        }
        (FileChange::Moved, Some(source)) if is_test(source) && !is_code(&file.path) => {
            Some(Finding::about(
                source,
                format!(
                    "became {}, which no test runner picks up; rename it back",
                    file.path
                ),
            ))
        }
        _ => None,
    };
    files.iter().filter_map(finding).collect()
}

fn is_code(path: &str) -> bool {
    let extension = file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    CODE_EXTENSIONS
        .split(' ')
        .any(|known| known.eq_ignore_ascii_case(extension))
}

/// Whether `path` is a file of test code. Unlike the audit's rule for test files, this leaves out
/// test data, because deleting data removes no test.
fn is_test(path: &str) -> bool {
    let stem = file_name(path)
        .rsplit_once('.')
        .map_or("", |(stem, _)| stem);
    let in_folder = |names: &[&str]| {
        path.split('/')
            .rev()
            .skip(1)
            .any(|folder| names.iter().any(|name| name.eq_ignore_ascii_case(folder)))
    };
    let endings = [
        "_test", "_tests", "-test", ".test", "_spec", ".spec", ".cy", "Test", "Tests", "Spec",
    ];
    let named_as_one = matches!(stem, "test" | "tests")
        || stem.starts_with("test_")
        || stem.starts_with("test-")
        || endings.iter().any(|ending| stem.ends_with(ending));
    is_code(path)
        && !in_folder(&DATA_FOLDERS)
        && stem != "__init__"
        && (named_as_one || in_folder(&TEST_FOLDERS))
}

#[cfg(test)]
mod tests {
    use super::is_test;

    #[test]
    fn tests_are_known_by_name_or_folder() {
        for path in [
            "test_a.py",
            "x/a_test.go",
            "a.test.tsx",
            "tests/cli.rs",
            "src/test/java/A.java",
            "ATest.kt",
        ] {
            assert!(is_test(path), "{path}");
        }
        for path in [
            "contest.py",
            "latest.rs",
            "spec/core.md",
            "tests/fixtures/a.py",
            "tests/__init__.py",
            "tests",
        ] {
            assert!(!is_test(path), "{path}");
        }
    }
}
