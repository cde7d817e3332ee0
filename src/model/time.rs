//! Times as the ledger stores them, and ages as people type them.

use std::time::Duration;

use chrono::{DateTime, Datelike, SecondsFormat, TimeDelta, Utc};

pub type Time = DateTime<Utc>;

/// Formats a time as the ledger stores it, such as `2026-03-01T10:00:00Z`. Every stamp has the same
/// length, so sorting stamps as text sorts them by time.
pub fn stamp(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn parse_time(text: &str) -> Option<Time> {
    let time = DateTime::parse_from_rfc3339(text.trim()).ok()?.to_utc();
    (0..=9999).contains(&time.year()).then_some(time)
}

/// Parses an age such as `12h`, `90d` or `2w`.
pub fn parse_age(text: &str) -> Result<TimeDelta, String> {
    let parse = || {
        let text = text.trim();
        let (number, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
        let hours = match unit {
            "h" | "H" => 1,
            "d" | "D" => 24,
            "w" | "W" => 7 * 24,
            _ => return None,
        };
        TimeDelta::try_hours(i64::from(number.trim_end().parse::<u32>().ok()?) * hours)
    };
    parse().ok_or_else(|| {
        "must be a whole number of hours, days or weeks, such as 12h, 90d or 2w".to_owned()
    })
}

/// Parses a length of time such as `90s`, `6h` or `1h30m`.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let whole =
        leading_duration(text).filter(|(length, rest)| rest.trim().is_empty() && !length.is_zero());
    whole
        .map(|(length, _)| length)
        .ok_or("must be a length of time with its unit, such as 90s, 30m, 6h or 1h30m")
}

/// Parses the length of time that `text` begins with, such as `1.5s`, `2h3m` or `1 day, 2 hours`.
/// Also returns the rest of the text.
pub fn leading_duration(mut text: &str) -> Option<(Duration, &str)> {
    /// This is longer than anyone waits, but short enough to add to a date without overflow.
    const MAX_SECONDS: f64 = 1e10;
    fn part(text: &str) -> Option<(f64, &str)> {
        let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let rest = rest.trim_start();
        let (unit, rest) = rest.split_at(
            rest.find(|c: char| !c.is_ascii_alphabetic())
                .unwrap_or(rest.len()),
        );
        let seconds = match unit.to_ascii_lowercase().as_str() {
            "ms" => 0.001,
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            "w" | "week" | "weeks" => 7.0 * 86_400.0,
            _ => return None,
        };
        Some((number.parse::<f64>().ok()? * seconds, rest))
    }
    let mut total = None;
    while let Some((seconds, rest)) = part(text.trim_start_matches([' ', ','])) {
        total = Some(total.unwrap_or(0.0) + seconds);
        text = rest;
    }
    Some((Duration::from_secs_f64(total?.min(MAX_SECONDS)), text))
}

/// The stamp of the moment `age` before `now`. If that is before the year 0 the result is empty,
/// which sorts before every stamp.
pub fn stamp_before(now: Time, age: TimeDelta) -> String {
    now.checked_sub_signed(age)
        .filter(|time| time.year() >= 0)
        .map(stamp)
        .unwrap_or_default()
}

/// The order for a tick that is recorded now.
///
/// An order is a logical clock: the time in microseconds, raised if necessary above the highest
/// order in the store. So a new tick sorts last even if the clock was set back.
pub fn next_order(now: Time, highest_held: Option<i64>) -> i64 {
    now.timestamp_micros()
        .max(highest_held.unwrap_or(0).saturating_add(1))
        .max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_need_a_unit() {
        assert_eq!(parse_age("2w"), Ok(TimeDelta::days(14)));
        for bad in ["", "d", "90", "-1d", "1.5d", "9é", "99999999999999w"] {
            assert!(parse_age(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn durations_need_a_unit() {
        for (typed, seconds) in [
            ("90s", 90),
            ("6H", 21_600),
            ("1h30m", 5400),
            ("1.5 hours", 5400),
            ("2d", 172_800),
        ] {
            assert_eq!(
                parse_duration(typed),
                Ok(Duration::from_secs(seconds)),
                "{typed}"
            );
        }
        for bad in ["", "h", "90", "-1h", "0s", "1h30", "1..2s", "9é", "6x"] {
            assert!(parse_duration(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_clock_that_went_back_still_gives_a_later_order() {
        let now = parse_time("2001-01-01T00:00:00+02:00").unwrap();
        assert_eq!(stamp(now), "2000-12-31T22:00:00Z");
        assert_eq!(next_order(now, Some(1 << 60)), (1 << 60) + 1);
        assert_eq!(stamp_before(now, TimeDelta::weeks(4_000_000_000)), "");
    }
}
