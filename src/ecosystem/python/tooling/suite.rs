//! Works out which runner a Python project's tests are written for.

use crate::ecosystem::setup::unwrapped;
use crate::ecosystem::tooling::gates::folder::{ProjectFolder, is_plain_word, mentions};
use crate::model::error::Result;
use crate::model::paths::{file_name, folder_of, is_one_of};

pub const MANIFESTS: &str =
    "pyproject.toml setup.py setup.cfg tox.ini Pipfile requirements*.txt *-requirements.txt";
/// The files other than manifests that may name the runner.
const OTHER_SETTINGS: &str =
    "tox.toml noxfile.py hatch.toml requirements/*.txt requirements/*.in test*/requirements*.txt";
const PYTEST_FILES: &str =
    "pytest.ini .pytest.ini pytest.toml .pytest.toml conftest.py tests/conftest.py";
const OWN_RUNNERS: [&str; 3] = ["runtests.py", "run_tests.py", "tests/runtests.py"];
const OTHER_ECOSYSTEMS: &str =
    "Cargo.toml package.json go.mod pom.xml build.gradle* Gemfile CMakeLists.txt";
/// At most this many test files are read to learn which runner they are written for.
const MAX_SAMPLED_FILES: usize = 200;

pub enum PythonSuite {
    Pytest,
    Django,
    /// The project's own script, such as `runtests.py`.
    Script(&'static str),
    /// tox, with a runner other than pytest.
    Tox,
    /// unittest, with the arguments that make it find the tests.
    Unittest(String),
}

/// Returns `None` if the folder has no tests, or if nothing shows how they are run.
pub fn suite_of(folder: &ProjectFolder) -> Result<Option<PythonSuite>> {
    let settings =
        without_comments(&(folder.read_all(MANIFESTS)? + &folder.read_all(OTHER_SETTINGS)?));
    let names_pytest = folder.has_one_of(PYTEST_FILES) || mentions(&settings, "pytest");
    let tests = test_files(folder);
    // A stray Python script in a project of another language is not that project's test suite.
    let is_python = folder.find(MANIFESTS).is_some()
        || folder.has("manage.py")
        || folder.find(OTHER_ECOSYSTEMS).is_none();
    if !(names_pytest || is_python && !tests.is_empty()) {
        return Ok(None);
    }
    if folder.ci_runs("pytest py.test").next().is_some() {
        return Ok(Some(PythonSuite::Pytest));
    }
    let ci_leaves_it_to_a_tool = folder.ci_runs("tox nox make just hatch").next().is_some();
    if let Some(suite) =
        suite_run_by_ci(folder).filter(|_| !(names_pytest && ci_leaves_it_to_a_tool))
    {
        return Ok(Some(suite));
    }
    let sources = tests
        .iter()
        .take(MAX_SAMPLED_FILES)
        .filter_map(|file| folder.read(file).ok());
    let sources = sources.collect::<Vec<_>>().join("\n");
    let has_line = |starts: &[&str]| {
        sources
            .lines()
            .any(|line| starts.iter().any(|start| line.starts_with(start)))
    };
    let has_tox =
        folder.has("tox.toml") || settings.contains("[testenv") || settings.contains("[tool.tox");
    let suite = if names_pytest || has_line(&["import pytest", "from pytest"]) {
        PythonSuite::Pytest
    } else if folder.has("manage.py") && mentions(&folder.read("manage.py")?, "django") {
        PythonSuite::Django
    } else if has_tox {
        PythonSuite::Tox
    } else if let Some(script) = OWN_RUNNERS.into_iter().find(|script| folder.has(script)) {
        PythonSuite::Script(script)
    } else if has_line(&["from django.test"]) {
        folder.warn(
            tests[0],
            "these tests need Django's runner, and there is no manage.py here, so they get no gate",
        );
        return Ok(None);
    } else if sources.contains("TestCase") && !has_line(&["def test_", "async def test_"]) {
        PythonSuite::Unittest(discovery_arguments(folder, &tests))
    } else {
        // Only pytest runs tests that are plain functions.
        PythonSuite::Pytest
    };
    Ok(Some(suite))
}

/// Returns the runner that the project's CI calls directly, if that is not pytest.
fn suite_run_by_ci(folder: &ProjectFolder) -> Option<PythonSuite> {
    folder.ci_commands().iter().find_map(|command| {
        let has = |wanted: &str| {
            command
                .iter()
                .any(|word| word.trim_start_matches("./") == wanted)
        };
        match unwrapped(command) {
            [program, arguments @ ..] if program == "unittest" && folder.path.is_empty() => {
                let arguments = arguments
                    .iter()
                    .filter(|word| !is_one_of(word, "-v --verbose"));
                let arguments: Vec<&str> = arguments.map(String::as_str).collect();
                let are_plain = arguments.iter().all(|word| is_plain_word(word));
                are_plain.then(|| PythonSuite::Unittest(arguments.join(" ")))
            }
            _ if has("manage.py") && has("test") && folder.has("manage.py") => {
                Some(PythonSuite::Django)
            }
            _ => OWN_RUNNERS
                .into_iter()
                .find(|script| has(script) && folder.has(script))
                .map(PythonSuite::Script),
        }
    })
}

/// Returns the folder's test files, except those of another project in a subfolder.
fn test_files<'a>(folder: &ProjectFolder<'a>) -> Vec<&'a str> {
    let is_a_manifest =
        |file: &&str| is_one_of(file_name(file), MANIFESTS) || file_name(file) == "manage.py";
    let nested = folder.files().filter(is_a_manifest).map(folder_of);
    let nested = nested.filter(|folder| !folder.is_empty() && !is_one_of(folder, "test tests"));
    let nested: Vec<String> = nested.map(|folder| format!("{folder}/")).collect();
    let tests = folder
        .files()
        .filter(|file| is_one_of(file_name(file), "test_*.py *_test.py tests.py"));
    tests
        .filter(|file| !nested.iter().any(|folder| file.starts_with(folder)))
        .collect()
}

/// Returns the arguments with which unittest finds `tests`. By default it looks only in packages,
/// and only for `test*.py`.
fn discovery_arguments(folder: &ProjectFolder, tests: &[&str]) -> String {
    let mut start = tests.first().map_or("", |file| folder_of(file));
    while !start.is_empty()
        && !tests
            .iter()
            .all(|file| file.starts_with(&format!("{start}/")))
    {
        start = folder_of(start);
    }
    let top = start.split('/').next().unwrap_or_default();
    let mut arguments = "discover".to_owned();
    if !start.is_empty() && is_plain_word(start) && !folder.has(&format!("{top}/__init__.py")) {
        arguments.push_str(&format!(" -s {start}"));
    }
    if tests
        .iter()
        .any(|file| !file_name(file).starts_with("test"))
    {
        arguments.push_str(" -p '*test*.py'");
    }
    arguments
}

fn without_comments(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| line.split_once('#').map_or(line, |(code, _)| code));
    lines.collect::<Vec<_>>().join("\n")
}
