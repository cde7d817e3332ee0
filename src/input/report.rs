//! Reads gate reports, with which a caller tells `record` the results of gates that it ran itself.
//! A report is a list like the one below, an object with that list under `gate_outcomes`, or the
//! output of `keel ship --json`. Anything that could make a red gate look green is refused.
//!
//! ```text
//! [{"gate": "test", "ok": false, "error": "2 tests failed"}, {"gate": "lint", "ok": true}]
//! ```

use std::collections::HashMap;
use std::str::FromStr;

use super::json::{self, Json, Object};
use super::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::gates::gate::{self, DEFAULT_KIND, Gate, GateRun, MAX_GATES, OnFail, Phase};
use crate::model::text;

/// This much of a gate's `error` is kept in the ledger, which is never pruned. The whole text is
/// kept as evidence.
const MAX_ERROR_CHARS: usize = 500;
const SHAPES_HINT: &str = r#"a report is a list such as [{"gate": "test", "ok": true}], {"gate_outcomes": [...]}, or what `keel ship --json` prints"#;

/// The fields that decide whether a gate is green.
const DECIDING_FIELDS: [&str; 7] = [
    "ok",
    "not_run",
    "unconfigured",
    "skipped",
    "timed_out",
    "on_fail",
    "phase",
];

/// keel's plan of the gates, by gate id. It supplies the settings that an outcome leaves out.
type Plan<'a> = HashMap<String, Vec<Object<'a>>>;

pub fn parse(document: &str, redactor: &Redactor) -> Result<Vec<GateRun>> {
    let no_gates = || {
        Error::input("the report is empty, and no gates is not a pass").hint(
            "check that the command which writes the report ran, and that it has gates to run",
        )
    };
    if text::is_blank(document) {
        return Err(no_gates());
    }
    let report =
        json::parse(document).map_err(|error| error.hint(json::SYNTAX_HINT).hint(SHAPES_HINT))?;
    let (outcomes, plan) = outcomes_and_plan(report)?;
    let (outcomes, plan) = (bounded_list(outcomes, "gate_outcomes")?, read_plan(plan)?);
    if outcomes.is_empty() {
        return Err(no_gates());
    }
    let read = |(index, outcome): (usize, Json)| {
        let numbered = |error: Error| error.at(format_args!("gate number {}", index + 1));
        let not_an_object = || {
            Error::input(format!("it must be an object, not {}", outcome.quoted()))
                .hint(SHAPES_HINT)
        };
        let outcome = outcome
            .as_object()
            .ok_or_else(not_an_object)
            .map_err(numbered)?;
        let id = read_id(&outcome).map_err(numbered)?;
        let planned = plan.get(&id).map_or(&[][..], Vec::as_slice);
        let id = redactor.clean(&id);
        reject_repeated_keys(outcome)
            .and_then(reject_misspelled_fields)
            .and_then(|outcome| read_outcome(&id, &outcome, planned, redactor))
            .map_err(|error| error.at(format_args!("gate {}", text::clip(&id, 80))))
    };
    outcomes.into_iter().enumerate().map(read).collect()
}

/// Finds the list of outcomes in a report of any shape, and the plan if there is one.
fn outcomes_and_plan(document: Json<'_>) -> Result<(Json<'_>, Option<Json<'_>>)> {
    if document.is_list() {
        return Ok((document, None));
    }
    let no_outcomes = || Error::input("it has no gate_outcomes").hint(SHAPES_HINT);
    let top = reject_repeated_keys(document.as_object().ok_or_else(no_outcomes)?)?;
    let inside = |outer, name| -> Result<Option<Json>> {
        let object = top
            .get(outer)
            .and_then(Json::as_object)
            .map(reject_repeated_keys)
            .transpose()?;
        Ok(object.and_then(|object| object.get(name)))
    };
    match (top.get("gate_outcomes"), inside("result", "gate_outcomes")?) {
        (Some(outcomes), None) => Ok((outcomes, top.get("gates"))),
        (None, Some(outcomes)) => Ok((outcomes, inside("contract", "gates")?)),
        (Some(_), Some(_)) => {
            Err(Error::input("it has both gate_outcomes and result.gate_outcomes").hint("keep one"))
        }
        (None, None) => Err(no_outcomes()),
    }
}

/// Fails if the object has a key twice, because JSON readers disagree on which value counts.
fn reject_repeated_keys(object: Object<'_>) -> Result<Object<'_>> {
    match object.repeated_key() {
        Some(key) => Err(
            Error::input(format!("the field {} stands twice", text::clip(key, 80)))
                .hint("keep one: JSON readers do not agree on which counts"),
        ),
        None => Ok(object),
    }
}

/// Fails if a deciding field is misspelled. If `notRun` were ignored as an unknown key, a gate that
/// never ran would count as passed.
fn reject_misspelled_fields(outcome: Object<'_>) -> Result<Object<'_>> {
    let is_missing = |field: &&str| outcome.get(field).is_none();
    match DECIDING_FIELDS
        .into_iter()
        .filter(is_missing)
        .find_map(|field| Some((field, outcome.near_miss(field)?)))
    {
        Some((field, typed)) => Err(Error::input(format!(
            "the field {} is misspelled",
            text::clip(typed, 80)
        ))
        .hint(format!("write it as {field}"))),
        None => Ok(outcome),
    }
}

fn bounded_list<'a>(list: Json<'a>, name: &str) -> Result<Vec<Json<'a>>> {
    match list.items(MAX_GATES) {
        Some((items, count)) if count <= MAX_GATES => Ok(items),
        Some((_, count)) => Err(Error::input(format!(
            "it has {count} gates, over the limit of 10,000 gates"
        ))
        .hint("report one gate per command, and attach single tests with --junit")),
        None => Err(
            Error::input(format!("{name} must be a list, not {}", list.quoted())).hint(SHAPES_HINT),
        ),
    }
}

fn read_plan(entries: Option<Json<'_>>) -> Result<Plan<'_>> {
    const MAX_ENTRIES_OF_AN_ID: usize = 100;
    let mut plan = Plan::new();
    let Some(entries) = entries.filter(|entries| entries.is_list()) else {
        return Ok(plan);
    };
    for entry in bounded_list(entries, "gates")?
        .into_iter()
        .filter_map(Json::as_object)
    {
        let Some(id) = entry.get("id").and_then(Json::as_text) else {
            continue;
        };
        let in_the_plan =
            |error: Error| error.at(format_args!("the plan of gate {}", text::clip(&id, 80)));
        let entries = plan.entry(text::trim(&id).to_owned()).or_default();
        entries.push(reject_repeated_keys(entry).map_err(in_the_plan)?);
        if entries.len() > MAX_ENTRIES_OF_AN_ID {
            return Err(in_the_plan(Error::input(format!(
                "the gate is listed more than {MAX_ENTRIES_OF_AN_ID} times, which is the limit"
            ))));
        }
    }
    Ok(plan)
}

fn read_id(outcome: &Object) -> Result<String> {
    for field in ["gate", "id"] {
        let Some(id) = text_field(outcome, field)? else {
            continue;
        };
        let problem = |problem| {
            Error::input(format!("the field {field} {problem}")).hint("give the gate a plain name")
        };
        return gate::checked_id(&id).map(str::to_owned).map_err(problem);
    }
    Err(Error::input("the field gate (or id) is missing or blank")
        .hint(r#"name each gate, as in {"gate": "test", "ok": true}"#))
}

fn read_outcome(
    id: &str,
    outcome: &Object,
    planned: &[Object],
    redactor: &Redactor,
) -> Result<GateRun> {
    let planned_text = |field| {
        planned
            .iter()
            .find_map(|entry| text_field(entry, field).ok().flatten())
    };
    let mut output = findings(outcome);
    let finding_count = output.len() as i64;
    let error = outcome
        .get("error")
        .filter(|error| error.source() != "false")
        .map(any_text);
    let error = error.filter(|error| !text::is_blank(error));
    let error_start = error
        .as_ref()
        .map(|error| text::clip(&redactor.uncounted().clean(error), MAX_ERROR_CHARS));
    output.extend(error);
    let kind = text_field(outcome, "kind")?.or_else(|| planned_text("kind"));
    let mut run = GateRun::new(Gate {
        not_run: flag(outcome, "not_run")?,
        unconfigured: flag(outcome, "unconfigured")?,
        skipped: flag(outcome, "skipped")?,
        timed_out: flag(outcome, "timed_out")?,
        on_fail: keyword(outcome, planned, "on_fail")?.unwrap_or(OnFail::Block),
        phase: keyword(outcome, planned, "phase")?.unwrap_or(Phase::Test),
        kind: kind.map_or(DEFAULT_KIND.to_owned(), |kind| redactor.clean(&kind)),
        command: planned_text("run").map(|command| redactor.clean(&command)),
        finding_count,
        error: error_start,
        ..Gate::new(id, flag(outcome, "ok")?)
    });
    run.set_output(redactor.clean_all(output));
    Ok(run)
}

/// Reads a field that must be a string. A blank string counts as missing.
fn text_field(object: &Object, field: &str) -> Result<Option<String>> {
    let Some(value) = object.get(field) else {
        return Ok(None);
    };
    let not_text = || {
        Error::input(format!(
            "the field {field} must be a string, not {}",
            value.quoted()
        ))
        .hint("put it in quotes")
    };
    Ok(Some(value.as_text().ok_or_else(not_text)?.into_owned())
        .filter(|text| !text::is_blank(text)))
}

/// Reads `true` or `false`, with or without quotes. A missing field is false.
fn flag(outcome: &Object, field: &str) -> Result<bool> {
    let Some(value) = outcome.get(field) else {
        return Ok(false);
    };
    let spelling = value.as_text().map_or(value.source().to_owned(), |text| {
        text.trim().to_ascii_lowercase()
    });
    spelling.parse().map_err(|_| {
        Error::input(format!("the field {field} must be true or false, not {}", value.quoted()))
            .hint("write true or false: a number could be an exit code or a truth value, which mean opposite things")
    })
}

/// Reads a keyword such as `on_fail` from the outcome, or else from the plan. If the plan lists the
/// gate more than once, the strictest value is used.
fn keyword<W: FromStr<Err = String> + Ord>(
    outcome: &Object,
    planned: &[Object],
    field: &str,
) -> Result<Option<W>> {
    let read = |object: &Object| {
        let Some(value) = object.get(field) else {
            return Ok(None);
        };
        value
            .as_text()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
            .parse()
            .map(Some)
            .map_err(|expected| {
                Error::input(format!(
                    "the field {field} {expected}, not {}",
                    value.quoted()
                ))
                .hint(format!("correct it, or leave {field} out for the default"))
            })
    };
    match read(outcome)? {
        Some(word) => Ok(Some(word)),
        None => Ok(planned
            .iter()
            .map(read)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .min()
            .flatten()),
    }
}

/// Returns the text of each of the outcome's findings, as `severity: message`.
fn findings(outcome: &Object) -> Vec<String> {
    let Some(findings) = outcome.get("findings") else {
        return Vec::new();
    };
    let items = match findings.items(usize::MAX) {
        Some((items, _)) => items,
        None => vec![findings],
    };
    items.into_iter().filter_map(finding_text).collect()
}

/// Reads one finding, which is a string or an object with a `message`. A blank one is dropped.
fn finding_text(finding: Json) -> Option<String> {
    let (message, severity) = match finding.as_object() {
        Some(object) => {
            let severity = text_field(&object, "severity").ok().flatten();
            (any_text(object.get("message")?), severity)
        }
        None => (finding.as_text()?.into_owned(), None),
    };
    if text::is_blank(&message) {
        return None;
    }
    Some(match severity {
        Some(severity) => format!("{severity}: {message}"),
        None => message,
    })
}

/// Returns a string's text, or the JSON of any other value. Output does not affect the decision, so
/// any type is accepted for it.
fn any_text(value: Json) -> String {
    value
        .as_text()
        .map_or_else(|| value.source().to_owned(), Into::into)
}
