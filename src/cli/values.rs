//! The parsers of the flags' values.

use clap::builder::RangedI64ValueParser;

use crate::model::audit::waivers::Waivers;
use crate::model::gates::gate;
use crate::model::hash::Sha256;
use crate::model::ledger::policy;
use crate::model::ledger::tick::MAX_NUMBER;
use crate::model::text;

const MAX_LABEL_BYTES: usize = 200;

pub fn counting_number() -> RangedI64ValueParser {
    clap::value_parser!(i64).range(1..=MAX_NUMBER)
}

pub fn max_iterations(typed: &str) -> Result<i64, String> {
    let number = typed.parse::<i64>().map_err(|cause| cause.to_string())?;
    if policy::MAX_ITERATIONS.contains(&number) {
        return Ok(number);
    }
    let advice = policy::advice_for_a_long_run(number)
        .map(|advice| format!("; {advice}"))
        .unwrap_or_default();
    Err(format!(
        "{number} is not in {:?}{advice}",
        policy::MAX_ITERATIONS
    ))
}

pub fn positive_number(typed: &str) -> Result<f64, &'static str> {
    match typed.trim().parse::<f64>() {
        Ok(number) if number.is_finite() && number > 0.0 => Ok(number),
        _ => Err("must be a number above 0"),
    }
}

pub fn seconds(typed: &str) -> Result<f64, &'static str> {
    positive_number(typed).map_err(|_| "must be a number above 0, in seconds")
}

pub fn label(typed: &str) -> Result<String, String> {
    if text::is_blank(typed) || typed.len() > MAX_LABEL_BYTES || typed.chars().any(char::is_control)
    {
        return Err(format!(
            "must be 1 to {MAX_LABEL_BYTES} bytes of text without control characters"
        ));
    }
    Ok(typed.to_owned())
}

pub fn waiver(typed: &str) -> Result<String, String> {
    let words = Waivers::words();
    if words.contains(&typed) {
        Ok(typed.to_owned())
    } else {
        Err(format!("must be one of {}", words.join(", ")))
    }
}

fn gate_id(id: &str) -> Result<String, String> {
    gate::checked_id(id)
        .map(str::to_owned)
        .map_err(|problem| format!("the gate's id {problem}"))
}

/// Parses `ID=VALUE`, where ID is a gate's.
pub fn named_value(typed: &str) -> Result<(String, String), String> {
    let (id, value) = typed
        .split_once('=')
        .ok_or("must start with the gate's id and =, as in test=…")?;
    Ok((gate_id(id)?, value.to_owned()))
}

pub fn gate_result(typed: &str) -> Result<(String, bool), String> {
    match typed
        .rsplit_once('=')
        .map(|(id, result)| (id, result.trim().to_ascii_lowercase()))
    {
        Some((id, result)) if result == "pass" || result == "fail" => {
            Ok((gate_id(id)?, result == "pass"))
        }
        _ => Err("must be ID=pass or ID=fail".to_owned()),
    }
}

pub fn shell_command(typed: &str) -> Result<String, &'static str> {
    if text::is_blank(typed) {
        Err("must be a shell command")
    } else {
        Ok(typed.to_owned())
    }
}

pub fn task_text(typed: &str) -> Result<String, &'static str> {
    if text::is_blank(typed) {
        Err("must say what the agent is to do")
    } else if std::path::Path::new(typed).is_file() {
        Err("it names a file; give a task file as --brief")
    } else {
        Ok(typed.to_owned())
    }
}

pub fn digest(typed: &str) -> Result<Sha256, &'static str> {
    Sha256::from_labelled(typed.trim()).ok_or("must be sha256: and 64 hex digits")
}
