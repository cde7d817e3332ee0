//! A finished command and the assertions about it. A panic in loopdb fails the test, even if it ignores the exit code.

use std::process::{Command, Output};

use serde_json::Value;

use super::project;

/// The exit code and the output of a finished command.
#[derive(Debug)]
pub struct Ran {
    /// This is `None` if a signal ended the command.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        let ran = Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        let has_panicked = ran.stderr.contains("thread 'main'")
            || reports_own_panic(&ran.stderr)
            || reports_own_panic(&ran.stdout);
        assert!(!has_panicked, "loopdb panicked: {ran:#?}");
        ran
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "stderr lacks {text:?}: {self:#?}"
        );
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "stdout lacks {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// Tells whether `output` reports a panic in loopdb, and not one that it quotes from a gate.
fn reports_own_panic(output: &str) -> bool {
    // A test asks for this one, to see how loopdb deals with it.
    if output.contains("panicked at src/store/fail_point.rs") {
        return false;
    }
    // The Rust projects among the fixtures panic in their own `src/lib.rs`.
    let is_own_source = |path: &str| path != "src/lib.rs" && project(path).is_file();
    let places = output.split("panicked at ").skip(1);
    let mut paths = places.filter_map(|place| place.split(':').next());
    // The hook catches its panics, and words them like this in its reply.
    output.contains("it panicked at ") || paths.any(is_own_source)
}

#[test]
fn a_panic_in_loopdb_is_told_from_a_panic_in_a_gate() {
    for (output, is_own) in [
        ("thread '<unnamed>' (7) panicked at src/main.rs:1:1:", true),
        ("nothing was judged: it panicked at /rustc/a.rs:1:1:", true),
        ("thread 'tests::adds' panicked at src/lib.rs:25:9:", false),
        ("thread 'adds' panicked at tests/adds.rs:3:5:", false),
    ] {
        assert_eq!(reports_own_panic(output), is_own, "{output}");
    }
}
