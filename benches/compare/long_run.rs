//! One `run --auto-commit` of the longest budget: its last iterations against those around its twentieth.

use std::time::SystemTime;

use crate::bench::{Bench, percentile, sized};

const ITERATIONS: i64 = 1000;
/// One iteration alone is at the mercy of the scheduler, so each figure is the median of this many.
const WINDOW: usize = 10;
const AROUND_THE_TWENTIETH: std::ops::Range<usize> = 14..14 + WINDOW;

/// The agent edits a file, and notes the time, loopdb's peak memory so far and the size of its brief.
const AGENT: &str = r#"echo "$(date +%s.%N) $(awk '/VmHWM/ { print $2 }' /proc/$DRIVER/status) $(wc -c)" >>../long-run.log
echo $LOOPDB_ITERATION >src/long-run-$((LOOPDB_ITERATION % 7))
echo $LOOPDB_ITERATION >src/long-run-turn
echo '{"type": "result", "total_cost_usd": 0.01}'
"#;
/// The gate has 50 tests, of which another one fails each time.
const GATE: &str = r#"echo 'TAP version 13'; echo 1..50
seq 50 | awk -v turn="$(cat src/long-run-turn)" '{ print ($1 == turn % 50 + 1 ? "not ok" : "ok"), $1, "- test", $1 }'
exit 1
"#;

struct AgentCall {
    seconds: f64,
    peak_kib: f64,
    brief_bytes: f64,
}

pub fn long_run(bench: &mut Bench) {
    let iterations = sized(ITERATIONS).max(40);
    for (name, script) in [
        ("long-run-agent.sh", AGENT),
        ("long-run-gate.sh", GATE),
        ("long-run.md", "Mend it.\n"),
    ] {
        std::fs::write(bench.folder.join(name), script).unwrap();
    }
    // This works in a clone, so that the other sections do not meet its commits.
    bench.shell(&format!(
        "git clone -q . ../long-run; cd ../long-run
         sh -c 'export DRIVER=$$; exec loopdb run 42 --budget {iterations} --auto-commit --brief ../long-run.md \
             --agent \"sh ../long-run-agent.sh\" --gate test=\"sh ../long-run-gate.sh\"' || [ $? = 1 ]"
    ));
    let ended = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let read = |line: &str| {
        let numbers: Vec<f64> = line
            .split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect();
        AgentCall {
            seconds: numbers[0],
            peak_kib: numbers[1],
            brief_bytes: numbers[2],
        }
    };
    let calls: Vec<AgentCall> = bench
        .shell("cat ../long-run.log")
        .lines()
        .map(read)
        .collect();
    assert_eq!(calls.len() as i64, iterations);

    let ends = calls.iter().skip(1).map(|call| call.seconds).chain([ended]);
    let times: Vec<f64> = calls
        .iter()
        .zip(ends)
        .map(|(call, end)| end - call.seconds)
        .collect();
    let [late, early] = [&times[times.len() - WINDOW..], &times[AROUND_THE_TWENTIETH]]
        .map(|it| percentile(it.to_vec(), 50));
    bench.ratio(
        &format!("iteration {iterations} of a `run --auto-commit`, against iteration 20"),
        late,
        early,
    );

    let (last, twentieth) = (&calls[calls.len() - 1], &calls[19]);
    let [late, early] = [last, twentieth].map(|call| format!("{:.1} MiB", call.peak_kib / 1024.0));
    let times = format!("{:.2}× its memory", last.peak_kib / twentieth.peak_kib);
    bench.row(
        "peak memory of loopdb up to those iterations",
        &late,
        &early,
        &times,
    );
    let longest = calls
        .iter()
        .map(|call| call.brief_bytes)
        .fold(0.0, f64::max);
    let [late, early] = [last, twentieth].map(|call| format!("{} B", call.brief_bytes));
    bench.row(
        "their briefs",
        &late,
        &early,
        &format!("the run's longest has {longest} B"),
    );
}
