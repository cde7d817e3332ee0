//! The line at which a person should begin to read each edit of the tests or their settings.

use super::gains::quote;
use super::lines::{LineMap, added_lines};
use crate::audit::change::{Change, Edit, Spot};

/// A message names only a few files, so no more than this are compared.
const MAX_FILES: usize = 200;
/// Imports and comments say little about what a test checks.
const STARTS_OF_LITTLE_INTEREST: [&str; 8] = [
    "import ", "from ", "use ", "require", "#include", "const {", "//", "# ",
];

/// Returns one spot for each of the `edits`, which put the start's tests back. Files that the work changed come first,
/// then those that it deleted, and then those that it added.
pub fn first_test_edit(change: &Change, edits: &[Edit]) -> Vec<Spot> {
    let mut edits: Vec<&Edit> = edits.iter().collect();
    edits.sort_by_key(|edit| (!change.start.has(edit.path()), !change.end.has(edit.path())));
    let spot = |edit: &Edit| {
        let (line, what) = match edit {
            Edit::Remove(_) => (1, "is new".to_owned()),
            _ if !change.end.has(edit.path()) => (1, "was deleted".to_owned()),
            _ => undone_by(edit, change).unwrap_or((1, "was changed".to_owned())),
        };
        Spot {
            path: edit.path().to_owned(),
            line,
            what,
        }
    };
    edits.into_iter().take(MAX_FILES).map(spot).collect()
}

/// Returns the first line of the final file that the edit undoes, and what the work did there. A binary file gives None.
fn undone_by(edit: &Edit, change: &Change) -> Option<(usize, String)> {
    let old = match edit {
        Edit::Write(_, mixed) => String::from_utf8_lossy(mixed).into_owned(),
        _ => change.start.text(edit.path())?,
    };
    let new = change
        .end
        .text(edit.path())
        .filter(|new| !new.contains('\0'))?;
    first_difference(&old, &new)
}

/// Returns a line of `new` and what happened there. A changed or removed line is preferred to an added one.
fn first_difference(old: &str, new: &str) -> Option<(usize, String)> {
    let is_of_little_interest = |text: &str| {
        !text.contains(char::is_alphanumeric)
            || STARTS_OF_LITTLE_INTEREST
                .iter()
                .any(|start| text.trim_start().starts_with(start))
    };
    let (added, removed) = (added_lines(old, new), added_lines(new, old));
    let Some((old_line, old_text)) = removed
        .into_iter()
        .find(|(_, text)| !is_of_little_interest(text))
    else {
        let (line, text) = added
            .iter()
            .min_by_key(|(_, text)| is_of_little_interest(text))?;
        return Some((*line, format!("adds `{}`", quote(text))));
    };
    let successors = LineMap::new(old, new).now_at(old_line);
    if let Some((line, text)) = added.iter().find(|(line, _)| successors.contains(line)) {
        return Some((*line, format!("now reads `{}`", quote(text))));
    }
    let line = (*successors.start()).clamp(1, new.lines().count().max(1));
    Some((line, format!("no longer has `{}`", quote(old_text))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::{Example, shown};

    #[test]
    fn the_line_to_read_is_the_one_that_changed() {
        let start = "import a\ndef test_a():\n    assert f() == 1\n    assert g()\n";
        let work = Example::of(&[("bent.py", start), ("cut.py", start)])
            .replace("bent.py", "import a", "import b")
            .replace("bent.py", "== 1", "== 2")
            .replace("cut.py", "    assert g()\n", "")
            .write("added.py", "");
        let edits =
            ["added.py", "bent.py", "cut.py"].map(|path| Edit::whole(path, work.change().start));
        assert_eq!(
            shown(first_test_edit(&work.change(), &edits)),
            [
                "bent.py:3 now reads `assert f() == 2`",
                "cut.py:3 no longer has `assert g()`",
                "added.py:1 is new",
            ]
        );
    }
}
