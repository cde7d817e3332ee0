//! Tests `push` and `fetch` when they race with others, are killed, or find the disk full.

use std::process::Stdio;

use serde_json::json;

use super::team::{FETCH, PUSH, PUSH_ALL, Team, digests, green, ledger_ref, quietly, red};
use crate::support::{BINARY, Ran, Sandbox};

const FETCH_ALL: &str = "fetch --remote origin --evidence";

fn author(team: &Team) -> Sandbox {
    let clone = team.member();
    clone.ok("record 1 --max-iterations 5 --gate 'test=echo no; false'");
    clone
}

/// Runs `line`, and kills loopdb at step number `step`. There is a step before and after each call of git. Returns true
/// if that step was reached.
fn kill_at_git_call(clone: &Sandbox, line: &str, step: u32) -> bool {
    let git = clone.script("command -v git");
    clone.write_program(
        "../bin/git",
        &format!(
            "pass() {{ echo >>~/steps; [ $(wc -l <~/steps) != {step} ] || {{ kill -9 $PPID; exit 1; }}; }}
             case \"$*\" in *cat-file*) pass; exec {git} \"$@\" ;; esac
             pass; {git} \"$@\" || exit; pass"
        ),
    );
    clone.write("../steps", "");
    let path = format!(
        "{}:{}",
        clone.path("../bin").display(),
        std::env::var("PATH").unwrap()
    );
    let ran = Ran::of(clone.command(line).env("PATH", path));
    assert!(matches!(ran.code, None | Some(0)), "{ran:#?}");
    ran.code.is_none()
}

/// Runs `line` with `fault` at the store's fail point number `step`. Returns true if that point was reached.
fn fail_in_the_store(clone: &Sandbox, line: &str, fault: &str, step: u32) -> bool {
    Ran::of(
        clone
            .command(line)
            .env("LOOPDB_FAULT", format!("{fault}:{step}")),
    )
    .stderr
    .contains("fault: ")
}

type Cut = fn(&Sandbox, &str, u32) -> bool;

const CUTS: [Cut; 2] = [kill_at_git_call, |clone, line, step| {
    fail_in_the_store(
        clone,
        line,
        if step % 2 == 0 { "full" } else { "crash" },
        step,
    )
}];

#[test]
fn a_push_that_is_cut_off_at_any_step_is_finished_by_the_next() {
    let team = Team::new();
    let clone = author(&team);
    clone.script("cp -R .git/loopdb ../store");
    clone.ok(PUSH_ALL);
    let whole = team.files();
    for cut in CUTS {
        let was_cut = |step: &u32| {
            team.remote.script("git for-each-ref --format='delete %(refname)' refs/loopdb | git update-ref --stdin");
            clone.script("rm -rf .git/loopdb; cp -R ../store .git/loopdb");
            let was_cut = cut(&clone, PUSH_ALL, *step);
            quietly(&clone, PUSH_ALL, "pushed");
            assert_eq!(team.files(), whole, "step {step}");
            was_cut
        };
        assert!((1..).take_while(was_cut).count() >= 5);
    }
}

#[test]
fn a_fetch_that_is_cut_off_at_any_step_is_finished_by_the_next() {
    let team = Team::new();
    let (clone, reader) = (author(&team), team.member());
    clone.ok(PUSH_ALL);
    let whole = clone.ok("dump");
    for cut in CUTS {
        let was_cut = |step: &u32| {
            reader.script("rm -rf .git/loopdb");
            let was_cut = cut(&reader, FETCH_ALL, *step);
            quietly(&reader, FETCH_ALL, "imported");
            assert_eq!(reader.ok("dump"), whole, "step {step}");
            reader.ok("verify");
            was_cut
        };
        assert!((1..).take_while(was_cut).count() >= 5);
    }
}

#[test]
fn the_locks_of_a_git_that_was_killed_stop_nothing() {
    let team = Team::new();
    let (clone, reader) = (author(&team), team.member());
    clone.ok(PUSH);
    reader.ok(FETCH);
    red(&clone, "1");
    clone.ok(PUSH);
    let shard = ledger_ref("1").replace("refs/loopdb/v1", "refs/remote");
    reader.script(&format!(
        "cd .git/loopdb/remote-*.git; touch {shard}.lock packed-refs.lock config.lock"
    ));
    assert_eq!(quietly(&reader, FETCH, "imported"), json!([1]));
}

#[test]
fn a_push_that_loses_a_race_tries_again() {
    let team = Team::new();
    let (slow, quick) = (author(&team), author(&team));
    // The rival pushes after the remote has taken the slow push's objects, and before it moves the ref.
    let rival = format!(
        "cd {}; env -i PATH=\"$PATH\" {BINARY} {PUSH} >/dev/null",
        quick.root.display()
    );
    team.remote.write_program(
        "hooks/pre-receive",
        &format!("[ -e ../raced ] && exit; touch ../raced; {rival}"),
    );
    assert_eq!(quietly(&slow, PUSH, "pushed duplicates"), json!([1, 0]));
    assert_eq!(quietly(&team.member(), FETCH, "imported"), json!([2]));
}

#[test]
fn a_ref_that_stays_locked_is_given_up_on() {
    let team = Team::new();
    team.remote.write(&format!("{}.lock", ledger_ref("1")), "");
    author(&team).loopdb(PUSH).exits(4).says("cannot lock ref");
}

#[test]
fn clones_that_push_at_once_all_arrive() {
    let team = Team::new();
    let clones: Vec<_> = (0..8).map(|_| team.member()).collect();
    for (number, clone) in clones.iter().enumerate() {
        green(clone, &(number % 2).to_string());
    }
    let start = |clone: &Sandbox| {
        clone
            .command(PUSH)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for push in clones
        .iter()
        .chain(&clones[..2])
        .map(start)
        .collect::<Vec<_>>()
    {
        Ran::from(push.wait_with_output().unwrap()).exits(0);
    }
    let reader = team.member();
    reader.ok(FETCH);
    let mut pushed: Vec<_> = clones.iter().flat_map(digests).collect();
    pushed.sort_by_key(ToString::to_string);
    assert_eq!((digests(&reader), team.files().len()), (pushed, 8));
    reader.ok("verify");
}

#[test]
fn a_tick_is_recorded_while_either_command_waits_on_the_remote() {
    let team = Team::new();
    let clone = author(&team);
    let record = format!(
        "env -i PATH=\"$PATH\" {BINARY} record 9 --new-run --no-git --gate-result test=pass >&2"
    );
    for program in ["upload", "receive"] {
        clone.write_program(
            &format!("../{program}"),
            &format!("{record} && exec git {program}-pack \"$@\""),
        );
        clone.git(&format!(
            "config remote.origin.{program}pack {}",
            clone.path(&format!("../{program}")).display()
        ));
    }
    clone.ok(PUSH);
    clone.ok(FETCH);
    assert_eq!(clone.json("verify 9")["runs"], 3);
}
