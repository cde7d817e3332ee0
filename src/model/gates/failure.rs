//! A fingerprint of how the gates failed, which ignores noise such as timings. It shows when a loop
//! has stalled.

use crate::model::gates::gate::GateRun;
use crate::model::gates::quote;
use crate::model::gates::test_case::TestStatus;
use crate::model::hash::{Hasher, Sha256};

/// The end of a log is measured in lines. A cut by bytes would move whenever a timing got one digit
/// longer.
const COMPARED_LOG_LINES: usize = 400;
const TIME_UNITS: [&str; 14] = [
    "ns",
    "us",
    "µs",
    "μs",
    "ms",
    "s",
    "sec",
    "secs",
    "second",
    "seconds",
    "m",
    "min",
    "minutes",
    "milliseconds",
];
const TEMPORARY_FOLDERS: [&str; 5] = ["/tmp/", "/var/folders/", "\\Temp\\", "/_temp/", "/dev/shm/"];

/// A fingerprint that is equal for two ticks whose blocking gates failed in the same way. It is
/// None if no gate is blocking.
pub fn fingerprint(gates: &[GateRun]) -> Option<String> {
    let failures: Vec<_> = gates
        .iter()
        .filter(|run| run.gate.blocking())
        .map(|run| {
            (
                &run.gate.id,
                run.gate.exit_code,
                run.gate.timed_out,
                hash_without_noise(run),
            )
        })
        .collect();
    (!failures.is_empty()).then(|| Sha256::of_json(&failures).fingerprint())
}

fn hash_without_noise(run: &GateRun) -> Sha256 {
    let mut lines: Vec<String> = match &run.log_tail {
        Some(log) => quote::lines(log)
            .rev()
            .take(COMPARED_LOG_LINES)
            .map(without_noise)
            .collect(),
        None => run
            .output
            .iter()
            .flat_map(|part| quote::lines(part))
            .map(without_noise)
            .collect(),
    };
    if run.gate.has_junit_results() {
        lines.extend(
            run.tests
                .iter()
                .filter(|case| case.status == TestStatus::Failed)
                .map(|case| case.name.clone()),
        );
    }
    // Tests that run in parallel finish in any order.
    lines.sort_unstable();
    let mut hasher = Hasher::default();
    for line in lines.iter().filter(|line| !line.is_empty()) {
        hasher.update(line.as_bytes());
        hasher.update(b"\n");
    }
    hasher.finish()
}

/// A line without its timings, timestamps, addresses, process ids and temporary paths.
fn without_noise(line: &str) -> String {
    let is_break = |c: char| c.is_whitespace() || "()[]{}<>\"'`,;=|".contains(c);
    let words: Vec<&str> = line
        .split(is_break)
        .map(|word| word.trim_end_matches(['.', ':']))
        .filter(|word| !word.is_empty())
        .collect();
    let mut kept = String::with_capacity(line.len());
    for (place, word) in words.iter().enumerate() {
        let before = place.checked_sub(1).map_or("", |place| words[place]);
        if !is_noise(before, word, words.get(place + 1).unwrap_or(&"")) {
            kept.push_str(word);
            kept.push(' ');
        }
    }
    kept
}

fn is_noise(before: &str, word: &str, after: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    if word.contains(['/', '\\']) && TEMPORARY_FOLDERS.iter().any(|folder| word.contains(folder)) {
        return true;
    }
    if !word.contains(is_digit) {
        return is_number(before) && TIME_UNITS.contains(&word);
    }
    if is_number(word) {
        let labels = ["pid", "duration", "duration_ms", "elapsed", "time", "took"];
        let is_epoch =
            matches!(word.split('.').next().map(str::len), Some(10 | 13)) && word.starts_with('1');
        return TIME_UNITS.contains(&after)
            || after == "panicked"
            || is_epoch
            || labels
                .iter()
                .any(|label| before.eq_ignore_ascii_case(label));
    }
    let mut units = word
        .split(|c: char| is_digit(c) || c == '.')
        .filter(|unit| !unit.is_empty());
    let is_duration =
        word.starts_with(is_digit) && units.all(|unit| unit == "h" || TIME_UNITS.contains(&unit));
    let address = word
        .strip_prefix("0x")
        .or_else(|| word.rsplit_once('@').map(|(_, hash)| hash));
    let is_address = address
        .is_some_and(|hex| hex.len() >= 6 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    is_duration
        || is_address
        || ["0000-00-00", "0000/00/00", "00:00:00", "0:00:00"]
            .iter()
            .any(|s| has_shape(word, s))
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// Whether `word` starts like `shape`, in which 0 stands for any digit.
fn has_shape(word: &str, shape: &str) -> bool {
    word.len() >= shape.len()
        && word
            .bytes()
            .zip(shape.bytes())
            .all(|(byte, wanted)| byte == wanted || wanted == b'0' && byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_ignored() {
        for (one, other) in [
            ("1 failed in 0.12s", "1 failed in 13.5s"),
            ("Time: 980 ms", "Time: 1.2 s"),
            ("FAIL pkg (1m2.5s)", "FAIL pkg (12ms)"),
            ("2026-01-02T03:04:05Z boom", "2026-11-12T13:14:15.123Z boom"),
            ("[03:04:05] boom", "[13:14:15] boom"),
            ("<Foo at 0x7f3a2c001230>", "<Foo at 0x55d0c0ffee00>"),
            ("no file '/tmp/pytest-1/x'", "no file '/tmp/pytest-22/x'"),
            (
                "thread 'a' (4021) panicked at src/a.rs:3:5",
                "thread 'a' (977) panicked at src/a.rs:3:5",
            ),
        ] {
            assert_eq!(without_noise(one), without_noise(other));
        }
    }

    #[test]
    fn progress_is_not_noise() {
        for (one, other) in [
            ("5 failed in 0.1s", "3 failed in 0.1s"),
            ("FAILED (failures=5)", "FAILED (failures=3)"),
            ("src/a.rs:12:34: error", "src/a.rs:56:34: error"),
            ("left: 0x10", "left: 0x11"),
        ] {
            assert_ne!(without_noise(one), without_noise(other));
        }
    }
}
