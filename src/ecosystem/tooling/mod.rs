//! Describes how an ecosystem's test runners report their results, and how `init` finds its gates.

pub mod gates;
pub mod results;

use std::sync::LazyLock;

use self::gates::finder::{GENERAL, GateFinder};
use self::results::reader::OutputFormat;
use self::results::tap;
use self::results::tasks::TaskFormat;
use super::ECOSYSTEMS;

/// What loopdb knows of one ecosystem's tools. Fill in the fields that apply, and take the rest
/// from [`Self::NONE`].
pub struct ToolKnowledge {
    /// How `init` finds a project's test and lint commands.
    pub gates: GateFinder,
    /// One format for each test runner whose printed output can be read. To add a runner, implement
    /// [`results::reader::Reader`] in a file of the ecosystem's `tooling` folder, and list it here.
    pub output_formats: &'static [OutputFormat],
    /// One format for each tool that runs the tests of several packages and mixes their output.
    pub task_formats: &'static [TaskFormat],
    /// One entry for each build tool that writes JUnit XML by default.
    pub reports: &'static [BuildReports],
    /// Takes the `classname` and `name` of a JUnit `<testcase>`, and returns true if it is not a
    /// real test but a placeholder for something that failed to build, load or set up. Such an
    /// entry disappears once the fault is fixed, and that must not look like a removed test.
    pub is_junit_stand_in: fn(&str, &str) -> bool,
    /// Environment variables that make a tool print test results that it would otherwise hide.
    /// Every gate gets them, unless the user has set them. They must change nothing except what is
    /// printed.
    pub environment: &'static [(&'static str, &'static str)],
}

impl ToolKnowledge {
    pub const NONE: Self = Self {
        gates: GateFinder::NONE,
        output_formats: &[],
        task_formats: &[],
        reports: &[],
        is_junit_stand_in: |_, _| false,
        environment: &[],
    };
}

/// Where a build tool leaves the JUnit XML of its tests.
pub struct BuildReports {
    /// The tool's name, which is stored as the gate's `runner`.
    pub runner: &'static str,
    /// The words by which a gate's command calls the tool.
    pub programs: &'static [&'static str],
    /// The files that make a folder one of the tool's modules.
    pub manifests: &'static [&'static str],
    /// The report files, relative to a module's folder.
    pub globs: &'static [&'static str],
}

pub fn all() -> impl Iterator<Item = &'static ToolKnowledge> {
    ECOSYSTEMS.iter().map(|ecosystem| ecosystem.tooling)
}

/// Returns the gate finder of every ecosystem, and the general one.
pub fn gate_finders() -> impl Iterator<Item = &'static GateFinder> {
    all().map(|tools| &tools.gates).chain([&GENERAL])
}

/// Returns the output formats of every ecosystem, and TAP.
pub fn output_formats() -> &'static [&'static OutputFormat] {
    static FORMATS: LazyLock<Vec<&OutputFormat>> = LazyLock::new(|| {
        let of_ecosystems = all().flat_map(|tools| tools.output_formats);
        of_ecosystems.chain([&tap::FORMAT]).collect()
    });
    &FORMATS
}

/// Returns the task formats of every ecosystem.
pub fn task_formats() -> &'static [&'static TaskFormat] {
    static FORMATS: LazyLock<Vec<&TaskFormat>> =
        LazyLock::new(|| all().flat_map(|tools| tools.task_formats).collect());
    &FORMATS
}
