//! Which runs a query is about.

use chrono::{NaiveDate, TimeDelta};

use crate::model::time::{self, Time};

/// The flags that narrow a query. The times are stamps, and are compared with a run's newest tick.
/// A keel record has no time, so either bound leaves it out.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub since: Option<String>,
    pub until: Option<String>,
    pub implementer: Option<String>,
}

/// A `--since` or `--until` as typed.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Day(NaiveDate),
    At(Time),
    Ago(TimeDelta),
}

impl std::str::FromStr for Bound {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        // A date is parsed as a time, so that a two-digit year is refused rather than taken
        // literally.
        let day = || {
            time::parse_time(&format!("{}T00:00:00Z", typed.trim()))
                .map(|midnight| midnight.date_naive())
        };
        (time::parse_time(typed).map(Self::At))
            .or_else(|| day().map(Self::Day))
            .or_else(|| time::parse_age(typed).ok().map(Self::Ago))
            .ok_or("must be a date such as 2026-01-31, a time such as 2026-01-31T09:30:00Z, or an age such as 7d")
    }
}

impl Bound {
    /// The bound as the stamp for `--since`.
    pub fn start(self, now: Time) -> String {
        self.stamp(now, "00:00:00")
    }

    /// The bound as the stamp for `--until`. A date includes its whole day, in UTC.
    pub fn end(self, now: Time) -> String {
        self.stamp(now, "23:59:59")
    }

    fn stamp(self, now: Time, time_of_day: &str) -> String {
        match self {
            Self::Day(day) => format!("{day}T{time_of_day}Z"),
            Self::At(time) => time::stamp(time),
            Self::Ago(age) => time::stamp_before(now, age),
        }
    }
}
