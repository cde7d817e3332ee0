//! Checks that an archive's entry survives being written and read again, and that the digests catch
//! a changed gate result.
#![no_main]

use loopdb_fuzz::input::archive::{self, ArchiveCheck};
use loopdb_fuzz::input::lines::Lines;
use loopdb_fuzz::model::formats::archive::{Entry, to_line};

fn is_accepted(entries: &[Entry]) -> bool {
    let mut check = ArchiveCheck::default();
    let mut add = |entry: &Entry| {
        (entry.continues_a_run() || check.close_run().is_ok()) && check.add(entry, true).is_ok()
    };
    entries.iter().all(&mut add) && check.close_run().is_ok() && check.finish().is_ok()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut lines, mut entries) = (Lines::new(data), Vec::new());
    while let Some((_, line)) = lines.read().unwrap() {
        let Ok(entry) = line.and_then(archive::parse) else {
            continue;
        };
        let written = serde_json::to_string(&to_line(entry)).unwrap();
        assert_eq!(
            serde_json::to_string(&to_line(archive::parse(&written).unwrap())).unwrap(),
            written
        );
        entries.push(archive::parse(&written).unwrap());
    }
    if !is_accepted(&entries) {
        return;
    }
    let first_gate = entries.iter_mut().find_map(|entry| match entry {
        Entry::Tick { facts, .. } => facts.gates.first_mut(),
        _ => None,
    });
    if let Some(gate) = first_gate {
        gate.ok = !gate.ok;
        assert!(!is_accepted(&entries));
    }
});
