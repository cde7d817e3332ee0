//! `history`, `show`, `list` and the other commands that only read the ledger. Each is answered
//! from one snapshot of the store.

use std::io::Write;
use std::ops::ControlFlow;

use serde_json::Value;

use crate::engine::lookup::{named_run, named_tick, no_such_run};
use crate::engine::loops;
use crate::engine::open_reasons::{self, Trust};
use crate::engine::options::WhichRun;
use crate::engine::reviewer_words;
use crate::engine::start::stored::{start_in_full, start_of};
use crate::engine::workspace::Workspace;
use crate::host::clock;
use crate::input::escapes;
use crate::input::redact::Redactor;
use crate::model::audit::standing;
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::Verdict;
use crate::model::formats::archive;
use crate::model::gates::evidence::GateEvidence;
use crate::model::ledger::accepted_reason::StoredAcceptance;
use crate::model::ledger::activity::LoopStates;
use crate::model::ledger::private_details::PrivateDetails;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{FilePlace, StoredTick};
use crate::model::queries::filter::{Bound, Filter};
use crate::model::queries::search::{Needle, SearchHit, SearchScope};
use crate::model::queries::stats::{Stats, Tally};
use crate::model::queries::turns::RunInATable;
use crate::render::closure::EarlierRun;
use crate::render::history::History;
use crate::render::json;
use crate::render::list::ListedRun;
use crate::render::start::StartView;
use crate::store::Store;

/// Says which runs `list` shows.
pub struct WantedRuns<'a> {
    pub filter: Filter,
    pub status: Option<&'a str>,
    pub verdict: Option<Verdict>,
    pub limit: i64,
    /// Whether each verdict comes with its start and reasons.
    pub with_audits: bool,
}

/// One run in an open store, with methods that read the rest of its record.
pub struct OpenRun<'a> {
    store: &'a Store,
    pub run: &'a Run,
}

/// Everything that `show` prints of one tick.
pub struct TickInFull {
    pub run: Run,
    pub tick: StoredTick,
    /// None if the evidence has been pruned.
    pub evidence: Option<Vec<GateEvidence>>,
    pub places: Vec<FilePlace>,
    /// The reasons that were open at the tick, whichever tick found them.
    pub open: Vec<OpenReason>,
}

/// The rows of a user's query. Calling it passes each row to a visitor, until the visitor breaks.
/// It can be called only once.
pub type Rows<'a> =
    &'a mut dyn FnMut(&mut dyn FnMut(Vec<Value>) -> Result<ControlFlow<()>>) -> Result<()>;

/// The runs of a list. Calling it passes each run to a visitor.
pub type ListedRuns<'a> = &'a dyn Fn(&mut dyn FnMut(ListedRun) -> Result<()>) -> Result<()>;

impl WantedRuns<'_> {
    /// Visits the runs that may be wanted, the most recently active first.
    fn each_candidate(
        &self,
        store: &Store,
        visit: impl FnMut(Run) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        match self.verdict {
            Some(verdict) => store.list_with_verdict(&self.filter, (self.status, verdict), visit),
            None => store.list(&self.filter, self.status, visit),
        }
    }

    /// Reads what the list shows of `run`. None if it lacks the wanted verdict once its open
    /// reasons are counted.
    fn listed(&self, store: &Store, states: &LoopStates, run: Run) -> Result<Option<ListedRun>> {
        let open = open_reasons::as_recorded_for(store, &run)?;
        let own = run.summary.verdict;
        let sent_back_as = store.verdict_if_sent_back(&run)?;
        let latest = own.or(sent_back_as);
        if self.verdict.is_some()
            && latest.map(|latest| standing::verdict_with(latest, &open)) != self.verdict
        {
            return Ok(None);
        }
        let needs_its_green = self.with_audits && own.is_some();
        let green = needs_its_green.then(|| store.last_tick(&run)).transpose()?;
        Ok(Some(ListedRun {
            green: green.flatten(),
            sent_back_as,
            open,
            blocked: store.last_words_if_blocked(&run)?,
            is_audited_branch: store.is_audited_branch(&run)?,
            state: states.of(&run),
            turns: None,
            run: with_labels_of_its_start(store, run),
        }))
    }
}

fn continue_if(condition: bool) -> ControlFlow<()> {
    if condition {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}

impl OpenRun<'_> {
    pub fn each_tick(&self, visit: &mut dyn FnMut(StoredTick) -> Result<()>) -> Result<()> {
        self.store.each_tick(self.run, 1, visit)
    }

    /// Like [`Self::each_tick`], for a document that is meant to be published. Releases 1.0 and 1.1
    /// stored the names of untracked files and quotes of uncommitted work, and this removes them.
    pub fn each_public_tick(&self, visit: &mut dyn FnMut(StoredTick) -> Result<()>) -> Result<()> {
        self.each_tick(&mut |mut tick| {
            let judged_a_snapshot = tick.facts.is_of_a_snapshot();
            PrivateDetails::take_from(&mut tick.facts, judged_a_snapshot);
            visit(tick)
        })
    }

    pub fn start(&self) -> Result<Option<Start>> {
        start_of(self.store, self.run)
    }

    /// The run's start, with what the gates printed there.
    pub fn start_in_full(&self) -> Result<StartView> {
        start_in_full(self.store, self.run)
    }

    /// The acceptances that were recorded under the run's issue, oldest first.
    pub fn acceptances(&self) -> Result<Vec<StoredAcceptance>> {
        let issue = self.store.issue(&self.run.head.issue)?;
        issue.map_or(Ok(Vec::new()), |issue| {
            self.store.acceptances_of_issue(&issue)
        })
    }

    /// The line of keel's ledger that an imported run came from.
    pub fn keel_record(&self) -> Result<String> {
        Ok(self.store.keel_record(self.run)?.unwrap_or_default())
    }

    pub fn is_audited_branch(&self) -> Result<bool> {
        self.store.is_audited_branch(self.run)
    }

    pub fn is_hook_turn(&self) -> Result<bool> {
        self.store.is_hook_turn(self.run.row)
    }

    /// The reasons that other ticks found, and that were still open at the run's end.
    pub fn open_from_earlier_ticks(&self) -> Result<Vec<OpenReason>> {
        let mut open = open_reasons::as_recorded_for(self.store, self.run)?;
        open.retain(|reason| reason.found_earlier.is_some());
        Ok(open)
    }

    /// Visits the issue's runs before this one, oldest first.
    pub fn each_earlier_run(&self, visit: &mut dyn FnMut(&EarlierRun)) -> Result<()> {
        let Some(issue) = self.store.issue(&self.run.head.issue)? else {
            return Ok(());
        };
        let own = &self.run.head;
        let mut has_met_a_turn = false;
        self.store.each_run(Some(&issue), |run| {
            if (run.head.order, &run.head.uid) < (own.order, &own.uid) {
                let is_a_turn = self.store.is_hook_turn(run.row)?;
                let end_of_turn = is_a_turn.then(|| self.store.last_tick(&run)).transpose()?;
                // A start that cannot be read is passed over here. `verify` reports it.
                let is_the_first_turn = is_a_turn && !has_met_a_turn;
                let start = is_the_first_turn.then(|| start_of(self.store, &run).ok());
                has_met_a_turn |= is_a_turn;
                visit(&EarlierRun {
                    end_of_turn: end_of_turn.flatten().map(|tick| tick.facts),
                    start_of_first_turn: start.flatten().flatten(),
                    is_audited_branch: self.store.is_audited_branch(&run)?,
                    blocked: self.store.last_words_if_blocked(&run)?,
                    run,
                });
            }
            Ok(())
        })
    }
}

impl Workspace {
    pub fn with_run<T>(
        &self,
        which: &WhichRun,
        read: impl FnOnce(&OpenRun) -> Result<T>,
    ) -> Result<T> {
        self.read_store(|store| {
            let run = named_run(
                store,
                &self.issue(store, &which.issue)?,
                which.run_id.as_deref(),
            )?;
            read(&OpenRun { store, run: &run })
        })
    }

    /// Visits the runs of one issue or of all, oldest first. With `run_id`, it visits only those
    /// with that label or uid.
    pub fn each_run(
        &self,
        issue: Option<&str>,
        run_id: Option<&str>,
        visit: &mut dyn FnMut(&OpenRun) -> Result<()>,
    ) -> Result<()> {
        self.read_store(|store| {
            let issue = self.issue_if_named(store, issue)?;
            if let Some(issue) = &issue {
                named_run(store, issue, run_id)?;
            }
            store.each_run(issue.as_ref(), |run| {
                if run.answers_to(run_id) {
                    visit(&OpenRun { store, run: &run })
                } else {
                    Ok(())
                }
            })
        })
    }

    /// Gives `read` the issue's runs with their newest `limit` ticks. With `which.run_id`, it gives
    /// only the runs with that label or uid.
    pub fn with_history<T>(
        &self,
        which: &WhichRun,
        limit: i64,
        read: impl FnOnce(&History) -> Result<T>,
    ) -> Result<T> {
        self.read_store(|store| {
            let (issue, label) = (self.issue(store, &which.issue)?, which.run_id.as_deref());
            let outline = store.history_outline(&issue, label, limit)?;
            let acceptances = store.acceptances_of_issue(&issue)?;
            if outline.runs == 0 && (label.is_some() || acceptances.is_empty()) {
                return Err(no_such_run(store, &issue, label));
            }
            let title = match outline.title.clone() {
                None if outline.runs_without_ticks > 0 => store
                    .run_named(&issue, label)?
                    .and_then(|run| with_labels_of_its_start(store, run).summary.title),
                title => title,
            };
            read(&History {
                states: &loops::states(self),
                issue: &issue.key,
                title: title.as_deref(),
                limit,
                omitted_ticks: outline.omitted_ticks,
                runs_without_ticks: outline.runs_without_ticks,
                runs: &|visit| {
                    store.each_run(Some(&issue), |run| {
                        let shown = outline.shown_ticks(&run);
                        if run.answers_to(label) {
                            visit(&with_labels_of_its_start(store, run), shown)
                        } else {
                            Ok(())
                        }
                    })
                },
                forgotten: &|visit| {
                    if label.is_none() {
                        store.each_forgotten_run(&issue, visit)
                    } else {
                        Ok(())
                    }
                },
                ticks: &|run, from, visit| store.each_tick(run, from, visit),
                acceptances: &acceptances,
                is_audited_branch: &|run| store.is_audited_branch(run),
                open_at_the_end: &|run| open_reasons::as_recorded_for(store, run),
            })
        })
    }

    /// Reads the tick with this number, or else the newest tick of the run that `which` names.
    pub fn tick_in_full(&self, which: &WhichRun, number: Option<i64>) -> Result<TickInFull> {
        self.read_store(|store| {
            let issue = self.issue(store, &which.issue)?;
            let (run, mut tick) = named_tick(store, &issue, which.run_id.as_deref(), number)?;
            open_reasons::quote_lines(self, &mut tick.facts)?;
            reviewer_words::restore_in_tick(store, &issue.key, &mut tick)?;
            let (evidence, places) = (
                store.evidence(&tick)?,
                store.file_places(&issue.key, &tick)?,
            );
            let open = if tick.position == run.summary.tick_count {
                open_reasons::as_recorded_for(store, &run)?
            } else {
                open_reasons::as_recorded(store, &tick.facts, Trust::WholeLedger)?
            };
            Ok(TickInFull {
                open,
                run,
                tick,
                evidence,
                places,
            })
        })
    }

    /// Builds the filter for `--since`, `--until` and `--implementer`. An age such as `7d` counts
    /// back from now.
    pub fn filter(
        &self,
        since: Option<Bound>,
        until: Option<Bound>,
        implementer: Option<String>,
    ) -> Result<Filter> {
        let now = clock::now()?;
        let (since, until) = (
            since.map(|bound| bound.start(now)),
            until.map(|bound| bound.end(now)),
        );
        if until.is_some() && since > until {
            self.warn("--since is later than --until, so no run can match");
        }
        Ok(Filter {
            since,
            until,
            implementer,
        })
    }

    /// Gives `read` the runs, the most recently active first.
    pub fn with_list<T>(
        &self,
        wanted: &WantedRuns,
        read: impl FnOnce(ListedRuns) -> Result<T>,
    ) -> Result<T> {
        let states = loops::states(self);
        let Some(store) = self.store_if_any()? else {
            return read(&|_| Ok(()));
        };
        let _snapshot = store.snapshot()?;
        read(&|visit| {
            let mut room = wanted.limit;
            wanted.each_candidate(&store, |run| {
                if let Some(listed) = wanted.listed(&store, &states, run)? {
                    visit(listed)?;
                    room -= 1;
                }
                Ok(continue_if(room > 0))
            })
        })
    }

    /// Like [`Self::with_list`], but all of an issue's turns under the hook become one row. Also
    /// says whether older runs were left out.
    pub fn list_for_a_table(&self, wanted: &WantedRuns) -> Result<(Vec<ListedRun>, bool)> {
        let states = loops::states(self);
        let table = self.read_store_if_any(|store| {
            let mut folding = store.turn_folding(&wanted.filter, wanted.limit);
            let (mut rows, mut is_cut) = (Vec::new(), false);
            wanted.each_candidate(store, |run| {
                let turns = match folding.fold(&run)? {
                    RunInATable::ByItself => None,
                    RunInATable::ForAllTurns(totals) => Some(totals),
                    RunInATable::LeftOut => {
                        is_cut = folding.has_passed_too_many();
                        return Ok(continue_if(!is_cut));
                    }
                };
                if let Some(listed) = wanted.listed(store, &states, run)? {
                    is_cut = rows.len() as i64 == wanted.limit;
                    if !is_cut {
                        rows.push(ListedRun { turns, ..listed });
                    }
                }
                Ok(continue_if(!is_cut))
            })?;
            Ok((rows, is_cut))
        })?;
        Ok(table.unwrap_or_default())
    }

    pub fn stats(&self, filter: &Filter) -> Result<Stats> {
        Ok(self
            .read_store_if_any(|store| store.stats(filter))?
            .unwrap_or_else(|| Tally::default().stats()))
    }

    pub fn search(
        &self,
        text: &str,
        scope: SearchScope,
        issue: Option<&str>,
        limit: usize,
    ) -> Result<Vec<SearchHit>> {
        let needle = Needle::new(&escapes::strip(text)).ok_or_else(|| {
            Error::input("the text to search for is blank")
                .hint("paste a line of the error, in single quotes")
        })?;
        let hits = self.read_store_if_any(|store| {
            store.search(
                &needle,
                scope,
                self.issue_if_named(store, issue)?.as_ref(),
                limit,
            )
        })?;
        let mut hits = hits.unwrap_or_default();
        if scope == SearchScope::Logs {
            // The logs in a runner's own folder were never redacted.
            hits.iter_mut()
                .for_each(|hit| hit.excerpt = Redactor::default().clean(&hit.excerpt));
        }
        Ok(hits)
    }

    /// Runs one statement that only reads, and gives `read` its columns and rows.
    pub fn with_query<T>(
        &self,
        statement: &str,
        read: impl FnOnce(&[String], Rows) -> Result<T>,
    ) -> Result<T> {
        let mut store = self.store()?;
        let mut query = store.user_query(statement)?;
        read(&query.columns(), &mut |visit| query.each_row(visit))
    }

    /// Writes one issue, or all, as an archive.
    pub fn dump(&self, issue: Option<&str>, out: &mut dyn Write) -> Result<()> {
        self.read_store(|store| {
            store.dump(self.issue_if_named(store, issue)?.as_ref(), &mut |entry| {
                json::write_line(out, &archive::to_line(entry))
            })
        })
    }
}

/// A run that has no tick yet is shown with the title and the branch of its start.
fn with_labels_of_its_start(store: &Store, mut run: Run) -> Run {
    // A start that cannot be read is passed over here. `verify` reports it.
    if run.summary.tick_count == 0
        && let Ok(Some(start)) = start_of(store, &run)
    {
        run.summary.title = start.labels.title;
        run.summary.branch = start.branch;
    }
    run
}
