//! `loopdb push`, which sends runs to a git remote.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::flags::SharingFlags;
use super::terminal;
use crate::engine::commands::sync::push::{PushOptions, Pushed, push};
use crate::engine::commands::sync::withheld::{Withheld, WithheldPart};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::text::count;
use crate::render::phrases;
use crate::render::style::harmless;

/// This many of the things that are withheld get a line each.
const MAX_WITHHELD_SHOWN: usize = 10;

/// Share your runs through a git remote, for others to fetch
///
/// Everyone who can read the remote can read them. No branch or tag changes, and nothing is forced. Anything that shows
/// uncommitted work or a secret stays on your machine.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb push --remote origin --dry-run\n  loopdb push 42 --remote origin --evidence"
)]
pub struct Args {
    /// The issue [default: all, except runs that you fetched from another remote]
    issue: Option<String>,
    #[command(flatten)]
    sharing: SharingFlags,
    /// Also send what the remote once had and has lost
    #[arg(long)]
    restore: bool,
    /// Also send the issue's uncommitted work, and the names of untracked files
    #[arg(long, requires = "issue")]
    uncommitted: bool,
    /// Say what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let Args {
        issue,
        sharing: SharingFlags {
            remote,
            evidence: with_evidence,
        },
        restore,
        uncommitted,
        dry_run,
        json,
    } = args;
    let options = PushOptions {
        issue,
        remote,
        evidence: with_evidence,
        restore,
        uncommitted,
        dry_run,
    };
    let Pushed {
        remote,
        pushed,
        duplicates,
        withheld,
        foreign,
        withholdings,
        skipped,
        forked,
        evidence,
    } = push(workspace, &options)?;
    tell_what_is_withheld(&withholdings);
    if foreign > 0 {
        terminal::note(&format!(
            "{} from another remote stayed here: name an issue to send its runs",
            count(foreign, "run")
        ));
    }
    if json {
        return terminal::print_json(&json!({
            "pushed": pushed, "duplicates": duplicates, "withheld": withheld, "skipped": skipped, "diverged": forked,
            "evidence": evidence, "withholdings": withholdings.iter().map(withheld_json).collect::<Vec<_>>(),
            "dry_run": dry_run,
        }));
    }
    let verb = if dry_run { "Would push" } else { "Pushed" };
    let evidence = if with_evidence {
        phrases::with_logs_and_diffs(evidence)
    } else {
        String::new()
    };
    let skipped = if skipped > 0 {
        format!("; {skipped} skipped")
    } else {
        String::new()
    };
    let withheld = sum_of_what_is_withheld(&withholdings).unwrap_or_default();
    let remote = harmless(&remote);
    terminal::print(&format!(
        "{verb} {}{evidence} to {remote}; {duplicates} already there{skipped}.\n{withheld}",
        count(pushed, "run")
    ))
}

/// Returns a line that counts the runs which stay here whole, and those of which only some logs or diffs do.
fn sum_of_what_is_withheld(withholdings: &[Withheld]) -> Option<String> {
    let runs = |is_whole: bool| -> BTreeSet<&str> {
        let all = withholdings.iter();
        let wanted = all.filter(|it| (it.part == WithheldPart::Run) == is_whole);
        wanted.map(|it| it.uid.as_str()).collect()
    };
    let whole = runs(true);
    let in_part = runs(false).difference(&whole).count();
    let what = match (whole.len(), in_part) {
        (0, 0) => return None,
        (whole, 0) => count(whole, "run"),
        (0, _) => format!("some logs or diffs of {}", count(in_part, "run")),
        (whole, _) => format!(
            "{}, and some logs or diffs of {in_part} more",
            count(whole, "run")
        ),
    };
    Some(format!(
        "Kept on this machine: {what}. The notes above say why.\n"
    ))
}

/// Says what stays on this machine, and then each piece of advice once.
fn tell_what_is_withheld(withholdings: &[Withheld]) {
    for withheld in withholdings.iter().take(MAX_WITHHELD_SHOWN) {
        terminal::note(&harmless(&withheld.to_string()));
    }
    if withholdings.len() > MAX_WITHHELD_SHOWN {
        let more = withholdings.len() - MAX_WITHHELD_SHOWN;
        terminal::note(&format!("{more} more are withheld; --json lists them all"));
    }
    let advice: BTreeSet<&str> = withholdings.iter().map(Withheld::advice).collect();
    advice.into_iter().for_each(terminal::note);
}

fn withheld_json(withheld: &Withheld) -> Value {
    json!({
        "issue": withheld.issue, "run_id": withheld.run_id, "uid": withheld.uid,
        "part": withheld.part.word(), "tick": withheld.part.tick(),
        "cause": withheld.cause.word(), "path": withheld.cause.path(),
        "detail": withheld.to_string(), "advice": withheld.advice(),
    })
}
