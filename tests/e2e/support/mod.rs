//! The helpers that all end-to-end tests share. A [`Sandbox`] is a temporary folder in which loopdb and git run without
//! the machine's own settings. A [`Ran`] is a finished command, whose assertions can be chained, as in
//! `sandbox.loopdb("show 9").exits(2).says("no issue 9")`.

mod programs;
mod ran;
mod sandbox;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

pub use ran::Ran;
pub use sandbox::Sandbox;

pub const BINARY: &str = env!("CARGO_BIN_EXE_loopdb");
pub const GREEN: &str = "--gate-result test=pass";
pub const RED: &str = "--gate-result test=fail";
/// This work does not change the gate's result, and needs review as `unfinished`.
pub const STUB: &str = "echo 'def later(): raise NotImplementedError' >>later.py";

/// Returns the absolute path of a file in loopdb's own source tree, such as a fixture or a page of the docs.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Splits a command line at spaces outside quotes.
pub fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes in {line}"))
}

/// Returns the member `key` of each item of a JSON list. For `[{"a": 1}, {"a": 2}]` and `a`, that is `[1, 2]`.
#[track_caller]
pub fn each(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

/// Returns the settings for a property test. The seed is fixed, so every run tries the same cases.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(42),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

/// Returns the names of the subcommands that the output of `loopdb --help` lists.
pub fn commands(help: &str) -> Vec<&str> {
    let listed = help.lines().take_while(|line| *line != "Global options:");
    listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !name.is_empty())
        .collect()
}

/// Waits until `holds` returns true. After two minutes it fails the test, and says `what` it was waiting for.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Returns why the gate was run each time since the last call of this function, such as `baseline iteration`. The gate
/// must append `$LOOPDB_PASS` to `../passes`.
pub fn passes(sandbox: &Sandbox) -> String {
    let passes = sandbox.read("../passes");
    sandbox.write("../passes", "");
    passes.split_whitespace().collect::<Vec<_>>().join(" ")
}
