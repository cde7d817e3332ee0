use serde_json::json;

use super::terminal;
use crate::engine::verify::{Findings, MergeOptions, Problem, Verification, VerifyOptions, verify};
use crate::engine::workspace::Workspace;
use crate::model::error::{Result, exit};
use crate::model::hash::Sha256;
use crate::model::signals::SignalKind;
use crate::model::text::{count, short_commit};
use crate::render::style::{Tone, harmless};

/// Check that the record has not been touched; with --require-green, that it vouches for a commit
///
/// The exit code is 1 if there is any problem.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb verify\n  loopdb verify 42 --require-green --expect \"$DIGEST\"")]
pub struct Args {
    /// The issue [default: all]
    issue: Option<String>,
    /// Also fail unless an intact tick of the issue has this digest, such as the closure comment's
    #[arg(long, value_name = "DIGEST", requires = "issue", value_parser = digest)]
    expect: Option<Sha256>,
    /// Also fail unless the issue's newest tick is an honest green for the tree of --commit
    #[arg(long, requires = "issue")]
    require_green: bool,
    /// The commit to be merged [default: HEAD]
    #[arg(long, value_name = "REV", requires = "require_green")]
    commit: Option<String>,
    /// Waive one kind of signal, such as gate-weakened; repeatable
    #[arg(long, value_name = "KIND", requires = "require_green")]
    allow: Vec<SignalKind>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn digest(typed: &str) -> Result<Sha256, &'static str> {
    Sha256::from_labelled(typed.trim()).ok_or("must be sha256: and 64 hex digits")
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<u8> {
    let merge = args.require_green.then_some(MergeOptions { revision: args.commit, allowed: args.allow });
    let verification = verify(workspace, &VerifyOptions { issue: args.issue, expected: args.expect, merge })?;
    let Findings { runs, ticks, problems, unlisted_problems, .. } = &verification.findings;
    terminal::keep_exit_code(if args.json {
        terminal::print_json(&json!({
            "ok": problems.is_empty(), "runs": runs, "ticks": ticks, "problems": problems,
            "unlisted_problems": unlisted_problems, "commits": verification.commits,
        }))
    } else {
        terminal::print(&summary(&verification))
    });
    Ok(if problems.is_empty() { exit::OK } else { exit::NO })
}

fn summary(Verification { findings, commits, to_merge }: &Verification) -> String {
    let (screen, mut out) = (terminal::screen(), String::new());
    for Problem { issue, tick, detail } in &findings.problems {
        let issue = issue.as_ref().map_or("the store".to_owned(), |key| format!("issue {key}"));
        let tick = tick.map(|number| format!(", tick {number}")).unwrap_or_default();
        out.push_str(&format!("{} {}\n", screen.paint(Tone::Bad, '✗'), harmless(&format!("{issue}{tick}: {detail}"))));
    }
    let checked = format!("{} and {}", count(findings.runs, "run"), count(findings.ticks, "tick"));
    let green = to_merge
        .as_ref()
        .map(|commit| format!(", and green for the tree of {}", short_commit(commit)))
        .unwrap_or_default();
    out.push_str(&match findings.problems.len() as u64 + findings.unlisted_problems {
        0 => format!("{} {checked} intact{green}\n", screen.paint(Tone::Good, "✓ ok:")),
        problems => format!("{} {} in {checked}\n", screen.paint(Tone::Bad, "failed:"), count(problems, "problem")),
    });
    out.extend(commits.as_ref().map(|n| {
        format!("commits: {} reachable, {} unreachable, {} missing\n", n.reachable, n.unreachable, n.missing)
    }));
    out
}
