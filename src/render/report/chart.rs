//! The report's charts, as lengths in percent for the style sheet to draw.

use chrono::DateTime;

use super::card::Look;
use crate::model::queries::report::Hour;
use crate::model::time;

const MOST_COLUMNS: i64 = 48;
const FEWEST_COLUMNS: i64 = 12;
const DAY: i64 = 24;
const WEEK: i64 = 7 * DAY;
/// Hours from 1970 to its first Monday, where weeks begin.
const FIRST_MONDAY: i64 = 4 * DAY;

/// Outcomes over time.
pub struct Timeline {
    /// What a column spans: `hour`, `2 days`.
    pub period: String,
    pub tallest: i64,
    pub columns: Vec<Column>,
}

#[derive(Default)]
pub struct Column {
    pub label: String,
    pub done: i64,
    pub blocked: i64,
    pub open: i64,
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

impl Column {
    pub fn total(&self) -> i64 {
        self.done + self.blocked + self.open
    }
}

impl Timeline {
    /// None if no run has a time.
    pub fn new(hours: &[Hour]) -> Option<Self> {
        let number = |hour: &Hour| Some(time::parse_time(&hour.start)?.timestamp().div_euclid(3600) - FIRST_MONDAY);
        let numbered: Vec<_> = hours.iter().filter_map(|hour| Some((number(hour)?, hour))).collect();
        let numbers = || numbered.iter().map(|(number, _)| *number);
        let (first, last) = (numbers().min()?, numbers().max()?);
        let mut steps = [1, 3, 6, DAY, 2 * DAY].into_iter().chain((0..).map(|doublings| WEEK << doublings));
        let step = steps.find(|&step| last.div_euclid(step) - first.div_euclid(step) < MOST_COLUMNS)?;
        let end = last.div_euclid(step);
        let start = first.div_euclid(step).min(end - FEWEST_COLUMNS + 1);
        let label = |column: i64| {
            let stamp = DateTime::from_timestamp((column * step + FIRST_MONDAY) * 3600, 0).map(time::stamp);
            let minute = crate::render::phrases::minute(&stamp.unwrap_or_default());
            if step < DAY { minute } else { minute.chars().take(10).collect() }
        };
        let mut columns: Vec<_> = (start..=end).map(|at| Column { label: label(at), ..Column::default() }).collect();
        for (number, hour) in numbered {
            let column = &mut columns[(number.div_euclid(step) - start) as usize];
            *match Look::of_status(hour.status) {
                Look::Good => &mut column.done,
                Look::Bad => &mut column.blocked,
                _ => &mut column.open,
            } += hour.runs;
        }
        Some(Self { period: period(step), tallest: columns.iter().map(Column::total).max()?, columns })
    }

    pub fn height(&self, runs: &i64) -> String {
        length(*runs, self.tallest)
    }

    /// The labels of the first and the last column.
    pub fn ends(&self) -> impl Iterator<Item = &str> {
        [self.columns.first(), self.columns.last()].into_iter().flatten().map(|column| column.label.as_str())
    }
}

fn period(hours: i64) -> String {
    let (unit, name) = match hours {
        ..DAY => (1, "hour"),
        DAY..WEEK => (DAY, "day"),
        _ => (WEEK, "week"),
    };
    if hours == unit { name.to_owned() } else { format!("{} {name}s", hours / unit) }
}
