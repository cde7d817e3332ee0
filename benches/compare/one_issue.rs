//! A command about one issue must take no longer in a store of 1,000,000 ticks than in one of 1,000.

use crate::bench::{Bench, Timed};
use crate::data;

/// Gives both stores the same few issues of real work.
///
/// `work` is a loop of three ticks that was then squashed onto a base that had moved. `open` is a loop that is still red,
/// `merged` has a green for HEAD, and the `run` of `killed` died.
const ISSUES: &str = r#"
    in_both() { for store in large small; do loopdb --store ../$store "$@"; done; }
    git checkout -q -B work
    for result in fail fail pass; do
        date +%N >> src/2/2.rs; date +%N >> src/3/3.rs; git commit -q -a -m Work
        in_both record work --loop --gate-result test=$result
    done
    git checkout -q main; date +%N >> src/4/4.rs; git commit -q -a -m Meanwhile
    git merge -q --squash work; git commit -q -m Squashed
    in_both record open --loop --gates ../red.json
    in_both record merged --loop --gate-result test=pass
    for store in large small; do
        loopdb --store ../$store run killed --brief ../task.md --gate test=true --agent 'kill -9 $PPID' || true
        loopdb --store ../$store status | grep interrupted
    done"#;

const NEW_COMMIT: &str = "date +%N >> src/1/value; git add src/1/value; git commit -q -m Work";

pub fn scale(bench: &mut Bench) {
    data::store(bench, "small", data::SMALL);
    data::store(bench, "large", data::large());
    bench.shell(ISSUES);
    let last_line = bench.shell("wc -l < src/2/2.rs");
    let why_of_a_line = format!("LOOPDB why src/2/2.rs:{last_line}");
    for (work, command) in [
        ("`history`", "LOOPDB history work"),
        ("`show`", "LOOPDB show work"),
        ("`closure`", "LOOPDB closure work"),
        ("`diff`", "LOOPDB diff work"),
        (
            "`why` of a squash onto a base that has moved",
            "LOOPDB why main",
        ),
        ("`why` of a line", &why_of_a_line),
        (
            "`why` of a commit that matches nothing",
            "sh -c 'LOOPDB why main~; [ $? = 1 ]'",
        ),
        ("`status`", "LOOPDB status killed"),
        (
            "`verify ISSUE --require-green`",
            "LOOPDB verify merged --require-green",
        ),
        ("`verify ISSUE`", "LOOPDB verify work"),
        ("`export ISSUE`", "LOOPDB export work"),
        ("`block`", "LOOPDB block work"),
        ("`brief`", "LOOPDB brief open --brief ../task.md"),
        ("`report ISSUE`", "LOOPDB report work --out -"),
        ("`list`", "LOOPDB list"),
        ("`list --verdict review`", "LOOPDB list --verdict review"),
        (
            "`record --no-git`",
            "LOOPDB record new --no-git --gates ../red.json",
        ),
    ] {
        compare(bench, work, (8, 10), command.into());
    }
    for (work, command) in [
        (
            "`record` of a new commit",
            "LOOPDB record committed --gates ../red.json",
        ),
        (
            "`audit`",
            "LOOPDB audit audited --base HEAD^ --gate test=true",
        ),
    ] {
        let prepare = NEW_COMMIT;
        compare(bench, work, (8, 3), Timed { command, prepare });
    }

    // These run in git, so that the signals which look back through the run have work to do.
    let [long, new] = ["long", "fresh --new-run"]
        .map(|run| format!("loopdb --store ../large record --gates ../red.json {run}"));
    let [long, new] = bench.medians(8, 10, [long.as_str().into(), new.as_str().into()]);
    let work = "`record` on a run of 100,000 ticks, against a new run";
    bench.ratio(work, long, new);
}

/// Times a command in both stores. The word `LOOPDB` in it stands for loopdb with each store in turn.
fn compare(bench: &mut Bench, work: &str, (rounds, runs): (usize, usize), timed: Timed) {
    let commands = ["large", "small"].map(|store| {
        let loopdb = format!("loopdb --store ../{store}");
        timed.command.replace("LOOPDB", &loopdb)
    });
    let in_each_store = commands
        .each_ref()
        .map(|command| Timed { command, ..timed });
    let [large, small] = bench.medians(rounds, runs, in_each_store);
    let work = format!("{work} with 1,000,000 ticks, against 1,000");
    bench.ratio(&work, large, small);
}
