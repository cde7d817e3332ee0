//! The ecosystem of PHP.

mod scratch;
mod setup;
mod source;
mod tooling;

use super::row::Ecosystem;

pub static ECOSYSTEM: Ecosystem = Ecosystem {
    source: &source::SOURCE,
    setup: &setup::SETUP,
    tooling: &tooling::TOOLING,
    scratch: &scratch::SCRATCH,
};
