//! Reads the object `audit` of `loop.json`.
//!
//! Elsewhere in the config, a wrong setting mostly gets a warning and its default. Here it is
//! always an error, because going on without the setting could call a bad green sound.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::setting_values::{keyword, member, one_or_many, quoted};
use crate::model::audit::rules::{AuditRules, PathGlobs, Recheck};
use crate::model::error::{Error, Result};
use crate::model::findings::verdict::ReasonKind;
use crate::model::text;

const KEYS: [&str; 7] = [
    "tests",
    "protect",
    "recheck",
    "probes",
    "reviewer",
    "allow",
    "hook_seconds",
];
const EXAMPLE: &str =
    r#"for example {"audit": {"tests": ["checks/**"], "protect": [".github"], "recheck": "auto"}}"#;

/// Returns the audit's rules, given the config's top-level object. Returns `None` if the config
/// does not ask for an audit.
pub fn read(config: &Value) -> Result<Option<AuditRules>> {
    reject_misplaced_keys(config)?;
    let audit = &config["audit"];
    let settings = match audit {
        Value::Null | Value::Bool(false) => return Ok(None),
        Value::Bool(true) => return Ok(Some(AuditRules::default())),
        Value::Object(settings) => settings,
        _ => return Err(Error::input("audit must be an object, true or false").hint(EXAMPLE)),
    };
    if let Some(unknown) = settings.keys().find(|key| !KEYS.contains(&key.as_str())) {
        let problem = format!("is not a setting; the settings are {}", KEYS.join(", "));
        return Err(wrong(&text::clip(unknown, 80), &problem));
    }
    let allowed = one_or_many(member(audit, "allow"));
    Ok(Some(AuditRules {
        recheck: keyword(member(audit, "recheck"), Recheck::Auto)
            .map_err(|problem| wrong("recheck", &problem))?,
        probes: whole_number(audit, "probes")?,
        reviewer: member(audit, "reviewer").map(reviewer).transpose()?,
        allow: allowed.iter().map(allowed_kind).collect::<Result<_>>()?,
        hook_seconds: whole_number(audit, "hook_seconds")?,
        tests: globs(audit, "tests")?,
        protect: globs(audit, "protect")?,
    }))
}

/// Fails if `audit`, or a key inside it, occurs twice in the config's text. Only the last would
/// count, so a careless merge could silently drop a list of protected files.
pub fn reject_repeated_keys(config: &str) -> Result<()> {
    let parsed = jsonc_parser::parse_to_ast(config, &Default::default(), &Default::default()).ok();
    let Some(root) = parsed
        .as_ref()
        .and_then(|parsed| parsed.value.as_ref()?.as_object())
    else {
        return Ok(());
    };
    let mut keys = Vec::new();
    for audit in root
        .properties
        .iter()
        .filter(|property| property.name.as_str() == "audit")
    {
        keys.push(audit.name.as_str());
        if let Some(settings) = audit.value.as_object() {
            keys.extend(
                settings
                    .properties
                    .iter()
                    .map(|setting| setting.name.as_str()),
            );
        }
    }
    let mut seen = HashSet::new();
    match keys.into_iter().find(|key| !seen.insert(*key)) {
        Some(key) => Err(
            Error::input(format!("the key {} is given twice", text::clip(key, 80)))
                .hint("join the two, since only the last would count"),
        ),
        None => Ok(()),
    }
}

/// Fails on a top-level key such as `protect` or `audit.tests`, which would otherwise be ignored.
fn reject_misplaced_keys(config: &Value) -> Result<()> {
    let mut keys = config.as_object().into_iter().flat_map(Map::keys);
    match keys.find(|key| *key == "protect" || key.starts_with("audit.")) {
        Some(key) => {
            let message = format!("{} belongs inside the object audit", text::clip(key, 80));
            Err(Error::input(message).hint(EXAMPLE))
        }
        None => Ok(()),
    }
}

fn globs(audit: &Value, key: &str) -> Result<Vec<String>> {
    let mut globs = Vec::new();
    for value in one_or_many(member(audit, key)) {
        let glob = value.as_str().unwrap_or_default().trim();
        if glob.is_empty() {
            return Err(wrong(key, "must be a list of globs"));
        }
        if let Err(cause) = PathGlobs::check(glob) {
            let problem = format!("has the glob {}: {cause}", text::clip(glob, 80));
            return Err(wrong(key, &problem));
        }
        globs.push(glob.to_owned());
    }
    Ok(globs)
}

fn whole_number(audit: &Value, key: &str) -> Result<Option<u32>> {
    let Some(value) = member(audit, key) else {
        return Ok(None);
    };
    match value.as_u64().and_then(|number| number.try_into().ok()) {
        Some(number) => Ok(Some(number)),
        None => {
            let problem = format!("must be a whole number, 0 or more, not {}", quoted(value));
            Err(wrong(key, &problem))
        }
    }
}

fn reviewer(value: &Value) -> Result<String> {
    match value.as_str().map(str::trim) {
        Some(command) if !command.is_empty() => Ok(command.to_owned()),
        _ => Err(wrong(
            "reviewer",
            "must be claude, codex, gemini or a command",
        )),
    }
}

/// Reads one entry of `allow`, which names a kind of reason.
fn allowed_kind(value: &Value) -> Result<String> {
    let kind = value.as_str().unwrap_or_default();
    if kind
        .parse()
        .is_ok_and(ReasonKind::can_be_allowed_in_the_config)
    {
        return Ok(kind.to_owned());
    }
    let problem = if ReasonKind::WORDS.contains(&kind) {
        format!(
            "has {kind}, which says that a green was not checked, so it cannot be allowed for all \
             work"
        )
    } else {
        let (value, kinds) = (quoted(value), ReasonKind::WORDS.join(", "));
        format!("has {value}, which is no kind of reason; the kinds are {kinds}")
    };
    Err(wrong("allow", &problem))
}

fn wrong(key: &str, problem: &str) -> Error {
    Error::input(format!("audit.{key} {problem}")).hint(EXAMPLE)
}
