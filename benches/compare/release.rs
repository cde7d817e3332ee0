//! This build against loopdb 1.0.0, each on stores that it made itself.

use crate::bench::{Bench, Timed};
use crate::data::{self, Shape};
use crate::sections::{self, RECORD};

const NATIVE: Shape = Shape { ticks: 100_000, with_evidence: 10_000, long_run: 20_000 };

/// In a command, `loopdb` stands for each binary in turn, and `OWN` for a name of its own.
struct Pair<'a> {
    bench: &'a mut Bench,
    binaries: [String; 2],
}

impl Pair<'_> {
    fn each(&self, line: &str) -> [String; 2] {
        let names = [(&self.binaries[0], "now"), (&self.binaries[1], "then")];
        names.map(|(binary, own)| line.replace("loopdb ", &format!("{binary} ")).replace("OWN", own))
    }

    fn time(&mut self, work: &str, (rounds, runs): (usize, usize), command: &str, prepare: &str) {
        let (commands, prepares) = (self.each(command), self.each(prepare));
        let timed = [0, 1].map(|side| Timed { command: &commands[side], prepare: &prepares[side] });
        let [now, then] = self.bench.medians(rounds, runs, timed);
        self.bench.ratio(&format!("{work}, against 1.0.0"), now, then);
    }

    /// `script` prints a number.
    fn size(&mut self, work: &str, unit: &str, script: &str) {
        let [now, then] = self.each(script).map(|script| self.bench.shell(&script).parse::<f64>().unwrap());
        let [ours, theirs] = [now, then].map(|size| format!("{size:.0} {unit}"));
        self.bench.row(&format!("{work}, against 1.0.0"), &ours, &theirs, &format!("{:.2}× its size", now / then));
    }
}

pub fn against_1_0(bench: &mut Bench) {
    let Ok(released) = std::env::var("LOOPDB_1_0") else {
        return eprintln!("skipped: set LOOPDB_1_0 to a release build of 1.0.0");
    };
    // Files that were written alike start alike.
    bench.shell(&format!("cp '{}' ../now; cp '{released}' ../then", env!("CARGO_BIN_EXE_loopdb")));
    sections::copy_inputs(bench);
    data::keel_ledger(bench);
    data::archive_for_1_0(bench, "native.jsonl", NATIVE);
    let binaries = ["now", "then"].map(|name| bench.folder.join(name).display().to_string());
    let mut pair = Pair { bench, binaries };
    recording(&mut pair);
    for (data, file, issue) in [("the keel ledger", "ledger", 42), ("120,000 ticks", "native", 44)] {
        reading(&mut pair, data, file, issue);
    }
    let on_native = "loopdb --store ../native-OWN";
    pair.time("`record` among 120,000 ticks", (10, 30), &format!("{on_native} {RECORD} new"), "");
    for colour in ["red", "green"] {
        let record = format!("{on_native} record --gates ../{colour}.json long");
        pair.time(&format!("a {colour} `record` on a run of 20,000 ticks"), (10, 30), &record, "");
    }
    let size =
        format!("{on_native} prune --older-than 1h >/dev/null; {on_native} info --json | jq '.size_bytes / 1024'");
    pair.size("the store of 120,000 ticks, once pruned", "KiB", &size);
}

fn recording(pair: &mut Pair) {
    let record = "loopdb --store ../record-OWN record 42";
    let prepare = format!(
        "{record} --gates ../green.json --new-run --max-iterations 1 >/dev/null
         {record} --gates ../red.json --max-iterations 3 --new-run >/dev/null
         date +%N >> src/1/1.rs; git commit -q -a -m Work"
    );
    for (work, flags) in [
        ("`record` in a git repository", "--gates ../red.json"),
        ("`record --brief`", "--gates ../red.json --brief ../task.md"),
        ("a green `record`", "--gates ../green.json"),
    ] {
        pair.time(work, (40, 3), &format!("{record} --iteration 2 --max-iterations 3 --json {flags}"), &prepare);
    }
    pair.time("`record --no-git`", (10, 40), &format!("loopdb --store ../record-OWN {RECORD} 7"), "");
    let [now, then] = [0, 1]
        .map(|side| sections::rate_of_writers(pair.bench, &pair.binaries[side], &format!("writers-of-{side}"), 32).0);
    let [ours, theirs] = [now, then].map(|rate| format!("{rate:.0} records/s"));
    pair.bench.row("32 writers at once, against 1.0.0", &ours, &theirs, &format!("{:.2}× its time", then / now));
}

fn reading(pair: &mut Pair, data: &str, file: &str, issue: i64) {
    let (store, loopdb) = (format!("../{file}-OWN"), format!("loopdb --store ../{file}-OWN"));
    let import = format!("{loopdb} import ../{file}.jsonl");
    pair.time(&format!("`import` of {data}"), (3, 1), &import, &format!("rm -rf {store}; sync"));
    pair.time("`verify` of it", (3, 1), &format!("{loopdb} verify"), "");
    pair.time("`stats` on it", (5, 3), &format!("{loopdb} stats"), "");
    for command in [format!("history {issue}"), format!("closure {issue}"), "list".to_owned()] {
        pair.time(&format!("`{command}` on it"), (10, 30), &format!("{loopdb} {command}"), "");
    }
    let peak = |command: &str| format!("env time -f %M -o ../peak {command} >/dev/null; cat ../peak");
    pair.size("peak memory of that `import`", "KiB", &format!("rm -rf {store}; {}", peak(&import)));
    for name in ["dump", "export", "verify"] {
        pair.size(&format!("peak memory of `{name}` on it"), "KiB", &peak(&format!("{loopdb} {name}")));
    }
}
