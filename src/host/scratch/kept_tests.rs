//! The copies of large folders that go from one audit to the next.

use std::os::unix::fs::MetadataExt;

use super::tests::variables;
use super::*;
use crate::host::hidden_state::time_of_change;
use crate::host::test_repository::TestRepository;

/// `node_modules` and `data` are large enough to be kept, and `small` is not.
fn project() -> TestRepository {
    TestRepository::new(
        "printf 'node_modules\\ndata\\nsmall\\n.env\\n' >.gitignore; echo 1 >source; commit
        for folder in node_modules/a node_modules/b/lib data small; do mkdir -p $folder; done
        for folder in node_modules/a data; do (cd $folder; for n in $(seq 500); do echo user >$n; done); done
        echo 1.0.0 >node_modules/b/lib/version; echo $PWD >node_modules/b/home; ln -s $PWD/source node_modules/link
        for file in .env data/.env small/a; do echo KEY=made-up >$file; done
        touch -t 198510260815 node_modules/b/lib/version; sleep 0.1",
    )
}

fn audit_leaving_out(repo: &TestRepository, leave_out: &[String]) -> Scratch {
    let store = repo.top.join("store");
    let needs = ScratchNeeds {
        keeps_large_copies_for: Some(store),
        ..ScratchNeeds::default()
    };
    let mut scratch = Scratch::open_with(&repo.open(), &needs, &variables(repo, &[])).unwrap();
    scratch.check_out("HEAD", "HEAD", &[], leave_out).unwrap();
    scratch
}

fn audit(repo: &TestRepository) -> Scratch {
    audit_leaving_out(repo, &[])
}

#[track_caller]
fn assert_it_has_the_users_files(repo: &TestRepository, scratch: &Scratch) {
    let compare = "for folder in node_modules data; do diff -r -x home $folder $TOP/project/$folder; done
        [ \"$(cat node_modules/b/home)\" = \"$(pwd -P)\" ]; [ \"$(readlink node_modules/link)\" = \"$(pwd -P)/source\" ]";
    repo.sh_in(scratch.root(), compare);
}

#[test]
fn the_next_audit_does_not_copy_a_large_folder_again_and_no_secret_is_kept() {
    let repo = project();
    let identities = |scratch: &Scratch| {
        ["node_modules/a/1", "data/1"].map(|path| {
            let file = scratch.root().join(path).metadata().unwrap();
            (file.ino(), time_of_change(&file))
        })
    };
    let first = identities(&audit(&repo));
    assert_eq!(repo.sh("grep -rl made-up $TOP/loopdb-* || true"), "");
    for _ in 0..2 {
        let scratch = audit(&repo);
        assert_eq!(identities(&scratch), first);
        assert_it_has_the_users_files(&repo, &scratch);
    }
}

#[test]
fn no_change_on_either_side_is_missed_even_with_the_same_size_and_date() {
    let repo = project();
    let changes = [
        "echo 1.0.1 >node_modules/b/lib/version; touch -t 198510260815 node_modules/b/lib/version",
        "cp -p data/1 was; echo resu >data/1; touch -r was data/1; rm was",
        "rm node_modules/a/1; echo new >node_modules/b/lib/new; chmod +x node_modules/a/2",
        "mv node_modules/a node_modules/c; mv node_modules/b/lib node_modules/a; mv node_modules/c node_modules/b/lib",
    ];
    for change in changes {
        let before = repo.state();
        let mut scratch = audit(&repo);
        repo.sh_in(scratch.root(), change);
        scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
        assert_it_has_the_users_files(&repo, &scratch);
        repo.sh_in(scratch.root(), change);
        drop(scratch);
        assert_it_has_the_users_files(&repo, &audit(&repo));
        assert_eq!(repo.state(), before);

        repo.sh(&format!("{change}; sleep 0.1"));
        assert_it_has_the_users_files(&repo, &audit(&repo));
    }
}

#[test]
fn a_file_that_is_left_out_does_not_come_back_with_the_kept_copy() {
    let repo = project();
    drop(audit(&repo));
    let scratch = audit_leaving_out(&repo, &["node_modules/a/7".into(), "data".into()]);
    repo.sh_in(
        scratch.root(),
        "[ ! -e node_modules/a/7 ]; [ ! -e data ]; [ -e node_modules/a/8 ]",
    );
}

#[test]
fn what_the_gates_of_an_earlier_audit_built_is_gone() {
    let repo = TestRepository::new(
        "echo target >.gitignore; commit; mkdir -p target/debug/.fingerprint
        (cd target/debug; for n in $(seq 500); do echo user >$n; done); sleep 0.1",
    );
    repo.sh_in(
        audit(&repo).root(),
        "echo gate | tee target/debug/1 >target/debug/app",
    );
    repo.sh_in(audit(&repo).root(), "diff -r target $TOP/project/target");
}

#[test]
fn audits_at_the_same_time_share_no_copy() {
    let repo = project();
    drop(audit(&repo));
    let (one, other) = (audit(&repo), audit(&repo));
    repo.sh_in(
        one.root(),
        "rm -r node_modules data; ln -s $TOP/project/data data",
    );
    assert_it_has_the_users_files(&repo, &other);
    drop((other, one));
    assert_eq!(
        repo.sh("ls $TOP/loopdb-* | cut -c 1-5; cat data/.env"),
        "kept-\nKEY=made-up"
    );
}

#[test]
fn prune_finds_the_copies_under_any_tmpdir_and_an_audit_removes_those_that_have_expired() {
    let repo = project();
    repo.sh("mkdir $TOP/store");
    drop(audit(&repo));
    let elsewhere = variables(&repo, &[("TMPDIR", "$TOP/elsewhere")]);
    let store = repo.top.join("store");
    let prune = |dry_run| kept::remove_all(&repo.open(), &store, &elsewhere, dry_run).unwrap();
    assert!(prune(true) >= 5000 && prune(false) >= 5000);
    assert_eq!(repo.sh("ls $TOP/loopdb-*"), "");

    repo.sh(
        "cd $TOP/loopdb-*; mkdir kept-gone kept-old kept-recent; printf /absent >kept-gone/worktree
        printf / | tee kept-old/worktree >kept-recent/worktree; touch -t 200101010000 kept-old/worktree",
    );
    let _scratch = audit(&repo);
    assert_eq!(repo.sh("cd $TOP/loopdb-*; echo kept-*"), "kept-recent");
}

#[test]
fn a_source_file_of_the_same_size_gets_another_second_when_it_changes() {
    let repo = TestRepository::new("echo 1 >source; commit; echo 2 >source; commit");
    let mut scratch = audit(&repo);
    let mut last_second = scratch.root().join("source").metadata().unwrap().mtime();
    for commit in ["HEAD^", "HEAD"] {
        scratch.check_out(commit, commit, &[], &[]).unwrap();
        let second = scratch.root().join("source").metadata().unwrap().mtime();
        assert!(second > last_second);
        last_second = second;
    }
}
