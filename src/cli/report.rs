//! `loopdb report`, which writes the HTML report.

use std::path::{Path, PathBuf};

use super::flags::FilterFlags;
use super::terminal;
use crate::engine::commands::report;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;

/// Write an HTML page about all runs, or about one issue
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb report --since 12h --out night.html\n  loopdb report 42 --out 42.html"
)]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7 [default: all]
    issue: Option<String>,
    /// The file to write; - is stdout
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    filter: FilterFlags,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let page = report::page(
        workspace,
        args.issue.as_deref(),
        &args.filter.filter(workspace)?,
    )?;
    if args.out == Path::new("-") {
        terminal::print(&page)
    } else {
        report::save(workspace, &page, &args.out)
    }
}
