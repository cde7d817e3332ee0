//! Looking for a secret in a line of the ledger.

use serde_json::Value;

use crate::input::redact::Redactor;

/// The JSON members whose values loopdb or git generates: ids, hashes, times and fixed words. They
/// are not redacted when a tick is recorded, so a rule such as `[0-9a-f]{40}` must not withhold
/// them. Every other member is searched.
const GENERATED_MEMBERS: &str = "anchor base change commit config_gates digest failure finding_id fingerprint \
    fingerprints gate_plan hidden issue_change knobs last_run level log_fingerprint mark moved_from on_fail origin \
    parents phase previous_digest previous_uid run_change schema_version sha256 start status tree uid verdict";
/// Members that hold an issue's key or a run's label.
const NAME_MEMBERS: [&str; 4] = ["key", "issue", "run_id", "inherited_from"];

fn is_generated(member: &str) -> bool {
    member.ends_with("_sha256")
        || member.ends_with("_at")
        || GENERATED_MEMBERS.split(' ').any(|name| name == member)
}

/// Whether `redactor` would change `value`. That is a whole line of an archive, or the value of its
/// member called `member`.
pub fn holds_a_secret(redactor: &Redactor, member: &str, value: &Value) -> bool {
    match value {
        Value::Object(members) => members
            .iter()
            .any(|(name, value)| holds_a_secret(redactor, name, value)),
        Value::Array(items) => items
            .iter()
            .any(|item| holds_a_secret(redactor, member, item)),
        Value::String(_) if is_generated(member) => false,
        Value::String(name) if NAME_MEMBERS.contains(&member) => redactor.would_change_name(name),
        Value::String(text) => match (member, embedded_json(member, text)) {
            ("keel_record", Some(record)) => redactor.would_change_json(&record),
            (_, Some(document)) => holds_a_secret(redactor, member, &document),
            // A signal may end by naming an earlier run, whose label is screened with that run.
            ("detail", None) => {
                let own_words = text.rsplit_once(" (against run ").map(|(words, _)| words);
                redactor.would_change(own_words.unwrap_or(text))
            }
            (_, None) => redactor.would_change(text),
        },
        _ => false,
    }
}

/// A start, an audit's checks and a keel record are JSON inside a string, where escapes could hide a secret.
fn embedded_json(member: &str, text: &str) -> Option<Value> {
    if !["checks", "document", "keel_record"].contains(&member) {
        return None;
    }
    serde_json::from_str(text).ok().filter(Value::is_object)
}
