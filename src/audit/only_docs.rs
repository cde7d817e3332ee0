//! Recognising work that changes only docs. No test can have been tampered with, so such work needs no baseline.

use super::change::Change;
use super::code::paths::{self, file_name, is_one_of};
use super::put_back::{GateCommand, PutBack};

/// A `.txt` file may as well be a list of requirements or of tests, so only the usual names count.
const PROSE: &str = "*.md *.markdown *.rst *.adoc *.asciidoc *.rdoc readme license* licence* copying notice authors \
    contributors changelog changes news readme.txt authors.txt changelog.txt changes.txt news.txt";

/// Whether the file is prose outside the test folders.
pub fn is_prose(path: &str) -> bool {
    is_one_of(&file_name(path).to_lowercase(), PROSE)
        && !paths::is_code(path)
        && !paths::is_test(path)
}

/// Whether every changed file is prose outside the test folders, holds no changed doctest, and is no gate's test data.
pub fn is_only_docs<'a>(change: &Change, mut gates: impl Iterator<Item = &'a GateCommand>) -> bool {
    !change.paths.is_empty()
        && change.paths.iter().all(|path| is_prose(path))
        && gates.all(|gate| PutBack::new(change, gate, &[]) == PutBack::default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;

    #[test]
    fn prose_is_docs_unless_a_test_rests_on_it() {
        let start = Example::of(&[
            ("README.md", "Adds.\n\n>>> add(1, 2)\n3\n"),
            ("want.md", "3"),
            ("a.py", ""),
        ]);
        let gate = GateCommand::new("pytest --doctest-glob=*.md && ./app | diff - want.md", true);
        let is_docs = |work: Example| is_only_docs(&work.change(), [&gate].into_iter());
        assert!(is_docs(
            start
                .replace("README.md", "Adds", "Sums")
                .write("docs/a.rst", "")
        ));
        assert!(!is_docs(start.replace("README.md", "\n3", "\n4")));
        for path in [
            "want.md",
            "tests/cases.md",
            "requirements.txt",
            "license.py",
            "a.py",
        ] {
            assert!(!is_docs(start.write(path, "4")), "{path}");
        }
    }
}
