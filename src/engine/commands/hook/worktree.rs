//! Looking at the worktree that the agent works in.

use std::path::Path;

use super::notes_folder::HookNotes;
use super::state::{Moment, SeenWorktree};
use crate::engine::gates::plan::GatePlan;
use crate::engine::options::TickOptions;
use crate::engine::workspace::{CONFIG_NAME, Workspace};
use crate::engine::worktree::keeping::WorkKeeping;
use crate::engine::worktree::view::{self, WorktreeView};
use crate::host::git::Git;
use crate::host::hidden_state::HiddenState;
use crate::host::repository::Repository;
use crate::host::{ancestry, git_version, known_commits};
use crate::input::config::{Config, Document};
use crate::input::decode::{self, CONFIG};
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::ledger::commit_message::SubjectTemplate;

/// The flags of `loopdb hook`.
pub struct HookOptions {
    /// If this is `None`, the issue is named after the branch.
    pub issue: Option<String>,
    /// Its issue is filled in at each turn.
    pub tick: TickOptions,
    pub auto_commit: bool,
    pub commit_subject: SubjectTemplate,
}

/// A git worktree in which an agent calls the hook.
pub struct HookedWorktree<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a HookOptions,
    pub repository: &'a Repository,
    pub root: &'a Path,
}

impl<'a> HookedWorktree<'a> {
    pub fn new(workspace: &'a Workspace, options: &'a HookOptions) -> Result<Self> {
        if options.tick.no_git {
            return Err(
                Error::input("the hook needs git to tell what a turn changed")
                    .hint("leave out --no-git"),
            );
        }
        let found = workspace
            .repository
            .as_ref()
            .and_then(|it| Some((it, it.worktree.as_deref()?)));
        let (repository, root) = found.ok_or_else(|| {
            Error::input(format!(
                "the hook needs a git worktree, and {} is in none",
                workspace.directory.display()
            ))
            .hint("run `git init` there, or start the agent in a repository")
        })?;
        git_version::require_supported()?;
        Ok(Self {
            workspace,
            options,
            repository,
            root,
        })
    }

    pub fn git(&self) -> &Git {
        &self.repository.git
    }

    /// Scans the worktree. If nothing was touched since an event that the `notes` remember, that snapshot is reused.
    pub fn view(&self, notes: &HookNotes) -> Result<WorktreeView<'a>> {
        // An unusable config is ignored here, and reported once there is work to judge.
        let gates = self.workspace.config().and_then(|config| {
            GatePlan::new(
                self.workspace,
                &config.gates,
                &self.options.tick,
                Vec::new(),
            )
        });
        let reports = gates.map(|gates| gates.junit_patterns());
        let view = WorktreeView::read(
            self.repository,
            &self.workspace.own_files([], reports.unwrap_or_default()),
            notes.gate_output.clone(),
            WorkKeeping::Snapshots,
        )?;
        for seen in notes.state.remembered_worktrees() {
            remember_the_commits_of(seen);
        }
        let is_untouched = |seen: &&SeenWorktree| {
            view.fingerprint.is_some()
                && seen.fingerprint == view.fingerprint
                && self.still_has(seen)
        };
        if let Some(seen) = notes.state.remembered_worktrees().find(is_untouched) {
            view.reuse(&seen.commit);
        }
        Ok(view)
    }

    /// Takes the snapshot of `view`. It leaves out what only a start needs, which [`Self::with_details_of_a_start`] adds.
    pub fn moment(&self, view: &WorktreeView) -> Result<Moment> {
        let (head, commit) = (view.head(), view.commit()?);
        let tree_of = |commit: &CommitId| known_commits::tree_of(self.git(), commit);
        Ok(Moment {
            seen: SeenWorktree {
                head_tree: head.as_ref().map(tree_of).transpose()?,
                head,
                branch: view.survey.branch.clone(),
                tree: tree_of(&commit)?,
                commit,
                is_dirty: view.is_dirty(),
                fingerprint: view.fingerprint.clone(),
            },
            config: self.config_text(),
            hidden: None,
            branch_tips: Vec::new(),
            may_hold_persons_work: false,
        })
    }

    /// Adds the ignored files and the branch tips. They cost more calls of git, so they are only read where a turn may
    /// begin.
    pub fn with_details_of_a_start(&self, moment: Moment, view: &WorktreeView) -> Result<Moment> {
        Ok(Moment {
            hidden: Some(HiddenState::read(self.repository, &view.own_files)?.remembered()),
            branch_tips: ancestry::recent_tips(self.git())?,
            ..moment
        })
    }

    /// Makes up a start for a session that stops here before the hook has seen anything of this worktree.
    ///
    /// If the session came from another worktree, `older_commits` are those that existed when its turn began, and its
    /// work includes any newer ones. Otherwise its work is just what is uncommitted.
    pub fn unseen_start(&self, older_commits: &[CommitId], now: &Moment) -> Result<Moment> {
        let mut base = now.seen.head.clone();
        if let Some(head) = base.as_ref().filter(|_| !older_commits.is_empty()) {
            base = ancestry::newest_held_by(self.git(), older_commits, head)?.or(base);
        }
        let base = view::head_or_empty_commit(self.repository, base)?;
        Ok(Moment {
            config: self.config_text_at(&base)?,
            seen: self.clean_checkout_of(base, &now.seen)?,
            ..now.clone()
        })
    }

    /// What would have been seen if the branch of `now` had stood at `commit`, with nothing uncommitted.
    pub fn clean_checkout_of(&self, commit: CommitId, now: &SeenWorktree) -> Result<SeenWorktree> {
        let tree = known_commits::tree_of(self.git(), &commit)?;
        Ok(SeenWorktree {
            head: now.head.as_ref().map(|_| commit.clone()),
            head_tree: now.head.as_ref().map(|_| tree.clone()),
            branch: now.branch.clone(),
            commit,
            tree,
            is_dirty: false,
            fingerprint: None,
        })
    }

    /// Whether git still has the commit of `seen`. No ref holds a snapshot, so `git gc` may have removed it.
    pub fn still_has(&self, seen: &SeenWorktree) -> bool {
        seen.head.as_ref() == Some(&seen.commit) || self.has_commit(&seen.commit)
    }

    /// Whether git has the commit. A fresh snapshot is a loose object, so this seldom needs a process.
    pub fn has_commit(&self, commit: &CommitId) -> bool {
        let (folder, name) = commit.split_at_checked(2).unwrap_or_default();
        let objects = self.repository.common_dir.join("objects");
        objects.join(folder).join(name).is_file()
            || matches!(self.git().resolve_commit(commit), Ok(Some(_)))
    }

    /// Reads `loop.json`. It gives `None` if there is no such file, or if it cannot be read.
    pub fn config_text(&self) -> Option<String> {
        decode::read_typed_text(&self.workspace.config_path()?, CONFIG).ok()
    }

    /// The `loop.json` of `commit`. The current one stands in if that has none, or if another checkout's is in force.
    pub fn config_text_at(&self, commit: &str) -> Result<Option<String>> {
        let is_this_checkouts = self.repository.config_root() == Some(self.root);
        let committed = match self.workspace.config_in_git() {
            Some(path) if is_this_checkouts => self.git().file_at(commit, &path)?,
            _ => None,
        };
        Ok(committed
            .map(decode::typed_text)
            .or_else(|| self.config_text()))
    }

    /// The config as it was at `start`, whatever the turn has done to it.
    ///
    /// If the start had no usable gates, the current config is taken, and the audit says that the work set its own.
    pub fn config_of(&self, start: &Moment) -> Result<Config> {
        let workspace = self.workspace;
        if start.config == self.config_text() {
            return workspace.config();
        }
        let read =
            |text: &String| Document::from_json(CONFIG_NAME.to_owned(), text, &workspace.warnings);
        let document = start.config.as_ref().map(read).transpose();
        let has_gates = |config: &Config| {
            !config.gates.is_empty() || !self.options.tick.gates.commands.is_empty()
        };
        match document.and_then(|document| workspace.config_from(document.as_ref())) {
            Ok(mut config) if has_gates(&config) => {
                // A secret that the turn has just added a rule for must not be stored either.
                let newer_rules = workspace.config().into_iter().flat_map(|it| it.redaction);
                config.redaction.extend(newer_rules);
                Ok(config)
            }
            _ => workspace.config(),
        }
    }
}

/// Notes the trees and parents that an earlier call of the hook found, so that git need not be asked again.
fn remember_the_commits_of(seen: &SeenWorktree) {
    known_commits::remember_tree(&seen.commit, &seen.tree);
    if let Some((head, tree)) = seen.head.as_ref().zip(seen.head_tree.as_ref()) {
        known_commits::remember_tree(head, tree);
        if *head != seen.commit && seen.fingerprint.is_some() {
            known_commits::remember_snapshot(&seen.commit, head);
        }
    }
}
