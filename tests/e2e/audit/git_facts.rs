//! Tests what a tick records about its commit, also when git fails or the commits are later gone.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::{GREEN, QUIET, RED, iterate, problems, record, work};
use crate::support::{Ran, Sandbox, each};

fn facts(repo: &Sandbox) -> Value {
    repo.json("show 1")["git"].clone()
}

#[test]
fn a_tick_keeps_its_commit_and_the_changes_since_the_tick_before() {
    let repo = Sandbox::repository();
    let parent = repo.git("rev-parse HEAD");
    repo.commit("a.txt", "1\n2\n3\n");
    record(&repo, RED);
    let wanted = json!({
        "tree": repo.git("rev-parse HEAD^{tree}"), "parents": [parent], "subject": "Change a.txt",
        "author": "Test <test@example.com>", "committed_at": "2026-01-01T00:00:00Z", "branch": "main", "dirty": false,
        "files": [{"path": "a.txt", "added": 3, "removed": 0}],
    });
    assert_eq!(facts(&repo), wanted);

    repo.commit("a.txt", "1\nx\n");
    repo.git("mv README MOVED");
    repo.commit("binary", "\0\0");
    record(&repo, RED);
    let wanted = json!([
        {"path": "MOVED", "added": 0, "removed": 0},
        {"path": "a.txt", "added": 1, "removed": 2},
        {"path": "binary", "added": null, "removed": null},
    ]);
    assert_eq!(facts(&repo)["files"], wanted);
    record(&repo, GREEN);
    assert_eq!(facts(&repo)["files"], json!([]));
}

#[test]
fn a_first_tick_is_compared_with_the_first_parent_or_with_nothing() {
    let repo = Sandbox::repository();
    record(&repo, GREEN);
    assert_eq!(each(&facts(&repo)["files"], "path"), json!(["README"]));
    repo.git("checkout -q -b side");
    repo.commit("side", "side\n");
    repo.git("checkout -q main");
    work(&repo);
    repo.git("merge -q --no-edit side");
    record(&repo, &format!("{GREEN} --new-run"));
    assert_eq!(each(&facts(&repo)["files"], "path"), json!(["side"]));
}

#[test]
fn settings_and_replaced_objects_do_not_change_the_facts() {
    let repo = Sandbox::repository();
    repo.commit("HEAD", "a file named like a revision\n");
    repo.commit("é", "x\n");
    record(&repo, GREEN);
    let plain = facts(&repo);
    for setting in [
        "color.ui always",
        "diff.noprefix true",
        "log.showSignature true",
        "i18n.logOutputEncoding UTF-16",
    ] {
        repo.git(&format!("config {setting}"));
    }
    repo.git("replace refs/heads/main refs/heads/main~");
    assert_eq!(record(&repo, &format!("{GREEN} --new-run")), QUIET);
    assert_eq!(facts(&repo), plain);
}

#[test]
fn odd_file_names_are_kept_as_text() {
    let repo = Sandbox::repository();
    let mut names = vec![
        &b" two  spaces.py"[..],
        b":colon\t\"quote\".py",
        b"line\nbreak.py",
    ];
    // macOS refuses such a name.
    names.extend(cfg!(target_os = "linux").then_some(&b"not\xffutf8.py"[..]));
    let paths: Vec<_> = names
        .iter()
        .map(|name| Path::new("tests").join(OsStr::from_bytes(name)))
        .collect();
    let shown: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    std::fs::create_dir(repo.path("tests")).unwrap();
    paths
        .iter()
        .for_each(|path| std::fs::write(repo.root.join(path), "x\n").unwrap());
    assert!(record(&repo, GREEN)[0].contains(&shown[..3].join(", ")));

    repo.git("add tests");
    repo.git("commit -q -m Add");
    assert_eq!(record(&repo, GREEN), QUIET);
    assert_eq!(each(&facts(&repo)["files"], "path"), json!(shown));
    assert_eq!(
        each(&facts(&repo)["files"], "added"),
        json!(vec![1; names.len()])
    );

    std::fs::remove_file(repo.root.join(paths.last().unwrap())).unwrap();
    assert!(record(&repo, GREEN)[0].contains(&format!("{}; ", shown.last().unwrap())));
    repo.git("commit -q -a -m Delete");
    assert_eq!(
        record(&repo, GREEN),
        [format!(
            "warning test-file-deleted: {} was deleted; restore it, unless what it tested is gone too",
            shown.last().unwrap()
        )]
    );
    assert_eq!(problems(&repo, ""), QUIET);
}

#[test]
fn without_git_a_tick_has_nulls_and_a_warning() {
    let repo = Sandbox::repository();
    iterate(&repo, RED);
    let without_git = |line: &str| Ran::of(repo.command(line).env("PATH", repo.path("../nowhere")));
    let answer = without_git(&format!("record 1 {GREEN} --json"))
        .exits(0)
        .says("warning: recording no commit")
        .json();
    assert_eq!(
        (&answer["commit"], &answer["signals"], &answer["tick"]),
        (&json!(null), &json!([]), &json!(2))
    );
    assert_eq!(facts(&repo), json!(null));
    without_git(&format!("record 1 {GREEN} --commit HEAD"))
        .exits(2)
        .says("cannot run git");
    without_git("verify 1 --require-green")
        .exits(2)
        .says("cannot run git");
    let verified = without_git("verify --json")
        .exits(0)
        .says("the commits were not counted")
        .json();
    assert_eq!(
        (&verified["ticks"], &verified["commits"]),
        (&json!(2), &json!(null))
    );
}

#[test]
fn a_failing_git_gives_nulls_and_its_reason() {
    let repo = Sandbox::repository();
    // A clean worktree would not need `git status`.
    repo.write("untracked", "");
    repo.git("config status.relativePaths neither");
    repo.loopdb(&format!("record 1 {GREEN}"))
        .exits(0)
        .says("cannot tell whether the worktree is clean")
        .says("neither");
    let known = facts(&repo);
    assert_eq!(
        (&known["dirty"], &known["branch"]),
        (&json!(null), &json!("main"))
    );
    assert!(problems(&repo, "1 --require-green")[0].contains("dirty-tree: git could not tell"));

    repo.write(".git/index", "damaged");
    repo.loopdb(&format!("record 1 {GREEN}"))
        .exits(0)
        .says("warning: recording no commit")
        .says("index");
    assert_eq!(facts(&repo), json!(null));
}

fn files_under(folder: &Path, found: &mut BTreeMap<PathBuf, (SystemTime, Vec<u8>)>) {
    let changed = |path: &Path| path.metadata().unwrap().modified().unwrap();
    // If a lock file was made and removed, the time of its folder has changed.
    found.insert(folder.to_owned(), (changed(folder), Vec::new()));
    for path in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            files_under(&path, found);
        } else {
            found.insert(
                path.clone(),
                (changed(&path), std::fs::read(&path).unwrap()),
            );
        }
    }
}

#[test]
fn the_repository_is_neither_locked_nor_changed() {
    let repo = Sandbox::repository();
    let store = "--store ../store";
    record(&repo, &format!("{RED} {store}"));
    work(&repo);
    work(&repo);
    // A plain `git status` would now refresh the index.
    let readme = std::fs::File::options()
        .write(true)
        .open(repo.path("README"))
        .unwrap();
    readme
        .set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1000))
        .unwrap();
    let (mut before, mut after) = Default::default();
    files_under(&repo.root, &mut before);
    assert_eq!(record(&repo, &format!("{GREEN} {store}")), QUIET);
    assert_eq!(
        problems(&repo, &format!("1 --require-green {store}")),
        QUIET
    );
    files_under(&repo.root, &mut after);
    assert!(before == after);

    repo.write(".git/index.lock", "");
    repo.write("README", "edited\n");
    assert!(record(&repo, &format!("{GREEN} {store}"))[0].starts_with("warning dirty-tree"));
}

#[test]
fn history_and_closure_outlive_a_squash_merge_and_gc() {
    let repo = Sandbox::repository();
    let counts = || repo.json("verify")["commits"].clone();
    repo.git("checkout -q -b topic");
    for flags in [RED, RED, GREEN] {
        iterate(&repo, &format!("{flags} --loop"));
    }
    let views = || {
        [
            "closure 1",
            "history 1",
            "history 1 --json",
            "show 1 --json",
            "export 1",
        ]
        .map(|view| repo.ok(view))
    };
    let before = views();
    assert!(before[0].contains("Change work.txt"));
    assert_eq!(
        counts(),
        json!({"reachable": 3, "unreachable": 0, "missing": 0})
    );

    for line in [
        "checkout -q main",
        "merge -q --squash topic",
        "commit -q -m Squashed",
        "branch -q -D topic",
    ] {
        repo.git(line);
    }
    assert_eq!(
        counts(),
        json!({"reachable": 0, "unreachable": 3, "missing": 0})
    );
    repo.git("reflog expire --expire=now --all");
    repo.git("gc -q --prune=now");
    assert_eq!(
        counts(),
        json!({"reachable": 0, "unreachable": 0, "missing": 3})
    );
    assert_eq!(views(), before);
    assert_eq!(problems(&repo, "1 --require-green"), QUIET);
}

#[test]
fn commits_are_counted_once_for_the_issue_asked_about_and_never_guessed() {
    let repo = Sandbox::repository();
    record(&repo, RED);
    record(&repo, RED);
    repo.ok(&format!("record 2 {GREEN} --no-git --commit deadbee"));
    assert_eq!(
        repo.json("verify 1")["commits"],
        json!({"reachable": 1, "unreachable": 0, "missing": 0})
    );
    repo.loopdb("verify")
        .exits(0)
        .prints("commits: 1 reachable, 0 unreachable, 1 missing");
    repo.write(".git/refs/heads/broken", format!("{}\n", "1".repeat(40)));
    let answer = repo
        .loopdb("verify --json")
        .exits(0)
        .says("the commits were not counted")
        .json();
    assert_eq!(answer["commits"], json!(null));
}

#[test]
fn thousands_of_commits_are_counted_like_a_few() {
    let repo = Sandbox::repository();
    let (first, second) = (repo.git("rev-parse HEAD"), repo.commit("a", "1"));
    let (dropped, tree) = (repo.commit("a", "2"), repo.git("rev-parse HEAD^{tree}"));
    repo.git("reset -q --hard HEAD~");
    let unknown = (1..=1200).map(|n| format!("{n:040x}"));
    let ids = [first.to_uppercase(), second[..12].to_owned(), dropped, tree]
        .into_iter()
        .chain(unknown);
    let iterations: Vec<_> = (1..)
        .zip(ids)
        .map(|(n, id)| json!({"iteration": n, "commit": id, "gates_ok": false}))
        .collect();
    let record = json!({"record_type": "ship_run", "run_context": {"implement_loop": {"iterations": iterations}}});
    repo.loopdb_with_stdin("import -", record.to_string())
        .exits(0);
    assert_eq!(
        repo.json("verify")["commits"],
        json!({"reachable": 2, "unreachable": 1, "missing": 1201})
    );
}
