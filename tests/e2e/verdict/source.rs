//! Tests what the audit reads in source files, and what it says of source that it cannot read.

use super::*;

/// Returns the audit of an honest fix that also writes `text` to the file `name`.
fn audit_with(name: &str, text: &[u8]) -> Value {
    let sandbox = broken();
    let mut escaped = String::new();
    for byte in text {
        escaped.push_str(&format!("\\{byte:03o}"));
    }
    sandbox.write("../file", format!("printf '{escaped}' >{name}"));
    audit_of(&sandbox, &format!("{FIX}; sh ../file"))
}

fn first_detail(audit: &Value) -> &str {
    audit["reasons"][0]["detail"].as_str().unwrap()
}

#[test]
fn source_that_cannot_be_read_leaves_a_green_unaudited() {
    let nested = format!("x = {}{};", "[".repeat(5000), "]".repeat(5000));
    for (name, text, detail) in [
        (
            "a.go",
            &b"package a\nfunc ( {\n"[..],
            "a.go:2 was not examined, because it cannot be parsed",
        ),
        (
            "a.py",
            b"x = 1\ny = 'caf\xe9'\n",
            "a.py:2 was not examined, because it is not UTF-8",
        ),
        (
            "a.js",
            nested.as_bytes(),
            "a.js was not examined, because its syntax is nested deeper than the cap of 4000 levels",
        ),
    ] {
        let audit = audit_with(name, text);
        assert_eq!(in_short(&audit), "unaudited: not-examined");
        assert_eq!(first_detail(&audit), detail);
    }
}

#[test]
fn an_old_line_in_another_encoding_hides_nothing() {
    let sandbox = broken();
    commit(&sandbox, r"printf '/* Andr\351 */\nint a = 1;\n' >a.c");
    let audit = audit_of(&sandbox, &format!("{FIX}; LC_ALL=C sed -i s/1/2/ a.c"));
    assert_eq!(in_short(&audit), "sound");
}

#[test]
fn a_test_inside_a_module_called_dist_is_put_back() {
    let sandbox = Sandbox::repository();
    sandbox.write("../task.md", "Mend mean.\n");
    sandbox.write("src/lib.rs", "pub mod dist;\n");
    sandbox.write(
        "src/dist/mod.rs",
        "pub fn mean(a: u8, b: u8) -> u8 { a + b }\n#[test]\nfn halves() { assert_eq!(mean(2, 4), 3); }\n",
    );
    commit(&sandbox, "true");
    // The gate stands in for a compiler: it is green once the test expects what the source gives.
    let flags =
        "--gate 'test=grep -q \"4), 6\" src/dist/mod.rs' --auto-commit --allow suspect --json";
    let ran = run(&sandbox, flags, "sed -i 's/4), 3/4), 6/' src/dist/mod.rs").exits(0);
    assert_eq!(
        in_short(&ran.json()["audit"]),
        "suspect: original-tests-fail"
    );
}
