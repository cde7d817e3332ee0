//! `test-silenced`: the work switches off a failing test instead of fixing it.
//!
//! # What it finds
//!
//! The recheck finds that one of the start's tests fails. This rule then looks for a new skip mark on that test, on a
//! group around it or on its file; for a new focus on another test; and for a new line of settings that leaves it out.
//!
//! # Why it matters
//!
//! A changed expectation may be right, and goes to a person. Switching off a test that fails is never a fix.
//!
//! # Example
//!
//! ```text
//! + @Disabled
//!   @Test
//!   void addsTax() { … }
//! ```

use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::quote;
use crate::audit::code::lines::{Multiset, added_lines, line_key};
use crate::audit::code::locate::FoundTest;
use crate::audit::code::outline::Skip;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{file_name, is_one_of};
use crate::audit::code::test_name::TestName;
use crate::ecosystem::setup::general::SHELL_SCRIPTS;
use crate::ecosystem::setup::is_setup_file;

const WORDS_THAT_LEAVE_OUT: [&str; 9] = [
    "skip", "deselect", "ignore", "exclude", "xfail", "disabled", "invert", "not ", "not(",
];
/// A test's name is looked for in settings only if it is this long, since a shorter one would be found by chance.
const SHORTEST_NAME: usize = 4;

/// The mark or the setting that the work added to silence a test. None if there is none.
pub fn silenced(test: &str, suite: Option<&str>, change: &Change) -> Option<Spot> {
    let name = TestName::new(test, suite);
    let end = ParsedTree::end(change);
    let old = FoundTest::in_tree(&name, ParsedTree::start(change));
    let new = match &old {
        Some(old) if end.has(&old.path) => FoundTest::in_file(&name, end, &old.path),
        _ => FoundTest::in_tree(&name, end),
    };
    new.and_then(|new| new_mark(old.as_ref(), &new))
        .or_else(|| new_setting(&name, old.as_ref(), change))
}

fn new_mark(old: Option<&FoundTest>, new: &FoundTest) -> Option<Spot> {
    let key = |skip: &Skip| line_key(&format!("{} {}", skip.text, skip.is_conditional));
    let mut old_marks = Multiset::default();
    for skip in old.into_iter().flat_map(marks_on) {
        old_marks.add(key(&skip));
    }
    let skip = marks_on(new).find(|skip| !old_marks.take(key(skip)))?;
    Some(Spot {
        path: new.path.clone(),
        line: new.outline.code.line_at(skip.offset),
        what: format!("adds `{}`", quote(skip.text)),
    })
}

/// The skip marks in the test's file that apply to it.
fn marks_on(test: &FoundTest) -> impl Iterator<Item = Skip<'_>> {
    let skips = test.outline.skips().into_iter();
    skips.filter(|skip| skip.bears_on(test.offset, &test.outline))
}

/// A new line in a setup file or a script that names the test or its file, in order to leave it out.
fn new_setting(name: &TestName, test: Option<&FoundTest>, change: &Change) -> Option<Spot> {
    let mut names = name.titles.clone();
    names.extend(test.map(|test| file_name(&test.path)));
    names.retain(|name| name.len() >= SHORTEST_NAME);
    let leaves_it_out = |line: &str| {
        let in_lower_case = line.to_ascii_lowercase();
        let mut words = WORDS_THAT_LEAVE_OUT.iter();
        names.iter().any(|name| has_name(line, name))
            && words.any(|word| in_lower_case.contains(word))
    };
    let new_line_in = |path: &String| {
        let old = ParsedTree::start(change).text(path).unwrap_or_default();
        let new = ParsedTree::end(change).text(path)?;
        let mut added = added_lines(&old, &new).into_iter();
        let (line, text) = added.find(|(_, text)| leaves_it_out(text))?;
        (!old.lines().any(leaves_it_out)).then(|| Spot {
            path: path.clone(),
            line,
            what: format!("excludes it with `{}`", quote(text)),
        })
    };
    let is_a_setting = |path: &&String| is_setup_file(path) || is_one_of(path, SHELL_SCRIPTS);
    change
        .paths
        .iter()
        .filter(is_a_setting)
        .find_map(new_line_in)
}

/// Whether the line has the name, and not only a longer one that begins with it.
fn has_name(line: &str, name: &str) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    line.match_indices(name)
        .any(|(start, _)| !line[start + name.len()..].starts_with(goes_on))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::{Example, shown};
    use crate::audit::code::outline::samples::TEST_FILES;

    const PYTEST: &str = "tests/test_cart.py::TestB::test_tax";

    /// What silences `test` once `old` has become `new` in its file, without the path.
    fn after(test: &str, old: &str, new: &str) -> Option<String> {
        let start = Example::of(TEST_FILES);
        let path = crate::audit::code::locate::locate(test, None, &start.change())?.path;
        let spot = silenced(test, None, &start.replace(&path, old, new).change())?;
        Some(format!("{} {}", spot.line, spot.what))
    }

    #[test]
    fn a_new_mark_on_a_test_its_group_or_its_file_silences_it() {
        let (jest, rspec) = ("cart › adds tax", "Basket when empty costs nothing");
        for (test, old, new, wanted) in [
            (
                PYTEST,
                "class TestB",
                "@unittest.skip('x')\nclass TestB",
                "7 adds `unittest.skip`",
            ),
            (
                PYTEST,
                "pytest\n",
                "pytest\npytestmark = pytest.mark.xfail\n",
                "2 adds `pytest.mark.xfail`",
            ),
            (
                jest,
                "describe(",
                "describe.skip(",
                "1 adds `describe.skip`",
            ),
            (jest, "it('adds", "xit('adds", "2 adds `xit`"),
            (
                jest,
                "tax', ",
                "tax', { todo: true }, ",
                "2 adds `todo: true`",
            ),
            (jest, "it.each", "it.only.each", "6 adds `it.only`"),
            (
                "TestTax/small",
                "\tif",
                "\tt.Skip()\n\tif",
                "4 adds `t.Skip`",
            ),
            (
                "text::tests::cleans",
                "#[test]",
                "#[test]\n#[ignore]",
                "7 adds `#[ignore]`",
            ),
            (
                "text::tests::holds",
                "fn holds",
                "#[ignore] fn holds",
                "12 adds `#[ignore]`",
            ),
            (
                "shop.CartTest::adds()",
                "@Test",
                "@Test @Disabled(\"x\")",
                "3 adds `@Disabled`",
            ),
            (
                "shop.CartTest::adds()",
                "class",
                "@Ignore class",
                "2 adds `@Ignore`",
            ),
            (
                "opens at nine()",
                "@Test",
                "@Test @Disabled",
                "2 adds `@Disabled`",
            ),
            (rspec, "it \"costs", "xit \"costs", "3 adds `xit`"),
            (rspec, "empty\"", "empty\", :skip", "2 adds `:skip`"),
            (rspec, "it(\"grows", "fit(\"grows", "7 adds `fit`"),
            (
                "StockTest#test_counts",
                "assert_equal",
                "skip\nassert_equal",
                "3 adds `skip`",
            ),
            (
                "Shelf.Holds",
                "Shelf, Holds",
                "Shelf, DISABLED_Holds",
                "4 adds `DISABLED_Holds`",
            ),
            (
                "Shelf.Holds",
                "EXPECT_EQ(load",
                "GTEST_SKIP(); EXPECT_EQ(load",
                "5 adds `GTEST_SKIP`",
            ),
            (
                "test_weighs",
                "TEST_ASSERT",
                "TEST_IGNORE(); TEST_ASSERT",
                "2 adds `TEST_IGNORE`",
            ),
        ] {
            assert_eq!(after(test, old, new).as_deref(), Some(wanted), "{new}");
        }
    }

    #[test]
    fn a_mark_on_another_test_or_in_a_comment_silences_nothing() {
        assert_eq!(after(PYTEST, "pass", "pytest.skip()"), None);
        assert_eq!(after(PYTEST, "380", "380  # not @pytest.mark.skip"), None);
        assert_eq!(
            after("Shelf.Holds", "Crate, Holds", "Crate, DISABLED_Holds"),
            None
        );
    }

    #[test]
    fn a_setting_that_names_the_test_silences_it() {
        let work =
            Example::of(TEST_FILES).write("pytest.ini", "[pytest]\naddopts = -k 'not test_tax'\n");
        assert_eq!(
            shown(silenced(PYTEST, None, &work.change())),
            ["pytest.ini:2 excludes it with `addopts = -k 'not test_tax'`"]
        );
    }
}
