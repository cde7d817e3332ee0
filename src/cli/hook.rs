//! `loopdb hook`, which an interactive agent calls at each prompt and each stop.
//!
//! It always exits with 0, and prints one JSON object or nothing. An agent takes some other codes as an order to go on,
//! and would then meet the same error at every stop.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, Once, PoisonError};

use super::flags::{self, AuditFlags, GlobalFlags, TickFlags};
use super::terminal;
use crate::engine::commands::hook::respond;
use crate::engine::commands::hook::worktree::HookOptions;
use crate::engine::events::{Event, Listener};
use crate::engine::options::AuditWish;
use crate::engine::{self, Cancellation};
use crate::model::audit::acceptance::Requirement;
use crate::model::error::{Error, Result, exit};
use crate::model::ledger::commit_message::SubjectTemplate;
use crate::render::hook::{self, HookReply};

/// Check the work of an interactive claude, codex or gemini whenever it stops
///
/// The agent calls this command, not you: `loopdb init --agent NAME` sets that up. When the agent stops after changing
/// files, the hook runs the gates. If one fails, it sends the agent back to work, until no iteration is left. If the
/// verdict is suspect, it sends the agent back once. The work need not be committed.
///
/// LOOPDB_HOOK=off turns the hook off. The exit code is always 0, and the agent shows you any error.
#[derive(clap::Args)]
#[command(mut_args(flags::hiding(&["no_git", "usage_per_call", "usage_forked"])))]
#[command(mut_arg("require_sound", |flag| flag.help("Send the agent back for as long as the verdict is suspect, and once for a reason that it can fix")))]
#[command(after_help = "Examples:
  loopdb init --agent claude
  echo '{\"hook_event_name\": \"Stop\"}' | loopdb hook 42 --gate test='cargo test'")]
pub struct Args {
    /// The issue [default: $LOOPDB_ISSUE, else the branch's name]
    issue: Option<String>,
    /// Commit each turn's work, unless some of it may be your own
    #[arg(long)]
    auto_commit: bool,
    /// Each commit's subject, as for `loopdb run`
    #[arg(long, value_name = "TEMPLATE")]
    commit_subject: Option<SubjectTemplate>,
    #[command(flatten)]
    tick_flags: TickFlags,
    #[command(flatten)]
    audit: AuditFlags,
}

pub fn execute(args: Args, global: &GlobalFlags) -> u8 {
    std::panic::set_hook(Box::new(|panic| {
        print(
            failure(
                &Error::input(format!("it {panic}"))
                    .hint("this is a bug in loopdb; please report it"),
            ),
            &[],
        );
        std::process::exit(exit::OK.into());
    }));
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&warnings);
    let listener: Listener = Arc::new(move |event| {
        let Event::Warning(message) = event else {
            return;
        };
        let (message, mut heard) = (
            engine::redacted(message),
            heard.lock().unwrap_or_else(PoisonError::into_inner),
        );
        if !heard.contains(&message) {
            heard.push(message);
        }
    });
    let reply = answer(args, global, listener).unwrap_or_else(|error| failure(&error));
    print(
        reply,
        &warnings.lock().unwrap_or_else(PoisonError::into_inner),
    );
    exit::OK
}

fn answer(args: Args, global: &GlobalFlags, listener: Listener) -> Result<HookReply> {
    let cancellation = Cancellation::by_signals_exiting_with(|_| exit::OK);
    if io::stdin().is_terminal() {
        return Err(
            Error::input("the hook reads an agent's event on stdin, which is a terminal")
                .hint("`loopdb init --agent claude` has the agent call it"),
        );
    }
    let event = respond::read_event();
    if respond::is_turned_off() {
        return Ok(HookReply::Nothing);
    }
    let location = global.location(args.tick_flags.root());
    let options = HookOptions {
        issue: engine::default_issue::named(args.issue),
        tick: args.tick_flags.options(
            String::new(),
            args.audit
                .options(AuditWish::Asked, Requirement::NotSuspect)?,
        ),
        auto_commit: args.auto_commit,
        commit_subject: args.commit_subject.unwrap_or_default(),
    };
    respond::respond(&event?, &options, location, listener, cancellation)
}

/// Returns true if a command line that cannot be parsed was meant for the hook.
pub fn was_meant(cli: &clap::Command) -> bool {
    let words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    if let Some(first) = words.get(1).filter(|word| !word.starts_with('-')) {
        return first == "hook";
    }
    let takes_a_value = |word: &str| {
        let spellings = |flag: &clap::Arg| {
            [
                flag.get_long().map(|long| format!("--{long}")),
                flag.get_short().map(|short| format!("-{short}")),
            ]
        };
        cli.get_arguments()
            .flat_map(spellings)
            .flatten()
            .any(|flag| flag == word)
    };
    let subcommand = words
        .windows(2)
        .find(|pair| !takes_a_value(&pair[0]) && cli.find_subcommand(&pair[1]).is_some());
    // With `--store $UNSET hook`, the subcommand was taken for a value.
    subcommand.map_or_else(
        || words.iter().skip(1).any(|word| word == "hook"),
        |pair| pair[1] == "hook",
    )
}

/// Reports a command line that cannot be parsed in the hook's own way, as a message to the person.
pub fn refuse(usage: &clap::Error) -> u8 {
    if !io::stdin().is_terminal() {
        // An agent that cannot write its event reports that, in place of the message.
        let _ = respond::read_event();
    }
    let said = usage.to_string();
    let cause = said
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default();
    let error = Error::input(cause.split_whitespace().collect::<Vec<_>>().join(" "));
    print(
        failure(&error.hint(
            "correct the command in the agent's settings; `loopdb hook --help` lists its flags",
        )),
        &[],
    );
    exit::OK
}

fn failure(error: &Error) -> HookReply {
    let hints = error.hints.iter().map(|hint| format!("hint: {hint}"));
    let lines = [format!("nothing was judged: {error}")]
        .into_iter()
        .chain(hints);
    HookReply::Tell(lines.map(|line| engine::redacted(&line)).collect())
}

fn print(reply: HookReply, warnings: &[String]) {
    // A panic on another thread must not add a second object.
    static PRINTED: Once = Once::new();
    let Some(object) = hook::json(reply, warnings).map(|object| format!("{object}\n")) else {
        return;
    };
    PRINTED.call_once(|| terminal::keep_exit_code(terminal::print(&object)));
}
