//! Checks that an accepted report has gates, and that none is green unless a plain JSON reader also
//! sees `ok` as true.
#![no_main]

use loopdb_fuzz::assert_plain;
use loopdb_fuzz::input::{decode, redact::Redactor, report};
use loopdb_fuzz::model::gates::gate::{GateVerdict, MAX_GATES};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = decode::read_text(data).unwrap();
    let Ok(runs) = report::parse(&text, &Redactor::default()) else {
        return;
    };
    assert!((1..=MAX_GATES).contains(&runs.len()));
    for run in &runs {
        assert!(!run.gate.id.is_empty());
        run.output
            .iter()
            .chain([&run.gate.id, &run.gate.kind])
            .for_each(|text| assert_plain(text));
    }
    // loopdb reads some JSON that `Value` refuses, such as a string with a lone surrogate.
    let Ok(document) = serde_json::from_str::<Value>(&text) else {
        return;
    };
    let places = [
        &document,
        &document["gate_outcomes"],
        &document["result"]["gate_outcomes"],
    ];
    let outcomes = places.into_iter().find_map(Value::as_array).unwrap();
    assert_eq!(outcomes.len(), runs.len());
    for (outcome, run) in outcomes.iter().zip(&runs) {
        let ok = &outcome["ok"];
        let says_ok = ok == true
            || ok
                .as_str()
                .is_some_and(|word| word.trim().eq_ignore_ascii_case("true"));
        assert_eq!(run.gate.ok, says_ok);
        assert!(says_ok || run.gate.verdict() != GateVerdict::Passed);
    }
});
