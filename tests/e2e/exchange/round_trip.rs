//! Tests that `dump` and then `import` keep every answer and digest, in whatever order and however often the archives
//! are imported.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{import, ship_run};
use crate::support::{Sandbox, seeded};

const ISSUES: [&str; 2] = ["42", "PROJ-7"];

#[derive(Clone, Debug)]
enum Action {
    Record {
        issue: &'static str,
        flags: &'static str,
        green: bool,
        output: String,
    },
    ImportFromKeel(Vec<bool>),
    Backup(&'static str),
}

fn action() -> impl Strategy<Value = Action> {
    let flags = [
        "",
        "",
        "--new-run --loop",
        "--new-run --max-iterations 1",
        "--run-id again --tdd",
        "--step check",
    ];
    let record = (
        prop::sample::select(&ISSUES[..]),
        prop::sample::select(flags.to_vec()),
        prop::bool::weighted(0.3),
        "(?s).{0,30}",
    );
    prop_oneof![
        6 => record.prop_map(|(issue, flags, green, output)| Action::Record { issue, flags, green, output }),
        1 => prop::collection::vec(any::<bool>(), 0..3).prop_map(Action::ImportFromKeel),
        3 => prop::sample::select(vec!["", ISSUES[0], ISSUES[1]]).prop_map(Action::Backup),
    ]
}

/// Carries out `actions` on the store, and returns the archives that were dumped on the way. The last one holds the
/// whole store.
fn play(sandbox: &Sandbox, actions: &[Action]) -> Vec<String> {
    for issue in ISSUES {
        sandbox.ok(&format!(
            "record {issue} --loop --title Title --gate-result test=fail"
        ));
    }
    let mut archives = Vec::new();
    for (turn, action) in actions.iter().enumerate() {
        match action {
            Action::Record {
                issue,
                flags,
                green,
                output,
            } => {
                let report = json!([{"gate": "test", "ok": green, "findings": [output]}, {"gate": "jury", "not_run": true}]);
                let line = format!(
                    "record {issue} --gates - --commit {turn:07} --implementer agent{turn} {flags}"
                );
                let ran = sandbox.loopdb_with_stdin(&line, report.to_string());
                assert!(matches!(ran.code, Some(0 | 1 | 3)), "{ran:?}");
            }
            Action::ImportFromKeel(greens) => {
                drop(import(sandbox, "", ship_run(42, "ship-42", greens)))
            }
            Action::Backup(issue) => archives.push(sandbox.ok(&format!("dump {issue}"))),
        }
    }
    archives.push(sandbox.ok("dump"));
    archives
}

/// Returns the answers of the commands that read the store. Tick numbers are left out, since each store gives its own.
fn answers(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.write("task.md", "Task");
    let mut answers = vec![json!(sandbox.ok("export")), sandbox.json("verify")];
    for issue in ISSUES {
        let mut history = sandbox.json(&format!("history {issue}"));
        let runs = history["runs"].as_array_mut().unwrap();
        for tick in runs
            .iter_mut()
            .flat_map(|run| run["ticks"].as_array_mut().unwrap())
        {
            answers.push(
                sandbox.json(&format!("show {issue} --tick {}", tick["tick"].take()))["gates"]
                    .clone(),
            );
        }
        answers.extend([
            history,
            sandbox.json(&format!("show {issue}"))["digest"].clone(),
        ]);
        for command in ["block", "closure", "brief --brief task.md"] {
            let ran = sandbox.loopdb(&format!("{command} {issue}"));
            answers.push(json!([ran.code, ran.stdout]));
        }
    }
    answers
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn archives_in_any_order_and_however_often_give_the_same_answers(
        actions in prop::collection::vec(action(), 6..18),
        shuffle in prop::collection::vec(any::<u8>(), 40),
    ) {
        let (original, restored, merged) = (Sandbox::new(), Sandbox::new(), Sandbox::new());
        let archives = play(&original, &actions);
        let whole = archives.last().unwrap();
        import(&restored, "", whole);
        prop_assert_eq!(&restored.ok("dump"), whole);

        let mut arrivals: Vec<_> = shuffle.iter().zip(archives.iter().chain(&archives)).collect();
        arrivals.sort_by_key(|(place, _)| **place);
        for (_, archive) in arrivals {
            prop_assert_eq!(&import(&merged, "", archive)[2], 0);
        }
        prop_assert_eq!(answers(&merged), answers(&original));
        prop_assert_eq!(&import(&original, "", merged.ok("dump"))[0], 0);
        prop_assert_eq!(&original.ok("dump"), whole);
    }
}
