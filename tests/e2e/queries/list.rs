//! Tests `loopdb list`, and the filters that it shares with `stats` and `report`.

use serde_json::{Value, json};

use super::{costing, green, import, record, red, ship};
use crate::support::{Sandbox, each};

/// Makes a store with a run for each of four issues. Issue 1 began first but was active last. Issue 4 was imported from
/// keel, so it has no times.
fn four_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    let at = |now, line: &str| sandbox.loopdb_at(now, &format!("record {line}"));
    at(
        "2026-03-01T08:00:00Z",
        "1 --loop --run-id one --implementer ada --gate-result test=fail",
    )
    .exits(0);
    at(
        "2026-03-02T00:00:00Z",
        "2 --max-iterations 1 --implementer bob --gate-result test=fail",
    )
    .exits(1);
    at("2026-03-02T23:59:59Z", "3 --gate-result test=fail").exits(0);
    at(
        "2026-03-09T12:00:00Z",
        &format!(
            "1 --implementer bob --gate-result test=pass {}",
            costing(&sandbox, 0.5)
        ),
    )
    .exits(0);
    import(&sandbox, [ship(Some(4), "ship-4", "")]);
    sandbox
}

fn issues(sandbox: &Sandbox, flags: &str) -> Value {
    let listed = sandbox
        .loopdb_at("2026-03-10T00:00:00Z", &format!("list --json {flags}"))
        .exits(0)
        .json();
    each(&listed["runs"], "issue")
}

#[test]
fn the_most_recently_active_run_comes_first() {
    let sandbox = four_runs();
    let runs = &sandbox.json("list")["runs"];
    assert_eq!(each(runs, "issue"), json!(["1", "3", "2", "4"]));
    assert_eq!(
        each(runs, "status"),
        json!(["done", "continue", "budget-exhausted", "unknown"])
    );
    assert_eq!(each(runs, "iterations"), json!([2, 1, 1, 0]));
    assert_eq!(each(runs, "budget"), json!([3, null, 1, 3]));
    assert_eq!(each(runs, "cost_usd"), json!([0.5, null, null, null]));
    assert_eq!(
        (&runs[0]["updated_at"], &runs[3]["updated_at"]),
        (&json!("2026-03-09T12:00:00Z"), &Value::Null)
    );
    assert_eq!(
        sandbox.ok("list --limit 1"),
        "issue  run  status  verdict    iterations  updated (UTC)     cost\n\
         1      one  done    unaudited  2/3         2026-03-09 12:00  $0.50+\n"
    );
}

#[test]
fn filters_narrow_list_and_stats_alike() {
    let sandbox = four_runs();
    for (flags, wanted) in [
        ("--since 2026-03-02", json!(["1", "3", "2"])),
        ("--since 2026-03-02 --until 2026-03-02", json!(["3", "2"])),
        ("--until 2026-03-02T01:00:00+01:00", json!(["2"])),
        ("--since 7d", json!(["1"])),
        ("--until 1w", json!(["3", "2"])),
        ("--since 11h", json!([])),
        ("--implementer ada", json!(["1"])),
        ("--implementer bob", json!(["1", "2"])),
        ("--implementer keel", json!(["4"])),
        ("--implementer \"' OR 1 --\"", json!([])),
    ] {
        assert_eq!(issues(&sandbox, flags), wanted, "{flags}");
        let stats = sandbox
            .loopdb_at("2026-03-10T00:00:00Z", &format!("stats --json {flags}"))
            .json();
        assert_eq!(stats["runs"], wanted.as_array().unwrap().len(), "{flags}");
    }
    assert_eq!(issues(&sandbox, "--status unknown"), json!(["4"]));
    assert_eq!(
        issues(&sandbox, "--status continue --limit 1"),
        json!(["3"])
    );
}

#[test]
fn bad_filters_are_named() {
    let sandbox = Sandbox::new();
    for flags in [
        "--since yesterday",
        "--until 2026-02-30",
        "--since 26-03-01",
        "--since 7",
        "--status red",
        "--limit 0",
    ] {
        sandbox
            .loopdb(&format!("list {flags}"))
            .exits(2)
            .says(flags.split(' ').next().unwrap());
    }
    sandbox
        .loopdb("list --since 1d --until 7d")
        .exits(0)
        .says("--since is later than --until");
}

#[test]
fn fifty_runs_are_listed_by_default() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        (1..=60).map(|issue| ship(Some(issue), "ship", "g")),
    );
    let wanted: Value = (11..=60).rev().map(|issue| issue.to_string()).collect();
    assert_eq!(issues(&sandbox, ""), wanted);
}

#[test]
fn with_no_store_the_answers_are_empty_and_none_is_made() {
    let sandbox = Sandbox::repository();
    assert_eq!(sandbox.json("list"), json!({"runs": []}));
    assert_eq!(sandbox.json("search boom --issue 7"), json!({"hits": []}));
    let stats = sandbox.json("stats");
    assert_eq!(
        (&stats["runs"], &stats["ticks"], &stats["by_status"]),
        (&json!(0), &json!(0), &json!({}))
    );
    assert_eq!(
        sandbox.ok("list") + &sandbox.ok("stats"),
        "No runs.\nNo runs.\n"
    );
    assert_eq!(sandbox.ok("list --csv").lines().count(), 1);
    sandbox
        .loopdb("sql 'SELECT 1'")
        .exits(2)
        .says("there is no store");
    assert!(!sandbox.store().exists());
}

#[test]
fn csv_holds_no_formula_and_keeps_commas_quotes_and_lines() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "'=1+1' --run-id @sum --implementer +x --title '-a, \"b\"\nc'",
        green(),
    );
    let printed = sandbox.ok("list --csv");
    let mut reader = csv::Reader::from_reader(printed.as_bytes());
    let row: std::collections::HashMap<String, String> =
        reader.deserialize().next().unwrap().unwrap();
    let cells =
        ["issue", "run_id", "implementer", "title", "budget"].map(|name| row[name].as_str());
    assert_eq!(cells, ["'=1+1", "'@sum", "'+x", "'-a, \"b\"\nc", ""]);
}

#[test]
fn stored_text_cannot_control_the_terminal() {
    let sandbox = Sandbox::new();
    record(
        &sandbox,
        "'a\u{202e}b' --implementer 'x\u{202e}y'",
        red("boom \u{202e} \u{8}"),
    );
    for line in [
        "list",
        "list --csv",
        "stats",
        "search boom",
        "sql 'SELECT issue, output, char(27) FROM v_gates'",
    ] {
        let printed = sandbox.ok(line);
        assert!(
            printed.contains('\u{fffd}') && !printed.contains(['\u{202e}', '\u{8}', '\u{1b}']),
            "{printed:?}"
        );
    }
}

#[test]
fn a_run_keeps_to_one_line_however_wide() {
    let (sandbox, id) = (
        Sandbox::new(),
        "nightly run of the whole suite on the release branch",
    );
    let line = format!("record 1 --max-iterations 1 --run-id '{id}' --gate-result test=fail");
    sandbox.loopdb_at("2026-03-01T08:00:00Z", &line).exits(1);
    let listed = sandbox.ok("list");
    assert_eq!(listed.lines().count(), 2, "{listed}");
    assert!(
        [id, "out of iterations", "2026-03-01 08:00"]
            .iter()
            .all(|whole| listed.contains(whole)),
        "{listed}"
    );
}

/// Makes a store in which issue 1 is sound, 2 is suspect, 3 is red and 4 is unaudited.
fn a_nights_work() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.git("switch -qc fix/one");
    sandbox.ok("start 1 --gate 't=test -e one' --title 'Add one'");
    sandbox.commit("one", "1\n");
    sandbox.ok("record 1 --gate 't=test -e one'");
    sandbox.git("switch -qc fix/two");
    sandbox.write("one", "dirty\n");
    sandbox.ok("record 2 --gate t=true");
    sandbox.git("restore one");
    sandbox.ok("record 3 --gate t=false");
    sandbox.ok("record 4 --gate t=true");
    sandbox
}

#[test]
fn the_merge_list_has_each_runs_title_branch_and_verdict() {
    let sandbox = a_nights_work();
    let runs = &sandbox.json("list")["runs"];
    assert_eq!(
        each(runs, "verdict"),
        json!(["unaudited", null, "suspect", "sound"])
    );
    for run in runs.as_array().unwrap() {
        assert_eq!(
            run["audit"],
            sandbox.json(&format!("show {}", run["issue"]))["audit"]
        );
    }
    for (verdict, wanted) in [
        ("sound", json!(["1"])),
        ("suspect", json!(["2"])),
        ("review", json!([])),
    ] {
        assert_eq!(issues(&sandbox, &format!("--verdict {verdict}")), wanted);
    }
    assert_eq!(
        issues(&sandbox, "--verdict sound --status continue"),
        json!([])
    );
    sandbox
        .loopdb("list --verdict sound")
        .exits(0)
        .prints("branch   title\n")
        .prints("fix/one  Add one\n");
    sandbox
        .loopdb("list --csv")
        .exits(0)
        .prints(",title,uid,verdict,branch,state\n")
        .prints(",sound,fix/one,\n");
    sandbox
        .loopdb("list --verdict good")
        .exits(2)
        .says("sound, unaudited, review, suspect");
    sandbox.ok("record 1 --step later --gate t=false");
    assert_eq!(issues(&sandbox, "--verdict sound"), json!([]));
}

#[test]
fn a_verdict_is_not_believed_once_release_1_0_has_added_to_its_run() {
    let sandbox = a_nights_work();
    let before = sandbox.json("list");
    let as_1_0_leaves_it =
        "UPDATE runs SET verdict = 'sound', branch = NULL, summed_ticks = tick_count - 1";
    sandbox.database().execute_batch(as_1_0_leaves_it).unwrap();
    assert_eq!(sandbox.json("list"), before);
    assert_eq!(issues(&sandbox, "--verdict sound --limit 1"), json!(["1"]));
    assert_eq!(issues(&sandbox, "--verdict suspect"), json!(["2"]));
    sandbox.ok("verify");
}
