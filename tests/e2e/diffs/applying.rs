//! Tests that `git apply` accepts what `loopdb diff` prints, and that the result is exactly the recorded tree.

use proptest::prelude::*;

use super::{RED, iterate, on_a_branch};
use crate::support::{Sandbox, seeded};

/// Applies the output of `loopdb diff` to the files of `base`, and returns the id of the resulting tree. It works in a
/// new repository, so that git has no other commit to draw on.
fn applied(repo: &Sandbox, base: &str, flags: &str) -> String {
    repo.script(&format!(
        "\"$LOOPDB\" diff 1 {flags} >../patch; rm -rf ../other; mkdir ../other; git archive {base} | tar -x -C ../other
         cd ../other; git init -q; if [ -s ../patch ]; then git apply --whitespace=nowarn ../patch; fi
         git add -A; git write-tree"
    ))
}

fn tree(repo: &Sandbox, revision: &str) -> String {
    repo.git(&format!("rev-parse {revision}^{{tree}}"))
}

/// Squashes the whole run onto a `main` that has moved on, and asserts that `why` finds the run by its patch.
fn assert_is_known_by_patch(repo: &Sandbox) {
    repo.script("git checkout -q main; echo moved >README; git commit -qam Moved; git merge -q --squash work; git commit -qm All");
    assert_eq!(repo.json("why HEAD")["runs"][0]["by"], "patch");
}

#[test]
fn odd_files_come_back_byte_for_byte() {
    let repo = on_a_branch();
    let steps = [
        r#"printf 'a\r\nb\r\n' >crlf; printf 'caf\351\n\364\217\277\251\n' >latin; printf 'no end' >open; : >empty
           printf '\033[31mred\f\n-- a\n++ b\ndiff --git a/x b/x\n' >looks; ln -s numbers link
           for name in 'a b' 'é"q' "$(printf 'tab\there')" "$(printf 'new\nline')" ' b' -dash 'back\slash'; do seq 9 >"./$name"; echo "$name" >>"./$name"; done"#,
        r#"printf 'c\r\n' >>crlf; printf ' yet' >>open; chmod +x latin; mkdir a; mv numbers a/moved; mv 'é"q' 'a/é q'; rm looks"#,
        r#"echo >>open; echo 41 >>a/moved; chmod +x a/moved; rm link; echo plain >link; echo full >empty; echo new >numbers"#,
        r#"mv a/moved 'a/moved "again"'; rm ./-dash; printf '\377' >>latin; rm README; mkdir README; echo in >README/file"#,
        "rm -r README; echo start >README",
    ];
    for (tick, step) in (1..).zip(steps) {
        iterate(&repo, step, RED);
        assert_eq!(
            applied(&repo, "HEAD~", &format!("--tick {tick}")),
            tree(&repo, "HEAD"),
            "{step}"
        );
        assert_eq!(applied(&repo, "main", ""), tree(&repo, "HEAD"), "{step}");
    }
    let paths = crate::support::each(&repo.json("diff 1 --stat")["files"], "path");
    assert!(
        ["tab\there", "a/moved \"again\"", "back\\slash"]
            .iter()
            .all(|path| paths.as_array().unwrap().contains(&(*path).into()))
    );
    assert_is_known_by_patch(&repo);
}

#[test]
fn what_is_left_out_does_not_keep_the_rest_from_applying() {
    let repo = on_a_branch();
    iterate(
        &repo,
        r"printf '\0\1' >binary; seq 200000 >long; chmod +x README; echo 41 >>numbers",
        RED,
    );
    iterate(
        &repo,
        r"printf '\2' >>binary; echo more >>long; echo 42 >>numbers",
        RED,
    );
    let diff = repo
        .loopdb("diff 1")
        .exits(0)
        .says("cut at 1 MiB")
        .prints("# diff --git a/long b/long\n");
    diff.prints("# Binary files /dev/null and b/binary differ\n")
        .says("named, not diffed: binary\n");
    assert_eq!(repo.json("diff 1 --tick 1")["cut"], true);
    repo.script("git rm -q binary long; git commit -qm Without");
    assert_eq!(applied(&repo, "main", ""), tree(&repo, "HEAD"));
}

/// Generates a script that edits, moves, swaps, deletes or makes one of three files, whose lines often repeat.
fn change() -> impl Strategy<Value = String> {
    let name = || prop::sample::select(vec!["numbers", "other", "third"]);
    let splice = (name(), 1..45u8, 0..4u8, prop::collection::vec(1..45u8, 0..4)).prop_map(|(file, at, gone, lines)| {
        let lines: String = lines.iter().map(|line| format!("{line}\\n")).collect();
        format!(
            "touch {file}; (head -n {at} {file}; printf '{lines}'; tail -n +{} {file}) >../new; cat ../new >{file}",
            at + gone + 1
        )
    });
    prop_oneof![
        8 => splice,
        1 => (name(), name()).prop_map(|(from, to)| format!("mv {from} {to} || true")),
        1 => (name(), name()).prop_map(|(one, other)| format!("touch {one} {other}; mv {one} x; mv {other} {one} || true; mv x {other}")),
        1 => name().prop_map(|file| format!("rm -f {file}")),
        1 => name().prop_map(|file| format!("seq 3 30 >{file}; printf end >>{file}")),
        1 => name().prop_map(|file| format!("touch {file}; chmod +x {file}")),
        1 => Just("git checkout -q main -- numbers".to_owned()),
    ]
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn any_series_of_changes_adds_up(ticks in prop::collection::vec(prop::collection::vec(change(), 1..4), 2..7)) {
        let repo = on_a_branch();
        for changes in &ticks {
            iterate(&repo, &changes.join("\n"), RED);
        }
        prop_assert_eq!(applied(&repo, "main", ""), tree(&repo, "HEAD"));
        if tree(&repo, "HEAD") != tree(&repo, "main") {
            assert_is_known_by_patch(&repo);
        }
    }
}
