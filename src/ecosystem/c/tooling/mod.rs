//! The test runners and build tools of C and C++: CMake with ctest, and GoogleTest.

mod ctest;
mod gates;
mod google_test;

use crate::ecosystem::tooling::ToolKnowledge;
use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "CMakeLists.txt",
        commands: gates::commands,
        covers_subfolders: true,
        unknown_builds: &[
            ("meson.build", "Meson"),
            ("configure.ac", "Autotools"),
            ("SConstruct", "SCons"),
            ("xmake.lua", "xmake"),
            ("premake5.lua", "Premake"),
        ],
        writing_flags: &[("clang-format", "-i")],
        ..GateFinder::NONE
    },
    output_formats: &[
        OutputFormat::of::<ctest::Ctest>(&["\nTest project "]),
        OutputFormat::of::<google_test::GoogleTest>(&["[==========] "]),
    ],
    ..ToolKnowledge::NONE
};
