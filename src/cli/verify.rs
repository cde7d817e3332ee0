use serde_json::json;

use super::{terminal, values};
use crate::engine::commands::verify::{
    CommitCounts, Findings, MergeOptions, Problem, Verification, VerifyOptions, is_unaudited,
    verify,
};
use crate::engine::workspace::Workspace;
use crate::model::audit::acceptance::{Acceptance, Requirement};
use crate::model::audit::waivers::Waivers;
use crate::model::error::{Result, exit};
use crate::model::hash::Sha256;
use crate::model::text::{count, short_commit};
use crate::render::finding;
use crate::render::next_step::{self, AuditCommand};
use crate::render::phrases::{self, shell_word};
use crate::render::style::{Tone, harmless};
use crate::render::verdict;

const RESTORE: &str =
    "for a damaged record, restore a backup, or `loopdb import` an earlier dump into a new store";

/// Check that the record is intact, and with --require-sound that it vouches for HEAD
///
/// The exit code is 1 if there is any problem.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb verify\n  loopdb verify 42 --require-sound --expect \"$DIGEST\""
)]
#[command(group = clap::ArgGroup::new("merge_gate").multiple(true))]
#[command(group = clap::ArgGroup::new("one_issue").args(["issue", "require_sound", "require_green"]).multiple(true))]
pub struct Args {
    /// The issue [default: all; for a merge gate, $LOOPDB_ISSUE, else the branch's name]
    issue: Option<String>,
    /// Also fail unless an intact tick of the issue has this digest, such as the closure comment's
    #[arg(long, value_name = "DIGEST", requires = "one_issue", value_parser = values::digest)]
    expect: Option<Sha256>,
    /// Also fail unless the issue's newest tick is a sound green for the tree of --commit
    #[arg(long, group = "merge_gate")]
    require_sound: bool,
    /// Also fail unless that tick is green and not suspect; this lets review and unaudited through
    #[arg(long, group = "merge_gate")]
    require_green: bool,
    /// The commit to be merged [default: HEAD]
    #[arg(long, value_name = "REV", requires = "merge_gate")]
    commit: Option<String>,
    /// Judge the newest run with this label, so that one of two attempts can be merged
    #[arg(long, value_name = "ID", requires = "merge_gate")]
    run_id: Option<String>,
    /// Waive one kind of reason or signal, such as untested, or the verdict unaudited or suspect; repeatable
    #[arg(long, value_name = "KIND", requires = "merge_gate", value_parser = values::waiver)]
    allow: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<u8> {
    let requirement = if args.require_sound {
        Requirement::Sound
    } else {
        Requirement::NotSuspect
    };
    let Acceptance { waivers, .. } = Acceptance::new(requirement, Waivers(args.allow))?;
    let merge = (args.require_green || args.require_sound).then_some(MergeOptions {
        revision: args.commit,
        run_id: args.run_id,
        requires_green: args.require_green,
        requires_sound: args.require_sound,
        waivers,
    });
    let issue = match merge {
        Some(_) => Some(workspace.issue_or_default(args.issue)?),
        None => args.issue,
    };
    let verification = verify(
        workspace,
        &VerifyOptions {
            issue,
            expected: args.expect,
            merge,
        },
    )?;
    let Findings {
        runs,
        ticks,
        problems,
        unlisted_problems,
        judged,
        ..
    } = &verification.findings;
    let audit = judged.as_ref().map(|(_, tick)| verdict::json(tick));
    terminal::keep_exit_code(if args.json {
        terminal::print_json(&json!({
            "ok": problems.is_empty(), "runs": runs, "ticks": ticks, "problems": problems,
            "unlisted_problems": unlisted_problems, "commits": verification.commits,
            "audit": audit, "open_reasons": verification.open,
        }))
    } else {
        terminal::print(&summary(&verification))
    });
    Ok(if problems.is_empty() {
        exit::OK
    } else {
        exit::NO
    })
}

fn summary(
    Verification {
        findings,
        commits,
        to_merge,
        open,
        next_audit,
        base_to_audit,
    }: &Verification,
) -> String {
    let (screen, mut out) = (terminal::screen(), String::new());
    let mut objected_to = Vec::new();
    for Problem {
        issue,
        tick,
        detail,
    } in &findings.problems
    {
        let issue = issue
            .as_ref()
            .map_or("the store".to_owned(), |key| format!("issue {key}"));
        let tick = tick
            .map(|number| format!(", tick {number}"))
            .unwrap_or_default();
        out.push_str(&format!(
            "{} {}\n",
            screen.paint(Tone::Bad, '✗'),
            harmless(&format!("{issue}{tick}: {detail}"))
        ));
        if let Some(reason) = open.iter().find(|reason| reason.to_string() == *detail) {
            out += &finding::lines_and_acceptance(reason, screen, "    ");
            objected_to.push(reason);
        }
    }
    if findings.unlisted_problems > 0 {
        out.push_str(&format!(
            "and {} more, which are not listed\n",
            findings.unlisted_problems
        ));
    }
    let checked = format!(
        "{} and {}",
        count(findings.runs, "run"),
        count(findings.ticks, "tick")
    );
    let green = to_merge
        .as_ref()
        .map(|commit| format!(", and green for the tree of {}", short_commit(commit)))
        .unwrap_or_default();
    out.push_str(&match findings.count() {
        0 => format!(
            "{} {checked} intact{green}\n",
            screen.paint(Tone::Good, "✓ ok:")
        ),
        problems => format!(
            "{} {} in {checked}\n",
            screen.paint(Tone::Bad, "failed:"),
            count(problems, "problem")
        ),
    });
    if let Some(audit) = findings
        .judged
        .as_ref()
        .and_then(|(_, tick)| tick.facts.audit())
    {
        let word = screen.paint(verdict::tone(audit.verdict), audit.verdict);
        out.push_str(&format!(
            "verdict of its tick: {word}: {}\n",
            verdict::meaning(&audit, harmless)
        ));
    }
    let accepted = open.iter().filter(|reason| reason.accepted.is_some());
    out += &finding::list(accepted, screen, "");
    if let Some(CommitCounts {
        reachable,
        unreachable,
        missing,
    }) = commits
    {
        out.push_str(&format!(
            "commits: {reachable} reachable, {unreachable} unreachable, {missing} missing\n"
        ));
    }
    let run = findings.judged.as_ref().map(|(run, _)| run);
    let to_accept = run.filter(|_| !objected_to.is_empty()).map(|run| {
        let command = next_step::accept_command(run, objected_to);
        format!("if what is named is right, a person accepts it with: {command}")
    });
    for line in [
        advice(findings),
        audit_advice(findings, *next_audit, base_to_audit.as_deref()),
        to_accept,
    ]
    .into_iter()
    .flatten()
    {
        out.push_str(&format!("{}\n", harmless(&line)));
    }
    out
}

/// What to run next; none if nothing is wrong.
fn advice(findings: &Findings) -> Option<String> {
    let issue = findings.problems.first()?.issue.as_deref().map(shell_word);
    let is_intact = findings.objections == findings.count();
    Some(match (&findings.judged, issue) {
        (Some((run, tick)), _) if is_intact => format!(
            "`{}` has the evidence",
            phrases::show_tick(run, tick.number)
        ),
        (None, Some(issue)) if is_intact => {
            format!("`loopdb audit {issue}` judges HEAD, and records a tick")
        }
        (_, Some(issue)) => format!("`loopdb history {issue}` shows what is recorded; {RESTORE}"),
        (_, None) => RESTORE.to_owned(),
    })
}

fn audit_advice(
    findings: &Findings,
    audit: Option<AuditCommand>,
    base: Option<&str>,
) -> Option<String> {
    let ((run, tick), audit) = findings.judged.as_ref().zip(audit)?;
    if let Some(base) = base {
        let command = audit.against(Some(base), run, &tick.facts);
        return Some(format!("this judges all of the work: {command}"));
    }
    if is_unaudited(&tick.facts) {
        return Some(format!(
            "this settles it: {}",
            audit.to_settle(run, &tick.facts)?
        ));
    }
    Some(format!(
        "this judges HEAD anew: {}",
        audit.to_repeat(run, &tick.facts)?
    ))
}
