//! Checks that a keel record keeps its identity however it is spaced, and that the run made from it
//! has a valid chain of digests.
#![no_main]

use loopdb_fuzz::input::keel_ledger::{self, Line};
use loopdb_fuzz::input::redact::Redactor;
use loopdb_fuzz::model::hash::Sha256;
use loopdb_fuzz::model::ledger::chain;
use loopdb_fuzz::model::ledger::run::Run;

libfuzzer_sys::fuzz_target!(|line: &str| {
    let Ok(Line::Run(record, stored)) = keel_ledger::parse(line, &Redactor::default()) else {
        return;
    };
    assert_eq!(Sha256::of(stored.as_bytes()), record.record_sha256);
    assert!(!stored.contains(['\n', '\r']));
    let spaced = line.replacen('{', "{ ", 1);
    let Ok(Line::Run(respaced, _)) = keel_ledger::parse(&spaced, &Redactor::default()) else {
        panic!("it is refused")
    };
    assert_eq!(respaced.identity, record.identity);
    let greens = record
        .iterations
        .iter()
        .filter(|entry| entry.gates_ok)
        .count();
    let (run, ticks) = record.to_run(1);
    assert_eq!(ticks.iter().filter(|tick| tick.gates_ok()).count(), greens);
    let mut replayed = Run::begin(run.head.clone());
    for tick in &ticks {
        assert_eq!(chain::problem(&replayed, tick), None);
        replayed.absorb(tick);
    }
    assert_eq!(replayed.summary.digest, run.summary.digest);
});
