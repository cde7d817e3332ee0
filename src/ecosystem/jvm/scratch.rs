//! What Maven and Gradle need in a scratch checkout.

use crate::ecosystem::scratch::{ScratchHost, ScratchKnowledge, ScratchStep};

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    dependencies: &[".m2"],
    tool_output: &["*.class", "{.gradle,.kotlin}"],
    stale_output: &[
        // Maven keeps the classes and resources of a deleted file, and would still run them.
        "target/{classes,test-classes,maven-status,surefire-reports,failsafe-reports}",
        // Without its history, Gradle treats no task as up to date. But it then does not remove old
        // output either, so that is left out too.
        ".gradle/*/{executionHistory,taskHistory}",
        ".gradle/configuration-cache",
        "build/{classes,resources}/{main,test,java,kotlin,groovy,scala}",
        "build/{test-results,reports/tests,tmp/compile*,kotlin/compile*}",
    ],
    cache_flags: &[("--build-cache", "--no-build-cache")],
    prepare,
    ..ScratchKnowledge::NONE
};

/// Turns off caches, the Gradle daemon and `mvn install`. The daemon would outlive the checkout,
/// and `mvn install` would put a jar of the checkout's source in the user's repository, where other
/// projects would find it.
fn prepare(_: &dyn ScratchHost) -> Vec<ScratchStep> {
    let gradle = "-Dorg.gradle.caching=false -Dorg.gradle.daemon=false";
    let maven =
        "-Dmaven.install.skip=true -Dmaven.deploy.skip=true -Dmaven.build.cache.enabled=false";
    vec![
        ScratchStep::AddOptions("GRADLE_OPTS", gradle.to_owned()),
        ScratchStep::AddOptions("MAVEN_OPTS", maven.to_owned()),
    ]
}
