//! Finding pasted text in a tick's evidence, literally and in any letter case.

use serde::Serialize;

use crate::model::commit::CommitId;
use crate::model::gates::evidence::GateEvidence;
use crate::model::gates::gate::Gate;
use crate::model::gates::test_case::{Mark, TestCase};
use crate::model::patch::file_patch::{self, FilePatch};
use crate::model::text;

const EXCERPT_CHARS: usize = 300;
/// How much of a long line is shown before the match.
const LEAD_CHARS: usize = 60;

/// The text to search for, in lower case.
pub struct Needle(String);

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum SearchScope {
    Output,
    Diffs,
    Logs,
}

/// Whether a gate or a file has the text at one tick. If several gates share an id, the greatest
/// value counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// The tick says nothing: the gate did not run, or the patch changes other lines of the file.
    Untouched,
    Gone,
    /// The evidence that would tell is pruned.
    Unknown,
    There,
}

/// The result of searching one gate or one file of one tick.
pub struct Searched {
    /// The gate's id or the file's name, by which it is followed through later ticks.
    pub name: String,
    /// The file's earlier name, if this tick moved it.
    pub moved_from: Option<String>,
    /// The index in the tick of the gate whose output or log was searched.
    pub gate: Option<usize>,
    /// The matching line, if there is one. A line that the patch removes can match too.
    pub excerpt: Option<String>,
    pub presence: Presence,
}

#[derive(Debug, Serialize)]
pub struct SearchHit {
    pub issue: String,
    pub run_id: String,
    pub tick: i64,
    pub recorded_at: Option<String>,
    pub gate: Option<String>,
    /// The changed file, or the log.
    pub file: Option<String>,
    pub excerpt: String,
    /// The commit at which the gate next went green in that run.
    pub fixed_by: Option<String>,
    /// The run's first later commit at which the text is no longer there.
    pub gone_at: Option<CommitId>,
}

impl Searched {
    /// The presence is `There` if there is an `excerpt`, and `otherwise` if there is none.
    fn new(name: &str, gate: Option<usize>, excerpt: Option<String>, otherwise: Presence) -> Self {
        Self {
            name: name.to_owned(),
            moved_from: None,
            gate,
            presence: if excerpt.is_some() {
                Presence::There
            } else {
                otherwise
            },
            excerpt,
        }
    }
}

fn has_run(gate: &Gate) -> bool {
    !gate.skipped && !gate.not_run && !gate.unconfigured
}

/// Folds the letter case of `text`. Every newline is kept, so that a match's line can be found
/// again in the original.
fn folded(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars()
        .flat_map(char::to_lowercase)
        .map(|c| if c == 'ς' { 'σ' } else { c })
        .collect()
}

impl Needle {
    /// Returns None for blank text. White space at either end is dropped, because pasting often
    /// adds some.
    pub fn new(text: &str) -> Option<Self> {
        (!text::is_blank(text)).then(|| Self(folded(text::trim(text))))
    }

    /// Searches each gate's output. `evidence` is None if it has been pruned.
    pub fn in_output(&self, gates: &[Gate], evidence: Option<&[GateEvidence]>) -> Vec<Searched> {
        let search = |(place, gate): (usize, &Gate)| {
            let is_lost = evidence.is_none()
                && !gate.ok
                && gate.output_sha256.is_some()
                && gate.tests.is_none();
            let otherwise = match (has_run(gate), is_lost) {
                (false, _) => Presence::Untouched,
                (true, true) => Presence::Unknown,
                (true, false) => Presence::Gone,
            };
            Searched::new(
                &gate.id,
                Some(place),
                self.find_in(gate, evidence.and_then(|all| all.get(place))),
                otherwise,
            )
        };
        gates.iter().enumerate().map(search).collect()
    }

    /// Searches the lines that a patch adds, and then those that it removes. The text may include
    /// their `+` or `-` signs.
    pub fn in_patch(&self, patch: &str) -> Vec<Searched> {
        let in_side = |file: &FilePatch, sign: char| {
            let plain = self
                .excerpt(&file.lines(sign).collect::<String>())
                .map(|excerpt| format!("{sign}{excerpt}"));
            plain.or_else(|| {
                self.excerpt(
                    &file
                        .lines(sign)
                        .map(|line| format!("{sign}{line}"))
                        .collect::<String>(),
                )
            })
        };
        let search = |file: &FilePatch| match (in_side(file, '+'), in_side(file, '-')) {
            (None, Some(removed)) => Searched {
                excerpt: Some(removed),
                ..Searched::new(&file.path(), None, None, Presence::Gone)
            },
            (added, _) => Searched::new(&file.path(), None, added, Presence::Untouched),
        };
        file_patch::files(patch)
            .iter()
            .map(|file| Searched {
                moved_from: file.summary().source,
                ..search(file)
            })
            .collect()
    }

    /// Searches a tick's logs. Each is given as its name and its text, which is None if the log is
    /// gone.
    pub fn in_logs<'a>(
        &self,
        gates: &[Gate],
        logs: impl Iterator<Item = (&'a str, Option<String>)>,
    ) -> Vec<Searched> {
        let log_of = |gate: &Gate| format!("{}.log", gate.id);
        let search = |(name, text): (&str, Option<String>)| {
            let otherwise = if text.is_some() {
                Presence::Gone
            } else {
                Presence::Unknown
            };
            let gate = gates.iter().position(|gate| log_of(gate) == name);
            Searched::new(
                name,
                gate,
                text.and_then(|text| self.excerpt(&text)),
                otherwise,
            )
        };
        // A gate that printed nothing may have no log.
        let ran = gates.iter().filter(|gate| gate.observed && has_run(gate));
        logs.map(search)
            .chain(ran.map(|gate| Searched::new(&log_of(gate), None, None, Presence::Gone)))
            .collect()
    }

    /// Finds the first matching line. It looks in the failing tests' messages, then in the output,
    /// and then in the failing tests' names. Once the `evidence` is pruned, only the names are
    /// left.
    fn find_in(&self, gate: &Gate, evidence: Option<&GateEvidence>) -> Option<String> {
        let Some(evidence) = evidence else {
            return gate
                .tests_marked(Mark::is_failure)
                .find_map(|test| self.excerpt(&test.name));
        };
        let mut failed = evidence.failed_tests.iter();
        let in_message = |case: &TestCase| {
            Some(format!(
                "{}: {}",
                case.name,
                self.excerpt(case.message.as_deref()?)?
            ))
        };
        let in_the_output = || self.excerpt(&evidence.output.join("\n"));
        failed
            .clone()
            .find_map(in_message)
            .or_else(in_the_output)
            .or_else(|| failed.find_map(|case| self.excerpt(&case.name)))
    }

    fn excerpt(&self, text: &str) -> Option<String> {
        let folded = folded(text);
        let before = &folded[..memchr::memmem::find(folded.as_bytes(), self.0.as_bytes())?];
        let line = text.split('\n').nth(before.matches('\n').count())?;
        let column = before.rsplit('\n').next()?.chars().count();
        let fits = column + self.0.chars().count() <= EXCERPT_CHARS;
        let skipped = if fits {
            0
        } else {
            column.saturating_sub(LEAD_CHARS)
        };
        let rest = &line[line.char_indices().nth(skipped).map_or(0, |(at, _)| at)..];
        Some(format!(
            "{}{}",
            if skipped > 0 { "…" } else { "" },
            text::clip(rest.trim(), EXCERPT_CHARS)
        ))
    }
}
