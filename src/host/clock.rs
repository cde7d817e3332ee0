//! The time, and ids that no other machine will pick.

use crate::model::error::{Error, Result};
use crate::model::time::{self, Time};

/// The system's time, unless `LOOPDB_NOW` replaces it.
pub fn now() -> Result<Time> {
    let Some(fixed) = std::env::var_os("LOOPDB_NOW").filter(|fixed| !fixed.is_empty()) else {
        return Ok(chrono::Utc::now());
    };
    time::parse_time(&fixed.to_string_lossy()).ok_or_else(|| {
        Error::input(format!(
            "LOOPDB_NOW is {}, which is not an RFC 3339 time",
            fixed.display()
        ))
        .hint("write it like 2026-01-31T09:30:00Z, or unset it")
    })
}

/// The offset at `moment` in a time zone such as `Europe/Berlin`, or else in the machine's own.
pub fn offset_in(zone: Option<&str>, moment: Time) -> Option<chrono::FixedOffset> {
    let zone = zone
        .map_or_else(|| Ok(jiff::tz::TimeZone::system()), jiff::tz::TimeZone::get)
        .ok()?;
    chrono::FixedOffset::east_opt(
        zone.to_offset(jiff::Timestamp::from_second(moment.timestamp()).ok()?)
            .seconds(),
    )
}

/// Makes a random id for a run.
pub fn new_uid() -> Result<String> {
    let mut bytes = [0; 10];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::store(format!("cannot make a run's uid: {cause}")))?;
    Ok(const_hex::encode(bytes))
}

/// Picks a random time up to `longest`, so that processes that wait for the same thing do not wake together.
pub fn jitter(longest: std::time::Duration) -> std::time::Duration {
    getrandom::u32().map_or(longest, |random| {
        longest.mul_f64(f64::from(random) / f64::from(u32::MAX))
    })
}
