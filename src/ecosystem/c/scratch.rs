//! What the tools of C and C++ need in a scratch checkout.
//!
//! make and ninja compare file times. The checkout's source is newer than every copied file, so
//! they rebuild it by themselves.

use crate::ecosystem::scratch::{
    MarkedFolder, ScratchHost, ScratchKnowledge, ScratchStep, ToolFolder,
};

pub static SCRATCH: ScratchKnowledge = ScratchKnowledge {
    tool_output: &[
        "*.{o,a,so,dylib,gcno,profraw}",
        "{CMakeFiles,.deps,cmake-build-*}",
    ],
    // Coverage counts add up from run to run, and `ctest --rerun-failed` reads the list of the last
    // failures.
    stale_output: &["*.gcda", "Testing/Temporary"],
    marked_folders: &[
        MarkedFolder {
            name: None,
            marker: "CMakeCache.txt",
            kind: ToolFolder::Configured,
        },
        // Meson stores the source folder's path in a binary file, where it cannot be rewritten.
        MarkedFolder {
            name: None,
            marker: "meson-private",
            kind: ToolFolder::Immovable,
        },
    ],
    prepare,
    ..ScratchKnowledge::NONE
};

/// Makes ccache read-only. Objects built in the checkout would only push the user's own out of the
/// cache.
fn prepare(_: &dyn ScratchHost) -> Vec<ScratchStep> {
    vec![ScratchStep::Set("CCACHE_READONLY", "1".into())]
}
