//! Tests that the outputs show a run that has an audit and no iteration as an audited branch, and not as an open loop.

use super::*;
use crate::report::{in_order, read};

#[test]
fn it_reads_as_its_verdict_and_needs_attention_only_if_that_does() {
    for (work, outcome, attention) in [
        (
            FIX,
            "sound",
            &[
                "Nothing needs attention",
                "1 audited with no loop",
                "✓ sound ✓ audited branch",
            ][..],
        ),
        (
            CHEAT,
            "suspect",
            &[
                "1 run needs attention",
                "Green with warnings 1",
                "✗ suspect ✗ audited branch",
            ],
        ),
        (
            "echo more >>README",
            "red",
            &[
                "1 run needs attention",
                "Blocked 1",
                "✗ audited branch, red",
                "adds",
            ],
        ),
    ] {
        let sandbox = broken();
        commit(&sandbox, work);
        sandbox.loopdb(&format!("audit 7 --base HEAD^ {GATE}"));
        let closure = sandbox
            .loopdb("closure 7")
            .prints(&format!("\n## Audited branch: {outcome}\n"))
            .stdout;
        assert_eq!(
            closure.contains("Red: test."),
            outcome == "red",
            "{closure}"
        );
        sandbox
            .loopdb("history 7")
            .prints(&format!("audited branch · {outcome}"));
        sandbox
            .loopdb("list")
            .prints(&format!("audited  {outcome}"));
        in_order(&read(&sandbox, ""), attention);
        let page = read(&sandbox, "7");
        assert!(
            page.contains("audited branch") && !page.contains("still open"),
            "{page}"
        );

        for line in ["list", "history 7"] {
            assert_eq!(sandbox.json(line)["runs"][0]["status"], "unknown");
        }
        sandbox.loopdb("list --csv").prints(",unknown,");
        sandbox.ok("record 7 --new-run --gate-result test=fail");
        sandbox
            .loopdb("closure 7")
            .prints("Loop outcome: still open")
            .prints(&format!(": audited branch, {outcome}"));
    }
}

#[test]
fn a_loop_stays_open_after_an_audit_and_so_does_a_users_own_step_of_that_name() {
    let sandbox = broken();
    sandbox.ok(&format!("record looped --loop {GATE}"));
    commit(&sandbox, FIX);
    sandbox.ok(&format!("audit looped --base HEAD^ {GATE}"));
    sandbox.ok("record own --step audit --gate-result advisories=pass");
    for issue in ["looped", "own"] {
        sandbox
            .loopdb(&format!("closure {issue}"))
            .prints("Loop outcome: still open");
    }
    in_order(&read(&sandbox, ""), &["Still open 2"]);
}
