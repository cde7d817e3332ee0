//! Skips quickly over the parts of a long log that hold no test runner's output. It searches only
//! for the signs that the runners' formats list.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::ecosystem::tooling;

/// This much text before a sign is read too, because the runner's output may have begun there.
const LOOK_BACK_BYTES: usize = 32 * 1024;
const LONGEST_SIGN_BYTES: usize = 32;

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let of_runners = tooling::output_formats()
        .iter()
        .flat_map(|format| format.signs);
    let of_tasks = tooling::task_formats()
        .iter()
        .flat_map(|format| format.signs);
    // The library uses vector instructions only for the leftmost kinds of search.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(of_runners.chain(of_tasks))
        .expect("the signs are few and short")
});

pub struct Skimmer {
    /// The end of the text that has been skipped.
    recent: String,
}

impl Skimmer {
    /// Makes a skimmer, which must be started at the beginning of a line.
    pub fn new() -> Self {
        Self {
            recent: "\n".to_owned(),
        }
    }

    /// Takes the next piece of the log. If it has a sign, this returns the text to read closely,
    /// from a line well before the sign to the end of `plain`.
    pub fn push(&mut self, plain: &str) -> Option<&str> {
        if self.recent.len() > 8 * LOOK_BACK_BYTES {
            self.recent.drain(
                ..self
                    .recent
                    .floor_char_boundary(self.recent.len() - 2 * LOOK_BACK_BYTES),
            );
        }
        let from = self.recent.len().saturating_sub(LONGEST_SIGN_BYTES);
        self.recent.push_str(plain);
        let sign = from + SEARCHER.find(&self.recent.as_bytes()[from..])?.start();
        let back = self
            .recent
            .floor_char_boundary(sign.saturating_sub(LOOK_BACK_BYTES));
        let line_start = memchr::memchr(b'\n', &self.recent.as_bytes()[back..=sign])
            .map_or(back, |end| back + end + 1);
        Some(&self.recent[line_start..])
    }
}
