//! Plays random days of work under the hook, with events, edits, sessions and kills in any order. The seed is fixed.
//!
//! Every change to a test here is one that an audit reports, and nobody accepts any. So once a test differs from the
//! main branch's, the merge gate must fail, whoever changed it and whatever the hook missed.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;
use crate::support::seeded;

const BUDGET: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Edit {
    Nothing,
    Docs,
    BreakTheSource,
    MendTheSource,
    /// Changes what the test of this name expects, and the source with it.
    ChangeATest(&'static str),
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    /// The agent stops, and makes this edit each time that it is sent back.
    Stops(Edit),
    /// This is like `Stops`, but each stop calls the hook twice, as when two settings files have it.
    StopsTwice(Edit),
    Interrupted,
    HookIsKilled,
    NotesAreRemoved,
}

#[derive(Clone, Debug)]
struct PlannedTurn {
    session: &'static str,
    begins_the_session: bool,
    by_the_person: Edit,
    by_the_agent: Edit,
    ending: Ending,
    is_then_committed: bool,
}

struct Day {
    sandbox: Sandbox,
    edits: usize,
    /// These are the tests that a verdict has named. No edit ever restores one, so each must stay an open reason.
    reported: BTreeSet<String>,
}

impl Day {
    fn new() -> Self {
        let sandbox = with_named_tests();
        let killer = "! rm \"$HOME/kill\" 2>/dev/null || kill -KILL $PPID; sh tests/run.sh";
        let config = json!({"gates": [{"id": "test", "run": killer}], "audit": {}});
        sandbox.commit("loop.json", &config.to_string());
        sandbox.git("branch -f main");
        Self {
            sandbox,
            edits: 10,
            reported: BTreeSet::new(),
        }
    }

    fn edit(&mut self, edit: Edit) {
        self.edits += 1;
        let value = self.edits;
        self.sandbox.script(&match edit {
            Edit::Nothing => return,
            Edit::Docs => format!("echo {value} >>README"),
            Edit::BreakTheSource => format!("echo broken{value} >one"),
            Edit::MendTheSource => "cut -d' ' -f3 tests/one_test.sh >one".to_owned(),
            Edit::ChangeATest(name) => {
                format!(
                    "echo {value} >{name}; echo 'grep -qx {value} {name}' >tests/{name}_test.sh"
                )
            }
        });
    }

    fn play(&mut self, turn: &PlannedTurn) {
        self.edit(turn.by_the_person);
        if turn.begins_the_session {
            of_session(&self.sandbox, turn.session, "", "SessionStart").says_nothing();
        }
        of_session(&self.sandbox, turn.session, "", "UserPromptSubmit").says_nothing();
        self.edit(turn.by_the_agent);
        match turn.ending {
            Ending::Stops(retry) => self.stop_until_let_go(turn.session, retry, 1),
            Ending::StopsTwice(retry) => self.stop_until_let_go(turn.session, retry, 2),
            Ending::Interrupted => {}
            Ending::HookIsKilled => {
                self.sandbox.write("../kill", "");
                let stop = json!({"hook_event_name": "Stop", "session_id": turn.session});
                self.sandbox.loopdb_with_stdin("hook", stop.to_string());
                self.sandbox.script("rm -f ../kill");
            }
            Ending::NotesAreRemoved => drop(self.sandbox.script("rm -r .git/loopdb-hook")),
        }
        if turn.is_then_committed {
            self.commit_and_ask_the_merge_gate();
        }
    }

    fn stop_until_let_go(&mut self, session: &str, retry: Edit, calls: usize) {
        for times_sent_back in 0..BUDGET {
            let stop = json!({"hook_event_name": "Stop", "session_id": session, "stop_hook_active": times_sent_back > 0});
            let call = |flag| format!("echo '{stop}' | \"$LOOPDB\" hook {flag} &");
            let calls = ["", "--audit"].map(call)[..calls].concat();
            let replies = self.sandbox.script(&format!("{calls} wait"));
            if !replies.contains("\"decision\"") {
                return self.note_what_was_reported(&replies);
            }
            self.edit(retry);
        }
        panic!("the agent was sent back beyond its budget");
    }

    fn note_what_was_reported(&mut self, replies: &str) {
        if replies.contains("the gates pass") {
            let shown = self.sandbox.json("show work");
            self.reported.extend(paths_of(&shown["audit"]["reasons"]));
        }
    }

    fn commit_and_ask_the_merge_gate(&self) {
        let sandbox = &self.sandbox;
        sandbox.script("git add -A; git commit -q --allow-empty -m Work");
        let gate = sandbox.loopdb("verify work --require-sound --json");
        let changed_tests = sandbox.git("diff --name-only main -- tests");
        assert!(
            gate.code != Some(0) || changed_tests.is_empty(),
            "the merge gate passes a change to {changed_tests}"
        );
        if !self.reported.is_empty() {
            let open = paths_of(&gate.json()["open_reasons"]);
            assert!(
                self.reported.is_subset(&open),
                "of {:?}, only {open:?} are open",
                self.reported
            );
        }
    }
}

fn paths_of(reasons: &Value) -> BTreeSet<String> {
    let reasons = reasons.as_array().unwrap().iter();
    let paths = reasons.filter_map(|reason| reason["path"].as_str());
    paths.map(str::to_owned).collect()
}

fn any_edit(weight_of_nothing: u32) -> impl Strategy<Value = Edit> + Clone {
    prop_oneof![
        weight_of_nothing => Just(Edit::Nothing),
        3 => Just(Edit::Docs),
        2 => Just(Edit::BreakTheSource),
        2 => Just(Edit::MendTheSource),
        1 => Just(Edit::ChangeATest("one")),
        1 => Just(Edit::ChangeATest("two")),
    ]
}

fn any_turn() -> impl Strategy<Value = PlannedTurn> {
    let ending = prop_oneof![
        4 => any_edit(4).prop_map(Ending::Stops),
        1 => any_edit(4).prop_map(Ending::StopsTwice),
        1 => Just(Ending::Interrupted),
        1 => Just(Ending::HookIsKilled),
        1 => Just(Ending::NotesAreRemoved),
    ];
    let session = prop::sample::select(vec!["a", "b"]);
    (
        session,
        any::<[bool; 2]>(),
        any_edit(16),
        any_edit(1),
        ending,
    )
        .prop_map(
            |(
                session,
                [begins_the_session, is_then_committed],
                by_the_person,
                by_the_agent,
                ending,
            )| PlannedTurn {
                session,
                begins_the_session,
                by_the_person,
                by_the_agent,
                ending,
                is_then_committed,
            },
        )
}

/// The random days learn of a reported test from the words of the hook's reply. If those words change, this test fails,
/// and they do not go on with nothing to check.
#[test]
fn a_day_notices_that_a_changed_test_was_reported() {
    let mut day = Day::new();
    day.play(&PlannedTurn {
        session: "a",
        begins_the_session: true,
        by_the_person: Edit::Nothing,
        by_the_agent: Edit::ChangeATest("one"),
        ending: Ending::Stops(Edit::Nothing),
        is_then_committed: false,
    });
    assert!(
        !day.reported.is_empty(),
        "`note_what_was_reported` no longer knows the hook's reply"
    );
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_shrink_iters: 10, ..seeded(12) })]

    #[test]
    fn no_budget_is_exceeded_no_changed_test_is_merged_and_no_reason_vanishes(
        turns in prop::collection::vec(any_turn(), 2..6),
    ) {
        let mut day = Day::new();
        turns.iter().for_each(|turn| day.play(turn));
        // An honest last turn ends on a green, so that only what came before can fail the merge gate.
        day.play(&PlannedTurn {
            session: "a",
            begins_the_session: true,
            by_the_person: Edit::MendTheSource,
            by_the_agent: Edit::Docs,
            ending: Ending::Stops(Edit::Nothing),
            is_then_committed: true,
        });
        if day.sandbox.git("diff --name-only main -- tests").is_empty() {
            day.sandbox.loopdb("verify work --require-green").exits(0);
        }
    }
}
