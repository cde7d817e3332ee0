//! Tests that the outputs show all turns of an issue as one piece of work.

use super::{STUB, prompted_turn, with_named_tests};
use crate::support::Sandbox;

/// Plays four turns on the branch `work`. The first and the last are sound, and the other two each leave a reason open.
fn after_four_turns() -> Sandbox {
    let sandbox = with_named_tests();
    let other_stub = "echo 'def other(): raise NotImplementedError' >other.py";
    for script in [
        "echo one >notes.md",
        STUB,
        other_stub,
        "echo two >>notes.md",
    ] {
        prompted_turn(&sandbox, script);
    }
    sandbox
}

#[test]
fn the_table_and_the_report_have_one_entry_for_all_turns() {
    let sandbox = after_four_turns();
    let table = sandbox.ok("list");
    let rows: Vec<&str> = table.lines().skip(1).collect();
    assert_eq!(rows.len(), 1, "{table}");
    let words: Vec<&str> = rows[0].split_whitespace().take(8).collect();
    assert_eq!(words.join(" "), "work 4 turns done review, 2 open 4");
    assert_eq!(sandbox.ok("list --verdict sound"), "No runs.\n");
    assert_eq!(sandbox.json("list")["runs"].as_array().unwrap().len(), 4);
    assert_eq!(sandbox.ok("list --csv").lines().count(), 5);

    let page = sandbox.ok("report --out -");
    assert_eq!(page.matches("<td>work</td>").count(), 1);
    for text in [
        "1 run needs attention",
        "4 in 4 turns",
        "review, 2 open",
        "in an earlier turn",
        "later.py",
        "other.py",
    ] {
        assert!(page.contains(text), "the report lacks {text:?}");
    }

    sandbox.ok("record other --gate-result test=fail");
    assert_eq!(sandbox.ok("list --limit 2").lines().count(), 3);
    sandbox
        .loopdb("list --limit 1")
        .says("older runs are left out");
}

#[test]
fn the_closure_begins_at_the_first_turn_and_has_a_row_for_each() {
    let sandbox = after_four_turns();
    let first_start = sandbox.git("rev-parse HEAD");
    let closure = sandbox.ok("closure work");
    for text in [
        &format!("**Start of the first turn:** {}", &first_start[..7]),
        "has left 2 reasons open. The last turn by itself is sound",
        "**Signals (last turn):**",
        "\n| 4 | ",
    ] {
        assert!(closure.contains(text), "{text:?} is not in {closure}");
    }
    assert_eq!(
        closure.matches("| done, review (`unfinished`").count(),
        2,
        "{closure}"
    );
    assert!(
        !closure.contains("**Start:**") && !closure.contains("Earlier runs"),
        "{closure}"
    );

    prompted_turn(&sandbox, "rm later.py other.py");
    sandbox
        .loopdb("closure work")
        .prints("5 turns have left no reason open. The last turn by itself");
}

#[test]
fn history_and_show_name_the_reasons_that_earlier_turns_left_open() {
    const LINE: &str = "still open from earlier work: reason ";
    let sandbox = after_four_turns();
    assert_eq!(sandbox.ok("history work").matches(LINE).count(), 2);
    sandbox.loopdb("show work").prints("sound:").prints(LINE);
    assert!(!sandbox.ok("show work --tick 2").contains(LINE));

    prompted_turn(&sandbox, "rm later.py other.py");
    assert!(!sandbox.ok("show work").contains(LINE));
}
