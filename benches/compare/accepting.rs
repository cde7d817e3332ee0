//! `accept` and the merge gate must take no longer in a store with many ticks, findings and acceptances.

use std::io::{BufWriter, Write};

use chrono::TimeDelta;

use crate::bench::Bench;
use crate::data;
use crate::model::findings::finding_id;
use crate::model::findings::place::StoredPlace;
use crate::model::findings::verdict::{Audit, Reason, ReasonKind};
use crate::model::formats::archive::{self, Entry};
use crate::model::gates::gate::Gate;
use crate::model::ledger::accepted_reason::AcceptedReason;
use crate::model::ledger::compose;
use crate::model::ledger::digest;
use crate::model::ledger::policy::{Knobs, Policy, PolicyOptions};
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::{AUDIT_STEP, Tick};
use crate::model::time;

/// The stores get one finding, and its acceptance, for every so many ticks.
const TICKS_FOR_A_FINDING: i64 = 20;
/// The benchmark may itself be run by an agent, which `accept` would refuse.
const AS_A_PERSON: &str = "env -u CLAUDECODE -u CODEX_THREAD_ID -u GEMINI_CLI -u OPENCODE";

pub fn accepting(bench: &mut Bench) {
    bench.shell(
        "git switch -q -c reviewed
         printf 'def tax(price):\\n    raise NotImplementedError\\n' > src/tax.py
         git add src/tax.py; git commit -q -m Stub",
    );
    let stores = [("large", data::large()), ("small", data::SMALL)];
    let mut id = String::new();
    for (name, shape) in stores {
        data::store(bench, name, shape);
        write_findings(bench, (shape.ticks + shape.long_run) / TICKS_FOR_A_FINDING);
        id = bench.shell(&format!(
            "export LOOPDB_STORE=../{name}
             loopdb import ../findings.jsonl >/dev/null
             loopdb audit reviewed --base main --gate test=true >/dev/null || [ $? = 1 ]
             {AS_A_PERSON} loopdb accept reviewed --all --by Ada --why Later --json | jq -er '.acceptances[0].id'"
        ));
    }
    // A second person's acceptance is recorded each time, so every call of `accept` writes.
    let accept = format!("accept reviewed {id} --by Grace --why Later");
    for (work, command) in [
        (
            "verify ISSUE --require-sound",
            "verify reviewed --require-sound",
        ),
        ("accept", accept.as_str()),
    ] {
        let [large, small] =
            stores.map(|(name, _)| format!("{AS_A_PERSON} loopdb --store ../{name} {command}"));
        let [large, small] = bench.medians(8, 10, [large.as_str().into(), small.as_str().into()]);
        let sizes = "1,000,000 ticks and 50,000 accepted findings, against 1,000 and 50";
        bench.ratio(&format!("`{work}` with {sizes}"), large, small);
    }
    bench.shell("git switch -q main; rm ../findings.jsonl");
}

/// Writes an archive of `count` issues, each with a finding in one of the repository's files, and its acceptance.
fn write_findings(bench: &Bench, count: i64) {
    let file = std::fs::File::create(bench.folder.join("findings.jsonl")).unwrap();
    let mut out = BufWriter::new(file);
    let mut write = |entry| {
        serde_json::to_writer(&mut out, &archive::to_line(entry)).unwrap();
        out.write_all(b"\n").unwrap();
    };
    write(Entry::SchemaVersion(archive::FORMAT.to_owned()));
    for number in 1..=count {
        let key = format!("found-{number}");
        write(Entry::Issue {
            key: key.clone(),
            last_tick: 2,
        });
        for (number, (policy, mut tick)) in (1..).zip(finding_and_acceptance(number)) {
            let mut run = Run::begin(head(&key, number, policy, &tick));
            compose::seal(&mut run, &mut tick);
            write(Entry::Run {
                head: Box::new(run.head),
                ticks: 1,
                digest: tick.digest,
                keel_record: None,
                start: None,
            });
            write(Entry::Tick {
                number,
                evidence_kept: false,
                facts: Box::new(tick),
                start: None,
            });
        }
    }
    write(Entry::End {
        runs: 2 * count,
        ticks: 2 * count,
    });
    out.flush().unwrap();
}

/// Returns a step that has one finding and a step that accepts it, each with the policy of its run.
fn finding_and_acceptance(number: i64) -> [(Policy, Tick); 2] {
    let now = time::parse_time("2025-01-01T00:00:00Z").unwrap() + TimeDelta::seconds(number);
    let file = 1 + number % 200;
    let place = StoredPlace {
        id: finding_id::of(&number),
        path: format!("src/{}/{file}.rs", file % 10),
        line: 1,
        subject: format!("read_form_{number}"),
        fingerprints: String::new(),
    };
    let mut reason = Reason::new(
        ReasonKind::Untested,
        format!("no gate notices {}", place.subject),
    );
    let accepted = AcceptedReason {
        finding_id: place.id.clone(),
        kind: reason.kind,
        detail: reason.detail.clone(),
        path: Some(place.path.clone()),
        line: Some(1),
        tree: None,
        by: "Ada".to_owned(),
        why: "It only logs.".to_owned(),
    };
    reason.stored_place = Some(place);
    let acceptance = compose::accept_step(now, now.timestamp_micros(), vec![accepted]);
    let audit = Tick {
        step: Some(AUDIT_STEP.to_owned()),
        gates: vec![Gate::new("test", true)],
        audit: Some(Audit::new(None, true, vec![reason])),
        acceptances: Vec::new(),
        ..acceptance.clone()
    };
    let plain = Policy::resolve(&PolicyOptions::default(), &Knobs::default());
    [(plain, audit), (Policy::of_an_acceptance(), acceptance)]
}

fn head(issue: &str, number: i64, policy: Policy, tick: &Tick) -> RunHead {
    let uid = format!("{issue}-{number}");
    RunHead {
        issue: issue.to_owned(),
        run_id: uid.clone(),
        uid,
        order: tick.order,
        started_at: tick.recorded_at.clone(),
        repository: None,
        policy,
        knobs: None,
        gate_plan: None,
        previous_uid: None,
        previous_digest: None,
        record_sha256: None,
        record_implementer: None,
        record_pull_request: None,
        start_sha256: None,
        digest_version: digest::VERSION,
    }
}
