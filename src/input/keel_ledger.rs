//! Parses one line of keel's `run-ledger.jsonl`, as any version of keel writes it.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::json::{self, end_of_string};
use super::redact::Redactor;
use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::ledger::issue;
use crate::model::ledger::keel::{KeelRun, LoopEntry};
use crate::model::ledger::policy::{self, Policy};
use crate::model::text;

const SCHEMA: &str = "keel.run-ledger.v1";

pub enum Line<'a> {
    /// A `ship_run` record, and the text to store for it. That text has its keys sorted and its
    /// secrets redacted.
    Run(Box<KeelRun>, Cow<'a, str>),
    /// A record of another type, which is not imported. This holds the name of its type.
    OtherType(String),
}

#[derive(Deserialize)]
struct RecordType {
    record_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "a keel ledger record")]
struct KeelRecord {
    schema_version: Option<String>,
    record_type: Option<String>,
    run_id: Option<String>,
    issue: Option<Numbered>,
    pull_request: Option<Numbered>,
    actors: Option<Actors>,
    run_context: Option<KeelRunContext>,
    loopdb: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a number")]
struct Numbered {
    #[serde(default)]
    number: Value,
}

#[derive(Deserialize)]
#[serde(expecting = "an object of actors")]
struct Actors {
    implementer: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "a run_context object")]
struct KeelRunContext {
    implement_mode: Option<String>,
    implement_loop: Option<Loop>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an implement_loop object")]
struct Loop {
    enabled: Option<bool>,
    max_iterations: Option<i64>,
    source: Option<String>,
    wraps: Option<String>,
    iterations: Option<Vec<LoopEntry>>,
}

/// Parses a line. If it is refused because of Python's lone surrogates, those are replaced and it
/// is parsed again.
pub fn parse<'a>(line: &'a str, redactor: &Redactor) -> Result<Line<'a>> {
    let error = match parse_strictly(line, redactor) {
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };
    let mended = json::mend_surrogates(line).ok_or(error)?;
    Ok(match parse_strictly(&mended, redactor)? {
        Line::Run(run, record) => Line::Run(run, record.into_owned().into()),
        Line::OtherType(kind) => Line::OtherType(kind),
    })
}

fn parse_strictly<'a>(line: &'a str, redactor: &Redactor) -> Result<Line<'a>> {
    if line.starts_with('[') || line == "{" {
        return Err(Error::input("it is not one whole record").hint(
            "a ledger has one record a line: `jq -c .` undoes pretty-printing, and `jq -c '.[]'` unpacks a list",
        ));
    }
    if !line.starts_with('{') {
        return Err(Error::input("it is not a JSON object"));
    }
    let parsed = serde_json::from_str::<KeelRecord>(line);
    let record_type = match &parsed {
        Ok(record) => record.record_type.clone(),
        // A record of another type may have another layout, so only its type is read.
        Err(_) => {
            serde_json::from_str::<RecordType>(line)
                .map_err(json::line_error)?
                .record_type
        }
    };
    match record_type {
        Some(kind) if kind == "ship_run" => {}
        Some(kind) => return Ok(Line::OtherType(text::clip(&kind, 60))),
        None => {
            return Err(Error::input("it has no record_type, so it is not a keel ledger record")
                .hint("if this is an archive from `loopdb dump`, its first line is missing or damaged"));
        }
    }
    let mut record = parsed.map_err(json::line_error)?;
    if let Some(other) = record
        .schema_version
        .as_deref()
        .filter(|&version| version != SCHEMA)
    {
        return Err(Error::input(format!(
            "its schema_version is {}, not {SCHEMA}",
            text::clip(other, 60)
        )));
    }
    let mut stored = if record.loopdb.is_none() && is_canonical(line) {
        line.into()
    } else {
        canonical(line)?
    };
    let identity = Sha256::of(stored.as_bytes());
    let mut record_sha256 = identity;
    if redactor.may_match_json(&stored) {
        let mut value: Value = serde_json::from_str(&stored).map_err(json::line_error)?;
        redactor.redact_json(&mut value);
        stored = value.to_string().into();
        record_sha256 = Sha256::of(stored.as_bytes());
        record = KeelRecord::deserialize(value).map_err(json::line_error)?;
    }
    Ok(Line::Run(
        Box::new(record.into_run(identity, record_sha256)?),
        stored,
    ))
}

/// Rewrites a record with sorted keys and no spaces, and without the `loopdb` key that `export`
/// adds. The same record therefore always has the same hash.
fn canonical(line: &str) -> Result<Cow<'_, str>> {
    let mut value: Value = serde_json::from_str(line).map_err(json::line_error)?;
    if let Some(members) = value.as_object_mut() {
        members.remove("loopdb");
    }
    value.sort_all_objects();
    Ok(value.to_string().into())
}

/// True if [`canonical`] would certainly return this valid JSON unchanged. That holds for most of
/// keel's lines, and saves parsing them into a tree.
fn is_canonical(line: &str) -> bool {
    const MAX_DEPTH: usize = 64;
    const MAX_EXACT_DIGITS: usize = 18;
    let bytes = line.as_bytes();
    if line.contains("\\u") || line.contains("\\/") {
        return false;
    }
    let mut last_keys: Vec<Option<&[u8]>> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => {
                at = end_of_string(bytes, start);
                if bytes.get(at) == Some(&b':') {
                    let key = &bytes[start + 1..at - 1];
                    match last_keys.last_mut() {
                        Some(last) if *last < Some(key) && !key.contains(&b'\\') => {
                            *last = Some(key)
                        }
                        _ => return false,
                    }
                }
            }
            b'{' | b'[' if last_keys.len() < MAX_DEPTH => last_keys.push(None),
            b'}' | b']' => {
                last_keys.pop();
            }
            b'0'..=b'9' => {
                at += bytes[at..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
                if at - start > MAX_EXACT_DIGITS || bytes.get(at) == Some(&b'e') {
                    return false;
                }
            }
            b',' | b':' | b'a'..=b'z' => {}
            _ => return false,
        }
    }
    true
}

impl Numbered {
    fn read(numbered: Option<Self>, name: &str) -> Result<Option<i64>> {
        let Some(number) = numbered
            .map(|numbered| numbered.number)
            .filter(|number| !number.is_null())
        else {
            return Ok(None);
        };
        let read = number
            .as_i64()
            .filter(|&number| number >= 0)
            .or_else(|| issue::number(number.as_str()?));
        read.map(Some)
            .ok_or_else(|| Error::input(format!("{name}.number is not a whole number")))
    }
}

impl KeelRecord {
    fn into_run(self, identity: Sha256, record_sha256: Sha256) -> Result<KeelRun> {
        let pull_request = Numbered::read(self.pull_request, "pull_request")?;
        let issue = match (Numbered::read(self.issue, "issue")?, pull_request) {
            (Some(issue), _) => issue.to_string(),
            (None, Some(pull_request)) => format!("pr-{pull_request}"),
            (None, None) => "unassigned".to_owned(),
        };
        let (mode, block) = self
            .run_context
            .map_or((None, None), |run| (run.implement_mode, run.implement_loop));
        let block = block.unwrap_or_default();
        let mut iterations = block.iterations.unwrap_or_default();
        iterations.sort_by_key(|entry| entry.iteration);
        let is_ascending = iterations.is_sorted_by(|a, b| a.iteration < b.iteration);
        if !is_ascending || iterations.first().is_some_and(|entry| entry.iteration < 1) {
            return Err(Error::input(
                "implement_loop.iterations has a number that is repeated or below 1",
            ));
        }
        let budget = block.max_iterations.filter(|&budget| budget >= 1);
        let wraps = if mode.as_deref() == Some("tdd") {
            policy::WRAPS_TDD
        } else {
            policy::WRAPS_DEFAULT
        };
        Ok(KeelRun {
            identity,
            record_sha256,
            issue,
            run_id: self.run_id.filter(|label| !text::is_blank(label)),
            policy: Policy {
                enabled: block.enabled == Some(true) && budget.is_some(),
                max_iterations: budget.unwrap_or(policy::DEFAULT_MAX_ITERATIONS),
                gate_output_max_bytes: policy::DEFAULT_GATE_OUTPUT_MAX_BYTES,
                source: block
                    .source
                    .unwrap_or_else(|| policy::SOURCE_OFF.to_owned()),
                wraps: block.wraps.unwrap_or_else(|| wraps.to_owned()),
            },
            implementer: self.actors.and_then(|actors| actors.implementer),
            pull_request,
            iterations,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_check_never_passes_what_the_slow_path_would_change() {
        for line in [
            r#"{"a":[1,true,{"b":null,"c":"x\n\"é"}],"b":0}"#,
            r#"{"b":1,"a":2}"#,
            r#"{"a":1,"a":2}"#,
            r#"{"a": 1}"#,
            r#"{"a":1e2}"#,
            r#"{"a":1.50}"#,
            r#"{"a":-0}"#,
            r#"{"a":"\u00e9\/"}"#,
            r#"{"a":123456789012345678901234567890}"#,
        ] {
            assert_eq!(
                is_canonical(line),
                canonical(line).unwrap() == line,
                "{line}"
            );
        }
    }
}
