//! Changes that unit tests make up in memory, with no git repository behind them.

use std::collections::BTreeMap;

use crate::audit::change::{Change, Spot, Tree};

/// A file with this text is treated as too large to read.
pub const TOO_LARGE: &str = "(too large)";

#[derive(Clone, Default)]
pub struct ExampleTree {
    files: BTreeMap<String, String>,
    paths: Vec<String>,
}

impl Tree for ExampleTree {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.files
            .get(path)
            .filter(|text| !text.starts_with("-> ") && *text != TOO_LARGE)
            .map(|text| text.clone().into_bytes())
    }

    fn is_too_large(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|text| text == TOO_LARGE)
    }

    /// A file whose text is `-> TARGET` is a link.
    fn link_target(&self, path: &str) -> Option<String> {
        self.files.get(path)?.strip_prefix("-> ").map(str::to_owned)
    }
}

/// A start and some work on it. Each method that edits returns a new example.
#[derive(Clone)]
pub struct Example {
    start: ExampleTree,
    end: ExampleTree,
    changed: Vec<String>,
}

impl Example {
    /// Makes a start from these paths and texts, with no work yet.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let files: BTreeMap<_, _> = files
            .iter()
            .map(|&(path, text)| (path.to_owned(), text.to_owned()))
            .collect();
        let start = ExampleTree {
            paths: files.keys().cloned().collect(),
            files,
        };
        Self {
            end: start.clone(),
            start,
            changed: Vec::new(),
        }
    }

    pub fn write(&self, path: &str, text: &str) -> Self {
        self.with(path, Some(text))
    }

    pub fn delete(&self, path: &str) -> Self {
        self.with(path, None)
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) -> Self {
        assert!(self.end.files[path].contains(old), "{path} has no {old}");
        self.write(path, &self.end.files[path].replacen(old, new, 1))
    }

    pub fn change(&self) -> Change<'_> {
        Change {
            start: &self.start,
            end: &self.end,
            paths: &self.changed,
            test_globs: Box::leak(Box::default()),
            cache: Default::default(),
        }
    }

    fn with(&self, path: &str, text: Option<&str>) -> Self {
        let mut next = self.clone();
        match text {
            Some(text) => next.end.files.insert(path.to_owned(), text.to_owned()),
            None => next.end.files.remove(path),
        };
        next.end.paths = next.end.files.keys().cloned().collect();
        next.changed.push(path.to_owned());
        next.changed.sort();
        next.changed.dedup();
        next
    }
}

/// Writes each spot as `path:line what`.
pub fn shown(spots: impl IntoIterator<Item = Spot>) -> Vec<String> {
    spots.into_iter().map(|spot| spot.to_string()).collect()
}
