//! Comparing two versions of a file line by line.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use super::outline::tokens::hash_of;

/// A hash that is the same for lines that differ only in spacing and in the style of their quotes.
pub fn line_key(line: &str) -> u64 {
    let kept = line.bytes().filter(|byte| !byte.is_ascii_whitespace());
    hash_of(
        kept.map(|byte| if byte == b'\'' { b'"' } else { byte })
            .collect::<Vec<u8>>(),
    )
}

/// A count of how often each key was added. It is filled from an old version, so that what cannot be taken out again
/// for the new version is known to be new.
#[derive(Default)]
pub struct Multiset(HashMap<u64, usize>);

impl Multiset {
    pub fn add(&mut self, key: u64) {
        *self.0.entry(key).or_default() += 1;
    }

    /// Removes one occurrence of `key`, and returns whether there was one.
    pub fn take(&mut self, key: u64) -> bool {
        match self.0.get_mut(&key) {
            Some(left) if *left > 0 => {
                *left -= 1;
                true
            }
            _ => false,
        }
    }
}

/// The lines of `new` that `old` lacks, with their numbers. A line that only moved is not among them.
pub fn added_lines<'a>(old: &str, new: &'a str) -> Vec<(usize, &'a str)> {
    let mut old_lines = Multiset::default();
    old.lines().for_each(|line| old_lines.add(line_key(line)));
    (1..)
        .zip(new.lines())
        .filter(|(_, line)| !line.trim().is_empty() && !old_lines.take(line_key(line)))
        .collect()
}

/// How the lines of an old version became those of a new one. Lines are numbered from 1.
pub struct LineMap(Vec<DiffOp>);

impl LineMap {
    pub fn new(old: &str, new: &str) -> Self {
        /// After this time, the lines that are not yet matched count as one large change.
        const TIME_LIMIT: Duration = Duration::from_secs(5);
        let [old, new] = [old, new].map(|text| text.lines().map(line_key).collect::<Vec<_>>());
        let deadline = Some(Instant::now() + TIME_LIMIT);
        Self(similar::capture_diff_slices_deadline(
            Algorithm::Patience,
            &old,
            &new,
            deadline,
        ))
    }

    /// Returns where an old line is now. If it is gone, returns the lines that took its place, which may be none.
    pub fn now_at(&self, old_line: usize) -> RangeInclusive<usize> {
        let step = self.0.partition_point(|op| op.old_range().end < old_line);
        match self.0.get(step) {
            Some(op @ DiffOp::Equal { .. }) => {
                let line = op.new_range().start + old_line.saturating_sub(op.old_range().start);
                line..=line
            }
            Some(op) => op.new_range().start + 1..=op.new_range().end,
            None => {
                let length = self.0.last().map_or(0, |op| op.new_range().end);
                length + 1..=length
            }
        }
    }

    /// Whether the work changed one of these lines of the new version, or deleted something beside them.
    pub fn is_changed(&self, lines: &RangeInclusive<usize>) -> bool {
        let first = self
            .0
            .partition_point(|op| op.new_range().end + 1 < *lines.start());
        let mut nearby = self.0[first..]
            .iter()
            .take_while(|op| op.new_range().start <= *lines.end());
        nearby.any(|op| match op {
            DiffOp::Equal { .. } => false,
            DiffOp::Delete { .. } => true,
            _ => op.new_range().start < *lines.end() && *lines.start() <= op.new_range().end,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_past_what_was_added_and_changed() {
        let map = LineMap::new("a\nb\nc\nd\n", "new\na\nB\nB2\nc\n");
        assert_eq!(
            [map.now_at(1), map.now_at(2), map.now_at(3)],
            [2..=2, 3..=4, 5..=5]
        );
        assert!(map.now_at(4).is_empty());
    }

    #[test]
    fn moving_and_reformatting_add_no_line() {
        assert_eq!(
            added_lines("f('a')\nb\n", "b\n  f( \"a\" )\nb\n"),
            [(3, "b")]
        );
    }
}
