//! `loopdb status`, which shows and follows the loops at work.

use super::terminal;
use crate::engine::commands::status::{self, LoopNews};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::ledger::activity::LoopState;
use crate::render::json;
use crate::render::status::{self as render, LoopStatus};

/// Show the loops that are running now, or were interrupted
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb status\n  loopdb status 42 --follow")]
pub struct Args {
    /// Show only this issue
    issue: Option<String>,
    /// Keep printing the output of the agent and the gates, until the loops end
    #[arg(long, short)]
    follow: bool,
    /// Print JSON; with --follow, a line of it at each change of phase
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let look = || status::listed(workspace, args.issue.as_deref());
    let (screen, mut loops) = (terminal::screen(), look()?);
    let print_json_line =
        |loops: &[LoopStatus]| terminal::stream(|out| json::write_line(out, &render::json(loops)));
    match (args.json, args.follow) {
        (true, true) => print_json_line(&loops)?,
        (true, false) => terminal::print_json(&render::json(&loops))?,
        (false, true) => terminal::print(&render::text(screen, &loops))?,
        (false, false) => {
            let text = render::text(screen, &loops) + &render::how_to_follow(screen, &loops);
            terminal::print(&text)?
        }
    }
    loops.retain(|listed| args.follow && listed.seen.state == LoopState::Running);
    let followed: Vec<String> = loops
        .iter()
        .map(|listed| listed.run.head.uid.clone())
        .collect();
    if followed.is_empty() {
        return Ok(());
    }
    let mut last_heard = followed.first().filter(|_| followed.len() == 1).cloned();
    status::follow(workspace, loops, &mut |news| match news {
        LoopNews::Changed if args.json => print_json_line(&look()?),
        LoopNews::Lines(listed, lines) if !args.json => {
            let uid = &listed.run.head.uid;
            if last_heard.replace(uid.clone()).as_ref() != Some(uid) {
                terminal::print(&format!("\n{}\n", listed.name(screen)))?;
            }
            terminal::print(&render::log_lines(lines))
        }
        _ => Ok(()),
    })?;
    let mut died = look()?;
    died.retain(|listed| followed.contains(&listed.run.head.uid));
    if args.json || died.is_empty() {
        Ok(())
    } else {
        terminal::print(&format!("\n{}", render::text(screen, &died)))
    }
}
