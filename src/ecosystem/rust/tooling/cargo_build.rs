//! Reads a build that failed before `cargo test` or nextest could run any test.
//!
//! ```text
//! error[E0425]: cannot find function `total` in this scope
//!  --> tests/cart.rs:1:22
//! error: could not compile `cart` (test "cart") due to 1 previous error
//! ```

use super::cargo;
use crate::ecosystem::tooling::results::cases::{CaseName, Failure, append_line};
use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};
use crate::ecosystem::tooling::results::words::command_has_word;

/// The compiler's errors come close together. After this many other lines, the reader assumes that
/// the error came from another program.
const MAX_OTHER_LINES: u32 = 2000;

#[derive(Default)]
pub struct CargoBuild {
    errors: String,
    is_in_an_error: bool,
    other_lines: u32,
}

impl Reader for CargoBuild {
    /// `cargo build` and `cargo clippy` fail with the same message, so the gate's command must show
    /// that it runs tests.
    fn begin(line: &str, command: &str) -> Option<Self> {
        if !line.starts_with("error[") && !line.starts_with("error: ") {
            return None;
        }
        let says = |word| command_has_word(command, word);
        // With cargo, only the subcommand counts, because `cargo clippy --test cart` runs no tests.
        // Any other command counts if it mentions tests, as `./run-tests.sh` does.

        let asks_for_tests = ["test", "t", "nextest"].into_iter().any(says)
            || !says("cargo") && command.contains("test");
        (asks_for_tests && !says("--no-run")).then(Self::default)
    }

    fn read(&mut self, line: &str, run: &mut Invocation) -> Step {
        let starts = [
            "error: could not compile `",
            "error: failed to run custom build command for `",
        ];
        if let Some(rest) = starts.iter().find_map(|start| line.strip_prefix(start)) {
            let package = rest.split(['`', ' ']).next().unwrap_or_default();
            append_line(&mut self.errors, line);
            let failure = Failure {
                is_load_error: true,
                message: std::mem::take(&mut self.errors),
            };
            run.cases.add_failure(
                CaseName::new("", &format!("{package} [build failed]")),
                failure,
            );
            run.confirm(cargo::RUNNER);
            run.finished = true;
            return Step::Ended;
        }
        self.is_in_an_error |= line.starts_with("error");
        if self.is_in_an_error {
            append_line(&mut self.errors, line);
            self.is_in_an_error = !line.is_empty();
        } else {
            self.other_lines += 1;
        }
        if self.other_lines > MAX_OTHER_LINES {
            Step::EndedBefore
        } else {
            Step::Open
        }
    }
}
