//! Tests that the worked example in `docs/reference/digest.md` is right, and that a digest can be checked on another
//! machine.

use sha2::{Digest, Sha256};

use super::{GREEN, QUIET, RED, assert_starts, iterate, problems};
use crate::support::{Sandbox, project};

fn documented(pattern: &str) -> Vec<Vec<String>> {
    let page = std::fs::read_to_string(project("docs/reference/digest.md")).unwrap();
    let groups = |found: regex::Captures| {
        found
            .iter()
            .skip(1)
            .map(|group| group.unwrap().as_str().to_owned())
            .collect()
    };
    regex::Regex::new(pattern)
        .unwrap()
        .captures_iter(&page)
        .map(groups)
        .collect()
}

#[test]
fn the_worked_example_is_what_the_binary_computes() {
    let hashed = documented("newline, hash(?:es)? to `([0-9a-f]{64})`:\n\n```json\n(.*)\n```");
    let [output, tests, head, tick] = hashed.as_slice() else {
        panic!("{hashed:?}")
    };
    for (example, end) in [(output, "\n"), (tests, "\n"), (head, ""), (tick, "")] {
        assert_eq!(
            const_hex::encode(Sha256::digest(format!("{}{end}", example[1]))),
            example[0]
        );
    }
    assert!(
        [output, tests, head]
            .iter()
            .all(|part| tick[1].contains(&part[0]))
    );

    let archive = &documented("(?s)```json\n(\\{\"schema_version.*?)```")[0][0];
    let sandbox = Sandbox::new();
    sandbox
        .loopdb_with_stdin("import -", archive.replace("Fix the sign", "Fix the sine"))
        .exits(2)
        .says("digest");
    sandbox.loopdb_with_stdin("import -", archive).exits(0);
    assert_eq!(
        problems(&sandbox, &format!("42 --expect sha256:{}", tick[0])),
        QUIET
    );
    assert_eq!(
        sandbox.ok("dump"),
        archive.replace("archive.v1", "archive.v3")
    );
}

#[test]
fn a_ci_job_checks_an_archive_against_the_posted_digest() {
    let repo = Sandbox::repository();
    repo.write("../notes.txt", "stays behind\n");
    iterate(&repo, &format!("{RED} --attach ../notes.txt"));
    iterate(&repo, GREEN);
    let digest = repo.json("history 1")["runs"][0]["digest"]
        .as_str()
        .unwrap()
        .to_owned();
    repo.loopdb("closure 1").exits(0).prints(&digest);
    repo.write("../loop.jsonl", repo.ok("dump 1"));
    repo.git(&format!(
        "clone -q --depth 1 'file://{}' ../ci",
        repo.root.display()
    ));
    repo.ok("-C ../ci import ../loop.jsonl");
    let gate = format!("-C ../ci 1 --require-green --expect {digest}");
    assert_eq!(problems(&repo, &gate), QUIET);

    repo.write("../ci/README", "pushed after the last tick\n");
    repo.git("-C ../ci commit -q -a -m Late");
    assert_starts(
        problems(&repo, &gate),
        &["1/2: the last check was of commit"],
    );
}
