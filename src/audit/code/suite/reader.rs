//! Reading the tests of one tree, with the helpers that they call.

use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;
use std::collections::HashSet;
use std::rc::Rc;

use super::calls::{count_of_the_words, is_a_statement, is_called, receiver_of};
use super::checks::{Callee, TestCheck, checks_of};
use super::unit::{TestUnit, UnitKind, units_of};
use super::wording::{CheckStrength, Operands, is_named_as_an_assertion};
use crate::audit::change::Change;
use crate::audit::code::cache::Answers;
use crate::audit::code::lines::Multiset;
use crate::audit::code::outline::items::ItemKind;
use crate::audit::code::outline::tokens::TokenKind;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{self, file_name, folder_of, is_one_of, stem};
use crate::audit::code::roles::Roles;
use crate::ecosystem::source::Names;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::check_words::{SELF_NAMES, SUPPORT_FILES};
use crate::ecosystem::source::languages::{are_related, language_of};

/// A test's helpers are looked for in so many other files, the nearest first.
const MAX_SUPPORT_FILES: usize = 20;
/// Helpers that call helpers are followed so deep.
const MAX_HELPER_DEPTH: usize = 6;
/// These files test a utility class of the product, so their names do not mean that other tests share them.
const TESTS_OF_UTILITIES: Names = "*UtilTest *UtilsTest *HelperTest *HelpersTest";

/// What one unit checks, and what it speaks of.
pub struct UnitReading {
    pub checks: Vec<TestCheck>,
    /// Its own literals and names.
    pub operands: Operands,
    /// Its literals and names, with those of the helpers, tables and constants that it uses.
    pub vocabulary: HashSet<String>,
}

impl UnitReading {
    /// The checks that can fail the test.
    pub fn live_checks(&self) -> impl Iterator<Item = &TestCheck> {
        self.checks.iter().filter(|check| check.defect.is_none())
    }

    /// Its live checks that `other` does not have word for word.
    pub fn checks_beyond(&self, other: Option<&Self>) -> Vec<&TestCheck> {
        let mut stock = Multiset::default();
        for check in other.into_iter().flat_map(Self::live_checks) {
            stock.add(check.key);
        }
        self.live_checks()
            .filter(|check| !stock.take(check.key))
            .collect()
    }
}

/// Reads the units of one tree, and remembers what it has read.
pub struct SuiteReader<'a> {
    pub files: ParsedTree<'a>,
    roles: Roles<'a>,
    units: Answers<Rc<[Rc<TestUnit>]>>,
    /// The reading of each unit. It is None while that unit is being read, which ends the recursion if helpers call
    /// each other.
    readings: Answers<Option<Rc<UnitReading>>>,
    depth: Cell<usize>,
    support_files: Answers<Rc<[String]>>,
    /// For a name and the file that uses it, the helpers of that name in another file.
    helpers_elsewhere: Answers<Vec<Rc<TestUnit>>>,
    test_files: OnceCell<Vec<String>>,
    source_functions: OnceCell<HashSet<String>>,
}

impl<'a> SuiteReader<'a> {
    pub fn new(change: &'a Change<'a>, files: ParsedTree<'a>) -> Self {
        Self {
            files,
            roles: Roles::new(change),
            units: Answers::default(),
            readings: Answers::default(),
            depth: Cell::default(),
            support_files: Answers::default(),
            helpers_elsewhere: Answers::default(),
            test_files: OnceCell::new(),
            source_functions: OnceCell::new(),
        }
    }

    /// The units of a file. There are none if it has no test code, or cannot be parsed.
    pub fn units_in(&self, path: &str) -> Rc<[Rc<TestUnit>]> {
        self.units.get_or(path, || {
            let is_run = !paths::is_vendored(path) && !paths::is_in_a_folder_of_test_data(path);
            let outline = is_run.then(|| self.files.outline(path)).flatten();
            let units = outline.map(|outline| units_of(path, &outline, self.roles.is_test(path)));
            units.into_iter().flatten().map(Rc::new).collect()
        })
    }

    /// The names of the functions in the changed source files.
    pub fn source_functions(&self) -> &HashSet<String> {
        self.source_functions.get_or_init(|| {
            let mut names = HashSet::new();
            let sources = self
                .files
                .changed
                .iter()
                .filter(|path| self.roles.is_source(path));
            for outline in sources.filter_map(|path| self.files.outline(path)) {
                let functions = outline
                    .items
                    .all
                    .iter()
                    .filter(|item| item.kind == ItemKind::Function && !item.is_test_code);
                names.extend(functions.map(|function| function.name.clone()));
            }
            names
        })
    }

    /// The files in a known language whose paths say that they are tests, or help them.
    pub fn test_files(&self) -> &[String] {
        self.test_files.get_or_init(|| {
            let all = self.files.tree.paths().iter().map(String::as_str);
            let is_of_the_tests = |path: &str| paths::is_test(path) || stem(path) == "conftest";
            all.filter(|path| language_of(path).is_some() && is_of_the_tests(path))
                .map(str::to_owned)
                .collect()
        })
    }

    pub fn read(&self, unit: &TestUnit) -> Rc<UnitReading> {
        let key = Self::key_of(unit);
        if let Some(Some(reading)) = self.readings.get(&key) {
            return reading;
        }
        self.readings.insert(&key, None);
        self.depth.set(self.depth.get() + 1);
        let reading = Rc::new(UnitReading {
            checks: checks_of(unit, &|index| self.callee_at(unit, index)),
            operands: Operands::of(&unit.outline.code, unit.tokens.iter().copied()),
            vocabulary: self.vocabulary_of(unit),
        });
        self.depth.set(self.depth.get() - 1);
        self.readings.insert(&key, Some(reading.clone()));
        reading
    }

    fn key_of(unit: &TestUnit) -> String {
        format!("{:?} {:?} {}", unit.kind, unit.span, unit.path)
    }

    /// The reading of a helper. None if it is being read already, or too many helpers lie between it and the test.
    fn read_helper(&self, helper: &TestUnit) -> Option<Rc<UnitReading>> {
        match self.readings.get(&Self::key_of(helper)) {
            Some(known) => known,
            None => (self.depth.get() < MAX_HELPER_DEPTH).then(|| self.read(helper)),
        }
    }

    fn vocabulary_of(&self, unit: &TestUnit) -> HashSet<String> {
        let (outline, code) = (&unit.outline, &unit.outline.code);
        let mut indexes = unit.tokens.clone();
        indexes.extend(unit.rows().flat_map(|row| code.indexes(row)));
        // A test that is declared in a loop is run with that loop's rows.
        if outline
            .marks
            .around(CaptureKind::CaseLoop, unit.name_offset)
            .is_some()
        {
            let units = self.units_in(&unit.path);
            let tables = units.iter().flat_map(|outer| &outer.tables);
            let around = tables.filter(|table| {
                table
                    .in_a_loop
                    .as_ref()
                    .is_some_and(|span| span.contains(&unit.name_offset))
            });
            indexes.extend(
                around
                    .flat_map(|table| &table.rows)
                    .flat_map(|row| code.indexes(row)),
            );
        }
        let (mut vocabulary, mut seen) = (HashSet::new(), HashSet::new());
        for &index in unit
            .tokens
            .iter()
            .filter(|&&index| code.is(index, TokenKind::Word))
        {
            if !seen.insert(code.at(index)) {
                continue;
            }
            let value = unit.definitions.visible(
                code.at(index),
                code.offset_of(index),
                &unit.span,
                outline,
            );
            indexes.extend(value.into_iter().flat_map(|value| code.indexes(value)));
            for helper in self.helpers_named_at(unit, index) {
                vocabulary.extend(
                    self.read_helper(&helper)
                        .iter()
                        .flat_map(|reading| reading.vocabulary.clone()),
                );
            }
        }
        vocabulary.extend(
            indexes
                .into_iter()
                .map(|index| code.value_at(index).to_owned()),
        );
        vocabulary
    }

    /// What is known of the function that the name at `index` stands for.
    fn callee_at(&self, unit: &TestUnit, index: usize) -> Callee {
        let code = &unit.outline.code;
        let is_on_another_object = receiver_of(code, index)
            .is_some_and(|receiver| !is_one_of(code.at(receiver), SELF_NAMES));
        let helpers = self.helpers_named_at(unit, index);
        if helpers.is_empty() {
            let name = code.at(index);
            let is_source =
                self.source_functions().contains(name) && !is_named_as_an_assertion(name);
            return if is_source {
                Callee::ChecksNothing
            } else {
                Callee::Unknown
            };
        }
        let mut best = None;
        for helper in &helpers {
            let Some(reading) = self.read_helper(helper) else {
                return Callee::Unknown;
            };
            // An empty function with type parameters has the compiler check a type.
            let after_its_name = helper.outline.code.index_from(helper.name_offset) + 1;
            let is_generic = helper.outline.code.at(after_its_name) == "<";
            let strengths = reading.live_checks().map(|check| check.wording.strength);
            best = strengths
                .chain(is_generic.then_some(CheckStrength::Plain))
                .chain(best)
                .max();
        }
        match best {
            Some(strength) => Callee::Checks(strength),
            None if is_on_another_object
                || helpers
                    .iter()
                    .any(|helper| !self.files.is_changed(&helper.path)) =>
            {
                Callee::Unknown
            }
            None => Callee::ChecksNothing,
        }
    }

    /// The helpers that the name at `index` may stand for: those of the unit's own file, or else those of another.
    fn helpers_named_at(&self, unit: &TestUnit, index: usize) -> Vec<Rc<TestUnit>> {
        let (code, name) = (&unit.outline.code, unit.outline.code.at(index));
        let defined_in = |path: &str| -> Vec<Rc<TestUnit>> {
            let is_it = |helper: &&Rc<TestUnit>| {
                helper.kind == UnitKind::Helper
                    && helper.title == name
                    && !std::ptr::eq(&***helper, unit)
            };
            self.units_in(path).iter().filter(is_it).cloned().collect()
        };
        let local = defined_in(&unit.path);
        if !local.is_empty() || !is_called(code, index) && !is_a_statement(code, index) {
            return local;
        }
        // Parsing a file is costly, so it must at least have the name as a whole word.
        let has_the_name = |path: &&String| {
            let text = self.files.text(path);
            text.is_some_and(|text| count_of_the_words(&text, name) > 0)
        };
        self.helpers_elsewhere
            .get_or(&format!("{name} {}", unit.path), || {
                let support_files = self.support_files_of(unit);
                let mut elsewhere = support_files
                    .iter()
                    .filter(has_the_name)
                    .map(|path| defined_in(path));
                elsewhere
                    .find(|helpers| !helpers.is_empty())
                    .unwrap_or_default()
            })
    }

    /// The files in which the unit's helpers may stand: those that its file names, and those named as shared code.
    fn support_files_of(&self, unit: &TestUnit) -> Rc<[String]> {
        self.support_files.get_or(&unit.path, || {
            let text = &unit.outline.code.text;
            let words: HashSet<&str> = text
                .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                .collect();
            let is_shared = |name: &str| is_one_of(&name.to_lowercase(), SUPPORT_FILES);
            let may_help = |path: &&str| {
                let is_related = language_of(path)
                    .is_some_and(|language| are_related(language, unit.outline.language));
                let is_likely = words.contains(stem(path))
                    || is_shared(stem(path)) && !is_one_of(stem(path), TESTS_OF_UTILITIES)
                    || is_shared(file_name(folder_of(path)));
                is_related && *path != unit.path && (is_likely || self.files.is_changed(path))
            };
            let mut found: Vec<&str> = self
                .test_files()
                .iter()
                .map(String::as_str)
                .filter(may_help)
                .collect();
            let nearness = |path: &str| {
                path.bytes()
                    .zip(unit.path.bytes())
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            found.sort_by_key(|path| {
                (
                    !words.contains(stem(path)),
                    !is_shared(stem(path)),
                    Reverse(nearness(path)),
                )
            });
            found
                .into_iter()
                .take(MAX_SUPPORT_FILES)
                .map(str::to_owned)
                .collect()
        })
    }
}
