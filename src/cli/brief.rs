use std::path::PathBuf;

use super::context::Context;
use super::flags::WhichRun;
use super::terminal;
use super::tick::brief_file::{self, BriefFile};
use super::tick::ledger;
use crate::model::error::{Error, Result};
use crate::model::ledger::decision::Status;

/// Print the next iteration's brief again, from the store
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb brief 42 --brief task.md | claude -p")]
pub struct Args {
    #[command(flatten)]
    which: WhichRun,
    /// The task file, from which the brief is made
    #[arg(long, value_name = "BASE")]
    brief: PathBuf,
    /// Write the brief to FILE as well
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let base = brief_file::read_base(&args.brief)?;
    let out = args.out.as_deref().map(|out| BriefFile::new(out, &args.brief)).transpose()?;
    let brief = context.with_run(&args.which, |store, _, run| {
        run.head.policy.check_has_briefs()?;
        let is_open = run.summary.status == Some(Status::Continue) && !run.is_imported();
        let red = store.iteration(run, run.summary.last_iteration)?.filter(|_| is_open).ok_or_else(|| {
            let state = if run.is_imported() { "imported from keel's ledger" } else { run.status_word() };
            Error::refused(format!("there is no next iteration: the run is {state}"))
                .hint("a brief follows an iteration whose decision is continue; --new-run begins another run")
        })?;
        ledger::stored_brief(store, run, &red, &base, None)
    })?;
    out.iter().try_for_each(|out| out.draft(&brief)?.publish())?;
    terminal::print(&brief)
}
