//! `loopdb why`: finding the runs that wrote a commit or a line.

mod asked_commit;
mod ended_reasons;
mod inner_commits;
mod line_writer;
mod matcher;
mod nearby;

use std::collections::BTreeSet;

use self::asked_commit::WhyQuestion;
use self::line_writer::LineSearch;
use self::matcher::RunMatcher;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::queries::why::{MatchedBy, Provenance, RunMatch};
use crate::store::Store;

/// `typed` is a revision, or `FILE:LINE`.
pub fn why(workspace: &Workspace, typed: &str) -> Result<Provenance> {
    let question = WhyQuestion::read(workspace, typed)?;
    let found = workspace.read_store_if_any(|store| {
        let (matches, line_tick) = search(workspace, store, &question)?;
        let mut ended = BTreeSet::new();
        for found in &matches {
            ended.extend(ended_reasons::ids(workspace, store, found)?);
        }
        Ok((matches, line_tick, ended))
    })?;
    let (matches, line_tick, ended_reasons) = found.unwrap_or_default();
    if let Some(error) = question.error_if_unmatched.filter(|_| matches.is_empty()) {
        return Err(error);
    }
    let (commit, subject) = question
        .commit
        .map(|it| (it.commit, it.facts.subject))
        .unzip();
    Ok(Provenance {
        commit,
        subject: subject.unwrap_or_default(),
        matches,
        is_of_a_line: question.line.is_some(),
        line_tick,
        ended_reasons,
    })
}

/// Returns the matching runs, and the number of the tick that wrote the line. If that tick is
/// found, its run is the only match.
fn search(
    workspace: &Workspace,
    store: &Store,
    question: &WhyQuestion,
) -> Result<(Vec<RunMatch>, Option<i64>)> {
    let commit = question.commit.as_ref();
    let of_the_commit = commit.map(|asked| RunMatcher::new(workspace, store, asked).find());
    let commit_matches = of_the_commit.transpose()?.unwrap_or_default();
    let Some(line) = &question.line else {
        return Ok((commit_matches, None));
    };
    let search = LineSearch {
        workspace,
        store,
        line,
        commit,
        commit_matches: &commit_matches,
    };
    let Some((run, tick)) = search.find()? else {
        return Ok((commit_matches, None));
    };
    let line_tick = tick.number;
    let mut commit_matches = commit_matches.into_iter();
    let stronger = commit_matches.find(|found| found.run.head.uid == run.head.uid);
    let by = MatchedBy::Line;
    Ok((
        vec![stronger.unwrap_or(RunMatch { run, tick, by })],
        Some(line_tick),
    ))
}
