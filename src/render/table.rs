//! Tables for a terminal.

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use textwrap::core::display_width;

use super::style::{Screen, Tone, harmless};

/// A word longer than this is no id, so it may be split.
const LONGEST_WHOLE_WORD: usize = 200;
const GAP: u16 = 2;
const NO_BREAK_SPACE: char = '\u{a0}';

/// Lays out a table. Every cell is made harmless, and is wrapped if the table would be too wide. `header` may be empty.
/// Words and times stay whole, even if the table is then wider than the screen.
pub fn table(
    screen: Screen,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(u16::try_from(screen.width + 2).unwrap_or(u16::MAX));
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| harmless(name)));
    }
    let cell = |text: &String| respace_times(&harmless(text), ' ', NO_BREAK_SPACE);
    let rows: Vec<Vec<String>> = rows
        .into_iter()
        .map(|row| row.iter().map(cell).collect())
        .collect();
    table.add_rows(&rows);
    for (place, column) in table.column_iter_mut().enumerate() {
        let cells = rows
            .iter()
            .filter_map(|row| row.get(place))
            .map(String::as_str)
            .chain(header.get(place).copied());
        let words = cells.flat_map(|cell| cell.split(' ')).map(display_width);
        let widest = words
            .filter(|&width| width <= LONGEST_WHOLE_WORD)
            .max()
            .unwrap_or(0)
            .max(1) as u16;
        column
            .set_padding((0, GAP))
            .set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(widest + GAP)));
    }
    let line = |(place, line): (usize, String)| match line.trim_end() {
        names if place == 0 && !header.is_empty() => screen.paint(Tone::Strong, names) + "\n",
        cells => format!("{cells}\n"),
    };
    table
        .lines()
        .map(|line| respace_times(&line, NO_BREAK_SPACE, ' '))
        .enumerate()
        .map(line)
        .collect()
}

/// Replaces the space in each time such as `2026-03-01 08:00`, which keeps a time from being wrapped.
fn respace_times(text: &str, from: char, to: char) -> String {
    let is_in_a_time = |at: usize| {
        let (before, after) = (
            &text.as_bytes()[..at],
            &text.as_bytes()[at + from.len_utf8()..],
        );
        matches!(
            (before, after),
            (
                [.., b'-', b'0'..=b'9', b'0'..=b'9'],
                [b'0'..=b'9', b'0'..=b'9', b':', ..]
            )
        )
    };
    text.char_indices()
        .map(|(at, c)| if c == from && is_in_a_time(at) { to } else { c })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_prose_is_wrapped_however_narrow_the_screen() {
        let whole = [
            "550e8400-e29b-41d4-a716-446655440000",
            "budget-exhausted",
            "2026-03-01 08:00",
        ];
        let row: Vec<_> = whole
            .into_iter()
            .chain(["some words that may well be wrapped"])
            .map(str::to_owned)
            .collect();
        for width in 20..=100 {
            let text = table(
                Screen {
                    colour: false,
                    width,
                },
                &["a", "b", "c", "d"],
                [row.clone()],
            );
            assert!(
                text.contains(&whole.join("  ")) && text.contains("wrapped"),
                "{text}"
            );
            assert!(
                text.lines().all(|line| line.len() <= width.max(81)),
                "{text}"
            );
        }
    }
}
