//! `loopdb diff`, which prints what a run or a tick changed.

use std::io::IsTerminal;

use super::flags::IssueArgument;
use super::{terminal, values};
use crate::engine::commands::diff::{self, DiffOptions};
use crate::engine::workspace::Workspace;
use crate::model::error::{Error, Result};
use crate::model::patch::{file_patch, spelling};
use crate::model::text;

/// Print what the agent changed, as a patch
///
/// It covers the issue's newest run, or all of its turns if the hook recorded them. Open reasons are named on stderr.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb diff 42 --stat\n  loopdb diff 42 --tick 2 | git apply")]
pub struct Args {
    #[command(flatten)]
    issue: IssueArgument,
    /// Print only what changed at this tick; `loopdb history` has the numbers
    #[arg(long, value_name = "N", value_parser = values::counting_number())]
    tick: Option<i64>,
    /// Use the newest run with this label, rather than the newest of all
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// List the files and count their lines instead
    #[arg(long)]
    stat: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(
    Args {
        issue,
        tick,
        run_id,
        stat,
        json,
    }: Args,
    workspace: &Workspace,
) -> Result<()> {
    let view = diff::diff(
        workspace,
        &DiffOptions {
            issue: issue.resolve(workspace)?,
            run_id,
            tick,
            only_stat: stat,
        },
    )?;
    let screen = terminal::screen();
    if file_patch::is_cut(&view.patch) {
        terminal::warn("a patch was cut at 1 MiB, so the changes of some files are left out");
    }
    let binaries = file_patch::binary_paths(&view.patch);
    if !binaries.is_empty() && !stat {
        terminal::warn(&format!(
            "binary or huge files are named, not diffed: {}",
            text::some_of(binaries, 3)
        ));
    }
    if view.patch.contains("[REDACTED:") && !stat {
        terminal::warn(
            "the patch has lines that were redacted, so it does not give back those files as they were",
        );
    }
    if !json {
        view.remarks().iter().for_each(|line| terminal::note(line));
    }
    if json {
        terminal::print_json(&view.json(stat))
    } else if stat {
        terminal::print(&view.stat(screen))
    } else if view.patch.is_empty() {
        terminal::note("nothing changed");
        Ok(())
    } else if screen.colour || std::io::stdout().is_terminal() {
        terminal::print(&view.text(screen))
    } else {
        terminal::stream(|out| {
            out.write_all(&spelling::to_bytes(&view.patch))
                .map_err(Error::output)
        })
    }
}
