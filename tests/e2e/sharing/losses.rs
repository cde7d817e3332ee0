//! What a remote once had and has lost.

use serde_json::json;

use super::team::{FETCH, PUSH, Team, digests, green, ledger_ref, members, quietly, red};
use crate::exchange::handmade::{HandmadeRun, archive};

/// The first shell block after a heading of `docs/sharing.md`.
fn script_under(heading: &str) -> String {
    let page = std::fs::read_to_string(crate::support::project("docs/sharing.md")).unwrap();
    page.split(heading).nth(1).unwrap().split("```").nth(1).unwrap().strip_prefix("sh").unwrap().to_owned()
}

#[test]
fn a_withdrawn_run_is_sent_again_only_with_restore() {
    let withdrawals: [fn(&Team); 3] = [
        |team| drop(team.remote.git(&format!("update-ref -d {}", ledger_ref("1")))),
        |team| team.remove(&team.files()[0]),
        |team| team.put(&team.files()[0], "withdrawn"),
    ];
    for withdraw in withdrawals {
        let team = Team::new();
        let (author, reader) = (team.member(), team.member());
        red(&author, "1");
        author.ok(PUSH);
        reader.ok(FETCH);
        withdraw(&team);
        let files = team.files();
        reader.loopdb(FETCH).exits(0).says("and has lost it");
        // A longer copy would publish the withdrawn ticks too.
        green(&author, "1");
        for (clone, line) in [(&author, "push"), (&author, "push 1 --evidence"), (&reader, "push")] {
            let ran = clone.loopdb(&format!("{line} --remote origin --json")).exits(0).says("push --restore");
            assert_eq!(members(&ran, "pushed duplicates skipped evidence"), json!([0, 0, 1, 0]));
        }
        assert_eq!(team.files(), files);
        assert_eq!(author.json("push --remote origin --restore")["pushed"], 1);
        assert!(!author.loopdb(PUSH).exits(0).stderr.contains("lost"));
        assert!(!reader.loopdb(FETCH).exits(0).stderr.contains("lost"));
        assert_eq!(digests(&reader), digests(&author));
    }
}

#[test]
fn a_shard_that_was_rewound_takes_new_runs_and_not_the_lost_one() {
    let team = Team::new();
    let (clone, name) = (team.member(), ledger_ref("1"));
    for _ in 0..2 {
        green(&clone, "1 --new-run");
        clone.ok(PUSH);
    }
    let lost = team.remote.git(&format!("rev-parse {name}"));
    team.remote.git(&format!("update-ref {name} {name}^"));
    clone.git("remote rename origin upstream");
    clone.script("rm -rf .git/loopdb/remote-*.git");
    green(&clone, "1 --new-run");
    assert_eq!(clone.loopdb("push --remote upstream --json").exits(0).says("has lost it").json()["pushed"], 1);
    assert!(!team.remote.git(&format!("rev-list {name}")).contains(&lost));
    let fresh = team.member();
    assert_eq!(quietly(&fresh, FETCH, "imported"), json!([2]));
    fresh.ok("verify");
}

#[test]
fn the_documented_way_to_take_back_a_secret_works() {
    let team = Team::new();
    let clone = team.member();
    clone.ok("record 42 --run-id leaky --title 'the word is swordfish' --gate 'test=echo swordfish'");
    clone.ok("push --remote origin --evidence");
    green(&clone, "42 --new-run");
    clone.ok("push --remote origin --evidence");
    clone.write("../withdraw.sh", script_under("## Take back a secret"));
    clone.script(&format!("sh ../withdraw.sh origin {}", super::team::uid(&clone, "42")));
    clone.loopdb("push --remote origin --evidence").exits(0).says("once had run leaky");
    team.remote.git("gc -q --prune=now");
    assert!(!team.everything().contains("swordfish"));
    assert_eq!(quietly(&team.member(), FETCH, "imported"), json!([1]));
}

#[test]
fn a_withdrawn_run_that_was_forgotten_and_imported_keeps_its_evidence_back() {
    let team = Team::new();
    let clone = team.member();
    clone.ok("record 1 --gate 'test=echo hidden-$((6*7))'");
    clone.ok(PUSH);
    let dump = clone.ok("dump");
    team.remove(&team.files()[0]);
    clone.ok("prune 1 --forget");
    quietly(&clone, FETCH, "imported");
    quietly(&clone, PUSH, "pushed");
    clone.loopdb_with_stdin("import -", dump).exits(0);
    clone.loopdb("push --remote origin --evidence").exits(0).says("has lost it");
    assert_eq!(team.files(), [""; 0]);
}

#[test]
fn a_remote_that_was_emptied_gives_a_bounded_number_of_warnings() {
    let team = Team::new();
    let clone = team.member();
    let runs: Vec<_> = (1..=1005).map(|number| HandmadeRun::new(number, json!({}))).collect();
    clone.loopdb_with_stdin("import -", archive(&runs)).exits(0);
    clone.ok(PUSH);
    team.remote.git(&format!("update-ref -d {}", ledger_ref("7")));
    let pushed = clone.loopdb("push --remote origin --json").exits(0).says("further runs");
    assert_eq!((pushed.stderr.lines().count(), &pushed.json()["skipped"]), (1001, &json!(1005)));
}

#[test]
fn the_documented_way_to_remove_a_bad_file_works() {
    let team = Team::new();
    let clone = team.clone_with("--depth 1");
    green(&clone, "1");
    clone.ok(PUSH);
    let (good, bad) = (team.files(), format!("{}:0/notes.txt", ledger_ref("1")));
    team.put(&bad, "hello");
    clone.loopdb(FETCH).exits(0).says(&bad);
    clone.write("../remove.sh", script_under("## Remove a bad file"));
    clone.script(&format!("sh ../remove.sh origin {bad}"));
    quietly(&clone, FETCH, "imported");
    assert_eq!(team.files(), good);
}
