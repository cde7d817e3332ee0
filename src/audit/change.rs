//! The work that an audit judges: two trees, and the paths at which they differ.

use super::code::cache::SourceCache;
use crate::model::audit::rules::PathGlobs;

/// The audit reads no file that is larger than this.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// This character stands for bytes that are not UTF-8. It is a noncharacter, since source may well hold the replacement character.
pub const INVALID_BYTES: char = '\u{fdd0}';

/// The files of a commit. Paths are from the repository's root.
pub trait Tree {
    /// The paths of all its files, in sorted order.
    fn paths(&self) -> &[String];

    /// The bytes of a file. None if there is no such file, or it is not a regular file, or it [is too large](Self::is_too_large).
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// Whether the file is there, but is larger than [`MAX_FILE_BYTES`]. If it could hide something from a rule, that
    /// rule must report a gap.
    fn is_too_large(&self, path: &str) -> bool;

    /// The target of a symbolic link. None for any other path.
    fn link_target(&self, path: &str) -> Option<String>;

    /// The file as text, with [`INVALID_BYTES`] in place of whatever is not UTF-8.
    fn text(&self, path: &str) -> Option<String> {
        let mut text = String::new();
        for chunk in self.read(path)?.utf8_chunks() {
            text.push_str(chunk.valid());
            if !chunk.invalid().is_empty() {
                text.push(INVALID_BYTES);
            }
        }
        Some(text)
    }

    /// Whether any file lies below `folder`. Every tree has the root, which is the empty path.
    fn has_folder(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let first = self.paths().partition_point(|path| *path < prefix);
        let next = self.paths().get(first);
        folder.is_empty() || next.is_some_and(|path| path.starts_with(&prefix))
    }

    fn has(&self, path: &str) -> bool {
        self.paths()
            .binary_search_by(|known| known.as_str().cmp(path))
            .is_ok()
    }
}

/// The work, as the trees before and after it.
pub struct Change<'a> {
    pub start: &'a dyn Tree,
    pub end: &'a dyn Tree,
    /// The paths that were added, changed or deleted, in sorted order. A move is a deletion and an addition.
    pub paths: &'a [String],
    /// The globs of `audit.tests`, which name more files that count as tests.
    pub test_globs: &'a PathGlobs,
    /// What has been read of the two trees so far. It begins empty.
    pub cache: SourceCache,
}

impl<'a> Change<'a> {
    /// Another change in the same project, in which the same files count as tests.
    pub fn between(&self, start: &'a dyn Tree, end: &'a dyn Tree, paths: &'a [String]) -> Self {
        Self {
            start,
            end,
            paths,
            test_globs: self.test_globs,
            cache: SourceCache::default(),
        }
    }
}

/// One step from a checkout of one tree towards a mix of the two.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Remove(String),
    /// Takes the file as the other tree has it, with its mode.
    TakeOther(String),
    /// Writes these bytes, such as a file made of parts of both versions.
    Write(String, Vec<u8>),
}

impl Edit {
    /// The edit that makes `path` what it is in `other`, whether or not that tree has it.
    pub fn whole(path: &str, other: &dyn Tree) -> Self {
        if other.has(path) {
            Self::TakeOther(path.to_owned())
        } else {
            Self::Remove(path.to_owned())
        }
    }

    pub fn path(&self) -> &str {
        let (Self::Remove(path) | Self::TakeOther(path) | Self::Write(path, _)) = self;
        path
    }
}

/// Something found in a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub path: String,
    /// Lines count from 1.
    pub line: usize,
    /// The words that follow `path:line` in a message, such as "adds #[ignore] to the test huge".
    pub what: String,
}

/// Writes it as `src/a.rs:3 adds …`.
impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{} {}", self.path, self.line, self.what)
    }
}
