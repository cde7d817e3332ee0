//! A tick's diff, which unfolds.

use super::badge::Look;
use super::line;
use crate::model::ledger::run::Run;
use crate::model::queries::report::TickReport;
use crate::model::text;
use crate::render::style::Tone;
use crate::render::{diff, phrases};

pub struct PatchFold {
    pub measures: String,
    /// Lines that look alike, with their class.
    pub stretches: Vec<(&'static str, String)>,
    /// What is missing, and why.
    pub missing: Option<String>,
}

impl PatchFold {
    /// Takes at most `room` bytes of the tick's patch. It returns None if the tick never had one.
    pub fn new(run: &Run, tick_report: &TickReport, room: usize) -> Option<Self> {
        let tick = &tick_report.tick;
        tick.facts.patch()?.sha256?;
        let measures = tick
            .facts
            .git
            .as_ref()
            .and_then(phrases::changes)
            .unwrap_or_default();
        let command = format!(
            "loopdb diff {} --tick {}",
            phrases::shell_word(&line(&run.head.issue, 200)),
            tick.number
        );
        let Some(patch) = &tick_report.patch else {
            let missing = Some(format!(
                "Its patch was pruned, or not fetched. git may still have it: {command}"
            ));
            return Some(Self {
                measures: measures + " · pruned",
                stretches: Vec::new(),
                missing,
            });
        };
        let mut shown = text::head(&patch.start, room);
        let is_cut = shown.len() < patch.bytes;
        if is_cut {
            shown = shown
                .rsplit_once('\n')
                .map_or("", |(whole_lines, _)| whole_lines);
        }
        let lines: Vec<_> = diff::toned_lines(shown)
            .filter(is_worth_reading)
            .map(|(tone, line)| (class(tone), line + "\n"))
            .collect();
        let stretch = |lines: &[(&'static str, String)]| {
            (lines[0].0, lines.iter().map(|line| &*line.1).collect())
        };
        let stretches = lines
            .chunk_by(|one, next| one.0 == next.0)
            .map(stretch)
            .collect();
        Some(Self {
            measures,
            stretches,
            missing: is_cut.then(|| format!("Cut to fit. See all: {command}")),
        })
    }
}

/// A file's header names it three times, and has hashes that only `git apply` needs.
fn is_worth_reading((tone, line): &(Option<Tone>, String)) -> bool {
    let is_a_header = matches!(tone, Some(Tone::Strong));
    !(is_a_header
        && ["index ", "--- ", "+++ "]
            .iter()
            .any(|start| line.starts_with(start)))
}

pub fn class(tone: Option<Tone>) -> &'static str {
    match tone {
        Some(Tone::Good) => Look::Good.class(),
        Some(Tone::Bad) => Look::Bad.class(),
        Some(Tone::Caution) => Look::Caution.class(),
        Some(Tone::Strong) => Look::Open.class(),
        Some(Tone::Faint) => Look::Quiet.class(),
        None => "same",
    }
}
