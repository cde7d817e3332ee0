//! The command line: one file per subcommand, which parses its flags, calls the other folders and prints.

mod block;
mod brief;
mod closure;
mod completions;
mod context;
mod dump;
mod export;
mod filter;
mod flags;
mod history;
mod import;
mod info;
mod list;
mod man;
mod prune;
mod record;
mod report;
mod run;
mod search;
mod show;
mod sql;
mod stats;
mod terminal;
mod tick;
mod verify;

use clap::{Parser, Subcommand};

use self::context::{Context, GlobalFlags};
use crate::host::interrupt;
use crate::model::error::{Result, exit};
use crate::render;

/// The record of coding-agent loops: every gate run, decision and commit, in SQLite
#[derive(Parser)]
#[command(name = "loopdb", bin_name = "loopdb", version, max_term_width = 100, args_override_self = true)]
#[command(after_help = "Example:
  loopdb run 42 --brief task.md --agent 'claude -p' --gate test='cargo test'
  loopdb history 42

Exit codes: 0 success, 1 blocked or check failed, 2 bad input, 3 record refused, 4 store unusable.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalFlags,
}

// Only the flags of the command that is called are built, so the descriptions have to stand here.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Drive the whole loop: agent, gates, record, and round again until green or out of budget
    ///
    /// Started again after a crash or a stop, it goes on from the ledger. The exit code is 0 for done, and 1 for any
    /// other stop.
    Run(Box<run::Args>),
    /// Record one gate run, and say whether the loop goes on
    ///
    /// The gates come from a report, from --gate and --gate-result, or else from the config. The exit code is 0 for
    /// continue and done, and 1 when the loop is blocked.
    Record(Box<record::Args>),
    /// Print the next iteration's brief again, from the store
    Brief(brief::Args),
    /// Show an issue's runs as a timeline: commits, verdicts, decisions and signals
    History(history::Args),
    /// Show one tick with its evidence: gate output, failing tests, changes and files
    Show(show::Args),
    /// Check that the record has not been touched; with --require-green, that it vouches for a commit
    ///
    /// The exit code is 1 if there is any problem.
    Verify(verify::Args),
    /// Print the Markdown comment that closes an issue
    Closure(closure::Args),
    /// Print a run's run_context.implement_loop value, as keel's ledger holds it
    Block(block::Args),
    /// Print runs as ledger JSON in keel's layout, one line each
    Export(export::Args),
    /// List runs, the most recently active first
    List(list::Args),
    /// Find a failure in kept gate output and failing tests, and the commit that fixed it
    Search(search::Args),
    /// Show what budget and which agent are worth paying for, and which gates block or flake
    Stats(stats::Args),
    /// Run one read-only SQL statement over the views v_runs, v_ticks, v_gates and v_tests
    Sql(sql::Args),
    /// Write one self-contained HTML page about the store, or about an issue
    Report(report::Args),
    /// Import keel's run-ledger.jsonl, or an archive from `dump`
    ///
    /// Importing again adds nothing. A bad line is named, and nothing is imported.
    Import(import::Args),
    /// Print the ledger and its kept evidence rows as an archive that `import` reads
    ///
    /// Files are listed by name and hash only.
    Dump(dump::Args),
    /// Prune old evidence now, and give the space back
    ///
    /// Every record prunes its own issue. The ledger is kept for good, unless --forget is given.
    Prune(prune::Args),
    /// Show which store and config are in use, and what they resolve to
    Info(info::Args),
    /// Print the rules of the loop as JSON
    #[command(after_help = "Example:\n  loopdb contract | jq .statuses")]
    Contract {
        /// Accepted for symmetry: the output is JSON either way
        #[arg(long, hide = true)]
        json: bool,
    },
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Write the man pages into a folder, or print the main one
    Man(man::Args),
}

pub fn main() -> u8 {
    interrupt::install();
    match Cli::try_parse() {
        Ok(cli) => dispatch(cli).unwrap_or_else(|error| terminal::report(&error)),
        Err(usage) => {
            // With stdout or stderr closed there is nobody to tell.
            let _ = usage.print();
            if usage.use_stderr() { exit::INPUT } else { exit::OK }
        }
    }
}

fn dispatch(Cli { command, global }: Cli) -> Result<u8> {
    terminal::choose_colour(global.color);
    let context = || Context::new(&global, None);
    let succeeded = |done: Result<()>| done.map(|()| exit::OK);
    match command {
        Command::Run(args) => run::execute(*args, &global),
        Command::Record(args) => record::execute(*args, &global),
        Command::Verify(args) => verify::execute(args, &context()?),
        Command::Brief(args) => succeeded(brief::execute(args, &context()?)),
        Command::History(args) => succeeded(history::execute(args, &context()?)),
        Command::Show(args) => succeeded(show::execute(args, &context()?)),
        Command::Closure(args) => succeeded(closure::execute(args, &context()?)),
        Command::Block(args) => succeeded(block::execute(args, &context()?)),
        Command::Export(args) => succeeded(export::execute(args, &context()?)),
        Command::List(args) => succeeded(list::execute(args, &context()?)),
        Command::Search(args) => succeeded(search::execute(args, &context()?)),
        Command::Stats(args) => succeeded(stats::execute(args, &context()?)),
        Command::Sql(args) => succeeded(sql::execute(args, &context()?)),
        Command::Report(args) => succeeded(report::execute(args, &context()?)),
        Command::Import(args) => succeeded(import::execute(args, &context()?)),
        Command::Dump(args) => succeeded(dump::execute(args, &context()?)),
        Command::Prune(args) => succeeded(prune::execute(args, &context()?)),
        Command::Info(args) => succeeded(info::execute(args, &context()?)),
        Command::Contract { .. } => succeeded(terminal::print_json(&render::contract::contract())),
        Command::Completions(args) => succeeded(completions::execute(args)),
        Command::Man(args) => succeeded(man::execute(args)),
    }
}
