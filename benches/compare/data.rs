//! The generated data: a keel ledger, and archives of native loops. It is the same on every run.

use std::io::{BufWriter, Write};
use std::process::Stdio;

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::bench::{Bench, Cost, sized};
use crate::model::commit::CommitId;
use crate::model::formats::archive::{self, Entry, FORMAT};
use crate::model::gates::evidence::EvidenceRow;
use crate::model::gates::gate::{Gate, GateRun};
use crate::model::hash::Sha256;
use crate::model::ledger::admission::{Admission, TickKind};
use crate::model::ledger::compose::{self, Observation, Placement};
use crate::model::ledger::digest;
use crate::model::ledger::labels::Labels;
use crate::model::ledger::past::Past;
use crate::model::ledger::policy::{Knobs, Policy, PolicyOptions};
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::{GitFacts, TickFile};
use crate::model::patch::change_id::ChangeId;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::changed_file::FileChange;
use crate::model::patch::facts::{EarlierPatch, PatchFacts};
use crate::model::time;

const KEEL_RUNS: usize = 100_000;
const GATES: [(&str, &str); 3] = [
    ("build", "cargo build --locked"),
    ("test", "cargo test --locked"),
    ("lint", "cargo clippy -- -D warnings"),
];
const IMPLEMENTERS: [&str; 3] = ["claude", "codex", "gemini"];

fn id(kind: &str, number: i64) -> String {
    Sha256::of(format!("{kind} {number}")).to_string()[..40].to_owned()
}

/// Writes `ledger.jsonl`. It has copies of a record that keel wrote, each with its own issue and commits, and with one to
/// three iterations.
pub fn keel_ledger(bench: &Bench) {
    let path = bench.folder.join("ledger.jsonl");
    let mut record: Value =
        serde_json::from_str(include_str!("../../tests/fixtures/keel/run-ledger.jsonl")).unwrap();
    let mut out = BufWriter::new(std::fs::File::create(path).unwrap());
    for run in 1..=KEEL_RUNS as i64 {
        let (last, implementer) = (1 + run % 3, IMPLEMENTERS[run as usize / 7 % 3]);
        let entry = |n| json!({"commit": id("commit", 3 * run + n), "gates_ok": n == last && run % 11 > 0, "implementer": implementer, "iteration": n});
        record["run_context"]["implement_loop"]["iterations"] = (1..=last).map(entry).collect();
        record["run_id"] = format!("ship-{run}").into();
        record["issue"]["number"] = run.into();
        record["pull_request"]["number"] = (run + 1_000_000).into();
        record["actors"]["implementer"] = implementer.into();
        record["git"]["head_sha"] = id("commit", 3 * run + last).into();
        writeln!(out, "{record}").unwrap();
    }
    out.flush().unwrap();
}

/// What a store holds.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The ticks that stand in runs of one to five iterations. Each such run has an issue of its own.
    pub ticks: i64,
    /// The last so many of those still have their gate output.
    pub with_evidence: i64,
    /// The ticks of one more run, of the issue `long`, whose policy is off.
    pub long_run: i64,
}

pub const SMALL: Shape = Shape {
    ticks: 1000,
    with_evidence: 1000,
    long_run: 0,
};

/// The store of 1,000,000 ticks.
pub fn large() -> Shape {
    Shape {
        ticks: sized(900_000),
        with_evidence: sized(100_000),
        long_run: sized(100_000),
    }
}

/// Makes the store `name`, unless an earlier section has. Returns what its import took.
pub fn store(bench: &Bench, name: &str, shape: Shape) -> Cost {
    let cost_file = bench.folder.join(format!("{name}.cost"));
    if !cost_file.exists() {
        let mut import = bench
            .program("time")
            .args(Cost::TIME_OPTIONS)
            .arg(&cost_file)
            .args(["loopdb", "--store", &format!("../{name}"), "import", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        write_archive(import.stdin.take().unwrap(), shape);
        assert!(import.wait().unwrap().success());
    }
    Cost::read(&cost_file)
}

/// Writes the archive `name`, as `dump` would print it of such a store.
pub fn archive(bench: &Bench, name: &str, shape: Shape) {
    let file = std::fs::File::create(bench.folder.join(name)).unwrap();
    write_archive(file, shape);
}

fn write_archive(out: impl Write, shape: Shape) {
    let mut archive = Archive {
        out: BufWriter::new(out),
        runs: 0,
        ticks: 0,
    };
    archive.write(Entry::SchemaVersion(FORMAT.to_owned()));
    while archive.ticks < shape.ticks {
        let (issue, left) = (archive.runs + 1, shape.ticks - archive.ticks);
        archive.run(
            &issue.to_string(),
            left.min(1 + issue % 5),
            Some(5),
            left <= shape.with_evidence,
        );
    }
    if shape.long_run > 0 {
        archive.run("long", shape.long_run, None, false);
    }
    archive.write(Entry::End {
        runs: archive.runs,
        ticks: archive.ticks,
    });
    archive.out.flush().unwrap();
}

/// An archive that is being written, with the number of runs and ticks that it has so far.
struct Archive<W> {
    out: W,
    runs: i64,
    ticks: i64,
}

fn time_of(tick: i64) -> time::Time {
    time::parse_time("2024-01-01T00:00:00Z").unwrap() + TimeDelta::seconds(30 * tick)
}

impl<W: Write> Archive<W> {
    fn write(&mut self, entry: Entry) {
        serde_json::to_writer(&mut self.out, &archive::to_line(entry)).unwrap();
        self.out.write_all(b"\n").unwrap();
    }

    fn run(&mut self, issue: &str, length: i64, budget: Option<i64>, evidence_kept: bool) {
        self.runs += 1;
        let (uid, began) = (
            id("run", self.runs)[..20].to_owned(),
            time_of(self.ticks + 1),
        );
        let policy = Policy::resolve(
            &PolicyOptions {
                max_iterations: budget,
                ..PolicyOptions::default()
            },
            &Knobs::default(),
        );
        let mut run = Run::begin(RunHead {
            issue: issue.to_owned(),
            run_id: uid.clone(),
            uid,
            order: began.timestamp_micros(),
            started_at: Some(time::stamp(began)),
            repository: Some("example.com/acme/widgets".to_owned()),
            policy: policy.clone(),
            knobs: Some(Knobs::default().fingerprint()),
            gate_plan: Some(Sha256::of("gates").fingerprint()),
            previous_uid: None,
            previous_digest: None,
            record_sha256: None,
            record_implementer: None,
            record_pull_request: None,
            start_sha256: None,
            digest_version: digest::VERSION,
        });
        let (mut entries, mut earlier) = (Vec::new(), None);
        for iteration in 1..=length {
            self.ticks += 1;
            let (mut seen, now) = (
                observation(
                    self.ticks,
                    self.runs,
                    iteration == length && budget.is_some(),
                ),
                time_of(self.ticks),
            );
            let patch = add_patch(&mut seen, self.ticks, &mut earlier);
            let admission = Admission {
                policy: policy.clone(),
                iteration: Some(iteration),
            };
            let placement = Placement {
                now,
                order: now.timestamp_micros(),
                kind: &TickKind::NextIteration,
                admission: &admission,
            };
            let mut tick =
                compose::compose(&run, &Past::default(), &seen, &placement, &|_| Some(true));
            let log = |(gate, _)| TickFile {
                name: format!("{gate}.log"),
                bytes: 4000,
                sha256: Sha256::of(id(gate, self.ticks)),
            };
            tick.files = GATES.map(log).into();
            compose::seal(&mut run, &mut tick);
            entries.push(Entry::Tick {
                number: iteration,
                evidence_kept,
                facts: Box::new(tick),
                start: None,
            });
            for (gate, run) in seen.gates.into_iter().enumerate().filter(|_| evidence_kept) {
                entries.extend(
                    run.output
                        .into_iter()
                        .map(|text| Entry::Evidence(EvidenceRow::Output { gate, text })),
                );
            }
            if evidence_kept {
                entries.push(Entry::Evidence(EvidenceRow::Patch { text: patch }));
            }
        }
        self.write(Entry::Issue {
            key: issue.to_owned(),
            last_tick: length,
        });
        self.write(Entry::Run {
            head: Box::new(run.head),
            ticks: length,
            digest: run.summary.digest,
            keel_record: None,
            start: None,
        });
        entries.into_iter().for_each(|entry| self.write(entry));
    }
}

/// Gives the tick a patch of one line that goes on from the `earlier` one, and returns its text.
fn add_patch(seen: &mut Observation, tick: i64, earlier: &mut Option<EarlierPatch>) -> String {
    let text = format!(
        "diff --git a/form b/form\n--- a/form\n+++ b/form\n@@ -1 +1 @@\n-{}\n+{tick}\n",
        tick - 1
    );
    let (sha256, commit) = (Sha256::of(&text), CommitId::new(id("commit", tick)));
    let (base, change) = (
        Some(CommitId::new(id("commit", tick - 1))),
        ChangeId(*sha256.0.first_chunk().unwrap()),
    );
    let mut facts = PatchFacts {
        base,
        sha256: Some(sha256),
        change,
        run_change: None,
        issue_change: None,
    };
    earlier
        .iter()
        .for_each(|earlier| facts.go_on_from(earlier, &commit));
    seen.git.as_mut().unwrap().patch = Some(facts.clone());
    *earlier = Some(EarlierPatch {
        commit,
        facts,
        is_of_this_run: true,
    });
    text
}

/// Three gates that loopdb ran, on a commit that changed two files. A red tick has 1.5 kB of test output.
fn observation(tick: i64, run: i64, green: bool) -> Observation {
    let gate = |(name, command): (&str, &str)| {
        let ok = green || name != "test";
        let (command, exit_code, duration_ms) = (
            Some(command.to_owned()),
            Some(if ok { 0 } else { 101 }),
            Some(900 + tick % 40_000),
        );
        let mut gate = GateRun::new(Gate {
            command,
            observed: true,
            exit_code,
            duration_ms,
            ..Gate::new(name, ok)
        });
        if !ok {
            let passes: String = (0..28)
                .map(|n| format!("test parser::cases::reads_form_{n} ... ok\n"))
                .collect();
            let failure = format!(
                "panicked at src/parser.rs:{}:9:\nassertion `left == right` failed\n  left: {tick}\n right: 0",
                tick % 900
            );
            gate.set_output(vec![
                "exit status 101".to_owned(),
                format!("{passes}{failure}\ntest result: FAILED. 28 passed; 1 failed"),
            ]);
        }
        gate
    };
    let file = |path| ChangedFile {
        path,
        change: FileChange::Modified,
        source: None,
        added: Some(tick % 50),
        removed: Some(tick % 9),
    };
    Observation {
        commit: Some(CommitId::new(id("commit", tick))),
        git: Some(GitFacts {
            tree: id("tree", tick),
            parents: id("commit", tick - 1),
            subject: format!("loop(1/5): Read form {run} without losing its comments"),
            author: "Bench <bench@example.com>".to_owned(),
            committed_at: Some(time::stamp(time_of(tick))),
            branch: Some(format!("issue-{run}")),
            dirty: Some(false),
            files: Some(vec![
                file(format!("src/parser/form_{}.rs", run % 300)),
                file("tests/parser.rs".to_owned()),
            ]),
            patch: None,
        }),
        worktree: Default::default(),
        gates: GATES.map(gate).into(),
        usage: None,
        reviewer_usage: None,
        labels: Labels {
            implementer: Some(IMPLEMENTERS[run as usize % 3].to_owned()),
            ..Labels::default()
        },
    }
}
