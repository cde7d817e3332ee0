//! Rust's test runners: `cargo test` and nextest.

mod cargo;
mod cargo_build;
mod gates;
mod nextest;

use crate::ecosystem::tooling::ToolKnowledge;
use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "Cargo.toml",
        commands: gates::commands,
        covers_subfolders: true,
        formatters: &["rustfmt", "cargo fmt"],
        ..GateFinder::NONE
    },
    output_formats: &[
        OutputFormat::of::<cargo::Cargo>(&["\nrunning "]),
        OutputFormat::of::<cargo_build::CargoBuild>(&[
            "could not compile `",
            "custom build command for `",
        ]),
        OutputFormat::of::<nextest::Nextest>(&["test across ", "tests across "]),
    ],
    ..ToolKnowledge::NONE
};
