//! The work that a checkout saves by reusing earlier files must never show in what it holds.

use std::os::unix::fs::MetadataExt;

use super::tests::{checked_out, contents, open, variables};
use super::*;
use crate::host::test_repository::TestRepository;

/// The kind, mode and name of all that is in the checkout, its files' lines, and what git finds changed.
fn everything_in(repo: &TestRepository, scratch: &Scratch) -> String {
    let list =
        "find . -name .git -prune -o -exec ls -ld {} + | awk '{ print $1, $NF }' | LC_ALL=C sort
        git diff-files --name-only; git status --porcelain; git stash list";
    repo.sh_in(scratch.root(), list) + &contents(repo, scratch)
}

#[test]
fn an_unchanged_file_is_not_written_again_but_gets_a_later_date() {
    let repo = TestRepository::new(
        "mkdir a; echo 1 >a/same; echo 1 >a/changed; commit; echo 22 >a/changed; commit",
    );
    let mut scratch = checked_out(&repo, "HEAD^");
    // The open file keeps its inode from being given to another.
    let file = fs::File::open(scratch.root().join("a/same")).unwrap();
    let before = file.metadata().unwrap();
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    let after = scratch.root().join("a/same").metadata().unwrap();
    assert_eq!(after.ino(), before.ino());
    assert!(after.modified().unwrap() > before.modified().unwrap());
    assert_eq!(contents(&repo, &scratch), "a/changed:22 a/same:1");
    assert_eq!(repo.sh_in(scratch.root(), "git diff-files"), "");
}

#[test]
fn whatever_a_gate_did_the_next_checkout_equals_a_fresh_one() {
    let repo = TestRepository::new(
        "mkdir -p a/b c gone; for f in a/1 a/b/2 c/3 gone/4 mode kind; do echo old >$f; done; commit
        rm -r gone kind; mkdir kind; echo new >kind/5; chmod +x mode; commit",
    );
    let fresh = everything_in(&repo, &checked_out(&repo, "HEAD"));
    let before = repo.state();
    for damage in [
        "true",
        "cp -p a/1 was; echo odd >a/1; touch -r was a/1",
        "chmod +x a/1; chmod 700 c; chmod 500 a/b; mkdir -p empty/too",
        "mv a/1 was; mv c/3 a/1; mv was c/3; ln a/b/2 a/b/link",
        "rm -r a; ln -s $TOP/project/a a",
        "echo '* text eol=crlf' >.gitattributes; rm c/3; echo gate >a/1; git stash -q; git init -q c",
        "rm -rf .git; ln -s $TOP/project/.git .git",
        "chmod 700 .",
        "root=$PWD; cd ..; rm -rf $root; ln -s $TOP/project $root",
    ] {
        let mut scratch = checked_out(&repo, "HEAD^");
        repo.sh_in(scratch.root(), damage);
        scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
        assert_eq!(everything_in(&repo, &scratch), fresh, "{damage}");
        assert_eq!(repo.state(), before, "{damage}");
    }
}

#[test]
fn new_attributes_apply_to_files_that_did_not_change() {
    let repo =
        TestRepository::new("echo 1 >a; commit; echo 'a text eol=crlf' >.gitattributes; commit");
    let mut scratch = open(&repo, &[]);
    for (commit, expected) in [("HEAD^", "1\n"), ("HEAD", "1\r\n"), ("HEAD^", "1\n")] {
        scratch.check_out(commit, commit, &[], &[]).unwrap();
        let found = fs::read_to_string(scratch.root().join("a")).unwrap();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_tracked_file_that_names_the_worktree_is_relocated_in_every_checkout() {
    let repo = TestRepository::new("echo $PWD >path; commit");
    let mut scratch = checked_out(&repo, "HEAD");
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    let root = scratch.root();
    let found = repo.sh_in(root, "cat path; git status --porcelain");
    assert_eq!(found, root.to_str().unwrap());
}

#[test]
fn copies_that_were_made_ahead_follow_what_the_gates_then_did_in_the_worktree() {
    let repo = TestRepository::new(
        "printf 'node_modules\\nout\\n*.cfg\\n' >.gitignore; commit
        mkdir -p node_modules/v1 node_modules/v2; cd node_modules; ln -s v1 current; ln -s current/file link
        for f in same edited removed hidden ../a.cfg; do echo old >$f; done; echo 1 >v1/file; echo 2 >v2/file
        touch -t 200101010000 edited ../a.cfg; sleep 0.1",
    );
    let early = EarlyScratch::copy_into(open(&repo, &[]), &|| false).unwrap();
    let shelf = early.0.ignored.shelf();
    let early_copy = repo.sh_in(shelf, "ls -i */same | awk '{ print $1 }'");
    repo.sh(
        "mkdir out; echo new >out/a; cd node_modules; rm removed current; ln -s v2 current
        for f in edited ../a.cfg; do echo new >$f; touch -t 200101010000 $f; done",
    );

    let (needs, variables) = (ScratchNeeds::default(), variables(&repo, &[]));
    let mut scratch = early.finish_with(&repo.open(), &needs, &variables).unwrap();
    let hidden = ["node_modules/hidden".to_owned()];
    scratch.check_out("HEAD", "HEAD", &[], &hidden).unwrap();
    assert_eq!(
        contents(&repo, &scratch).replace("node_modules/", ""),
        "a.cfg:new edited:new same:old v1/file:1 v2/file:2 out/a:new"
    );
    assert_eq!(repo.sh_in(scratch.root(), "cat node_modules/link"), "2");
    let copy = scratch.root().join("node_modules/same").metadata().unwrap();
    assert_eq!(copy.ino().to_string(), early_copy);
}

#[test]
fn copying_ahead_leaves_nothing_when_it_is_given_up() {
    let repo = TestRepository::new("echo .env >.gitignore; commit; echo KEY=made-up >.env");
    assert!(EarlyScratch::copy_into(open(&repo, &[]), &|| true).is_err());
    assert_eq!(repo.sh("ls $TOP/loopdb-*"), "");
}
