//! Tests forks, which are runs that two clones have each added to, and runs whose head was replaced before their first
//! tick.

use serde_json::json;

use super::team::{FETCH, PUSH, Team, digests, green, members, quietly, red};
use crate::exchange::handmade::{HandmadeRun, archive};
use crate::support::Sandbox;

/// Returns two clones that have each added a tick of their own to the same run. Only the first has pushed its tick.
fn forked(team: &Team) -> (Sandbox, Sandbox) {
    let (first, second) = (team.member(), team.member());
    red(&first, "1");
    first.ok(PUSH);
    second.ok(FETCH);
    green(&first, "1 --title first");
    green(&second, "1 --title second");
    first.ok(PUSH);
    (first, second)
}

#[test]
fn both_sides_of_a_fork_stay_and_everyone_is_warned() {
    let team = Team::new();
    let (first, second) = forked(&team);
    let (of_first, of_second) = (digests(&first), digests(&second));
    let pushed = second
        .loopdb("push --remote origin --json")
        .exits(0)
        .says("has forked");
    assert_eq!(members(&pushed, "pushed diverged"), json!([1, 1]));
    assert_eq!(team.files().len(), 3);
    let third = team.member();
    for (clone, kept) in [
        (&first, &of_first),
        (&second, &of_second),
        (&third, &of_first),
        (&third, &of_first),
    ] {
        let fetched = clone
            .loopdb("fetch --remote origin --json")
            .exits(0)
            .says("of issue 1 has forked");
        assert_eq!(
            members(&fetched, "duplicates skipped diverged"),
            json!([0, 1, 1])
        );
        clone.loopdb(PUSH).exits(0).says("has forked");
        assert_eq!(digests(clone), *kept);
        clone.ok("verify");
    }
    assert_eq!(team.files().len(), 3);
}

#[test]
fn the_merge_gate_refuses_a_fork_until_another_run_begins() {
    let team = Team::new();
    let (first, second) = forked(&team);
    let gate = "verify 1 --require-sound --allow unaudited --allow flaky";
    first.ok(gate);
    second.ok(PUSH);
    first.ok(FETCH);
    for clone in [&first, &second] {
        clone.loopdb(gate).exits(1).prints("has forked");
    }
    green(&first, "1 --new-run");
    first.ok(gate);
}

#[test]
fn a_loop_that_requires_a_sound_green_refuses_a_fork_before_it_runs_anything() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    red(&first, "1");
    first.ok(PUSH);
    second.ok(FETCH);
    for (clone, title) in [(&first, "first"), (&second, "second")] {
        red(clone, &format!("1 --title {title}"));
        clone.ok(PUSH);
    }
    second.write("../task.md", "Mend it.\n");
    let flags = "--gate 'test=touch ../ran' --require-sound --allow unaudited --allow flaky";
    for command in [
        "record 1",
        "run 1 --brief ../task.md --agent 'touch ../ran'",
    ] {
        second
            .loopdb(&format!("{command} {flags}"))
            .exits(3)
            .says("has forked")
            .says("--new-run");
    }
    assert!(!second.path("../ran").exists());
    red(&second, "1");
    second.loopdb(&format!("record 1 --new-run {flags}"));
    assert!(second.path("../ran").exists());
}

#[test]
fn a_run_that_follows_the_other_side_of_a_fork_verifies() {
    let team = Team::new();
    let (first, second) = forked(&team);
    green(&second, "1 --new-run");
    second.ok(PUSH);
    for clone in [first, team.member()] {
        clone.ok(FETCH);
        assert_eq!(clone.json("verify")["runs"], 2);
    }
}

#[test]
fn a_head_that_was_replaced_before_its_first_tick_is_no_fork() {
    let team = Team::new();
    let waiting = |commit| HandmadeRun::new(1, json!({})).start(commit, &["red"]);
    let follower = HandmadeRun::new(
        2,
        json!({"previous_uid": "uid1", "previous_digest": waiting("1111111").digest()}),
    );
    let stages = [
        vec![waiting("1111111"), follower],
        vec![waiting("2222222")],
        vec![waiting("3333333").tick(json!({}))],
    ];
    let mut clones = Vec::new();
    for runs in &stages {
        let clone = team.member();
        clone.loopdb_with_stdin("import -", archive(runs)).exits(0);
        assert_eq!(
            quietly(&clone, PUSH, "pushed diverged"),
            json!([runs.len(), 0])
        );
        let fresh = team.member();
        assert_eq!(quietly(&fresh, FETCH, "imported diverged"), json!([2, 0]));
        assert!(
            digests(&fresh)
                .contains(&format!("sha256:{}", runs[0].digest().as_str().unwrap()).into())
        );
        clones.extend([clone, fresh]);
    }
    for clone in &clones {
        assert_eq!(quietly(clone, PUSH, "pushed"), json!([0]));
        assert_eq!(quietly(clone, FETCH, "diverged"), json!([0]));
        assert_eq!(digests(clone), digests(&clones[5]));
        clone.ok("verify");
    }
}

#[test]
fn an_audit_of_a_fork_begins_a_run_that_can_be_merged() {
    let team = Team::new();
    let (_, second) = forked(&team);
    second.ok(PUSH);
    let waivers = "--allow unaudited --allow flaky";
    second
        .loopdb(&format!("verify 1 --require-sound {waivers}"))
        .exits(1)
        .prints("has forked");
    second.ok(&format!("audit 1 --gate test=true {waivers}"));
    second.ok(&format!("verify 1 --require-sound {waivers}"));
}

#[test]
fn a_fetched_run_that_overtakes_an_unfinished_one_names_the_way_back() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    red(&first, "1 --run-id mine");
    red(&second, "1 --run-id theirs");
    second.ok(PUSH);
    first
        .loopdb(FETCH)
        .exits(0)
        .says("run theirs of issue 1 is newer")
        .says("--run-id mine");
    first.ok(PUSH);
    assert_eq!(quietly(&second, FETCH, "imported"), json!([1]));
}

#[test]
fn neither_the_gates_nor_the_start_of_a_fetched_run_are_taken_on_trust() {
    let team = Team::new();
    let (author, reviewer) = (team.member(), team.member());
    author.ok("start 1 --gate 'test=test -e forged'");
    author.ok("record 1 --gate 'test=test -e forged'");
    author.ok(PUSH);
    reviewer.ok(FETCH);
    let refused = reviewer
        .loopdb("verify 1 --require-sound")
        .exits(1)
        .prints("audit 1 --base REV --gate ID=CMD");
    assert!(!refused.stdout.contains("forged"));
    reviewer
        .loopdb("start 1 --gate 'test=test -e forged'")
        .says("this run was fetched");
    reviewer
        .loopdb("audit 1 --gate test=true")
        .says("this run was fetched");
    reviewer
        .loopdb("start 1 --new-run --gate test=true")
        .says("this run was fetched");
    reviewer
        .loopdb("audit 1 --gate test=true")
        .says("this run was fetched");
    reviewer.commit("work", "1\n");
    reviewer.loopdb("audit 1 --base HEAD^ --gate test=true");
    assert!(
        !reviewer
            .loopdb("audit 1 --gate test=true")
            .stderr
            .contains("was fetched")
    );
    reviewer
        .loopdb("fetch 2 --remote origin")
        .exits(0)
        .prints("origin has none of issue 2");
}
