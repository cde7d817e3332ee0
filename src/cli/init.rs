use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::{terminal, values};
use crate::engine::commands::init::command::{InitOptions, init};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::setup::InteractiveAgent;
use crate::render;

/// Write this project's test and lint commands as the gates of a new loop.json
///
/// It knows Cargo, pytest, package.json, Go and make. It overwrites nothing, and changes nothing the second time.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb init --dry-run\n  loopdb init --agent claude --agent codex"
)]
pub struct Args {
    /// Add `loopdb hook` to this agent's settings in the project; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = agent_name())]
    agent: Vec<InteractiveAgent>,
    /// Set audit.reviewer, so that a model reads each green's diff: claude, codex, gemini or a shell command
    #[arg(long, value_name = "NAME|CMD", value_parser = values::shell_command)]
    reviewer: Option<String>,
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

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let setup = init(
        workspace,
        &InitOptions {
            agents: args.agent,
            reviewer: args.reviewer,
            dry_run: args.dry_run,
        },
    )?;
    if args.json {
        terminal::print_json(&render::init::json(&setup))
    } else {
        terminal::print(&render::init::text(terminal::screen(), &setup))
    }
}
