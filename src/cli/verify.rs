use serde_json::json;

use super::context::Context;
use super::terminal::{self, warn};
use crate::host::git::CommitCounts;
use crate::model::audit::merge_gate::MergeGate;
use crate::model::error::{Error, Result, exit};
use crate::model::hash::Sha256;
use crate::model::signals::SignalKind;
use crate::model::text::{count, short_commit};
use crate::render::style::{Tone, harmless};
use crate::store::Store;
use crate::store::runs::Issue;
use crate::store::verify::{Findings, Problem};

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

pub fn execute(args: Args, context: &Context) -> Result<u8> {
    let store = context.store()?;
    let issue = args.issue.as_deref().map(|typed| context.issue(&store, typed)).transpose()?;
    let to_merge =
        args.require_green.then(|| commit_and_tree(context, args.commit.as_deref().unwrap_or("HEAD"))).transpose()?;
    let gate = to_merge.as_ref().map(|(commit, tree)| MergeGate { commit, tree, allowed: &args.allow });
    let mut findings = store.verify(issue.as_ref(), args.expect, gate.as_ref())?;
    if let Some(expected) = args.expect.filter(|_| !findings.has_expected) {
        findings.add(issue.as_ref(), None, format!("no intact tick has the digest {}", expected.labelled()));
    }
    let commits = count_commits(context, &store, issue.as_ref());
    let Findings { runs, ticks, problems, unlisted_problems, .. } = &findings;
    terminal::keep_exit_code(if args.json {
        let ok = problems.is_empty();
        terminal::print_json(&json!({
            "ok": ok, "runs": runs, "ticks": ticks, "problems": problems, "unlisted_problems": unlisted_problems, "commits": commits,
        }))
    } else {
        terminal::print(&summary(&findings, commits.as_ref(), gate.as_ref()))
    });
    Ok(if problems.is_empty() { exit::OK } else { exit::NO })
}

fn commit_and_tree(context: &Context, revision: &str) -> Result<(String, String)> {
    let no_repository =
        || Error::input("--require-green needs the git repository").hint("run it inside one, or name one with -C");
    let git = &context.repository.as_ref().ok_or_else(no_repository)?.git;
    let commit = git.named_commit(revision)?;
    let tree =
        git.text(&["rev-parse", &format!("{commit}^{{tree}}")]).map_err(|failure| Error::input(failure.message))?;
    Ok((commit, tree))
}

/// None where git or the store cannot tell. Outside git, every commit is missing.
fn count_commits(context: &Context, store: &Store, issue: Option<&Issue>) -> Option<CommitCounts> {
    let (mut counts, mut failure) = (CommitCounts::default(), None);
    let read = store.commits(issue, |commits| match &context.repository {
        Some(repository) => {
            failure = failure.take().or_else(|| repository.git.count_commits(commits, &mut counts).err())
        }
        None => counts.missing += commits.len(),
    });
    let problem = read.err().map(|error| error.message).or(failure.map(|failure| failure.message));
    problem.inspect(|problem| warn(&format!("the commits were not counted: {problem}"))).is_none().then_some(counts)
}

fn summary(findings: &Findings, commits: Option<&CommitCounts>, gate: Option<&MergeGate>) -> String {
    let (screen, mut out) = (terminal::screen(), String::new());
    for Problem { issue, tick, detail } in &findings.problems {
        let issue = issue.as_ref().map_or("the store".to_owned(), |key| format!("issue {key}"));
        let tick = tick.map(|number| format!(", tick {number}")).unwrap_or_default();
        out.push_str(&format!("{} {}\n", screen.paint(Tone::Bad, '✗'), harmless(&format!("{issue}{tick}: {detail}"))));
    }
    let checked = format!("{} and {}", count(findings.runs, "run"), count(findings.ticks, "tick"));
    let green =
        gate.map(|gate| format!(", and green for the tree of {}", short_commit(gate.commit))).unwrap_or_default();
    out.push_str(&match findings.problems.len() as u64 + findings.unlisted_problems {
        0 => format!("{} {checked} intact{green}\n", screen.paint(Tone::Good, "✓ ok:")),
        problems => format!("{} {} in {checked}\n", screen.paint(Tone::Bad, "failed:"), count(problems, "problem")),
    });
    out.extend(commits.map(|n| {
        format!("commits: {} reachable, {} unreachable, {} missing\n", n.reachable, n.unreachable, n.missing)
    }));
    out
}
