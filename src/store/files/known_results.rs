//! The folder `known-results` remembers what gates said on the trees of green ticks. A result is a pass, or a failure
//! that was let through because the same tests had failed before the work.
//!
//! It is only a cache. Nothing in it is fetched, imported or pushed, so every entry is of a gate that ran here. An entry
//! that is missing or cannot be read costs one gate run, which is why a failure to write one is passed over.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::audit::gate_result::GateResult;
use crate::model::hash::{Sha256, compact_json};

const FOLDER: &str = "known-results";

/// What one gate said on one tree.
#[derive(Serialize, Deserialize)]
pub struct KnownResult {
    pub tree: String,
    pub seen_at: String,
    pub result: GateResult,
}

/// Each tree and gate has one of 256 files, and takes the place of whatever was in it. So the folder never grows.
fn file_for(store: &Path, tree: &str, gate_fingerprint: &str) -> PathBuf {
    let hash = Sha256::of_json(&(tree, gate_fingerprint)).fingerprint();
    file_named(store, &hash[..2])
}

fn file_named(store: &Path, hex_digits: &str) -> PathBuf {
    store.join(FOLDER).join(format!("{hex_digits}.json"))
}

pub fn find(store: &Path, tree: &str, gate_fingerprint: &str) -> Option<KnownResult> {
    let bytes = fs::read(file_for(store, tree, gate_fingerprint)).ok()?;
    let entry: KnownResult = serde_json::from_slice(&bytes).ok()?;
    (entry.tree == tree && entry.result.fingerprint == gate_fingerprint).then_some(entry)
}

pub fn remember(store: &Path, entry: &KnownResult) {
    let file = file_for(store, &entry.tree, &entry.result.fingerprint);
    let _ = fs::create_dir(store.join(FOLDER));
    // A new file is made, so that nothing is written through a link. One that is half written does not parse.
    let _ = fs::remove_file(&file);
    let _ = fs::File::create_new(&file)
        .and_then(|mut file| file.write_all(compact_json(entry).as_bytes()));
}

pub fn forget(store: &Path, tree: &str, gate_fingerprint: &str) {
    if find(store, tree, gate_fingerprint).is_some() {
        let _ = fs::remove_file(file_for(store, tree, gate_fingerprint));
    }
}

/// An entry names tests and a command, so none may stay when a person has runs forgotten.
pub fn forget_all(store: &Path) {
    for number in 0..=u8::MAX {
        let _ = fs::remove_file(file_named(store, &format!("{number:02x}")));
    }
}
