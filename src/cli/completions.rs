//! `loopdb completions`.

use clap::{Arg, Command, ValueHint};

use super::terminal;
use crate::model::audit::waivers::Waivers;
use crate::model::error::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  source <(loopdb completions bash)\n  loopdb completions fish | source"
)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn execute(args: Args, command: Command) -> Result<()> {
    // The script is written to memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    let mut command = command
        .mut_args(with_value_hint)
        .mut_subcommands(|command| command.mut_args(with_value_hint));
    clap_complete::generate(args.shell, &mut command, "loopdb", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}

/// Tells the shell what to offer, going by the name of the flag's value.
fn with_value_hint(arg: Arg) -> Arg {
    match arg
        .get_value_names()
        .and_then(<[_]>::first)
        .map(|name| name.as_str())
    {
        Some("FILE" | "TASK") => arg.value_hint(ValueHint::FilePath),
        Some("DIR") => arg.value_hint(ValueHint::DirPath),
        Some("KIND") => arg.value_parser(Waivers::words()),
        _ => arg,
    }
}
