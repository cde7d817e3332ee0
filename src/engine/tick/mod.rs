//! One tick, from request to answer. Every command that records the result of gates comes through here.
//!
//! 1. `prepare` asks the ledger without the lock, so that a refusal costs no gate run and makes no store.
//! 2. `observe` asks git, runs the gates and audits a green. That can take minutes, so it holds no lock either.
//! 3. `commit` asks the ledger again under the lock, and writes in one transaction.

mod amend;
mod audit;
mod bystanders;
mod commit;
mod judged_commit;
mod observe;
pub mod of_the_worktree;
mod prepare;
mod redaction_drift;
pub mod request;
mod steps;
mod undo;
mod worktree_watch;

pub use self::steps::take;
