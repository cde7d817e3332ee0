//! The test runners and the package manager of PHP: PHPUnit, Pest and Composer.

mod gates;
mod pest;
mod phpunit;
#[cfg(test)]
mod tests;

use crate::ecosystem::tooling::ToolKnowledge;
use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "composer.json phpunit.xml phpunit.xml.dist phpunit.dist.xml",
        commands: gates::commands,
        covers_subfolders: true,
        formatters: &["php-cs-fixer fix", "phpcbf", "rector"],
        ..GateFinder::NONE
    },
    output_formats: &[
        OutputFormat::of::<phpunit::Phpunit>(&[
            "\nPHPUnit ",
            "\nParaTest ",
            "PHPUnit\\TextUI",
            " inside PHPUnit.",
        ]),
        OutputFormat::of::<pest::Pest>(&["\n  Tests:  "]),
    ],
    ..ToolKnowledge::NONE
};
