//! Rows of plain values as CSV, as JSON objects, and for a terminal.

use std::collections::HashSet;
use std::io::Write;
use std::ops::ControlFlow;

use serde_json::Value;

use super::style::{Screen, harmless, harmless_lines};
use super::table::table;
use crate::model::error::{Error, Result};
use crate::model::gates::quote;
use crate::model::text::head;

/// If a table's cells would be narrower than this, each row is shown as a list of names and values instead.
const NARROWEST_CELL: usize = 10;

pub const MAX_TABLE_LINES: usize = 10_000;
pub const MAX_TABLE_BYTES: usize = 1 << 20;
/// Even an empty cell takes room.
const SMALLEST_CELL_BYTES: usize = 8;

/// The first rows of a result. A table is laid out in memory, so it cannot take them all.
#[derive(Default)]
pub struct CappedRows {
    pub rows: Vec<Vec<Value>>,
    /// Whether a row, or the end of a cell, is left out.
    pub is_cut: bool,
    lines: usize,
    bytes: usize,
}

impl CappedRows {
    /// Adds a row, or as much of it as fits. It returns `Break` once something has been left out.
    pub fn add(&mut self, mut cells: Vec<Value>) -> ControlFlow<()> {
        if self.lines >= MAX_TABLE_LINES || self.bytes >= MAX_TABLE_BYTES {
            self.is_cut = true;
            return ControlFlow::Break(());
        }
        let mut height = 1;
        for cell in &mut cells {
            self.bytes += SMALLEST_CELL_BYTES;
            let Value::String(text) = cell else { continue };
            let fitting = head(text, MAX_TABLE_BYTES.saturating_sub(self.bytes));
            let lines: Vec<&str> = quote::lines(fitting)
                .take(MAX_TABLE_LINES - self.lines + 1)
                .collect();
            let kept = &lines[..lines.len().min(MAX_TABLE_LINES - self.lines)];
            height = height.max(kept.len());
            self.bytes += fitting.len();
            if fitting.len() < text.len() || kept.len() < lines.len() {
                self.is_cut = true;
                *text = kept.join("\n") + "…";
            }
        }
        self.lines += height;
        self.rows.push(cells);
        if self.is_cut {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// Writes rows as CSV that is safe to print and to open in a spreadsheet.
pub struct Csv<'a>(csv::Writer<&'a mut dyn Write>);

fn plain(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl<'a> Csv<'a> {
    pub fn new(out: &'a mut dyn Write, columns: &[impl AsRef<str>]) -> Result<Self> {
        let mut csv = Self(csv::Writer::from_writer(out));
        csv.row(
            &columns
                .iter()
                .map(|name| name.as_ref().into())
                .collect::<Vec<_>>(),
        )?;
        Ok(csv)
    }

    pub fn row(&mut self, cells: &[Value]) -> Result<()> {
        let field = |cell: &Value| {
            let Value::String(text) = cell else {
                return plain(cell);
            };
            let mut text: String = quote::lines(text)
                .map(|line| harmless(line) + "\n")
                .collect();
            text.pop();
            // Without the apostrophe, a spreadsheet would run such a text as a formula.
            if text.trim_start().starts_with(['=', '+', '-', '@']) {
                format!("'{text}")
            } else {
                text
            }
        };
        self.0
            .write_record(cells.iter().map(field))
            .map_err(|cause| match cause.into_kind() {
                csv::ErrorKind::Io(cause) => Error::output(cause),
                other => Error::input(format!("cannot write CSV: {other:?}")),
            })
    }

    pub fn finish(mut self) -> Result<()> {
        self.0.flush().map_err(Error::output)
    }
}

/// Makes JSON keys of the columns' names. A name that repeats is numbered, so that no column is lost.
pub fn distinct(columns: &[String]) -> Vec<String> {
    let mut taken = HashSet::new();
    let name_for = |column: &String| {
        let mut candidates = [column.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{column}_{number}")));
        candidates
            .find(|name| (name == column || !columns.contains(name)) && taken.insert(name.clone()))
    };
    columns.iter().filter_map(name_for).collect()
}

pub fn object(columns: &[impl AsRef<str>], cells: Vec<Value>) -> Value {
    Value::Object(
        columns
            .iter()
            .map(|name| name.as_ref().to_owned())
            .zip(cells)
            .collect(),
    )
}

/// Splits a very long line, because the time that wrapping takes grows with the square of a line's length.
fn in_pieces(line: String) -> Vec<String> {
    const PIECE_BYTES: usize = 1000;
    let (mut pieces, mut rest) = (Vec::new(), line.as_str());
    while rest.len() > PIECE_BYTES {
        let piece = head(rest, PIECE_BYTES);
        pieces.push(piece.to_owned());
        rest = &rest[piece.len()..];
    }
    pieces.push(rest.to_owned());
    pieces
}

/// Turns one row into several, so that a cell of several lines keeps them.
fn line_by_line(cells: impl IntoIterator<Item = String>) -> Vec<Vec<String>> {
    let cells: Vec<Vec<_>> = cells
        .into_iter()
        .map(|cell| {
            harmless_lines(cell.trim_end())
                .flat_map(in_pieces)
                .collect()
        })
        .collect();
    let height = cells.iter().map(Vec::len).max().unwrap_or(0).max(1);
    (0..height)
        .map(|line| {
            cells
                .iter()
                .map(|cell| cell.get(line).cloned().unwrap_or_default())
                .collect()
        })
        .collect()
}

pub fn text(screen: Screen, columns: &[String], rows: &[Vec<Value>]) -> String {
    if columns.len() * NARROWEST_CELL <= screen.width || rows.is_empty() {
        let header: Vec<&str> = columns.iter().map(String::as_str).collect();
        return table(
            screen,
            &header,
            rows.iter()
                .flat_map(|cells| line_by_line(cells.iter().map(plain))),
        );
    }
    let block = |cells: &Vec<Value>| {
        table(
            screen,
            &[],
            columns
                .iter()
                .zip(cells)
                .flat_map(|(name, cell)| line_by_line([name.clone(), plain(cell)])),
        )
    };
    rows.iter().map(block).collect::<Vec<_>>().join("\n")
}
