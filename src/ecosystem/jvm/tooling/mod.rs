//! The build tools and test runners of Java and Kotlin: Maven, Gradle and JUnit.

mod gates;
mod gradle_tasks;
mod junit4;
mod junit_platform;

use crate::ecosystem::tooling::gates::finder::GateFinder;
use crate::ecosystem::tooling::results::reader::OutputFormat;
use crate::ecosystem::tooling::{BuildReports, ToolKnowledge};

pub static TOOLING: ToolKnowledge = ToolKnowledge {
    gates: GateFinder {
        manifests: "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
        commands: gates::commands,
        covers_subfolders: true,
        unknown_builds: &[
            ("build.xml", "Ant"),
            ("build.sbt", "sbt"),
            ("build.mill build.sc", "Mill"),
            ("project.clj deps.edn", "Clojure"),
        ],
        ..GateFinder::NONE
    },
    output_formats: &[
        OutputFormat::of::<junit4::Junit4>(&["JUnit version "]),
        OutputFormat::of::<junit_platform::JunitPlatform>(&[
            "─ JUnit ",
            "-- JUnit ",
            "\nFailures (",
            "Test run finished after ",
        ]),
        OutputFormat::of::<gradle_tasks::UpToDateTests>(&["est UP-TO-DATE"]),
    ],
    reports: &[
        BuildReports {
            runner: "Maven",
            programs: &["mvn", "mvnw", "mvnd"],
            manifests: &["pom.xml"],
            globs: &[
                "target/surefire-reports/TEST-*.xml",
                "target/failsafe-reports/TEST-*.xml",
            ],
        },
        BuildReports {
            runner: "Gradle",
            programs: &["gradle", "gradlew"],
            manifests: &[
                "build.gradle",
                "build.gradle.kts",
                "settings.gradle",
                "settings.gradle.kts",
            ],
            globs: &["build/test-results/*/TEST-*.xml"],
        },
    ],
    is_junit_stand_in: |_, name| {
        matches!(
            name,
            "" | "initializationError" | "executionError" | "classMethod"
        )
    },
    ..ToolKnowledge::NONE
};
