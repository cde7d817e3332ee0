//! An iteration of `run --auto-commit` in a large repository.

use crate::bench::{Bench, Timed, sized};

const FILES: i64 = 50_000;
const ITERATIONS: usize = 10;

pub fn iteration(bench: &mut Bench) {
    let files = sized(FILES);
    bench.shell(&format!(
        "git init -q -b main ../wide; cd ../wide; git config maintenance.auto false
         seq 0 499 | xargs mkdir; seq {files} | awk '{{ file = $1 % 500 \"/\" $1; print $1 > file; close(file) }}'
         sleep 1; git add -A; git commit -q -m Start; git gc -q"
    ));
    let edit = "date +%N >> 1/1";
    let run = |iterations| {
        format!(
            "loopdb -C ../wide --store ../wide-store run 1 --brief ../task.md --auto-commit --gate test=false \
             --max-iterations {iterations} --agent '{edit}' >/dev/null || [ $? = 1 ]"
        )
    };
    let in_a_shell = |script: &str| format!("sh -c {}", shlex::try_quote(script).unwrap());
    let by_hand = format!("cd ../wide; {edit}; git add -A; git commit -q -m Work");
    let scripts = [run(ITERATIONS), run(1), by_hand].map(|script| in_a_shell(&script));
    let timed = scripts.each_ref().map(|command| Timed {
        command,
        prepare: "rm -rf ../wide-store",
    });
    let [many, one, by_hand] = bench.medians(5, 1, timed);
    let against = "against `git add -A` and `git commit`";
    let each = (many - one) / (ITERATIONS - 1) as f64;
    bench.ratio(
        &format!("an iteration of `run --auto-commit` among {files} files, {against}"),
        each,
        by_hand,
    );
    bench.ratio(
        "a whole run of one iteration there, with its start and its baseline, against the same",
        one,
        by_hand,
    );
}
