//! What the tools of JavaScript and TypeScript need in a scratch checkout.
//!
//! jest and vitest cache compiled files by their content, and never cache a test's result, so they
//! need nothing here.

use crate::ecosystem::scratch::{ScratchHost, ScratchKnowledge, ScratchStep};

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    dependencies: &["{node_modules,bower_components,.yarn,.pnpm-store,.npm}"],
    tool_output: &[
        "{.next,.nuxt,.svelte-kit,.parcel-cache,.vite,.nx}",
        "{playwright-report,lcov-report,coverage-final.json,clover.xml}",
    ],
    stale_output: &[
        "{.turbo,.wireit,.nyc_output}",
        ".nx/{cache,workspace-data}",
        "{.eslintcache,.stylelintcache,*.tsbuildinfo}",
    ],
    path_holders: &["node_modules/.bin/*", "node_modules/.prisma/**"],
    found_above: &["node_modules"],
    prepare,
    ..ScratchKnowledge::NONE
};

/// Turns off the caches and daemons of turbo, nx and wireit. They replay a task's log if its
/// declared inputs are unchanged, and those inputs may leave out a test. A daemon would outlive the
/// checkout.
fn prepare(_: &dyn ScratchHost) -> Vec<ScratchStep> {
    let settings = [
        ("TURBO_FORCE", "true"),
        ("TURBO_REMOTE_CACHE_READ_ONLY", "true"),
        ("TURBO_DAEMON", "false"),
        ("NX_SKIP_NX_CACHE", "true"),
        ("NX_SKIP_REMOTE_CACHE", "true"),
        ("NX_NO_CLOUD", "true"),
        ("NX_DAEMON", "false"),
        ("WIREIT_CACHE", "none"),
    ];
    let folders = [
        "TURBO_CACHE_DIR",
        "NX_CACHE_DIRECTORY",
        "NX_WORKSPACE_DATA_DIRECTORY",
    ];
    settings
        .into_iter()
        .map(|(name, value)| ScratchStep::Set(name, value.into()))
        .chain(folders.map(ScratchStep::EmptyFolder))
        .collect()
}
