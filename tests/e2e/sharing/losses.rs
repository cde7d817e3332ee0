//! What a remote once had and has lost.

use serde_json::json;

use super::team::{FETCH, PUSH, Team, digests, green, ledger_ref, members, quietly, red};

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
    let page = std::fs::read_to_string(crate::support::project("docs/sharing.md")).unwrap();
    let script = page.split("## Take back a secret").nth(1).unwrap().split("```").nth(1).unwrap();
    clone.write("../withdraw.sh", script.strip_prefix("sh").unwrap());
    clone.script(&format!("sh ../withdraw.sh origin {}", super::team::uid(&clone, "42")));
    clone.loopdb("push --remote origin --evidence").exits(0).says("once had run leaky");
    team.remote.git("gc -q --prune=now");
    assert!(!team.everything().contains("swordfish"));
    assert_eq!(quietly(&team.member(), FETCH, "imported"), json!([1]));
}
