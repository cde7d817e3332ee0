//! Finds the gate of a Maven or Gradle build.

use crate::ecosystem::tooling::gates::folder::{CommandRole, FoundCommand, ProjectFolder};
use crate::model::error::Result;
use crate::model::paths::{file_name, is_one_of};

const GRADLE_FILES: &str = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";
const MAVEN_PROGRAMS: &str = "mvn mvnw mvnd";
const GRADLE_PROGRAMS: &str = "gradle gradlew";

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    let (has_maven, has_gradle) = (folder.has("pom.xml"), folder.has_one_of(GRADLE_FILES));
    if !(has_maven || has_gradle) || !folder.files().any(is_a_test_source) {
        return Ok(Vec::new());
    }
    // If the project has both builds, the one that CI runs is the one that is kept working.
    let ci_prefers_gradle =
        folder.ci_runs(GRADLE_PROGRAMS).count() > folder.ci_runs(MAVEN_PROGRAMS).count();
    let uses_gradle = has_gradle && (!has_maven || ci_prefers_gradle);
    Ok(vec![if uses_gradle {
        gradle(folder)
    } else {
        maven(folder)
    }])
}

/// True for paths such as `core/src/test/java/CartTest.java`, `src/jvmTest/kotlin/Cart.kt` and
/// `test/CartTest.java`.
fn is_a_test_source(path: &str) -> bool {
    is_one_of(file_name(path), "*.java *.kt *.groovy *.scala")
        && path
            .split('/')
            .any(|folder| is_one_of(folder, "test tests *Test"))
}

fn maven(folder: &ProjectFolder) -> FoundCommand {
    let program = if folder.has("mvnw") { "./mvnw" } else { "mvn" };
    let skips_tests = |word: &String| is_one_of(word, "-DskipTests* -Dmaven.test.skip*");
    let ci_reaches = |phases| {
        let mut runs = folder.ci_runs(MAVEN_PROGRAMS);
        runs.any(|words| {
            words.iter().any(|word| is_one_of(word, phases)) && !words.iter().any(skips_tests)
        })
    };
    // The gate goes as far as CI does, because integration tests run after `test`, and modules may
    // need each other's jars. It stops before `install`, which writes outside the project.
    let phase = if ci_reaches("verify install integration-test") {
        "verify"
    } else if ci_reaches("package") {
        "package"
    } else {
        "test"
    };
    let run = format!("{program} --batch-mode --fail-at-end {phase}");
    FoundCommand {
        known_as: vec![MAVEN_PROGRAMS],
        leaves: Some("target/classes/A.class"),
        ..folder.command(CommandRole::Test, "maven", run)
    }
}

fn gradle(folder: &ProjectFolder) -> FoundCommand {
    let program = if folder.has("gradlew") {
        "./gradlew"
    } else {
        "gradle"
    };
    // A Kotlin Multiplatform module has no `test` task, but one for each platform.
    let is_multiplatform = folder
        .files()
        .any(|file| is_one_of(file, "*src/commonMain/* *src/commonTest/*"));
    // Without `cleanTest`, Gradle skips the tests that are up to date, and writes no new reports
    // for them.
    let tasks = if is_multiplatform {
        "check"
    } else {
        "cleanTest test"
    };
    FoundCommand {
        known_as: vec![GRADLE_PROGRAMS],
        leaves: Some("build/classes/A.class"),
        ..folder.command(
            CommandRole::Test,
            "gradle",
            format!("{program} {tasks} --continue"),
        )
    }
}
