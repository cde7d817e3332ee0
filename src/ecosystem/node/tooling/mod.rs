//! The runners of JavaScript and TypeScript, and the tools that run them across a workspace.

mod bun;
mod gates;
mod jest;
mod mocha;
mod node_spec;
mod vitest;
mod workspace;
mod workspace_tasks;

use crate::ecosystem::tooling::ToolKnowledge;
use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;
use crate::ecosystem::tooling::results::words::is_javascript_file;

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "package.json",
        commands: gates::commands,
        covers_subfolders: true,
        unknown_builds: &[("deno.json deno.jsonc", "Deno")],
        formatters: &["deno fmt"],
        writing_flags: &[("prettier", "-w")],
    },
    output_formats: &[
        OutputFormat::of::<bun::Bun>(&["bun test v"]),
        OutputFormat::of::<node_spec::NodeSpec>(&["✔ ", "✖ ", "ℹ tests"]),
        OutputFormat::of::<jest::Jest>(&[
            "\nPASS ",
            "PASS  ",
            "\nFAIL",
            "FAIL  ",
            "Test Suites: ",
            "No tests found",
        ]),
        OutputFormat::of::<vitest::Vitest>(&["RUN  "]),
        OutputFormat::of::<mocha::Mocha>(&["✔ ", "✓ ", "passing (", "Exception during run"]),
    ],
    task_formats: workspace_tasks::FORMATS,
    // jest uses this class name for a file that did not load. Vitest uses the file's path as both
    // class and name.
    is_junit_stand_in: |class, name| {
        class == "Test suite failed to run"
            || class == name && !name.contains(' ') && is_javascript_file(name)
    },
    // By default, nx 24 shows only the output of the tasks that fail.
    environment: &[("NX_DEFAULT_OUTPUT_STYLE", "static")],
    ..ToolKnowledge::NONE
};
