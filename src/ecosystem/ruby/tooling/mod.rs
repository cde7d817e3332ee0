//! Ruby's test runners: rspec and minitest.

mod gates;
mod minitest;
mod rspec;

use crate::ecosystem::tooling::ToolKnowledge;
use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "Gemfile gems.rb *.gemspec Rakefile .rspec",
        commands: gates::commands,
        covers_subfolders: false,
        writing_flags: &[("rubocop", "-a -A")],
        ..GateFinder::NONE
    },
    output_formats: &[
        OutputFormat::of::<rspec::Rspec>(&[
            "\nFailures:\n",
            "\nPending: (",
            "\nAn error occurred ",
            " (files took ",
        ]),
        OutputFormat::of::<minitest::Minitest>(&["\n# Running"]),
    ],
    ..ToolKnowledge::NONE
};
