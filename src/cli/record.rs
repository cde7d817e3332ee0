//! `loopdb record`, which records one gate run of a loop that the caller drives.

use std::path::{Path, PathBuf};

use super::flags::{self, AuditFlags, GlobalFlags, TickFlags};
use super::{terminal, values};
use crate::engine::commands::record::{RecordOptions, record};
use crate::engine::options::AuditWish;
use crate::model::audit::acceptance::Requirement;
use crate::model::error::{Error, Result, exit};
use crate::model::ledger::admission::TickKind;
use crate::model::ledger::decision::Status;
use crate::render::answer::Answer;

/// Record one iteration: run the gates or take their results, and say whether the work is done
///
/// The gates come from --gates, from --gate and --gate-result, or else from loop.json. The exit code is 0 if the work is
/// done, or may go on. It is 1 if no iteration is left, if a gate has no command, if the verdict stays suspect, or if
/// --require-sound is not met.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopdb record 42 --loop --gate test='cargo test' --gate lint='cargo clippy'
  loopdb record 42 --gate-result test=pass

keel:
  keel run-gates .keel/project.yaml --json |
      loopdb record 42 --loop --gates - --brief task.md --out next.md")]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7
    issue: String,
    /// The iteration that just ran; giving it makes a retry safe [default: the run's last plus one]
    #[arg(long, value_name = "K", value_parser = values::counting_number())]
    iteration: Option<i64>,
    /// Record the gates under this label, without counting it as an iteration
    #[arg(long, value_name = "LABEL", value_parser = values::label, conflicts_with = "iteration")]
    step: Option<String>,
    /// The commit that the gates ran on [default: HEAD]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Print the agent's next prompt, made from this task file and the gates' output
    #[arg(long, value_name = "TASK")]
    brief: Option<PathBuf>,
    /// Write that prompt to FILE as well
    #[arg(long, value_name = "FILE", requires = "brief")]
    out: Option<PathBuf>,
    /// Exit with 10 rather than 0 if another iteration is needed
    #[arg(long)]
    detailed_exit_code: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Read the gates' results from a JSON file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["gate", "gate_result"], help_heading = "Gates", action = clap::ArgAction::Append)]
    gates: Vec<PathBuf>,
    /// Give the result of a gate that ran elsewhere; repeatable
    #[arg(long, value_name = "ID=pass|fail", value_parser = values::gate_result, help_heading = "Gates")]
    gate_result: Vec<(String, bool)>,
    /// Keep a copy of FILE with this iteration; repeatable
    #[arg(long, value_name = "FILE", help_heading = "What to keep")]
    attach: Vec<PathBuf>,
    /// Read tokens and cost from the JSON that claude, codex, gemini or opencode printed; - is stdin
    #[arg(long, value_name = "FILE", help_heading = "What to keep")]
    usage: Option<PathBuf>,
    /// Register the tick{N}-* files in a runner's own folder, and prune that folder from now on
    #[arg(long, value_name = "DIR", requires = "tick", help_heading = flags::KEEL_HEADING)]
    outputs: Option<PathBuf>,
    /// The runner's number for this tick
    #[arg(long, value_name = "N", requires = "outputs", value_parser = values::counting_number(), help_heading = flags::KEEL_HEADING)]
    tick: Option<i64>,
    #[command(flatten)]
    tick_flags: TickFlags,
    #[command(flatten)]
    audit: AuditFlags,
}

pub fn execute(mut args: Args, global: &GlobalFlags) -> Result<u8> {
    let workspace = global.workspace(args.tick_flags.root())?;
    // Letting the last one win could drop a red report.
    if args.gates.len() > 1 {
        return Err(
            Error::input("--gates is given more than once").hint("join the reports into one list")
        );
    }
    let options = RecordOptions {
        tick: args.tick_flags.options(
            args.issue,
            args.audit.options(
                AuditWish::IfConfigured,
                Requirement::NotSuspectAgainstAStart,
            )?,
        ),
        kind: match (args.step, args.iteration) {
            (Some(label), _) => TickKind::Step(label),
            (None, Some(iteration)) => TickKind::Iteration(iteration),
            (None, None) => TickKind::NextIteration,
        },
        revision: args.commit,
        report: args.gates.pop(),
        results: args.gate_result,
        task_file: args.brief,
        brief_file: args.out,
        attachments: args.attach,
        usage: args.usage,
        runner_tick: args.outputs.zip(args.tick),
    };
    let answer = record(&workspace, &options)?;
    terminal::keep_exit_code(print(&answer, options.brief_file.as_deref(), args.json));
    Ok(match answer.tick.facts.status {
        Some(Status::Done) | None if answer.is_refused() => exit::NO,
        Some(status) if status.blocked() => exit::NO,
        Some(Status::Continue) if args.detailed_exit_code => exit::CONTINUE,
        _ => exit::OK,
    })
}

fn print(answer: &Answer, brief_file: Option<&Path>, as_json: bool) -> Result<()> {
    if as_json {
        return terminal::print_json(
            &answer.json(brief_file.map(Path::to_string_lossy).as_deref()),
        );
    }
    let Some(brief) = &answer.brief else {
        return terminal::print(&answer.summary(terminal::screen()));
    };
    // stdout is the agent's prompt, so the signals and the reasons go to the person on stderr.
    let facts = &answer.tick.facts;
    for signal in &facts.signals {
        let message = format!("{}: {}", signal.kind, signal.detail);
        if signal.level.is_warning() {
            terminal::warn(&message);
        } else {
            terminal::note(&message);
        }
    }
    for reason in facts.refused_audit().iter().flat_map(|it| &it.reasons) {
        terminal::warn(&format!("{}: {}", reason.kind, reason.detail));
    }
    terminal::print(brief)
}
