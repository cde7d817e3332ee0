use std::path::{Path, PathBuf};

use super::context::Context;
use super::filter::FilterFlags;
use super::terminal;
use crate::host::{clock, paths};
use crate::model::error::{Error, Result};
use crate::model::time;
use crate::render::report::{self, Scope};

/// Write one self-contained HTML page about the store, or about an issue
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb report --since 12h --out night.html\n  loopdb report 42 --out 42.html")]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7 [default: the whole store]
    issue: Option<String>,
    /// The file to write; - is stdout
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    filter: FilterFlags,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let filter = args.filter.filter()?;
    let scope = Scope { filter: &filter, made_at: time::stamp(clock::now()?) };
    let page = match &args.issue {
        None => report::store(&scope, &context.ask(|store| store.overview(&filter))?.unwrap_or_default())?,
        Some(typed) => {
            let found = context.ask(|store| {
                let issue = context.issue(store, typed)?;
                Ok((store.stories(&issue, &filter)?, store.forgotten_runs(&issue)?.len(), issue.key))
            })?;
            match found {
                Some((runs, forgotten, key)) => report::issue(&scope, &key, &runs, forgotten)?,
                None => report::issue(&scope, &context.issue_key(typed)?, &Default::default(), 0)?,
            }
        }
    };
    if args.out == Path::new("-") { terminal::print(&page) } else { write(&args.out, &page, &context.store_folder) }
}

fn write(path: &Path, page: &str, store: &Path) -> Result<()> {
    let refused = |cause: &dyn std::fmt::Display| {
        Error::input(format!("cannot write {}: {cause}", path.display())).hint("name another file with --out")
    };
    let (place, store) = (paths::resolve(path), paths::resolve(store));
    let is_a_page_beside_it = place.parent() == Some(&store) && place.extension().is_some_and(|end| end == "html");
    if place.starts_with(&store) && !is_a_page_beside_it {
        return Err(refused(&"it could replace a file of the store"));
    }
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, page));
    written.map_err(|cause| refused(&cause))
}
