//! The limits on how much evidence is kept, and the names of a tick's files.

use std::collections::HashSet;

pub const DEFAULT_RETENTION: i64 = 20;
const DEFAULT_MAX_BYTES: i64 = 1 << 30;
const MAX_NAME_BYTES: usize = 100;

/// The config's `outputs` settings. A field is None if its setting is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub retention: Option<i64>,
    pub max_bytes: Option<i64>,
    pub max_age_days: Option<i64>,
}

impl Bounds {
    /// Bounds under which nothing is pruned.
    pub const UNLIMITED: Self = Self {
        retention: Some(0),
        max_bytes: Some(0),
        max_age_days: Some(0),
    };

    /// How many of an issue's newest ticks keep their evidence. With 0, all of them do.
    pub fn window(&self) -> i64 {
        self.retention.unwrap_or(DEFAULT_RETENTION)
    }

    /// The most bytes of evidence to keep, or None for no limit. Whoever turns the window off wants
    /// to keep everything, so that turns the default limit off too.
    pub fn byte_limit(&self) -> Option<i64> {
        self.max_bytes
            .or((self.window() != 0).then_some(DEFAULT_MAX_BYTES))
            .filter(|&bytes| bytes > 0)
    }

    pub fn age_limit(&self) -> Option<chrono::TimeDelta> {
        self.max_age_days
            .filter(|&days| days > 0)
            .and_then(chrono::TimeDelta::try_days)
    }
}

/// The number of the oldest tick that keeps its evidence, or None if the window is unlimited.
pub fn cutoff(newest: i64, window: i64) -> Option<i64> {
    (window > 0).then(|| newest.saturating_sub(window).saturating_add(1))
}

/// Splits a file's name such as `tick7-test.log` into the tick's number and the rest.
pub fn parse_file_name(name: &[u8]) -> Option<(i64, &[u8])> {
    let rest = name.strip_prefix(b"tick")?;
    let (digits, rest) =
        rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((
        std::str::from_utf8(digits).ok()?.parse().ok()?,
        rest.strip_prefix(b"-")?,
    ))
}

pub fn file_name(tick: i64, name: &str) -> String {
    format!("tick{tick}-{name}")
}

/// Gives each of a tick's files a plain name of its own.
#[derive(Default)]
pub struct FileNames(HashSet<String>);

impl FileNames {
    /// Marks `name` as taken, and returns whether it was free.
    pub fn reserve(&mut self, name: &str) -> bool {
        // Some file systems ignore case.
        self.0.insert(name.to_ascii_lowercase())
    }

    /// Makes a safe file name from `wanted`, and numbers it if it is already taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
        let plain = wanted.replace(|c| !is_plain(c), "_");
        let dot = plain
            .rfind('.')
            .filter(|&dot| dot > 0 && plain.len() - dot <= 10);
        let (stem, extension) = plain.split_at(dot.unwrap_or(plain.len()));
        let stem = if stem.is_empty() {
            "file"
        } else {
            &stem[..stem.len().min(MAX_NAME_BYTES - extension.len())]
        };
        let mut name = format!("{stem}{extension}");
        let mut number = 1;
        while !self.reserve(&name) {
            number += 1;
            name = format!("{stem}-{number}{extension}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twenty_five_ticks_at_twenty_leave_six_to_twenty_five() {
        assert_eq!(cutoff(25, 20), Some(6));
        assert_eq!(cutoff(25, 0), None);
        assert!(cutoff(1, i64::MAX).unwrap() < 1);
    }

    #[test]
    fn only_tick_files_have_a_number() {
        assert_eq!(parse_file_name(b"tick007-a-b"), Some((7, &b"a-b"[..])));
        for name in [
            "README.txt",
            "tick-foo",
            "tick7",
            "Tick7-a",
            "xtick7-a",
            "tick+7-a",
            "tick9223372036854775808-a",
        ] {
            assert_eq!(parse_file_name(name.as_bytes()), None, "{name}");
        }
    }

    #[test]
    fn names_are_plain_capped_and_numbered() {
        let mut names = FileNames::default();
        assert_eq!(names.claim("../a b.txt"), ".._a_b.txt");
        assert_eq!(names.claim("../A b.txt"), ".._A_b-2.txt");
        assert_eq!(
            names.claim(&format!("{}.log", "é".repeat(300))),
            format!("{}.log", "_".repeat(96))
        );
    }
}
