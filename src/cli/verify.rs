//! `loopdb verify`: its flags and its JSON. `verify_text.rs` has its words.

use serde_json::json;

use super::{terminal, values, verify_text};
use crate::engine::commands::verify::{Findings, MergeOptions, VerifyOptions, verify};
use crate::engine::workspace::Workspace;
use crate::model::audit::acceptance::{Acceptance, Requirement};
use crate::model::audit::waivers::Waivers;
use crate::model::error::{Result, exit};
use crate::model::hash::Sha256;
use crate::render::verdict;

/// Check that the history is intact, and with --require-sound that HEAD is ready to merge
///
/// It runs no gate, and only reads what was recorded. The exit code is 1 if there is any problem.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb verify 42 --require-sound\n  loopdb verify")]
#[command(group = clap::ArgGroup::new("merge_gate").multiple(true))]
#[command(group = clap::ArgGroup::new("one_issue").args(["issue", "require_sound", "require_green"]).multiple(true))]
pub struct Args {
    /// The issue [default: all; with a --require flag, $LOOPDB_ISSUE, else the branch's name]
    issue: Option<String>,
    /// Also fail unless the issue's history has this digest, which `loopdb closure` prints
    #[arg(long, value_name = "DIGEST", requires = "one_issue", value_parser = values::digest)]
    expect: Option<Sha256>,
    /// Also fail unless the gates last passed on exactly the files of --commit, with no reason left open
    #[arg(long, group = "merge_gate")]
    require_sound: bool,
    /// Like --require-sound, but let the verdicts review and unaudited through
    #[arg(long, group = "merge_gate")]
    require_green: bool,
    /// The commit to be merged [default: HEAD]
    #[arg(long, value_name = "REV", requires = "merge_gate")]
    commit: Option<String>,
    /// Judge the newest run with this label, so that one of two attempts can be merged
    #[arg(long, value_name = "ID", requires = "merge_gate")]
    run_id: Option<String>,
    /// Let one kind of reason or warning through, such as untested, or the verdict unaudited or suspect; repeatable
    #[arg(long, value_name = "KIND", requires = "merge_gate", value_parser = values::waiver)]
    allow: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<u8> {
    let requirement = if args.require_sound {
        Requirement::Sound
    } else {
        Requirement::NotSuspect
    };
    let Acceptance { waivers, .. } = Acceptance::new(requirement, Waivers(args.allow))?;
    let merge = (args.require_green || args.require_sound).then_some(MergeOptions {
        revision: args.commit,
        run_id: args.run_id,
        requires_green: args.require_green,
        requires_sound: args.require_sound,
        waivers,
    });
    let issue = match merge {
        Some(_) => Some(workspace.issue_or_default(args.issue)?),
        None => args.issue,
    };
    let verification = verify(
        workspace,
        &VerifyOptions {
            issue,
            expected: args.expect,
            merge,
        },
    )?;
    let Findings {
        runs,
        ticks,
        problems,
        unlisted_problems,
        judged,
        ..
    } = &verification.findings;
    let audit = judged.as_ref().map(|(_, tick)| verdict::json(tick));
    terminal::keep_exit_code(if args.json {
        terminal::print_json(&json!({
            "ok": problems.is_empty(), "runs": runs, "ticks": ticks, "problems": problems,
            "unlisted_problems": unlisted_problems, "commits": verification.commits,
            "audit": audit, "open_reasons": verification.open,
        }))
    } else {
        terminal::print(&verify_text::text(terminal::screen(), &verification))
    });
    Ok(if problems.is_empty() {
        exit::OK
    } else {
        exit::NO
    })
}
