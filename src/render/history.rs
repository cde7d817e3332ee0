//! An issue's history: as a timeline for a terminal, and as JSON.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};
use textwrap::core::display_width;

use super::finding::ToldReasons;
use super::json::Streamed;
use super::style::{Screen, Tone, fit, harmless};
use super::timeline::{self, TimelineEntry};
use super::{acceptances, phrases, status, tick_json, verdict};
use crate::model::error::Result;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::accepted_reason::StoredAcceptance;
use crate::model::ledger::activity::{LoopState, LoopStates};
use crate::model::ledger::run::{Absence, AbsentRun, Run};
use crate::model::ledger::tick::{Origin, StoredTick, Tick};
use crate::model::text::count;

/// A timeline gains nothing from a wider terminal, and this way it can be pasted anywhere.
const WIDEST_COLUMNS: usize = 80;

/// Walks a run's ticks from a position on.
pub type TicksFrom<'a> =
    &'a dyn Fn(&Run, i64, &mut dyn FnMut(StoredTick) -> Result<()>) -> Result<()>;

/// Walks runs, oldest first, each with how many of its last ticks to show.
pub type ShownRuns<'a> = &'a dyn Fn(&mut dyn FnMut(&Run, i64) -> Result<()>) -> Result<()>;
pub type ForgottenRuns<'a> = &'a dyn Fn(&mut dyn FnMut(AbsentRun) -> Result<()>) -> Result<()>;

/// An issue's runs and ticks. They are walked and not held, since there may be a million.
pub struct History<'a> {
    pub issue: &'a str,
    pub title: Option<&'a str>,
    /// How many ticks are shown. As text, it also bounds the runs that have none, and the forgotten ones.
    pub limit: i64,
    pub omitted_ticks: i64,
    pub runs_without_ticks: i64,
    pub runs: ShownRuns<'a>,
    pub forgotten: ForgottenRuns<'a>,
    pub ticks: TicksFrom<'a>,
    /// The acceptances that were recorded under the issue, oldest first.
    pub acceptances: &'a [StoredAcceptance],
    pub states: &'a LoopStates,
    pub is_audited_branch: &'a dyn Fn(&Run) -> Result<bool>,
    /// The reasons that were open at a run's end, whichever run found them.
    pub open_at_the_end: &'a dyn Fn(&Run) -> Result<Vec<OpenReason>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    #[serde(flatten)]
    run: Value,
    ticks: Streamed<'a, Value>,
    state: Option<LoopState>,
}

#[derive(Serialize)]
struct HistoryJson<'a> {
    issue: &'a str,
    runs: Streamed<'a, RunJson<'a>>,
    omitted_ticks: i64,
    forgotten: Streamed<'a, Value>,
    acceptances: Vec<Value>,
}

/// A run's ticks as drawn, and what its heading says of them.
#[derive(Default)]
struct DrawnTicks {
    text: String,
    warnings: usize,
    origins: BTreeSet<Origin>,
    /// The newest tick's verdict.
    verdict: Option<Verdict>,
}

impl History<'_> {
    pub fn json(&self) -> impl Serialize {
        let run_json = move |run: &Run, shown: i64| -> Result<RunJson> {
            let audit = json!({"audit": self.newest_audit(run)?});
            let members = tick_json::merged(tick_json::run(run), audit);
            let state = self.states.of(run);
            let (from, run) = (Self::first_shown(run, shown), run.clone());
            let ticks = Streamed::new(move |emit| {
                (self.ticks)(&run, from, &mut |tick| emit(tick_json::tick(&run, &tick)))
            });
            Ok(RunJson {
                run: members,
                ticks,
                state,
            })
        };
        let note = |note: AbsentRun| json!({"uid": note.uid, "run_id": note.run_id, "digest": note.digest.labelled()});
        HistoryJson {
            issue: self.issue,
            runs: Streamed::new(move |emit| {
                (self.runs)(&mut |run, shown| emit(run_json(run, shown)?))
            }),
            omitted_ticks: self.omitted_ticks,
            acceptances: acceptances::list_json(self.acceptances),
            forgotten: Streamed::new(move |emit| {
                (self.forgotten)(&mut |absent| emit(note(absent)))
            }),
        }
    }

    pub fn text(&self, screen: Screen) -> Result<String> {
        let screen = Screen {
            width: screen.width.min(WIDEST_COLUMNS),
            ..screen
        };
        let mut out = String::new();
        let title = self
            .title
            .map(|title| format!("  {}", fit(title.trim(), 150)))
            .unwrap_or_default();
        let issue = screen.paint(Tone::Strong, format_args!("Issue {}", harmless(self.issue)));
        screen.wrap(&mut out, "", "  ", &format!("{issue}{title}"));
        if self.omitted_ticks > 0 {
            let omitted = count(self.omitted_ticks, "earlier tick");
            screen.wrap(
                &mut out,
                "",
                "",
                &format!("{omitted} left out; --limit N shows more, and --json all"),
            );
        }
        self.write_forgotten_runs(&mut out)?;
        let too_many_without_ticks = self.runs_without_ticks.saturating_sub(self.limit);
        if too_many_without_ticks > 0 {
            out.push_str(&format!(
                "\n{} with no tick left out\n",
                count(too_many_without_ticks, "earlier run")
            ));
        }
        let mut told = ToldReasons::default();
        let (mut has_begun, mut without_ticks) = (self.omitted_ticks == 0, 0);
        // The heading of the first run as it was written, and as it is to be if that run is the only one.
        let (mut runs, mut first_heading) = (0, None);
        (self.runs)(&mut |run, shown| {
            runs += 1;
            let has_no_tick = run.summary.tick_count == 0;
            has_begun |= shown > 0;
            without_ticks += i64::from(has_no_tick);
            if shown > 0 || has_begun && has_no_tick && without_ticks > too_many_without_ticks {
                let drawn = self.draw_ticks(screen, run, shown, &mut told)?;
                let status = self.status_words(screen, run, drawn.verdict)?;
                let whole = (shown == run.summary.tick_count).then_some(&drawn);
                let with_id = heading(screen, run, Some(&run.head.run_id), &status, whole);
                first_heading.get_or_insert_with(|| {
                    let label = phrases::given_label(run);
                    (
                        out.len()..out.len() + with_id.len(),
                        heading(screen, run, label, &status, whole),
                    )
                });
                out.push_str(&with_id);
                out.push_str(&drawn.text);
                timeline::write_earlier_reasons(&mut out, screen, &(self.open_at_the_end)(run)?);
            }
            Ok(())
        })?;
        if let Some((place, without_its_uid)) = first_heading.filter(|_| runs == 1) {
            out.replace_range(place, &without_its_uid);
        }
        self.write_acceptances(&mut out, screen, &mut told);
        Ok(out)
    }

    /// Names the runs that the store no longer holds. Their digests are all that is left of them.
    fn write_forgotten_runs(&self, out: &mut String) -> Result<()> {
        let mut forgotten = 0;
        (self.forgotten)(&mut |run| {
            forgotten += 1;
            if forgotten <= self.limit {
                let fate = if run.reason == Absence::Unshared {
                    "is not on the remote"
                } else {
                    "was forgotten"
                };
                let (label, digest) = (fit(&run.run_id, 50), run.digest.labelled());
                out.push_str(&format!("\nRun {label} {fate}\n  {digest}\n"));
            }
            Ok(())
        })?;
        if forgotten > self.limit {
            let more = count(forgotten - self.limit, "more forgotten run");
            out.push_str(&format!("\n{more} left out\n"));
        }
        Ok(())
    }

    fn write_acceptances(&self, out: &mut String, screen: Screen, told: &mut ToldReasons) {
        if self.acceptances.is_empty() {
            return;
        }
        let most = usize::try_from(self.limit).unwrap_or(usize::MAX);
        let left_out = self.acceptances.len().saturating_sub(most);
        let heading = [
            Some(screen.paint(Tone::Strong, "Acceptances")),
            (left_out > 0).then(|| format!("{left_out} earlier left out")),
        ];
        out.push('\n');
        write_rule(out, screen, heading.into_iter().flatten());
        acceptances::write_steps(out, screen, &self.acceptances[left_out..], told);
    }

    /// Says where the run stands, for its heading. `newest` is its newest tick's verdict.
    fn status_words(
        &self,
        screen: Screen,
        run: &Run,
        newest: Option<Verdict>,
    ) -> Result<Vec<String>> {
        let verdict = newest.map(|newest| screen.paint(verdict::tone(newest), newest));
        let status = match self.states.of(run) {
            Some(state) => status::state(screen, state),
            None if (self.is_audited_branch)(run)? => {
                let outcome =
                    verdict.unwrap_or_else(|| screen.paint(Tone::Bad, phrases::audit_outcome(run)));
                return Ok(vec![phrases::AUDITED_BRANCH.to_owned(), outcome]);
            }
            None => screen.paint(
                timeline::status_tone(run.summary.status),
                phrases::run_status(run),
            ),
        };
        Ok([Some(status), verdict, Some(phrases::iterations_used(run))]
            .into_iter()
            .flatten()
            .collect())
    }

    fn newest_audit(&self, run: &Run) -> Result<Value> {
        let mut audit = Value::Null;
        if run.may_end_on_green() {
            (self.ticks)(run, run.summary.tick_count, &mut |tick| {
                audit = verdict::json(&tick);
                Ok(())
            })?;
        }
        Ok(audit)
    }

    fn first_shown(run: &Run, shown: i64) -> i64 {
        (run.summary.tick_count - shown).saturating_add(1)
    }

    fn draw_ticks(
        &self,
        screen: Screen,
        run: &Run,
        shown: i64,
        told: &mut ToldReasons,
    ) -> Result<DrawnTicks> {
        let mut drawn = DrawnTicks::default();
        let first = Self::first_shown(run, shown);
        let mut before: Option<Tick> = None;
        // One tick more is read, to compare the first one shown with.
        (self.ticks)(run, first.saturating_sub(1), &mut |tick| {
            if tick.position >= first {
                drawn.warnings += tick
                    .facts
                    .signals
                    .iter()
                    .filter(|signal| signal.level.is_warning())
                    .count();
                drawn.origins.insert(tick.facts.origin);
                drawn.verdict = tick.facts.audit().map(|audit| audit.verdict);
                let out = &mut drawn.text;
                let continues = tick.position < run.summary.tick_count;
                TimelineEntry {
                    screen,
                    policy: &run.head.policy,
                    tick: &tick,
                    before: before.as_ref(),
                    continues,
                }
                .write(out, told);
                if continues && !run.is_imported() {
                    out.push_str(&(screen.paint(Tone::Faint, "│") + "\n"));
                }
            }
            if !tick.facts.gates.is_empty() {
                before = Some(tick.facts);
            }
            Ok(())
        })?;
        Ok(drawn)
    }
}

/// Returns a run's heading. `whole` is given if every tick of the run is shown, since a count of some would mislead.
fn heading(
    screen: Screen,
    run: &Run,
    id: Option<&str>,
    status_words: &[String],
    whole: Option<&DrawnTicks>,
) -> String {
    let (summary, mut text) = (&run.summary, String::new());
    let out = &mut text;
    let label = id.map_or("Run".to_owned(), |id| format!("Run {}", fit(id, 40)));
    let label = screen.paint(Tone::Strong, label);
    let warnings = whole
        .filter(|drawn| drawn.warnings > 0)
        .map(|drawn| screen.paint(Tone::Caution, count(drawn.warnings, "warning")));
    out.push('\n');
    write_rule(
        out,
        screen,
        [label]
            .into_iter()
            .chain(status_words.iter().cloned())
            .chain(warnings),
    );
    let provenance = whole
        .filter(|drawn| !run.is_imported() && drawn.origins != [Origin::Observed].into())
        .and_then(|drawn| phrases::who_ran_the_gates(&drawn.origins));
    let facts = [
        summary
            .implementer
            .as_deref()
            .map(|implementer| format!("by {}", fit(implementer, 40))),
        summary.pull_request.map(|number| format!("PR #{number}")),
        run.head.policy.is_tdd().then(|| "test-first".to_owned()),
        run.head
            .started_at
            .as_deref()
            .map(|stamp| format!("began {} UTC", harmless(&phrases::minute(stamp)))),
        provenance.map(|who| format!("gates: {who}")),
        run.is_imported()
            .then(|| "imported from keel's ledger".to_owned()),
    ];
    screen.flow(out, "", " · ", facts.into_iter().flatten());
    if let Some(spent) = phrases::run_spending(run) {
        screen.wrap(out, "", "  ", &spent);
    }
    if summary.tick_count > 0 {
        out.push('\n');
    }
    text
}

/// Writes `items` in a line across the screen, which parts one run from the next.
fn write_rule(out: &mut String, screen: Screen, items: impl Iterator<Item = String>) {
    let mut lines = String::new();
    screen.flow(&mut lines, &screen.paint(Tone::Faint, "━━ "), " · ", items);
    for line in lines.lines() {
        let room = screen.width.saturating_sub(display_width(line) + 1);
        let rule = if room > 0 {
            format!(" {}", screen.paint(Tone::Faint, "━".repeat(room)))
        } else {
            String::new()
        };
        out.push_str(&format!("{line}{rule}\n"));
    }
}
