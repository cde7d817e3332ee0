//! What one `record` costs: alone, among many writers, on the disk, and with a huge log.

use std::time::Instant;

use crate::bench::{Bench, Timed, percentile, seconds, sized};
use crate::data::{self, Shape};

/// The arguments of the plainest `record`, which an issue has to follow.
const RECORD: &str = "record --no-git --gates ../red.json";

/// `record` against keel's own step of the loop, and against the least that a durable write can cost.
pub fn record(bench: &mut Bench) {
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
        bench.medians(20, 3, [ours(&plain), ours(&briefed), keel.as_str().into()]);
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
        20,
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
    let parts = bench.medians(5, 20, parts.map(Timed::from)).map(seconds);
    let work = "`loopdb --version`, `git status`, `git diff-tree`, each alone";
    bench.figure(work, &parts.join(", "));
}

/// Returns how many records a second the `writers` make together, and the 99th percentile of one call's time.
fn rate_of_writers(bench: &Bench, writers: usize) -> (f64, f64) {
    const RECORDS: usize = 1600;
    let write = |writer: usize| {
        let line = format!("--store ../writers-{writers} {RECORD} {writer}");
        let time_one_call = |_| {
            let started = Instant::now();
            let output = bench.program("loopdb").args(line.split(' ')).output();
            assert!(output.unwrap().status.success());
            started.elapsed().as_secs_f64()
        };
        (0..RECORDS / writers)
            .map(time_one_call)
            .collect::<Vec<_>>()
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
    let (alone, _) = rate_of_writers(bench, 1);
    let (together, wait) = rate_of_writers(bench, 32);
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
    bench.figure("disk per tick of three gates, once pruned", &per_tick);
}

/// A gate prints what pytest would print of millions of tests: a line for each, and some output of its own.
pub fn huge_log(bench: &mut Bench) {
    let (bytes, rule) = (sized(1_000_000_000), "=".repeat(29));
    bench.shell(&format!(
        r#"awk 'BEGIN {{
            print "{rule} test session starts {rule}"
            for (bytes = 0; bytes < {bytes}; bytes += length(lines) + 1) {{
                lines = "tests/test_parser.py::test_reads_form_" ++tests " PASSED                    [ 50%]"
                for (n = 0; n < 3; n++) lines = lines "\nINFO parser: read " (tests + n) " bytes of form in 3 ms, with no warning"
                print lines
            }}
            print "= " tests " passed in 9.00s ="
        }}' > ../huge.log"#
    ));
    let cost = bench.cost_of("loopdb --store ../log record 1 --gate 'test=cat ../huge.log'");
    let read = bench.shell("loopdb --store ../log show 1 --json | jq .gates[0].tests.passed");
    assert_eq!(read, bench.shell("grep -c PASSED ../huge.log"));
    let work = "`record` of a gate's log of 1 GB, with test results read from it";
    bench.figure(work, &seconds(cost.elapsed));
    bench.figure("peak memory of that `record`", &cost.peak());
    bench.shell("rm -r ../huge.log ../log");
}
