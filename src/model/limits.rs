//! Waiting out an API's rate limit or usage limit, as `run --wait-on-limit` does.

use std::time::Duration;

use chrono::{Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::model::time::Time;

const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);
/// This is added to a wait, because a call in the very second of a reset may still be refused.
const MARGIN: Duration = Duration::from_secs(1);
/// After this many waits in a row, the reset times have proved wrong too often. From then on the
/// loop also pauses for a minimum time, which doubles with each wait.
const TRUSTED_RESETS: u32 = 5;

/// When a limit will be lifted, according to the agent's error message.
#[derive(Clone, Debug, PartialEq)]
pub enum Reset {
    At(Time),
    After(Duration),
    OnTheClock(ClockTime),
}

/// A wall-clock time, such as `8pm (Europe/Berlin)` or `Dec 26th, 2026 3:05 PM`.
#[derive(Clone, Debug, PartialEq)]
pub struct ClockTime {
    pub year: Option<i32>,
    pub month_and_day: Option<(u32, u32)>,
    pub time: NaiveTime,
    /// The name of the time zone. None means the machine's own zone.
    pub zone: Option<String>,
}

/// A function that gives a time zone's offset at some moment, or None if it does not know the zone.
pub type OffsetIn = fn(Option<&str>, Time) -> Option<FixedOffset>;

impl Reset {
    /// How long it is until the reset. Returns None if the reset has passed, or if its date or time
    /// zone makes no sense.
    pub fn time_left(&self, now: Time, offset_in: OffsetIn) -> Option<Duration> {
        let at = match self {
            Self::After(wait) => return Some(*wait),
            Self::At(at) => *at,
            Self::OnTheClock(clock) => clock.next(now, offset_in)?,
        };
        (at - now).to_std().ok()
    }
}

impl ClockTime {
    /// The next moment at which a clock in this zone shows this time.
    fn next(&self, now: Time, offset_in: OffsetIn) -> Option<Time> {
        let offset_at = |moment| offset_in(self.zone.as_deref(), moment);
        let offset_now = offset_at(now)?;
        let here = now.with_timezone(&offset_now).naive_local();
        // Agents round to the minute or the hour, so a time that has just passed is not tomorrow's.
        let is_to_come = |then: &NaiveDateTime| *then > here - TimeDelta::hours(1);
        let days = match (self.month_and_day, self.year) {
            (None, _) => vec![
                here.date().pred_opt(),
                Some(here.date()),
                here.date().succ_opt(),
            ],
            (Some((month, day)), Some(year)) => vec![NaiveDate::from_ymd_opt(year, month, day)],
            (Some((month, day)), None) => (0..2)
                .map(|years| NaiveDate::from_ymd_opt(here.year() + years, month, day))
                .collect(),
        };
        let then = days
            .into_iter()
            .flatten()
            .map(|day| day.and_time(self.time))
            .find(is_to_come)?;
        // Daylight saving time may begin or end before then.
        let offset_then = offset_at((then - offset_now).and_utc())?;
        Some((then - offset_then).and_utc())
    }
}

/// Keeps track of how much of the time that `--wait-on-limit` allows is left.
pub struct WaitBudget {
    left: Duration,
    waits_in_a_row: u32,
}

impl WaitBudget {
    pub fn new(in_all: Duration) -> Self {
        Self {
            left: in_all,
            waits_in_a_row: 0,
        }
    }

    /// Chooses how long to wait next, and subtracts that from the time left. Returns None if no
    /// time is left, or if the time would run out before the limit is lifted.
    pub fn next_wait(&mut self, until_reset: Option<Duration>) -> Option<Duration> {
        if self.left.is_zero() || until_reset.is_some_and(|reset| reset > self.left) {
            return None;
        }
        let pause = |doublings: u32| {
            FIRST_PAUSE
                .saturating_mul(2u32.saturating_pow(doublings))
                .min(LONGEST_PAUSE)
        };
        let least = self
            .waits_in_a_row
            .checked_sub(TRUSTED_RESETS)
            .map_or(Duration::ZERO, pause);
        let wait = until_reset
            .map_or(pause(self.waits_in_a_row), |reset| {
                least.max(reset + MARGIN)
            })
            .min(self.left);
        self.left -= wait;
        self.waits_in_a_row += 1;
        Some(wait)
    }

    /// Notes that a call has succeeded, so that the next pause is a short one again.
    pub fn reset_backoff(&mut self) {
        self.waits_in_a_row = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::time::parse_time;

    fn waits(in_all: u64, until_reset: Option<u64>) -> Vec<u64> {
        let mut wait_budget = WaitBudget::new(Duration::from_secs(in_all));
        std::iter::from_fn(|| wait_budget.next_wait(until_reset.map(Duration::from_secs)))
            .map(|it| it.as_secs())
            .collect()
    }

    #[test]
    fn pauses_double_up_to_a_quarter_of_an_hour_and_add_up_to_what_was_allowed() {
        assert_eq!(
            waits(3600, None),
            [5, 10, 20, 40, 80, 160, 320, 640, 900, 900, 525]
        );
        assert_eq!(waits(7 * 86400, None).iter().sum::<u64>(), 7 * 86400);
    }

    #[test]
    fn a_reset_is_waited_for_unless_it_comes_too_late_or_keeps_proving_wrong() {
        assert_eq!(waits(100, Some(60)), [61]);
        assert_eq!(waits(100, Some(101)), [0; 0]);
        assert_eq!(waits(40, Some(0)), [1, 1, 1, 1, 1, 5, 10, 20]);
    }

    #[test]
    fn a_time_on_the_clock_is_the_next_one_in_its_zone() {
        let berlin: OffsetIn = |_, at| {
            FixedOffset::east_opt(if at < parse_time("2026-03-29T01:00:00Z").unwrap() {
                3600
            } else {
                7200
            })
        };
        for (now, month_and_day, hour, minutes_left) in [
            ("2026-03-01T18:30:00+01:00", None, 20, Some(90)),
            ("2026-03-01T23:00:00+01:00", None, 2, Some(180)),
            ("2026-03-01T20:00:30+01:00", None, 20, None),
            ("2026-03-28T23:00:00+01:00", None, 5, Some(300)),
            ("2026-12-31T23:00:00+02:00", Some((1, 1)), 1, Some(120)),
            ("2026-03-01T00:00:00+01:00", Some((2, 31)), 1, None),
        ] {
            let time = NaiveTime::from_hms_opt(hour, 0, 0).unwrap();
            let reset = Reset::OnTheClock(ClockTime {
                year: None,
                month_and_day,
                time,
                zone: None,
            });
            let left = reset.time_left(parse_time(now).unwrap(), berlin);
            assert_eq!(left.map(|left| left.as_secs() / 60), minutes_left, "{now}");
        }
    }
}
