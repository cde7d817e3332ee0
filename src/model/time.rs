//! Times as the ledger stores them, and ages as people type them.

use chrono::{DateTime, Datelike, SecondsFormat, TimeDelta, Utc};

pub type Time = DateTime<Utc>;

/// Every stamp has the same length, so that text order is time order.
pub fn stamp(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn parse_time(text: &str) -> Option<Time> {
    let time = DateTime::parse_from_rfc3339(text.trim()).ok()?.to_utc();
    (0..=9999).contains(&time.year()).then_some(time)
}

/// `12h`, `90d` or `2w`.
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
    parse().ok_or_else(|| "must be a whole number of hours, days or weeks, such as 12h, 90d or 2w".to_owned())
}

/// The stamp of `age` ago. An age that reaches before the year 0 gives a stamp below all others.
pub fn stamp_before(now: Time, age: TimeDelta) -> String {
    now.checked_sub_signed(age).filter(|time| time.year() >= 0).map(stamp).unwrap_or_default()
}

/// The order of a tick recorded now: after all that the store holds, whatever the clock says.
pub fn next_order(now: Time, highest_held: Option<i64>) -> i64 {
    now.timestamp_micros().max(highest_held.unwrap_or(0).saturating_add(1)).max(1)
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
    fn a_clock_that_went_back_still_gives_a_later_order() {
        let now = parse_time("2001-01-01T00:00:00+02:00").unwrap();
        assert_eq!(stamp(now), "2000-12-31T22:00:00Z");
        assert_eq!(next_order(now, Some(1 << 60)), (1 << 60) + 1);
        assert_eq!(stamp_before(now, TimeDelta::weeks(4_000_000_000)), "");
    }
}
