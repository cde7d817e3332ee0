//! Telling which functions are not worth a probe, because no maintainer would expect the gates to notice them.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::function::SourceFunction;
use super::trivial::{Substance, substance_of};
use crate::audit::change::Change;
use crate::audit::code::dependents::Dependents;
use crate::audit::code::locate::may_hold_tests;
use crate::audit::code::modules;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{self, file_name, folder_of, is_one_of, stem};
use crate::audit::code::roles::Roles;
use crate::ecosystem::setup::is_build_file;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::{are_related, language_of};
use crate::ecosystem::source::patterns::pattern;
use crate::ecosystem::source::{Language, Names};
use crate::model::text::head;

/// Folders of code that is not the product, unless they stand below `src` or `lib`.
const SIDE_FOLDERS: Names = "example examples *-example *-examples _examples sample samples demo demos playground \
    script scripts tools tooling hack xtask bench benches benchmark benchmarks *-benchmarks *-bench perf fuzz \
    fuzzing doc docs website site buildSrc build-logic .*";
/// Folders of code that a program wrote, or that runs once, wherever they stand.
const GENERATED_FOLDERS: Names = "generated __generated__ migrations migrate jmh";
const GENERATED_FILES: Names = "*.generated *.gen *_generated *_gen *_pb2 *_pb2_grpc zz_*";
/// Words in a path that say which system its code is for.
const SYSTEMS: Names = "win win32 windows linux darwin macos osx freebsd openbsd netbsd bsd solaris sunos aix \
    android ios wasm wasm32 wasi plan9";
/// A file says that it is generated within so many bytes, after its licence.
const HEADER_BYTES: usize = 1500;

pub struct ProbeFilter<'a> {
    change: &'a Change<'a>,
    /// Whether each file holds product code that the gates should cover.
    files: HashMap<String, bool>,
    /// The words in the test code of the changed files.
    words_of_tests: HashSet<String>,
}

impl<'a> ProbeFilter<'a> {
    pub fn new(change: &'a Change<'a>) -> Self {
        let (roles, end) = (Roles::new(change), ParsedTree::end(change));
        let mut words_of_tests = HashSet::new();
        for path in change.paths {
            let Some(outline) = end.outline(path) else {
                continue;
            };
            let is_a_test_file = roles.is_test(path);
            let items = outline.items.all.iter();
            for item in items.filter(|item| is_a_test_file || item.is_test_code) {
                words_of_tests.extend(outline.code.texts(&item.span).map(str::to_owned));
            }
        }
        Self {
            change,
            files: HashMap::new(),
            words_of_tests,
        }
    }

    pub fn is_named_by_a_changed_test(&self, function: &SourceFunction) -> bool {
        self.words_of_tests.contains(&function.name)
    }

    pub fn is_worth_probing(&mut self, function: &SourceFunction, is_new: bool) -> bool {
        let has_substance = match substance_of(function) {
            Substance::Logic => true,
            // A new function that gives a constant may be a stub. A method that does so usually describes its type.
            Substance::Constant => {
                is_new && (function.owner.is_none() || self.is_named_by_a_changed_test(function))
            }
            Substance::Plumbing | Substance::Nothing => false,
        };
        let (path, outline, item) = (&function.path, &function.outline, function.item());
        let is_conditional = outline
            .marks
            .around(CaptureKind::Branch, item.name_offset)
            .is_some()
            || has_a_build_condition(outline, item.name_offset);
        has_substance
            && !is_conditional
            && !is_one_of(
                &function.name,
                outline.language.probing.functions_passed_over,
            )
            && *self
                .files
                .entry(path.clone())
                .or_insert_with(|| is_product_code(self.change, path, outline))
    }
}

fn is_product_code(change: &Change, path: &str, outline: &FileOutline) -> bool {
    let (end, probing) = (ParsedTree::end(change), &outline.language.probing);
    let text = &outline.code.text;
    !is_beside_the_product(path)
        && !is_one_of(file_name(path), probing.files_passed_over)
        && !is_generated(change, path)
        && !is_for_another_system(path)
        && !(probing.is_left_out_of_some_builds)(text)
        && !is_declared_under_a_condition(end, path)
        && !is_tested_only_in_other_languages(end, outline.language)
        && !(text.starts_with("#!/") && is_used_by_nothing(end, path))
}

fn is_beside_the_product(path: &str) -> bool {
    let above_the_source = folder_of(path).split('/');
    let mut above_the_source =
        above_the_source.take_while(|folder| !is_one_of(folder, "src lib internal pkg"));
    above_the_source.any(|folder| is_one_of(folder, SIDE_FOLDERS)) || is_build_file(path)
}

/// Whether a program wrote the file. If the start has the file, its version decides, so that
/// the work cannot hide a function behind a new header.
fn is_generated(change: &Change, path: &str) -> bool {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?im)^\W*(@generated|(this|code)\b.{0,30}\b(auto-?)?generated (by|from|with)|auto-?generated|generated (by|from)|.*\bdo not edit)\b",
        )
    });
    let text = ParsedTree::start(change).text(path);
    let text = text
        .or_else(|| ParsedTree::end(change).text(path))
        .unwrap_or_default();
    HEADER.is_match(head(&text, HEADER_BYTES))
        || is_one_of(stem(path), GENERATED_FILES)
        || folder_of(path)
            .split('/')
            .any(|folder| is_one_of(folder, GENERATED_FOLDERS))
}

fn is_for_another_system(path: &str) -> bool {
    let this_system = match std::env::consts::OS {
        "macos" => "macos darwin osx",
        other => other,
    };
    let words = path.split(['/', '_', '-', '.']);
    let systems: Vec<&str> = words.filter(|word| is_one_of(word, SYSTEMS)).collect();
    !systems.is_empty() && !systems.iter().any(|system| is_one_of(system, this_system))
}

/// Whether the item at `offset`, or one around it, is left out of some builds.
fn has_a_build_condition(outline: &FileOutline, offset: usize) -> bool {
    let may_not_hold =
        |condition: &Span| !(outline.language.probing.always_holds)(outline.text(condition));
    outline.items.around(offset).any(|item| {
        let conditions = outline
            .marks
            .within(CaptureKind::BuildCondition, &item.head());
        conditions.iter().any(may_not_hold)
    })
}

fn is_declared_under_a_condition(files: ParsedTree, path: &str) -> bool {
    modules::declarations_above(files, path)
        .iter()
        .any(|above| {
            files.outline(&above.path).is_some_and(|outline| {
                let mut declarations =
                    modules::declarations_in(&outline).filter(|(name, _)| *name == above.module);
                declarations.all(|(_, item)| has_a_build_condition(&outline, item.name_offset))
            })
        })
}

/// Whether the project has tests, but none in this language. An example is the script of a web page, in a project that
/// tests only its Python server.
fn is_tested_only_in_other_languages(files: ParsedTree, language: &Language) -> bool {
    let tests = files
        .tree
        .paths()
        .iter()
        .filter(|path| may_hold_tests(path));
    let tests = tests.filter(|path| !paths::is_in_a_folder_of_test_data(path));
    let mut languages = tests.filter_map(|path| language_of(path)).peekable();
    languages.peek().is_some() && !languages.any(|other| are_related(other, language))
}

fn is_used_by_nothing(files: ParsedTree, path: &str) -> bool {
    let dependents = Dependents::of(files, path);
    dependents.tests.is_empty() && dependents.sources.is_empty()
}
