//! The command line: one file per subcommand, which turns its flags into options for the engine, and prints.

mod accept;
mod audit;
mod block;
mod brief;
mod closure;
mod commands;
mod completions;
mod contract;
mod diff;
mod dump;
mod export;
mod fetch;
mod flags;
mod help;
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
mod show;
mod sql;
mod start;
mod stats;
mod status;
mod terminal;
mod values;
mod verify;
mod verify_text;
mod why;

use clap::{ArgMatches, FromArgMatches};

use self::commands::Subcommand;
use self::flags::GlobalFlags;
use crate::model::error::{Result, exit};

pub fn main() -> u8 {
    match parse() {
        Ok(matches) => execute(matches).unwrap_or_else(|error| terminal::report(&error)),
        Err(usage) if usage.use_stderr() && hook::was_meant(&commands::whole_parser()) => {
            hook::refuse(&usage)
        }
        Err(usage) => {
            // With stdout or stderr closed there is nobody to tell.
            let _ = usage.print();
            if usage.use_stderr() {
                exit::INPUT
            } else {
                exit::OK
            }
        }
    }
}

/// Building the flags of every subcommand would take a tenth of a call, so the likely one is tried alone first.
fn parse() -> Result<ArgMatches, clap::Error> {
    let likely = std::env::args_os()
        .skip(1)
        .find_map(|word| Subcommand::named(word.to_str()?));
    match likely.map(|likely| commands::parser([likely]).try_get_matches()) {
        Some(Ok(matches)) => Ok(matches),
        _ => commands::whole_parser().try_get_matches(),
    }
}

fn execute(mut matches: ArgMatches) -> Result<u8> {
    let (name, mut flags) = matches
        .remove_subcommand()
        .expect("the parser requires a subcommand");
    let global = GlobalFlags::from_arg_matches_mut(&mut matches)
        .expect("they were parsed by their own definition");
    terminal::choose_colour(global.color);
    logging::start();
    let subcommand = Subcommand::named(&name).expect("the parser knows no other");
    (subcommand.execute)(&mut flags, &global)
}
