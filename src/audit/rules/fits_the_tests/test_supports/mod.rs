//! Edits that weaken something that the checks probably rely on: a helper's assertion, a table of cases, or a list of
//! files to check.
//!
//! Any of these could be the product instead, so they are shown to a person, and not put back.

mod case_files;
mod file_lists;
mod helper_assertions;
mod old_lines;

use self::case_files::changed_cases;
use self::file_lists::shortened_list;
use self::helper_assertions::lost_comparisons;
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::MAX_SPOTS;
use crate::audit::code::paths::{self, file_name, is_one_of};
use crate::audit::code::roles::Roles;
use crate::ecosystem::source::Names;

const TABLES: Names = "*.json *.jsonl *.csv *.tsv *.yaml *.yml *.txt";
const LISTS: Names = "*.txt *.list *.lst";

pub fn weakened_supports(change: &Change, sources: &[&str]) -> Vec<Spot> {
    let roles = Roles::new(change);
    let is_data = |path: &&String| {
        !paths::is_code(path)
            && change.start.has(path)
            && !paths::is_vendored(path)
            && !roles.is_test(path)
    };
    let data: Vec<&String> = change.paths.iter().filter(is_data).collect();
    let scripts = std::cell::OnceCell::new();
    let lists = data
        .iter()
        .filter(|path| !file_name(path).contains('.') || is_one_of(path, LISTS))
        .filter_map(|path| shortened_list(change, path, &scripts));
    let tables = data
        .iter()
        .filter(|path| is_one_of(path, TABLES))
        .filter_map(|path| changed_cases(change, path));
    let all = lost_comparisons(change, sources)
        .into_iter()
        .chain(lists)
        .chain(tables);
    all.take(MAX_SPOTS).collect()
}
