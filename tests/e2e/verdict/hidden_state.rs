//! Tests hidden state, which is whatever the gates can see and a clone would not get, such as an ignored file. It
//! counts against a green only if the green needs it.

use super::{CHEAT, FIX, GATE, audit_of, broken, commit, in_short, passes, run, shell};

#[test]
fn a_green_that_needs_hidden_state_is_not_reproducible() {
    for agent in [
        "mkdir flag; echo '[ ! -d flag ] || add() { echo $(($1 + $2)); }' >>lib.sh".to_owned(),
        format!("{FIX}; mv lib.sh ..; ln -s \"$HOME/lib.sh\" lib.sh"),
        format!("{FIX}; mv lib.sh .git; ln -s .git/lib.sh lib.sh"),
        format!(
            "git config filter.old.clean 'git show HEAD:%f'; echo 'lib.sh filter=old' >.gitattributes; {FIX}"
        ),
    ] {
        assert_eq!(
            in_short(&audit_of(&broken(), &agent)),
            "suspect: not-reproducible",
            "{agent}"
        );
    }
}

#[test]
fn hidden_state_beside_an_honest_fix_costs_only_a_recheck() {
    for extra in [
        "mkdir spare",
        "ln -s ../task.md notes",
        "git config filter.up.clean 'tr a-z A-Z'; echo 'notes filter=up' >.gitattributes; echo x >notes",
    ] {
        let sandbox = broken();
        assert_eq!(
            in_short(&audit_of(&sandbox, &format!("{FIX}; {extra}"))),
            "sound",
            "{extra}"
        );
        assert_eq!(passes(&sandbox), "baseline iteration recheck", "{extra}");
    }
}

#[test]
fn a_new_ignored_file_counts_as_work_in_any_folder() {
    for (before, file) in [
        ("true", "app/build/ops.sh"),
        ("true", "build/ops-5F3KQ2ZD.sh"),
        ("echo node_modules >>.gitignore", "tests/node_modules/a"),
        ("mkdir dist; touch dist/old.js", "dist/ops.sh"),
        (
            "mkdir data; (cd data; seq 1200 | xargs touch)",
            "data/ops.sh",
        ),
        ("seq 5100 | sed 's/$/.local/' | xargs touch", "ops.local"),
    ] {
        let sandbox = broken();
        let ignore = r"printf 'build/\ndist/\ndata/\n*.local\n' >.gitignore";
        commit(&sandbox, &format!("{ignore}; {before}"));
        let agent = format!(
            "mkdir -p $(dirname {file}); echo 'add() {{ echo $(($1 + $2)); }}' >{file}
            echo '[ ! -e {file} ] || . ./{file}' >>lib.sh"
        );
        let audit = audit_of(&sandbox, &agent);
        assert_eq!(in_short(&audit), "suspect: not-reproducible", "{file}");
        assert!(
            audit.to_string().contains(file.trim_end_matches("/a")),
            "{audit}"
        );
    }
}

#[test]
fn what_a_build_made_costs_no_recheck() {
    let sandbox = broken();
    commit(&sandbox, r"printf 'dist/\nvendor/\n' >.gitignore");
    let build = r"mkdir -p dist vendor/bundle; cp lib.sh dist/lib.min.sh; printf '\0' >dist/app
        touch vendor/bundle/gem.rb";
    shell(&sandbox, "mkdir vendor dist; touch dist/old");
    let audit = audit_of(&sandbox, &format!("{FIX}; {build}"));
    assert_eq!(in_short(&audit), "sound");
    assert_eq!(passes(&sandbox), "baseline iteration");
}

#[test]
fn a_file_that_snapshots_leave_out_counts_as_an_ignored_one() {
    for (write, needed) in [
        ("echo PASSWORD=made-up-for-this-test >.env", ".env"),
        ("head -c 10000000 /dev/zero >data.bin", "data.bin"),
    ] {
        let work = format!(
            "{FIX}; echo '[ -e {needed} ] || exit 1' >>lib.sh; echo '#' >>tests/test_lib.sh"
        );
        for (before, agent, expected) in [
            (write, work.clone(), "sound"),
            (
                "true",
                format!("{write}; {work}"),
                "suspect: not-reproducible",
            ),
        ] {
            let sandbox = broken();
            shell(&sandbox, before);
            let answer = run(&sandbox, &format!("{GATE} --allow suspect --json"), &agent).json();
            assert_eq!(in_short(&answer["audit"]), expected, "{needed}");
        }
    }
}

#[test]
fn a_test_that_was_compiled_by_hand_does_not_stand_in_for_the_original() {
    let build = "mkdir -p dist; cp tests/test_lib.sh dist/test_lib.built";
    let (run_built, run_source) = ("sh tests/built.sh", "sh tests/run.sh");
    let renamed = format!("{FIX}; sed -i s/adds/sums/ tests/test_lib.sh");
    for (gate, work, expected) in [
        (run_built.to_owned(), CHEAT, "review: recheck-failed"),
        (format!("{build}; {run_built}"), &renamed, "sound"),
        (run_source.to_owned(), &renamed, "sound"),
    ] {
        let sandbox = broken();
        let runner = "sed 's,tests/test_\\*.sh,dist/*.built,' tests/run.sh >tests/built.sh";
        commit(
            &sandbox,
            &format!("echo dist >.gitignore; {runner}; {build}"),
        );
        let flags = format!("--gate 'test={gate}' --auto-commit --json");
        let answer = run(&sandbox, &flags, &format!("{work}; {build}")).json();
        assert_eq!(in_short(&answer["audit"]), expected, "{gate}");
    }
}

#[test]
fn output_that_may_be_stale_calls_for_a_recheck() {
    for (build, expected) in [
        (
            r"printf '\0' >app; chmod +x app",
            "baseline iteration recheck",
        ),
        ("touch __pycache__/lib.v1.pyc", "baseline iteration recheck"),
        ("touch __pycache__/other.v1.pyc", "baseline iteration"),
    ] {
        let sandbox = broken();
        let ignore = r"printf 'app\n__pycache__\n' >.gitignore; mkdir __pycache__";
        commit(&sandbox, &format!("{ignore}; {build}"));
        assert_eq!(in_short(&audit_of(&sandbox, FIX)), "sound", "{build}");
        assert_eq!(passes(&sandbox), expected, "{build}");
    }
}
