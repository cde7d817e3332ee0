//! The comment that closes an issue. It depends on the ledger alone, so pruning and merging never change it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::capped_list::CappedList;
use super::cells::{CELL_BYTES, agents_words, commit_of, gate_results, reason_kinds, word};
use super::turns::TurnTable;
use crate::model::audit::earlier_work::EarlierWork;
use crate::model::audit::standing;
use crate::model::audit::start::Start;
use crate::model::error::Result;
use crate::model::findings::open::{Accepted, FoundAt, OpenReason};
use crate::model::findings::verdict::{Audit, Reason, Verdict};
use crate::model::gates::gate::Gate;
use crate::model::ledger::accepted_reason::StoredAcceptance;
use crate::model::ledger::decision::Status;
use crate::model::ledger::issue;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{Origin, StoredTick, Tick};
use crate::model::signals::{Level, SignalKind};
use crate::model::text::{count, short_commit};
use crate::render::{Ticks, block, markdown, phrases, start, verdict};

const MARKER: &str = "<!-- loopdb.closure.v1 -->";

// Each part has its share, in bytes. With the fixed text they stay under 60,000; GitHub refuses 65,536 characters.
const IMPLEMENT_LINE_BYTES: usize = 18_000;
const TABLE_BYTES: usize = 13_000;
const WARNING_BYTES: usize = 6000;
const REASON_BYTES: usize = 4000;
const LIST_BYTES: usize = 2400;
const REFUSAL_BYTES: usize = 1400;

/// The facts that say nothing of an issue's other runs.
const FACTS_OF_ONE_RUN: [&str; 7] = [
    "Implement",
    "Deferred",
    "Refused greens",
    "Blocked",
    "Signals",
    "Cost",
    "Run",
];

/// What one walk over the ticks gathers.
struct TickOverview {
    /// Each iteration's commit and colour, for the `Implement` line.
    chain: CappedList,
    /// The rows of the table of iterations.
    rows: CappedList,
    steps: CappedList,
    warnings: CappedList,
    notes: CappedList,
    refused_greens: CappedList,
    signal_counts: BTreeMap<(Level, SignalKind), usize>,
    origins: BTreeSet<Origin>,
    last_iteration: Option<Tick>,
    last_step: Option<Tick>,
    /// Whether the newest tick is a step that is red.
    ends_on_a_red_step: bool,
    /// The newest tick's audit, even if the audit's gate turned that tick red.
    audit: Option<Audit>,
    is_green: bool,
    /// That audit's reasons, with their acceptances.
    reasons: Vec<OpenReason>,
    /// What the agent said each time that it gave up.
    blocked: CappedList,
}

impl TickOverview {
    fn new() -> Self {
        Self {
            chain: CappedList::new(IMPLEMENT_LINE_BYTES),
            rows: CappedList::new(TABLE_BYTES),
            steps: CappedList::new(LIST_BYTES),
            warnings: CappedList::new(WARNING_BYTES),
            notes: CappedList::new(LIST_BYTES),
            refused_greens: CappedList::new(REFUSAL_BYTES),
            signal_counts: BTreeMap::new(),
            origins: BTreeSet::new(),
            last_iteration: None,
            last_step: None,
            ends_on_a_red_step: false,
            audit: None,
            is_green: false,
            reasons: Vec::new(),
            blocked: CappedList::new(REFUSAL_BYTES),
        }
    }

    fn add(&mut self, stored: StoredTick) {
        let tick = stored.facts;
        self.origins.insert(tick.origin);
        self.audit = tick.audit().as_deref().or(tick.refused_audit()).cloned();
        let reasons = self.audit.iter().flat_map(|audit| &audit.reasons);
        let with_acceptance = |reason| OpenReason::of(reason, tick.tree(), &stored.accepted);
        self.reasons = reasons.map(with_acceptance).collect();
        self.is_green = tick.gates_ok();
        self.ends_on_a_red_step =
            tick.step.is_some() && tick.gates.iter().any(|gate| gate.blocking());
        let label = markdown::text(&tick.label(), 60);
        if let Some(words) = &tick.blocked {
            self.blocked
                .push(format!("at {label}, {}", agents_words(words)));
        }
        if let Some(audit) = tick.refused_audit() {
            self.refused_greens.push(format!(
                "{label} was {} ({})",
                word(audit.verdict),
                reason_kinds(audit)
            ));
        }
        for signal in &tick.signals {
            *self
                .signal_counts
                .entry((signal.level, signal.kind))
                .or_default() += 1;
            let list = if signal.level.is_warning() {
                &mut self.warnings
            } else {
                &mut self.notes
            };
            list.push(format!(
                "- {} `{}` at {label}: {}",
                word(signal.level),
                signal.kind,
                markdown::text(&signal.detail, 300)
            ));
        }
        let commit = commit_of(&tick);
        let gates = gate_results(&tick.gates);
        let (Some(iteration), Some(status)) = (tick.iteration, tick.status) else {
            self.last_step = Some(tick);
            self.steps.push(format!("- {label}, at {commit}: {gates}"));
            return;
        };
        self.chain.push(format!(
            "{commit} {}",
            if tick.gates_ok() { "green" } else { "red" }
        ));
        let subject = tick
            .git
            .as_ref()
            .map(|git| format!(" {}", markdown::text(&git.subject, 72)))
            .unwrap_or_default();
        let changes = tick
            .git
            .as_ref()
            .and_then(phrases::changes)
            .unwrap_or("unknown".to_owned());
        self.rows.push(format!(
            "| {iteration} | {commit}{subject} | {changes} | {gates} | {} |",
            word(status)
        ));
        self.last_iteration = Some(tick);
    }

    fn gates_where(&self, wanted: impl Fn(&Gate) -> bool) -> String {
        let gates = self
            .last_iteration
            .iter()
            .flat_map(|tick| &tick.gates)
            .filter(|gate| wanted(gate));
        CappedList::of(CELL_BYTES, gates.map(|gate| markdown::text(&gate.id, 50))).inline()
    }

    /// The paragraphs that the comment leads with. `earlier` are the reasons that other ticks left open. `turns` is
    /// the number of the issue's turns, if the newest audit covers only the last of them.
    fn verdict(&self, earlier: &[OpenReason], turns: Option<usize>) -> String {
        let notes = self.audit.iter().flat_map(|audit| &audit.notes);
        let note = |Reason { kind, detail, .. }: &Reason| {
            let scope = turns.map_or("", |_| ", of the last turn alone");
            format!("- `{kind}`{scope}: {}", markdown::text(detail, 400))
        };
        // If there is not room for all, those that nobody has accepted are the ones to show.
        let mut reasons: Vec<&OpenReason> = self.reasons.iter().chain(earlier).collect();
        reasons.sort_by_key(|open| open.accepted.is_some());
        let mut findings = CappedList::preferring_the_first(REASON_BYTES);
        for bullet in reasons.into_iter().map(open_reason).chain(notes.map(note)) {
            findings.push(bullet);
        }
        [self.lead(earlier, turns), findings.bullets()]
            .iter()
            .filter(|part| !part.is_empty())
            .map(|part| format!("{part}\n\n"))
            .collect()
    }

    fn lead(&self, earlier: &[OpenReason], turns: Option<usize>) -> String {
        let Some(audit) = &self.audit else {
            let heading = "**Still open from earlier work**:";
            return if earlier.is_empty() { "" } else { heading }.to_owned();
        };
        let heading = if self.is_green {
            "Verdict"
        } else {
            "The last green was refused"
        };
        let (own, mut meaning) = (word(audit.verdict), verdict::meaning(audit));
        if let Some(start) = audit.start.as_deref() {
            meaning += &format!(" (start: {})", markdown::id(short_commit(start), 7));
        }
        let still_open = standing::unaccepted(earlier).map(|open| open.reason.verdict);
        if let Some(worst) = still_open.clone().max().filter(|it| *it > audit.verdict) {
            let newest = turns.map_or("newest work", |_| "last turn");
            return format!(
                "**{heading}: {}**: earlier work has left {} open. The {newest} by itself is {own}: {meaning}.",
                word(worst),
                count(still_open.count(), "reason"),
            );
        }
        let all = self.reasons.iter().chain(earlier);
        let are_accepted = all.clone().count() > 0 && all.clone().all(|it| it.accepted.is_some());
        let accepted = if are_accepted {
            " Each reason has been accepted."
        } else {
            ""
        };
        let Some(turns) = turns else {
            return format!("**{heading}: {own}**: {meaning}.{accepted}");
        };
        let open = match all.count() {
            0 => "no reason".to_owned(),
            reasons => count(reasons, "reason"),
        };
        format!(
            "**{heading}: {own}**: {turns} turns have left {open} open.{accepted} The last turn by itself is {own}: {meaning}."
        )
    }

    fn branch_outcome(&self) -> String {
        let Some(step) = &self.last_step else {
            return String::new();
        };
        let red = step
            .gates
            .iter()
            .filter(|gate| gate.blocking())
            .map(|gate| markdown::text(&gate.id, 50));
        let red = CappedList::of(CELL_BYTES, red).inline();
        let red = if red.is_empty() {
            red
        } else {
            format!(" Red: {red}.")
        };
        format!(
            "The branch was audited at {}, with no loop.{red}",
            commit_of(step)
        )
    }

    fn loop_outcome(&self, run: &Run) -> String {
        let at = match (run.summary.last_iteration, run.head.policy.budget()) {
            (last, Some(budget)) => format!("iteration {last} of {budget}"),
            (last, None) => format!("iteration {last}"),
        };
        let red = self.gates_where(Gate::blocking);
        let red = if red.is_empty() { "the gates" } else { &red };
        let mut verdict = match run.summary.status {
            Some(Status::Done) => format!("No blocking gate was red at {at}."),
            Some(Status::Continue) => format!("Still red at {at}: {red}."),
            Some(Status::BudgetExhausted) => {
                format!("The budget ran out at {at}. Still red: {red}.")
            }
            Some(Status::Unconfigured) => {
                format!(
                    "Stopped at {at}. Unconfigured: {}.",
                    self.gates_where(|gate| gate.blocking() && gate.unconfigured)
                )
            }
            Some(Status::Other(word)) => {
                format!("The decision at {at} is `{word}`, which a newer loopdb made.")
            }
            None => "No iteration has been recorded.".to_owned(),
        };
        if self.ends_on_a_red_step && run.is_done() {
            verdict.push_str(" **A later step is red.**");
        }
        verdict
    }

    fn pointer_to_warnings(&self) -> String {
        let warnings: usize = self
            .signal_counts
            .iter()
            .filter(|((level, _), _)| level.is_warning())
            .map(|(_, n)| n)
            .sum();
        if warnings > 0 {
            format!(" **See {} below.**", count(warnings, "warning"))
        } else {
            String::new()
        }
    }
}

/// A run of the issue before the one that the comment is about.
pub struct EarlierRun {
    pub run: Run,
    pub is_audited_branch: bool,
    /// What the agent said, if the run ends with it giving up.
    pub blocked: Option<String>,
    /// Its last tick, if it is a turn under the hook.
    pub end_of_turn: Option<Tick>,
    /// Its start, if it is the issue's first turn.
    pub start_of_first_turn: Option<Start>,
}

/// Walks the issue's runs before this one, oldest first.
pub type EarlierRuns<'a> = &'a dyn Fn(&mut dyn FnMut(&EarlierRun)) -> Result<()>;

/// What the comment says of the issue's work before the run.
pub struct RestOfTheIssue<'a> {
    pub runs: EarlierRuns<'a>,
    /// The reasons that other ticks found, and that were still open at the run's end.
    pub open: Vec<OpenReason>,
    pub acceptances: Vec<StoredAcceptance>,
    /// Whether the run that the comment is about is a turn under the hook.
    pub ends_on_a_turn: bool,
}

/// What one walk over the issue's earlier runs gathers.
struct EarlierOverview {
    /// The runs that are not in the table of turns.
    runs: CappedList,
    work: EarlierWork,
    turns: TurnTable,
    first_start: Option<Start>,
}

impl EarlierOverview {
    fn before(run: &Run, rest: &RestOfTheIssue) -> Result<Self> {
        let mut seen = Self {
            runs: CappedList::new(LIST_BYTES),
            work: EarlierWork::default(),
            turns: TurnTable::new(TABLE_BYTES),
            first_start: None,
        };
        // There is room for one table, and a loop needs it for its iterations.
        let has_room_for_turns = rest.ends_on_a_turn || run.summary.iteration_count == 0;
        (rest.runs)(&mut |earlier| {
            match earlier.end_of_turn.as_ref().filter(|_| has_room_for_turns) {
                Some(last) => seen.turns.add(&earlier.run, last),
                None => seen.runs.push(earlier_run(earlier)),
            }
            seen.work = seen.work.with(&earlier.run);
            if earlier.start_of_first_turn.is_some() {
                seen.first_start.clone_from(&earlier.start_of_first_turn);
            }
        })?;
        Ok(seen)
    }
}

/// Returns the comment about `run`, as Markdown.
pub fn closure(
    run: &Run,
    is_audited_branch: bool,
    ticks: Ticks,
    start: Option<&Start>,
    rest: &RestOfTheIssue,
    pull_request: Option<i64>,
) -> Result<String> {
    let mut seen = TickOverview::new();
    let mut earlier = EarlierOverview::before(run, rest)?;
    let is_the_last_of_turns = rest.ends_on_a_turn && earlier.turns.turns > 0;
    ticks(&mut |tick| {
        if is_the_last_of_turns && tick.position == run.summary.tick_count {
            earlier.turns.add(run, &tick.facts);
        }
        seen.add(tick);
        Ok(())
    })?;
    let (head, summary) = (&run.head, &run.summary);
    let (heading, outcome) = if is_audited_branch {
        let verdict = summary
            .verdict
            .map(|own| standing::verdict_with(own, &rest.open));
        let result = verdict.map_or(phrases::audit_outcome(run), Verdict::as_str);
        (
            format!("Audited branch: {}", word(result)),
            seen.branch_outcome(),
        )
    } else {
        (
            format!("Loop outcome: {}", word(phrases::outcome(run))),
            seen.loop_outcome(run),
        )
    };
    // `loopdb audit --base` gives the run another start, and its verdict is then about more than the turn.
    let is_audit_of_one_turn = is_the_last_of_turns && start.is_none_or(|it| it.is_a_turn);
    let of_this_run = |name: &str| {
        let scope = if is_the_last_of_turns {
            " (last turn)"
        } else {
            ""
        };
        format!("{name}{scope}")
    };
    let scope = if is_the_last_of_turns {
        "The last turn: "
    } else {
        ""
    };
    let mut out = format!(
        "{MARKER}\n\n## {heading}\n\n{}{scope}{outcome}{}\n\n",
        seen.verdict(
            &rest.open,
            is_audit_of_one_turn.then_some(earlier.turns.turns)
        ),
        seen.pointer_to_warnings()
    );
    let deferred = Some(seen.gates_where(|gate| !gate.judged())).filter(|ids| !ids.is_empty());
    let key = issue::number(&head.issue).map_or_else(
        || markdown::issue_key(&head.issue, 200),
        |number| format!("#{number}"),
    );
    let title = summary
        .title
        .as_deref()
        .map(|title| format!(" {}", markdown::text(title, 120)))
        .unwrap_or_default();
    let counts = seen
        .signal_counts
        .iter()
        .map(|((_, kind), times)| format!("`{kind}` × {times}"))
        .collect::<Vec<_>>()
        .join(", ");
    let described = |start: &Start| start::described(start, |name| markdown::id(name, 100));
    let inherited_work = start.and_then(|start| start.earlier_work.as_ref());
    let has_other_work = earlier.work.runs > inherited_work.map_or(0, |work| work.runs);
    let facts = [
        ("Issue", Some(key + &title)),
        (
            "Implement",
            implement_line(run, seen.chain).filter(|_| !is_audited_branch),
        ),
        (
            "Start of the first turn",
            earlier.first_start.as_ref().map(described),
        ),
        (
            "Start",
            start.filter(|_| !is_audit_of_one_turn).map(described),
        ),
        (
            "Implementer",
            summary
                .implementer
                .as_deref()
                .map(|name| markdown::text(name, 100)),
        ),
        (
            "Pull request",
            pull_request
                .or(summary.pull_request)
                .map(|number| format!("#{number}")),
        ),
        ("Gates", phrases::who_ran_the_gates(&seen.origins).map(word)),
        (
            "Deferred",
            deferred
                .map(|ids| format!("{ids} (not judged in this loop, and not counted as passed)")),
        ),
        (
            "Refused greens",
            Some(seen.refused_greens.inline()).filter(|greens| !greens.is_empty()),
        ),
        (
            "Blocked",
            Some(seen.blocked.inline()).filter(|words| !words.is_empty()),
        ),
        (
            "Signals",
            (!run.is_imported()).then(|| {
                if counts.is_empty() {
                    "none".to_owned()
                } else {
                    counts
                }
            }),
        ),
        (
            "Cost",
            phrases::run_spending(run).map(|spent| spent.replace('<', "&lt;")),
        ),
        (
            "Since the start",
            inherited_work.map(|work| work_in_all(work, run)),
        ),
        (
            "All runs of the issue",
            has_other_work.then(|| work_in_all(&earlier.work, run)),
        ),
        ("Run", Some(run_label(run, 100))),
        ("Digest", Some(format!("`{}`", summary.digest.labelled()))),
    ];
    for (name, value) in facts
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
    {
        let name = if FACTS_OF_ONE_RUN.contains(&name) {
            of_this_run(name)
        } else {
            name.to_owned()
        };
        let _ = writeln!(out, "- **{name}:** {value}");
    }
    if earlier.turns.turns > 0 {
        let _ = writeln!(out, "\n{}", earlier.turns.markdown());
    } else if summary.iteration_count > 0 {
        let rows = seen.rows.join("\n", |more| {
            format!("| … | {more} iterations left out | | | |")
        });
        let _ = writeln!(
            out,
            "\n| Iteration | Commit | Changes | Gates | Decision |\n|---|---|---|---|---|\n{rows}"
        );
    }
    let is_shown = |id: &String| seen.reasons.iter().chain(&rest.open).any(|it| it.id == *id);
    let acceptances = rest.acceptances.iter();
    let past_acceptances = acceptances.filter(|it| !is_shown(&it.reason.finding_id));
    let past_acceptances = CappedList::of(LIST_BYTES, past_acceptances.map(past_acceptance));
    for (heading, list) in [
        (of_this_run("Warnings"), seen.warnings),
        (of_this_run("Notes"), seen.notes),
        (of_this_run("Steps"), seen.steps),
        (
            "Accepted earlier, and since changed or merged".to_owned(),
            past_acceptances,
        ),
        ("Earlier runs".to_owned(), earlier.runs),
    ] {
        let bullets = list.bullets();
        if !bullets.is_empty() {
            let _ = writeln!(out, "\n### {heading}\n\n{bullets}");
        }
    }
    Ok(out)
}

/// A reason, with its id and its acceptance, as an item of a list.
fn open_reason(open: &OpenReason) -> String {
    let Reason { kind, detail, .. } = &open.reason;
    let mut item = format!("- `{kind}`: {}", markdown::text(detail, 400));
    if let Some(FoundAt { issue, tick, .. }) = &open.found_earlier {
        let issue = markdown::text(issue, 60);
        let _ = write!(item, " (found at tick {tick} of issue {issue})");
    }
    let _ = write!(item, " ({})", markdown::id(&open.id, 16));
    if let Some(Accepted { by, why, at }) = &open.accepted {
        let _ = write!(item, ". {}", accepted_by(by, at, why));
    }
    item
}

fn past_acceptance(StoredAcceptance { reason, at, .. }: &StoredAcceptance) -> String {
    format!(
        "- `{}`: {} ({}). {}",
        reason.kind,
        markdown::text(&reason.detail, 200),
        markdown::id(&reason.finding_id, 16),
        accepted_by(&reason.by, at, &reason.why)
    )
}

fn accepted_by(person: &str, time: &str, why: &str) -> String {
    format!(
        "**Accepted** by {} at {} UTC: {}",
        markdown::text(person, 60),
        markdown::text(&phrases::minute(time), 20),
        markdown::text(why, 200)
    )
}

/// The iterations and the cost of `run` and of the `earlier` work together.
fn work_in_all(earlier: &EarlierWork, run: &Run) -> String {
    let all = earlier.with(run);
    let cost = phrases::spending_over(&all.spent, all.costed_ticks, all.ticks);
    let cost = cost
        .map(|cost| format!(", {}", cost.replace('<', "&lt;")))
        .unwrap_or_default();
    format!(
        "{} in {}{cost}",
        count(all.iterations, "iteration"),
        count(all.runs, "run")
    )
}

/// Returns what keel's own closure comment says after `Implement:`.
fn implement_line(run: &Run, chain: CappedList) -> Option<String> {
    let used = run.summary.iteration_count;
    let chain = chain.join(" → ", |more| format!("… {more} more …"));
    let looped = block::has_block(run).then(|| match run.head.policy.budget() {
        Some(budget) if used == 0 => format!("loop (0/{budget} iterations recorded)"),
        Some(budget) => format!("loop ({used}/{budget} iterations: {chain})"),
        None => format!(
            "loop ({} recorded, policy off: {chain})",
            count(used, "iteration")
        ),
    });
    let parts: Vec<String> = run
        .head
        .policy
        .is_tdd()
        .then(|| "TDD".to_owned())
        .into_iter()
        .chain(looped)
        .collect();
    (!parts.is_empty()).then(|| parts.join(" · "))
}

/// A uid stays whole, so that it can be copied. It is no commit's id, so GitHub leaves it alone.
fn run_label(run: &Run, chars: usize) -> String {
    let label = &run.head.run_id;
    if *label == run.head.uid {
        markdown::id(label, chars)
    } else {
        markdown::text(label, chars)
    }
}

fn earlier_run(earlier: &EarlierRun) -> String {
    let run = &earlier.run;
    let cost = run
        .summary
        .spent
        .cost_nano_usd
        .map(|cost| format!(", {}", phrases::dollars(cost).replace('<', "&lt;")));
    let outcome = if earlier.is_audited_branch {
        format!(
            "{}, {}",
            phrases::AUDITED_BRANCH,
            word(phrases::audit_outcome(run))
        )
    } else {
        // Most greens of loops with reported gates are unaudited, which says nothing of that run in particular.
        let verdict = run.summary.verdict.filter(|it| *it != Verdict::Unaudited);
        format!(
            "{}{}, {}",
            word(run.status_word()),
            verdict.map_or(String::new(), |it| format!(", {}", word(it))),
            phrases::iterations_used(run)
        )
    };
    let blocked = earlier.blocked.as_deref();
    let blocked = blocked.map(|words| format!("; blocked, and {}", agents_words(words)));
    format!(
        "- Run {}: {outcome}{}{}",
        run_label(run, 60),
        cost.unwrap_or_default(),
        blocked.unwrap_or_default()
    )
}
