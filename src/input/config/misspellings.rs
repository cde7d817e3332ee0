//! Warns of config keys that look like a misspelling of one of loopdb's. Other unknown keys are
//! ignored silently, because they may belong to another tool.

use serde_json::Value;

use crate::input::json;
use crate::model::text;

/// The limit on warnings. A config with thousands of gates may have the same typo in each.
const MAX_WARNINGS: usize = 10;

pub fn of_config(root: &Value) -> impl Iterator<Item = String> {
    let gates = root["gates"].as_array().into_iter().flatten();
    misspelled_keys(root, "", &["knobs", "gates", "outputs", "audit"])
        .chain(of_knobs(root))
        .chain(misspelled_keys(
            &root["outputs"],
            "outputs.",
            &["retention", "max_bytes", "max_age_days", "redact"],
        ))
        .chain(gates.flat_map(|gate| {
            misspelled_keys(
                gate,
                "gates[].",
                &["run", "on_fail", "phase", "timeout", "junit"],
            )
        }))
        .take(MAX_WARNINGS)
}

pub fn of_sync(root: &Value) -> impl Iterator<Item = String> {
    misspelled_keys(root, "", &["sync"]).chain(misspelled_keys(
        &root["sync"],
        "sync.",
        &["remote", "prefix"],
    ))
}

pub fn of_knobs(root: &Value) -> impl Iterator<Item = String> {
    let knobs = &root["knobs"];
    misspelled_keys(knobs, "knobs.", &["loop", "implement_mode"]).chain(misspelled_keys(
        &knobs["loop"],
        "knobs.loop.",
        &["enabled", "max_iterations", "gate_output_max_bytes"],
    ))
}

/// Returns a warning for each of the `known` keys that `object` has only in a misspelled form.
/// `path` goes in front of the key in that warning.
fn misspelled_keys(object: &Value, path: &str, known: &[&str]) -> impl Iterator<Item = String> {
    known.iter().filter_map(move |&meant| {
        let keys = object
            .as_object()
            .filter(|members| !members.contains_key(meant))?
            .keys();
        let typed = keys.into_iter().find(|typed| is_near(typed, meant))?;
        Some(format!(
            "{path}{} is ignored; did you mean {meant}?",
            text::clip(typed, 80)
        ))
    })
}

/// True if the keys differ by at most one typing slip, apart from letter case and word separators.
fn is_near(typed: &str, meant: &str) -> bool {
    let letters = |key: &str| json::letters(key).collect::<String>();
    typed.len() <= 2 * meant.len() && strsim::osa_distance(&letters(typed), &letters(meant)) <= 1
}
