//! Checks that a remote's names are parsed without a panic, that an accepted run has the digest
//! that it announces, and that a file of evidence holds only evidence.
#![no_main]

use loopdb_fuzz::input::remote_files::{self, EvidenceLines};
use loopdb_fuzz::model::formats::archive::Entry;
use loopdb_fuzz::model::formats::remote::{self, RefPrefix, RemotePlace, Shard};
use loopdb_fuzz::model::time;

fn check_name(name: &str) {
    if let Some(prefix) = RefPrefix::parse(name) {
        assert!(!prefix.join("").contains(['*', ':', '\'', ' ', '\n']));
    }
    let (shard, path) = name.split_once(':').unwrap_or((name, ""));
    let Some(shard) = Shard::parse(shard) else {
        return;
    };
    assert_eq!(shard.month().is_some(), shard.end().is_some());
    if let Some((stem, serial)) = remote::split_path(&shard, path) {
        assert_eq!(
            RemotePlace {
                shard,
                stem: stem.to_owned()
            }
            .path(serial),
            path
        );
    }
}

fn check_run(file: &[u8]) {
    let now = time::parse_time("2026-06-01T00:00:00Z").unwrap();
    let Ok(run) = remote_files::read_run(file, now) else {
        return;
    };
    let place = run.copy.place();
    assert!(remote::split_path(&place.shard, &place.path(1)).is_some());
    assert!(!run.entries.iter().any(Entry::is_evidence));
    let seen = run
        .copy
        .seen_at("", "", loopdb_fuzz::model::formats::copies::CopyState::Held);
    let announced = run.entries.iter().filter_map(|entry| match entry {
        Entry::Run { ticks, digest, .. } => Some((*ticks, *digest)),
        _ => None,
    });
    assert_eq!(
        announced.collect::<Vec<_>>(),
        [(seen.position, seen.digest)]
    );
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    check_name(&String::from_utf8_lossy(data));
    check_run(data);
    if let Ok(mut lines) = EvidenceLines::open(data) {
        while let Ok(Some(entry)) = lines.read() {
            assert!(entry.is_evidence());
        }
    }
});
