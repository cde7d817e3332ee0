//! How a gate failed: the excerpt that explains it, and a fingerprint that ignores noise.

use crate::model::gates::gate::{GateRun, MAX_OUTPUT_BYTES};
use crate::model::gates::quote;
use crate::model::gates::test_case::{TestCase, TestStatus};
use crate::model::hash::{Hasher, Sha256};
use crate::model::text;

/// A log's last lines are compared, not its last bytes, which shift with the width of every timing.
const COMPARED_LOG_LINES: usize = 400;
const TIME_UNITS: [&str; 14] =
    ["ns", "us", "µs", "μs", "ms", "s", "sec", "secs", "second", "seconds", "m", "min", "minutes", "milliseconds"];
const TEMPORARY_FOLDERS: [&str; 5] = ["/tmp/", "/var/folders/", "\\Temp\\", "/_temp/", "/dev/shm/"];

/// A red gate's output: its `headline`, its failing tests and the end of its log, made to fit a quote of `cap` bytes.
pub fn excerpt(headline: String, tests: &[TestCase], log_tail: &str, cap: usize) -> Vec<String> {
    let mut room = cap.min(MAX_OUTPUT_BYTES - 1).saturating_sub(quote::cost(&headline));
    let mut parts = vec![headline];
    let log_tail = log_tail.trim_end();
    // The log usually explains most, so the tests get a third of the room unless the log leaves more.
    let failing = failing_tests(tests, (room / 3).max(room.saturating_sub(quote::cost(log_tail))));
    room -= failing.as_deref().map_or(0, quote::cost);
    parts.extend(failing);
    parts.extend(log_end(log_tail, room));
    parts
}

fn failing_tests(tests: &[TestCase], room: usize) -> Option<String> {
    const ROOM_FOR_THE_REST: usize = 24;
    let failed: Vec<&TestCase> = tests.iter().filter(|case| case.status == TestStatus::Failed).collect();
    let mut room = room.checked_sub(ROOM_FOR_THE_REST)?;
    let mut lines = Vec::new();
    for case in &failed {
        let named = format!("FAILED {}", case.shown());
        let why = case.message.as_deref().and_then(|message| message.lines().find(|line| !text::is_blank(line)));
        let explained = why.map(|why| format!("{named}: {}", text::clip(why.trim(), 200)));
        let Some(line) = explained.into_iter().chain([named]).find(|line| quote::cost(line) <= room) else { break };
        room -= quote::cost(&line);
        lines.push(line);
    }
    if lines.len() < failed.len() {
        lines.push(format!("{} more failed", failed.len() - lines.len()));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn log_end(log: &str, room: usize) -> Option<String> {
    const CUT: &str = "…";
    let mut bytes = room;
    while bytes > 0 && !log.is_empty() {
        let end = text::tail(log, bytes);
        let candidate = match end.split_once('\n') {
            _ if end.len() == log.len() => end.to_owned(),
            // Whole lines read better, unless the cut line is most of what there is.
            Some((cut_line, rest)) if cut_line.len() < rest.len() => format!("{CUT}\n{rest}"),
            _ => format!("{CUT}{end}"),
        };
        match quote::cost(&candidate).checked_sub(room) {
            None | Some(0) => return Some(candidate),
            Some(excess) => bytes = end.len().saturating_sub(excess),
        }
    }
    None
}

/// Equal for two ticks whose blocking gates failed the same way; none if no gate is blocking.
pub fn fingerprint(gates: &[GateRun]) -> Option<String> {
    let failures: Vec<_> = gates
        .iter()
        .filter(|run| run.gate.blocking())
        .map(|run| (&run.gate.id, run.gate.exit_code, run.gate.timed_out, steady_hash(run)))
        .collect();
    (!failures.is_empty()).then(|| Sha256::of_json(&failures).fingerprint())
}

fn steady_hash(run: &GateRun) -> Sha256 {
    let mut lines: Vec<String> = match &run.log_tail {
        Some(log) => quote::lines(log).rev().take(COMPARED_LOG_LINES).map(steady).collect(),
        None => run.output.iter().flat_map(|part| quote::lines(part)).map(steady).collect(),
    };
    if run.gate.has_junit_results() {
        lines.extend(run.tests.iter().filter(|case| case.status == TestStatus::Failed).map(|case| case.name.clone()));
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
fn steady(line: &str) -> String {
    let is_break = |c: char| c.is_whitespace() || "()[]{}<>\"'`,;=|".contains(c);
    let words: Vec<&str> =
        line.split(is_break).map(|word| word.trim_end_matches(['.', ':'])).filter(|word| !word.is_empty()).collect();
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
        let is_epoch = matches!(word.split('.').next().map(str::len), Some(10 | 13)) && word.starts_with('1');
        return TIME_UNITS.contains(&after)
            || after == "panicked"
            || is_epoch
            || labels.iter().any(|label| before.eq_ignore_ascii_case(label));
    }
    let mut units = word.split(|c: char| is_digit(c) || c == '.').filter(|unit| !unit.is_empty());
    let is_duration = word.starts_with(is_digit) && units.all(|unit| unit == "h" || TIME_UNITS.contains(&unit));
    let address = word.strip_prefix("0x").or_else(|| word.rsplit_once('@').map(|(_, hash)| hash));
    let is_address = address.is_some_and(|hex| hex.len() >= 6 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    is_duration || is_address || ["0000-00-00", "0000/00/00", "00:00:00", "0:00:00"].iter().any(|s| has_shape(word, s))
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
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
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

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
            ("thread 'a' (4021) panicked at src/a.rs:3:5", "thread 'a' (977) panicked at src/a.rs:3:5"),
        ] {
            assert_eq!(steady(one), steady(other));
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
            assert_ne!(steady(one), steady(other));
        }
    }

    proptest! {
        #![proptest_config(seeded::cases(500))]

        #[test]
        fn an_excerpt_is_never_truncated_and_ends_as_the_log_does(
            log in "(-->|\n|\r\n|é|[a-z ]{0,90}){0,40}the end",
            names in prop::collection::vec("[a-z]{1,60}", 0..12),
            cap in 256..900usize,
        ) {
            let case = |name| TestCase::new(name, TestStatus::Failed);
            let tests: Vec<_> = names.into_iter().map(case).collect();
            let quoted = quote::quote(&excerpt("exit status 1".into(), &tests, &log, cap), cap);
            prop_assert!(quoted[0].ends_with("exit status 1"));
            prop_assert!(quoted.last().unwrap().contains("the end"));
        }
    }
}
