//! The digests that chain ticks and runs. `docs/reference/digest.md` specifies them, so that other
//! programs can check them.
//!
//! A digest is the hash of a JSON list of fields, called its form. A released form never changes.
//! To cover a new field, add a version in a file of its own, and keep the old ones.

mod v1;
mod v2;
mod v3;

use crate::model::hash::Sha256;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::tick::Tick;

/// The version of the digest that new runs and ticks get.
pub const VERSION: i64 = 3;
/// A keel record gets the same digests in every release, so that stores which imported it can be merged.
pub const KEEL_VERSION: i64 = 1;

/// The digest of a run's head. It is meaningless for a version that [`head_problem`] refuses.
pub fn of_head(head: &RunHead) -> Sha256 {
    match head.digest_version {
        1 => Sha256::of_json(&v1::head_form(head)),
        2 => Sha256::of_json(&v2::head_form(head)),
        _ => Sha256::of_json(&v3::head_form(head)),
    }
}

/// The digest of a tick. `previous` is the digest of the tick before it, or of the run's head if
/// this is the first tick.
pub fn of_tick(tick: &Tick, previous: Sha256) -> Sha256 {
    match tick.digest_version {
        1 => Sha256::of_json(&v1::tick_form(tick, previous)),
        2 => Sha256::of_json(&v2::tick_form(tick, previous)),
        _ => Sha256::of_json(&v3::tick_form(tick, previous)),
    }
}

/// Says why the head's digest does not cover all of the head, if it does not.
pub fn head_problem(head: &RunHead) -> Option<String> {
    let is_covered = head.digest_version != 1 || v1::covers_head(head);
    version_problem(head.digest_version, is_covered)
}

/// Says why the tick's digest does not cover all of the tick, if it does not.
pub fn tick_problem(tick: &Tick) -> Option<String> {
    let is_covered = match tick.digest_version {
        1 => v1::covers_tick(tick) && v2::covers_tick(tick),
        2 => v2::covers_tick(tick),
        _ => true,
    };
    version_problem(tick.digest_version, is_covered)
}

fn version_problem(version: i64, is_covered: bool) -> Option<String> {
    match version {
        _ if !is_covered => Some(format!(
            "it holds facts that its digest, of version {version}, does not cover"
        )),
        1..=VERSION => None,
        ..1 => Some(format!(
            "its digest has version {version}, which no loopdb writes"
        )),
        _ => Some(format!(
            "its digest has version {version}, from a newer loopdb: this one checks up to {VERSION}, so upgrade it"
        )),
    }
}
