//! What Ruby's tools need in a scratch checkout.

use crate::ecosystem::scratch::{ScratchHost, ScratchKnowledge, ScratchStep};

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    dependencies: &["vendor/{bundle,cache}", ".bundle/ruby"],
    tool_output: &["tmp/{cache,storage}", ".yardoc"],
    stale_output: &[
        // Bootsnap caches compiled source, and the path at which it found each file.
        "tmp/cache/bootsnap*",
        // `rspec --only-failures` reads these.
        "{.rspec_status,spec/examples.txt}",
        "coverage/{.resultset.json,.resultset.json.lock,.last_run.json}",
    ],
    prepare,
    ..ScratchKnowledge::NONE
};

/// Turns off Spring, which keeps the application loaded between runs and would outlive the
/// checkout.
fn prepare(_: &dyn ScratchHost) -> Vec<ScratchStep> {
    vec![ScratchStep::Set("DISABLE_SPRING", "1".into())]
}
