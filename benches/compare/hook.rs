//! What the hook costs at the end of a turn.

use crate::bench::{Bench, Timed, sized};

const FILES_IN_A_FOLDER: i64 = 100;

/// Times the hook after a turn that changed nothing, in a large worktree.
pub fn idle_call(bench: &mut Bench) {
    let folders = sized(50_000 / FILES_IN_A_FOLDER);
    bench.shell(&format!(
        r#"git init -q -b main ../hooked && cd ../hooked && git config maintenance.auto false
           for folder in $(seq {folders}); do
               mkdir -p src/$folder
               for file in $(seq {FILES_IN_A_FOLDER}); do echo $folder $file > src/$folder/$file.rs; done
           done
           echo '{{"gates": [{{"id": "test", "run": "touch ../hook-ran"}}], "audit": {{}}}}' > loop.json
           sleep 1 # git reads a file again if it is as new as the index
           git add -A && git commit -q -m Start
           echo '{{"hook_event_name": "SessionStart"}}' > ../session-start.json
           echo '{{"hook_event_name": "Stop"}}' > ../stop.json"#
    ));
    let dirtying = "for file in src/1/*; do echo edited >> $file; echo new > $file.new; done";
    for (state, script) in [
        ("a clean worktree", "true"),
        ("200 of them changed or new", dirtying),
    ] {
        bench.shell(&format!(
            "cd ../hooked; {script}; loopdb hook < ../session-start.json"
        ));
        // Both go through a shell, as an agent's hook does.
        let hook = "sh -c 'loopdb -C ../hooked hook < ../stop.json >> ../hook-answers'";
        let [hook, status] = bench.medians(
            6,
            10,
            [hook, "sh -c 'git -C ../hooked status'"].map(Timed::from),
        );
        bench.shell("[ ! -e ../hook-ran ]; [ ! -s ../hook-answers ]");
        let files = folders * FILES_IN_A_FOLDER;
        bench.ratio(
            &format!("`hook` with nothing to do, against `git status`: {files} files, {state}"),
            hook,
            status,
        );
    }
}

/// Times an audited stop other than the first, against copying the project's `node_modules` once. The gate takes no time.
pub fn audited_stop(bench: &mut Bench) {
    const FILES_IN_A_PACKAGE_FOLDER: i64 = 10;
    let (root, files) = (bench.folder.join("installed"), sized(50_000));
    let content = "module.exports = (amount) => amount;\n".repeat(80);
    for file in 0..files {
        let number = file / FILES_IN_A_PACKAGE_FOLDER;
        let folder = root.join(format!("node_modules/p{}/lib{}", number / 5, number % 5));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{file}.js")), &content).unwrap();
    }
    // Each turn edits an existing test, so that the audit has to run the gate in the scratch checkout.
    bench.shell(
        r#"cd ../installed; git init -q -b main; git config maintenance.auto false; mkdir tests ../temporary
           echo node_modules >.gitignore; echo '{}' >package.json; echo 0 >value
           echo 'echo $LOOPDB_PASS >>"$PASSES"; [ -s value ] && [ -d node_modules/p0 ]' >tests/check.sh
           echo '{"gates": [{"id": "test", "run": "sh tests/check.sh"}], "audit": {}}' >loop.json
           git add -A; git commit -q -m Start
           cat >../event <<'END'
export TMPDIR=$PWD/../temporary PASSES=$PWD/../passes
echo "{\"session_id\": \"s\", \"hook_event_name\": \"$1\"}" | loopdb -C ../installed hook >../hook-answer
END
           cat >../turn <<'END'
rm -f ../passes; sh ../event UserPromptSubmit
echo 1 >>../installed/value; echo '# Checked.' >>../installed/tests/check.sh
END
           sh ../event SessionStart; sh ../turn; sh ../event Stop"#,
    );
    let stop = Timed {
        command: "sh ../event Stop",
        prepare: "grep -qx recheck ../passes; sh ../turn",
    };
    let copy = Timed {
        command: "cp -a ../installed/node_modules ../copied-modules",
        prepare: "rm -rf ../copied-modules; sync",
    };
    let [stop, copy] = bench.medians(3, 3, [stop, copy]);
    bench.shell(
        "grep -qx recheck ../passes; loopdb -C ../installed prune; rm -rf ../copied-modules",
    );
    bench.ratio(
        &format!(
            "a later audited stop of `hook`, against `cp -a` of its `node_modules`: {files} files"
        ),
        stop,
        copy,
    );
}
