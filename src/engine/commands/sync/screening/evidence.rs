//! Screening the evidence of one tick or start: its patch, what its gates printed, and its files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use super::details;
use super::file_search::{Sought, pieces};
use super::mentions::{RunScope, has_committed_text};
use super::rules::ScreeningRules;
use crate::engine::commands::sync::withheld::{Objection, WithholdingCause};
use crate::host::committed::{CommittedContent, squeezed};
use crate::input::redact::Redactor;
use crate::input::redact::stored::between_markers;
use crate::input::{decode, patch_secrets};
use crate::model::error::{Error, Result};
use crate::model::findings::private_text::{PRIVATE_REVIEWER_LOG, REVIEWER_LOG, REVIEWER_SAYS};
use crate::model::formats::archive::Entry;
use crate::model::formats::copies::{EvidenceOwner, EvidenceSlot};
use crate::model::gates::evidence::EvidenceRow;
use crate::model::ledger::tick::Tick;
use crate::model::patch::file_patch::{self, FilePatch, FileVersion};
use crate::model::patch::spelling;
use crate::render::brief;

/// A file is read in windows of about this size.
const WINDOW_BYTES: usize = 1 << 20;
/// Each window repeats the lines in this much of the last one's end, since a secret may span
/// several lines.
const OVERLAP_BYTES: usize = 32 << 10;
/// The files of a tick that loopdb writes itself, apart from the log of each gate.
const CAPTURED_FILES: [&str; 5] = [
    "agent.log",
    REVIEWER_LOG,
    "commit.log",
    "brief.md",
    "first-prompt.md",
];
const BRIEFS: [&str; 2] = ["brief.md", "first-prompt.md"];

pub struct EvidenceScreen<'a> {
    rules: &'a ScreeningRules<'a>,
    slot: &'a EvidenceSlot,
    /// The tick that the evidence belongs to. None for the output of a start.
    tick: Option<&'a Tick>,
    /// None if uncommitted work may be published.
    scope: Option<RunScope<'a>>,
}

impl<'a> EvidenceScreen<'a> {
    pub fn new(rules: &'a ScreeningRules<'a>, slot: &'a EvidenceSlot) -> Result<Self> {
        Ok(Self {
            rules,
            slot,
            tick: match &slot.owner {
                EvidenceOwner::Tick(tick) => Some(&tick.facts),
                EvidenceOwner::Start(_) => None,
            },
            scope: rules.scope_of(&slot.run)?,
        })
    }

    fn redactor(&self) -> &Redactor<'_> {
        &self.rules.redactor
    }

    pub fn objection_to_rows(&self) -> Objection {
        let store = self.rules.store;
        // The patch is screened first, because uncommitted lines are the most common objection and
        // the cheapest to find.
        if let EvidenceOwner::Tick(tick) = &self.slot.owner
            && let Some(patch) = store.patch(tick)?
            && let Some(cause) = self.objection_to_patch(&tick.facts, &patch)?
        {
            return Ok(Some(cause));
        }
        let mut objection = None;
        store.dump_evidence(self.slot, &mut |entry| {
            if objection.is_none() {
                objection = self.objection_to_row(entry)?;
            }
            Ok(())
        })?;
        Ok(objection)
    }

    fn objection_to_row(&self, entry: Entry) -> Objection {
        let (gate, texts) = match entry {
            Entry::StartOutput(parts) => (None, parts),
            Entry::Evidence(EvidenceRow::Output { gate, text }) => (Some(gate), vec![text]),
            Entry::Evidence(EvidenceRow::Test { gate, case }) => {
                let texts = [Some(case.name), case.suite, case.variant, case.message];
                (Some(gate), texts.into_iter().flatten().collect())
            }
            _ => return Ok(None),
        };
        let gate = self
            .tick
            .zip(gate)
            .and_then(|(tick, at)| tick.gates.get(at));
        let was_handed_in = gate.is_some_and(|gate| !gate.observed);
        for text in texts {
            if let Some(cause) = self.objection_to_text(&text, was_handed_in)? {
                return Ok(Some(cause));
            }
        }
        Ok(None)
    }

    fn objection_to_patch(&self, tick: &Tick, patch: &str) -> Objection {
        if let Some(scope) = &self.scope {
            let committed = scope.committed();
            let base = tick.patch().and_then(|patch| patch.base.as_ref());
            let mut ends = tick.commit.iter().chain(base);
            if !ends.all(|commit| committed.has_commit(commit)) {
                for file in file_patch::files(patch) {
                    if !is_committed(committed, &file) {
                        return Ok(Some(WithholdingCause::UncommittedLines(file.path())));
                    }
                    // An empty or binary file shows no line, but the patch still names it.
                    if file.hunks.is_empty() && scope.is_private_name(&file.path())? {
                        return Ok(Some(WithholdingCause::UntrackedName(file.path())));
                    }
                }
            }
        }
        let has_a_secret = patch_secrets::would_change(patch, self.redactor());
        Ok(has_a_secret.then_some(WithholdingCause::Secret))
    }

    /// A report or an attachment that the user `handed_in` is screened only for secrets. They chose
    /// to make it evidence, whatever file it came from.
    fn objection_to_text(&self, text: &str, handed_in: bool) -> Objection {
        if self.redactor().would_change(text) {
            return Ok(Some(WithholdingCause::Secret));
        }
        let Some(scope) = self.scope.as_ref().filter(|_| !handed_in) else {
            return Ok(None);
        };
        if text.contains(REVIEWER_SAYS) && self.has_a_private_review() {
            return Ok(Some(WithholdingCause::UncommittedTask));
        }
        for detail in details::reasons_in(text) {
            let quoted = || details::quoted_source(scope.committed(), self.tick?, detail);
            if let Some(cause) = details::listed_names(scope, detail)?.or_else(quoted) {
                return Ok(Some(cause));
            }
        }
        scope.search(text, Sought::NamesAndLines, self.tick)
    }

    /// Whether the reviewer's words may repeat a task that nobody has committed.
    fn has_a_private_review(&self) -> bool {
        let mut files = self.tick.iter().flat_map(|tick| &tick.files);
        files.any(|file| file.name == PRIVATE_REVIEWER_LOG)
    }

    pub fn objection_to_file(&self, name: &str, mut file: &File) -> Objection {
        if name == PRIVATE_REVIEWER_LOG && self.scope.is_some() {
            return Ok(Some(WithholdingCause::UncommittedTask));
        }
        let unreadable = |cause: io::Error| Error::store(format!("cannot read {name}: {cause}"));
        let is_an_attachment = !self.is_captured(name);
        let (mut reader, mut window) = (BufReader::new(file), Vec::new());
        let mut objection = None;
        let mut is_the_beginning = true;
        let was_given_the_task = name.starts_with("agent") || name.starts_with("reviewer");
        let private_task = if was_given_the_task && !is_an_attachment {
            self.private_task()?
        } else {
            None
        };
        while objection.is_none() && advance(&mut reader, &mut window).map_err(unreadable)? {
            // A binary attachment is never redacted, so there is nothing to look for.
            if is_the_beginning && is_an_attachment && decode::looks_binary(&window) {
                break;
            }
            let text = String::from_utf8_lossy(&window);
            let is_a_brief = is_the_beginning && !is_an_attachment && name.ends_with(".md");
            let echoes_the_task = private_task
                .iter()
                .flat_map(|task| task.lines())
                .flat_map(pieces)
                .any(|piece| text.contains(piece));
            objection = if echoes_the_task || is_a_brief && !self.may_publish_task(&text) {
                Some(WithholdingCause::UncommittedTask)
            } else {
                self.objection_to_text(&text, is_an_attachment)?
            };
            is_the_beginning = false;
        }
        file.rewind().map_err(unreadable)?;
        Ok(objection)
    }

    /// Whether loopdb wrote the file itself. If its name was taken, it has a number added, as in
    /// `agent-2.log`.
    fn is_captured(&self, name: &str) -> bool {
        let mut gates = self.tick.iter().flat_map(|tick| &tick.gates);
        let ran_a_gate = gates.any(|gate| gate.observed);
        let is_named_after = |own: &&str| {
            let (stem, extension) = own.split_once('.').unwrap_or_default();
            name.starts_with(stem) && name.ends_with(extension)
        };
        CAPTURED_FILES.iter().any(is_named_after) || ran_a_gate && name.ends_with(".log")
    }

    /// The task that the agent was given, if it may not be published. It is looked for in logs,
    /// since some agents print their prompt.
    fn private_task(&self) -> Result<Option<String>> {
        let (store, run) = (self.rules.store, &self.slot.run);
        let EvidenceOwner::Tick(own) = &self.slot.owner else {
            return Ok(None);
        };
        // The brief of an iteration is kept with the first tick, or with the tick that it quotes.
        for position in (1..=own.position).rev() {
            let Some(tick) = store.tick_at(run, position)? else {
                continue;
            };
            let places = store.file_places(&run.head.issue, &tick)?;
            let mut files = tick.facts.files.iter().zip(places);
            if let Some((_, place)) = files.find(|(file, _)| BRIEFS.contains(&file.name.as_str())) {
                let brief = std::fs::read_to_string(place.path)
                    .ok()
                    .filter(|brief| !self.may_publish_task(brief));
                return Ok(brief.map(|brief| task_in(&brief).to_owned()));
            }
        }
        Ok(None)
    }

    /// Whether the task at the top of `brief` is in a committed file.
    fn may_publish_task(&self, brief: &str) -> bool {
        let Some(scope) = &self.scope else {
            return true;
        };
        let lines = between_markers(task_in(brief))
            .flat_map(str::lines)
            .map(str::trim);
        let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
        lines.is_empty() || scope.committed().head_has_text(&lines.join("\n"))
    }
}

fn task_in(brief: &str) -> &str {
    brief.split(brief::MARKER).next().unwrap_or_default()
}

/// Whether every line that the patch shows of this file, added, removed or as context, is in a committed version of it.
fn is_committed(committed: &CommittedContent, file: &FilePatch) -> bool {
    let is_whole = |version: &Option<FileVersion>| {
        let blob = version.as_ref().and_then(|version| version.blob.as_ref());
        blob.is_some_and(|blob| committed.has_blob(blob))
    };
    let (has_old, has_new) = (is_whole(&file.old), is_whole(&file.new));
    let versions = file.old.iter().chain(&file.new);
    let paths: Vec<String> = versions.map(FileVersion::plain_path).collect();
    let mut lines = file.hunks.iter().flat_map(|hunk| &hunk.lines);
    lines.all(|&(sign, text)| {
        if sign != '+' && has_old || sign != '-' && has_new {
            return true;
        }
        // git's note that the file ends without a newline may follow the line.
        let bytes = spelling::to_bytes(text.lines().next().unwrap_or_default());
        let line = squeezed(&String::from_utf8_lossy(&bytes));
        let is_redacted = between_markers(&line).count() > 1;
        let is_in = |path: &String| {
            committed.lines_of(path).contains(&line)
                || is_redacted && has_committed_text(committed, path, &line)
        };
        line.is_empty() || paths.iter().any(is_in)
    })
}

/// Moves `window` forward by whole lines. Returns false at the end of the file.
fn advance(reader: &mut impl BufRead, window: &mut Vec<u8>) -> io::Result<bool> {
    let overlap_start = window.len().saturating_sub(OVERLAP_BYTES);
    let line_end = memchr::memchr(b'\n', &window[overlap_start..]);
    window.drain(..line_end.map_or(window.len(), |end| overlap_start + end));
    let read = reader.take(WINDOW_BYTES as u64).read_to_end(window)?;
    reader.take(WINDOW_BYTES as u64).read_until(b'\n', window)?;
    Ok(read > 0)
}
