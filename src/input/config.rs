//! Reads `loop.json` and keel's `project.yaml`. Keys that loopdb does not know are ignored, because
//! they may belong to other tools.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use serde_json::{Map, Value};

use super::decode::{self, CONFIG};
use super::redact::CustomRule;
use super::{json, misspellings};
use crate::model::audit::rules::{AuditRules, PathGlobs, Recheck};
use crate::model::audit::verdict::ReasonKind;
use crate::model::error::{Error, Result};
use crate::model::formats::remote::{RefPrefix, SyncSettings};
use crate::model::gates::gate::{self, GateSpec, MAX_GATES, OnFail, Phase};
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
    let holder = |pointer| {
        [config, project]
            .into_iter()
            .flatten()
            .find(|file| file.get(pointer).is_some())
    };
    if let Some(config) = config {
        misspellings::of_config(&config.root).for_each(|typo| config.tell(&typo));
    }
    if let Some(project) = project {
        misspellings::of_knobs(&project.root).for_each(|typo| project.tell(&typo));
    }
    let mut resolved = Config {
        knobs: Knobs {
            tdd: holder("/knobs/implement_mode").is_some_and(Document::is_tdd),
            ..holder("/knobs/loop")
                .map(Document::loop_knobs)
                .unwrap_or_default()
        },
        ..Config::default()
    };
    if let Some(config) = config {
        resolved.bounds = config.bounds();
        resolved.gates = config.gates().map_err(|error| error.at(&config.name))?;
        resolved.audit = config
            .audit_rules()
            .map_err(|error| error.at(&config.name))?;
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
        let hint = if text::is_blank(text) {
            "the file is empty: write {} in it, or remove it"
        } else {
            "JSON needs double quotes, and allows no comments or trailing commas"
        };
        let root = serde_json::from_str(text).map_err(|error| json::not_json(error).hint(hint));
        Self::new(
            name,
            root.and_then(|root| check_audit_has_no_key_twice(text).map(|()| root)),
            warn,
        )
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
    fn complain(&self, pointer: &str, problem: &str) {
        let value = text::clip(
            &self.get(pointer).map(Value::to_string).unwrap_or_default(),
            40,
        );
        self.tell(&format!("{} is {value}, {problem}", dotted(pointer)));
    }

    fn tell(&self, problem: &str) {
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
            self.complain(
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
            self.complain("/knobs/implement_mode", "not tdd or default; using default");
        }
        mode.as_deref() == Some("tdd")
    }

    fn loop_knobs(&self) -> Knobs {
        if !self.get("/knobs/loop").is_some_and(Value::is_object) {
            self.complain("/knobs/loop", "not an object; ignoring it");
            return Knobs::default();
        }
        let enabled = self.get("/knobs/loop/enabled");
        if enabled.is_some_and(|enabled| !enabled.is_boolean()) {
            self.complain("/knobs/loop/enabled", "not true or false; using true");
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
            self.complain("/outputs", "not an object; ignoring it");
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
                self.complain(pointer, "which is negative; using 0, which is unlimited");
                Some(0)
            }
            None => {
                let used = default.map_or("the default".to_owned(), |number| number.to_string());
                self.complain(pointer, &format!("not an integer; using {used}"));
                default
            }
        }
    }

    /// Reads the `sync` object. A wrong setting is an error, because falling back to the default
    /// could push to the wrong place.
    pub fn sync_settings(&self) -> Result<SyncSettings> {
        misspellings::of_sync(&self.root).for_each(|typo| self.tell(&typo));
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

    fn gates(&self) -> Result<Vec<GateSpec>> {
        let hint = r#"gates is a list such as [{"id": "test", "run": "cargo test"}]"#;
        let Some(gates) = self.get("/gates") else {
            return Ok(Vec::new());
        };
        let gates = gates
            .as_array()
            .ok_or_else(|| Error::input("gates must be a list").hint(hint))?;
        if gates.len() > MAX_GATES {
            return Err(Error::input("it is over the limit of 10,000 gates")
                .hint("list one gate per command, not one per test"));
        }
        let read = |(place, gate): (usize, &Value)| {
            let name = gate["id"]
                .as_str()
                .map_or(format!("number {}", place + 1), |id| text::clip(id, 80));
            let fields = gate
                .as_object()
                .ok_or_else(|| Error::input("it must be an object"));
            fields
                .and_then(read_gate)
                .map_err(|error| error.at(format_args!("gate {name}")).hint(hint))
        };
        gates.iter().enumerate().map(read).collect()
    }

    /// A rule that cannot be used is an error, since going on without it could call a bad green
    /// sound.
    fn audit_rules(&self) -> Result<Option<AuditRules>> {
        const KEYS: [&str; 7] = [
            "tests",
            "protect",
            "recheck",
            "probes",
            "reviewer",
            "allow",
            "hook_seconds",
        ];
        const EXAMPLE: &str = r#"for example {"audit": {"tests": ["checks/**"], "protect": [".github"], "recheck": "auto"}}"#;
        let mut top_level = self.root.as_object().into_iter().flat_map(Map::keys);
        if let Some(stray) = top_level.find(|key| *key == "protect" || key.starts_with("audit.")) {
            return Err(Error::input(format!(
                "{} belongs inside the object audit",
                text::clip(stray, 80)
            ))
            .hint(EXAMPLE));
        }
        let keys = match self.get("/audit") {
            None | Some(Value::Bool(false)) => return Ok(None),
            Some(Value::Bool(true)) => return Ok(Some(AuditRules::default())),
            Some(Value::Object(members)) => members.keys(),
            Some(_) => {
                return Err(Error::input("audit must be an object, true or false").hint(EXAMPLE));
            }
        };
        let wrong =
            |key: &str, problem: &str| Error::input(format!("audit.{key} {problem}")).hint(EXAMPLE);
        if let Some(unknown) = keys.map(String::as_str).find(|key| !KEYS.contains(key)) {
            let problem = format!("is not a setting; the settings are {}", KEYS.join(", "));
            return Err(wrong(&text::clip(unknown, 80), &problem));
        }
        let globs = |key: &str| {
            let glob = |value: &Value| match value
                .as_str()
                .map(str::trim)
                .filter(|glob| !glob.is_empty())
            {
                Some(glob) => match PathGlobs::check(glob) {
                    Ok(()) => Ok(glob.to_owned()),
                    Err(cause) => Err(wrong(
                        key,
                        &format!("has the glob {}: {cause}", text::clip(glob, 80)),
                    )),
                },
                None => Err(wrong(key, "must be a list of globs")),
            };
            one_or_many(self.get(&format!("/audit/{key}")))
                .iter()
                .map(glob)
                .collect::<Result<Vec<_>>>()
        };
        let recheck = word(self.get("/audit/recheck"), Recheck::Auto)
            .map_err(|problem| wrong("recheck", &problem))?;
        let count = |key: &str| {
            let read = |value: &Value| {
                let number = value.as_u64().and_then(|number| number.try_into().ok());
                number.ok_or_else(|| wrong(key, "must be a whole number, 0 or more"))
            };
            self.get(&format!("/audit/{key}")).map(read).transpose()
        };
        let reviewer = |value: &Value| match value.as_str().map(str::trim) {
            Some(command) if !command.is_empty() => Ok(command.to_owned()),
            _ => Err(wrong(
                "reviewer",
                "must be claude, codex, gemini or a command",
            )),
        };
        let allowed_kind = |value: &Value| match value.as_str() {
            Some(kind) if kind.parse().is_ok_and(ReasonKind::can_be_allowed_for_good) => {
                Ok(kind.to_owned())
            }
            Some(kind) if ReasonKind::WORDS.contains(&kind) => Err(wrong(
                "allow",
                &format!(
                    "has {kind}, which says that a green was not checked, so it cannot be allowed for all work"
                ),
            )),
            _ => {
                let value = text::clip(&value.to_string(), 80);
                let kinds = ReasonKind::WORDS.join(", ");
                Err(wrong(
                    "allow",
                    &format!("has {value}, which is no kind of reason; the kinds are {kinds}"),
                ))
            }
        };
        let allowed = one_or_many(self.get("/audit/allow")).iter();
        Ok(Some(AuditRules {
            probes: count("probes")?,
            reviewer: self.get("/audit/reviewer").map(reviewer).transpose()?,
            allow: allowed.map(allowed_kind).collect::<Result<_>>()?,
            hook_seconds: count("hook_seconds")?,
            tests: globs("tests")?,
            protect: globs("protect")?,
            recheck,
        }))
    }

    /// Compiles the redaction rules at `pointer`. An invalid rule is an error, because going on
    /// without it could store secrets.
    fn redaction_rules(&self, pointer: &str) -> Result<Vec<CustomRule>> {
        let read = |(place, rule): (usize, &Value)| {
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
                let name = id.map_or(format!("number {}", place + 1), str::to_owned);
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

/// Of two equal keys the last one wins, so a merge could drop a list of protected files without a
/// word.
fn check_audit_has_no_key_twice(text: &str) -> Result<()> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok();
    let root = parsed
        .as_ref()
        .and_then(|parsed| parsed.value.as_ref()?.as_object());
    let mut seen = HashSet::new();
    for audit in root
        .iter()
        .flat_map(|root| &root.properties)
        .filter(|member| member.name.as_str() == "audit")
    {
        let settings = audit
            .value
            .as_object()
            .into_iter()
            .flat_map(|object| &object.properties);
        let mut names = [audit]
            .into_iter()
            .chain(settings)
            .map(|member| member.name.as_str());
        if let Some(name) = names.find(|name| !seen.insert(*name)) {
            return Err(
                Error::input(format!("the key {} is given twice", text::clip(name, 80)))
                    .hint("join the two, since only the last would count"),
            );
        }
    }
    Ok(())
}

/// Turns the JSON pointer `/knobs/loop` into `knobs.loop`, which is how messages name a key.
fn dotted(pointer: &str) -> String {
    pointer[1..].replace('/', ".")
}

fn one_or_many(value: Option<&Value>) -> &[Value] {
    match value {
        None => &[],
        Some(Value::Array(values)) => values,
        Some(value) => std::slice::from_ref(value),
    }
}

fn read_gate(fields: &Map<String, Value>) -> Result<GateSpec> {
    let field = |name| fields.get(name).filter(|value| !value.is_null());
    let wrong = |name: &str, problem: &str| Error::input(format!("the field {name} {problem}"));
    let id = field("id")
        .and_then(Value::as_str)
        .ok_or_else(|| wrong("id", "must be a string"))?;
    let run = field("run")
        .map_or(Some(""), Value::as_str)
        .ok_or_else(|| wrong("run", "must be a string"))?;
    let seconds = |value: &Value| {
        value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok())
            .filter(|&s| s > 0.0)
    };
    let timeout = field("timeout")
        .map(|value| seconds(value).ok_or_else(|| wrong("timeout", "must be seconds, above 0")));
    let glob = |value: &Value| {
        value
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| wrong("junit", "must be a glob"))
    };
    Ok(GateSpec {
        id: gate::checked_id(id)
            .map_err(|problem| wrong("id", problem))?
            .to_owned(),
        run: run.to_owned(),
        on_fail: word(field("on_fail"), OnFail::Block)
            .map_err(|problem| wrong("on_fail", &problem))?,
        phase: word(field("phase"), Phase::Test).map_err(|problem| wrong("phase", &problem))?,
        timeout: timeout.transpose()?,
        junit: one_or_many(field("junit"))
            .iter()
            .map(glob)
            .collect::<Result<_>>()?,
    })
}

fn word<W: FromStr<Err = String>>(value: Option<&Value>, default: W) -> Result<W, String> {
    value.map_or(Ok(default), |value| {
        value
            .as_str()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
            .parse()
    })
}
