//! The main page of `--help`. clap would list the subcommands under a single heading.

use clap::Command;

pub const WIDTH: usize = 100;
const ABOUT: &str = "Record what a coding agent does, and tell whether it earned its passing tests";
const TERMS: &str = "An issue is a piece of work, and a run is one attempt at it. In each iteration of a run the agent edits, \
and then the gates run: your tests and linters. When they pass, loopdb gives a verdict (sound, unaudited, review or \
suspect), with a reason for each doubt.";
const CLOSING: &str = "Examples:
  loopdb init --agent claude     # check claude's work whenever it stops
  loopdb audit                   # check the current branch
  loopdb history                 # see what happened on it
  loopdb help run                # read about one command

Exit codes: 0 success, 1 not done or a check failed, 2 bad input, 3 record refused, 4 store or remote unusable.";

/// Gives `parser` its main page. `groups` are headings, each with the names of its subcommands.
pub fn with_main_page<'a>(
    parser: Command,
    groups: impl Iterator<Item = (&'a str, impl Iterator<Item = &'a str>)>,
) -> Command {
    let (heading_style, name_style) = (
        *parser.get_styles().get_header(),
        *parser.get_styles().get_literal(),
    );
    let name_width = parser
        .get_subcommands()
        .map(|command| command.get_name().len())
        .max()
        .unwrap_or_default();
    let width =
        terminal_size::terminal_size().map_or(WIDTH, |(width, _)| usize::from(width.0).min(WIDTH));
    let indent = " ".repeat(name_width + 4);
    let terms = textwrap::fill(TERMS, width);
    let mut page = format!("{{about-with-newline}}\n{terms}\n\n{{usage-heading}} {{usage}}\n");
    for (heading, names) in groups {
        page += &format!("\n{heading_style}{heading}:{heading_style:#}\n");
        for name in names {
            let about = parser
                .find_subcommand(name)
                .and_then(Command::get_about)
                .map(ToString::to_string);
            let lines = textwrap::fill(
                &about.unwrap_or_default(),
                width.saturating_sub(indent.len()).max(20),
            );
            let about = lines.replace('\n', &format!("\n{indent}"));
            page += &format!("  {name_style}{name:name_width$}{name_style:#}  {about}\n");
        }
    }
    page +=
        &format!("\n{heading_style}Global options:{heading_style:#}\n{{options}}{{after-help}}");
    parser.about(ABOUT).after_help(CLOSING).help_template(page)
}
