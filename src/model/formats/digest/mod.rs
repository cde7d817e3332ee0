//! The digests that chain ticks and runs. `docs/reference/digest.md` specifies these forms for strangers.
//!
//! A form is a closed list: a new field needs a new version in a file of its own, and the old versions stay.

mod v1;
mod v2;
mod v3;

use crate::model::hash::Sha256;
use crate::model::ledger::head::RunHead;
use crate::model::ledger::tick::Tick;

/// The version of new runs and ticks.
pub const VERSION: i64 = 3;
/// A keel record gets the same digests in every release, so that stores which imported it can be merged.
pub const KEEL_VERSION: i64 = 1;

/// For a version that [`head_problem`] refuses, this is not the digest that its writer meant.
pub fn of_head(head: &RunHead) -> Sha256 {
    match head.digest_version {
        1 => Sha256::of_json(&v1::head_form(head)),
        2 => Sha256::of_json(&v2::head_form(head)),
        _ => Sha256::of_json(&v3::head_form(head)),
    }
}

/// `previous` is the digest of the tick before, or for a run's first tick that of its head.
pub fn of_tick(tick: &Tick, previous: Sha256) -> Sha256 {
    match tick.digest_version {
        1 => Sha256::of_json(&v1::tick_form(tick, previous)),
        2 => Sha256::of_json(&v2::tick_form(tick, previous)),
        _ => Sha256::of_json(&v3::tick_form(tick, previous)),
    }
}

/// Why the head's digest cannot vouch for all of it.
pub fn head_problem(head: &RunHead) -> Option<String> {
    let is_covered = head.digest_version != 1 || v1::covers_head(head);
    version_problem(head.digest_version, is_covered)
}

/// Why the tick's digest cannot vouch for all of it.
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
