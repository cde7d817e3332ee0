//! `loopdb contract`, which prints the loop's rules for other programs to read.

use super::terminal;
use crate::model::error::Result;
use crate::render::contract;

/// Print the rules of the loop as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb contract | jq .statuses")]
pub struct Args {
    /// This changes nothing, since the output is JSON anyway
    #[arg(long, hide = true)]
    json: bool,
}

pub fn execute(_: Args) -> Result<()> {
    terminal::print_json(&contract::contract())
}
