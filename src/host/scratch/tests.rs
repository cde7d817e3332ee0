//! What a scratch checkout holds, and that it leaves the user's files alone.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::SystemTime;

use super::*;
use crate::host::test_repository::TestRepository;

pub fn variables(repo: &TestRepository, more: &[(&str, &str)]) -> GateVariables {
    let top = repo.top.to_str().unwrap();
    let all = [("TMPDIR", "$TOP")].iter().chain(more);
    GateVariables(
        all.map(|(name, value)| (name.into(), value.replace("$TOP", top).into()))
            .collect(),
    )
}

pub fn open(repo: &TestRepository, more: &[(&str, &str)]) -> Scratch {
    let needs = ScratchNeeds::default();
    Scratch::open_with(&repo.open(), &needs, &variables(repo, more)).unwrap()
}

pub fn checked_out(repo: &TestRepository, commit: &str) -> Scratch {
    let mut scratch = open(repo, &[]);
    scratch.check_out(commit, commit, &[], &[]).unwrap();
    scratch
}

/// Each line of each file, after the file's path.
pub fn contents(repo: &TestRepository, scratch: &Scratch) -> String {
    let script = "find . -name .git -prune -o -type f ! -name '.git*' -exec grep '' /dev/null {} + | LC_ALL=C sort";
    repo.sh_in(scratch.root(), script)
        .replace("./", "")
        .replace('\n', " ")
}

fn setting(scratch: &Scratch, name: &str) -> Option<PathBuf> {
    scratch
        .environment()
        .into_iter()
        .find(|(known, _)| known == name)
        .and_then(|(_, value)| value)
        .map(PathBuf::from)
}

#[test]
fn it_holds_the_commit_with_its_edits_and_nothing_that_a_gate_left() {
    let repo = TestRepository::new(
        "printf 'deps/\\n.env\\nnew.cfg\\n' >.gitignore; echo 1 >source; echo 1 >test; echo 1 >both; chmod +x test both
        commit; git tag v1; echo 2 >source; rm test; mkdir test; echo 2 >test/a; echo 2 >added; commit
        mkdir deps; for f in deps/a deps/b deps/new .env new.cfg untracked; do echo user >$f; done
        for hook in post-checkout post-index-change reference-transaction; do
            printf '#!/bin/sh\\ntouch %s/hook-ran\\n' $PWD >.git/hooks/$hook; chmod +x .git/hooks/$hook
        done",
    );
    let before = repo.state();
    let mut scratch = open(&repo, &[]);
    let edits = [
        Edit::TakeOther("test".into()),
        Edit::Remove("added".into()),
        Edit::Write("both".into(), b"3\n".into()),
    ];
    scratch
        .check_out("HEAD", "v1", &edits, &["new.cfg".into(), "deps/new".into()])
        .unwrap();
    assert_eq!(
        contents(&repo, &scratch),
        ".env:user both:3 deps/a:user deps/b:user source:2 test:1"
    );
    let asked =
        "test -x test; test -x both; git status --porcelain; git describe --tags --abbrev=0";
    assert_eq!(repo.sh_in(scratch.root(), asked), "v1");

    repo.sh_in(
        scratch.root(),
        "for f in source left deps/a deps/left .env; do echo gate >$f; done; rm deps/b; commit",
    );
    scratch.check_out("v1", "v1", &[], &[]).unwrap();
    let expected =
        ".env:user both:1 deps/a:user deps/b:user deps/new:user new.cfg:user source:1 test:1";
    assert_eq!(contents(&repo, &scratch), expected);
    assert_eq!(repo.state(), before);

    let folder = scratch.folder.path().to_owned();
    assert_eq!(
        folder
            .parent()
            .unwrap()
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );
    drop(scratch);
    assert!(!folder.exists());
}

#[test]
fn source_is_newer_than_all_build_output_and_only_cargos_is_kept() {
    let repo = TestRepository::new(
        "printf 'target/\\n__pycache__/\\n' >.gitignore; echo 1 >source; commit
        mkdir -p target/debug/.fingerprint target/debug/incremental __pycache__; cd target
        for f in debug/old debug/future debug/incremental/x ../__pycache__/a.pyc; do echo user >$f; done
        touch -t 200101010000 debug/old; touch -t 209901010000 debug/future",
    );
    let mut scratch = checked_out(&repo, "HEAD");
    let root = scratch.root().to_owned();
    let time = |path: PathBuf| path.metadata().unwrap().modified().unwrap();
    let second = |path: &str| {
        time(root.join(path))
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap()
            .as_secs()
    };
    assert_eq!(
        time(root.join("target/debug/old")),
        time(repo.root.join("target/debug/old"))
    );
    assert!(second("source") > second("target/debug/future"));

    repo.sh_in(
        &root,
        "echo gate >target/debug/built; echo gate >target/junit.xml",
    );
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    assert!(second("source") > second("target/debug/built"));
    assert_eq!(
        contents(&repo, &scratch),
        "source:1 target/debug/built:gate target/debug/future:user target/debug/old:user"
    );
}

#[test]
fn links_lead_to_the_checkout_and_are_not_followed_in_cleaning_up() {
    let repo = TestRepository::new(
        "printf 'node_modules\\ndata\\n*.cfg\\n' >.gitignore; mkdir -p pkg/a ../modules/dep ../data; echo old >pkg/a/x; commit
        echo new >pkg/a/x; echo user >../modules/dep/x; echo user >../data/x; echo user >pkg/a/local.cfg
        ln -s $TOP/modules node_modules; ln -s ../data data
        ln -s $PWD/pkg/a ../modules/absolute; ln -s ../project/pkg/a ../modules/relative",
    );
    let before = repo.state();
    let mut scratch = checked_out(&repo, "HEAD");
    let read =
        "cat node_modules/absolute/x node_modules/relative/x data/x; echo gate >node_modules/dep/x";
    assert_eq!(repo.sh_in(scratch.root(), read), "old\nold\nuser");
    repo.sh_in(
        scratch.root(),
        "rm -r pkg node_modules; ln -s $TOP/project/pkg pkg; ln -s $TOP/data node_modules",
    );
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    drop(scratch);
    assert_eq!(
        repo.sh("cat ../modules/dep/x ../data/x; ls ../data"),
        "user\nuser\nx"
    );
    assert_eq!(repo.state(), before);
}

#[test]
fn virtual_environments_and_variables_name_the_checkout() {
    let repo = TestRepository::new(
        "echo .venv >.gitignore; touch Cargo.toml; mkdir .cargo; echo 'build.target-dir = \"../built\"' >.cargo/config.toml
        commit; mkdir ../built; echo user >../built/x
        for env in $PWD/.venv $TOP/env; do
            mkdir -p $env/bin $env/lib/python3/site-packages; touch $env/pyvenv.cfg
            echo \"#!$env/bin/python\" >$env/bin/tool; echo $PWD/src ${PWD}2 >$env/lib/python3/site-packages/a.pth
        done",
    );
    let mut scratch = open(
        &repo,
        &[
            ("VIRTUAL_ENV", "$TOP/env"),
            ("PATH", "$TOP/env/bin:$TOP/project/.venv/bin:/bin"),
        ],
    );
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    let (root, inside, outside) = (
        scratch.root(),
        scratch.root().join(".venv"),
        setting(&scratch, "VIRTUAL_ENV").unwrap(),
    );
    for env in [&inside, &outside] {
        let expected = format!(
            "#!{}/bin/python\n{}/src {}2",
            env.display(),
            root.display(),
            repo.root.display()
        );
        assert_eq!(repo.sh_in(env, "cat bin/tool lib/*/*/a.pth"), expected);
    }
    assert_eq!(
        setting(&scratch, "PATH").unwrap(),
        format!("{}/bin:{}/bin:/bin", outside.display(), inside.display())
    );
    let target = setting(&scratch, "CARGO_TARGET_DIR").unwrap();
    assert!(target.starts_with(scratch.folder.path()) && target.join("x").exists());
    assert_eq!(
        scratch.relocate(&format!("cd {} && x", repo.root.display())),
        format!("cd {} && x", root.display())
    );
}

#[test]
fn submodules_are_at_the_commits_that_the_commit_names() {
    let repo = TestRepository::new(
        "submodule outer; submodule removed; (cd outer; submodule inner; echo '*.cfg' >.gitignore; commit); commit
        (cd outer/inner; echo later >file; commit); (cd outer; commit); git rm -q removed; commit; echo user >outer/a.cfg",
    );
    let before = repo.state();
    let scratch = checked_out(&repo, "HEAD^");
    assert_eq!(
        contents(&repo, &scratch),
        "outer/a.cfg:user outer/file:outer outer/inner/file:inner removed/file:removed"
    );
    assert_eq!(repo.sh_in(scratch.root(), "git status --porcelain"), "");
    assert_eq!(repo.state(), before);
}

#[test]
fn filters_and_line_ends_are_the_users() {
    let repo = TestRepository::new(
        "git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'; git config core.autocrlf true
        echo 'a filter=up' >.git/info/attributes; echo x >a; commit",
    );
    let mut scratch = open(&repo, &[]);
    scratch
        .check_out(
            "HEAD",
            "HEAD",
            &[Edit::Write("a".into(), b"y\n".into())],
            &[],
        )
        .unwrap();
    assert_eq!(std::fs::read(scratch.root().join("a")).unwrap(), b"Y\r\n");
    assert_eq!(
        repo.sh_in(scratch.root(), "touch a; git status --porcelain"),
        ""
    );
}

#[test]
fn it_holds_the_real_commit_wherever_the_settings_put_the_worktree() {
    let repo = TestRepository::new(
        "echo .env >.gitignore; echo 1 >a; commit; echo 2 >a; commit; git replace $(git rev-parse HEAD:a HEAD^:a)
        git config core.useReplaceRefs true; git config status.showUntrackedFiles no
        mkdir ../real; mv a .gitignore ../real; echo user >../real/.env; git config core.worktree $TOP/real",
    );
    assert_eq!(
        contents(&repo, &checked_out(&repo, "HEAD")),
        ".env:user a:2"
    );
}

#[test]
fn sparse_shallow_and_partial_clones_are_checked_out() {
    let mut repo = TestRepository::new(
        "git config uploadpack.allowFilter true; mkdir far; echo 0 >a; echo 1 >far/b; commit; echo 1 >a; commit; echo 2 >a; commit",
    );
    let clones = [
        ("--sparse", "a:1 far/b:1"),
        ("--depth=2", "a:1 far/b:1"),
        ("--filter=tree:0", "a:1 far/b:1"),
        ("--filter=blob:none --sparse", "a:1"),
    ];
    for (number, (options, expected)) in clones.into_iter().enumerate() {
        repo.sh(&format!(
            "git clone -q {options} file://$TOP/project $TOP/{number}"
        ));
        repo.root = repo.top.join(number.to_string());
        let before = repo.state();
        let mut scratch = open(&repo, &[]);
        scratch
            .check_out("HEAD", "HEAD^", &[Edit::TakeOther("a".into())], &[])
            .unwrap();
        assert_eq!(contents(&repo, &scratch), expected, "{options}");
        assert_eq!(
            repo.sh_in(
                scratch.root(),
                "git log --oneline >/dev/null; git status --porcelain"
            ),
            ""
        );
        assert_eq!(repo.state(), before);
    }
}

#[test]
fn a_store_and_other_worktrees_are_not_copied() {
    let repo = TestRepository::new(
        "echo trees/ >.gitignore; echo 1 >a; commit; git worktree add -q trees/other
        mkdir store; echo '*' >store/.gitignore; echo 1 >store/ledger.db; echo 1 >store/lock",
    );
    assert_eq!(contents(&repo, &checked_out(&repo, "HEAD")), "a:1");
}

#[test]
fn what_cannot_be_checked_out_is_an_error_and_leaves_nothing() {
    let repo = TestRepository::new("echo 1 >a; commit; echo 2 >a; commit");
    let mut scratch = checked_out(&repo, "HEAD");
    let error = scratch
        .check_out(
            "HEAD",
            "HEAD",
            &[Edit::Write("../a".into(), Vec::new())],
            &[],
        )
        .unwrap_err();
    assert!(
        error
            .message
            .ends_with("../a is not a path that a commit can hold"),
        "{error}"
    );
    repo.sh("rm -f .git/objects/$(git rev-parse HEAD^:a | sed 's,..,&/,')");
    assert!(scratch.check_out("HEAD^", "HEAD", &[], &[]).is_err());
    assert!(!scratch.root().exists());
}

#[test]
fn only_abandoned_checkouts_are_removed() {
    let repo = TestRepository::new("echo 1 >a; commit");
    let live = checked_out(&repo, "HEAD");
    let abandon = |suffix: &str| {
        let folder = format!("{}{suffix}", live.folder.path().display());
        repo.sh(&format!(
            "mkdir -p {folder}/a; printf 12345 >{folder}/a/b; chmod 500 {folder}/a"
        ));
        PathBuf::from(folder)
    };
    let remove =
        |dry_run| folder::remove_abandoned(&repo.open(), &variables(&repo, &[]), dry_run).unwrap();
    let first = abandon("1");
    assert_eq!((remove(false), first.exists(), remove(true)), (5, false, 0));
    let second = abandon("2");
    let other = checked_out(&repo, "HEAD");
    assert!(!second.exists());
    assert_eq!(
        (contents(&repo, &live), contents(&repo, &other)),
        ("a:1".into(), "a:1".into())
    );
    let third = abandon("3");
    assert_eq!((remove(true), third.exists()), (5, true));
    repo.sh("chmod -R u+w $TOP");
}

#[test]
fn every_text_file_and_link_that_names_the_worktree_leads_to_the_checkout() {
    let repo = TestRepository::new(
        "printf 'local/\\nnode_modules\\n' >.gitignore; ln -s project ../alias; mkdir -p local node_modules/a
        echo \"db: $PWD/a.db\" >tracked.yml; ln -s $PWD/local link; commit
        echo \"db = ~/alias/a.db\" >local/a.ini; echo \"'$PWD/a.db'\" >node_modules/a/client.js
        echo \"$PWD/a.db\" >../outside.txt; ln -s $TOP/outside.txt local/outside.txt
        printf '\\0%s' $PWD >local/binary",
    );
    let in_utf_16 = |path: &Path| -> Vec<u8> {
        let text = format!("\u{feff}{}/a.db", path.display());
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    fs::write(repo.root.join("local/wide.xml"), in_utf_16(&repo.root)).unwrap();
    let before = repo.state();
    let mut scratch = open(&repo, &[("HOME", "$TOP")]);
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    let root = scratch.root();
    let read = "cat tracked.yml local/a.ini node_modules/a/client.js local/outside.txt; readlink link; git status -s";
    assert_eq!(
        repo.sh_in(root, read)
            .replace(root.to_str().unwrap(), "ROOT"),
        "db: ROOT/a.db\ndb = ROOT/a.db\n'ROOT/a.db'\nROOT/a.db\nROOT/local"
    );
    assert_eq!(
        fs::read(root.join("local/wide.xml")).unwrap(),
        in_utf_16(root)
    );
    repo.sh_in(root, "cmp local/binary $TOP/project/local/binary");
    assert_eq!(repo.state(), before);
}

#[test]
fn holes_and_hard_links_take_no_more_room_than_in_the_worktree() {
    let repo = TestRepository::new(
        "echo vm >.gitignore; commit; mkdir vm; echo 1 >vm/a; ln vm/a vm/b
        for place in 3 20; do echo data | dd of=vm/disk bs=1048576 seek=$place conv=notrunc 2>/dev/null; done
        dd if=/dev/null of=vm/disk bs=1048576 seek=30 2>/dev/null",
    );
    let mut scratch = open(&repo, &[]);
    // The second time, the copies are mended after a gate has written to them.
    for _ in 0..2 {
        scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
        let copy = |name: &str| scratch.root().join(name).metadata().unwrap();
        let original = |name: &str| repo.root.join(name).metadata().unwrap();
        assert!(copy("vm/disk").blocks() <= original("vm/disk").blocks() + 2048);
        assert_eq!(copy("vm/a").ino(), copy("vm/b").ino());
        assert_ne!(copy("vm/a").ino(), original("vm/a").ino());
        repo.sh_in(
            scratch.root(),
            "diff -r vm $TOP/project/vm; echo gate >>vm/b",
        );
    }
}

#[test]
fn no_cached_result_or_compiled_test_comes_along() {
    let repo = TestRepository::new(
        "printf '.turbo\\n.gradle\\ntarget\\nout\\n.venv\\n' >.gitignore; commit
        for f in .turbo/cache/a .gradle/8.0/executionHistory/a .gradle/nodejs/a target/test-classes/a target/a.txt \\
            .venv/lib/__pycache__/a; do mkdir -p $(dirname $f); echo user >$f; done
        mkdir out ../elsewhere; printf '\\0' | tee out/test >../elsewhere/test
        echo $PWD | tee out/CMakeCache.txt >../elsewhere/CMakeCache.txt
        mkdir -p ../.config/go; echo GOFLAGS=-mod=mod >../.config/go/env",
    );
    let command = format!("ctest --test-dir={}/elsewhere", repo.top.display());
    let user = variables(&repo, &[("HOME", "$TOP"), ("MAVEN_OPTS", "-Xmx1g")]);
    let needs = ScratchNeeds {
        commands: vec![command.clone()],
        ..ScratchNeeds::default()
    };
    let mut scratch = Scratch::open_with(&repo.open(), &needs, &user).unwrap();
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    let root = scratch.root().to_str().unwrap().to_owned();
    assert_eq!(
        contents(&repo, &scratch).replace(&root, "ROOT"),
        ".gradle/nodejs/a:user .venv/lib/__pycache__/a:user out/CMakeCache.txt:ROOT target/a.txt:user"
    );
    let relocated = scratch.relocate(&command);
    let (_, build) = relocated.split_once('=').unwrap();
    assert_eq!(repo.sh_in(Path::new(build), "cat *"), root);

    let value = |name| setting(&scratch, name).unwrap().display().to_string();
    assert!(value("MAVEN_OPTS").starts_with("-Xmx1g -Dmaven.install.skip=true"));
    assert!(value("GOFLAGS").ends_with("-count=1"));
    #[cfg(target_os = "linux")]
    assert_eq!(value("GOFLAGS"), "-mod=mod -count=1");
    let cached = Path::new(&value("TURBO_CACHE_DIR")).join("pass");
    fs::write(&cached, "").unwrap();
    scratch.check_out("HEAD", "HEAD", &[], &[]).unwrap();
    assert!(!cached.exists());
}

#[test]
fn a_worktree_inside_the_checkout_gets_a_copy_of_the_modules_above_it() {
    let mut repo = TestRepository::new(
        "printf 'node_modules\\n.trees\\n' >.gitignore; commit; git worktree add -q .trees/x
        mkdir node_modules; echo user >node_modules/a",
    );
    repo.root = repo.root.join(".trees/x");
    let scratch = checked_out(&repo, "HEAD");
    let read = "cat ../../node_modules/a; echo gate >../../node_modules/a";
    assert_eq!(repo.sh_in(scratch.root(), read), "user");
    assert_eq!(repo.sh("cat ../../node_modules/a"), "user");
}
