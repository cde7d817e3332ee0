//! `loopdb push` and `loopdb fetch`: sharing the history through a git remote.
//!
//! The remote keeps the history in many refs, which are called shards. A shard of the ledger has a
//! file for each pushed version of a run, and such a file is called a copy. A shard of evidence has
//! a folder for each tick. `docs/reference/remote-format.md` has the layout.
//!
//! Both commands first download the shards that they need into a cache, and then work from the
//! disk. So the store is never locked while they wait for the network.

mod bad_files;
mod evidence_check;
pub mod fetch;
mod fetch_evidence;
mod fetch_runs;
mod incoming;
mod link;
pub mod prune;
pub mod push;
mod push_evidence;
mod push_runs;
mod run_file;
mod screening;
mod survey;
mod upload;
pub mod withheld;
