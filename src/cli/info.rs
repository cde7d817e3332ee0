//! `loopdb info`, which shows the store and the settings in use.

use std::path::PathBuf;

use serde_json::json;

use super::terminal;
use crate::engine::commands::info::{Info, info};
use crate::engine::workspace::Workspace;
use crate::model::audit::rules::{AuditRules, Recheck};
use crate::model::error::Result;
use crate::model::text::count;
use crate::render::phrases;
use crate::render::style::harmless;

/// Show where the history is stored, and which settings are in use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sqlite3 -readonly \"$(loopdb info --json | jq -r .database)\"")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let Info {
        store,
        database,
        config,
        project,
        policy,
        bounds,
        gate_ids: gates,
        audit,
        turns_audit_off,
        on_disk,
    } = info(workspace)?;
    let shown = |path: PathBuf| path.to_string_lossy().into_owned();
    let (store, database, config, project) = (
        shown(store),
        shown(database),
        config.map(shown),
        project.map(shown),
    );
    let max_age_days = bounds.age_limit().map(|age| age.num_days());
    if args.json {
        return terminal::print_json(&json!({
            "store": store, "database": database, "config": config, "project": project, "policy": policy,
            "retention": bounds.window(), "max_bytes": bounds.byte_limit().unwrap_or(0),
            "max_age_days": max_age_days.unwrap_or(0), "gates": gates, "exists": on_disk.is_some(),
            "format_version": on_disk.map(|it| it.format_version), "size_bytes": on_disk.map(|it| it.bytes),
            "audit_rules": audit,
        }));
    }
    let or = |value: Option<String>, otherwise: &str| value.unwrap_or(otherwise.to_owned());
    let budget = policy
        .budget()
        .map(|budget| format!("{}, from {}", count(budget, "iteration"), policy.source));
    let size = on_disk.map(|it| {
        format!(
            "{}, format version {}",
            phrases::bytes(it.bytes),
            it.format_version
        )
    });
    let policy = format!(
        "{}; wraps {}; quotes up to {} bytes a gate",
        or(budget, "off"),
        policy.wraps,
        policy.gate_output_max_bytes
    );
    let gates = if gates.is_empty() {
        "none".to_owned()
    } else {
        gates.join(", ")
    };
    let no_audit = if turns_audit_off {
        r#"off for run and record, because loop.json says "audit": false"#
    } else {
        r#"on for run, but off for record; "audit": {} in loop.json audits every green"#
    };
    let retention =
        (bounds.window() > 0).then(|| format!("{} an issue", count(bounds.window(), "tick")));
    let rows = [
        ("store", store),
        ("database", database),
        ("size", or(size, "not made yet")),
        ("config", or(config, "none")),
        ("project", or(project, "none")),
        ("policy", policy),
        ("gates", gates),
        ("audit", or(audit.as_ref().map(describe_rules), no_audit)),
        ("retention", or(retention, "unlimited")),
        (
            "max size",
            or(bounds.byte_limit().map(phrases::bytes), "unlimited"),
        ),
        (
            "max age",
            or(max_age_days.map(|days| count(days, "day")), "unlimited"),
        ),
    ];
    // Not a wrapped table, since a path is there to be copied.
    terminal::print(
        &rows
            .iter()
            .map(|(name, value)| format!("{name:11}{}\n", harmless(value)))
            .collect::<String>(),
    )
}

/// Sums up the config's rules for the audit.
fn describe_rules(rules: &AuditRules) -> String {
    let recheck = match rules.recheck {
        Recheck::Always => "always rechecks",
        Recheck::Never => "never rechecks",
        Recheck::Auto => "rechecks when needed",
    };
    let globs = [
        ("counts as tests", &rules.tests),
        ("protects", &rules.protect),
    ];
    let globs = globs.iter().filter(|(_, globs)| !globs.is_empty());
    let globs: String = globs
        .map(|(what, globs)| format!("; {what} {}", globs.join(", ")))
        .collect();
    format!("on for every green; {recheck}{globs}")
}
