//! Tests a crash and a full disk at every fail point, and `kill -9` at random moments. A fail point is a place in the
//! store's code where `LOOPDB_FAULT` can cause a fault. `tests/real/system-call-faults.sh` causes faults at every
//! system call that writes, also inside SQLite.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Instant;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::observe::RED;
use crate::support::{Ran, Sandbox, seeded};

const RECORD: &str = "record 1 --gates report.json --attach a --attach b";

fn with_inputs(retention: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(&format!(r#""retention": {retention}"#));
    sandbox.write(
        "report.json",
        r#"[{"gate": "test", "ok": false, "findings": ["one", "two"]}]"#,
    );
    sandbox.write("a", "first");
    sandbox.write("b", "second");
    sandbox
}

fn tick_count(sandbox: &Sandbox) -> i64 {
    let has_store = sandbox.store().join("ledger.db").exists();
    if has_store {
        sandbox.json("verify")["ticks"].as_i64().unwrap()
    } else {
        0
    }
}

/// Asserts that the next record works with no warning, and that the store's folder then has exactly the files that the
/// ledger lists as kept.
fn carry_on(sandbox: &Sandbox) {
    assert_eq!(
        sandbox.loopdb(&format!("record 1 {RED}")).exits(0).stderr,
        ""
    );
    let kept = sandbox.column::<String>(
        "SELECT 'tick' || tick || '-' || name FROM files JOIN ticks ON id = tick_id WHERE kept AND folder_id IS NULL",
    );
    assert_eq!(sandbox.own_files(1), BTreeSet::from_iter(kept));
    assert_eq!(
        sandbox.column::<i64>("SELECT count(*) FROM pending_removals"),
        [0]
    );
}

/// These tests need fail points, which release builds do not have.
#[cfg(debug_assertions)]
mod at_every_point {
    use super::super::observe::{names, tick_files, tree};
    use super::*;

    /// Runs `line` once for each fail point and kind of fault, always on the same files, and calls `check` after each.
    /// Asserts that each name in `among` is one of the points that were reached.
    fn enumerate(sandbox: &Sandbox, line: &str, among: &[&str], check: impl Fn(&Ran)) {
        let saved = tree(&sandbox.root);
        for kind in ["crash", "full"] {
            let mut points = Vec::new();
            loop {
                sandbox.restore(&saved);
                let fault = format!("{kind}:{}", points.len() + 1);
                let ran = Ran::of(sandbox.command(line).env("LOOPDB_FAULT", &fault));
                let Some(point) = ran
                    .stderr
                    .lines()
                    .find_map(|line| line.strip_prefix("fault: "))
                else {
                    ran.exits(0);
                    break;
                };
                println!("{fault} {point}");
                points.push(point.to_owned());
                let expected: &[_] = if kind == "crash" {
                    &[None]
                } else {
                    &[Some(0), Some(4)]
                };
                assert!(expected.contains(&ran.code), "{ran:#?}");
                assert!(
                    ran.code != Some(4) || ran.stderr.contains("No space left"),
                    "{ran:#?}"
                );
                check(&ran);
            }
            for wanted in among {
                assert!(
                    points.iter().any(|point| point.starts_with(wanted)),
                    "no point {wanted} in {points:#?}"
                );
            }
        }
    }

    /// Asserts that the store is in the state `after` if the command succeeded, in the state `before` if it refused,
    /// and in either if it crashed.
    fn assert_all_or_nothing<T: PartialEq + std::fmt::Debug>(
        ran: &Ran,
        found: T,
        before: T,
        after: T,
    ) {
        let is_allowed =
            found == after && ran.code != Some(4) || found == before && ran.code != Some(0);
        assert!(is_allowed, "{found:?} after {ran:#?}");
    }

    /// Makes a store with three ticks, which have files in the store and in a runner's folder. That folder also has the
    /// file for a fourth tick.
    fn with_three_ticks(retention: i64) -> Sandbox {
        let sandbox = with_inputs(retention);
        tick_files(1..=4, "log")
            .iter()
            .for_each(|name| sandbox.write(&format!("out/{name}"), name));
        (1..=3).for_each(|tick| drop(sandbox.ok(&format!("{RECORD} --outputs out --tick {tick}"))));
        sandbox
    }

    #[test]
    fn the_first_record_and_its_migration_are_all_or_nothing() {
        let sandbox = with_inputs(0);
        let among = [
            "make the store's folder",
            "migrate",
            "rename the draft",
            "fill a tick file",
            "after the commit",
        ];
        enumerate(&sandbox, RECORD, &among, |ran| {
            assert_all_or_nothing(ran, tick_count(&sandbox), 0, 1);
            carry_on(&sandbox);
            assert_eq!(sandbox.read(".loopdb/.gitignore"), "*\n");
            assert!(!sandbox.path(".loopdb/ledger.db.new").exists());
        });
    }

    #[test]
    fn a_record_that_prunes_is_all_or_nothing() {
        let sandbox = with_three_ticks(2);
        let among = [
            "fill a tick file",
            "DELETE FROM gate_output",
            "commit the tick",
            "remove a tick file",
        ];
        enumerate(
            &sandbox,
            &format!("{RECORD} --outputs out --tick 4"),
            &among,
            |ran| {
                let ticks = tick_count(&sandbox);
                assert_all_or_nothing(ran, ticks, 3, 4);
                if ran.code == Some(0) && sandbox.own_files(1).len() > 4 {
                    assert!(ran.stderr.contains("warning: pruning failed"), "{ran:#?}");
                }
                carry_on(&sandbox);
                assert_eq!(sandbox.kept(1), [ticks, ticks + 1]);
                assert_eq!(names(sandbox.path("out")), tick_files(ticks..=4, "log"));
            },
        );
    }

    #[test]
    fn a_prune_is_all_or_nothing() {
        let sandbox = with_three_ticks(0);
        enumerate(
            &sandbox,
            "prune --retention 1",
            &["COMMIT", "remove a tick file"],
            |ran| {
                assert_eq!(tick_count(&sandbox), 3);
                let kept = sandbox.kept(1);
                if ran.stderr.contains("cannot remove") {
                    assert!(
                        ran.stdout.contains("(5 files"),
                        "one of six is still there: {ran:#?}"
                    );
                }
                assert_all_or_nothing(ran, &kept[..], &[1, 2, 3], &[3]);
                carry_on(&sandbox);
                assert_eq!(names(sandbox.path("out")), tick_files(kept[0]..=4, "log"));
            },
        );
    }

    #[test]
    fn forgetting_is_all_or_nothing() {
        let sandbox = with_three_ticks(1);
        enumerate(
            &sandbox,
            "prune 1 --forget",
            &["DELETE FROM test_marks", "remove a tick file"],
            |ran| {
                assert_all_or_nothing(ran, tick_count(&sandbox), 3, 0);
                carry_on(&sandbox);
                assert_eq!(names(sandbox.path("out")), tick_files([4], "log"));
            },
        );
    }
}

#[test]
fn kill_at_random_moments_loses_no_answered_record() {
    let sandbox = with_inputs(2);
    let mut runner = TestRunner::new(seeded(1));
    let began = Instant::now();
    sandbox.ok(RECORD);
    let (mut lifetime, mut ticks, mut killed) = (began.elapsed(), 1, 0);
    while killed < 60 {
        let mut child = sandbox
            .command(RECORD)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        std::thread::sleep(
            lifetime.mul_f64((0.0..1.0f64).new_tree(&mut runner).unwrap().current()),
        );
        child.kill().unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        let added = tick_count(&sandbox) - ticks;
        assert!(
            added == 1 || added == 0 && ran.stdout.is_empty() && ran.code.is_none(),
            "{added} after {ran:#?}"
        );
        ticks += added;
        killed += u32::from(ran.code.is_none());
        // The range of moments adapts to the machine's speed, so that about a third of the kills come after the commit.
        lifetime = lifetime.mul_f64(if added == 1 { 0.8 } else { 1.1 });
    }
    carry_on(&sandbox);
}
