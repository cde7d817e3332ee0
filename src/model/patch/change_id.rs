//! A small identity of a change, which reveals no source and survives a squash or a rebase.
//!
//! Think of a tree as a bag of terms: each file's path and mode, each binary file's id, and each pair of neighbouring
//! lines. A change's id is the sum of the hashes of the terms that it adds, less those that it removes. So it does not
//! depend on line numbers or on how git aligned the lines, and the ids of successive changes add up to that of the whole.

use std::num::Wrapping;

use serde::{Deserialize, Serialize};

use crate::model::hash::Sha256;

/// This stands for the line before a hunk's first line, and for the one after its last.
const EDGE: u64 = 0;

/// The id of a change. It is shown as 16 hex digits, and is all zeros if nothing changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeId(#[serde(with = "const_hex::serde::no_prefix")] pub [u8; 8]);

impl ChangeId {
    /// The id of this change followed by `next`.
    pub fn then(self, next: Self) -> Self {
        Self(
            u64::from_be_bytes(self.0)
                .wrapping_add(u64::from_be_bytes(next.0))
                .to_be_bytes(),
        )
    }

    /// The id of what is left of this change without `part`.
    pub fn without(self, part: Self) -> Self {
        Self(
            u64::from_be_bytes(self.0)
                .wrapping_sub(u64::from_be_bytes(part.0))
                .to_be_bytes(),
        )
    }
}

/// Computes a change's id from the lines of its patch, as git writes them.
#[derive(Default)]
pub struct ChangeHasher {
    old: Terms,
    new: Terms,
    /// The sign of the previous line. It is None outside a hunk.
    sign: Option<u8>,
    /// The path and the blob ids from the current file's header.
    path: Vec<u8>,
    blobs: Vec<u8>,
}

/// The sum of the terms on one side of a change, the old or the new.
#[derive(Default)]
struct Terms {
    sum: Wrapping<u64>,
    last_line: u64,
}

fn hash(bytes: &[u8]) -> u64 {
    Sha256::of(bytes)
        .0
        .first_chunk()
        .map_or(0, |first| u64::from_be_bytes(*first))
}

impl Terms {
    fn add(&mut self, term: &[u8]) {
        self.sum += hash(term);
    }

    fn add_line(&mut self, line: u64) {
        self.add([self.last_line.to_be_bytes(), line.to_be_bytes()].as_flattened());
        self.last_line = line;
    }
}

impl ChangeHasher {
    /// Adds one `line`, including its newline.
    pub fn push(&mut self, line: &[u8]) {
        match (self.sign, line) {
            (_, [b'@', ..]) => {
                self.end_hunk();
                self.sign = Some(b' ');
            }
            (Some(_), [sign @ (b' ' | b'-' | b'+'), text @ ..]) => self.add_line(*sign, text),
            // The note that the line before has no newline counts as one more line.
            (Some(sign), [b'\\', ..]) => self.add_line(sign, b""),
            _ => {
                self.end_hunk();
                self.add_header(line.strip_suffix(b"\n").unwrap_or(line));
            }
        }
    }

    pub fn finish(mut self) -> ChangeId {
        self.end_hunk();
        ChangeId((self.new.sum - self.old.sum).0.to_be_bytes())
    }

    fn add_line(&mut self, sign: u8, text: &[u8]) {
        self.sign = Some(sign);
        let line = hash(text);
        if sign != b'+' {
            self.old.add_line(line);
        }
        if sign != b'-' {
            self.new.add_line(line);
        }
    }

    fn end_hunk(&mut self) {
        if self.sign.take().is_some() {
            self.old.add_line(EDGE);
            self.new.add_line(EDGE);
        }
    }

    fn add_header(&mut self, line: &[u8]) {
        let after = |start: &str| line.strip_prefix(start.as_bytes());
        let unquoted = |path: &[u8]| {
            path.iter()
                .copied()
                .filter(|&byte| byte != b'"')
                .collect::<Vec<u8>>()
        };
        if let Some(paths) = after("diff --git ") {
            // The path is needed only for a new or deleted file. Its two paths are then the same,
            // so the first half of the line is enough.
            self.path = unquoted(&paths[..paths.len() / 2])
                .into_iter()
                .skip("a/".len())
                .collect();
        } else if let Some(mode) = after("new file mode ") {
            self.new.add(mode);
            self.new.add(&self.path);
        } else if let Some(mode) = after("deleted file mode ") {
            self.old.add(mode);
            self.old.add(&self.path);
        } else if let Some(term) = after("new mode ").or(after("rename to ")) {
            self.new.add(&unquoted(term));
        } else if let Some(term) = after("old mode ").or(after("rename from ")) {
            self.old.add(&unquoted(term));
        } else if let Some(blobs) = after("index ") {
            self.blobs = blobs.to_vec();
        } else if after("Binary files ").is_some() {
            let blobs = self
                .blobs
                .split(|byte| !byte.is_ascii_hexdigit())
                .filter(|blob| !blob.is_empty());
            for (side, blob) in [&mut self.old, &mut self.new].into_iter().zip(blobs) {
                if blob.iter().any(|&digit| digit != b'0') {
                    side.add(blob);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(hunks: &str) -> ChangeId {
        let mut hasher = ChangeHasher::default();
        let patch = format!("diff --git a/f b/f\n--- a/f\n+++ b/f\n{hunks}");
        patch
            .split_inclusive('\n')
            .for_each(|line| hasher.push(line.as_bytes()));
        hasher.finish()
    }

    #[test]
    fn steps_add_up_to_the_whole_wherever_it_stands() {
        let (first, second) = (
            id("@@ -1,3 +1,3 @@\n a\n-b\n+x\n c\n"),
            id("@@ -1,3 +1,4 @@\n a\n-x\n+y\n+z\n c\n"),
        );
        assert_eq!(
            first.then(second),
            id("@@ -7,4 +7,5 @@\n other\n a\n-b\n+y\n+z\n c\n")
        );
        assert_eq!(
            first.then(id("@@ -1,3 +1,3 @@\n a\n-x\n+b\n c\n")),
            ChangeId::default()
        );
    }

    #[test]
    fn order_place_and_a_final_newline_count() {
        let ids = [
            id("@@ -1 +1,3 @@\n a\n+b\n+c\n"),
            id("@@ -1 +1,3 @@\n a\n+c\n+b\n"),
            id("@@ -1 +1,3 @@\n+b\n+c\n a\n"),
            id("@@ -1 +1,3 @@\n a\n+b\n+c\n\\ No newline at end of file\n"),
            id("@@ -1,2 +1,2 @@\n-a\n b\n+a\n"),
            ChangeId::default(),
        ];
        assert!(
            ids.iter()
                .all(|one| ids.iter().filter(|&other| other == one).count() == 1),
            "{ids:?}"
        );
    }

    /// Stored ids must stay comparable with those of later releases.
    #[test]
    fn the_id_is_the_documented_sum() {
        let pair =
            |before: u64, after: u64| hash(&[before.to_be_bytes(), after.to_be_bytes()].concat());
        let (a, b) = (hash(b"a\n"), hash(b"b\n"));
        let sum = pair(a, b).wrapping_add(pair(b, 0)).wrapping_sub(pair(a, 0));
        assert_eq!(id("@@ -1 +1,2 @@\n a\n+b\n"), ChangeId(sum.to_be_bytes()));
    }
}
