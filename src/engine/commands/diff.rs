//! `diff`: a tick's patch or a run's changes, from the store, or else from git.

use crate::engine::start::stored::start_of;
use crate::engine::workspace::Workspace;
use crate::engine::{lineage, lookup, open_reasons, turns};
use crate::host::git_diff::Changes;
use crate::input::patch_secrets;
use crate::input::redact::Redactor;
use crate::model::audit::start::Start;
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::patch::combine::CombinedPatch;
use crate::model::patch::file_patch::{self, FilePatch};
use crate::model::text::{short_commit, some_of};
use crate::render::diff::{DiffSource, DiffView};
use crate::render::phrases::shell_word;
use crate::store::Store;

pub struct DiffOptions {
    pub issue: String,
    pub run_id: Option<String>,
    /// None for the whole run.
    pub tick: Option<i64>,
    /// Whether the files and their counts are enough.
    pub only_stat: bool,
}

struct Differ<'a> {
    workspace: &'a Workspace,
    store: &'a Store,
}

/// Some ticks' patches as one, as far as they are kept.
#[derive(Default)]
struct KeptPatches {
    combined: CombinedPatch,
    has_any: bool,
    /// The numbers of the ticks whose patches are not there, in order.
    missing: Vec<i64>,
}

/// The two ends of a diff. A root commit has no base.
#[derive(Clone, Copy)]
struct CommitRange<'a> {
    base: Option<&'a CommitId>,
    commit: &'a CommitId,
}

pub fn diff(workspace: &Workspace, options: &DiffOptions) -> Result<DiffView> {
    workspace.read_store(|store| {
        let (differ, issue) = (
            Differ { workspace, store },
            workspace.issue(store, &options.issue)?,
        );
        let run_id = options.run_id.as_deref();
        let Some(number) = options.tick else {
            let run = lookup::named_run(store, &issue, run_id)?;
            let git = workspace.repository.as_ref().map(|it| &it.git);
            let of_all_turns = match run_id {
                None => turns::beginning(git, store, &issue, &run)?,
                Some(_) => None,
            };
            return Ok(DiffView {
                open: open_reasons::as_recorded_for(store, &run)?,
                blocked: store.last_words_if_blocked(&run)?,
                ..differ.of_run(&run, of_all_turns.or(start_of(store, &run)?))?
            });
        };
        let (run, tick) = lookup::named_tick(store, &issue, run_id, Some(number))?;
        differ.of_tick(&run, &tick, options.only_stat)
    })
}

/// `ticks 1 to 3, 7`, for numbers in order.
fn name_ticks(numbers: &[i64]) -> String {
    let stretches = numbers
        .chunk_by(|one, next| one.checked_add(1) == Some(*next))
        .map(|stretch| match stretch {
            [first, .., last] => format!("{first} to {last}"),
            _ => stretch[0].to_string(),
        });
    format!(
        "{} {}",
        if numbers.len() == 1 { "tick" } else { "ticks" },
        some_of(stretches, 10)
    )
}

impl CommitRange<'_> {
    fn view(self, run: &Run, source: DiffSource, patch: String) -> DiffView {
        DiffView {
            issue: run.head.issue.clone(),
            run_id: run.head.run_id.clone(),
            tick: None,
            base: self.base.cloned(),
            commit: self.commit.clone(),
            source,
            files: file_patch::files(&patch)
                .iter()
                .map(FilePatch::summary)
                .collect(),
            patch,
            open: Vec::new(),
            blocked: None,
        }
    }

    fn gone_error(self, run: &Run, what: String) -> Error {
        let issue = shell_word(&run.head.issue);
        let commits: Vec<&str> = self
            .base
            .into_iter()
            .chain([self.commit])
            .map(|id| short_commit(id))
            .collect();
        Error::input(format!("{what}, and git cannot show {}", commits.join("..")))
            .hint(format!(
                "`loopdb fetch {issue} --remote NAME --evidence` brings a patch that was pushed with --evidence"
            ))
            .hint("`git fetch` may bring the commits")
            .hint(format!("`loopdb diff {issue} --tick N --stat` still lists a tick's files"))
    }
}

impl Differ<'_> {
    fn of_tick(&self, run: &Run, tick: &StoredTick, only_stat: bool) -> Result<DiffView> {
        let no_commit = || {
            Error::input(format!(
                "tick {} has no commit, so it has no diff",
                tick.number
            ))
            .hint("a tick gets one when it is recorded in a git repository, without --no-git")
        };
        let commit = tick.facts.commit.as_ref().ok_or_else(no_commit)?;
        let base = lineage::base_of(self.store, run, tick)?;
        let range = CommitRange {
            base: base.as_ref(),
            commit,
        };
        let files = tick.facts.git.as_ref().and_then(|git| git.files.clone());
        let kept = if only_stat && files.is_some() {
            Some(String::new())
        } else {
            self.kept_patch(tick)?
        };
        let mut view = match kept {
            Some(patch) => range.view(run, DiffSource::Store, patch),
            None => {
                let fate = if tick.facts.patch().is_some() {
                    "was pruned or not fetched"
                } else {
                    "was never kept"
                };
                let gone =
                    || range.gone_error(run, format!("the patch of tick {} {fate}", tick.number));
                self.asked_of_git(run, range)?.ok_or_else(gone)?
            }
        };
        // The ledger has the counts of the files that were cut, too.
        view.files = files.unwrap_or(view.files);
        Ok(DiffView {
            tick: Some(tick.number),
            ..view
        })
    }

    /// The changes from `start`, which may be an earlier run's, to the end of `run`.
    fn of_run(&self, run: &Run, start: Option<Start>) -> Result<DiffView> {
        let issue = shell_word(&run.head.issue);
        let no_commit = || {
            Error::input(format!(
                "run {} has no commit yet, so it has no diff",
                run.head.run_id
            ))
            .hint(format!(
                "`loopdb history {issue}` shows its ticks, and --run-id ID names another run"
            ))
        };
        let commit = run.summary.last_commit.as_ref().ok_or_else(no_commit)?;
        let own_base = lineage::first_base(self.store, run)?;
        let (mut runs, mut base) = (
            vec![(run.clone(), run.summary.tick_count)],
            own_base.clone(),
        );
        if let Some(start) =
            start.filter(|start| !own_base.as_ref().is_some_and(|base| start.is_at(base)))
        {
            if let Some(start_as_recorded) = self.go_back_to(&start, &mut runs)? {
                base = Some(start_as_recorded);
            } else if let Some(view) = self.asked_of_git(
                run,
                CommitRange {
                    base: Some(&start.commit),
                    commit,
                },
            )? {
                return Ok(view);
            } else {
                runs.truncate(1);
                self.workspace.warn(&format!(
                    "git cannot show what lies between the run's start, {}, and its first tick: these are its ticks' changes",
                    short_commit(&start.commit)
                ));
            }
        }
        let range = CommitRange {
            base: base.as_ref(),
            commit,
        };
        let KeptPatches {
            combined,
            has_any,
            missing,
        } = self.kept_patches(&runs)?;
        if missing.is_empty() {
            return Ok(range.view(run, DiffSource::Store, combined.into_text()));
        }
        let gone = || {
            let (run_id, ticks) = (&run.head.run_id, name_ticks(&missing));
            let error = range.gone_error(
                run,
                format!(
                    "run {run_id} has no patch for {ticks} (pruned, not fetched or never kept)"
                ),
            );
            if has_any {
                error.hint(format!(
                    "`loopdb diff {issue} --tick N` shows the patch of each other tick"
                ))
            } else {
                error
            }
        };
        self.asked_of_git(run, range)?.ok_or_else(gone)
    }

    /// Adds the earlier runs whose patches lead from `start` to those in `runs`. Gives the first one's base, if any do.
    fn go_back_to(&self, start: &Start, runs: &mut Vec<(Run, i64)>) -> Result<Option<CommitId>> {
        let Some((newest, _)) = runs.first() else {
            return Ok(None);
        };
        let mut base = lineage::first_base(self.store, newest)?;
        for (run, tick) in lineage::forerunners(self.store, newest)? {
            if tick.facts.commit != base {
                break;
            }
            base = lineage::first_base(self.store, &run)?;
            runs.push((run, tick.position));
            if base.as_ref().is_some_and(|base| start.is_at(base)) {
                return Ok(base);
            }
        }
        Ok(None)
    }

    /// `runs` come newest first, each with the position of its last tick that counts.
    fn kept_patches(&self, runs: &[(Run, i64)]) -> Result<KeptPatches> {
        let mut kept = KeptPatches::default();
        for (run, last) in runs.iter().rev() {
            self.store.each_tick(run, 1, |tick| {
                if tick.position > *last || tick.facts.commit.is_none() {
                    return Ok(());
                }
                let patch = self.kept_patch(&tick)?;
                kept.has_any |= patch.is_some();
                match patch {
                    Some(patch) if kept.missing.is_empty() => kept.combined.add(&patch),
                    Some(_) => {}
                    None => kept.missing.push(tick.number),
                }
                Ok(())
            })?;
        }
        Ok(kept)
    }

    fn kept_patch(&self, tick: &StoredTick) -> Result<Option<String>> {
        match tick.facts.patch() {
            Some(facts) if facts.sha256.is_none() => Ok(Some(String::new())),
            Some(_) => self.store.patch(tick),
            None => Ok(None),
        }
    }

    /// Redacted and capped as a tick's patch is.
    fn asked_of_git(&self, run: &Run, range: CommitRange) -> Result<Option<DiffView>> {
        let changes =
            lineage::changes_in_git(self.workspace, range.base.map(|base| &**base), range.commit);
        let Some(Changes {
            mut files,
            patch: Some(patch),
        }) = changes
        else {
            return Ok(None);
        };
        let rules = self.workspace.config()?.redaction;
        let redactor = Redactor::new(&rules);
        files
            .iter_mut()
            .for_each(|file| patch_secrets::clean_paths(file, &redactor));
        Ok(Some(DiffView {
            files,
            ..range.view(run, DiffSource::Git, patch_secrets::clean(patch, &redactor))
        }))
    }
}
