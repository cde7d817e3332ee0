//! Tests that `import` notices an archive that was cut short or edited.

use serde_json::json;

use super::{import, record_red, ship_run};
use crate::core::refused;
use crate::support::{Sandbox, each};

/// Returns an archive in which issue 1 has the run `a`, of two ticks, and the run `b`. Issue 2 has the run `c`, and
/// issue 3 has a run that was imported from keel.
fn archive() -> String {
    let sandbox = Sandbox::new();
    for (flags, output) in [
        ("1 --run-id a --loop", "one"),
        ("1", "two"),
        ("1 --run-id b", "three"),
        ("2 --run-id c", "four"),
    ] {
        record_red(&sandbox, flags, output);
    }
    import(&sandbox, "", ship_run(3, "shipped", &[false]));
    sandbox.ok("dump")
}

fn refuses(sandbox: &Sandbox, archive: &str, cause: &str) {
    sandbox.write("backup.jsonl", archive);
    refused(sandbox, "import backup.jsonl", 2)
        .says("backup.jsonl: line ")
        .says(cause);
}

#[test]
fn a_file_cut_at_any_line_or_inside_one_is_noticed() {
    let (sandbox, archive) = (Sandbox::new(), archive());
    for (end, _) in archive.trim_end().match_indices('\n') {
        refuses(&sandbox, &archive[..end], "cut short");
        refuses(&sandbox, &archive[..end + 5], "not valid JSON");
    }
}

#[test]
fn no_line_can_go_missing_or_stand_twice() {
    let (sandbox, archive) = (Sandbox::new(), archive());
    let lines: Vec<&str> = archive.lines().collect();
    for at in 0..lines.len() {
        refuses(
            &sandbox,
            &[&lines[..at], &lines[at + 1..]].concat().join("\n"),
            "",
        );
        if !lines[at].starts_with("{\"issue\"") {
            refuses(
                &sandbox,
                &[&lines[..=at], &lines[at..]].concat().join("\n"),
                "",
            );
        }
    }
}

#[test]
fn an_edit_is_noticed() {
    let (sandbox, archive) = (Sandbox::new(), archive());
    for (from, to, cause) in [
        (r#""ok":false"#, r#""ok":true"#, "digest does not match"),
        (
            r#""status":"continue""#,
            r#""status":"done""#,
            "digest does not match",
        ),
        (
            r#""origin":"reported""#,
            r#""origin":"observed""#,
            "digest does not match",
        ),
        (
            r#""max_iterations":3"#,
            r#""max_iterations":9"#,
            "digest does not match",
        ),
        (
            r#""text":"two""#,
            r#""text":"fine""#,
            "does not match its hash",
        ),
        (
            r#"\"gates_ok\":false"#,
            r#"\"gates_ok\":true"#,
            "does not match its hash",
        ),
        (r#""key":"2""#, r#""key":"7""#, "not of the issue"),
        ("archive.v3", "archive.v4", "loopdb.archive.v4"),
    ] {
        assert!(archive.contains(from), "{from}");
        refuses(&sandbox, &archive.replacen(from, to, 1), cause);
    }
}

#[test]
fn skip_invalid_keeps_whole_runs_only_and_the_backup_adds_the_rest() {
    let archive = archive();
    let line_with = |text: &str| archive.lines().find(|line| line.contains(text)).unwrap();
    let last_tick_of_b = line_with(r#""number":3,"#);
    for (damaged, labels) in [
        (
            archive.replace("\"three\"", "\"edited\""),
            json!(["a", "c", "shipped"]),
        ),
        (
            archive.replace(last_tick_of_b, "garbage"),
            json!(["a", "c", "shipped"]),
        ),
        (
            archive.replace(
                last_tick_of_b,
                &format!("{last_tick_of_b}\n{last_tick_of_b}"),
            ),
            json!(["a", "c", "shipped"]),
        ),
        (
            archive.replace(line_with(r#""key":"2""#), "garbage"),
            json!(["a", "b", "shipped"]),
        ),
        (
            archive[..archive.find("four").unwrap()].to_owned(),
            json!(["a", "b"]),
        ),
        (
            archive.replace("\"two\"", "\"edited\""),
            json!(["b", "c", "shipped"]),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .loopdb_with_stdin("import - --skip-invalid", damaged)
            .exits(0)
            .says("warning: stdin: line ");
        let held = sandbox
            .ok("export")
            .lines()
            .map(|line| line.parse::<serde_json::Value>().unwrap())
            .collect();
        let mut held = each(&held, "run_id");
        held.as_array_mut()
            .unwrap()
            .sort_by_key(ToString::to_string);
        assert_eq!(held, labels);
        // Run `b` names run `a` as the one before it, so `verify` must fail while `a` is missing.
        sandbox.loopdb("verify").exits(i32::from(labels[0] != "a"));
        import(&sandbox, "", &archive);
        assert_eq!(sandbox.json("verify")["runs"], 4);
    }
}
