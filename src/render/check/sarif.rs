//! The check as SARIF 2.1.0, the format in which code scanning services take the results of a tool.

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::outcome::{CheckOutcome, CheckRemark, RemarkSubject};
use crate::model::findings::verdict::Verdict;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The name under which a result has its finding's id.
const FINGERPRINT: &str = "loopdb/v1";
/// GitHub shows no result without a location, so one that names no line is put on the file that holds the gates.
const PLACE_OF_THE_GATES: (&str, usize) = ("loop.json", 1);
/// What may not stand as it is in a relative URI.
const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn log(outcome: &CheckOutcome) -> Value {
    let remarks = outcome.remarks();
    let kinds: IndexSet<&str> = remarks.iter().map(|remark| remark.kind.as_str()).collect();
    let rules: Vec<Value> = kinds.iter().map(|kind| rule(kind)).collect();
    let results: Vec<Value> = remarks.iter().map(result).collect();
    let driver = json!({"name": "loopdb", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "results": results,
            "properties": {
                "verdict": outcome.word(),
                "passed": outcome.has_passed(),
                "commit": outcome.answer.tick.facts.commit,
            },
        }],
    })
}

fn rule(kind: &str) -> Value {
    let explanation = format!("loopdb's docs/reference/reasons.md explains {kind}.");
    json!({
        "id": kind,
        "shortDescription": {"text": kind.replace('-', " ")},
        "fullDescription": {"text": explanation},
        "help": {"text": explanation},
    })
}

fn result(remark: &CheckRemark) -> Value {
    let (path, line) = remark.path_and_line().unwrap_or(PLACE_OF_THE_GATES);
    let mut lines = vec![remark.detail.clone()];
    lines.extend(remark.diff_lines());
    let mut result = json!({
        "ruleId": remark.kind,
        "level": level(remark),
        "message": {"text": as_plain_message(&lines.join("\n"))},
        "locations": [{"physicalLocation": {
            "artifactLocation": {
                "uri": utf8_percent_encode(path, ESCAPED_IN_A_PATH).to_string(),
                "uriBaseId": "%SRCROOT%",
            },
            "region": {"startLine": line},
        }}],
    });
    if let Some(open) = remark.reason() {
        result["fingerprints"] = json!({FINGERPRINT: open.id});
        result["partialFingerprints"] = json!({FINGERPRINT: open.id});
    }
    // The format wants this list on every result or on none.
    let suppression = remark
        .settlement()
        .map(|why| json!({"kind": "external", "status": "accepted", "justification": why}));
    result["suppressions"] = suppression.into_iter().collect();
    result
}

/// The level follows the verdict, so it does not change with `--fail-on`.
fn level(remark: &CheckRemark) -> &'static str {
    match remark.about {
        RemarkSubject::Reason(open) if open.reason.verdict < Verdict::Suspect => "warning",
        RemarkSubject::IncompleteAudit => "warning",
        RemarkSubject::Reason(_) | RemarkSubject::RedGate(_) => "error",
    }
}

/// In a message, `[text](target)` is a link and `{0}` a placeholder, unless they are escaped.
fn as_plain_message(text: &str) -> String {
    let without_links = text.replace("](", "] (");
    without_links.replace('{', "{{").replace('}', "}}")
}
