//! What a release stored opens whole in every later one, and gives the same answers.
//!
//! Each folder under `tests/fixtures/releases` was made once, by `make.sh` there, and is never changed.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Ran, Sandbox, project};

fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project("tests/fixtures/releases")).unwrap();
    let releases: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(!releases.is_empty());
    releases
}

/// Objects may have gained keys since. Nothing else may differ, but for the keys in `local`.
fn assert_keeps(now: &Value, then: &Value, local: &[&str], place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let now = now
                    .get(key)
                    .unwrap_or_else(|| panic!("{place} has lost {key}"));
                if !local.contains(&key.as_str()) {
                    assert_keeps(now, then, local, &format!("{place}.{key}"));
                }
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter()
                .zip(then)
                .for_each(|(now, then)| assert_keeps(now, then, local, &format!("{place}[]")));
        }
        // jq, which gathered the answers, writes 0.0 as 0.
        (Value::Number(now), Value::Number(then)) => {
            assert_eq!(now.as_f64(), then.as_f64(), "{place}")
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

pub fn assert_answers(sandbox: &Sandbox, release: &std::path::Path, local: &[&str]) {
    let answers: Value =
        serde_json::from_slice(&std::fs::read(release.join("answers.json")).unwrap()).unwrap();
    assert!(answers["verify"]["ok"] == true && answers["verify"]["ticks"].as_i64() > Some(0));
    for (command, then) in answers.as_object().unwrap() {
        assert_keeps(&sandbox.json(command), then, local, command);
    }
}

pub fn with_the_store_of(release: &std::path::Path) -> Sandbox {
    let sandbox = Sandbox::new();
    Ran::of(
        sandbox
            .program("cp")
            .arg("-R")
            .arg(release.join("store/."))
            .arg(sandbox.store()),
    )
    .exits(0);
    sandbox
}

#[test]
fn a_released_store_opens_whole_verifies_and_goes_on() {
    for release in releases() {
        let sandbox = with_the_store_of(&release);
        assert_answers(&sandbox, &release, &["path"]);
        let next = sandbox.json("record PROJ-7 --gate-result test=pass");
        assert_eq!(
            (&next["decision"]["iteration"], &next["decision"]["status"]),
            (&2.into(), &"done".into())
        );
        sandbox.ok("verify");
    }
}

#[test]
fn a_released_archive_imports_whole_and_verifies() {
    for release in releases() {
        let sandbox = Sandbox::new();
        Ran::of(sandbox.command("import").arg(release.join("archive.jsonl"))).exits(0);
        // An archive names its files, and does not carry them. An acceptance is marked as made elsewhere.
        assert_answers(&sandbox, &release, &["path", "pruned", "made_here"]);
    }
}

#[test]
fn no_released_migration_has_been_edited() {
    let applied = |sandbox: &Sandbox| -> Vec<(i64, String)> {
        let database = sandbox.database();
        let mut history = database
            .prepare("SELECT version, checksum FROM refinery_schema_history ORDER BY version")
            .unwrap();
        history
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    let fresh = Sandbox::new();
    fresh.ok("record 1 --gate-result test=pass");
    for release in releases() {
        let released = applied(&with_the_store_of(&release));
        assert!(
            !released.is_empty() && applied(&fresh).starts_with(&released),
            "add a migration instead"
        );
    }
}

#[test]
fn a_released_remote_is_fetched_whole_and_a_push_finds_nothing_to_add() {
    let folders = releases()
        .into_iter()
        .filter_map(|release| std::fs::read_dir(release.join("remotes")).ok());
    let remotes: Vec<PathBuf> = folders
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!remotes.is_empty());
    for remote in remotes {
        // It is named after the release whose store was pushed.
        assert_holds_the_store_of(
            &remote,
            &project("tests/fixtures/releases").join(remote.file_stem().unwrap()),
        );
    }
}

fn assert_holds_the_store_of(remote: &std::path::Path, release: &std::path::Path) {
    let (reader, writer) = (Sandbox::new(), with_the_store_of(release));
    reader.git("init -q --bare ../remote.git");
    let stream = std::fs::File::open(remote).unwrap();
    Ran::of(
        reader
            .program("git")
            .args(["-C", "../remote.git", "fast-import", "--quiet"])
            .stdin(stream),
    )
    .exits(0);
    for clone in [&reader, &writer] {
        clone.git("init -q");
        clone.git(&format!(
            "remote add origin {}",
            reader.path("../remote.git").display()
        ));
    }
    assert_eq!(
        reader.json("--store .loopdb fetch --remote origin --evidence")["skipped"],
        0
    );
    let pushed = writer.json("--store .loopdb push --remote origin --evidence");
    assert_eq!(
        (&pushed["pushed"], &pushed["evidence"]),
        (&0.into(), &0.into())
    );
    std::fs::remove_dir_all(reader.path(".git")).unwrap();
    assert_answers(&reader, release, &["path", "made_here"]);
}
