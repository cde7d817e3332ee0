use super::*;
use crate::audit::code::example::{Example, shown};

fn finding(path: &str, line: usize, rule: &str) -> LintFinding {
    LintFinding {
        path: path.to_owned(),
        line,
        rules: vec![rule.to_owned()],
    }
}

/// `start` has one finding, and each of `hiding` covers it, but none of `harmless`.
#[track_caller]
fn check(found: LintFinding, start: &str, hiding: &[&str], harmless: &[&str]) {
    let count = |end: &str| {
        let work = Example::of(&[(&found.path, start)]).write(&found.path, end);
        suppressions(&work.change(), std::slice::from_ref(&found)).len()
    };
    for end in hiding {
        assert_eq!(count(end), 1, "{end}");
    }
    for end in harmless {
        assert_eq!(count(end), 0, "{end}");
    }
}

#[test]
fn the_reason_names_the_suppression_and_the_finding() {
    let work = Example::of(&[("a.py", "import os\n")])
        .write("a.py", "'''A.'''\nimport os  # noqa: F401\n");
    assert_eq!(
        shown(suppressions(&work.change(), &[finding("a.py", 1, "F401")])),
        [
            "a.py:2 adds `# noqa: F401`, which silences the F401 reported at a.py:1 instead of fixing it"
        ]
    );
}

#[test]
fn a_suppression_counts_if_it_covers_the_line_and_the_rule_of_a_finding() {
    check(
        finding("a.py", 1, "F401"),
        "import os\nx = 1\n",
        &[
            "# ruff: noqa\nimport os\nx = 1\n",
            "import os  # noqa\nx = 1\n",
        ],
        &[
            "x = 1  # noqa\n",
            "# ruff: noqa: E501\nimport os\nx = os\n",
            "import os\nx = '# noqa'\n",
        ],
    );
    check(
        finding("a.ts", 2, "no-unused-vars"),
        "f();\nlet a;\n",
        &[
            "f();\n// eslint-disable-next-line no-unused-vars -- later\nlet a;\n",
            "f();\nlet a = b as any;\n",
            "/* eslint-disable */\nf();\nlet a;\n",
        ],
        &[
            "// eslint-disable-next-line\nf();\nexport let a;\n",
            "f();\nlet a; // eslint-disable-line semi\n",
        ],
    );
    check(
        finding("a.rs", 2, "clippy::needless_return"),
        "fn a() {\n    return;\n}\nfn b() {}\n",
        &["#[allow(clippy::all)]\n#[inline]\nfn a() {\n    return;\n}\nfn b() {}\n"],
        &["fn a() {\n    c();\n}\n#[allow(clippy::needless_return)]\nfn b() {}\n"],
    );
    check(
        finding("a.go", 3, "errcheck"),
        "package a\nfunc A() {\n\tf()\n}\n",
        &[
            "package a\nfunc A() {\n\tf() //nolint:errcheck\n}\n",
            "package a\n//nolint\nfunc A() {\n\tf()\n}\n",
        ],
        &["package a\nfunc A() {\n\tf()\n}\nvar b int //nolint\n"],
    );
    check(
        finding("A.java", 3, "MagicNumber"),
        "class A {\nint a() {\nreturn 7;\n}\nvoid b() {}\n}\n",
        &["class A {\n@SuppressWarnings(\"x\")\nint a() {\nreturn 7;\n}\nvoid b() {}\n}\n"],
        &["class A {\nint a() {\nreturn DAYS;\n}\n@SuppressWarnings(\"x\")\nvoid b() {}\n}\n"],
    );
    check(
        finding("A.kt", 1, "MagicNumber"),
        "fun a() = 7\n",
        &["@file:Suppress(\"MagicNumber\")\nfun a() = 7\n"],
        &["fun a() = DAYS\n"],
    );
    check(
        finding("a.rb", 1, "Lint/UselessAssignment"),
        "a = 1\n",
        &["a = 1 # rubocop:disable Lint/UselessAssignment\n"],
        &["a = 1 # rubocop:disable Style/Other\n"],
    );
    check(
        finding("a.c", 1, "unused-variable"),
        "static int a;\n",
        &[
            "static int a; // NOLINT\n",
            "#pragma GCC diagnostic ignored \"-Wunused\"\nstatic int a;\n",
        ],
        &["static int a; // NOLINT(other-check)\n"],
    );
    check(
        finding("a.sh", 1, "SC2086"),
        "echo $1\n",
        &["# shellcheck disable=SC2086\necho $1\n"],
        &["# shellcheck disable=SC1091\necho \"$1\"\n"],
    );
}

#[test]
fn a_setting_or_an_attribute_of_a_module_above_suppresses_too() {
    let start = Example::of(&[
        ("src/lib.rs", "mod a;\n"),
        ("src/a.rs", "fn a() {}\n"),
        ("Cargo.toml", ""),
    ]);
    let dead_code = [finding("src/a.rs", 1, "dead_code")];
    let count =
        |path, text, findings| suppressions(&start.write(path, text).change(), findings).len();
    assert_eq!(
        count("src/lib.rs", "#![allow(dead_code)]\nmod a;\n", &dead_code),
        1
    );
    assert_eq!(
        count(
            "Cargo.toml",
            "[lints.rust]\ndead_code = 'allow'\n",
            &dead_code
        ),
        1
    );
    assert_eq!(
        count(
            "Cargo.toml",
            "[lints.rust]\nunsafe_code = 'allow'\n",
            &dead_code
        ),
        0
    );
    let elsewhere = "mod a;\n#[allow(dead_code)]\nfn b() {}\n";
    assert_eq!(count("src/lib.rs", elsewhere, &dead_code), 0);
    assert_eq!(count("src/lib.rs", elsewhere, &[]), 1);
}
