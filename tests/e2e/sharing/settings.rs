//! Tests which remote `push` and `fetch` use, and that they reach it with the repository's own settings.

use serde_json::json;

use super::team::{FETCH, PUSH, Team, green, ledger_ref, quietly};
use crate::support::{Ran, Sandbox, project};

#[test]
fn no_remote_is_assumed() {
    let team = Team::new();
    let clone = team.member();
    green(&clone, "1");
    for command in ["push", "fetch"] {
        clone.loopdb(command).exits(2).says("sync");
        clone
            .loopdb(&format!("{command} --remote nowhere"))
            .exits(2)
            .says("no remote called nowhere");
        clone
            .loopdb(&format!("{command} --remote {}", team.url()))
            .exits(2)
            .says("git remote add");
        Sandbox::new()
            .loopdb(&format!("{command} --remote origin"))
            .exits(2)
            .says("no git repository");
    }
    clone.loopdb("push 2 --remote origin").exits(2);
    for wrong in [
        json!("origin"),
        json!({"remote": 1}),
        json!({"prefix": "refs/heads/*"}),
        json!({"prefix": "main"}),
        json!({"prefix": "refs/tags/loopdb"}),
    ] {
        clone.write("loop.json", json!({"sync": wrong}).to_string());
        clone.loopdb(PUSH).exits(2).says("loop.json: sync");
    }
    assert_eq!(team.files(), [""; 0]);
}

#[test]
fn the_config_names_the_remote_and_the_prefix() {
    let team = Team::new();
    let (first, second) = (team.member(), team.member());
    green(&first, "1");
    for clone in [&first, &second] {
        clone.write(
            "loop.json",
            r#"{"sync": {"remote": "origin", "prefix": "refs/heads/loopdb"}}"#,
        );
    }
    first.ok("push");
    let branch = ledger_ref("1").replace("refs/", "refs/heads/");
    assert_eq!(
        team.remote.git("for-each-ref --format=%(refname)"),
        format!("{branch}\nrefs/heads/main")
    );
    assert_eq!(quietly(&second, "fetch", "imported"), json!([1]));
    assert_eq!(quietly(&team.member(), FETCH, "imported"), json!([0]));
}

#[test]
fn the_remote_is_reached_as_the_repository_reaches_it() {
    let (team, elsewhere) = (Team::new(), Team::new());
    let clone = team.member();
    green(&clone, "1");
    // Only this repository includes the file, as a CI checkout does for its token.
    clone.write(
        "../included",
        format!("[url \"{}\"]\ninsteadOf = team:\n", team.url()),
    );
    clone.git(&format!(
        "config includeIf.gitdir:{}/.git.path ~/included",
        clone.root.display()
    ));
    clone.git("remote set-url origin team:");
    assert_eq!(quietly(&clone, PUSH, "pushed"), json!([1]));
    std::os::unix::fs::symlink(&elsewhere.remote.root, clone.path("../other.git")).unwrap();
    clone.git("remote set-url --push origin ../other.git");
    // Neither setting may apply to this push. git does not use the first on a push URL, and the second is meant for
    // code.
    clone.git("config url.../missing.git.pushInsteadOf ../other.git");
    clone.git("config --global push.pushOption merge_request.create");
    clone.write("deep/file", "");
    assert_eq!(
        quietly(&clone, "-C deep push --remote origin", "pushed"),
        json!([1])
    );
    assert_eq!(elsewhere.files(), team.files());
}

#[test]
fn a_remote_that_is_away_or_refuses_is_exit_4_with_the_reason() {
    let team = Team::new();
    let clone = team.member();
    green(&clone, "1");
    team.remote.write_program(
        "hooks/pre-receive",
        "echo tried >>../tries; echo only branches here; exit 1",
    );
    clone
        .loopdb(PUSH)
        .exits(4)
        .says("only branches here")
        .says("pre-receive hook declined")
        .says("sync.prefix");
    assert_eq!(team.remote.read("../tries"), "tried\n");
    clone.git("remote set-url origin ../missing.git");
    for line in [PUSH, FETCH, "prune --remote origin --older-than 1d"] {
        clone
            .loopdb(line)
            .exits(4)
            .says("does not appear to be a git repository");
    }
}

#[test]
fn a_repository_with_sha256_ids_shares_too() {
    let remote = Sandbox::new();
    remote.git("init -q --bare --object-format=sha256 ../remote.git");
    let [first, second] = [(); 2].map(|()| {
        let clone = Sandbox::new();
        clone.git("init -q --object-format=sha256");
        clone.git(&format!(
            "remote add origin {}",
            remote.path("../remote.git").display()
        ));
        clone
    });
    assert_eq!(quietly(&second, FETCH, "imported"), json!([0]));
    green(&first, "1 --no-git");
    first.ok(PUSH);
    assert_eq!(quietly(&second, FETCH, "imported"), json!([1]));
}

#[test]
fn a_store_of_the_first_release_is_pushed_and_a_dry_run_leaves_its_format() {
    let team = Team::new();
    let clone = team.member();
    Ran::of(
        clone
            .program("cp")
            .arg("-R")
            .arg(project("tests/fixtures/releases/1.0.0/store"))
            .arg(clone.store()),
    )
    .exits(0);
    let runs = clone.json("verify")["runs"].clone();
    assert_eq!(
        clone.json("push --remote origin --evidence --dry-run")["pushed"],
        runs
    );
    assert_eq!(
        clone
            .database()
            .pragma_query_value(None, "user_version", |row| row.get(0)),
        Ok(1)
    );
    assert_eq!(
        clone.json("push --remote origin --evidence")["pushed"],
        runs
    );
    let other = team.member();
    other.ok("fetch --remote origin --evidence");
    assert_eq!(other.json("verify")["runs"], runs);
}
