//! All printing goes through here. Results go to stdout, and warnings, errors and progress go to stderr.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Mutex;

use clap::ColorChoice;
use serde::Serialize;

use crate::model::error::{Error, Kind, Result};
use crate::render::check::github;
use crate::render::json;
use crate::render::style::{Screen, Tone, harmless};

/// The width where there is no terminal to ask.
const DEFAULT_COLUMNS: usize = 80;
const WIDEST_COLUMNS: usize = 100;
const NARROWEST_COLUMNS: usize = 40;

pub fn choose_colour(choice: ColorChoice) {
    match choice {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    }
    .write_global();
}

fn screen_of(stream: impl anstream::stream::RawStream + std::os::fd::AsFd) -> Screen {
    let colour = anstream::AutoStream::choice(&stream) != anstream::ColorChoice::Never;
    let columns = terminal_size::terminal_size_of(stream)
        .map_or(DEFAULT_COLUMNS, |(width, _)| width.0.into());
    Screen {
        colour,
        width: columns.clamp(NARROWEST_COLUMNS, WIDEST_COLUMNS),
    }
}

pub fn screen() -> Screen {
    screen_of(io::stdout())
}

/// Returns the whole width of stdout, if that is a terminal.
pub fn columns() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Returns the screen of stderr, if that is a terminal.
pub fn progress_screen() -> Option<Screen> {
    io::stderr().is_terminal().then(|| screen_of(io::stderr()))
}

/// Writes a result as it is produced.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write(&mut out)?;
    out.flush().map_err(Error::output)
}

pub fn print(text: &str) -> Result<()> {
    stream(|out| out.write_all(text.as_bytes()).map_err(Error::output))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    stream(|out| json::write_pretty(out, value))
}

/// Turns a failure to print into a warning, for a command whose exit code is its answer. A closed pipe would
/// otherwise exit 0, even after a red.
pub fn keep_exit_code(printed: Result<()>) {
    if let Err(error) = printed
        && error.kind != Kind::ClosedPipe
    {
        warn(&error.message);
    }
}

/// Writes harmless text to stderr. If that fails there is nobody to tell.
pub fn say(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

fn labelled(tone: Tone, label: &str, message: &str) {
    say(&format!(
        "{} {}\n",
        screen_of(io::stderr()).paint(tone, label),
        // In a GitHub job the message could otherwise carry a workflow command.
        github::without_commands(&harmless(message))
    ));
}

/// Prints a warning. Each one is given once, however many iterations meet its cause.
pub fn warn(message: &str) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if GIVEN
        .lock()
        .is_ok_and(|mut given| given.insert(message.to_owned()))
    {
        labelled(Tone::Caution, "warning:", message);
    }
}

pub fn note(message: &str) {
    labelled(Tone::Faint, "note:", message);
}

/// Prints an error, and gives its exit code.
pub fn report(error: &Error) -> u8 {
    if error.kind != Kind::ClosedPipe {
        labelled(Tone::Bad, "error:", &error.message);
        error
            .hints
            .iter()
            .for_each(|hint| labelled(Tone::Strong, "hint:", hint));
    }
    error.exit_code()
}
