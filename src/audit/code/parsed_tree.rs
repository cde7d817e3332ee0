//! One of a change's two trees, whose files are read and parsed at most once.

use std::rc::Rc;

use super::cache::TreeCache;
use super::outline::FileOutline;
use super::outline::syntax::ParserCap;
use crate::audit::change::{Change, Tree};
use crate::ecosystem::source::languages::language_of;

/// The start's tree or the final one, with the cache through which its files are read.
#[derive(Clone, Copy)]
pub struct ParsedTree<'a> {
    pub tree: &'a dyn Tree,
    /// The paths at which it differs from the other tree, in sorted order.
    pub changed: &'a [String],
    pub cache: &'a TreeCache,
    /// The other tree's cache. A file that is the same in both trees shares its text and its outline.
    other_cache: &'a TreeCache,
}

impl<'a> ParsedTree<'a> {
    pub fn start(change: &'a Change) -> Self {
        Self {
            tree: change.start,
            changed: change.paths,
            cache: &change.cache.start,
            other_cache: &change.cache.end,
        }
    }

    pub fn end(change: &'a Change) -> Self {
        Self {
            tree: change.end,
            changed: change.paths,
            cache: &change.cache.end,
            other_cache: &change.cache.start,
        }
    }

    /// `tree` must be the start or the end of `change`.
    pub fn of(change: &'a Change, tree: &dyn Tree) -> Self {
        if std::ptr::addr_eq(tree, change.start) {
            Self::start(change)
        } else {
            Self::end(change)
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.tree.has(path)
    }

    pub fn is_changed(&self, path: &str) -> bool {
        let found = self
            .changed
            .binary_search_by(|known| known.as_str().cmp(path));
        found.is_ok()
    }

    /// Returns None if there is no such regular file, or if it is too large to read.
    pub fn text(&self, path: &str) -> Option<Rc<str>> {
        self.cache.texts.get_or(path, || {
            let text = self.tree.text(path)?;
            let same = self.text_in_the_other_tree(path, &text);
            Some(same.unwrap_or_else(|| text.into()))
        })
    }

    /// Returns None if the file cannot be read or has no grammar, and an error if it reaches a cap of the parser.
    pub fn try_outline(&self, path: &str) -> Option<Result<Rc<FileOutline>, ParserCap>> {
        let language = language_of(path)?;
        self.cache.outlines.get_or(path, || {
            let text = self.text(path)?;
            if self.text_in_the_other_tree(path, &text).is_some()
                && let Some(known) = self.other_cache.outlines.get(path)
            {
                return known;
            }
            Some(FileOutline::parse_shared(text, language).map(Rc::new))
        })
    }

    /// Returns the other tree's text of `path`, if that has been read and is equal to `text`.
    fn text_in_the_other_tree(&self, path: &str, text: &str) -> Option<Rc<str>> {
        let other = self.other_cache.texts.get(path).flatten();
        other.filter(|other| **other == *text)
    }

    /// Returns None for any file that has no outline.
    ///
    /// A rule may pass over a file that has no outline, because another rule reports each changed one as unread.
    pub fn outline(&self, path: &str) -> Option<Rc<FileOutline>> {
        self.try_outline(path)?.ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;

    #[test]
    fn the_two_trees_share_the_outline_of_a_file_only_if_it_is_the_same() {
        let work = Example::of(&[("same.py", "a = 1"), ("changed.py", "a = 1")])
            .write("changed.py", "a = 2");
        let change = work.change();
        let is_shared = |path| {
            let trees = [ParsedTree::start(&change), ParsedTree::end(&change)];
            let [then, now] = trees.map(|tree| tree.outline(path).unwrap());
            Rc::ptr_eq(&then, &now)
        };
        assert!(is_shared("same.py"));
        assert!(!is_shared("changed.py"));
    }
}
