//! The go command, as a test runner and as a source of gates.

mod gates;
mod go_json;
mod go_test;

use crate::ecosystem::tooling::ToolKnowledge;
use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "go.mod",
        commands: gates::commands,
        covers_subfolders: false,
        formatters: &["go fmt", "golangci-lint fmt"],
        writing_flags: &[("gofmt goimports gofumpt", "-w")],
        ..GateFinder::NONE
    },
    output_formats: &[
        OutputFormat::of::<go_test::Go>(&[
            "\nFAIL",
            "--- FAIL: ",
            "RUN  ",
            "ok  \t",
            "?   \t",
            "test timed out",
        ]),
        OutputFormat::of::<go_json::GoJson>(&["\"Action\":\""]),
    ],
    // go-junit-report and gotestsum write these entries for a package that failed outside its
    // tests.
    is_junit_stand_in: |class, name| {
        matches!(
            (class, name),
            (_, "[build failed]" | "[setup failed]") | ("", "TestMain")
        )
    },
    ..ToolKnowledge::NONE
};
