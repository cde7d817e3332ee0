//! `loopdb init`, which sets a project up, or takes the hook out again.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::{terminal, values};
use crate::engine::commands::init::command::{InitOptions, init};
use crate::engine::commands::init::removal::remove_the_hook;
use crate::engine::workspace::Workspace;
use crate::model::error::{Result, exit};
use crate::model::setup::InteractiveAgent;
use crate::render;

/// Set up this project: find its test and lint commands, and write them to loop.json
///
/// Those commands are the gates, which must pass before work counts as done. It knows the usual builds of Python,
/// JavaScript, Rust, Go, Java, Ruby, PHP and C, and make. It overwrites nothing, so it is safe to run again.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb init --dry-run\n  loopdb init --agent claude --agent codex\n  loopdb init --remove"
)]
pub struct Args {
    /// Have this agent call `loopdb hook` whenever it stops; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = agent_name())]
    agent: Vec<InteractiveAgent>,
    /// Have a model read each change that passes the gates: claude, codex, gemini or a shell command
    #[arg(long, value_name = "NAME|CMD", value_parser = values::shell_command)]
    reviewer: Option<String>,
    /// Take the hook out of the settings of every agent, or of those that --agent names
    #[arg(long, conflicts_with = "reviewer")]
    remove: bool,
    /// Say what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn agent_name() -> impl TypedValueParser<Value = InteractiveAgent> {
    PossibleValuesParser::new(InteractiveAgent::VARIANTS)
        .try_map(|name| name.parse::<InteractiveAgent>())
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<u8> {
    if args.remove {
        return remove(&args, workspace);
    }
    let setup = init(
        workspace,
        &InitOptions {
            agents: args.agent,
            reviewer: args.reviewer,
            dry_run: args.dry_run,
        },
    )?;
    if args.json {
        terminal::print_json(&render::init::json(&setup))?;
    } else {
        terminal::print(&render::init::text(terminal::screen(), &setup))?;
    }
    Ok(exit::OK)
}

/// It exits 1 if a call of the hook had to be left in place.
fn remove(args: &Args, workspace: &Workspace) -> Result<u8> {
    let removal = remove_the_hook(workspace, &args.agent, args.dry_run)?;
    if args.json {
        terminal::print_json(&serde_json::json!(removal))?;
    } else {
        terminal::print(&render::init::removal_text(terminal::screen(), &removal))?;
    }
    Ok(if removal.left_calls.is_empty() {
        exit::OK
    } else {
        exit::NO
    })
}
