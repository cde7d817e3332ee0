//! Tests which gates `init` finds for each kind of project.

use serde_json::{Value, json};

use super::{MAKEFILE, contents, project, refused};

const CRATE: &str = "[package]\nname = \"a\"\n";

/// Returns the gates that `init` finds for these files, each as `id: command`.
#[track_caller]
pub fn gates(files: &[(&str, &str)]) -> Vec<String> {
    let line = |gate: &Value| {
        format!(
            "{}: {}",
            gate["id"].as_str().unwrap(),
            gate["run"].as_str().unwrap()
        )
    };
    project(files).json("init --dry-run")["gates"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[track_caller]
fn gates_of_scripts(scripts: Value) -> Vec<String> {
    gates(&[("package.json", &json!({"scripts": scripts}).to_string())])
}

#[test]
fn the_steps_that_it_names_take_a_project_from_red_to_a_sound_green() {
    let sandbox = project(&[MAKEFILE, ("answer", "41\n"), ("docs/page", "")]);
    sandbox.script("git add -A; git commit -qm Start");
    let before = contents(&sandbox);
    sandbox
        .loopdb("init --dry-run --agent codex")
        .exits(0)
        .prints("Would create .codex/hooks.json");
    assert_eq!(contents(&sandbox), before);

    let setup = sandbox.json("-C docs init");
    assert_eq!(
        setup["files"],
        json!([{"path": "loop.json", "action": "created"}])
    );
    let config: Value = serde_json::from_str(&sandbox.read("loop.json")).unwrap();
    assert_eq!(
        config,
        json!({"gates": [{"id": "test", "run": "make test"}], "audit": {}})
    );
    sandbox
        .loopdb("init")
        .exits(0)
        .prints("Kept loop.json")
        .prints("git add loop.json");
    sandbox.script(setup["next"][0]["command"].as_str().unwrap());
    assert_eq!(sandbox.json("init")["to_commit"], json!([]));

    let run = setup["next"][1]["command"]
        .as_str()
        .unwrap()
        .strip_prefix("loopdb ")
        .unwrap();
    assert_eq!(
        sandbox.json(&format!("{run} --agent 'echo 42 >answer'"))["audit"]["verdict"],
        "sound"
    );
}

#[test]
fn cargo_tests_the_whole_workspace_and_lints_where_clippy_is_set_up() {
    assert_eq!(
        gates(&[("Cargo.toml", CRATE), ("scripts/test_data.py", "")]),
        ["test: cargo test --no-fail-fast"]
    );
    let workspace = "[workspace]\nmembers = [\"a\"]\n[workspace.lints.clippy]\nall = \"warn\"\n";
    assert_eq!(
        gates(&[("Cargo.toml", workspace), ("a/Cargo.toml", CRATE)]),
        [
            "test: cargo test --workspace --no-fail-fast",
            "lint: cargo clippy --workspace -- -D warnings"
        ]
    );
    assert_eq!(
        gates(&[
            ("Cargo.toml", CRATE),
            (".github/workflows/ci.yml", "- run: cargo clippy\n")
        ])
        .len(),
        2
    );
    assert_eq!(
        gates(&[
            ("Cargo.toml", CRATE),
            (".github/workflows/ci.yml", "# cargo clippy\n")
        ])
        .len(),
        1
    );
    project(&[("Cargo.toml", CRATE)])
        .loopdb("init")
        .exits(0)
        .says("leaves target/, which would be committed");
    assert!(
        !project(&[("Cargo.toml", CRATE), (".gitignore", "/target")])
            .loopdb("init")
            .stderr
            .contains("target")
    );
}

#[test]
fn pytest_runs_in_the_environment_that_the_project_uses() {
    let with = |files: &[(&str, &str)]| gates(&[files, &[("tests/test_a.py", "")]].concat());
    assert_eq!(
        with(&[(".venv/pyvenv.cfg", "")]),
        ["test: .venv/bin/python -m pytest -v"]
    );
    assert_eq!(
        with(&[
            ("poetry.lock", ""),
            ("pyproject.toml", "[tool.ruff.lint]\n")
        ]),
        [
            "test: poetry run python -m pytest -v",
            "lint: poetry run ruff check --no-fix"
        ]
    );
    for (pyproject, flag) in [
        ("[dependency-groups]\ndev = [\"pytest>=8\"]", ""),
        (
            "[dependency-groups]\nchecks = [\"pytest\"]",
            " --group checks",
        ),
        (
            "[project.optional-dependencies]\ndocs = [\"sphinx\"]\ntest = [\"pytest\"]",
            " --extra test",
        ),
        ("", " --with pytest"),
    ] {
        let found = with(&[
            ("uv.lock", ""),
            (".venv/pyvenv.cfg", ""),
            ("pyproject.toml", pyproject),
        ]);
        assert_eq!(found, [format!("test: uv run{flag} python -m pytest -v")]);
    }
    assert_eq!(with(&[("tox.ini", "[flake8]\n")])[1], "lint: flake8");
}

#[test]
fn a_package_is_tested_by_its_own_manager() {
    let package = (
        "package.json",
        r#"{"scripts": {"test": "jest -w 2", "lint": "eslint ."}}"#,
    );
    assert_eq!(gates(&[package]), ["test: npm test", "lint: npm run lint"]);
    assert_eq!(gates(&[package, ("yarn.lock", "")])[0], "test: yarn test");
    assert_eq!(gates(&[package, ("bun.lock", "")])[0], "test: bun run test");
    let workspace = ("package.json", r#"{"packageManager": "pnpm@9.0.0"}"#);
    assert_eq!(
        gates(&[workspace, ("packages/a/package.json", package.1)])[0],
        "test: cd packages/a && pnpm test"
    );
}

#[test]
fn no_gate_waits_for_changes_or_edits_files() {
    assert_eq!(
        gates_of_scripts(json!({"test": "react-scripts test"})),
        ["test: CI=true npm test"]
    );
    assert_eq!(
        gates_of_scripts(json!({"test": "npm run unit", "unit": "vitest"})),
        ["test: CI=true npm test"]
    );
    assert_eq!(
        gates_of_scripts(json!({"test": "ng test"})),
        ["test: npm test -- --watch=false"]
    );
    assert_eq!(
        gates_of_scripts(json!({"test": "jest --watch", "test:ci": "jest"})),
        ["test: npm run test:ci"]
    );
    for (script, once) in [
        ("jest --watchAll -i", "jest -i"),
        ("mocha -w", "mocha"),
        ("vitest watch", "vitest run"),
    ] {
        let found = gates_of_scripts(json!({"test": script, "lint": "eslint --fix ."}));
        assert_eq!(
            found,
            [format!(
                r#"test: export CI=true PATH="$PWD/node_modules/.bin:$PATH" && {once}"#
            )]
        );
    }
    refused(
        &project(&[(
            "package.json",
            r#"{"scripts": {"test": "nodemon -x mocha"}}"#,
        )]),
        "",
        "waits for changes",
    );
}

#[test]
fn a_workspaces_scripts_are_followed_into_its_packages() {
    let root = r#"{"scripts": {"test": "pnpm -r test", "lint": "turbo run lint"}, "devDependencies": {"turbo": "2"}}"#;
    let member = r#"{"scripts": {"test": "vitest", "lint": "prettier -w ."}}"#;
    let files = [
        ("package.json", root),
        ("pnpm-workspace.yaml", ""),
        ("web/package.json", member),
    ];
    assert_eq!(gates(&files), ["test: CI=true pnpm test"]);
    project(&files)
        .loopdb("init")
        .exits(0)
        .says("its lint script edits")
        .says("run `pnpm install`");
}

#[test]
fn a_lint_target_that_edits_or_lacks_its_program_is_told_of() {
    let with_lint =
        |recipe: &str| project(&[("Makefile", &format!("{}lint:\n\t{recipe}\n", MAKEFILE.1))]);
    assert!(
        !with_lint("ruff check --fix")
            .loopdb("init")
            .exits(0)
            .says("edits files")
            .stdout
            .contains("make lint")
    );
    with_lint("markdownlint-gone .")
        .loopdb("init")
        .exits(0)
        .says("the gate lint needs markdownlint-gone");
}

#[test]
fn each_go_module_with_tests_gets_a_gate() {
    let files = [
        ("go.mod", ""),
        ("a.go", ""),
        ("api/go.mod", ""),
        ("api/a_test.go", ""),
        ("tools/go.mod", ""),
    ];
    assert_eq!(
        gates(&files),
        [
            "test: go test -v ./...",
            "test-api: cd api && go test -v ./..."
        ]
    );
    assert_eq!(
        gates(&[("go.mod", ""), ("a.go", ""), (".golangci.yml", "")])[1],
        "lint: golangci-lint run"
    );
}

#[test]
fn a_make_target_is_taken_only_if_it_runs_something() {
    assert_eq!(
        gates(&[("Makefile", "check: a\n\t./a\nlint:\n\tcppcheck .\n")]),
        ["test: make check", "lint: make lint"]
    );
    assert_eq!(
        gates(&[("Makefile", "include rules.mk\n"), ("rules.mk", MAKEFILE.1)]),
        ["test: make test"]
    );
    assert_eq!(
        gates(&[MAKEFILE, ("test/a.sh", "")]),
        ["test: make -B test"]
    );
    assert_eq!(
        gates(&[("Makefile", "test: a.c\n\tcc a.c -o test\n\t./test\n")]),
        ["test: make -B test"]
    );
    assert_eq!(
        gates(&[
            ("Makefile", ".PHONY: test\ntest:\n\tsh test/a.sh\n"),
            ("test/a.sh", "")
        ]),
        ["test: make test"]
    );
    for makefile in [
        "test: test.c\n",
        "test: test.c\n\t$(CC) -o $@ $<\n",
        "test := 1\nall:\n\tcc a.c\n",
    ] {
        refused(
            &project(&[("Makefile", makefile)]),
            "",
            "found no test command",
        );
    }
}

#[test]
fn a_mixed_project_runs_each_suite_once() {
    let package = r#"{"scripts": {"test": "node --test"}}"#;
    let files = [
        ("Cargo.toml", CRATE),
        ("package.json", package),
        ("my api/pyproject.toml", "[tool.poetry]\n"),
        ("my api/tests/test_a.py", ""),
        ("examples/a/go.mod", ""),
        ("examples/a/a_test.go", ""),
        ("ignored/go.mod", ""),
        ("ignored/a_test.go", ""),
        (".gitignore", "ignored\n"),
    ];
    let python = "test-my api: cd 'my api' && poetry run python -m pytest -v";
    assert_eq!(
        gates(&files),
        [
            "test-cargo: cargo test --no-fail-fast",
            "test-npm: npm test",
            python
        ]
    );
    let makefile = (
        "Makefile",
        "CARGO = cargo\ntest:\n\tnpm install\n\t$(CARGO) test --all-features\n",
    );
    assert_eq!(
        gates(&[&files[..], &[makefile]].concat()),
        ["test-npm: npm test", "test-make: make test", python]
    );
}

#[test]
fn a_project_with_no_test_command_or_a_broken_manifest_gets_nothing() {
    refused(&project(&[]), "--agent claude", "found no test command");
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "lint": "eslint ."}}"#;
    refused(
        &project(&[("package.json", placeholder)]),
        "--agent claude",
        "its test script is a placeholder",
    );
    refused(
        &project(&[("package.json", "{\n,}")]),
        "",
        "package.json: not valid JSON: Unexpected token in object on line 2",
    );
    refused(
        &project(&[("Cargo.toml", "a = 1\n[package")]),
        "",
        "Cargo.toml: not valid TOML",
    );
    refused(
        &project(&[MAKEFILE, ("loop.json", "{")]),
        "--agent claude",
        "loop.json: not valid JSON",
    );
    project(&[MAKEFILE, ("web/package.json", "{{name}}")])
        .loopdb("init")
        .exits(0)
        .says("it gets no gate");
}

#[test]
fn a_config_is_kept_and_is_told_which_gates_it_lacks() {
    let config = r#"{"outputs": {"retention": 5}}"#;
    let sandbox = project(&[MAKEFILE, ("loop.json", config)]);
    sandbox
        .loopdb("init")
        .exits(0)
        .prints("which has no gates")
        .prints(r#"[{"id":"test","run":"make test"}]"#);
    assert_eq!(sandbox.read("loop.json"), config);

    let sandbox = project(&[
        MAKEFILE,
        (
            ".keel/project.yaml",
            "knobs:\n  loop:\n    max_iterations: 7\n",
        ),
    ]);
    sandbox.ok("init");
    assert_eq!(sandbox.json("info")["policy"]["max_iterations"], 7);
}

#[test]
fn the_config_goes_where_it_will_be_looked_for() {
    let sandbox = project(&[MAKEFILE]);
    sandbox.script("git add -A; git commit -qm Start; git worktree add -q ../linked");
    assert_eq!(
        sandbox.json("-C ../linked init --agent claude")["to_commit"],
        json!([".claude/settings.json"])
    );
    assert_eq!(sandbox.json("-C ../linked info")["gates"], json!(["test"]));

    let outside = crate::support::Sandbox::new();
    outside.write("app/Makefile", MAKEFILE.1);
    outside
        .loopdb("init")
        .exits(0)
        .says("no git repository")
        .prints("cd app && make test");
    assert_eq!(outside.json("info")["gates"], json!(["test"]));
}

#[test]
fn a_formatter_gets_a_gate_only_if_it_only_checks() {
    let gates_with =
        |recipe: &str| gates(&[("Makefile", &format!("{}lint:\n\t{recipe}\n", MAKEFILE.1))]).len();
    for formatter in [
        "black .",
        "cargo +nightly fmt",
        "uv run ruff format .",
        "python3 -m isort .",
    ] {
        assert_eq!(
            (
                gates_with(formatter),
                gates_with(&format!("{formatter} --check"))
            ),
            (1, 2),
            "{formatter}"
        );
    }
    assert_eq!(
        (
            gates_with("clang-format -i a.c"),
            gates_with("pip install black; ruff check format")
        ),
        (1, 2)
    );
    refused(
        &project(&[("Makefile", "check: fmt\n\t./a\nfmt:\n\tblack .\n")]),
        "",
        "its check target edits files",
    );
    assert_eq!(
        gates(&[("Makefile", "test:\n\t./a --write out\n")]),
        ["test: make test"]
    );
}

#[test]
fn a_target_that_only_echoes_is_no_test() {
    refused(
        &project(&[("Makefile", "test:\n\t@echo no tests yet\n")]),
        "",
        "its test target is a placeholder",
    );
    assert_eq!(
        gates(&[("Makefile", "test: a.ok\n\t@echo passed\n%.ok: %\n\t./$<\n")]),
        ["test: make test"]
    );
}

#[test]
fn a_python_without_pytest_is_told_of() {
    let with = |package: &str| {
        let installed = format!(".venv/lib/python3.12/site-packages/{package}/__init__.py");
        project(&[
            ("test_a.py", ""),
            (".venv/pyvenv.cfg", ""),
            (&installed, ""),
        ])
        .loopdb("init")
        .exits(0)
    };
    with("pip").says("needs pytest, which .venv/bin/python does not have");
    assert!(!with("pytest").stderr.contains("needs pytest"));
}

#[test]
fn what_a_project_still_lacks_is_told_of() {
    project(&[("Cargo.toml", CRATE)])
        .loopdb("init")
        .exits(0)
        .says("will make a Cargo.lock");
    for file in [("Cargo.lock", ""), (".gitignore", "Cargo.lock")] {
        assert!(
            !project(&[("Cargo.toml", CRATE), file])
                .loopdb("init")
                .stderr
                .contains("Cargo.lock")
        );
    }
    refused(
        &project(&[("go.mod", "")]),
        "",
        "go.mod: its module has no .go file yet",
    );
    let config = (
        "loop.json",
        r#"{"gates": [{"id": "a", "run": " "}, {"id": "b"}]}"#,
    );
    project(&[config])
        .loopdb("init")
        .exits(0)
        .says("gate a has no command")
        .says("gate b has no command");
}
