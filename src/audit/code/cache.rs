//! What an audit has already read and worked out, so that it does each thing once however many rules ask.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::outline::FileOutline;
use super::outline::syntax::ParserCap;

/// A map from a path or a name to an answer that was worked out for it. It can be filled through a shared reference.
pub struct Answers<T>(RefCell<HashMap<String, T>>);

/// What is known of a change's two trees.
#[derive(Default)]
pub struct SourceCache {
    pub start: TreeCache,
    pub end: TreeCache,
    /// Whether a file is a test.
    pub roles: Answers<bool>,
}

/// What is known of one tree.
#[derive(Default)]
pub struct TreeCache {
    pub texts: Answers<Option<Rc<str>>>,
    pub outlines: Answers<Option<Result<Rc<FileOutline>, ParserCap>>>,
    /// The code files in whose text a name occurs.
    pub mentions: Answers<Rc<[String]>>,
    /// The code files that import a module. The key is the module's language and its name.
    pub importers: Answers<Rc<[String]>>,
    /// The modules that a file declares, each with whether that is only for tests.
    pub declarations: Answers<Rc<HashMap<String, bool>>>,
}

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Answers<T> {
    pub fn get(&self, key: &str) -> Option<T> {
        self.0.borrow().get(key).cloned()
    }

    pub fn insert(&self, key: &str, answer: T) {
        self.0.borrow_mut().insert(key.to_owned(), answer);
    }

    /// Returns the known answer, or else works it out and remembers it. `work_out` may itself ask for other answers.
    pub fn get_or(&self, key: &str, work_out: impl FnOnce() -> T) -> T {
        self.get(key).unwrap_or_else(|| {
            let answer = work_out();
            self.insert(key, answer.clone());
            answer
        })
    }
}
