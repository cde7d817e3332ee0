//! Figures over many runs. As JSON they are what `stats --json` prints.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::findings::verdict::Verdict;
use crate::model::ledger::decision::{self, Status};
use crate::model::ledger::policy::MAX_ITERATIONS;
use crate::model::ledger::usage;

/// What one run adds to the figures.
pub struct RunFigures<'a> {
    pub status: Option<Status>,
    pub ticks: i64,
    pub last_iteration: i64,
    pub first_green: Option<i64>,
    pub implementer: Option<&'a str>,
    pub cost_nano_usd: Option<i64>,
    pub costed_ticks: i64,
    pub verdict: Option<Verdict>,
}

/// Sums over a group of runs.
#[derive(Clone, Default)]
struct Sums {
    runs: i64,
    ticks: i64,
    by_status: BTreeMap<Option<Status>, i64>,
    done_by_verdict: DoneByVerdict,
    /// The number of runs that first went green at each iteration.
    green_at: BTreeMap<i64, i64>,
    /// The number of runs that never went green, by their last iteration.
    red_through: BTreeMap<i64, i64>,
    cost_nano_usd: i64,
    costed_ticks: i64,
}

/// Adds up runs, in total and for each implementer.
#[derive(Default)]
pub struct Tally {
    all: Sums,
    named: BTreeMap<String, Sums>,
    unnamed: Sums,
}

#[derive(Debug, Serialize)]
pub struct Stats {
    #[serde(flatten)]
    pub all: Outcomes,
    pub budget: Vec<BudgetStep>,
    pub blocking_gates: Vec<Frequent>,
    pub flaky_gates: Vec<Frequent>,
    pub flaky_tests: Vec<Frequent>,
    pub implementers: Vec<Implementer>,
    /// All iterations after those listed in `budget`, taken as one step. It is None if no run got
    /// that far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_beyond: Option<BudgetStep>,
    pub done_by_verdict: DoneByVerdict,
}

/// The runs that are done, by the verdict of their newest tick.
#[derive(Clone, Debug, Default)]
pub struct DoneByVerdict(BTreeMap<Option<Verdict>, i64>);

#[derive(Debug, Serialize)]
pub struct Outcomes {
    pub runs: i64,
    pub ticks: i64,
    pub by_status: BTreeMap<&'static str, i64>,
    pub first_try: Share,
    pub iterations_to_green: IterationsToGreen,
    #[serde(skip)]
    pub cost_nano_usd: Option<i64>,
    /// The agents' own estimate.
    pub cost_usd: Option<f64>,
    /// Whether there is a cost, but not for every tick.
    pub cost_partial: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Share {
    pub green: i64,
    pub of: i64,
    pub share: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct IterationsToGreen {
    pub mean: Option<f64>,
    pub median: Option<f64>,
    /// The number of runs that first went green at each iteration.
    pub counts: BTreeMap<i64, i64>,
}

/// What one more iteration of budget has achieved.
#[derive(Debug, Serialize)]
pub struct BudgetStep {
    pub iteration: i64,
    /// How many of the runs that reached this iteration turned green in it.
    #[serde(flatten)]
    pub turned: Share,
    /// The share of all runs with an iteration that were green by this one.
    pub cumulative_share: Option<f64>,
}

/// A gate or a test, and how often it blocked or was flaky.
#[derive(Debug, Serialize)]
pub struct Frequent {
    pub name: String,
    pub iterations: i64,
    pub runs: i64,
}

#[derive(Debug, Serialize)]
pub struct Implementer {
    pub implementer: Option<String>,
    #[serde(flatten)]
    pub outcomes: Outcomes,
    pub done_by_verdict: DoneByVerdict,
}

fn ratio(part: i64, whole: i64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn add_counts<K: Copy + Ord>(counts: &mut BTreeMap<K, i64>, more: &BTreeMap<K, i64>) {
    more.iter()
        .for_each(|(&key, runs)| *counts.entry(key).or_default() += runs);
}

impl Share {
    fn new(green: i64, of: i64) -> Self {
        Self {
            green,
            of,
            share: ratio(green, of),
        }
    }
}

impl DoneByVerdict {
    /// The number of runs for each verdict, from best to worst. The runs with no verdict come last.
    pub fn counts(&self) -> impl Iterator<Item = (&'static str, i64)> {
        let known = self
            .0
            .iter()
            .filter_map(|(verdict, &runs)| Some(((*verdict)?.as_str(), runs)));
        known.chain(self.0.get(&None).map(|&runs| (decision::UNKNOWN, runs)))
    }

    /// Whether any verdict is other than `unaudited`. If none is, the counts are not worth showing.
    pub fn is_telling(&self) -> bool {
        self.0
            .keys()
            .flatten()
            .any(|&verdict| verdict != Verdict::Unaudited)
    }
}

impl Serialize for DoneByVerdict {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.counts())
    }
}

impl Outcomes {
    pub fn done(&self) -> Share {
        Share::new(self.with_status(Status::Done), self.runs)
    }

    pub fn with_status(&self, status: Status) -> i64 {
        self.by_status.get(status.as_str()).copied().unwrap_or(0)
    }
}

impl Sums {
    fn add(&mut self, run: &RunFigures) {
        self.runs += 1;
        *self.by_status.entry(run.status).or_default() += 1;
        if run.status == Some(Status::Done) {
            *self.done_by_verdict.0.entry(run.verdict).or_default() += 1;
        }
        match run.first_green {
            Some(iteration) => *self.green_at.entry(iteration).or_default() += 1,
            None if run.last_iteration > 0 => {
                *self.red_through.entry(run.last_iteration).or_default() += 1
            }
            None => {}
        }
        self.add_ticks(run.ticks, run.cost_nano_usd, run.costed_ticks);
    }

    fn add_outcomes_of(&mut self, group: &Self) {
        self.runs += group.runs;
        add_counts(&mut self.by_status, &group.by_status);
        add_counts(&mut self.done_by_verdict.0, &group.done_by_verdict.0);
        add_counts(&mut self.green_at, &group.green_at);
        add_counts(&mut self.red_through, &group.red_through);
    }

    fn add_ticks(&mut self, ticks: i64, cost_nano_usd: Option<i64>, costed_ticks: i64) {
        self.ticks = self.ticks.saturating_add(ticks);
        if let Some(cost) = cost_nano_usd {
            self.cost_nano_usd = self.cost_nano_usd.saturating_add(cost);
            self.costed_ticks = self.costed_ticks.saturating_add(costed_ticks);
        }
    }

    /// How many of the runs that reached `iteration` still red turned green in it.
    fn turned_green_at(&self, iteration: i64) -> Share {
        let reached = self
            .green_at
            .range(iteration..)
            .chain(self.red_through.range(iteration..))
            .map(|(_, runs)| runs);
        Share::new(
            self.green_at.get(&iteration).copied().unwrap_or(0),
            reached.sum(),
        )
    }

    fn iterations_to_green(&self) -> IterationsToGreen {
        let green: i64 = self.green_at.values().sum();
        let at_rank = |rank: i64| {
            let mut seen = 0;
            let passes_it = |(_, runs): &(&i64, &i64)| {
                seen += **runs;
                seen > rank
            };
            self.green_at
                .iter()
                .find(passes_it)
                .map(|(&iteration, _)| iteration as f64)
        };
        let total: f64 = self
            .green_at
            .iter()
            .map(|(&iteration, &runs)| iteration as f64 * runs as f64)
            .sum();
        IterationsToGreen {
            mean: (green > 0).then(|| total / green as f64),
            median: at_rank((green - 1) / 2)
                .zip(at_rank(green / 2))
                .map(|(low, high)| low.midpoint(high)),
            counts: self.green_at.clone(),
        }
    }

    fn outcomes(&self) -> Outcomes {
        let word = |status: &Option<Status>| status.map_or(decision::UNKNOWN, Status::as_str);
        let cost_nano_usd = (self.costed_ticks > 0).then_some(self.cost_nano_usd);
        Outcomes {
            runs: self.runs,
            ticks: self.ticks,
            by_status: self
                .by_status
                .iter()
                .map(|(status, &runs)| (word(status), runs))
                .collect(),
            first_try: self.turned_green_at(1),
            iterations_to_green: self.iterations_to_green(),
            cost_nano_usd,
            cost_usd: cost_nano_usd.map(usage::usd),
            cost_partial: (1..self.ticks).contains(&self.costed_ticks),
        }
    }

    fn budget(&self) -> Vec<BudgetStep> {
        let (all, mut green) = (self.turned_green_at(1).of, 0);
        let step = |iteration| {
            let turned = self.turned_green_at(iteration);
            green += turned.green;
            (turned.of > 0).then(|| BudgetStep {
                iteration,
                turned,
                cumulative_share: ratio(green, all),
            })
        };
        MAX_ITERATIONS.map_while(step).collect()
    }

    fn budget_beyond(&self) -> Option<BudgetStep> {
        let iteration = MAX_ITERATIONS.end() + 1;
        let green_from = |first: i64| self.green_at.range(first..).map(|(_, runs)| runs).sum();
        let turned = Share::new(green_from(iteration), self.turned_green_at(iteration).of);
        let cumulative_share = ratio(green_from(1), self.turned_green_at(1).of);
        (turned.of > 0).then_some(BudgetStep {
            iteration,
            turned,
            cumulative_share,
        })
    }
}

impl Tally {
    pub fn add(&mut self, run: &RunFigures) {
        // The outcomes of all runs are summed from the groups at the end, which halves the work for each run.
        self.all
            .add_ticks(run.ticks, run.cost_nano_usd, run.costed_ticks);
        // Looking the name up first avoids copying it for each run.
        match run.implementer.and_then(|name| self.named.get_mut(name)) {
            Some(sums) => sums.add(run),
            None => self.of(run.implementer).add(run),
        }
    }

    /// Moves one tick and its cost from the run's `finisher` to the tick's `author`. A run's
    /// outcome counts for its newest implementer, but each implementer pays for their own ticks.
    pub fn credit_tick_to_its_author(
        &mut self,
        finisher: Option<&str>,
        author: Option<&str>,
        cost_nano_usd: Option<i64>,
    ) {
        for (implementer, sign) in [(finisher, -1), (author, 1)] {
            let cost = cost_nano_usd.map(|cost| cost.saturating_mul(sign));
            self.of(implementer).add_ticks(sign, cost, sign);
        }
    }

    fn of(&mut self, implementer: Option<&str>) -> &mut Sums {
        match implementer {
            Some(name) => self.named.entry(name.to_owned()).or_default(),
            None => &mut self.unnamed,
        }
    }

    /// The finished figures. The lists of gates and tests are left empty, for the store to fill in.
    pub fn stats(mut self) -> Stats {
        self.named
            .values()
            .chain([&self.unnamed])
            .for_each(|group| self.all.add_outcomes_of(group));
        let groups = self
            .named
            .into_iter()
            .map(|(name, sums)| (Some(name), sums))
            .chain([(None, self.unnamed)]);
        let mut implementers: Vec<_> = groups
            .filter(|(_, sums)| sums.runs > 0 || sums.ticks > 0)
            .map(|(implementer, sums)| Implementer {
                implementer,
                outcomes: sums.outcomes(),
                done_by_verdict: sums.done_by_verdict,
            })
            .collect();
        implementers.sort_by_key(|group| std::cmp::Reverse(group.outcomes.runs));
        Stats {
            all: self.all.outcomes(),
            budget: self.all.budget(),
            blocking_gates: Vec::new(),
            flaky_gates: Vec::new(),
            flaky_tests: Vec::new(),
            implementers,
            budget_beyond: self.all.budget_beyond(),
            done_by_verdict: self.all.done_by_verdict,
        }
    }
}
