//! Tests `push`, `fetch` and `prune --remote`, with the real git and remotes at `file://` addresses.

mod bad_remotes;
mod evidence;
mod forks;
mod interruptions;
mod ledger;
mod losses;
mod settings;
mod slow_hosts;
mod team;
mod withholding;
