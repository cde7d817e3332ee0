//! These helpers read what a store and its folders hold, without going through loopdb.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::types::FromSql;

pub use crate::support::RED;
use crate::support::Sandbox;

/// Every file below a folder, with its content.
pub type Tree = BTreeMap<PathBuf, Vec<u8>>;

/// Returns the names in a folder, or none if the folder is missing.
pub fn names(folder: impl AsRef<Path>) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

pub fn tick_files(ticks: impl IntoIterator<Item = i64>, name: &str) -> BTreeSet<String> {
    ticks
        .into_iter()
        .map(|tick| format!("tick{tick}-{name}"))
        .collect()
}

pub fn tree(folder: &Path) -> Tree {
    let read = |name: String| match folder.join(name) {
        path if path.is_dir() => tree(&path),
        path => Tree::from([(path.clone(), fs::read(path).unwrap())]),
    };
    names(folder).into_iter().flat_map(read).collect()
}

impl Sandbox {
    pub(super) fn column<T: FromSql>(&self, query: &str) -> Vec<T> {
        let database = self.database();
        let mut statement = database.prepare(query).unwrap();
        statement
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    }

    /// Returns the numbers of an issue's ticks that still have their evidence.
    pub(super) fn kept(&self, issue: u32) -> Vec<i64> {
        self.column(&format!(
            "SELECT tick FROM v_ticks WHERE issue = '{issue}' AND evidence = 'kept' ORDER BY tick"
        ))
    }

    pub(super) fn own_files(&self, issue: u32) -> BTreeSet<String> {
        names(self.store().join(format!("outputs/{issue}")))
    }

    /// Writes the `outputs` object of `loop.json`.
    pub(super) fn configure(&self, outputs: &str) {
        self.write("loop.json", format!(r#"{{"outputs": {{{outputs}}}}}"#));
    }

    /// Records red iterations, each with a file `note` of 100 bytes.
    pub(super) fn record_notes(&self, issue: u32, count: usize) {
        self.write("note", [b'x'; 100]);
        for _ in 0..count {
            self.ok(&format!("record {issue} {RED} --attach note"));
        }
    }

    /// Puts the sandbox back as it was when `saved` was taken.
    pub(super) fn restore(&self, saved: &Tree) {
        fs::remove_dir_all(&self.root).unwrap();
        saved
            .iter()
            .for_each(|(path, content)| self.write(path.to_str().unwrap(), content));
    }
}
