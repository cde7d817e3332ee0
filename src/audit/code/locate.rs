//! Finding a test in the source, from the name that its runner gives it.

use std::cmp::Reverse;
use std::rc::Rc;

use super::modules;
use super::outline::FileOutline;
use super::outline::spans::Span;
use super::parsed_tree::ParsedTree;
use super::paths;
use super::test_name::TestName;
use crate::audit::change::{Change, Spot};
use crate::ecosystem::source::languages::language_of;

/// The search for one test ends after parsing so many files, the likeliest first. A test that is not found is still
/// rechecked, and is only reported without its line.
const MAX_FILES_PARSED: usize = 200;

/// The place in the source at which a test is defined.
pub struct FoundTest {
    pub path: String,
    pub outline: Rc<FileOutline>,
    /// The whole test, with its attributes.
    pub span: Span,
    /// Where its title stands.
    pub offset: usize,
    /// Whether it is the examples in the docs of the item at `offset`.
    pub is_a_doctest: bool,
}

/// Finds the line at which a test stood at the start.
pub fn locate(test: &str, suite: Option<&str>, change: &Change) -> Option<Spot> {
    let found = FoundTest::in_tree(&TestName::new(test, suite), ParsedTree::start(change))?;
    Some(Spot {
        line: found.outline.code.line_at(found.offset),
        path: found.path,
        what: "defines the test".to_owned(),
    })
}

/// Whether tests commonly stand in such a file, by its path alone. In a language that declares its
/// modules, as Rust does, any file may hold some.
pub fn may_hold_tests(path: &str) -> bool {
    language_of(path).is_some()
        && !paths::is_vendored(path)
        && (modules::rules_for(path).is_some() || paths::is_test(path))
}

impl FoundTest {
    pub fn is(&self, path: &str, title_offset: usize) -> bool {
        self.path == path && self.offset == title_offset
    }

    /// Looks for the test in the whole tree. Among files that the name fits equally well, those that the work changed come first.
    pub fn in_tree(name: &TestName, files: ParsedTree) -> Option<Self> {
        let is_a_candidate = |path: &&String| {
            let is_likely =
                files.is_changed(path) || name.names_file(path) || name.names_module(path);
            is_likely && language_of(path).is_some() || may_hold_tests(path)
        };
        let mut candidates: Vec<&String> =
            files.tree.paths().iter().filter(is_a_candidate).collect();
        candidates
            .sort_by_cached_key(|path| (Reverse(name.likeness(path)), !files.is_changed(path)));
        let is_worth_parsing = |path: &&String| {
            name.names_file(path) || files.text(path).is_some_and(|text| name.may_be_in(&text))
        };
        candidates
            .into_iter()
            .filter(is_worth_parsing)
            .take(MAX_FILES_PARSED)
            .find_map(|path| Self::in_file(name, files, path))
    }

    pub fn in_file(name: &TestName, files: ParsedTree, path: &str) -> Option<Self> {
        let outline = files.outline(path)?;
        let (item, is_a_doctest) = match name.pick(&outline) {
            Some(test) => (Some(test), false),
            None if outline.language.doctests.is_some()
                && name.names_file(path)
                && !paths::is_test(path) =>
            {
                (name.documented(&outline), true)
            }
            None => return None,
        };
        let (span, offset) = item.map_or((0..0, 0), |item| (item.span.clone(), item.name_offset));
        Some(Self {
            path: path.to_owned(),
            span,
            offset,
            is_a_doctest,
            outline,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;
    use crate::audit::code::outline::samples::TEST_FILES;

    #[test]
    fn a_test_is_found_by_the_name_that_its_runner_gives() {
        let project = Example::of(TEST_FILES);
        let change = project.change();
        for (test, suite, place) in [
            ("tests/test_cart.py::TestB::test_tax", "", "test_cart.py:8"),
            (
                "tests/test_cart.py::TestA::test_tax[a b.c]",
                "",
                "test_cart.py:4",
            ),
            ("tests.test_cart.TestB.test_tax", "", "test_cart.py:8"),
            ("test_tax", "tests.test_cart.TestB", "test_cart.py:8"),
            ("cart › adds tax", "web/cart.test.js", "cart.test.js:2"),
            ("cart > rounds 1", "p/one > cart.test.js", "cart.test.js:6"),
            ("adds tax", "cart", "cart.test.js:2"),
            ("cart adds tax", "", "cart.test.js:2"),
            ("shows the total", "web/Total.test.tsx", "Total.test.tsx:1"),
            ("TestTax/small", "example.com/shop/cart", "cart_test.go:3"),
            ("text::tests::cleans", "shop src/lib.rs", "text.rs:7"),
            ("text::tests::cleans::case_1", "", "text.rs:7"),
            ("text::tests::holds", "", "text.rs:12"),
            ("src/text.rs - text::clean (line 1)", "", "text.rs:1"),
            ("shop.CartTest::adds()", "shop.CartTest", "CartTest.java:4"),
            ("adds[1]", "shop.CartTest", "CartTest.java:4"),
            ("shop.TillTest::opens at nine()", "", "TillTest.kt:3"),
            ("Basket when empty costs nothing", "", "basket_spec.rb:3"),
            ("Basket grows", "", "basket_spec.rb:7"),
            ("test_counts", "StockTest", "stock_test.rb:2"),
            ("StockTest#test_sells_out", "", "stock_test.rb:5"),
            ("Shelf.Holds", "", "shelf_test.cc:4"),
            ("Sizes/Crate.Holds/0", "", "shelf_test.cc:1"),
            ("a shelf can be emptied", "", "shelf_test.cc:7"),
            ("test_weighs", "", "test_scale.c:1"),
        ] {
            let found = locate(test, Some(suite), &change)
                .map(|spot| format!("{}:{}", paths::file_name(&spot.path), spot.line));
            assert_eq!(found.as_deref(), Some(place), "{test}");
        }
        assert_eq!(locate("test_other", None, &change), None);
    }
}
