//! `import` reads its input once, checking every line into a spool, and only then writes. So a bad line costs
//! nothing, and a slow pipe holds no lock.

mod check;
mod spool;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use self::check::Checker;
use self::spool::Item;
use super::context::Context;
use super::terminal;
use crate::input::decode;
use crate::input::lines::Lines;
use crate::model::error::Result;
use crate::model::text::count;
use crate::store::merge::{Merged, Merger};

/// Import keel's run-ledger.jsonl, or an archive from `dump`
///
/// Importing again adds nothing. A bad line is named, and nothing is imported.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb import .keel/state/run-ledger.jsonl\n  gunzip -c backup.jsonl.gz | loopdb import -"
)]
pub struct Args {
    /// The file; - is stdin
    file: PathBuf,
    /// Pass over bad lines, and the archived runs that they belong to
    #[arg(long)]
    skip_invalid: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let config = context.config()?;
    // A store that cannot be used should say so before a long read.
    context.store_if_any()?;
    let name = if args.file.as_os_str() == "-" { "stdin".to_owned() } else { args.file.display().to_string() };
    let (source, size) = open(&args).map_err(|cause| decode::cannot_read(&name, cause))?;
    let bar = progress("checking", size);
    let text =
        decode::utf8_stream(bar.wrap_read(source), |_| None).map_err(|cause| decode::cannot_read(&name, cause))?;
    let checked = Checker::new(&name, args.skip_invalid, &config.redaction, &bar)?.check(Lines::new(text));
    bar.finish_and_clear();
    let checked = checked?;
    if let Some(ours) = (!checked.repositories.is_empty()).then(|| context.origin()).flatten() {
        let others = checked.repositories.iter().filter(|theirs| !theirs.eq_ignore_ascii_case(&ours));
        others
            .for_each(|theirs| terminal::warn(&format!("{name} has runs of another repository: {theirs}, not {ours}")));
    }
    let Merged { imported, duplicates, diverged } = merge(context, checked.spool)?;
    let skipped = checked.skipped + diverged;
    if args.json {
        return terminal::print_json(
            &json!({"imported": imported, "duplicates": duplicates, "skipped": skipped, "diverged": diverged}),
        );
    }
    let diverged = if diverged > 0 { format!("; {} diverged", count(diverged, "run")) } else { String::new() };
    terminal::print(&format!(
        "Imported {}; {duplicates} already in the store; {} skipped{diverged}.\n",
        count(imported, "run"),
        count(checked.skipped, "line")
    ))
}

fn open(args: &Args) -> std::io::Result<(Box<dyn Read>, Option<u64>)> {
    if args.file.as_os_str() == "-" {
        return Ok((Box::new(std::io::stdin()), None));
    }
    let file = File::open(&args.file)?;
    let size = file.metadata().ok().filter(std::fs::Metadata::is_file).map(|found| found.len());
    Ok((Box::new(file), size))
}

fn merge(context: &Context, spool: spool::Spool) -> Result<Merged> {
    if spool.length() == 0 {
        return Ok(Merged::default());
    }
    let store = context.store_for_writing()?;
    let bar = progress("importing", Some(spool.length()));
    let add = |merger, item| match item {
        Item::Keel(mut arrival) => Merger::add_keel_run(merger, &mut arrival),
        Item::Archived(entry) => Merger::add_entry(merger, entry),
    };
    let merged = Merger::new(&store).and_then(|merger| spool.fold(&bar, merger, add)).and_then(Merger::finish);
    bar.finish_and_clear();
    merged.map_err(|error| error.hint("some runs may be in the store already; importing again adds the rest"))
}

/// It draws nothing unless stderr is a terminal.
fn progress(what: &'static str, bytes: Option<u64>) -> ProgressBar {
    let template =
        if bytes.is_some() { "{msg:9} {wide_bar} {bytes}/{total_bytes}" } else { "{msg:9} {spinner} {bytes}" };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bytes.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style).with_message(what)
}
