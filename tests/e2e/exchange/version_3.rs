//! Tests what version 3 of the archive and the digest added: the places of findings, what an audit checked, a blocked
//! agent's reason, and acceptances.

use serde_json::{Value, json};

use super::handmade::{HandmadeRun, accepted_runs, archive};
use super::import;
use crate::support::{Sandbox, each};

#[test]
fn all_of_it_is_stored_and_dumped_again_as_it_came() {
    let (sandbox, archive) = (Sandbox::new(), archive(&accepted_runs()));
    import(&sandbox, "", &archive);
    sandbox.ok("verify");
    let facts = |archive: &str| -> Vec<Value> {
        let lines = archive.lines().map(|line| line.parse::<Value>().unwrap());
        lines.map(|line| line["tick"]["facts"].clone()).collect()
    };
    assert_eq!(facts(&sandbox.ok("dump")), facts(&archive));
}

#[test]
fn the_views_show_it_and_take_an_acceptance_for_no_run() {
    let sandbox = Sandbox::new();
    import(&sandbox, "", archive(&accepted_runs()));
    assert_eq!(
        sandbox.json("sql 'SELECT id, path, line, accepted_by, accepted_why FROM v_reasons ORDER BY kind DESC'"),
        json!([
            {"id": "kkkkkkkkkz", "path": "a.py", "line": 3, "accepted_by": "Ada", "accepted_why": "it only logs"},
            {"id": null, "path": null, "line": null, "accepted_by": null, "accepted_why": null},
        ])
    );
    assert_eq!(
        sandbox.json("sql 'SELECT id, made_here FROM v_acceptances'"),
        json!([{"id": "kkkkkkkkkz", "made_here": 0}])
    );
    let ticks = sandbox.json("sql 'SELECT * FROM v_ticks ORDER BY tick'");
    assert_eq!(
        each(&ticks, "blocked"),
        json!(["the API key is missing", null, null])
    );
    assert_eq!(each(&ticks, "step"), json!([null, null, "accept"]));
    assert_eq!(
        sandbox.json("sql 'SELECT verdict FROM v_runs'"),
        json!([{"verdict": "review"}])
    );
}

#[test]
fn a_digest_of_version_2_cannot_vouch_for_any_of_it() {
    let [found, accepting] = accepted_runs();
    for (mut run, line) in [(found.clone(), 1), (found, 2), (accepting, 1)] {
        run.lines[line]["tick"]["facts"]["digest_version"] = 2.into();
        let ran = Sandbox::new().loopdb_with_stdin("import -", archive(&[run]));
        ran.exits(2).says("of version 2, does not cover");
    }
}

#[test]
fn an_acceptance_cannot_stand_in_a_run_of_work() {
    let [_, accepting] = accepted_runs();
    let step = accepting.lines[1]["tick"]["facts"].clone();
    let run = HandmadeRun::new(1, json!({})).tick(step);
    let ran = Sandbox::new().loopdb_with_stdin("import -", archive(&[run]));
    ran.exits(2).says("does not belong");
}
