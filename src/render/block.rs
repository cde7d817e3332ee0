//! The `run_context.implement_loop` value, and the flags that make keel write it.

use serde::Serialize;

use super::Ticks;
use super::json::Streamed;
use super::style::harmless;
use crate::model::error::{Error, Result};
use crate::model::ledger::keel::LoopEntry;
use crate::model::ledger::policy::{MAX_ITERATIONS, SOURCE_BUDGET_FLAG, SOURCE_LOOP_FLAG};
use crate::model::ledger::run::Run;
use crate::model::text;

const KEEL_COMMIT_DIGITS: usize = 40;

#[derive(Serialize)]
pub struct LoopBlock<'a> {
    enabled: bool,
    max_iterations: Option<i64>,
    wraps: &'a str,
    source: &'a str,
    iterations: Streamed<'a, LoopEntry>,
}

/// Returns true if keel would write an `implement_loop` value for this run.
pub fn has_block(run: &Run) -> bool {
    run.head.policy.enabled || run.summary.iteration_count > 0
}

pub fn block<'a>(run: &'a Run, ticks: Ticks<'a>) -> Option<LoopBlock<'a>> {
    let policy = &run.head.policy;
    has_block(run).then(|| LoopBlock {
        enabled: policy.enabled,
        max_iterations: policy.budget(),
        wraps: &policy.wraps,
        source: &policy.source,
        iterations: Streamed::new(|emit| {
            ticks(&mut |tick| LoopEntry::of(&tick.facts).map_or(Ok(()), &mut *emit))
        }),
    })
}

/// Returns the flags with which `keel ship` writes the same value as [`block`].
pub fn keel_args(run: &Run, ticks: Ticks, warn: &dyn Fn(&str)) -> Result<String> {
    let policy = &run.head.policy;
    let mut args = Vec::new();
    match policy.source.as_str() {
        SOURCE_LOOP_FLAG => args.push("--loop".to_owned()),
        SOURCE_BUDGET_FLAG if !MAX_ITERATIONS.contains(&policy.max_iterations) => {
            let (budget, most) = (policy.max_iterations, MAX_ITERATIONS.end());
            return Err(Error::input(format!("the run has a budget of {budget}, and keel takes at most {most}"))
                .hint("`loopdb block` without --keel-args, `export` and `closure` give a run of any length"));
        }
        _ if policy.has_a_typed_budget() => {
            args.push(format!("--max-iterations {}", policy.max_iterations))
        }
        _ => {}
    }
    if policy.is_tdd() {
        args.push("--tdd".to_owned());
    }
    let mut entries = Vec::new();
    ticks(&mut |tick| {
        entries.extend(LoopEntry::of(&tick.facts));
        Ok(())
    })?;
    if let Some(newest) = entries
        .iter()
        .rev()
        .find_map(|entry| entry.implementer.as_ref())
    {
        if entries
            .iter()
            .any(|entry| entry.implementer.as_ref() != Some(newest))
        {
            warn(&format!(
                "the iterations have different implementers, and keel takes one: giving it {newest}"
            ));
        }
        let joint = if newest.starts_with('-') { '=' } else { ' ' };
        args.push(format!("--implementer{joint}{}", keel_argument(newest)));
    }
    for LoopEntry {
        iteration,
        commit,
        gates_ok,
        ..
    } in entries
    {
        let commit = commit.ok_or_else(|| {
            Error::input(format!(
                "iteration {iteration} has no commit, and keel's --loop-iteration needs one"
            ))
            .hint("record inside a git repository, or with --commit")
        })?;
        let (commit, result) = (
            text::head(&commit, KEEL_COMMIT_DIGITS),
            if gates_ok { "pass" } else { "fail" },
        );
        args.push(format!(
            "--loop-iteration {}",
            keel_argument(&format!("{iteration}={commit}:{result}"))
        ));
    }
    Ok(args.join(" ") + "\n")
}

/// Quotes a word only where that is needed, since `$(…)` passes quotes on as they are.
fn keel_argument(word: &str) -> String {
    let word = harmless(word);
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_@%+=:,./-".contains(c));
    if is_plain {
        word
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
