//! Tests pruning by size and by age, the evidence that is never pruned, and `prune --forget`.

use serde_json::json;

use super::observe::{RED, tick_files, tree};
use crate::support::Sandbox;

fn on_day(sandbox: &Sandbox, day: u32, line: &str) -> serde_json::Value {
    sandbox
        .loopdb_at(
            &format!("2026-01-{day:02}T00:00:00Z"),
            &format!("{line} --json"),
        )
        .exits(0)
        .json()
}

/// Makes a store in which issue 1 has a run with ticks on days 1 and 2, and another with ticks on days 3 and 20. Issue
/// 2 has a tick on day 4.
fn three_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("note", [b'x'; 100]);
    for (day, target) in [(1, "1"), (2, "1"), (3, "1 --new-run"), (4, "2"), (20, "1")] {
        on_day(
            &sandbox,
            day,
            &format!("record {target} {RED} --attach note"),
        );
    }
    sandbox
}

#[test]
fn max_bytes_takes_the_oldest_of_any_issue_and_spares_the_new_tick() {
    let sandbox = three_runs();
    sandbox.configure(r#""max_bytes": 300"#);
    on_day(&sandbox, 21, &format!("record 2 {RED} --attach note"));
    assert_eq!((sandbox.kept(1), sandbox.kept(2)), (vec![4], vec![1, 2]));
    sandbox.configure(r#""max_bytes": 1"#);
    on_day(&sandbox, 22, &format!("record 2 {RED} --attach note"));
    assert_eq!(
        (sandbox.own_files(1), sandbox.own_files(2)),
        ([].into(), tick_files([3], "note"))
    );
}

#[test]
fn the_default_size_bound_goes_with_the_window() {
    let sandbox = Sandbox::new();
    for (outputs, bytes) in [
        ("", 1 << 30),
        (r#""retention": 0"#, 0),
        (r#""retention": 0, "max_bytes": 9"#, 9),
    ] {
        sandbox.configure(outputs);
        assert_eq!(sandbox.json("info")["max_bytes"], bytes, "{outputs}");
    }
}

#[test]
fn the_window_of_one_runners_folder_leaves_the_stores_size_bound_alone() {
    const GIB: i64 = 1 << 30;
    for (project, beside, kept) in [("", 0, vec![]), (r#""retention": 0"#, 5, vec![1])] {
        let sandbox = Sandbox::new();
        sandbox.configure(project);
        sandbox.ok(&format!("record 1 {RED}"));
        let grow = format!(
            "UPDATE ticks SET evidence_bytes = 2 * {GIB}; UPDATE totals SET evidence_bytes = 2 * {GIB}"
        );
        sandbox.database().execute_batch(&grow).unwrap();
        sandbox.write(
            "run/loop.json",
            json!({"outputs": {"retention": beside}}).to_string(),
        );
        sandbox.ok(&format!("record 2 {RED} --outputs run/outputs --tick 1"));
        assert_eq!(sandbox.kept(1), kept, "{project}");
    }
}

#[test]
fn max_age_days_holds_across_issues() {
    let sandbox = three_runs();
    for (days, first, second) in [
        (i64::MAX, vec![1, 2, 3, 4], vec![1]),
        (18, vec![3, 4], vec![1]),
        (2, vec![4], vec![]),
    ] {
        sandbox.configure(&format!(r#""max_age_days": {days}"#));
        on_day(&sandbox, 21, &format!("record 3 {RED}"));
        assert_eq!(
            (sandbox.kept(1), sandbox.kept(2)),
            (first, second),
            "{days}"
        );
    }
}

#[test]
fn what_the_next_brief_quotes_outlasts_every_bound() {
    let sandbox = Sandbox::new();
    sandbox.write("task.md", "Fix it.");
    sandbox.configure(r#""retention": 1, "max_bytes": 1, "max_age_days": 1"#);
    let first = on_day(
        &sandbox,
        1,
        "record 1 --loop --gate 'test=echo why; false' --brief task.md",
    );
    on_day(&sandbox, 9, &format!("record 1 {RED} --step check"));
    on_day(&sandbox, 20, "prune --older-than 0h");
    assert_eq!((sandbox.kept(1), sandbox.own_files(1).len()), (vec![1], 2));
    assert_eq!(sandbox.ok("brief 1 --brief task.md"), first["brief"]);
    on_day(&sandbox, 21, "record 1 --gate-result test=fail");
    assert_eq!((sandbox.kept(1), sandbox.own_files(1).len()), (vec![3], 0));
    assert_eq!(sandbox.json("prune 1 --forget")["ticks"], 1);
}

#[test]
fn a_dry_run_says_what_the_real_pass_does() {
    let sandbox = three_runs();
    let saved = tree(&sandbox.root);
    for (flags, ticks, runs, rows_left) in [
        ("", 0, 0, 5),
        ("--retention 1", 3, 0, 5),
        ("2 --retention 1", 0, 0, 5),
        ("--older-than 1w", 4, 0, 5),
        ("1 --older-than 1w", 3, 0, 5),
        ("--older-than 432h", 3, 0, 5),
        ("--older-than 1w --forget", 3, 2, 2),
        ("1 --older-than 1w --forget", 2, 1, 3),
        ("1 --forget", 4, 2, 1),
    ] {
        sandbox.restore(&saved);
        let counts = |dry| json!({"dry_run": dry, "ticks": ticks, "files": ticks, "runs": runs, "bytes": 100 * ticks});
        assert_eq!(
            on_day(&sandbox, 21, &format!("prune {flags} --dry-run")),
            counts(true),
            "{flags}"
        );
        assert!(tree(&sandbox.root) == saved, "{flags}");
        assert_eq!(
            on_day(&sandbox, 21, &format!("prune {flags}")),
            counts(false),
            "{flags}"
        );
        assert_eq!(
            sandbox.own_files(1).len() + sandbox.own_files(2).len(),
            5 - ticks,
            "{flags}"
        );
        assert_eq!(
            sandbox.column::<i64>("SELECT count(*) FROM v_ticks"),
            [rows_left],
            "{flags}"
        );
        assert_eq!(
            sandbox.column::<i64>("SELECT count(*) FROM prune_log"),
            [i64::from(ticks > 0)],
            "{flags}"
        );
        sandbox.ok("verify");
    }
}

#[test]
fn a_forgotten_run_leaves_its_digest_and_its_tick_numbers_used() {
    let sandbox = Sandbox::new();
    let answer = sandbox.json(&format!(
        "record 1 {RED} --run-id first --title unmistakable"
    ));
    sandbox.ok("prune --older-than 0h");
    assert_eq!(sandbox.ok("prune 1 --forget"), "Forgot 1 run.\n");
    sandbox
        .loopdb("history 1")
        .exits(2)
        .says("first was forgotten")
        .says(answer["digest"].as_str().unwrap());
    assert!(
        !tree(&sandbox.store())
            .values()
            .any(|bytes| String::from_utf8_lossy(bytes).contains("unmistakable"))
    );
    assert_eq!(sandbox.json(&format!("record 1 {RED}"))["tick"], 2);
    sandbox.ok("verify");
}

/// `tests/real/store-size.sh` does this with 1,000 ticks.
#[test]
fn the_size_levels_off_and_prune_gives_it_back() {
    let sandbox = Sandbox::new();
    sandbox.configure(r#""retention": 5"#);
    sandbox.write(
        "report.json",
        json!([{"gate": "test", "ok": false, "error": "red ".repeat(50_000)}]).to_string(),
    );
    let size = || tree(&sandbox.store()).values().map(Vec::len).sum::<usize>();
    let size_after_ten_more = || {
        (0..10).for_each(|_| drop(sandbox.ok("record 1 --gates report.json")));
        size()
    };
    let (early, late) = (size_after_ten_more(), size_after_ten_more());
    assert!(
        early > 1_000_000 && late < early + 100_000,
        "{early} then {late}"
    );
    sandbox.ok("prune --retention 1");
    assert!(size() < 500_000, "{}", size());
}
