//! Finds any of a few dozen short words in one pass. It is cheap to set up, which a regular expression is not.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// `text` with its letters in lower case and a space for any other byte, so that one clue fits every spelling.
pub fn fold(text: &str) -> Vec<u8> {
    text.bytes().map(|byte| if byte.is_ascii_alphabetic() { byte | 0x20 } else { b' ' }).collect()
}

/// Whether a clue would slow the search for the others.
pub fn is_short(clue: &str) -> bool {
    clue.len() < 4
}

pub struct Clues<T> {
    searcher: AhoCorasick,
    meanings: Vec<T>,
}

impl<T: Copy> Clues<T> {
    /// The search is vectorised for up to 64 clues.
    pub fn new(clues: impl Iterator<Item = (impl AsRef<[u8]>, T)>) -> Self {
        let (words, meanings): (Vec<_>, Vec<_>) = clues.unzip();
        debug_assert!(words.len() <= 64);
        let searcher = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(words);
        Self { searcher: searcher.expect("the built-in clues are few and short"), meanings }
    }

    pub fn in_text(&self, text: &[u8]) -> impl Iterator<Item = (Range<usize>, T)> {
        self.searcher.find_iter(text).map(|found| (found.range(), self.meanings[found.pattern().as_usize()]))
    }
}
