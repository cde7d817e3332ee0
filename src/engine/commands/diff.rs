//! `loopdb diff`: showing the changes of a tick or of a whole run. They come from the stored
//! patches, or from git if those are pruned.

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
    /// The tick whose patch is wanted. None stands for the whole run.
    pub tick: Option<i64>,
    /// True if only the files and their line counts are wanted.
    pub only_stat: bool,
}

struct DiffReader<'a> {
    workspace: &'a Workspace,
    store: &'a Store,
}

/// The patches of several ticks, combined into one as far as the store still has them.
#[derive(Default)]
struct KeptPatches {
    combined: CombinedPatch,
    has_any: bool,
    /// The numbers of the ticks whose patches the store lacks, in order.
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
        let (reader, issue) = (
            DiffReader { workspace, store },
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
                ..reader.of_run(&run, of_all_turns.or(start_of(store, &run)?))?
            });
        };
        let (run, tick) = lookup::named_tick(store, &issue, run_id, Some(number))?;
        reader.of_tick(&run, &tick, options.only_stat)
    })
}

/// Words a sorted list of tick numbers, as in `ticks 1 to 3, 7`.
fn name_ticks(numbers: &[i64]) -> String {
    let ranges = numbers
        .chunk_by(|one, next| one.checked_add(1) == Some(*next))
        .map(|range| match range {
            [first, .., last] => format!("{first} to {last}"),
            _ => range[0].to_string(),
        });
    format!(
        "{} {}",
        if numbers.len() == 1 { "tick" } else { "ticks" },
        some_of(ranges, 10)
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

impl DiffReader<'_> {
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
                let what_happened = if tick.facts.patch().is_some() {
                    "was pruned or not fetched"
                } else {
                    "was never kept"
                };
                let gone = || {
                    range.gone_error(
                        run,
                        format!("the patch of tick {} {what_happened}", tick.number),
                    )
                };
                self.ask_git(run, range)?.ok_or_else(gone)?
            }
        };
        // Prefer the ledger's list of files, since it also has those that were too large for the
        // patch.
        view.files = files.unwrap_or(view.files);
        Ok(DiffView {
            tick: Some(tick.number),
            ..view
        })
    }

    /// The changes from `start` to the end of `run`. The start may be that of an earlier run.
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
            if let Some(start_as_recorded) = self.add_runs_back_to(&start, &mut runs)? {
                base = Some(start_as_recorded);
            } else if let Some(view) = self.ask_git(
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
                    "this diff may be incomplete: git cannot show what changed between the run's start, {}, and its first tick",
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
        self.ask_git(run, range)?.ok_or_else(gone)
    }

    /// Adds the earlier runs whose patches lead from `start` to those in `runs`. Returns the commit
    /// that the first of them applies to, or None if the patches do not reach back to `start`.
    fn add_runs_back_to(
        &self,
        start: &Start,
        runs: &mut Vec<(Run, i64)>,
    ) -> Result<Option<CommitId>> {
        let Some((newest, _)) = runs.first() else {
            return Ok(None);
        };
        let mut base = lineage::first_base(self.store, newest)?;
        for (run, tick) in lineage::predecessors(self.store, newest)? {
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

    /// `runs` come newest first, each with the position of the last tick that is to be included.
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

    /// Asks git for the diff, and redacts and caps it like a stored patch. None if git lacks a
    /// commit.
    fn ask_git(&self, run: &Run, range: CommitRange) -> Result<Option<DiffView>> {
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
