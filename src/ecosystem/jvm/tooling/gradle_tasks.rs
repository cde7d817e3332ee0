//! Notices when Gradle skips a test task. Gradle's results come from its report files, but only the
//! log shows that a task did not run:
//!
//! ```text
//! > Task :app:test UP-TO-DATE
//! ```

use crate::ecosystem::tooling::results::invocation::Invocation;
use crate::ecosystem::tooling::results::reader::{Reader, Step};

/// A task that begins with one of these verbs runs no tests, even if its name ends in `Test`, as
/// `cleanTest` does.
const PREPARING_VERBS: [&str; 9] = [
    "clean", "compile", "process", "generate", "link", "merge", "package", "assemble", "bundle",
];

/// Reads the line of a test task that is up to date. That task's reports are from an earlier run,
/// and are not read.
pub struct UpToDateTests;

impl Reader for UpToDateTests {
    fn begin(line: &str, _: &str) -> Option<Self> {
        let path = line.strip_prefix("> Task :")?.strip_suffix(" UP-TO-DATE")?;
        let task = path.rsplit(':').next()?;
        let only_prepares = PREPARING_VERBS.iter().any(|verb| task.starts_with(verb));
        (task == "test" || task.ends_with("Test") && !only_prepares).then_some(Self)
    }

    fn read(&mut self, _: &str, run: &mut Invocation) -> Step {
        run.reuses_results = true;
        Step::Ended
    }
}
