//! Tables for a terminal.

use comfy_table::{ContentArrangement, Table, presets};

use super::style::{Screen, Tone, harmless};

/// Every cell is made harmless, and wrapped if the table would be too wide. An empty `header` gives none.
pub fn table(screen: Screen, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(u16::try_from(screen.width + 2).unwrap_or(u16::MAX));
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| harmless(name)));
    }
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| harmless(cell)).collect::<Vec<_>>()));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    let line = |(place, line): (usize, String)| match line.trim_end() {
        names if place == 0 && !header.is_empty() => screen.paint(Tone::Strong, names) + "\n",
        cells => format!("{cells}\n"),
    };
    table.lines().enumerate().map(line).collect()
}
