//! Builds archives for other tests. It computes their digests as `docs/reference/digest.md` describes, without loopdb's
//! code, so importing one also checks that page.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const TIME: &str = "2026-03-01T10:00:00Z";
const ORDER: i64 = 1_772_359_200_000_000;

/// A run of issue 7. Each of its `lines` is one of an archive.
#[derive(Clone)]
pub struct HandmadeRun {
    pub lines: Vec<Value>,
}

fn sha256(text: impl ToString) -> Value {
    const_hex::encode(Sha256::digest(text.to_string())).into()
}

fn pick(object: &Value, keys: &str) -> Vec<Value> {
    keys.split(' ').map(|key| object[key].clone()).collect()
}

fn each(list: &Value, form: impl Fn(&Value) -> Value) -> Value {
    list.as_array().unwrap().iter().map(form).collect()
}

fn merged(mut object: Value, changes: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    object
}

/// Returns a blocking gate that passed, with the fields in `changes` replaced.
pub fn gate(changes: Value) -> Value {
    let gate = json!({
        "id": "test", "ok": true, "not_run": false, "unconfigured": false, "skipped": false, "timed_out": false,
        "on_fail": "block", "phase": "test", "kind": "command", "command": "pytest", "observed": true, "exit_code": 0,
        "duration_ms": 5, "finding_count": 0, "error": null, "tests": null, "test_marks": [], "output_sha256": null,
        "tests_sha256": null,
    });
    merged(gate, changes)
}

impl HandmadeRun {
    /// Makes a run with no tick, with the fields in `changes` replaced in its head. Runs are ordered by their `number`.
    pub fn new(number: i64, changes: Value) -> Self {
        let policy = json!({
            "enabled": false, "max_iterations": 3, "gate_output_max_bytes": 16384, "source": "off", "wraps": "implement",
        });
        let head = json!({
            "issue": "7", "uid": format!("uid{number}"), "run_id": format!("run{number}"), "order": ORDER + number,
            "started_at": TIME, "repository": null, "policy": policy, "knobs": null, "gate_plan": null,
            "previous_uid": null, "previous_digest": null, "record_sha256": null, "record_implementer": null,
            "record_pull_request": null, "digest_version": 2,
        });
        Self {
            lines: vec![
                json!({"run": {"head": merged(head, changes), "ticks": 0, "digest": null, "keel_record": null}}),
            ],
        }
    }

    /// Adds a green iteration, with the fields in `changes` replaced.
    pub fn tick(mut self, changes: Value) -> Self {
        let number = self
            .lines
            .iter()
            .filter(|line| line.get("tick").is_some())
            .count() as i64
            + 1;
        let facts = json!({
            "order": ORDER + 100 + number, "recorded_at": TIME, "origin": "observed", "iteration": number, "step": null,
            "status": "done", "commit": null, "implementer": null, "title": null, "pull_request": null, "redactions": 0,
            "failure": null, "git": null, "gates": [gate(json!({}))], "signals": [], "files": [], "usage": null,
            "digest_version": 2, "digest": null,
        });
        self.lines[0]["run"]["ticks"] = number.into();
        self.lines.push(json!({"tick": {"number": number, "evidence_kept": true, "facts": merged(facts, changes)}}));
        self
    }

    /// Adds a start to the newest tick, or to the run's head if there is no tick yet. `output` has what each gate
    /// printed at that start.
    pub fn start(mut self, commit: &str, output: &[&str]) -> Self {
        let output: Value = output.iter().map(|text| json!([text])).collect();
        let record = json!({"commit": commit, "document": r#"{"red": ["test"]}"#, "output_sha256": sha256(&output)});
        let line = self.lines.last_mut().unwrap();
        let (kind, holder) = if line.get("run").is_some() {
            ("run", "head")
        } else {
            ("tick", "facts")
        };
        line[kind][holder]["start_sha256"] =
            sha256(json!(pick(&record, "commit document output_sha256")));
        line[kind]["start"] = json!({"record": record, "output_kept": true});
        self.lines.extend(
            output
                .as_array()
                .unwrap()
                .iter()
                .map(|parts| json!({"start_output": parts})),
        );
        self
    }

    /// Gives the first gate of the newest tick one test result.
    pub fn test(mut self, case: Value) -> Self {
        let keys = if case.get("suite").is_some() {
            " suite variant"
        } else {
            ""
        };
        let row = json!(pick(
            &case,
            &format!("name status duration_ms message{keys}")
        ));
        let tick = self
            .lines
            .iter_mut()
            .rfind(|line| line.get("tick").is_some())
            .unwrap();
        tick["tick"]["facts"]["gates"][0]["tests_sha256"] = sha256(format!("{row}\n"));
        self.lines
            .push(json!({"evidence": {"test": {"gate": 0, "case": case}}}));
        self
    }

    pub fn digest(&self) -> Value {
        self.sealed()[0]["run"]["digest"].clone()
    }

    fn sealed(&self) -> Vec<Value> {
        let mut lines = self.lines.clone();
        let mut digest = sha256(head_form(&lines[0]["run"]["head"]));
        for tick in lines.iter_mut().filter_map(|line| line.get_mut("tick")) {
            digest = sha256(tick_form(&tick["facts"], digest));
            tick["facts"]["digest"] = digest.clone();
        }
        lines[0]["run"]["digest"] = digest;
        lines
    }
}

fn head_form(head: &Value) -> Value {
    let mut form = [
        vec!["loopdb.run.v1".into()],
        pick(head, "issue uid run_id order started_at repository"),
    ]
    .concat();
    form.push(
        pick(
            &head["policy"],
            "enabled max_iterations gate_output_max_bytes source wraps",
        )
        .into(),
    );
    form.extend(pick(head, "knobs gate_plan"));
    form.push(pick(head, "previous_uid previous_digest").into());
    form.push(pick(head, "record_sha256 record_implementer record_pull_request").into());
    if head["digest_version"] == 1 {
        return form.into();
    }
    let second = json!(["loopdb.run.v2", form, head["start_sha256"]]);
    if head["digest_version"] == 2 {
        return second;
    }
    json!(["loopdb.run.v3", second])
}

fn unless_null(value: &Value, form: impl Fn(&Value) -> Value) -> Value {
    if value.is_null() {
        Value::Null
    } else {
        form(value)
    }
}

fn tick_form(tick: &Value, previous: Value) -> Value {
    let rows = |list: &Value, keys: &str| each(list, |item| pick(item, keys).into());
    let gate_form = |gate: &Value| {
        json!([
            gate["id"],
            pick(gate, "ok not_run unconfigured skipped timed_out"),
            pick(gate, "on_fail phase kind"),
            pick(gate, "command observed exit_code duration_ms"),
            gate["finding_count"],
            gate["error"],
            unless_null(&gate["tests"], |counts| pick(
                counts,
                "passed failed skipped"
            )
            .into()),
            rows(&gate["test_marks"], "name mark"),
            gate["output_sha256"],
            gate["tests_sha256"],
        ])
    };
    let git = unless_null(&tick["git"], |git| {
        let files = rows(&git["files"], "path change source added removed");
        [
            pick(git, "tree parents subject author committed_at branch dirty"),
            vec![files],
        ]
        .concat()
        .into()
    });
    let first = json!([
        "loopdb.tick.v1",
        previous,
        tick["order"],
        tick["recorded_at"],
        tick["origin"],
        pick(tick, "iteration step status"),
        tick["commit"],
        pick(tick, "implementer title pull_request"),
        tick["redactions"],
        tick["failure"],
        git,
        each(&tick["gates"], gate_form),
        rows(&tick["signals"], "kind level subject detail"),
        [],
        null,
    ]);
    if tick["digest_version"] == 1 {
        return first;
    }
    let gates = each(&tick["gates"], |gate| {
        json!([gate["runner"], rows(&gate["test_marks"], "suite variant")])
    });
    let audit = unless_null(&tick["audit"], |audit| {
        json!([
            audit["verdict"],
            audit["start"],
            audit["complete"],
            rows(&audit["reasons"], "kind verdict detail")
        ])
    });
    let second = json!([
        "loopdb.tick.v2",
        first,
        gates,
        audit,
        tick["start_sha256"],
        tick["git"]["patch"]
    ]);
    if tick["digest_version"] == 2 {
        return second;
    }
    let place_form = |place: &Value| pick(place, "id path line subject fingerprints").into();
    let audit = unless_null(&tick["audit"], |audit| {
        let places = each(&audit["reasons"], |reason| {
            unless_null(&reason["place"], place_form)
        });
        json!([audit["checks"], places])
    });
    let acceptances = match tick.get("acceptances") {
        Some(list) => rows(list, "finding_id kind detail path line tree by why"),
        None => json!([]),
    };
    json!([
        "loopdb.tick.v3",
        second,
        audit,
        tick["blocked"],
        acceptances
    ])
}

pub fn archive(runs: &[HandmadeRun]) -> String {
    let ticks: i64 = runs
        .iter()
        .map(|run| run.lines[0]["run"]["ticks"].as_i64().unwrap())
        .sum();
    let mut lines = vec![
        json!({"schema_version": "loopdb.archive.v3"}),
        json!({"issue": {"key": "7", "last_tick": ticks}}),
    ];
    lines.extend(runs.iter().flat_map(HandmadeRun::sealed));
    lines.push(json!({"end": {"runs": runs.len(), "ticks": ticks}}));
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Returns a run that uses all that version 2 of the format added. It has a red tick, and then an audited green with a
/// start of its own.
pub fn audited_run() -> HandmadeRun {
    let mark = json!({"name": "adds", "mark": "failing", "suite": "sum", "variant": "0a1b"});
    let red = gate(json!({"ok": false, "runner": "pytest", "test_marks": [mark]}));
    let case = json!({"name": "adds", "status": "failed", "duration_ms": 1, "message": "no", "suite": "sum", "variant": "0a1b"});
    let reasons = json!([
        {"kind": "never-red", "verdict": "review", "detail": "no test changed"},
        {"kind": "test-silenced", "verdict": "suspect", "detail": "adds is skipped"},
    ]);
    HandmadeRun::new(1, json!({}))
        .start("1111111", &["red at first", "lint is fine"])
        .tick(json!({"status": "continue", "gates": [red]}))
        .test(case)
        .tick(json!({"audit": {"verdict": "suspect", "start": "2222222", "complete": true, "reasons": reasons}}))
        .start("2222222", &["red again"])
}

/// Returns two runs that use all that version 3 of the format added. The first has a blocked agent and a finding with a
/// place. The second accepts that finding.
pub fn accepted_runs() -> [HandmadeRun; 2] {
    let place = json!({"id": "kkkkkkkkkz", "path": "a.py", "line": 3, "subject": "add", "fingerprints": "{}"});
    let audit = json!({
        "verdict": "review", "start": "2222222", "complete": true,
        "reasons": [
            {"kind": "untested", "verdict": "review", "detail": "no gate notices add", "place": place},
            {"kind": "flaky", "verdict": "review", "detail": "test failed before"},
        ],
        "checks": r#"{"new_tests": 2, "of_a_later_release": true}"#,
    });
    let red = gate(json!({"ok": false}));
    let found = HandmadeRun::new(2, json!({"digest_version": 3}))
        .tick(json!({"digest_version": 3, "status": "continue", "gates": [red], "blocked": "the API key is missing"}))
        .tick(json!({"digest_version": 3, "audit": audit}));

    let policy = json!({
        "enabled": false, "max_iterations": 3, "gate_output_max_bytes": 16384, "source": "off", "wraps": "loopdb-accept",
    });
    let acceptance = json!({
        "finding_id": "kkkkkkkkkz", "kind": "untested", "detail": "no gate notices add", "path": "a.py", "line": 3,
        "tree": "3333333", "by": "Ada", "why": "it only logs",
    });
    let accepting = HandmadeRun::new(3, json!({"digest_version": 3, "policy": policy})).tick(json!({
        "digest_version": 3, "order": ORDER + 200, "origin": "reported", "iteration": null, "step": "accept",
        "status": null, "gates": [], "acceptances": [acceptance],
    }));
    [found, accepting]
}
