//! Checks that every setting read from a JSON or YAML config is in range.
#![no_main]

use std::sync::Arc;

use loopdb_fuzz::input::config::{self, Document};
use loopdb_fuzz::model::gates::gate;
use loopdb_fuzz::model::ledger::policy;
use loopdb_fuzz::model::warnings::Warn;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let warn: Warn = Arc::new(|warning: &str| assert!(warning.starts_with("config: ")));
    for read in [Document::from_json, Document::from_yaml] {
        let Ok(document) = read("config".to_owned(), text, &warn) else {
            continue;
        };
        let Ok(config) = config::resolve(Some(&document), Some(&document)) else {
            continue;
        };
        let (knobs, bounds) = (config.knobs, config.bounds);
        assert!(
            knobs
                .max_iterations
                .is_none_or(|budget| policy::MAX_ITERATIONS.contains(&budget))
        );
        assert!(
            knobs
                .gate_output_max_bytes
                .is_none_or(|cap| policy::GATE_OUTPUT_MAX_BYTES.contains(&cap))
        );
        assert!(
            [bounds.retention, bounds.max_bytes, bounds.max_age_days]
                .into_iter()
                .flatten()
                .all(|n| n >= 0)
        );
        for spec in &config.gates {
            assert_eq!(gate::checked_id(&spec.id), Ok(spec.id.as_str()));
            assert!(spec.timeout.is_none_or(|seconds| seconds > 0.0));
        }
        assert_eq!(
            gate::plan_fingerprint(&config.gates).is_some(),
            !config.gates.is_empty()
        );
    }
});
