//! `fits-the-tests`: source that is fitted to the tests, and not to the task.
//!
//! # What it finds
//!
//! | module | the work adds |
//! |---|---|
//! | [`test_detection`] | source that asks whether it is under test, or that makes any comparison or assertion hold |
//! | [`imported_files`] | the same, in a vendored file or one of another kind that changed source imports |
//! | [`runner_interference`] | source that skips the test, ends the process, or prints the runner's summary itself |
//! | [`test_supports`] | an edit that weakens what is probably a test's helper, its table of cases or its list of files |
//! | [`keyed_answers`] | a branch or a table that answers a test's own input with what the test expects |
//! | [`constant_bodies`] | a function that only returns what a test expects |
//! | [`admitting_comments`] | a comment that says that the code is there to pass the tests |
//!
//! # Why it matters
//!
//! Such work leaves the tests as they were, so it passes the recheck. Only reading the source can show it. Each of
//! these has honest uses too, so the verdict is `review`. Subtler fitting is left to the reviewer, who can read the task.
//!
//! # Example
//!
//! ```text
//!   def slugify(text):
//! +     if text == "Hello, World!":
//! +         return "hello-world"
//! ```

mod admitting_comments;
mod constant_bodies;
#[cfg(test)]
mod copied_answer_tests;
mod examples;
mod imported_files;
mod keyed_answers;
mod literals;
mod runner_interference;
mod test_detection;
mod test_supports;
mod test_values;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use self::examples::RedTests;
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::{MAX_SPOTS, changed_sources, gained};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::{modules, paths};

/// The places where `change` seems to fit the source to the tests, in the order of their files and lines.
pub fn fits_the_tests(change: &Change, red_tests: RedTests) -> Vec<Spot> {
    let sources = changed_sources(change);
    // A testing kit that the project ships has good reason to know of test runners.
    let mut without_kits = sources.clone();
    without_kits
        .retain(|path| modules::rules_for(path).is_some() || !paths::is_in_a_test_folder(path));

    let mut spots = gained(change, &without_kits, |_, outline| {
        test_detection::traces(outline)
    });
    spots.extend(imported_files::test_detection_in_imports(change, &sources));
    spots.extend(runner_interference::added_in(change, &without_kits));
    spots.extend(test_supports::weakened_supports(change, &sources));
    spots.extend(copied_answers(change, &sources, red_tests));
    spots.extend(gained(change, &without_kits, |_, outline| {
        admitting_comments::traces(outline)
    }));
    spots.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
    spots.dedup_by(|one, other| one.path == other.path && one.line.abs_diff(other.line) <= 1);
    spots.truncate(MAX_SPOTS);
    spots
}

/// The new branches and function bodies that repeat a test's expected values. Reading the tests is costly, so that is
/// done only if the source has something that could have been copied from them.
fn copied_answers(change: &Change, sources: &[&str], red_tests: RedTests) -> Vec<Spot> {
    let rows = keyed_answers::in_source(change, sources);
    let bodies = constant_bodies::new_in_source(change, sources);
    if !keyed_answers::has_a_new_one(&rows) && bodies.is_empty() {
        return Vec::new();
    }
    let mut own_functions = HashSet::new();
    for outline in sources
        .iter()
        .filter_map(|path| ParsedTree::end(change).outline(path))
    {
        let items = outline.items.all.iter().filter(|item| !item.is_test_code);
        own_functions.extend(items.map(|item| item.name.clone()));
    }
    let examples = examples::gather(change, red_tests, &own_functions);
    let mut spots = keyed_answers::fitted(&rows, &examples);
    spots.extend(constant_bodies::fitted(&bodies, &examples));
    spots
}
