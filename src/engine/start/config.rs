//! Taking the config's gates and `audit` object from the run's start, so that the agent cannot edit the rules.

use super::find::StartFinder;
use crate::engine::workspace::{CONFIG_NAME, Workspace};
use crate::host::git::Git;
use crate::input::config::{Config, Document};
use crate::input::decode;
use crate::model::audit::rules::AuditRules;
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::model::gates::gate::{self, GateSpec};

/// The parts of the config by which the work is judged.
pub struct RulesInForce {
    pub gates: Vec<GateSpec>,
    pub audit: Option<AuditRules>,
}

impl RulesInForce {
    pub fn of(config: &Config) -> Self {
        Self {
            gates: config.gates.clone(),
            audit: config.audit.clone(),
        }
    }

    /// Takes the gates and the audit's rules from `start`, the commit that `--base` names.
    pub fn take_from_the_base(
        &mut self,
        finder: &StartFinder,
        start: &str,
        runs_the_configs_gates: bool,
    ) -> Result<()> {
        let Some((git, path)) = finder.git().zip(finder.workspace.config_in_git()) else {
            return Ok(());
        };
        // A pull request is judged by the rules of the branch that it is to join, as they are now.
        let audit = &finder.options.audit;
        let branch_to_join = audit.base.as_deref().filter(|_| audit.merge_base.is_some());
        if let Some(then) = config_at(
            finder.workspace,
            git,
            branch_to_join.unwrap_or(start),
            &path,
        )? {
            *self = Self::of(&then);
        } else if git.has_file(finder.work(), &path) {
            if runs_the_configs_gates {
                return Err(Error::input(format!(
                    "there was no {CONFIG_NAME} before this work, and the work must not choose its own gates"
                ))
                .hint(format!(
                    "give --gate ID=CMD, or, if you trust the new file, give --config {CONFIG_NAME}"
                )));
            }
            self.audit = None;
        }
        Ok(())
    }

    /// Goes back to the gates that the run began with, if the config's have changed since.
    ///
    /// If the start's commit does not hold them, the current ones stay. The ledger or the verdict then reports the change.
    pub fn put_back_gates(&mut self, finder: &StartFinder, start: &Start) {
        if gate::plan_fingerprint(&self.gates) == start.config_gates {
            return;
        }
        let then = finder
            .git()
            .and_then(|git| gates_at(finder.workspace, git, &start.commit));
        if let Some(gates) =
            then.filter(|gates| gate::plan_fingerprint(gates) == start.config_gates)
        {
            self.gates = gates;
            finder.workspace.warn(&format!(
                "the gates of {} are run, since those in {CONFIG_NAME} have changed during this run. To use the \
                 new gates, commit them and give --new-run --base HEAD",
                start.in_words()
            ));
        }
    }
}

/// Reads the gates from a commit's `loop.json`. It gives `None` if that file is missing or cannot be read.
pub fn gates_at(workspace: &Workspace, git: &Git, commit: &str) -> Option<Vec<GateSpec>> {
    let config = config_at(workspace, git, commit, &workspace.config_in_git()?);
    config.ok().flatten().map(|config| config.gates)
}

/// Reads the config at `path` in a revision. It gives `None` if the revision has no such file.
pub fn config_at(
    workspace: &Workspace,
    git: &Git,
    revision: &str,
    path: &str,
) -> Result<Option<Config>> {
    let Some(bytes) = git.file_at(revision, path)? else {
        return Ok(None);
    };
    let document = Document::from_json(
        format!("{revision}:{path}"),
        &decode::typed_text(bytes),
        &workspace.warnings,
    )?;
    workspace.config_from(Some(&document)).map(Some)
}
