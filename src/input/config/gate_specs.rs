//! Reads the list `gates` of `loop.json`.

use serde_json::Value;

use super::setting_values::{keyword, member, one_or_many, quoted};
use crate::model::error::{Error, Result};
use crate::model::gates::gate::{self, GateSpec, MAX_GATES, OnFail, Phase};
use crate::model::text;

const EXAMPLE: &str = r#"gates is a list such as [{"id": "test", "run": "cargo test"}]"#;

/// Returns the gates of a config, given its top-level object.
pub fn read(config: &Value) -> Result<Vec<GateSpec>> {
    let gates = match member(config, "gates") {
        None => return Ok(Vec::new()),
        Some(Value::Array(gates)) => gates,
        Some(_) => return Err(Error::input("gates must be a list").hint(EXAMPLE)),
    };
    if gates.len() > MAX_GATES {
        return Err(Error::input("it is over the limit of 10,000 gates")
            .hint("list one gate per command, not one per test"));
    }
    let mut specs = Vec::new();
    for (number, gate) in (1..).zip(gates) {
        let name = match gate["id"].as_str() {
            Some(id) => format!("gate {}", text::clip(id, 80)),
            None => format!("gate number {number}"),
        };
        specs.push(read_gate(gate).map_err(|error| error.at(name).hint(EXAMPLE))?);
    }
    Ok(specs)
}

fn read_gate(gate: &Value) -> Result<GateSpec> {
    if !gate.is_object() {
        return Err(Error::input("it must be an object"));
    }
    let field = |name| member(gate, name);
    let id = field("id")
        .and_then(Value::as_str)
        .ok_or_else(|| wrong("id", "must be a string"))?;
    let run = field("run")
        .map_or(Some(""), Value::as_str)
        .ok_or_else(|| wrong("run", "must be a string"))?;
    Ok(GateSpec {
        id: gate::checked_id(id)
            .map_err(|problem| wrong("id", problem))?
            .to_owned(),
        run: run.to_owned(),
        on_fail: keyword(field("on_fail"), OnFail::Block)
            .map_err(|problem| wrong("on_fail", &problem))?,
        phase: keyword(field("phase"), Phase::Test).map_err(|problem| wrong("phase", &problem))?,
        timeout: field("timeout").map(timeout_seconds).transpose()?,
        junit: one_or_many(field("junit"))
            .iter()
            .map(junit_glob)
            .collect::<Result<_>>()?,
    })
}

/// Reads a timeout, which may be a number or a string that holds one.
fn timeout_seconds(value: &Value) -> Result<f64> {
    let seconds = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok());
    seconds.filter(|&seconds| seconds > 0.0).ok_or_else(|| {
        let problem = format!("must be a number of seconds above 0, not {}", quoted(value));
        wrong("timeout", &problem)
    })
}

fn junit_glob(value: &Value) -> Result<String> {
    match value.as_str() {
        Some(glob) => Ok(glob.to_owned()),
        None => Err(wrong(
            "junit",
            &format!("must be a glob, not {}", quoted(value)),
        )),
    }
}

fn wrong(field: &str, problem: &str) -> Error {
    Error::input(format!("the field {field} {problem}"))
}
