//! The folder in which the benchmark works, the means to time commands there, and the table of results.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Bench {
    pub folder: PathBuf,
    /// The rows of the table so far.
    pub rows: Vec<String>,
}

/// A command line, and the shell line to run untimed before each call of it.
pub struct Timed<'a> {
    pub command: &'a str,
    pub prepare: &'a str,
}

impl<'a> From<&'a str> for Timed<'a> {
    fn from(command: &'a str) -> Self {
        Self {
            command,
            prepare: "",
        }
    }
}

/// `size`, divided by `LOOPDB_BENCH_SHRINK` for a quick try of a section.
pub fn sized(size: i64) -> i64 {
    let shrink: i64 =
        std::env::var("LOOPDB_BENCH_SHRINK").map_or(1, |shrink| shrink.parse().unwrap());
    (size / shrink).max(1)
}

pub fn seconds(time: f64) -> String {
    if time < 1.0 {
        format!("{:.1} ms", time * 1000.0)
    } else {
        format!("{time:.2} s")
    }
}

/// What one call took, together with the processes that it started.
pub struct Cost {
    /// In seconds.
    pub elapsed: f64,
    /// User and system time, in seconds.
    pub processor: f64,
    /// The peak memory of the largest of those processes.
    peak_kib: f64,
}

impl Cost {
    /// The options that make GNU time write what [`Self::read`] reads. The name of a file has to follow.
    pub const TIME_OPTIONS: [&str; 3] = ["-f", "%e,%U,%S,%M", "-o"];

    pub fn read(file: &Path) -> Self {
        // If the command failed, a line that says so comes first.
        let text = std::fs::read_to_string(file).unwrap();
        let figures = text.lines().last().unwrap().split(',');
        let figures: Vec<f64> = figures.map(|figure| figure.parse().unwrap()).collect();
        Self {
            elapsed: figures[0],
            processor: figures[1] + figures[2],
            peak_kib: figures[3],
        }
    }

    pub fn peak(&self) -> String {
        format!("{:.0} MiB", self.peak_kib / 1024.0)
    }
}

impl Bench {
    /// Makes a new git repository of 200 files under `target/`, with two gate reports and a task beside it.
    pub fn new() -> Self {
        let bench = Self {
            folder: Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench"),
            rows: Vec::new(),
        };
        if bench.folder.exists() {
            std::fs::remove_dir_all(&bench.folder).unwrap();
        }
        std::fs::create_dir_all(bench.folder.join("repository")).unwrap();
        for program in ["git", "hyperfine", "jq", "sqlite3", "python3", "time"] {
            let found = bench.program(program).arg("--version").output().is_ok();
            assert!(
                found,
                "the benchmark needs {program}; on Debian: apt-get install hyperfine jq sqlite3 python3-venv time"
            );
        }
        bench.shell(
            "git init -q -b main && git remote add origin https://example.com/acme/widgets.git
             git config maintenance.auto false # or each commit leaves a process that runs beside the timed one
             for n in $(seq 200); do mkdir -p src/$((n % 10)); seq $n $((n + 150)) > src/$((n % 10))/$n.rs; done
             git add -A && git commit -q -m Start
             for colour in red green; do cp \"$FIXTURES/keel/run-gates-$colour.json\" ../$colour.json; done
             echo 'Fix it.' > ../task.md",
        );
        bench
    }

    /// A command that runs `program` in the repository, with loopdb and keel on its path.
    pub fn program(&self, program: &str) -> Command {
        let ours = Path::new(env!("CARGO_BIN_EXE_loopdb")).parent().unwrap();
        let path = format!(
            "{}:{}:{}",
            ours.display(),
            std::env::var("PATH").unwrap(),
            self.folder.join("../keel/bin").display()
        );
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.join("repository"))
            .env("PATH", path)
            .env_remove("LOOPDB_STORE")
            .env_remove("LOOPDB_NOW");
        // cargo's library path would slow the start of every process.
        command.env_remove("LD_LIBRARY_PATH").env(
            "FIXTURES",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"),
        );
        command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Bench")
                .env(format!("GIT_{role}_EMAIL"), "bench@example.com");
        }
        command
    }

    /// Runs a shell script that must succeed, and returns what it printed.
    pub fn shell(&self, script: &str) -> String {
        let output = self
            .program("sh")
            .args(["-ec", script])
            .stderr(Stdio::inherit())
            .output()
            .unwrap();
        assert!(output.status.success(), "failed: {script}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Returns each command's median time, in seconds. The commands take turns for several `rounds` of so many `runs`
    /// each, so that a drift in the machine's speed hits all alike.
    pub fn medians<const N: usize>(
        &self,
        rounds: usize,
        runs: usize,
        commands: [Timed; N],
    ) -> [f64; N] {
        let mut times = [const { Vec::new() }; N];
        self.shell("sync");
        for _ in 0..rounds {
            let mut hyperfine = self.program("hyperfine");
            hyperfine.args([
                "--shell=none",
                "--style=none",
                "--export-json=../times.json",
            ]);
            hyperfine.args([format!("--runs={runs}"), format!("--warmup={}", runs / 10)]);
            if commands.iter().any(|timed| !timed.prepare.is_empty()) {
                hyperfine.args(commands.iter().map(|timed| {
                    format!(
                        "--prepare=sh -ec {}",
                        shlex::try_quote(timed.prepare).unwrap()
                    )
                }));
            }
            let output = hyperfine
                .args(commands.iter().map(|timed| timed.command))
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            let report: serde_json::Value =
                serde_json::from_slice(&std::fs::read(self.folder.join("times.json")).unwrap())
                    .unwrap();
            for (times, result) in times.iter_mut().zip(report["results"].as_array().unwrap()) {
                times.extend(
                    result["times"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .filter_map(serde_json::Value::as_f64),
                );
            }
        }
        times.map(|times| percentile(times, 50))
    }

    /// Calls `command` once, and measures it. What follows the command in the same line of shell is not measured.
    pub fn cost_of(&self, command: &str) -> Cost {
        let options = Cost::TIME_OPTIONS.join(" ");
        self.shell(&format!("env time {options} ../cost >/dev/null {command}"));
        Cost::read(&self.folder.join("cost"))
    }

    /// Adds a row that compares with nothing.
    pub fn figure(&mut self, work: &str, figure: &str) {
        self.row(work, figure, "", "");
    }

    pub fn row(&mut self, work: &str, ours: &str, theirs: &str, result: &str) {
        self.rows
            .push(format!("| {work} | {ours} | {theirs} | {result} |"));
        eprintln!("{}", self.rows[self.rows.len() - 1]);
    }

    pub fn faster(&mut self, work: &str, ours: f64, theirs: f64) {
        let times = theirs / ours;
        self.row(
            work,
            &seconds(ours),
            &seconds(theirs),
            &format!("{times:.*}× faster", usize::from(times < 10.0)),
        );
    }

    pub fn ratio(&mut self, work: &str, ours: f64, theirs: f64) {
        self.row(
            work,
            &seconds(ours),
            &seconds(theirs),
            &format!("{:.2}× its time", ours / theirs),
        );
    }
}

pub fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}
