//! Times whole processes side by side, on data that it generates, and prints the tables of `docs/reference/performance.md`.
//!
//! `cargo bench` runs every section; `cargo bench -- record scale` runs those named.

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
mod long_run;
mod release;
mod sections;
mod sharing;
mod why;

use bench::Bench;

type Section = (&'static str, fn(&mut Bench));

const SECTIONS: &[Section] = &[
    ("record", sections::record),
    ("writers", sections::writers),
    ("disk", sections::disk),
    ("keel", sections::keel_ledger),
    ("scale", sections::scale),
    ("accept", accepting::accepting),
    ("memory", sections::memory),
    ("iteration", iteration::iteration),
    ("long-run", long_run::long_run),
    ("release", release::against_1_0),
    ("log", release::huge_log),
    ("upgrade", release::upgrade),
    ("hook", hook::idle_call),
    ("modules", hook::audited_stop),
    ("audit", audit::growth),
    ("why", why::why),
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
    if let Some(unknown) = named
        .iter()
        .find(|name| !SECTIONS.iter().any(|(section, _)| section == *name))
    {
        panic!(
            "there is no section {unknown}; there are {:?}",
            SECTIONS
                .iter()
                .map(|(section, _)| section)
                .collect::<Vec<_>>()
        );
    }
    let mut bench = Bench::new();
    for &(name, section) in SECTIONS {
        if named.is_empty() || named.iter().any(|wanted| *wanted == name) {
            eprintln!("== {name}");
            section(&mut bench);
        }
    }
    println!(
        "| work | loopdb | against | result |\n|---|---|---|---|\n{}",
        bench.rows.join("\n")
    );
}
