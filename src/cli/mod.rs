//! The command line: one file per subcommand, which turns its flags into options for the engine, and prints.

mod audit;
mod block;
mod brief;
mod closure;
mod completions;
mod diff;
mod dump;
mod export;
mod fetch;
mod filter;
mod flags;
mod history;
mod hook;
mod import;
mod info;
mod init;
mod list;
mod logging;
mod man;
mod progress;
mod prune;
mod push;
mod record;
mod report;
mod run;
mod search;
mod sharing_flags;
mod show;
mod sql;
mod start;
mod stats;
mod status;
mod terminal;
mod verify;
mod why;

use clap::{CommandFactory, Parser, Subcommand};

use self::flags::GlobalFlags;
use crate::model::error::{Result, exit};
use crate::render;

/// The record of coding-agent loops: every gate run, decision and commit, in SQLite
#[derive(Parser)]
#[command(name = "loopdb", bin_name = "loopdb", version, max_term_width = 100, args_override_self = true)]
#[command(after_help = "Example:
  loopdb run 42 --brief task.md --gate test='cargo test' --auto-commit --require-sound \\
      --agent 'claude -p --output-format json --permission-mode acceptEdits'
  loopdb history 42

Exit codes: 0 success, 1 blocked or check failed, 2 bad input, 3 record refused, 4 store or remote unusable.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalFlags,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Run(Box<run::Args>),
    Hook(Box<hook::Args>),
    Status(status::Args),
    Start(Box<start::Args>),
    Record(Box<record::Args>),
    Audit(audit::Args),
    Brief(brief::Args),
    History(history::Args),
    Show(show::Args),
    Diff(diff::Args),
    Why(why::Args),
    Verify(verify::Args),
    Closure(closure::Args),
    Block(block::Args),
    Export(export::Args),
    List(list::Args),
    Search(search::Args),
    Stats(stats::Args),
    Sql(sql::Args),
    Report(report::Args),
    Import(import::Args),
    Dump(dump::Args),
    Push(push::Args),
    Fetch(fetch::Args),
    Prune(prune::Args),
    Info(info::Args),
    /// Print the rules of the loop as JSON
    #[command(after_help = "Example:\n  loopdb contract | jq .statuses")]
    Contract {
        /// Accepted for symmetry: the output is JSON either way
        #[arg(long, hide = true)]
        json: bool,
    },
    Completions(completions::Args),
    Man(man::Args),
}

pub fn main() -> u8 {
    match Cli::try_parse() {
        Ok(cli) => dispatch(cli).unwrap_or_else(|error| terminal::report(&error)),
        Err(usage) if usage.use_stderr() && hook::is_called(&Cli::command()) => hook::refuse(&usage),
        Err(usage) => {
            // With stdout or stderr closed there is nobody to tell.
            let _ = usage.print();
            if usage.use_stderr() { exit::INPUT } else { exit::OK }
        }
    }
}

fn dispatch(Cli { command, global }: Cli) -> Result<u8> {
    terminal::choose_colour(global.color);
    logging::start();
    let workspace = || global.workspace(None);
    let succeeded = |done: Result<()>| done.map(|()| exit::OK);
    match command {
        Command::Run(args) => run::execute(*args, &global),
        Command::Hook(args) => Ok(hook::execute(*args, &global)),
        Command::Record(args) => record::execute(*args, &global),
        Command::Start(args) => succeeded(start::execute(*args, &global)),
        Command::Audit(args) => audit::execute(args, &global),
        Command::Verify(args) => verify::execute(args, &workspace()?),
        Command::Status(args) => succeeded(status::execute(args, &workspace()?)),
        Command::Brief(args) => succeeded(brief::execute(args, &workspace()?)),
        Command::History(args) => succeeded(history::execute(args, &workspace()?)),
        Command::Show(args) => succeeded(show::execute(args, &workspace()?)),
        Command::Diff(args) => succeeded(diff::execute(args, &workspace()?)),
        Command::Why(args) => why::execute(args, &workspace()?),
        Command::Closure(args) => succeeded(closure::execute(args, &workspace()?)),
        Command::Block(args) => succeeded(block::execute(args, &workspace()?)),
        Command::Export(args) => succeeded(export::execute(args, &workspace()?)),
        Command::List(args) => succeeded(list::execute(args, &workspace()?)),
        Command::Search(args) => succeeded(search::execute(args, &workspace()?)),
        Command::Stats(args) => succeeded(stats::execute(args, &workspace()?)),
        Command::Sql(args) => succeeded(sql::execute(args, &workspace()?)),
        Command::Report(args) => succeeded(report::execute(args, &workspace()?)),
        Command::Import(args) => succeeded(import::execute(args, &workspace()?)),
        Command::Dump(args) => succeeded(dump::execute(args, &workspace()?)),
        Command::Push(args) => succeeded(push::execute(args, &workspace()?)),
        Command::Fetch(args) => succeeded(fetch::execute(args, &workspace()?)),
        Command::Prune(args) => succeeded(prune::execute(args, &workspace()?)),
        Command::Init(args) => succeeded(init::execute(args, &workspace()?)),
        Command::Info(args) => succeeded(info::execute(args, &workspace()?)),
        Command::Contract { .. } => succeeded(terminal::print_json(&render::contract::contract())),
        Command::Completions(args) => succeeded(completions::execute(args, Cli::command())),
        Command::Man(args) => succeeded(man::execute(args, Cli::command())),
    }
}
