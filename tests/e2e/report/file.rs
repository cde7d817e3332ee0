//! Tests where the report is written, how large it gets, and that no stored text becomes markup in it.

use serde_json::{Value, json};

use super::{in_order, read, text};
use crate::queries::{green, import, record, ship};
use crate::support::Sandbox;

const MAX_BYTES: usize = 1_000_000;

#[test]
fn with_no_store_the_report_is_empty_and_none_is_made() {
    let sandbox = Sandbox::repository();
    assert_eq!(sandbox.ok("report --out ../new/folder/report.html"), "");
    in_order(
        &text(&sandbox.read("../new/folder/report.html")),
        &["No runs", "Nothing has been recorded yet"],
    );
    in_order(&read(&sandbox, "'#42'"), &["Issue 42", "No runs."]);
    assert!(!sandbox.store().exists());
}

#[test]
fn a_failure_leaves_the_old_file_and_the_store_alone() {
    let sandbox = Sandbox::new();
    record(&sandbox, "1", green());
    sandbox.write("old.html", "old");
    sandbox
        .loopdb("report 2 --out old.html")
        .exits(2)
        .says("no issue 2");
    std::os::unix::fs::symlink(".loopdb/ledger.db", sandbox.path("link.html")).unwrap();
    for out in [
        ".",
        "old.html/inside",
        ".loopdb/ledger.db",
        ".loopdb/ledger.db-wal",
        ".loopdb/outputs/1/a.html",
        "link.html",
    ] {
        sandbox
            .loopdb(&format!("report --out {out}"))
            .exits(2)
            .says("cannot write");
    }
    assert_eq!(sandbox.read("old.html"), "old");
    sandbox.ok("report --out .loopdb/report.html");
    sandbox.ok("verify");
}

#[test]
fn nobodys_text_becomes_markup() {
    let sandbox = Sandbox::repository();
    let hostile = "\"><x-tag>&amp;\u{202e}";
    sandbox.commit(hostile, "a commit subject\n");
    let gate = json!({"gate": hostile, "ok": false, "findings": [hostile]});
    let flags =
        format!("'{hostile}' --run-id '{hostile}' --title '{hostile}' --implementer '{hostile}'");
    record(
        &sandbox,
        &format!("{flags} --loop"),
        json!({"gate_outcomes": [gate], "gates": [{"id": hostile, "run": hostile}]}),
    );
    record(&sandbox, &flags, green());
    record(
        &sandbox,
        &format!("{flags} --step '{hostile}'"),
        json!([gate]),
    );
    for about in [format!("'{hostile}'"), format!("--implementer '{hostile}'")] {
        let page = sandbox.ok(&format!("report {about} --out -"));
        assert!(
            page.matches("&#34;&#62;&#60;x-tag&#62;&#38;amp;\u{fffd}")
                .count()
                >= 8,
            "{page}"
        );
        for forbidden in ["<x-tag", "\u{202e}", "<script", "src=", "url(", "@import"] {
            assert!(!page.contains(forbidden), "{forbidden} in {page}");
        }
    }
}

#[test]
fn thousands_of_runs_make_a_small_page_that_says_what_it_leaves_out() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        (0..2000).map(|n| {
            ship(
                Some(n % 40),
                &format!("ship-{n}"),
                if n % 2 == 0 { "rrr" } else { "rg" },
            )
        }),
    );
    let page = sandbox.ok("report --out -");
    assert!(page.len() < MAX_BYTES / 10);
    let parts = [
        "1000 runs need attention",
        "21 more",
        "Older runs left out: 975",
        "1000 of 2000 runs",
        "no times: 2000",
    ];
    in_order(&text(&page), &parts);
    in_order(
        &read(&sandbox, "0"),
        &[
            "Run ship-1960",
            "keeps no gates",
            "Run ship-1920",
            "Earlier runs left out: 25",
        ],
    );
}

/// The text is made of quotation marks, since each takes five bytes once it is escaped.
#[test]
fn the_worst_text_in_every_place_still_fits() {
    let sandbox = Sandbox::new();
    let quotes = |length| "\"".repeat(length);
    let gates = |count, bytes| -> Value {
        (0..count)
            .map(|n| json!({"gate": format!("{n}{}", quotes(150)), "findings": [quotes(bytes)]}))
            .collect()
    };
    for tick in 0..12 {
        record(
            &sandbox,
            &format!("'{}' --title '{}'", quotes(200), quotes(300)),
            gates(90 - tick, 1500),
        );
    }
    for issue in 0..18 {
        record(
            &sandbox,
            &format!("{issue} --max-iterations 1"),
            gates(3, 5000),
        );
    }
    for (about, notice) in [
        (format!("'{}'", quotes(200)), "Gates left out"),
        (String::new(), "Failed gates left out: 76"),
    ] {
        let page = sandbox.ok(&format!("report {about} --out -"));
        assert!(
            (MAX_BYTES / 10..MAX_BYTES).contains(&page.len()),
            "{} bytes",
            page.len()
        );
        assert!(
            page.contains(notice) && page.contains("Cut to fit"),
            "{notice}"
        );
    }
}

#[test]
fn the_page_names_the_stores_repository_wherever_it_is_made() {
    let (theirs, ours) = (Sandbox::repository(), Sandbox::repository());
    theirs.git("remote add origin https://example.com/their/work.git");
    ours.git("remote add origin https://example.com/our/work.git");
    record(&theirs, "1", green());
    for issue in ["", "1"] {
        in_order(
            &read(
                &ours,
                &format!("{issue} --store '{}'", theirs.store().display()),
            ),
            &["example.com/their/work"],
        );
    }
}
