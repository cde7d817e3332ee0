//! The parts that both pages have: a verdict's badge, a run's heading, and output that unfolds.

use super::prose::{self, SentencePart};
use super::{dotted, line, utc};
use crate::model::audit::verdict::{Reason, Verdict};
use crate::model::gates::gate::{Gate, GateVerdict};
use crate::model::gates::test_case::Mark;
use crate::model::ledger::activity::LoopState;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::LoopFailure;
use crate::model::queries::report::{RunReport, TickReport, Warning};
use crate::model::signals::Signal;
use crate::model::text::{count, short_commit, some_of};
use crate::render::phrases;
use crate::render::style::harmless_lines;

const MAX_REASONS: usize = 12;

/// Each has a sign as well as a colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    Bad,
    Caution,
    Open,
    Quiet,
    Good,
}

pub struct Badge {
    pub look: Look,
    pub words: String,
}

/// A signal, or something as worth saying.
pub struct Remark {
    pub badge: Badge,
    pub detail: String,
}

pub struct Heading {
    pub issue: String,
    pub label: String,
    pub title: String,
    pub verdict: Option<Badge>,
    pub badge: Badge,
    pub facts: String,
    pub warnings: Vec<Remark>,
    pub warnings_left_out: i64,
}

/// One gate of one tick, with what it printed.
pub struct Fold {
    pub anchor: String,
    pub gate: String,
    pub badge: Badge,
    pub measures: String,
    pub command: Option<String>,
    pub text: String,
    /// What is missing from `text`, and why.
    pub missing: Option<String>,
}

impl Look {
    pub fn class(self) -> &'static str {
        ["bad", "caution", "open", "quiet", "good"][self as usize]
    }

    pub fn sign(self) -> char {
        ['✗', '!', '○', '–', '✓'][self as usize]
    }

    pub fn of_status(status: Option<Status>) -> Self {
        match status {
            Some(Status::Done) => Self::Good,
            Some(Status::BudgetExhausted | Status::Unconfigured) => Self::Bad,
            Some(Status::Continue | Status::Other(_)) | None => Self::Open,
        }
    }

    pub fn of_gate(gate: &Gate) -> Self {
        match gate.verdict() {
            GateVerdict::Passed if has_failed_tests(gate) => Self::Caution,
            GateVerdict::Passed => Self::Good,
            GateVerdict::Failed if gate.blocking() => Self::Bad,
            GateVerdict::Failed => Self::Caution,
            GateVerdict::Deferred | GateVerdict::Skipped => Self::Quiet,
        }
    }

    pub fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Sound => Self::Good,
            Verdict::Unaudited => Self::Quiet,
            Verdict::Review => Self::Caution,
            Verdict::Suspect | Verdict::Other(_) => Self::Bad,
        }
    }

    pub fn says(self, words: impl Into<String>) -> Badge {
        Badge { look: self, words: words.into() }
    }
}

impl Badge {
    /// Beside a run that is not done, `unaudited` would only speak of a passing step.
    pub fn of_verdict(story: &RunReport) -> Option<Self> {
        let is_done = story.run.is_done() && story.keel_veto.is_none();
        let verdict = story.audit.as_ref()?.verdict;
        (is_done || story.is_audited_branch || verdict != Verdict::Unaudited)
            .then(|| Look::of_verdict(verdict).says(verdict.as_str()))
    }

    pub fn of_run(
        RunReport { run, red_step, warning_count, loop_failure, keel_veto, audit, state, is_audited_branch, .. }: &RunReport,
    ) -> Self {
        match run.summary.status {
            _ if keel_veto.is_some() => Look::Bad.says("blocked by keel"),
            _ if *state == Some(LoopState::Running) => Look::Open.says("running"),
            _ if *state == Some(LoopState::Interrupted) => Look::Caution.says("interrupted"),
            None if *is_audited_branch => match audit {
                Some(audit) => Look::of_verdict(audit.verdict).says(phrases::AUDITED_BRANCH),
                None => Look::Bad.says(format!("{}, red", phrases::AUDITED_BRANCH)),
            },
            Some(Status::Continue) | None if loop_failure.is_some() => Look::Caution.says("stopped"),
            Some(Status::Done) if red_step.is_some() => Look::Caution.says("done, then red"),
            Some(Status::Done) if *warning_count > 0 => {
                Look::Caution.says(format!("done, {}", count(*warning_count, "warning")))
            }
            Some(Status::Done) if audit.as_ref().is_some_and(|audit| !audit.reasons.is_empty()) => {
                Look::Caution.says("done")
            }
            None if run.is_imported() => Look::Quiet.says(phrases::outcome(run)),
            status => Look::of_status(status).says(phrases::outcome(run)),
        }
    }
}

impl Remark {
    pub fn parts(&self) -> Vec<SentencePart<'_>> {
        prose::parts(&self.detail)
    }

    pub fn of_reason(reason: &Reason) -> Self {
        Self { badge: Look::of_verdict(reason.verdict).says(reason.kind.as_str()), detail: line(&reason.detail, 400) }
    }

    pub fn of(signal: &Signal) -> Self {
        let look = if signal.level.is_warning() { Look::Caution } else { Look::Quiet };
        Self { badge: look.says(signal.kind.as_str()), detail: line(&signal.detail, 400) }
    }
}

impl Heading {
    pub fn new(story: &RunReport, most_warnings: usize) -> Self {
        let (run, summary) = (&story.run, &story.run.summary);
        let warning =
            |it: &Warning| Remark { badge: Look::Caution.says(line(&it.kind, 40)), detail: line(&it.detail, 400) };
        let shown = &story.warnings[..story.warnings.len().min(most_warnings)];
        let is_new = |reason: &&Reason| !shown.iter().any(|warning| warning.detail.starts_with(&reason.detail));
        let reasons: Vec<&Reason> = story.audit.iter().flat_map(|audit| &audit.reasons).filter(is_new).collect();
        let reasons_shown = &reasons[..reasons.len().min(most_warnings).min(MAX_REASONS)];
        let start = story.audit.as_ref().and_then(|audit| audit.start.as_deref());
        let partial = if run.cost_is_partial() { " or more" } else { "" };
        Self {
            issue: line(&run.head.issue, 200),
            label: line(&run.head.run_id, 60),
            title: line(story.title.as_deref().unwrap_or_default(), 150),
            verdict: Badge::of_verdict(story),
            badge: Badge::of_run(story),
            facts: dotted([
                (!story.is_audited_branch).then(|| phrases::iterations_used(run)),
                (summary.status == Some(Status::Unconfigured)).then(|| "a blocking gate has no command".to_owned()),
                summary.implementer.as_deref().map(|name| format!("by {}", line(name, 60))),
                summary.pull_request.map(|number| format!("PR #{number}")),
                summary.spent.cost_nano_usd.map(|cost| phrases::dollars(cost) + partial),
                summary.updated_at.as_deref().map(utc),
                start.map(|commit| format!("start {}", line(short_commit(commit), 9))),
                run.is_imported().then(|| "from keel's ledger".to_owned()),
            ]),
            warnings: reasons_shown
                .iter()
                .copied()
                .map(Remark::of_reason)
                .chain(alarms(story))
                .chain(refused_greens(story))
                .chain(shown.iter().map(warning))
                .collect(),
            warnings_left_out: story.warning_count - shown.len() as i64 + (reasons.len() - reasons_shown.len()) as i64,
        }
    }
}

/// What is red about a run that its status does not say.
fn alarms(story: &RunReport) -> impl Iterator<Item = Remark> {
    let veto = story.keel_veto.as_ref().map(|gates| {
        let red = if gates.is_empty() { String::new() } else { format!("; red: {}", some_of(gates, 5)) };
        ("keel", line(&format!("the record's own verdict is blocked{red}"), 400))
    });
    let loop_failure = story.loop_failure.map(|(tick, loop_failure)| {
        let what = match loop_failure {
            LoopFailure::AgentFailed => "the agent failed and left no work",
            LoopFailure::CommitFailed => "the agent's work could not be committed",
            LoopFailure::LimitReached => "the agent met a rate limit, a usage limit or an overloaded API",
            LoopFailure::Interrupted => "the iteration was cut off before it was judged",
        };
        (loop_failure.as_str(), format!("{what}; for the agent's log: {}", phrases::show_tick(&story.run, tick)))
    });
    let red_step = story.red_step.as_ref().map(|(_, label)| {
        let when = if story.run.summary.last_iteration > 0 { " after the last iteration" } else { "" };
        ("red step", format!("step {} failed{when}", line(label, 60)))
    });
    [veto, loop_failure, red_step]
        .into_iter()
        .flatten()
        .map(|(words, detail)| Remark { badge: Look::Bad.says(words), detail })
}

/// Of the ticks shown. A later green that is sound does not take them back.
fn refused_greens(story: &RunReport) -> Option<Remark> {
    let ticks = story.ticks.iter().map(|episode| &episode.tick.facts);
    let refused: Vec<_> = ticks.filter_map(|tick| Some((tick.label(), tick.refused_audit()?.verdict))).collect();
    let worst = refused.iter().map(|(_, verdict)| *verdict).max()?;
    let labels = some_of(refused.iter().map(|(label, _)| label), 5);
    Some(Remark {
        badge: Look::Caution.says("refused green"),
        detail: line(&format!("the green of {labels} was {worst}, and was not accepted"), 400),
    })
}

/// Whether the gate printed or found anything, kept or not.
pub fn has_output(gate: &Gate) -> bool {
    gate.output_sha256.is_some() || has_failed_tests(gate)
}

pub fn has_failed_tests(gate: &Gate) -> bool {
    gate.tests.is_some_and(|tests| tests.failed > 0) || gate.tests_marked(Mark::is_failure).next().is_some()
}

pub fn anchor(episode: &TickReport, place: usize) -> String {
    format!("output-{}-{place}", episode.tick.row.map_or(0, |row| row.0))
}

impl Fold {
    /// The gate at `place` in the tick, with at most `room` bytes of its output.
    pub fn new(run: &Run, episode: &TickReport, place: usize, room: usize) -> Self {
        let gate = &episode.tick.facts.gates[place];
        let is_only_in_its_log = gate.observed && gate.ok && !has_output(gate);
        let (text, missing) = match episode.transcripts.as_ref().and_then(|all| all.get(place)) {
            _ if is_only_in_its_log => {
                let show = phrases::show_tick(run, episode.tick.number);
                (String::new(), Some(format!("A green gate's output is not quoted. This names its log: {show}")))
            }
            _ if !has_output(gate) => (String::new(), Some("It left no output.".to_owned())),
            Some(transcript) => {
                let rest = format!("Cut to fit. See all: {}", phrases::show_tick(run, episode.tick.number));
                (transcript.within(room), (transcript.bytes() > room).then_some(rest))
            }
            None => {
                let failed = some_of(gate.tests_marked(Mark::is_failure).map(|test| test.shown()), 10);
                let text = if failed.is_empty() { failed } else { format!("failed: {failed}") };
                (text, Some("Its output was pruned. The result, counts and hash remain.".to_owned()))
            }
        };
        Self {
            anchor: anchor(episode, place),
            gate: line(&gate.id, 60),
            badge: Look::of_gate(gate).says(phrases::verdict(gate)),
            measures: dotted([
                gate.exit_code.filter(|&code| code != 0).map(|code| format!("exit status {code}")),
                gate.duration_ms.map(phrases::duration),
                (!has_output(gate) && !is_only_in_its_log).then(|| "no output".to_owned()),
                (episode.transcripts.is_none() && has_output(gate)).then(|| "output pruned".to_owned()),
            ]),
            command: gate.command.as_deref().map(|command| line(command, 300)),
            text: harmless_lines(text.trim_end()).collect::<Vec<_>>().join("\n"),
            missing,
        }
    }
}
