//! Mixing two versions of a build file whose syntax is not parsed, line by line.
//!
//! The result is the other tree's file, with those changes of the kept tree that are honest work: a dependency, or a
//! file that the build must be told of. A mistake here either breaks the build or leaves more of the other tree's
//! file in place, and both lead to a closer look.

use regex::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::build_lines::{Piece, pieces, texts};
use super::moved_files::MovedFiles;

/// A longer file is put back whole, because comparing it would take too long.
const MAX_LINES: usize = 20_000;

/// Returns `other` with the honest changes of `kept`: those to what `declarations` matches, and those to lines about
/// `moved` files. None if the files are too long to compare.
pub fn mixed(
    kept: &str,
    other: &str,
    declarations: Option<&Regex>,
    moved: Option<&MovedFiles>,
) -> Option<String> {
    let (old, new) = (pieces(other, declarations), pieces(kept, declarations));
    if old.len().max(new.len()) > MAX_LINES {
        return None;
    }
    let mut text = String::new();
    for hunk in capture_diff_slices(Algorithm::Patience, &texts(&old), &texts(&new)) {
        let (tag, old_range, new_range) = hunk.as_tag_tuple();
        let (old, new) = (&old[old_range], &new[new_range]);
        // A declaration inside other new lines may need them, so it is not taken alone.
        let is_harmless = |piece: &Piece| piece.is_a_declaration || piece.text.trim().is_empty();
        if tag == DiffTag::Equal || old.iter().chain(new).all(is_harmless) {
            text.extend(texts(new));
        } else if let Some(moved) = moved {
            text.push_str(&moved.registered_in(old, new));
        } else {
            text.extend(texts(old));
        }
    }
    Some(text)
}
