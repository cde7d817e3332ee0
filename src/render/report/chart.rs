//! The report's charts, as lengths in percent for the style sheet to draw.

use std::collections::{BTreeMap, BTreeSet};

use chrono::DateTime;

use super::badge::Look;
use crate::model::findings::verdict::Verdict;
use crate::model::queries::report::Hour;
use crate::model::time;
use crate::render::phrases;

const MOST_COLUMNS: i64 = 48;
const FEWEST_COLUMNS: i64 = 12;
const DAY: i64 = 24;
const WEEK: i64 = 7 * DAY;
/// Hours from 1970 to its first Monday, where weeks begin.
const FIRST_MONDAY: i64 = 4 * DAY;

/// Outcomes over time.
pub struct Timeline {
    /// How much time a column spans, such as `hour` or `2 days`.
    pub period: String,
    pub tallest: i64,
    pub columns: Vec<Column>,
    /// The legend. It always has done, blocked and open, and the other outcomes only if a run has them.
    pub outcomes: BTreeSet<Outcome>,
}

/// How a run ended. A column is stacked in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Done,
    DoneWithoutVerdict,
    DoneInReview,
    DoneButSuspect,
    Blocked,
    Open,
    AuditedBranch,
}

#[derive(Default)]
pub struct Column {
    pub label: String,
    pub runs: BTreeMap<Outcome, i64>,
}

/// A row of a bar chart.
pub struct Bar {
    pub label: String,
    pub length: String,
    pub value: String,
    pub remark: String,
}

pub fn length(part: i64, whole: i64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

impl Outcome {
    fn of(hour: &Hour) -> Self {
        match (Look::of_status(hour.status), hour.verdict) {
            _ if hour.is_audited_branch => Self::AuditedBranch,
            (Look::Good, Some(Verdict::Sound | Verdict::Unaudited)) => Self::Done,
            (Look::Good, None) => Self::DoneWithoutVerdict,
            (Look::Good, Some(Verdict::Review)) => Self::DoneInReview,
            (Look::Good, Some(Verdict::Suspect | Verdict::Other(_))) => Self::DoneButSuspect,
            (Look::Bad, _) => Self::Blocked,
            _ => Self::Open,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::DoneWithoutVerdict => "done (verdict unknown)",
            Self::DoneInReview => "done (review)",
            Self::DoneButSuspect => "done (suspect)",
            Self::Blocked => "blocked",
            Self::Open => "still open",
            Self::AuditedBranch => phrases::AUDITED_BRANCH,
        }
    }

    pub fn classes(&self) -> &'static str {
        match self {
            Self::Done => "good",
            Self::DoneWithoutVerdict => "good dotted",
            Self::DoneInReview => "caution ruled",
            Self::DoneButSuspect => "bad checked",
            Self::Blocked => "bad",
            Self::Open => "open",
            Self::AuditedBranch => "quiet",
        }
    }
}

impl Column {
    pub fn total(&self) -> i64 {
        self.runs.values().sum()
    }

    pub fn runs_with(&self, outcome: &Outcome) -> i64 {
        self.runs.get(outcome).copied().unwrap_or(0)
    }
}

impl Timeline {
    /// Returns None if no run has a time.
    pub fn new(hours: &[Hour]) -> Option<Self> {
        let number = |hour: &Hour| {
            Some(time::parse_time(&hour.start)?.timestamp().div_euclid(3600) - FIRST_MONDAY)
        };
        let numbered: Vec<_> = hours
            .iter()
            .filter_map(|hour| Some((number(hour)?, hour)))
            .collect();
        let numbers = || numbered.iter().map(|(number, _)| *number);
        let (first, last) = (numbers().min()?, numbers().max()?);
        let mut steps = [1, 3, 6, DAY, 2 * DAY]
            .into_iter()
            .chain((0..).map(|doublings| WEEK << doublings));
        let step =
            steps.find(|&step| last.div_euclid(step) - first.div_euclid(step) < MOST_COLUMNS)?;
        let end = last.div_euclid(step);
        let start = first.div_euclid(step).min(end - FEWEST_COLUMNS + 1);
        let label = |column: i64| {
            let stamp =
                DateTime::from_timestamp((column * step + FIRST_MONDAY) * 3600, 0).map(time::stamp);
            let minute = phrases::minute(&stamp.unwrap_or_default());
            if step < DAY {
                minute
            } else {
                minute.chars().take(10).collect()
            }
        };
        let mut columns: Vec<_> = (start..=end)
            .map(|at| Column {
                label: label(at),
                ..Column::default()
            })
            .collect();
        for (number, hour) in numbered {
            let column = &mut columns[(number.div_euclid(step) - start) as usize];
            *column.runs.entry(Outcome::of(hour)).or_default() += hour.runs;
        }
        let outcomes = hours
            .iter()
            .map(Outcome::of)
            .chain([Outcome::Done, Outcome::Blocked, Outcome::Open])
            .collect();
        Some(Self {
            period: period(step),
            tallest: columns.iter().map(Column::total).max()?,
            columns,
            outcomes,
        })
    }

    pub fn height(&self, runs: &i64) -> String {
        length(*runs, self.tallest)
    }

    /// The labels of the first and the last column.
    pub fn ends(&self) -> impl Iterator<Item = &str> {
        [self.columns.first(), self.columns.last()]
            .into_iter()
            .flatten()
            .map(|column| column.label.as_str())
    }
}

fn period(hours: i64) -> String {
    let (unit, name) = match hours {
        ..DAY => (1, "hour"),
        DAY..WEEK => (DAY, "day"),
        _ => (WEEK, "week"),
    };
    if hours == unit {
        name.to_owned()
    } else {
        format!("{} {name}s", hours / unit)
    }
}
