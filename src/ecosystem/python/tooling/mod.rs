//! Python's test runners: pytest, unittest, and tools that build on them, such as Django's runner
//! and tox.

mod gates;
mod pytest;
mod pytest_lines;
mod suite;
mod unittest;

use crate::ecosystem::tooling::ToolKnowledge;
use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "pyproject.toml setup.py setup.cfg pytest.ini tox.ini Pipfile requirements*.txt manage.py",
        commands: gates::commands,
        covers_subfolders: true,
        formatters: &["black", "isort", "pyupgrade", "ruff format"],
        writing_flags: &[("autopep8 autoflake yapf docformatter", "-i")],
        ..GateFinder::NONE
    },
    output_formats: &[
        OutputFormat::of::<pytest::Pytest>(&[
            "test session starts",
            "FAILURES =",
            "ERRORS =",
            "short test summary",
            "%]\n",
            "passed in ",
            "passed, ",
            "no tests ran",
            "loading conftest",
        ]),
        OutputFormat::of::<unittest::Unittest>(&["\nRan ", ") ... ", "=\nERROR: ", "=\nFAIL: "]),
    ],
    is_junit_stand_in: |class, name| {
        matches!(
            (class, name),
            ("pytest", "internal") | ("unittest.loader._FailedTest", _)
        )
    },
    ..ToolKnowledge::NONE
};
