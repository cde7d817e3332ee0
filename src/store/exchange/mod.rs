//! Moving runs out of the store and into it, for `dump`, `import`, `push` and `fetch`.

mod archive;
pub mod arriving;
mod dump;
mod joining;
pub mod keel;
pub mod merged;
pub mod merger;
mod outgoing;
mod remote_copies;
