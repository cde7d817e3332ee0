use serde_json::json;

use super::context::Context;
use super::terminal;
use crate::host::paths;
use crate::model::error::Result;
use crate::model::ledger::policy::{Flags, Policy};
use crate::model::text::count;
use crate::render::phrases;
use crate::render::style::harmless;
use crate::store::open::{DATABASE, FORMAT_VERSION};

/// Show which store and config are in use, and what they resolve to
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sqlite3 -readonly \"$(loopdb info --json | jq -r .database)\"")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let config = context.config()?;
    let (policy, bounds) = (Policy::resolve(&Flags::default(), &config.knobs), config.bounds);
    let size = context.store_if_any()?.map(|store| store.size_on_disk() as i64);
    let shown = |path: &std::path::Path| paths::resolve(path).to_string_lossy().into_owned();
    let (store, database) = (shown(&context.store_folder), shown(&context.store_folder.join(DATABASE)));
    let (config_path, project_path) =
        (context.config_path().as_deref().map(shown), context.project_path().as_deref().map(shown));
    let gates: Vec<&str> = config.gates.iter().map(|gate| gate.id.as_str()).collect();
    let max_age_days = bounds.age_limit().map(|age| age.num_days());
    if args.json {
        return terminal::print_json(&json!({
            "store": store, "database": database, "config": config_path, "project": project_path, "policy": policy,
            "retention": bounds.window(), "max_bytes": bounds.byte_limit().unwrap_or(0), "max_age_days": max_age_days.unwrap_or(0),
            "gates": gates, "exists": size.is_some(), "format_version": size.map(|_| FORMAT_VERSION), "size_bytes": size,
        }));
    }
    let or = |value: Option<String>, otherwise: &str| value.unwrap_or(otherwise.to_owned());
    let budget = policy.budget().map(|budget| format!("{}, from {}", count(budget, "iteration"), policy.source));
    let rows = [
        ("store", store),
        ("database", database),
        (
            "size",
            or(size.map(|size| format!("{}, format version {FORMAT_VERSION}", phrases::bytes(size))), "not made yet"),
        ),
        ("config", or(config_path, "none")),
        ("project", or(project_path, "none")),
        (
            "policy",
            format!(
                "{}; wraps {}; quotes up to {} bytes a gate",
                or(budget, "off"),
                policy.wraps,
                policy.gate_output_max_bytes
            ),
        ),
        ("gates", or((!gates.is_empty()).then(|| gates.join(", ")), "none")),
        (
            "retention",
            or((bounds.window() > 0).then(|| format!("{} an issue", count(bounds.window(), "tick"))), "unlimited"),
        ),
        ("max size", or(bounds.byte_limit().map(phrases::bytes), "unlimited")),
        ("max age", or(max_age_days.map(|days| count(days, "day")), "unlimited")),
    ];
    // Not a wrapped table, since a path is there to be copied.
    terminal::print(&rows.iter().map(|(name, value)| format!("{name:11}{}\n", harmless(value))).collect::<String>())
}
