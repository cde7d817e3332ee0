//! Tests the patch that each tick keeps as evidence.

use serde_json::json;

use super::{GREEN, RED};
use crate::support::{Ran, Sandbox};

fn patches(repo: &Sandbox) -> Vec<String> {
    let database = repo.database();
    let mut texts = database
        .prepare("SELECT text FROM patches ORDER BY tick_id")
        .unwrap();
    texts
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn a_patch_is_evidence_that_is_checked_archived_and_pruned() {
    let repo = Sandbox::repository();
    repo.commit("README", "start\nfirst\n");
    repo.ok(&format!("record 1 {RED}"));
    repo.commit("README", "start\nsecond\n");
    repo.commit("README", "start\nthird\n");
    repo.ok(&format!("record 1 {RED}"));
    repo.ok(&format!("record 1 {GREEN}"));
    let kept = patches(&repo);
    assert_eq!(
        kept,
        ["HEAD~3 HEAD~2", "HEAD~2 HEAD"]
            .map(|range| repo.git(&format!("diff --full-index {range}")) + "\n")
    );
    assert_eq!(repo.json("show 1 --tick 2")["files"], json!([]));

    let (archive, other) = (repo.ok("dump"), Sandbox::new());
    other
        .loopdb_with_stdin("import -", archive.replace("+third", "+forged"))
        .exits(2)
        .says("patch does not match");
    other.loopdb_with_stdin("import -", &archive).exits(0);
    assert_eq!(patches(&other), kept);
    other.ok("verify");
    other
        .database()
        .execute(
            "UPDATE patches SET text = replace(text, 'third', 'other')",
            [],
        )
        .unwrap();
    other
        .loopdb("verify")
        .exits(1)
        .prints("its patch does not match its hash");

    assert_eq!(repo.json("prune 1 --retention 2")["bytes"], kept[0].len());
    assert_eq!(patches(&repo), kept[1..]);
    repo.ok("verify");
}

#[test]
fn secrets_are_redacted_and_what_is_not_kept_is_named() {
    let repo = Sandbox::repository();
    let token = format!("ghp_{}", "aB3dE5fG7hJ9".repeat(3));
    repo.write("a-binary", b"\0\x01");
    repo.write("b-huge", "line\n".repeat(1 << 20));
    repo.write("c-long", format!("{}\n", "x".repeat(99)).repeat(20_000));
    repo.git("add .");
    repo.commit("d-settings", &format!("token = {token}\nplain = 1\n"));
    repo.ok(&format!("record 1 {RED}"));
    assert_eq!(repo.json("show 1")["redactions"], 1);
    let patch = patches(&repo).remove(0);
    let parts = [
        "# Binary files /dev/null and b/a-binary differ\n",
        "# Binary files /dev/null and b/b-huge differ\n",
        "# diff --git a/c-long b/c-long\n",
        "\n+token = [REDACTED:",
        "\n+plain = 1\n# loopdb: the patch is cut at 1 MiB: it leaves out the changes of 1 file\n",
    ];
    assert!(
        parts.iter().all(|part| patch.contains(part)) && !patch.contains(&token),
        "{patch}"
    );
}

#[test]
fn no_setting_changes_the_patch_or_runs_anything() {
    let settings = [
        "git config diff.external 'touch ran'; git config diff.x.command 'touch ran'; echo '* diff=x' >.git/info/attributes",
        "git config diff.x.textconv 'touch ran; cat'; git config diff.x.binary true; echo '* diff=x' >.gitattributes",
        "echo '* -diff' >.git/info/attributes",
        "git config diff.noprefix true; git config diff.mnemonicPrefix true; git config diff.srcPrefix x/",
        "git config color.ui always; git config color.diff always; git config core.abbrev 5",
        "git config diff.context 0; git config diff.interHunkContext 50; git config diff.suppressBlankEmpty true",
        "git config diff.algorithm patience; git config diff.indentHeuristic false; git config core.quotePath true",
        "echo z >../order; git config diff.orderFile ../order; git config diff.renames copies",
    ];
    let patch = |setting: &str, options: &str| {
        let repo = Sandbox::repository();
        repo.script("(echo 'def f():'; seq 9; echo; seq 30) >é.py; git add .; git commit -qm One");
        repo.script("(echo 'def f():'; seq 8; echo; seq 29) >é.py; cp README z; git add .; git commit -qm Two");
        repo.script(setting);
        let ran = Ran::of(
            repo.command(&format!("record 1 {RED}"))
                .env("GIT_DIFF_OPTS", options),
        )
        .exits(0);
        assert!(
            !repo.path("ran").exists() && !ran.stderr.contains("git"),
            "{setting}: {ran:?}"
        );
        patches(&repo)
    };
    let plain = patch("true", "");
    assert!(
        plain[0].starts_with("diff --git a/z b/z\n")
            && plain[0].contains("+++ b/é.py\n@@ -7,7 +7,6 @@\n 6\n")
    );
    for setting in settings {
        assert_eq!(patch(setting, "--unified=9"), plain, "{setting}");
    }
}
