//! Plays random records, steps, prunes and changes of the config, and compares what the store keeps with a simple model
//! of the retention rules.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::json;

use super::observe::{names, tick_files};
use crate::support::{Sandbox, seeded};

/// Issue 1 runs under a budget, and issue 2 has a runner's folder.
const ISSUES: [u32; 2] = [1, 2];
const BUDGET: usize = 3;
const STRAYS: [&str; 4] = [
    "README.txt",
    "tick-foo",
    "tick1",
    "tick99999999999999999999-a",
];

#[derive(Clone, Copy, Debug, Default)]
struct Config {
    retention: i64,
    max_bytes: i64,
    max_age_days: i64,
}

#[derive(Clone, Debug)]
enum Action {
    Record {
        issue: u32,
        is_step: bool,
        is_green: bool,
        new_run: bool,
        bytes: i64,
        gap: i64,
    },
    Prune {
        issue: Option<u32>,
        retention: Option<i64>,
        older_than_days: Option<i64>,
        forget: bool,
        dry_run: bool,
    },
    Configure(Config),
}

#[derive(Clone, Debug)]
struct Tick {
    issue: u32,
    run: usize,
    number: i64,
    hour: i64,
    bytes: i64,
    is_step: bool,
    ends_run: bool,
    is_kept: bool,
    is_held: bool,
}

#[derive(Clone, Default)]
struct Model {
    config: Config,
    /// The oldest tick comes first.
    ticks: Vec<Tick>,
    last_numbers: [i64; 3],
    runs_begun: usize,
    hour: i64,
}

fn action() -> impl Strategy<Value = Action> {
    let (issue, often) = (|| 1..=2u32, prop::bool::weighted);
    let record = (
        issue(),
        often(0.3),
        often(0.2),
        often(0.1),
        1..100i64,
        prop_oneof![4 => Just(1i64), 1 => 2..4i64],
    )
        .prop_map(
            |(issue, is_step, is_green, new_run, bytes, gap)| Action::Record {
                issue,
                is_step,
                is_green,
                new_run,
                bytes,
                gap,
            },
        );
    let prune = (
        prop::option::of(issue()),
        prop::option::of(0..4i64),
        prop::option::of(0..4i64),
        often(0.3),
        often(0.3),
    )
        .prop_map(|(issue, retention, older_than_days, forget, dry_run)| {
            let forget = forget && (issue.is_some() || older_than_days.is_some());
            Action::Prune {
                issue,
                retention,
                older_than_days,
                forget,
                dry_run,
            }
        });
    let configure = (
        0..6i64,
        prop_oneof![Just(0), 1..900i64],
        prop_oneof![Just(0), 1..4i64],
    )
        .prop_map(|(retention, max_bytes, max_age_days)| {
            Action::Configure(Config {
                retention,
                max_bytes,
                max_age_days,
            })
        });
    prop_oneof![7 => record, 2 => prune, 1 => configure]
}

impl Model {
    fn prune_where(&mut self, must_go: impl Fn(&Tick) -> bool) {
        self.ticks
            .iter_mut()
            .filter(|tick| !tick.is_held && must_go(tick))
            .for_each(|tick| tick.is_kept = false);
    }

    fn keep_window(&mut self, issue: u32, window: i64) {
        let newest = self
            .ticks
            .iter()
            .rfind(|tick| tick.issue == issue)
            .map_or(0, |tick| tick.number);
        self.prune_where(|tick| {
            window > 0 && tick.issue == issue && tick.number <= newest - window
        });
    }

    fn keep_bounds(&mut self, only: Option<u32>) {
        let (
            Config {
                max_bytes,
                max_age_days,
                ..
            },
            now,
        ) = (self.config, self.hour);
        self.prune_where(|tick| {
            max_age_days > 0 && now - tick.hour > 24 * max_age_days && tick.is_of(only)
        });
        for hour in (0..now).filter(|_| max_bytes > 0 && only.is_none()) {
            if self.kept_bytes() > max_bytes {
                self.prune_where(|tick| tick.hour == hour);
            }
        }
    }

    fn kept_bytes(&self) -> i64 {
        self.ticks
            .iter()
            .filter(|tick| tick.is_kept)
            .map(|tick| tick.bytes)
            .sum()
    }

    fn kept(&self, issue: u32) -> Vec<i64> {
        self.ticks
            .iter()
            .filter(|tick| tick.is_kept && tick.issue == issue)
            .map(|tick| tick.number)
            .collect()
    }

    /// Returns how many ticks still have their evidence, and how many runs there are.
    fn counts(&self) -> (usize, usize) {
        let runs: BTreeSet<usize> = self.ticks.iter().map(|tick| tick.run).collect();
        (
            self.ticks.iter().filter(|tick| tick.is_kept).count(),
            runs.len(),
        )
    }

    fn run(&self, sandbox: &Sandbox, line: &str) -> crate::support::Ran {
        let now = chrono::DateTime::from_timestamp(1_800_000_000 + 3600 * self.hour, 0).unwrap();
        sandbox.loopdb_at(&now.to_rfc3339(), &format!("{line} --json"))
    }

    /// Does `action` to the model and to the store, and compares the answers.
    fn apply(&mut self, action: &Action, sandbox: &Sandbox) {
        self.hour += 6;
        match *action {
            Action::Configure(
                config @ Config {
                    retention,
                    max_bytes,
                    max_age_days,
                },
            ) => {
                self.config = config;
                sandbox.configure(&format!(
                    r#""retention": {retention}, "max_bytes": {max_bytes}, "max_age_days": {max_age_days}"#
                ));
            }
            Action::Record {
                issue,
                is_step,
                is_green,
                new_run,
                bytes,
                gap,
            } => {
                let open = self
                    .ticks
                    .iter()
                    .rfind(|tick| tick.issue == issue)
                    .map(|tick| tick.run)
                    .filter(|&run| {
                        !new_run
                            && (is_step
                                || !self
                                    .ticks
                                    .iter()
                                    .any(|tick| tick.run == run && tick.ends_run))
                    });
                self.runs_begun += 1;
                let run = open.unwrap_or(self.runs_begun);
                let earlier = self
                    .ticks
                    .iter_mut()
                    .filter(|tick| tick.run == run && !tick.is_step && !is_step);
                let iteration = 1 + earlier.map(|tick| tick.is_held = false).count();
                let is_bounded = issue == 1 && !is_step;
                let ends_run = is_bounded && (is_green || iteration == BUDGET);
                self.last_numbers[issue as usize] += if issue == 1 { 1 } else { gap };
                let number = self.last_numbers[issue as usize];

                let content = "x".repeat(bytes as usize);
                sandbox.write(
                    "report.json",
                    json!([{"gate": "g", "ok": is_green, "findings": [content]}]).to_string(),
                );
                let (file, source) = match issue {
                    1 => (
                        "note".to_owned(),
                        format!("--max-iterations {BUDGET} --attach note"),
                    ),
                    _ => (
                        format!("out/tick{number}-note"),
                        format!("--outputs out --tick {number}"),
                    ),
                };
                sandbox.write(&file, content);
                let step = if is_step { "--step check" } else { "" };
                let fresh = if open.is_none() { "--new-run" } else { "" };
                let ran = self.run(
                    sandbox,
                    &format!("record {issue} --gates report.json {source} {step} {fresh}"),
                );
                assert_eq!(
                    ran.exits(i32::from(ends_run && !is_green)).json()["tick"],
                    number
                );

                let (hour, is_held) = (self.hour, is_bounded && !ends_run);
                self.ticks.push(Tick {
                    issue,
                    run,
                    number,
                    hour,
                    bytes: 2 * bytes,
                    is_step,
                    ends_run,
                    is_kept: true,
                    is_held,
                });
                self.keep_window(issue, self.config.retention);
                self.keep_bounds(None);
            }
            Action::Prune {
                issue,
                retention,
                older_than_days,
                forget,
                dry_run,
            } => {
                let before = self.clone();
                let is_old = |tick: &Tick| {
                    older_than_days.is_none_or(|days| before.hour - tick.hour >= 24 * days)
                };
                if forget {
                    let is_old_run = |run| {
                        before
                            .ticks
                            .iter()
                            .filter(|tick| tick.run == run)
                            .all(is_old)
                    };
                    self.ticks
                        .retain(|tick| !(tick.is_of(issue) && is_old_run(tick.run)));
                } else if older_than_days.is_some() {
                    self.prune_where(|tick| tick.is_of(issue) && is_old(tick));
                }
                for each in ISSUES
                    .into_iter()
                    .filter(|&each| issue.is_none_or(|only| only == each))
                {
                    self.keep_window(each, retention.unwrap_or(self.config.retention));
                }
                self.keep_bounds(issue);

                let flags = [
                    issue.map(|issue| issue.to_string()),
                    retention.map(|window| format!("--retention {window}")),
                    older_than_days.map(|days| format!("--older-than {days}d")),
                    forget.then(|| "--forget".into()),
                    dry_run.then(|| "--dry-run".into()),
                ];
                let line = flags
                    .into_iter()
                    .flatten()
                    .fold("prune".to_owned(), |line, flag| format!("{line} {flag}"));
                let (ticks, runs) = (
                    before.counts().0 - self.counts().0,
                    before.counts().1 - self.counts().1,
                );
                let bytes = before.kept_bytes() - self.kept_bytes();
                assert_eq!(
                    self.run(sandbox, &line).exits(0).json(),
                    json!({"dry_run": dry_run, "ticks": ticks, "files": ticks, "runs": runs, "bytes": bytes})
                );
                if dry_run {
                    *self = before;
                }
            }
        }
    }
}

impl Tick {
    fn is_of(&self, issue: Option<u32>) -> bool {
        issue.is_none_or(|issue| issue == self.issue)
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_store_keeps_what_the_model_keeps(actions in prop::collection::vec(action(), 1..60)) {
        let (sandbox, mut model) = (Sandbox::new(), Model::default());
        let folders = [".loopdb/outputs/1", "out"];
        let strays = || folders.into_iter().flat_map(|folder| STRAYS.map(|name| format!("{folder}/{name}")));
        strays().for_each(|path| sandbox.write(&path, "mine"));
        model.apply(&Action::Configure(Config { retention: 4, ..Config::default() }), &sandbox);
        for issue in ISSUES {
            let first = Action::Record { issue, is_step: false, is_green: false, new_run: false, bytes: 9, gap: 1 };
            model.apply(&first, &sandbox);
        }
        for action in &actions {
            model.apply(action, &sandbox);
            for (issue, folder) in ISSUES.into_iter().zip(folders) {
                prop_assert_eq!(sandbox.kept(issue), model.kept(issue));
                let mut files = tick_files(model.kept(issue), "note");
                files.extend(STRAYS.map(String::from));
                prop_assert_eq!(names(sandbox.path(folder)), files);
            }
        }
        prop_assert_eq!(&sandbox.json("verify")["ticks"], model.ticks.len());
        strays().for_each(|path| assert_eq!(sandbox.read(&path), "mine"));
    }
}
