//! The four parts that every ecosystem has.

use super::scratch::ScratchKnowledge;
use super::setup::SetupKnowledge;
use super::source::SourceKnowledge;
use super::tooling::ToolKnowledge;

/// One language, or a family of languages, together with its tools.
pub struct Ecosystem {
    /// How its source and tests are read.
    pub source: &'static SourceKnowledge,
    /// Which files decide what its builds, runners and linters do.
    pub setup: &'static SetupKnowledge,
    /// How its runners report, and how `init` finds its gates.
    pub tooling: &'static ToolKnowledge,
    /// What its tools need so that they really run the tests in a scratch checkout.
    pub scratch: &'static ScratchKnowledge,
}
