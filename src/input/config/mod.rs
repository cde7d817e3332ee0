//! Reads `loop.json` and keel's `project.yaml`. Keys that loopdb does not know are ignored, because
//! they may belong to other tools.

mod audit_settings;
mod gate_specs;
mod misspellings;
mod setting_values;

use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::Value;

use self::setting_values::{one_or_many, quoted};
use super::decode::{self, CONFIG};
use super::json;
use super::redact::CustomRule;
use crate::model::audit::rules::AuditRules;
use crate::model::error::{Error, Result};
use crate::model::formats::remote::{RefPrefix, SyncSettings};
use crate::model::gates::gate::GateSpec;
use crate::model::ledger::policy::{self, Knobs};
use crate::model::ledger::retention::{Bounds, DEFAULT_RETENTION};
use crate::model::text;
use crate::model::warnings::Warn;

/// The settings of both files, combined.
#[derive(Default)]
pub struct Config {
    pub knobs: Knobs,
    pub bounds: Bounds,
    pub gates: Vec<GateSpec>,
    pub redaction: Vec<CustomRule>,
    /// The audit's settings. If they are present, every green is audited.
    pub audit: Option<AuditRules>,
    /// True if the config says `"audit": false`. `run` then audits only if a flag asks for it.
    pub turns_audit_off: bool,
}

/// One parsed config file.
pub struct Document {
    name: String,
    root: Value,
    warn: Warn,
}

/// Combines `loop.json` (`config`) with keel's `project.yaml` (`project`). The project file
/// supplies the knobs that the config lacks, and its redaction rules are added to the config's.
pub fn resolve(config: Option<&Document>, project: Option<&Document>) -> Result<Config> {
    let first_file_with = |pointer| {
        [config, project]
            .into_iter()
            .flatten()
            .find(|file| file.get(pointer).is_some())
    };
    if let Some(config) = config {
        misspellings::of_config(&config.root).for_each(|typo| config.warn_of(&typo));
    }
    if let Some(project) = project {
        misspellings::of_knobs(&project.root).for_each(|typo| project.warn_of(&typo));
    }
    let tdd = first_file_with("/knobs/implement_mode").is_some_and(Document::is_tdd);
    let loop_knobs = first_file_with("/knobs/loop").map(Document::loop_knobs);
    let mut resolved = Config {
        knobs: Knobs {
            tdd,
            ..loop_knobs.unwrap_or_default()
        },
        ..Config::default()
    };
    if let Some(config) = config {
        let in_the_file = |error: Error| error.at(&config.name);
        resolved.bounds = config.bounds();
        resolved.gates = gate_specs::read(&config.root).map_err(in_the_file)?;
        resolved.audit = audit_settings::read(&config.root).map_err(in_the_file)?;
        resolved.turns_audit_off = config.get("/audit") == Some(&Value::Bool(false));
        resolved.redaction = config.redaction_rules("/outputs/redact")?;
    }
    if let Some(project) = project {
        resolved
            .redaction
            .extend(project.redaction_rules("/policy_pack/capture_redaction/deny_patterns")?);
    }
    Ok(resolved)
}

impl Document {
    pub fn read_json(path: &Path, warn: &Warn) -> Result<Self> {
        Self::from_json(
            path.display().to_string(),
            &decode::read_typed_text(path, CONFIG)?,
            warn,
        )
    }

    pub fn read_yaml(path: &Path, warn: &Warn) -> Result<Self> {
        Self::from_yaml(
            path.display().to_string(),
            &decode::read_typed_text(path, CONFIG)?,
            warn,
        )
    }

    pub fn from_json(name: String, text: &str, warn: &Warn) -> Result<Self> {
        Self::new(name, parse_json(text), warn)
    }

    pub fn from_yaml(name: String, text: &str, warn: &Warn) -> Result<Self> {
        // These options read repeated keys and `.inf` as keel does. The parser's default limits
        // keep aliases from expanding without bound.
        let options = serde_saphyr::options! {
            duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
            non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
            with_snippet: false,
        };
        let root = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            Error::input(format!(
                "not valid YAML, or over a limit: {}",
                text::clip(&error.to_string(), 300)
            ))
            .hint("correct the file, or name another with --project")
        });
        Self::new(name, root, warn)
    }

    fn new(name: String, root: Result<Value>, warn: &Warn) -> Result<Self> {
        match root.map_err(|error| error.at(&name))? {
            root @ (Value::Object(_) | Value::Null) => Ok(Self {
                name,
                root,
                warn: warn.clone(),
            }),
            _ => Err(Error::input(format!(
                "{name}: line 1: the top level must be an object of settings"
            ))
            .hint(r#"for example {"knobs": {"loop": {"max_iterations": 3}}}"#)),
        }
    }

    fn get(&self, pointer: &str) -> Option<&Value> {
        self.root.pointer(pointer).filter(|value| !value.is_null())
    }

    /// Warns about the value at `pointer`, quoting it:
    /// `knobs.loop is 3, not an object; ignoring it`.
    fn warn_of_value(&self, pointer: &str, problem: &str) {
        let value = self.get(pointer).map(quoted).unwrap_or_default();
        self.warn_of(&format!("{} is {value}, {problem}", dotted(pointer)));
    }

    fn warn_of(&self, problem: &str) {
        (self.warn)(&format!("{}: {problem}", self.name));
    }

    /// Reads an integer in `range`. Any other value gets a warning that `default` is used instead,
    /// and `advise` can add advice to that warning.
    fn integer(
        &self,
        pointer: &str,
        range: RangeInclusive<i64>,
        default: i64,
        advise: fn(i64) -> Option<String>,
    ) -> Option<i64> {
        let typed = self.get(pointer)?.as_i64();
        let number = typed.filter(|number| range.contains(number));
        if number.is_none() {
            let upper = if *range.end() == i64::MAX {
                "up".to_owned()
            } else {
                format!("to {}", range.end())
            };
            let advice = typed
                .and_then(advise)
                .map(|advice| format!("; {advice}"))
                .unwrap_or_default();
            self.warn_of_value(
                pointer,
                &format!(
                    "not an integer from {} {upper}; using {default}{advice}",
                    range.start()
                ),
            );
        }
        number
    }

    fn is_tdd(&self) -> bool {
        let mode = self
            .get("/knobs/implement_mode")
            .and_then(Value::as_str)
            .map(|mode| mode.trim().to_lowercase());
        if !matches!(mode.as_deref(), Some("tdd" | "default")) {
            self.warn_of_value("/knobs/implement_mode", "not tdd or default; using default");
        }
        mode.as_deref() == Some("tdd")
    }

    fn loop_knobs(&self) -> Knobs {
        if !self.get("/knobs/loop").is_some_and(Value::is_object) {
            self.warn_of_value("/knobs/loop", "not an object; ignoring it");
            return Knobs::default();
        }
        let enabled = self.get("/knobs/loop/enabled");
        if enabled.is_some_and(|enabled| !enabled.is_boolean()) {
            self.warn_of_value("/knobs/loop/enabled", "not true or false; using true");
        }
        let (budget, cap) = (
            policy::DEFAULT_MAX_ITERATIONS,
            policy::DEFAULT_GATE_OUTPUT_MAX_BYTES,
        );
        Knobs {
            enabled: enabled != Some(&Value::Bool(false)),
            max_iterations: self.integer(
                "/knobs/loop/max_iterations",
                policy::MAX_ITERATIONS,
                budget,
                policy::advice_for_a_long_run,
            ),
            gate_output_max_bytes: self.integer(
                "/knobs/loop/gate_output_max_bytes",
                policy::GATE_OUTPUT_MAX_BYTES,
                cap,
                |_| None,
            ),
            tdd: false,
        }
    }

    /// Reads the limits on how much evidence is kept.
    pub fn bounds(&self) -> Bounds {
        if self
            .get("/outputs")
            .is_some_and(|outputs| !outputs.is_object())
        {
            self.warn_of_value("/outputs", "not an object; ignoring it");
        }
        Bounds {
            retention: self.bound("/outputs/retention", Some(DEFAULT_RETENTION)),
            max_bytes: self.bound("/outputs/max_bytes", None),
            max_age_days: self.bound("/outputs/max_age_days", None),
        }
    }

    fn bound(&self, pointer: &str, default: Option<i64>) -> Option<i64> {
        let value = self.get(pointer)?;
        // A whole number that does not fit in an `i64` means "very many". It must not fall back to
        // the default, which would prune more than the user wants.
        let huge = value
            .as_f64()
            .filter(|number| number.abs() >= i64::MAX as f64)
            .map(|number| number as i64);
        match value.as_i64().or(huge) {
            Some(number) if number >= 0 => Some(number),
            Some(_) => {
                self.warn_of_value(pointer, "which is negative; using 0, which is unlimited");
                Some(0)
            }
            None => {
                let used = default.map_or("the default".to_owned(), |number| number.to_string());
                self.warn_of_value(pointer, &format!("not an integer; using {used}"));
                default
            }
        }
    }

    /// Reads the `sync` object. A wrong setting is an error, because falling back to the default
    /// could push to the wrong place.
    pub fn sync_settings(&self) -> Result<SyncSettings> {
        misspellings::of_sync(&self.root).for_each(|typo| self.warn_of(&typo));
        let wrong = |pointer, wanted| {
            Error::input(format!(
                "{}: {} must be {wanted}",
                self.name,
                dotted(pointer)
            ))
            .hint(r#"for example {"sync": {"remote": "origin", "prefix": "refs/heads/loopdb"}}"#)
        };
        if self.get("/sync").is_some_and(|sync| !sync.is_object()) {
            return Err(wrong("/sync", "an object"));
        }
        let name = |value: &Value| {
            value
                .as_str()
                .map(str::to_owned)
                .ok_or_else(|| wrong("/sync/remote", "a name"))
        };
        let prefix = |value: &Value| {
            let wanted = "a ref under refs/, but not refs/heads itself or under refs/tags, of letters, digits and - _ . /";
            value
                .as_str()
                .and_then(RefPrefix::parse)
                .ok_or_else(|| wrong("/sync/prefix", wanted))
        };
        Ok(SyncSettings {
            remote: self.get("/sync/remote").map(name).transpose()?,
            prefix: self
                .get("/sync/prefix")
                .map(prefix)
                .transpose()?
                .unwrap_or_default(),
        })
    }

    /// Compiles the redaction rules at `pointer`. An invalid rule is an error, because going on
    /// without it could store secrets.
    fn redaction_rules(&self, pointer: &str) -> Result<Vec<CustomRule>> {
        let read = |(index, rule): (usize, &Value)| {
            let id = rule["id"].as_str();
            let pattern = rule
                .as_str()
                .or(rule["pattern"].as_str())
                .ok_or("it has no pattern".to_owned());
            let compile = |pattern| {
                CustomRule::new(
                    id.unwrap_or("custom"),
                    pattern,
                    rule["replacement"].as_str(),
                )
            };
            pattern.and_then(compile).map_err(|problem| {
                let name = id.map_or(format!("number {}", index + 1), str::to_owned);
                Error::input(format!(
                    "{}: {}: rule {name} does not compile: {problem}",
                    self.name,
                    dotted(pointer)
                ))
                .hint("correct the regular expression; nothing is stored without it")
            })
        };
        one_or_many(self.get(pointer))
            .iter()
            .enumerate()
            .map(read)
            .collect()
    }
}

fn parse_json(text: &str) -> Result<Value> {
    if text::is_blank(text) {
        return Err(Error::input("the file is empty").hint("write {} in it, or remove it"));
    }
    let root = serde_json::from_str(text)
        .map_err(|error| json::not_json(error).hint(json::SYNTAX_HINT))?;
    audit_settings::reject_repeated_keys(text)?;
    Ok(root)
}

/// Turns the JSON pointer `/knobs/loop` into `knobs.loop`, which is how messages name a key.
fn dotted(pointer: &str) -> String {
    pointer[1..].replace('/', ".")
}
