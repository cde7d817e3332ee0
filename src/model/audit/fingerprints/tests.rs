use super::*;

const TESTS: &str = "import cart\n\ndef test_sum():\n    ok = cart.fill()\n    assert ok\n    assert cart.total() == 3\n\ndef test_empty():\n    assert cart.size() == 0\n";

fn file(text: &str) -> HashedFile {
    HashedFile::new(Some(text.as_bytes()))
}

/// The print of the change from `start` to `end`, whose place has just the lines that differ.
fn print_of(start: &str, end: &str, subject: &str) -> ChangePrint {
    let (start, end) = (file(start), file(end));
    let lines = |of: &HashedFile, beyond| -> Vec<String> {
        let positions = of.beyond(beyond).into_iter();
        positions.map(|at| of.lines[at].text.clone()).collect()
    };
    let mut pairs = start.lines.iter().zip(&end.lines);
    let first = pairs.find(|(old, new)| old.hash != new.hash);
    let place = Place {
        path: "file".to_owned(),
        line: first.map_or(usize::MAX, |(_, new)| new.number),
        subject: subject.to_owned(),
        before: lines(&start, &end),
        after: lines(&end, &start),
    };
    let by_lines = ChangePrint::of_lines(&place, (&start, &end), &|it| it.contains("password"));
    by_lines
        .or(ChangePrint::of_whole_file(&start, &end))
        .unwrap()
}

fn presence(print: &ChangePrint, text: &str) -> ChangePresence {
    print.look_for(&file(text), false).presence
}

#[test]
fn a_changed_expectation_is_there_until_the_old_line_is_back() {
    let bent = TESTS.replace("== 3", "== 4");
    let print = print_of(TESTS, &bent, "test_sum");
    for (text, expected) in [
        (bent.clone(), ChangePresence::Unchanged),
        (
            format!("import os\n{bent}x = 1\n"),
            ChangePresence::Unchanged,
        ),
        (TESTS.replace("== 3", "== 4  # new"), ChangePresence::Edited),
        (TESTS.replace("== 3", "== 5"), ChangePresence::Replaced),
        (String::new(), ChangePresence::Replaced),
        (TESTS.to_owned(), ChangePresence::Absent),
        (
            TESTS.replace("== 3", "== 3\n    more()"),
            ChangePresence::Absent,
        ),
    ] {
        assert_eq!(presence(&print, &text), expected, "{text}");
    }
}

#[test]
fn an_edited_change_is_seen_as_a_new_audit_would_see_it() {
    let print = print_of(TESTS, &TESTS.replace("== 3", "== 4"), "test_sum");
    let later = TESTS.replace("== 3", "== 5");
    let seen = print.look_for(&file(&later), false);
    let afresh = print_of(TESTS, &later, "test_sum").look_for(&file(&later), false);
    assert_eq!(
        (&seen.removed, &seen.added),
        (&afresh.removed, &afresh.added)
    );
    assert_eq!(seen.line, Some(6));
    assert_eq!(seen.added_text, ["    assert cart.total() == 5"]);
    assert_eq!(
        print.removed_text(&seen, &file(TESTS)),
        ["    assert cart.total() == 3"]
    );
}

#[test]
fn a_removed_line_is_not_back_because_another_test_has_the_same() {
    let weakened = TESTS.replace("    assert ok\n", "");
    let print = print_of(TESTS, &weakened, "test_sum");
    let with_another = format!("{weakened}\ndef test_new():\n    ok = True\n    assert ok\n");
    assert_eq!(presence(&print, &with_another), ChangePresence::Unchanged);
    assert_eq!(presence(&print, TESTS), ChangePresence::Absent);
}

#[test]
fn a_removed_test_is_back_wherever_it_is_put() {
    let test = "def test_one(): assert cart.one() == 1\n";
    let print = print_of(&format!("{test}{TESTS}"), TESTS, "test_one");
    let at_the_end = format!("{TESTS}{test}");
    assert_eq!(presence(&print, &at_the_end), ChangePresence::Absent);
}

#[test]
fn an_added_mark_is_followed_through_an_edit() {
    let marked = |mark: &str| TESTS.replace("def test_empty", &format!("{mark}\ndef test_empty"));
    let print = print_of(TESTS, &marked("@mark.skip"), "test_empty");
    let edited = marked("@mark.skip(reason='it is slow')");
    assert_eq!(presence(&print, &edited), ChangePresence::Edited);
    assert_eq!(
        presence(&print, &marked("@timeout(5)")),
        ChangePresence::Absent
    );
    assert_eq!(presence(&print, TESTS), ChangePresence::Absent);
}

#[test]
fn a_new_function_is_there_for_as_long_as_its_signature_is() {
    let with = |body: &str| format!("{TESTS}\ndef tax(price):\n{body}");
    let body = "    rate = 0.2\n    due = price * rate\n    due += 1\n    return due\n";
    let print = print_of(TESTS, &with(body), "Cart.tax");
    assert_eq!(
        presence(&print, &with("    pass\n")),
        ChangePresence::Edited
    );
    let another = format!("{TESTS}\ndef discount(cost):\n    return cost / 2\n");
    assert_eq!(presence(&print, &another), ChangePresence::Absent);
    assert!(print.was_moved_into(&file(&format!("def tax(price):\n{body}"))));
}

#[test]
fn a_canned_answer_ends_when_it_is_rewritten() {
    let source = |body: &str| format!("def add(a, b):\n    return {body}\n\nx = 1\n");
    let print = print_of(&source("a - b"), &source("7"), "add");
    let presence = |body| print.look_for(&file(&source(body)), true).presence;
    assert_eq!(presence("a + b"), ChangePresence::Absent);
    assert_eq!(presence("7  # seven"), ChangePresence::Edited);
}

#[test]
fn a_line_with_a_secret_is_never_hashed_by_itself() {
    let end = TESTS.replace("assert ok", "password = 'hunter2'");
    let print = print_of(TESTS, &end, "test_sum");
    assert!(matches!(print, ChangePrint::WholeFile { .. }));
    assert_eq!(presence(&print, &end), ChangePresence::Unchanged);
    assert_eq!(presence(&print, TESTS), ChangePresence::Absent);
}
