//! Finding a gate's JUnit files, and telling fresh ones from stale.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use glob::Pattern;

use crate::input::redact::Redactor;
use crate::input::test_text::CheckoutPaths;
use crate::input::{decode, junit, junit_retries};
use crate::model::error::Result;
use crate::model::gates::gate::{Gate, GateRun};
use crate::model::gates::test_case::TestCase;
use crate::model::warnings::Warn;

/// The most globs that the braces of one may stand for.
const MAX_GLOBS: usize = 1000;

/// The modification time and the size of each file. They are only compared with each other, since a file's time can lag
/// behind the clock.
pub type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// The JUnit files that a gate's globs match.
pub struct JunitFiles<'a> {
    patterns: &'a [Pattern],
    before: Stamps,
}

pub fn stamps(patterns: &[Pattern]) -> Stamps {
    let paths = patterns
        .iter()
        .filter_map(|pattern| glob::glob(pattern.as_str()).ok())
        .flatten()
        .flatten();
    let stamp = |path: &PathBuf| {
        path.metadata()
            .and_then(|file| Ok((file.modified()?, file.len())))
            .ok()
    };
    paths
        .filter(|path| path.is_file())
        .map(|path| (path.clone(), stamp(&path)))
        .collect()
}

impl<'a> JunitFiles<'a> {
    /// Notes the files before loopdb runs the gate. Whatever the gate then leaves untouched is stale.
    pub fn before_a_run(patterns: &'a [Pattern]) -> Self {
        Self {
            patterns,
            before: stamps(patterns),
        }
    }

    /// Takes every matching file for fresh. This is for a reported gate, which has run already.
    pub fn as_they_are(patterns: &'a [Pattern]) -> Self {
        Self {
            patterns,
            before: Stamps::new(),
        }
    }

    /// Adds the tests in the fresh files to `run`. A missing, stale or broken file is only a warning, and does not
    /// change whether the gate passed.
    pub fn add_results_to(
        self,
        run: &mut GateRun,
        paths: &CheckoutPaths,
        redactor: &Redactor,
        warn: &Warn,
    ) -> Result<()> {
        if self.patterns.is_empty() {
            return Ok(());
        }
        run.expects_tests = true;
        let (id, found) = (&run.gate.id, stamps(self.patterns));
        if found.is_empty() {
            let globs = self
                .patterns
                .iter()
                .map(Pattern::as_str)
                .collect::<Vec<_>>()
                .join(", ");
            warn(&format!(
                "gate {id}: its JUnit file is missing: no file matches {globs}"
            ));
        }
        let mut cases = None::<Vec<_>>;
        for (path, stamp) in found {
            let name = path.display();
            if self.before.get(&path) == Some(&stamp) {
                warn(&format!(
                    "gate {id}: the JUnit file {name} is stale: the gate did not write it"
                ));
                continue;
            }
            // Only a reported gate is refused for this. For one that ran here, that would lose the tick.
            if !run.gate.observed
                && let Err(cause) = decode::open(&path, decode::JUNIT)
                && cause.kind() == std::io::ErrorKind::FileTooLarge
            {
                return Err(decode::cannot_read(name, cause));
            }
            match read(&path, &run.gate, paths, redactor) {
                Ok(more) => cases.get_or_insert_default().extend(more),
                Err(problem) => warn(&problem),
            }
        }
        if let Some(cases) = cases {
            run.set_junit_results(cases);
        }
        Ok(())
    }
}

/// The tests in one of a gate's files, or a warning that says why it cannot be read.
pub fn read(
    path: &Path,
    gate: &Gate,
    paths: &CheckoutPaths,
    redactor: &Redactor,
) -> Result<Vec<TestCase>, String> {
    let file = decode::open(path, decode::JUNIT).map_err(|cause| cause.to_string());
    match file.and_then(|file| junit::parse(file, paths, redactor)) {
        Ok(attempts) => Ok(junit_retries::merge(attempts, gate.ok)),
        Err(problem) => Err(format!(
            "gate {}: the JUnit file {} is broken: {problem}",
            gate.id,
            path.display()
        )),
    }
}

/// The globs that one with braces stands for: `{a,b}/*.xml` is `a/*.xml` and `b/*.xml`.
/// Braces with no comma between them are part of a name. None if there would be too many.
pub fn without_braces(glob: &str) -> Option<Vec<String>> {
    let (mut pending, mut plain) = (vec![glob.to_owned()], Vec::new());
    while let Some(glob) = pending.pop() {
        // Taking the innermost pair first also resolves nested ones.
        let innermost = glob.match_indices('}').find_map(|(close, _)| {
            let open = glob[..close].rfind('{')?;
            let choices = &glob[open + 1..close];
            (choices.contains(',') && !choices.contains('}')).then_some((
                &glob[..open],
                choices,
                &glob[close + 1..],
            ))
        });
        match innermost {
            Some((before, choices, after)) => {
                pending.extend(
                    choices
                        .rsplit(',')
                        .map(|choice| format!("{before}{choice}{after}")),
                );
            }
            None => plain.push(glob),
        }
        if pending.len() + plain.len() > MAX_GLOBS {
            return None;
        }
    }
    Some(plain)
}
