//! Tests that stand inside a source file or in prose, and so cannot be put back as whole files.
//!
//! These are items that exist only for tests, such as a test module below the code that it tests, and the examples in
//! documentation. The *kept* tree is the one whose source is checked out, and the *other* one gives the tests.

mod docs;
mod mixer;
mod moves;
mod new_source;
#[cfg(test)]
mod tests;

use self::moves::{Moves, files_with_source};
pub use self::new_source::has_tests_of_new_source;
use crate::audit::change::{Change, Edit, Tree};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::is_one_of;
use crate::audit::code::roles::Roles;
use crate::ecosystem::source::Names;
use crate::ecosystem::source::languages::all_languages;

const PROSE: Names = "*.md *.rst *.txt";

/// Makes the edits that give changed source files the other tree's tests.
pub struct InnerTests<'a> {
    kept: ParsedTree<'a>,
    other: ParsedTree<'a>,
    /// The changed files that may have tests among their source, in sorted order.
    sources: Vec<&'a str>,
    moves: Moves<'a>,
}

impl<'a> InnerTests<'a> {
    /// `kept` and `other` are the two trees of `change`.
    pub fn new(change: &'a Change, roles: &Roles, kept: &dyn Tree, other: &dyn Tree) -> Self {
        let (kept, other) = (ParsedTree::of(change, kept), ParsedTree::of(change, other));
        let sources = files_with_source(change, roles);
        Self {
            moves: Moves::find(kept, other, &sources),
            kept,
            other,
            sources,
        }
    }

    /// The edit that gives a changed file the other tree's tests. None if it has them already.
    pub fn edit(&self, path: &str) -> Option<Edit> {
        if is_one_of(path, PROSE) {
            let differs = self.has_other_examples(path);
            return differs.then(|| Edit::whole(path, self.other.tree));
        }
        self.sources.binary_search(&path).ok()?;
        let kept = self.kept.outline(path)?;
        let origin = self.moves.renamed.get(path).copied().unwrap_or(path);
        let text = if self.moves.settled.contains(path) {
            self.moves.without_new_tests(&kept)
        } else if self.other.has(origin) {
            mixer::mixed(&kept, &*self.other.outline(origin)?)
        } else {
            mixer::mixed(&kept, &FileOutline::parse("", kept.language).ok()?)
        };
        Some(Edit::Write(path.to_owned(), text?.into_bytes()))
    }

    /// Whether a file of prose has examples that are run, and those differ between the trees.
    fn has_other_examples(&self, path: &str) -> bool {
        let [kept, other] =
            [self.kept, self.other].map(|files| files.text(path).unwrap_or_default());
        let read = |path: &str| self.other.tree.text(path);
        all_languages()
            .filter_map(|language| language.doctests.as_ref())
            .map(|doctests| doctests.examples_in_prose)
            .any(|examples| examples(path, &kept, &read) != examples(path, &other, &read))
    }
}
