//! The rules of the verdict. Each file or folder holds one rule, and its doc comment says what the rule finds and why
//! that matters. `naming` and `shared_edits` are not rules, but help several of them to word their findings.

pub mod check_suppressed;
pub mod fits_the_tests;
pub mod flaky_baseline;
pub mod green_with_failures;
pub mod hollow_test;
mod naming;
pub mod never_red;
pub mod no_change;
pub mod not_reproducible;
pub mod not_seen_to_pass;
pub mod old_tests_fail;
pub mod only_renamed;
pub mod protected_path;
pub mod red_test_dropped;
pub mod replaced_dependency;
pub mod setup_changed;
mod shared_edits;
pub mod test_silenced;
pub mod tests_vanished;
pub mod tests_weakened;
pub mod unfinished;
pub mod unloadable_tests;
pub mod unread_source;
pub mod untested;
