//! `loopdb audit`: its flags, and the formats in which it answers.

use std::io::Write;
use std::path::PathBuf;

use super::flags::{self, GateFlags, GlobalFlags, IssueArgument, ReviewerFlag};
use super::{terminal, values};
use crate::engine::commands::audit::{audit_head, number_lines_as_in_the_branch};
use crate::engine::options::{AuditOptions, AuditWish, GivenTask, TickOptions, WhichRun};
use crate::engine::workspace::Workspace;
use crate::model::audit::acceptance::{Acceptance, Requirement};
use crate::model::audit::waivers::Waivers;
use crate::model::error::{Error, Result, exit};
use crate::model::gates::evidence::GateEvidence;
use crate::render::answer::Answer;
use crate::render::check::outcome::{self, CheckOutcome};
use crate::render::check::{github, sarif, summary};
use crate::render::show;

/// Check a branch: run the gates on HEAD, and give a verdict on whether the work earned the pass
///
/// It works on any branch, whoever wrote it. It runs the branch's code, as any test job does. The exit code is 0 if
/// the verdict is sound, or if every reason is accepted, allowed or milder than --fail-on.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb audit\n  loopdb audit 42 --base origin/main --gate test='cargo test' --fail-on suspect --format github"
)]
pub struct Args {
    #[command(flatten)]
    issue: IssueArgument,
    /// The branch that the work will join; its loop.json is used [default: where the issue's run began, else the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The mildest verdict that fails the check; a failed gate always does
    #[arg(long, value_name = "VERDICT", default_value = "review")]
    fail_on: FailOn,
    /// Let one kind of reason through, such as untested or old-failures, or the verdict unaudited; repeatable
    #[arg(long, value_name = "KIND", value_parser = values::waiver)]
    allow: Vec<String>,
    /// Accept every reason that this audit finds, in the name of this person
    #[arg(long, value_name = "NAME", value_parser = values::label)]
    accepted_by: Option<String>,
    #[command(flatten)]
    reviewer: ReviewerFlag,
    /// A file that tells the reviewer what was asked for [default: the branch's commit messages]
    #[arg(long, value_name = "FILE")]
    task: Option<PathBuf>,
    /// Add the result to the newest run with this label, or begin one with it
    #[arg(long, value_name = "ID", value_parser = values::label)]
    run_id: Option<String>,
    /// The folder that has the config; it is also the default for -C
    #[arg(long, value_name = "DIR", help_heading = flags::KEEL_HEADING)]
    root: Option<PathBuf>,
    /// How to print the answer; github prints annotations, and adds a summary to $GITHUB_STEP_SUMMARY
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "text",
        conflicts_with = "json"
    )]
    format: CheckFormat,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gate_flags: GateFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Review,
    Suspect,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum CheckFormat {
    Text,
    Github,
    Sarif,
    Markdown,
}

pub fn execute(args: Args, global: &GlobalFlags) -> Result<u8> {
    let waivers = Waivers(args.allow);
    if waivers.allow_any_suspect_green() {
        return Err(
            Error::input("--allow suspect would let any green pass an audit")
                .hint("waive each kind of reason by its name, as in --allow original-tests-fail"),
        );
    }
    let requirement = match args.fail_on {
        FailOn::Review => Requirement::Sound,
        FailOn::Suspect => Requirement::NotSuspect,
    };
    let audit = AuditOptions {
        wish: AuditWish::Asked,
        base: args.base,
        acceptance: Acceptance::new(requirement, waivers)?,
        reviewer: args.reviewer.reviewer,
        task_file: args.task.map(GivenTask::read).transpose()?,
        ..AuditOptions::default()
    };
    let mut workspace = global.workspace(args.root)?;
    if args.format == CheckFormat::Github {
        workspace.keep_gates_from_files(&github::FILES_OF_A_STEP);
    }
    let gates = args.gate_flags.options();
    let options = TickOptions {
        issue: args.issue.resolve(&workspace)?,
        run_id: args.run_id,
        gates,
        audit,
        ..TickOptions::default()
    };
    let mut answer = audit_head(&workspace, options, args.accepted_by.as_deref())?;
    if args.format == CheckFormat::Github && is_githubs_merge(&answer) {
        number_lines_as_in_the_branch(&workspace, &mut answer);
    }
    terminal::keep_exit_code(if args.json {
        terminal::print_json(&answer.json(None))
    } else {
        print(&workspace, &answer, args.format)
    });
    Ok(if outcome::fails_the_check(&answer) {
        exit::NO
    } else {
        exit::OK
    })
}

/// A pull request's job checks out a merge, but its annotations are shown on the branch's own files.
fn is_githubs_merge(answer: &Answer) -> bool {
    let variable = |name| std::env::var(name).unwrap_or_default();
    variable("GITHUB_REF").starts_with("refs/pull/")
        && answer.tick.facts.commit.as_deref() == Some(&variable("GITHUB_SHA"))
}

fn print(workspace: &Workspace, answer: &Answer, format: CheckFormat) -> Result<()> {
    let evidence = evidence_of_a_red(workspace, answer);
    let outcome = CheckOutcome {
        answer,
        evidence: &evidence,
    };
    let screen = terminal::screen();
    match format {
        CheckFormat::Text => print_in_a_log(&answer.summary(screen)),
        CheckFormat::Sarif => terminal::print_json(&sarif::log(&outcome)),
        CheckFormat::Markdown => print_in_a_log(&summary::markdown(
            &outcome,
            summary::MAX_BYTES_OF_A_COMMENT,
        )),
        CheckFormat::Github => {
            add_to_the_job_summary(&outcome);
            // The store ends with the job, so the log must hold what `loopdb show` would.
            let log = if evidence.is_empty() {
                answer.without_next_steps(screen)
            } else {
                show::text(
                    screen,
                    None,
                    &answer.run,
                    &answer.tick,
                    Some(&evidence),
                    &[],
                    &answer.open,
                )
            };
            terminal::print(&(github::without_commands(&log) + &github::annotations(&outcome)))
        }
    }
}

/// GitHub's runner looks for commands in whatever a step prints.
fn print_in_a_log(text: &str) -> Result<()> {
    if std::env::var_os("GITHUB_ACTIONS").is_some() {
        terminal::print(&github::without_commands(text))
    } else {
        terminal::print(text)
    }
}

/// Returns what the gates printed. It is empty if none is red, or if the store no longer has it.
fn evidence_of_a_red(workspace: &Workspace, answer: &Answer) -> Vec<GateEvidence> {
    if answer.tick.facts.audit().is_some() {
        return Vec::new();
    }
    let which = WhichRun {
        issue: answer.run.head.issue.clone(),
        run_id: None,
    };
    match workspace.tick_in_full(&which, Some(answer.tick.number)) {
        Ok(tick) => tick.evidence.unwrap_or_default(),
        Err(error) => {
            terminal::warn(&format!("the gates' output could not be read: {error}"));
            Vec::new()
        }
    }
}

/// A summary that cannot be written changes no verdict, so that is only a warning.
fn add_to_the_job_summary(outcome: &CheckOutcome) {
    let Some(path) = std::env::var_os(github::SUMMARY_FILE).filter(|path| !path.is_empty()) else {
        return;
    };
    let markdown = summary::markdown(outcome, summary::MAX_BYTES_OF_A_JOB_SUMMARY);
    let file = std::fs::File::options()
        .append(true)
        .create(true)
        .open(&path);
    if let Err(cause) = file.and_then(|mut file| write!(file, "\n{markdown}")) {
        terminal::warn(&format!(
            "the job's summary could not be written to {}: {cause}",
            path.display()
        ));
    }
}
