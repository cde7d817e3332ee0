//! What is compared with what. Every command runs as a user would run it: durable, redacting, with signals and digests.

use std::time::Instant;

use crate::bench::{Bench, Timed, peak, percentile, seconds, sized};
use crate::data::{self, Shape};
use crate::why;

pub const SMALL: Shape = Shape {
    ticks: 1000,
    with_evidence: 1000,
    long_run: 0,
};
pub const RECORD: &str = "record --no-git --gates ../red.json";

pub fn large() -> Shape {
    Shape {
        ticks: sized(900_000),
        with_evidence: sized(100_000),
        long_run: sized(100_000),
    }
}

pub fn copy_inputs(bench: &Bench) {
    bench.shell(r#"cp "$FIXTURES/run-gates-red.json" ../red.json; cp "$FIXTURES/run-gates-green.json" ../green.json; echo 'Fix it.' > ../task.md"#);
}

pub fn record(bench: &mut Bench) {
    copy_inputs(bench);
    bench.shell("[ -x ../../keel/bin/keel ] || { python3 -m venv ../../keel && ../../keel/bin/pip install -q keel-workflow==1.34.0; }");
    let flags = "--iteration 2 --gates ../red.json --max-iterations 3 --json";
    // What is timed is the second iteration of a fresh run, on a fresh commit.
    let prepare = "loopdb record 42 --gates ../green.json >/dev/null
                   loopdb record 42 --gates ../red.json --max-iterations 3 --new-run >/dev/null
                   date +%N >> src/1/1.rs; git commit -q -a -m Work";
    let plain = format!("loopdb record 42 {flags}");
    let [briefed, keel] = [&plain, &format!("keel loop brief {flags}")]
        .map(|line| format!("{line} --brief ../task.md"));
    let ours = |command| Timed { command, prepare };
    let [plain, briefed, keel] =
        bench.medians(40, 3, [ours(&plain), ours(&briefed), keel.as_str().into()]);
    bench.faster(
        "`record` in a git repository, against `keel loop brief`",
        plain,
        keel,
    );
    bench.faster(
        "`record --brief`, which also prints and stores the next brief, against the same",
        briefed,
        keel,
    );

    bench.shell("sqlite3 ../plain.db 'PRAGMA journal_mode = WAL; CREATE TABLE ticks (report)'");
    let insert = r#"sqlite3 ../plain.db "PRAGMA synchronous = FULL; INSERT INTO ticks VALUES (readfile('../red.json'))""#;
    let [ours, shell] = bench.medians(
        40,
        10,
        [format!("loopdb {RECORD} 7").as_str().into(), insert.into()],
    );
    bench.ratio(
        "`record --no-git`, against one durable insert by `sqlite3`",
        ours,
        shell,
    );

    let parts = [
        "loopdb --version",
        "git --no-optional-locks status --porcelain=v2 --branch --untracked-files=all",
        "git diff-tree -r -M --raw --numstat HEAD",
    ];
    let parts = bench.medians(10, 40, parts.map(Timed::from)).map(seconds);
    bench.row(
        "`loopdb --version`, `git status`, `git diff-tree`, each alone",
        &parts.join(", "),
        "",
        "",
    );
}

/// Records a second, and the 99th percentile of a call's time.
pub fn rate_of_writers(bench: &Bench, binary: &str, store: &str, writers: usize) -> (f64, f64) {
    const RECORDS: usize = 3200;
    let write = |writer: usize| {
        let line = format!("--store ../{store} {RECORD} {writer}");
        let one = |_| {
            let started = Instant::now();
            assert!(
                bench
                    .program(binary)
                    .args(line.split(' '))
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            started.elapsed().as_secs_f64()
        };
        (0..RECORDS / writers).map(one).collect::<Vec<_>>()
    };
    let started = Instant::now();
    let waits: Vec<f64> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..writers)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    (
        RECORDS as f64 / started.elapsed().as_secs_f64(),
        percentile(waits, 99),
    )
}

pub fn writers(bench: &mut Bench) {
    copy_inputs(bench);
    let measure = |writers| {
        rate_of_writers(
            bench,
            env!("CARGO_BIN_EXE_loopdb"),
            &format!("writers-{writers}"),
            writers,
        )
    };
    let ((alone, _), (together, wait)) = (measure(1), measure(32));
    let result = format!(
        "{:.2}× the rate; 99th percentile wait {}",
        together / alone,
        seconds(wait)
    );
    bench.row(
        "32 writers at once, against one",
        &format!("{together:.0} records/s"),
        &format!("{alone:.0} records/s"),
        &result,
    );
}

pub fn disk(bench: &mut Bench) {
    const TICKS: i64 = 30_000;
    data::store(
        bench,
        "pruned",
        Shape {
            ticks: TICKS,
            with_evidence: TICKS,
            long_run: 0,
        },
    );
    let size = bench.shell("loopdb --store ../pruned prune --older-than 1h >/dev/null; loopdb --store ../pruned info --json | jq .size_bytes");
    let per_tick = format!("{} bytes", size.parse::<i64>().unwrap() / TICKS);
    bench.row(
        "disk per tick of three gates, once pruned",
        &per_tick,
        "",
        "",
    );
}

pub fn keel_ledger(bench: &mut Bench) {
    data::keel_ledger(bench);
    let import = Timed {
        command: "loopdb --store ../imported import ../ledger.jsonl",
        prepare: "rm -rf ../imported; sync",
    };
    let jq = "jq -c 'select(.issue.number == 42)' ../ledger.jsonl";
    let [jq, import, verify] = bench.medians(
        3,
        1,
        [
            jq.into(),
            import,
            "loopdb --store ../imported verify".into(),
        ],
    );
    let [stats] = bench.medians(1, 20, ["loopdb --store ../imported stats".into()]);
    let [history] = bench.medians(1, 300, ["loopdb --store ../imported history 42".into()]);
    bench.faster(
        "`history 42` on the imported ledger, against one `jq` pass",
        history,
        jq,
    );
    bench.faster("`stats` on it, against that pass", stats, jq);
    bench.faster("`verify` of all of it, against that pass", verify, jq);
    bench.ratio("`import` of it, against that pass", import, jq);
}

pub fn scale(bench: &mut Bench) {
    copy_inputs(bench);
    data::store(bench, "small", SMALL);
    data::store(bench, "large", large());
    bench.shell(
        "date +%N >> src/1/1.rs; git commit -q -a -m Work
         for store in small large; do
             loopdb --store ../$store record merged --loop --gate-result test=pass
             loopdb --store ../$store run killed --brief ../task.md --gate test=true --agent 'kill -9 $PPID' || true
             loopdb --store ../$store status | grep interrupted
         done",
    );
    for (name, command) in [
        ("history", "history 44"),
        ("closure", "closure 44"),
        ("status", "status"),
        ("list", "list"),
        ("list --verdict review", "list --verdict review"),
        (
            "verify ISSUE --require-green",
            "verify merged --require-green",
        ),
        ("record", &format!("{RECORD} new")),
    ] {
        let [large, small] =
            ["large", "small"].map(|store| format!("loopdb --store ../{store} {command}"));
        let [large, small] = bench.medians(10, 30, [large.as_str().into(), small.as_str().into()]);
        bench.ratio(
            &format!("`{name}` with 1,000,000 ticks, against 1,000"),
            large,
            small,
        );
    }
    why::compare(
        bench,
        ["large", "small"],
        "with 1,000,000 ticks, against 1,000",
    );
    // In git, so that the signals which look back through the run have work to do.
    let [long, new] = ["long", "fresh --new-run"]
        .map(|run| format!("loopdb --store ../large record --gates ../red.json {run}"));
    let [long, new] = bench.medians(10, 30, [long.as_str().into(), new.as_str().into()]);
    bench.ratio(
        "`record` on a run of 100,000 ticks, against a new run",
        long,
        new,
    );
}

pub fn memory(bench: &mut Bench) {
    data::keel_ledger(bench);
    data::store(bench, "large", large());
    for (data, import) in [
        ("the keel ledger", "ledger.jsonl"),
        ("1,000,000 ticks", "large.jsonl"),
    ] {
        bench.shell("rm -rf ../copy; [ -e ../large.jsonl ] || loopdb --store ../large dump > ../large.jsonl");
        let commands = [&format!("import ../{import}"), "dump", "export", "verify"];
        let peaks = commands
            .map(|command| bench.peak_mib(&peak(&format!("loopdb --store ../copy {command}"))));
        bench.row(
            &format!("peak memory of `import`, `dump`, `export`, `verify`: {data}"),
            &peaks.join(", "),
            "",
            "",
        );
    }
}
