//! `loopdb run`, which drives an agent until the gates pass.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::flags::{AuditFlags, GlobalFlags, TickFlags};
use super::progress::Progress;
use super::{terminal, values};
use crate::engine::commands::run::context::{LoopOptions, LoopTask, implementer_of};
use crate::engine::commands::run::driver::{LoopEnd, drive};
use crate::engine::commands::run::stop::Stop;
use crate::engine::options::AuditWish;
use crate::model::audit::acceptance::Requirement;
use crate::model::error::{Result, exit};
use crate::model::ledger::commit_message::SubjectTemplate;
use crate::model::ledger::decision::Status;
use crate::model::time;
use crate::render::answer::Answer;
use crate::render::finding::ToldReasons;
use crate::render::next_step::{self, NextCommand};
use crate::render::style::{harmless, harmless_lines};
use crate::render::{phrases, tick_json};

/// Call an agent again and again until the gates pass, and give a verdict on its work
///
/// Each iteration calls the agent and then runs the gates. If one fails, the next prompt quotes what it printed. If the
/// verdict is suspect, the agent is sent back once. After a crash or a stop, the same command goes on where it left off.
///
/// The exit code is 0 if the work is done. It is 1 if the loop stops for any other cause, if the verdict stays suspect,
/// or if --require-sound is not met.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopdb run 42 --task 'Fix the failing tests' --auto-commit \\
      --agent 'claude -p --output-format json --permission-mode acceptEdits'
  loopdb run 42 --brief task.md --gate test='cargo test' --budget 10 --auto-commit \\
      --agent 'codex exec --json --sandbox workspace-write'")]
#[command(group = clap::ArgGroup::new("the_task").required(true))]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7
    issue: String,
    /// A file that says what the agent is to do
    #[arg(long, value_name = "TASK", group = "the_task")]
    brief: Option<PathBuf>,
    /// What the agent is to do, in place of a file
    #[arg(long, value_name = "TEXT", group = "the_task", allow_hyphen_values = true, value_parser = values::task_text)]
    task: Option<String>,
    /// The agent's shell command; it gets its prompt on stdin, and the variables LOOPDB_ISSUE, LOOPDB_ITERATION and LOOPDB_BRIEF
    #[arg(long, value_name = "CMD", value_parser = values::shell_command)]
    agent: String,
    /// Commit the work after each iteration; a new run then needs a clean worktree
    #[arg(long, conflicts_with = "no_git")]
    auto_commit: bool,
    /// Each commit's subject, such as 'fix: {title} (#{issue}, try {k})', where {k} is the iteration
    #[arg(long, value_name = "TEMPLATE")]
    commit_subject: Option<SubjectTemplate>,
    /// End the agent after S seconds [default: never]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    agent_timeout: Option<f64>,
    /// Stop before an iteration once the run has cost this much
    #[arg(long, value_name = "USD", value_parser = values::positive_number)]
    max_cost: Option<f64>,
    /// Stop before an iteration once all runs of the issue together have cost this much
    #[arg(long, value_name = "USD", value_parser = values::positive_number)]
    max_issue_cost: Option<f64>,
    /// If the agent meets a rate limit or an overloaded API, wait and call it again, for at most this long in all, such as 6h
    #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
    wait_on_limit: Option<Duration>,
    /// Stop when three iterations in a row fail the same way
    #[arg(long)]
    stop_on_stall: bool,
    /// Print only the result, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tick_flags: TickFlags,
    #[command(flatten)]
    audit: AuditFlags,
    /// Run the gates only once for each iteration; the verdict is then at best unaudited
    #[arg(long, conflicts_with_all = ["audit", "require_sound", "base", "reviewer"], help_heading = "Verdict")]
    no_audit: bool,
}

pub fn execute(args: Args, global: &GlobalFlags) -> Result<u8> {
    let told = Arc::new(Mutex::new(ToldReasons::default()));
    let progress = if args.json {
        Progress::default()
    } else {
        Progress::with_ticks_on_stdout(Arc::clone(&told))
    };
    let workspace = global.workspace_with(args.tick_flags.root(), progress)?;
    let wish = if args.no_audit {
        AuditWish::Declined
    } else {
        AuditWish::UnlessTurnedOff
    };
    let mut tick = args.tick_flags.options(
        args.issue,
        args.audit.options(wish, Requirement::NotSuspect)?,
    );
    tick.policy.enable = true;
    tick.implementer = tick.implementer.or_else(|| implementer_of(&args.agent));
    let task = match args.brief {
        Some(path) => LoopTask::File(path),
        None => LoopTask::Text(args.task.unwrap_or_default()),
    };
    let options = LoopOptions {
        tick,
        task,
        agent: args.agent,
        agent_timeout_seconds: args.agent_timeout,
        auto_commit: args.auto_commit,
        commit_subject: args.commit_subject,
        max_cost_usd: args.max_cost,
        max_issue_cost_usd: args.max_issue_cost,
        wait_on_limit: args.wait_on_limit,
        stop_on_stall: args.stop_on_stall,
    };
    let LoopEnd {
        last_answer: answer,
        stop,
    } = drive(&workspace, &options)?;
    let mut told = told.lock().unwrap_or_else(PoisonError::into_inner);
    terminal::keep_exit_code(match &stop {
        _ if args.json => terminal::print_json(&json(&answer, stop.as_ref())),
        Some(stop) => terminal::print(&why_it_stopped(stop, &answer)),
        None => terminal::print(&answer.closing_message(terminal::screen(), &mut told)),
    });
    let is_done = stop.is_none() && answer.tick.facts.status == Some(Status::Done);
    Ok(if is_done && !answer.is_refused() {
        exit::OK
    } else {
        exit::NO
    })
}

/// Returns the last tick's document, with `stopped`.
fn json(answer: &Answer, stop: Option<&Stop>) -> serde_json::Value {
    let mut next_action = stop.map_or_else(|| answer.next_action(), Stop::explain);
    if let Some(printed) = stop.and_then(Stop::printed) {
        next_action += &format!("\n{printed}");
    }
    let more = serde_json::json!({"next_action": next_action, "stopped": stop.map(Stop::word)});
    tick_json::merged(answer.json(None), more)
}

/// Explains a stop, and quotes what another program said of its cause.
fn why_it_stopped(stop: &Stop, answer: &Answer) -> String {
    let (screen, mut out) = (terminal::screen(), String::new());
    screen.wrap(&mut out, "", "", &harmless(&stop.explain()));
    let printed = stop.printed().into_iter().flat_map(harmless_lines);
    out.extend(printed.map(|line| format!("  | {line}\n")));
    let show = phrases::command_about("show", &answer.run);
    out + &next_step::text(screen, &[NextCommand::new("For the details:", show)])
}
