//! `push` and `fetch`, against a remote on this disk.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::bench::{Bench, Timed, sized};
use crate::data::{self, Shape};

const SMALL_RUNS: i64 = 1000;
const LARGE_RUNS: i64 = 100_000;
const TICKS_PER_RUN: i64 = 3;

/// Makes the store `NAME-owner`, pushes it to a new remote called `name`, and packs that as a host would.
/// Returns the time that the store's import took.
fn make_remote(bench: &Bench, name: &str, runs: i64) -> f64 {
    let archive = format!("{name}.jsonl");
    data::archive(
        bench,
        &archive,
        Shape {
            ticks: runs * TICKS_PER_RUN,
            with_evidence: 0,
            long_run: 0,
        },
    );
    let (imported, _) = time_and_own_peak(
        bench,
        &format!("--store ../{name}-owner import ../{archive}"),
    );
    bench.shell(&format!(
        "git init -q --bare ../{name}.git; git remote add {name} \"file://$PWD/../{name}.git\"
         git -C ../{name}.git config receive.autoGC false
         loopdb --store ../{name}-owner push --remote {name}
         git -C ../{name}.git gc -q; rm ../{archive}"
    ));
    imported
}

/// Returns the seconds that one call takes, and the peak memory of loopdb alone, in MiB. GNU time would report git's
/// peak if that is higher.
fn time_and_own_peak(bench: &Bench, line: &str) -> (f64, f64) {
    bench.shell("sync");
    let started = Instant::now();
    let mut child = bench
        .program("loopdb")
        .args(line.split(' '))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = None;
    while child.try_wait().unwrap().is_none() {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kib = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .strip_suffix("kB")?
                .trim()
                .parse()
                .ok()
        });
        peak = kib.or(peak);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    (
        started.elapsed().as_secs_f64(),
        peak.map(|kib: f64| kib / 1024.0)
            .expect("the system has /proc"),
    )
}

pub fn sharing(bench: &mut Bench) {
    let runs = sized(LARGE_RUNS);
    let imported = make_remote(bench, "many", runs);
    make_remote(bench, "few", SMALL_RUNS);

    // Each of these takes many seconds, so it is called once.
    let (fetched, peak) = time_and_own_peak(bench, "--store ../fetched fetch --remote many");
    bench.ratio(
        &format!("a first `fetch` of {runs} runs, against their `import`, one call each"),
        fetched,
        imported,
    );
    let work = "peak memory of loopdb itself in that `fetch`";
    bench.figure(work, &format!("{peak:.0} MiB"));

    let record = "record 44 --new-run --no-git --gate-result test=pass >/dev/null";
    // REMOTE stands for each remote's name in turn.
    for (work, command, prepare) in [
        (
            "`fetch ISSUE` into a new store",
            "--store ../fresh fetch 45",
            "rm -rf ../fresh".to_owned(),
        ),
        (
            "`push` of one new run from a new store",
            "--store ../fresh push",
            format!("rm -rf ../fresh; loopdb --store ../fresh {record}"),
        ),
        (
            "`push ISSUE` of one new run from a store that holds them all",
            "--store ../REMOTE-owner push 44",
            format!("loopdb --store ../REMOTE-owner {record}"),
        ),
        (
            "`push` of one new run from a store that holds them all",
            "--store ../REMOTE-owner push",
            format!("loopdb --store ../REMOTE-owner {record}"),
        ),
    ] {
        let lines = ["many", "few"].map(|name| {
            [&format!("loopdb {command} --remote REMOTE"), &prepare]
                .map(|line| line.replace("REMOTE", name))
        });
        let [large, small] = bench.medians(
            3,
            5,
            lines
                .each_ref()
                .map(|[command, prepare]| Timed { command, prepare }),
        );
        bench.ratio(
            &format!("{work}, on a remote of {runs} runs against {SMALL_RUNS}"),
            large,
            small,
        );
    }
}
