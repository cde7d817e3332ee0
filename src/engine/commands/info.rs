//! `loopdb info`: showing which store and config are in use.

use std::path::PathBuf;

use crate::engine::workspace::Workspace;
use crate::host::paths;
use crate::model::audit::rules::AuditRules;
use crate::model::error::Result;
use crate::model::ledger::policy::{Policy, PolicyOptions};
use crate::model::ledger::retention::Bounds;
use crate::store::DATABASE;

pub struct Info {
    pub store: PathBuf,
    pub database: PathBuf,
    pub config: Option<PathBuf>,
    pub project: Option<PathBuf>,
    /// The policy that a new run gets if no flag changes it.
    pub policy: Policy,
    pub bounds: Bounds,
    pub gate_ids: Vec<String>,
    /// The config's audit rules, if it has any.
    pub audit: Option<AuditRules>,
    /// True if the config says `"audit": false`.
    pub turns_audit_off: bool,
    /// None if the store has not been created yet.
    pub on_disk: Option<StoreOnDisk>,
}

#[derive(Clone, Copy)]
pub struct StoreOnDisk {
    pub bytes: i64,
    pub format_version: i64,
}

pub fn info(workspace: &Workspace) -> Result<Info> {
    let config = workspace.config()?;
    let store = workspace.store_if_any()?;
    Ok(Info {
        store: paths::resolve(&workspace.store_folder),
        database: paths::resolve(&workspace.store_folder.join(DATABASE)),
        config: workspace.config_path().as_deref().map(paths::resolve),
        project: workspace.project_path().as_deref().map(paths::resolve),
        policy: Policy::resolve(&PolicyOptions::default(), &config.knobs),
        bounds: config.bounds,
        gate_ids: config.gates.into_iter().map(|gate| gate.id).collect(),
        audit: config.audit,
        turns_audit_off: config.turns_audit_off,
        on_disk: store.map(|store| StoreOnDisk {
            bytes: store.size_on_disk() as i64,
            format_version: store.format(),
        }),
    })
}
