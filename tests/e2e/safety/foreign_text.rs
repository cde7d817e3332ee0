//! Tests that stored text can neither control a terminal nor become markup in Markdown.

use serde_json::json;

use crate::support::{Ran, Sandbox};

const MARKUP: &str = "<img src=x> ![i](u) @everyone | cell";
const CONTROLS: &str = "\x1b]0;title\x07\x1b[2J\u{9b}1m\x08\rover\u{202e}\n# heading";

#[test]
fn no_stored_text_reaches_a_terminal_or_markdown_raw() {
    let sandbox = Sandbox::repository();
    let hostile = format!("{MARKUP}{CONTROLS}");
    sandbox.commit(&hostile, "x");
    sandbox.write(&format!("../out/tick1-{hostile}"), "x");
    let report = json!([{"gate": MARKUP, "ok": false, "kind": hostile, "findings": [hostile], "error": hostile}]);
    sandbox.write("../report.json", report.to_string());
    let mut record = sandbox.command(&format!(
        "record 1 --gates ../report.json --outputs ../out --tick 1 --run-id '{MARKUP}'"
    ));
    let mut printed = Ran::of(record.args(["--title", &hostile, "--implementer", MARKUP]))
        .exits(0)
        .stdout;
    for line in [
        "history 1",
        "show 1",
        "show 1 --json",
        "export 1",
        "dump",
        "closure 1",
    ] {
        printed += &sandbox.ok(line);
    }
    std::fs::remove_dir_all(sandbox.path("../out")).unwrap();
    printed += &sandbox.loopdb("verify").exits(1).stdout;
    assert!(printed.contains("heading"));
    assert_eq!(
        printed.chars().find(|&c| c.is_control() && c != '\n'),
        None,
        "{printed}"
    );
    assert!(!sandbox.ok("show 1").contains('\u{202e}'));

    let closure = sandbox.ok("closure 1");
    assert!(closure.contains("everyone"));
    let live_markup =
        regex::Regex::new(r"(?m)[^\\](<img|!\[i\]\(|\| cell)|@everyone|^# heading").unwrap();
    let outside_code = regex::Regex::new("`[^`\n]*`")
        .unwrap()
        .replace_all(&closure, "");
    assert_eq!(live_markup.find(&outside_code), None, "{closure}");
}
