//! Checks that an agent's usage does not depend on how its output is split, is never negative, and
//! cannot be hidden by noise before the summary.
#![no_main]

use loopdb_fuzz::input::{agents::AgentScanner, redact::Redactor};
use loopdb_fuzz::model::ledger::usage::{Amounts, Usage};
use loopdb_fuzz::{assert_plain, piece_size};

fn scan<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Option<Usage> {
    let mut scanner = AgentScanner::default();
    pieces.into_iter().for_each(|piece| scanner.push(piece));
    scanner
        .finish(&Redactor::default())
        .usage
        .map(|stated| stated.usage)
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let usage = scan([data]);
    assert_eq!(scan(data.chunks(piece_size(data))), usage);
    if let Some(usage) = usage {
        assert_ne!(usage.spent, Amounts::default());
        assert!(
            usage
                .stated
                .fields()
                .into_iter()
                .flatten()
                .all(|amount| amount >= 0)
        );
        assert!(
            usage
                .stated
                .since(&usage.stated)
                .fields()
                .into_iter()
                .flatten()
                .all(|amount| amount == 0)
        );
        usage
            .model
            .iter()
            .chain(&usage.session_id)
            .for_each(|name| assert_plain(name));
    }
    let summary = b"\n{\"type\":\"result\",\"total_cost_usd\":0.25}\n";
    assert_eq!(scan([data, summary]).unwrap().stated.cost_usd(), Some(0.25));
});
