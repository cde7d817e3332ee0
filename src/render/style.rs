//! Colours and wraps text for a terminal.
//!
//! Text that loopdb did not write, such as a test's name, is called foreign here. It is made harmless before it is
//! printed, which means that it can no longer move the cursor, begin a new line or reorder what stands around it.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

/// What the terminal can show.
#[derive(Clone, Copy)]
pub struct Screen {
    pub colour: bool,
    pub width: usize,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Bad,
    Caution,
    Faint,
    Strong,
}

/// Returns true for a character that reorders or hides the text around it.
fn is_deceptive(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Returns foreign text as one line that cannot control the terminal.
pub fn harmless(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        _ if c.is_control() || is_deceptive(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(shown).collect()
}

/// Splits foreign text into lines, and makes each harmless.
pub fn harmless_lines(text: &str) -> impl Iterator<Item = String> {
    crate::model::gates::quote::lines(text).map(|line| harmless(&line.replace('\t', "    ")))
}

/// Drops the selector that asks for a symbol to be drawn as an emoji, because terminals disagree on the width of that.
fn of_sure_width(text: &str) -> String {
    text.replace('\u{fe0f}', "")
}

/// Makes `text` [`harmless`], and cuts it to at most `columns`.
pub fn fit(text: &str, columns: usize) -> String {
    let text = of_sure_width(&harmless(crate::model::text::head(
        text,
        columns.saturating_mul(16),
    )));
    if display_width(&text) <= columns {
        return text;
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += unicode_width::UnicodeWidthChar::width(*c).unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

impl Screen {
    /// This is for text that another program lays out. It has no colour, and is never wrapped.
    pub const PLAIN: Self = Self {
        colour: false,
        width: u16::MAX as usize,
    };

    pub fn paint(self, tone: Tone, text: impl std::fmt::Display) -> String {
        let style = match tone {
            _ if !self.colour => Style::new(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
            Tone::Caution => AnsiColor::Yellow.on_default(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Strong => Style::new().bold(),
        };
        format!("{style}{text}{style:#}")
    }

    /// Adds harmless `text` to `out`, wrapped, with `first` before its first line and `rest` before the others.
    pub fn wrap(self, out: &mut String, first: &str, rest: &str, text: &str) {
        let options = textwrap::Options::new(self.width)
            .initial_indent(first)
            .subsequent_indent(rest);
        for line in textwrap::wrap(
            &of_sure_width(text),
            options.word_splitter(textwrap::WordSplitter::NoHyphenation),
        ) {
            out.push_str(&line);
            out.push('\n');
        }
    }

    /// Adds `items` to `out` with `gap` between, breaking lines between items only.
    pub fn flow(
        self,
        out: &mut String,
        indent: &str,
        gap: &str,
        items: impl IntoIterator<Item = String>,
    ) {
        let mut used = 0;
        for item in items {
            let width = display_width(&item);
            if used > 0 && used + display_width(gap) + width > self.width {
                out.push('\n');
                used = 0;
            }
            let before = if used == 0 { indent } else { gap };
            out.push_str(before);
            out.push_str(&item);
            used += display_width(before) + width;
        }
        if used > 0 {
            out.push('\n');
        }
    }
}
