//! Every subcommand, grouped by what a person wants to do.

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::flags::{GlobalFlags, KEEL_HEADING};
use super::{
    accept, audit, block, brief, closure, completions, contract, diff, dump, export, fetch, help,
    history, hook, import, info, init, list, man, prune, push, record, report, run, search, show,
    sql, start, stats, status, verify, why,
};
use crate::model::error::{Result, exit};

pub struct Subcommand {
    name: &'static str,
    add_flags: fn(Command) -> Command,
    /// Runs the subcommand, and returns its exit code.
    pub execute: fn(&mut ArgMatches, &GlobalFlags) -> Result<u8>,
}

/// Makes a [`Subcommand`] of a module that has `Args` and `execute`. By default `execute` is given the workspace, and the
/// exit code is 0 unless it fails. A second argument says how to call an `execute` that needs something else.
macro_rules! subcommand {
    ($module:ident) => {
        subcommand!($module, |args, global| succeeded($module::execute(
            args,
            &global.workspace(None)?
        )))
    };
    ($module:ident, $execute:expr) => {
        Subcommand {
            name: stringify!($module),
            add_flags: $module::Args::augment_args,
            execute: |flags, global| {
                let execute: fn($module::Args, &GlobalFlags) -> Result<u8> = $execute;
                execute(
                    FromArgMatches::from_arg_matches_mut(flags)
                        .expect("they were parsed by their own definition"),
                    global,
                )
            },
        }
    };
}

const GROUPS: &[(&str, &[Subcommand])] = &[
    (
        "Run a loop",
        &[
            subcommand!(init, |args, global| init::execute(
                args,
                &global.workspace(None)?
            )),
            subcommand!(run, run::execute),
            subcommand!(hook, |args, global| Ok(hook::execute(args, global))),
            subcommand!(status),
        ],
    ),
    (
        "Decide what to merge",
        &[
            subcommand!(audit, audit::execute),
            subcommand!(accept),
            subcommand!(verify, |args, global| verify::execute(
                args,
                &global.workspace(None)?
            )),
            subcommand!(list),
            subcommand!(report),
            subcommand!(closure),
        ],
    ),
    (
        "Find out what happened",
        &[
            subcommand!(history),
            subcommand!(show),
            subcommand!(diff),
            subcommand!(why, |args, global| why::execute(
                args,
                &global.workspace(None)?
            )),
            subcommand!(search),
            subcommand!(stats),
            subcommand!(sql),
            subcommand!(export),
        ],
    ),
    (
        "Record a loop of your own",
        &[
            subcommand!(start, |args, global| succeeded(start::execute(
                args, global
            ))),
            subcommand!(record, record::execute),
            subcommand!(brief),
        ],
    ),
    (
        "Share and keep the history",
        &[
            subcommand!(push),
            subcommand!(fetch),
            subcommand!(dump),
            subcommand!(import),
            subcommand!(prune),
            subcommand!(info),
        ],
    ),
    (
        "Work with keel",
        &[
            subcommand!(block),
            subcommand!(contract, |args, _| succeeded(contract::execute(args))),
        ],
    ),
    (
        "Set up your shell",
        &[
            subcommand!(completions, |args, _| succeeded(completions::execute(
                args,
                whole_parser()
            ))),
            subcommand!(man, |args, _| succeeded(man::execute(args, whole_parser()))),
        ],
    ),
];

fn succeeded(done: Result<()>) -> Result<u8> {
    done.map(|()| exit::OK)
}

fn all() -> impl Iterator<Item = &'static Subcommand> {
    GROUPS.iter().flat_map(|(_, members)| *members)
}

impl Subcommand {
    pub fn named(name: &str) -> Option<&'static Self> {
        all().find(|subcommand| subcommand.name == name)
    }
}

/// Returns a parser that knows only `subcommands`.
pub fn parser(subcommands: impl IntoIterator<Item = &'static Subcommand>) -> Command {
    let main = Command::new("loopdb")
        .bin_name("loopdb")
        .version(env!("CARGO_PKG_VERSION"));
    let main = main.max_term_width(help::WIDTH).args_override_self(true);
    let defined = subcommands.into_iter().map(|subcommand| {
        with_keels_flags_last((subcommand.add_flags)(Command::new(subcommand.name)))
    });
    GlobalFlags::augment_args(main.subcommands(defined))
        .subcommand_required(true)
        .arg_required_else_help(true)
}

/// The help lists headings in the order of their first flags, and `mut_arg` moves a flag to the end.
fn with_keels_flags_last(command: Command) -> Command {
    let flags = command.get_arguments();
    let keels = flags.filter(|flag| flag.get_help_heading() == Some(KEEL_HEADING));
    let ids: Vec<clap::Id> = keels.map(|flag| flag.get_id().clone()).collect();
    ids.iter()
        .fold(command, |command, id| command.mut_arg(id, |flag| flag))
}

pub fn whole_parser() -> Command {
    let groups = GROUPS
        .iter()
        .map(|(heading, members)| (*heading, members.iter().map(|member| member.name)));
    help::with_main_page(parser(all()), groups)
}
