use super::context::Context;
use super::{flags, terminal};
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::render::ledger;

/// Print runs as ledger JSON in keel's layout, one line each
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb export 42\n  loopdb export > ledger.jsonl")]
pub struct Args {
    /// The issue [default: every run of every issue]
    issue: Option<String>,
    /// Print every run of the issue, not only the newest
    #[arg(long)]
    all: bool,
    /// Use the newest run with this label; with --all or no issue, every run with it
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// The pull request to name [default: the newest given in the run]
    #[arg(long, value_name = "N", value_parser = flags::counting_number())]
    pull_request: Option<i64>,
    /// Accepted for symmetry: the output is JSON either way
    #[arg(long, hide = true)]
    json: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let store = context.store()?;
    let _snapshot = store.snapshot()?;
    let issue = args.issue.as_deref().map(|typed| context.issue(&store, typed)).transpose()?;
    let label = args.run_id.as_deref();
    let newest = issue.as_ref().map(|issue| Context::run(&store, issue, label)).transpose()?;
    terminal::stream(|out| {
        let mut write = |run: Run| match run.is_imported() {
            true => ledger::write_imported(out, &run, &store.keel_record(&run)?.unwrap_or_default(), args.pull_request),
            false => ledger::write_native(out, &run, &|visit| store.each_tick(&run, 1, visit), args.pull_request),
        };
        match newest.filter(|_| !args.all) {
            Some(run) => write(run),
            None => store.each_run(issue.as_ref(), |run| if run.answers_to(label) { write(run) } else { Ok(()) }),
        }
    })
}
