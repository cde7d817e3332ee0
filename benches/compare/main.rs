//! Times whole processes side by side, on data that it generates, and prints the tables of `docs/reference/performance.md`.
//!
//! `cargo bench` runs every section; `cargo bench -- record scale` runs those named. Every command runs as
//! a user would run it: durably, and with redaction, signals and digests.

// A million calls of `record` would take an hour, so the big store is imported from an archive that the model writes.
#[allow(
    dead_code,
    unused_imports,
    reason = "only a part of the model is needed here"
)]
#[path = "../../src/model/mod.rs"]
mod model;

mod accepting;
mod audit;
mod bench;
mod data;
mod hook;
mod iteration;
mod large_stores;
mod long_run;
mod one_issue;
mod recording;
mod sharing;

use bench::Bench;

type Section = (&'static str, fn(&mut Bench));

/// The sections from `memory` to `accept` share one store of 1,000,000 ticks. Those that add to it come last.
const SECTIONS: &[Section] = &[
    ("record", recording::record),
    ("writers", recording::writers),
    ("disk", recording::disk),
    ("log", recording::huge_log),
    ("audit", audit::growth),
    ("audit-memory", audit::memory),
    ("iteration", iteration::iteration),
    ("long-run", long_run::long_run),
    ("hook", hook::idle_call),
    ("modules", hook::audited_stop),
    ("keel", large_stores::keel_ledger),
    ("memory", large_stores::memory),
    ("upgrade", large_stores::upgrade),
    ("scale", one_issue::scale),
    ("accept", accepting::accepting),
    ("sharing", sharing::sharing),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` starts this too, without `--bench`.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let named: Vec<&String> = arguments
        .iter()
        .filter(|argument| !argument.starts_with("--"))
        .collect();
    let known: Vec<&str> = SECTIONS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = named.iter().find(|name| !known.contains(&name.as_str())) {
        panic!("there is no section {unknown}; there are {known:?}");
    }
    let mut bench = Bench::new();
    for &(name, section) in SECTIONS {
        if named.is_empty() || named.iter().any(|wanted| *wanted == name) {
            eprintln!("== {name}");
            let started = std::time::Instant::now();
            section(&mut bench);
            eprintln!("== {name} took {} s", started.elapsed().as_secs());
        }
    }
    println!(
        "| work | loopdb | against | result |\n|---|---|---|---|\n{}",
        bench.rows.join("\n")
    );
}
