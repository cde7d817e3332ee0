//! Results to stdout; warnings, errors and progress to stderr.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::{Mutex, OnceLock};

use clap::ColorChoice;
use serde::Serialize;

use crate::model::error::{Error, Kind, Result};
use crate::render::json;
use crate::render::style::{Screen, Tone, harmless};

/// The width where there is no terminal to ask.
const DEFAULT_COLUMNS: usize = 80;
const WIDEST_COLUMNS: usize = 100;
const NARROWEST_COLUMNS: usize = 40;

static COLOUR: OnceLock<ColorChoice> = OnceLock::new();

pub fn choose_colour(choice: ColorChoice) {
    COLOUR.get_or_init(|| choice);
}

fn screen_of(stream: impl IsTerminal + std::os::fd::AsFd) -> Screen {
    let is_set =
        |name, unwanted: &dyn Fn(&std::ffi::OsStr) -> bool| std::env::var_os(name).is_some_and(|v| unwanted(&v));
    let colour = match COLOUR.get() {
        Some(ColorChoice::Always) => true,
        Some(ColorChoice::Never) => false,
        _ => stream.is_terminal() && !is_set("NO_COLOR", &|v| !v.is_empty()) && !is_set("TERM", &|v| v == "dumb"),
    };
    let columns = terminal_size::terminal_size_of(stream).map_or(DEFAULT_COLUMNS, |(width, _)| width.0.into());
    Screen { colour, width: columns.clamp(NARROWEST_COLUMNS, WIDEST_COLUMNS) }
}

pub fn screen() -> Screen {
    screen_of(io::stdout())
}

/// stderr, if a person is watching it.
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

/// For a command whose exit code is its answer: a reader that has gone must not turn red into 0.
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
    say(&format!("{} {}\n", screen_of(io::stderr()).paint(tone, label), harmless(message)));
}

/// Each warning is given once, however many iterations meet its cause.
pub fn warn(message: &str) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if GIVEN.lock().is_ok_and(|mut given| given.insert(message.to_owned())) {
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
        error.hints.iter().for_each(|hint| labelled(Tone::Strong, "hint:", hint));
    }
    error.exit_code()
}

pub fn warner() -> crate::model::warnings::Warn {
    std::sync::Arc::new(warn)
}
