//! Tests the gates that `init` finds for workspaces, for Python without pytest, and for Java, Ruby and C. It also tests
//! the warnings about what gets no gate.

use super::projects::gates;
use super::{MAKEFILE, project, refused};

const WORKFLOW: &str = ".github/workflows/ci.yml";
const UNITTEST: &str =
    "import unittest\nclass Cart(unittest.TestCase):\n    def test_adds(self): ...\n";
const JAVA_TEST: (&str, &str) = ("core/src/test/java/CartTest.java", "");
const NODE_PACKAGE: &str = r#"{"scripts": {"test": "node --test"}}"#;

fn workflow(command: &str) -> String {
    format!("jobs:\n  test:\n    steps:\n      - run: {command}\n")
}

/// Returns the command of the one gate that `init` finds for these files.
#[track_caller]
fn gate(files: &[(&str, &str)]) -> String {
    let found = gates(files);
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].strip_prefix("test: ").unwrap().to_owned()
}

#[test]
fn python_gets_the_runner_that_its_tests_are_written_for() {
    let with = |files: &[(&str, &str)]| {
        gate(
            &[
                &[(".venv/pyvenv.cfg", ""), ("tests/test_cart.py", UNITTEST)],
                files,
            ]
            .concat(),
        )
        .replace(".venv/bin/", "")
    };
    let django = ("manage.py", "import django");
    assert_eq!(with(&[]), "python -m unittest discover -s tests -v");
    assert_eq!(
        with(&[("tests/__init__.py", "")]),
        "python -m unittest discover -v"
    );
    assert_eq!(
        with(&[("tests/test_b.py", "def test_b(): ...")]),
        "python -m pytest -v"
    );
    assert_eq!(
        with(&[django, ("setup.cfg", "# no pytest")]),
        "python manage.py test -v 2"
    );
    assert_eq!(
        with(&[django, ("requirements/dev.txt", "pytest-django")]),
        "python -m pytest -v"
    );
    assert_eq!(
        with(&[("tox.ini", "[testenv]\ncommands = trial shop")]),
        "tox -e py"
    );
    assert_eq!(with(&[("runtests.py", "")]), "python runtests.py");
    let by_ci = workflow("coverage run -m unittest tests.test_cart");
    assert_eq!(
        with(&[(WORKFLOW, &by_ci), ("requirements.txt", "pytest")]),
        "python -m unittest tests.test_cart -v"
    );
    assert_eq!(
        with(&[django, ("Makefile", "test:\n\tpython manage.py test\n")]),
        "make test"
    );
    refused(
        &project(&[("tests/test_a.py", "from django.test import TestCase")]),
        "",
        "need Django's runner",
    );
}

#[test]
fn a_workspace_without_a_test_script_gets_one_gate() {
    let members = [
        ("p/a/package.json", NODE_PACKAGE),
        ("p/b/package.json", NODE_PACKAGE),
    ];
    let with = |files: &[(&str, &str)]| {
        gates(
            &[
                &members[..],
                &[("package.json", "\u{feff}{\"workspaces\": [\"p/*\"]}")],
                files,
            ]
            .concat(),
        )
    };
    let pnpm = ("pnpm-workspace.yaml", "");
    assert_eq!(with(&[]), ["test: npm test --workspaces --if-present"]);
    assert_eq!(with(&[pnpm]), ["test: pnpm -r --no-bail test"]);
    assert_eq!(
        with(&[pnpm, ("turbo.json", r#"{"tasks": {"test": {}}}"#)]),
        ["test: pnpm exec turbo run test --continue"]
    );
    assert_eq!(
        with(&[("nx.json", "{}")]),
        ["test: npx --no nx run-many -t test"]
    );
    assert_eq!(
        with(&[("yarn.lock", ""), (".yarnrc.yml", "")]),
        ["test: yarn workspaces foreach --all --verbose run test"]
    );
    // One command for all packages would never pass, since this package's script always fails.
    let placeholder = (
        "p/c/package.json",
        r#"{"scripts": {"test": "echo none && exit 1"}}"#,
    );
    assert_eq!(
        with(&[placeholder]),
        [
            "test-p-a: cd p/a && npm test",
            "test-p-b: cd p/b && npm test"
        ]
    );
}

#[test]
fn a_package_without_the_usual_script_gets_bun_or_what_its_ci_runs() {
    assert_eq!(
        gate(&[("package.json", "{}"), ("bun.lock", ""), ("a.test.ts", "")]),
        "bun test"
    );
    let package = (
        "package.json",
        r#"{"scripts": {"test:e2e": "cypress run", "test:lib": "jest"}}"#,
    );
    assert_eq!(
        gate(&[package, (WORKFLOW, &workflow("npm run test:lib"))]),
        "npm run test:lib"
    );
}

#[test]
fn maven_and_gradle_run_through_their_wrappers() {
    let (maven, gradle) = (("pom.xml", ""), ("settings.gradle.kts", ""));
    assert_eq!(
        gate(&[maven, JAVA_TEST, ("core/pom.xml", "")]),
        "mvn --batch-mode --fail-at-end test"
    );
    let installs = workflow("./mvnw -B install ${{ matrix.flags }}");
    assert_eq!(
        gate(&[maven, JAVA_TEST, ("mvnw", ""), (WORKFLOW, &installs)]),
        "./mvnw --batch-mode --fail-at-end verify"
    );
    let builds = workflow("./gradlew build");
    assert_eq!(
        gate(&[
            maven,
            gradle,
            JAVA_TEST,
            ("gradlew", ""),
            (WORKFLOW, &builds)
        ]),
        "./gradlew cleanTest test --continue"
    );
    assert_eq!(
        gate(&[gradle, ("a/src/commonTest/kotlin/A.kt", "")]),
        "gradle check --continue"
    );
    refused(&project(&[maven]), "", "found no test command");
}

#[test]
fn ruby_gets_rspec_or_minitest() {
    let (spec, test) = (("spec/cart_spec.rb", ""), ("test/cart_test.rb", ""));
    assert_eq!(
        gates(&[
            spec,
            ("Gemfile", "gem 'rspec'\ngem 'rubocop'"),
            (".rubocop.yml", "")
        ]),
        ["test: bundle exec rspec", "lint: bundle exec rubocop"]
    );
    assert_eq!(
        gate(&[test, ("Rakefile", "Rake::TestTask.new do |t|")]),
        "rake test"
    );
    assert_eq!(
        gate(&[test, ("Gemfile", ""), ("bin/rails", "")]),
        "bin/rails test"
    );
    assert_eq!(
        gates(&[
            spec,
            ("a.gemspec", "rspec"),
            ("features/step_definitions/pay.rb", "")
        ]),
        ["test-rspec: rspec", "test-cucumber: cucumber"]
    );
    let minitest_spec = ("spec/cart_spec.rb", "require 'minitest/autorun'");
    assert_eq!(
        gate(&[minitest_spec, ("Rakefile", "Rake::TestTask.new(:spec)")]),
        "rake spec"
    );
    assert!(gate(&[test]).starts_with("ruby -Ilib -Itest -e 'Dir["));
}

#[test]
fn cmake_is_configured_with_its_tests_switched_on() {
    let options = "option(SHOP_BUILD_TESTS \"Tests (slow)\" OFF)\noption(SHOP_NO_TESTS \"\" OFF)\n\
        option(SHOP_BUILD_CUDA_TESTS \"\")\noption(BUILD_TESTING \"\" ON)\n";
    assert_eq!(
        gate(&[
            ("CMakeLists.txt", options),
            ("test/CMakeLists.txt", "  ENABLE_TESTING ()")
        ]),
        "cmake -S . -B build -DSHOP_BUILD_TESTS=ON && cmake --build build && \
         ctest --test-dir build/test --output-on-failure --no-tests=error"
    );
    let with_ctest = ("CMakeLists.txt", "include(CTest)");
    assert!(gate(&[with_ctest, ("build/release.sh", "")]).contains("-B cmake-build-tests &&"));
    assert_eq!(
        gate(&[with_ctest, MAKEFILE, (WORKFLOW, &workflow("make test"))]),
        "make test"
    );
    let both = [
        with_ctest,
        MAKEFILE,
        (WORKFLOW, "script: cmake . && make test"),
    ];
    assert!(gate(&both).starts_with("cmake"));
    project(&both)
        .loopdb("init")
        .says("`make test` gets no gate");
    let untested = [
        ("CMakeLists.txt", "# enable_testing()"),
        ("tests/a.c", ""),
        ("vendor/z/CMakeLists.txt", "enable_testing()"),
    ];
    refused(&project(&untested), "", "registers no tests with ctest");
}

#[test]
fn a_justfile_is_read_like_a_makefile() {
    let with = |justfile| gates(&[("Cargo.toml", "[package]"), ("justfile", justfile)]);
    assert_eq!(
        with(
            "cargo := 'cargo'\n\n[group('dev')]\n@test *flags:\n  {{cargo}} test {{flags}}\n\nlint:\n  typos\n"
        ),
        ["test: just test", "lint: just lint"]
    );
    for unfit in [
        "test name:\n  cargo test {{name}}\n",
        "run test:\n  cargo test\n",
        "check:\n  cargo clippy\n",
        "test:\n  docker run -it image ./check\n",
        "test: (again 'test')\n  echo done\nagain what:\n  cargo watch -x {{what}}\n",
    ] {
        assert_eq!(with(unfit), ["test: cargo test --no-fail-fast"], "{unfit}");
    }
}

#[test]
fn what_the_gates_leave_out_is_named() {
    let tool = ("tools/links/package.json", NODE_PACKAGE);
    let warnings = |files: &[(&str, &str)]| project(files).loopdb("init --dry-run").exits(0).stderr;
    assert!(warnings(&[tool, ("mix.exs", "")]).contains("mix.exs: init does not know Mix builds"));
    assert!(warnings(&[tool, ("CMakeLists.txt", "")]).contains("the gates test only subfolders"));
    refused(
        &project(&[("meson.build", "")]),
        "",
        "does not know Meson builds",
    );

    let with_ci = |command| {
        warnings(&[
            ("package.json", NODE_PACKAGE),
            (WORKFLOW, &workflow(command)),
        ])
    };
    assert!(
        with_ci("sh ci/run-tests.sh")
            .contains("CI runs `sh ci/run-tests.sh`, and no gate seems to")
    );
    assert!(with_ci("npm test && pytest api").contains("CI runs `pytest api`"));
    assert!(!with_ci("npm ci && npm test && ./upload-test-results.sh").contains("CI runs"));
    assert!(with_ci("pytest api").contains("CI does not seem to run `npm test`"));
    assert_eq!(with_ci("npm test"), "");
}

#[test]
fn a_lint_target_does_not_take_the_place_of_the_tests() {
    let makefile = "lint:\n\tgo vet ./internal/test\n";
    let files = [
        ("go.mod", "module a\n"),
        ("a.go", "package a\n"),
        ("Makefile", makefile),
    ];
    let answer = project(&files).json("init --dry-run");
    assert_eq!(
        crate::support::each(&answer["gates"], "run"),
        serde_json::json!(["go test -v ./...", "make lint"])
    );
}
