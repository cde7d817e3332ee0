//! Finds any of about a hundred short words in one pass over a text. These words are the clues that
//! tell a redaction rule where to look.
//!
//! An Aho-Corasick automaton would do the same, but `record` would spend more time building it than
//! searching with it.

use std::ops::Range;

const SIEVE_BITS: u32 = 16;

/// A filter that is indexed by a hash of four bytes. It is false for nearly all bytes that do not
/// begin a clue.
type Sieve = [bool; 1 << SIEVE_BITS];

/// Puts the letters of `text` in lower case, and turns every other byte into a space. One clue then
/// matches `KEY=`, `key:` and `Key ` alike.
fn fold(text: &str) -> Vec<u8> {
    text.bytes()
        .map(|byte| {
            if byte.is_ascii_alphabetic() {
                byte | 0x20
            } else {
                b' '
            }
        })
        .collect()
}

fn index_in_sieve(start: u32) -> usize {
    (start.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SIEVE_BITS)) as usize
}

/// A set of words to search for, each with a value that says what finding it means.
pub struct Clues<T> {
    folded: Vec<(Vec<u8>, T)>,
    /// The first four bytes of each clue and its index in `folded`, in sorted order.
    starts: Vec<(u32, usize)>,
    sieve: Box<Sieve>,
}

impl<T: Copy> Clues<T> {
    /// Each clue must be at least three bytes long.
    pub fn new(clues: impl Iterator<Item = (&'static str, T)>) -> Self {
        let folded: Vec<_> = clues.map(|(clue, meaning)| (fold(clue), meaning)).collect();
        let mut starts = Vec::new();
        for (index, (clue, _)) in folded.iter().enumerate() {
            let start = |fourth| {
                (
                    u32::from_le_bytes([clue[0], clue[1], clue[2], fourth]),
                    index,
                )
            };
            match clue.get(3) {
                Some(&fourth) => starts.push(start(fourth)),
                None => starts.extend((b'a'..=b'z').chain([b' ']).map(start)),
            }
        }
        starts.sort_unstable();
        let mut sieve = Box::new([false; 1 << SIEVE_BITS]);
        starts
            .iter()
            .for_each(|&(start, _)| sieve[index_in_sieve(start)] = true);
        Self {
            folded,
            starts,
            sieve,
        }
    }

    /// Calls `take` with the range and the value of each clue in `text`, in order.
    pub fn find(&self, text: &str, mut take: impl FnMut(Range<usize>, T)) {
        let text = fold(text);
        let mut at = 0;
        while let Some(skipped) = first_candidate(&self.sieve, &text[at..]) {
            at += skipped;
            let start = u32::from_le_bytes([text[at], text[at + 1], text[at + 2], text[at + 3]]);
            let first = self.starts.partition_point(|&(other, _)| other < start);
            for &(_, index) in self.starts[first..]
                .iter()
                .take_while(|&&(other, _)| other == start)
            {
                let (clue, meaning) = &self.folded[index];
                if text[at..].starts_with(clue) {
                    take(at..at + clue.len(), *meaning);
                }
            }
            at += 1;
        }
    }
}

/// Returns the first offset in `text` at which a clue may start. This is slower when it is inlined,
/// because the caller then competes for its registers.
#[inline(never)]
fn first_candidate(sieve: &Sieve, text: &[u8]) -> Option<usize> {
    const BLOCK: usize = 16;
    let passes = |&start: &[u8; 4]| sieve[index_in_sieve(u32::from_le_bytes(start))];
    // A block has a fixed length, so the compiler can unroll the search of it.
    let mut at = 0;
    while let Some(block) = text[at..].first_chunk::<{ BLOCK + 3 }>() {
        match block.array_windows().position(passes) {
            Some(index) => return Some(at + index),
            None => at += BLOCK,
        }
    }
    Some(at + text[at..].array_windows().position(passes)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_clue_is_found_wherever_it_stands() {
        let clues = Clues::new([("sk-", 1), ("key ", 2), ("keyword", 3), ("word", 4)].into_iter());
        for padding in 0..40 {
            let mut found = Vec::new();
            let text = ".".repeat(padding) + "sk-é KEY=keyWord";
            clues.find(&text, |range, meaning| found.push((&text[range], meaning)));
            assert_eq!(
                found,
                [("sk-", 1), ("KEY=", 2), ("keyWord", 3), ("Word", 4)]
            );
        }
    }
}
