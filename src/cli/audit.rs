use std::path::PathBuf;

use super::flags::{GateFlags, GlobalFlags, IssueArgument, ReviewerFlag};
use super::{terminal, values};
use crate::engine::commands::audit::audit_head;
use crate::engine::options::{AuditOptions, AuditWish, TaskFile, TickOptions};
use crate::model::audit::acceptance::{Acceptance, Requirement};
use crate::model::audit::waivers::Waivers;
use crate::model::error::{Result, exit};

/// Run the gates on HEAD, and record a verdict on whether their green was earned
///
/// It serves any branch, whether or not a loop was recorded, and runs the branch's code as any test job does. The exit
/// code is 0 only for a green that is sound, or whose every reason is waived.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loopdb audit 42 --base origin/main --gate test='cargo test' --allow never-red"
)]
pub struct Args {
    #[command(flatten)]
    issue: IssueArgument,
    /// Audit against the merge base with REV, by REV's loop.json [default: the run's start, else the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Waive one kind of reason, such as untested or old-failures, or the verdict unaudited; repeatable
    #[arg(long, value_name = "KIND", value_parser = values::waiver)]
    allow: Vec<String>,
    #[command(flatten)]
    reviewer: ReviewerFlag,
    /// The task that the reviewer holds the work to [default: the commit messages since the start]
    #[arg(long, value_name = "FILE")]
    task: Option<PathBuf>,
    /// Add the step to the newest run with this label, or begin one with it
    #[arg(long, value_name = "ID", value_parser = values::label)]
    run_id: Option<String>,
    /// As in keel: where the config is, and the default for -C
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print the keel.loop.v1 document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gate_flags: GateFlags,
}

pub fn execute(args: Args, global: &GlobalFlags) -> Result<u8> {
    let audit = AuditOptions {
        wish: AuditWish::Asked,
        base: args.base,
        acceptance: Acceptance::new(Requirement::Sound, Waivers(args.allow))?,
        reviewer: args.reviewer.reviewer,
        task_file: args.task.map(TaskFile::read).transpose()?,
        ..AuditOptions::default()
    };
    let workspace = global.workspace(args.root)?;
    let gates = args.gate_flags.options();
    let options = TickOptions {
        issue: args.issue.resolve(&workspace)?,
        run_id: args.run_id,
        gates,
        audit,
        ..TickOptions::default()
    };
    let answer = audit_head(&workspace, options)?;
    terminal::keep_exit_code(if args.json {
        terminal::print_json(&answer.json(None))
    } else {
        terminal::print(&answer.summary(terminal::screen()))
    });
    Ok(if answer.is_refused() {
        exit::NO
    } else {
        exit::OK
    })
}
