//! `loopdb accept`: its flags, and the questions that it asks on a terminal.

use std::io::{self, IsTerminal};

use indexmap::IndexMap;

use super::terminal;
use crate::engine::acceptances::check_why;
use crate::engine::commands::accept::{AcceptOptions, QueuedReason, ReviewQueue};
use crate::engine::workspace::Workspace;
use crate::model::error::{Error, Result};
use crate::model::findings::open::OpenReason;
use crate::render::acceptances::{self, AcceptAnswer};
use crate::render::style::Screen;

/// Accept the reasons against a change, once you have read it and it is right
///
/// `loopdb verify --require-sound` passes once each open reason is accepted. If the lines that a reason names change
/// again, it must be accepted again. On a terminal, with neither ids nor --all, you are shown each reason and asked.
#[derive(clap::Args)]
#[command(
    override_usage = "loopdb accept [OPTIONS] [ISSUE] [ID]...",
    after_help = "Examples:\n  loopdb accept\n  loopdb accept 42 qkzmlwpxot --why 'The price has changed.'"
)]
pub struct Args {
    /// The issue [default: $LOOPDB_ISSUE, else the branch's name], and then the ids of the reasons
    #[arg(value_name = "ISSUE|ID")]
    words: Vec<String>,
    /// Why the change is right; on a terminal you are asked for it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    why: Option<String>,
    /// Accept every open reason
    #[arg(long)]
    all: bool,
    /// Who accepts [default: git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Accept the reasons of the newest run with this label
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The reasons to accept, each with why.
type Choices<'a> = Vec<(&'a OpenReason, String)>;

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let options = AcceptOptions {
        words: args.words,
        all: args.all,
        run_id: args.run_id.clone(),
        by: args.by,
    };
    let queue = ReviewQueue::read(workspace, options)?;
    args.why.as_deref().map_or(Ok(()), check_why)?;
    let screen = terminal::progress_screen().filter(|_| io::stdin().is_terminal());

    let chosen = if args.all {
        with_one_explanation(queue.waiting(), args.why, screen)?
    } else if !queue.ids.is_empty() {
        with_one_explanation(queue.named()?, args.why, screen)?
    } else if let Some(screen) = screen {
        ask_about_each(&queue.waiting(), args.why.as_deref(), screen)?
    } else {
        return Err(queue.with_the_open_ones(Error::input(
            "there is no terminal to ask on, so name the reasons by their ids, or give --all",
        )));
    };
    let recorded = queue.accept(workspace, &chosen)?;

    let is_recorded = |open: &OpenReason| recorded.iter().any(|it| it.reason.finding_id == open.id);
    let waiting = queue.waiting().into_iter().map(|reason| &reason.open);
    let chosen = chosen.iter().map(|(open, _)| *open);
    let (accepted_now, accepted_before) = chosen.partition(|open| is_recorded(open));
    let answer = AcceptAnswer {
        issue: &queue.issue,
        run_label: args.run_id.as_deref(),
        recorded: &recorded,
        accepted_now,
        accepted_before,
        still_open: waiting.filter(|open| !is_recorded(open)).collect(),
    };
    if args.json {
        terminal::print_json(&answer.json())
    } else {
        terminal::print(&answer.text(terminal::screen()))
    }
}

/// `screen` is given if there is a person to ask.
fn with_one_explanation(
    reasons: Vec<&QueuedReason>,
    given: Option<String>,
    screen: Option<Screen>,
) -> Result<Choices<'_>> {
    let why = match given {
        None if screen.is_some() && reasons.is_empty() => return Ok(Vec::new()),
        None if screen.is_some() => ask_why(None)?,
        given => given,
    };
    let why = why.ok_or_else(|| {
        Error::input("an acceptance needs an explanation").hint("give one with --why TEXT")
    })?;
    let reasons = reasons.into_iter();
    Ok(reasons.map(|reason| (&reason.open, why.clone())).collect())
}

/// Shows each reason and asks. `q`, or the end of the input, keeps the answers so far.
///
/// Reasons that share an id, such as two doubts about one line, can only be accepted together, so they get one question.
fn ask_about_each<'a>(
    reasons: &[&'a QueuedReason],
    given: Option<&str>,
    screen: Screen,
) -> Result<Choices<'a>> {
    let mut chosen = Choices::new();
    let mut by_id = IndexMap::<&str, Vec<&'a QueuedReason>>::new();
    for &reason in reasons {
        by_id.entry(&reason.open.id).or_default().push(reason);
    }
    for (index, together) in by_id.values().enumerate() {
        for reason in together {
            let elsewhere = reason.accepted_elsewhere.as_ref();
            let place = (index + 1, by_id.len());
            terminal::say(&acceptances::question(
                screen,
                place,
                &reason.open,
                elsewhere,
            ));
        }
        let Some(is_accepted) = ask_yes_or_no()? else {
            break;
        };
        if !is_accepted {
            continue;
        }
        let why = match given {
            Some(why) => Some(why.to_owned()),
            None => ask_why(chosen.last().map(|(_, why)| why.as_str()))?,
        };
        let Some(why) = why else { break };
        chosen.extend(together.iter().map(|&reason| (&reason.open, why.clone())));
    }
    if !reasons.is_empty() {
        terminal::say("\n");
    }
    Ok(chosen)
}

/// None if the person wants to stop.
fn ask_yes_or_no() -> Result<Option<bool>> {
    loop {
        let answer = ask("Accept it? [y]es, [n]o, or [q]uit: ")?;
        match answer.map(|answer| answer.to_lowercase()).as_deref() {
            Some("y" | "yes") => return Ok(Some(true)),
            Some("n" | "no") => return Ok(Some(false)),
            Some("q" | "quit") | None => return Ok(None),
            Some(_) => {}
        }
    }
}

/// An empty answer repeats the `previous` explanation. None at the end of the input.
fn ask_why(previous: Option<&str>) -> Result<Option<String>> {
    let prompt = match previous {
        Some(_) => "Why? (Enter repeats your last answer) ",
        None => "Why? ",
    };
    while let Some(answer) = ask(prompt)? {
        let repeated = previous.filter(|_| answer.is_empty());
        let why = repeated.map_or(answer, str::to_owned);
        match check_why(&why) {
            Ok(()) => return Ok(Some(why)),
            Err(error) => terminal::note(&error.message),
        }
    }
    Ok(None)
}

/// One line from the terminal, trimmed. None at the end of the input.
fn ask(prompt: &str) -> Result<Option<String>> {
    terminal::say(prompt);
    let mut line = Vec::new();
    let read = io::BufRead::read_until(&mut io::stdin().lock(), b'\n', &mut line)
        .map_err(|cause| Error::input(format!("cannot read the terminal: {cause}")))?;
    Ok((read > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned()))
}
