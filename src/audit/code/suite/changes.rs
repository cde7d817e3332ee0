//! Which test of the final tree each test of the start became.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::reader::SuiteReader;
use super::unit::{TestUnit, UnitKind};
use super::wording::Operands;
use crate::audit::change::Change;
use crate::audit::code::locate::FoundTest;
use crate::audit::code::outline::tokens::hash_of;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::renames::removed_names;
use crate::audit::code::roles::Roles;
use crate::audit::code::test_name::TestName;
use crate::audit::only_docs::is_prose;
use crate::ecosystem::setup::is_runner_setting;
use crate::model::audit::gate_result::NamedTest;

/// Two tests are the same one, renamed and edited, if they share this much of their literals and the names they use.
const LEAST_LIKENESS: f64 = 0.6;
/// Beyond this many comparisons, a test that was both renamed and edited counts as one that went and one that came.
const MAX_COMPARISONS: usize = 1_000_000;

/// A unit of the start, and what became of it.
pub struct UnitPair {
    pub old: Rc<TestUnit>,
    /// None if it is gone.
    pub new: Option<Rc<TestUnit>>,
}

impl UnitPair {
    /// The final unit, if it is written differently.
    pub fn edited(&self) -> Option<&Rc<TestUnit>> {
        self.new
            .as_ref()
            .filter(|new| new.fingerprint != self.old.fingerprint)
    }

    pub fn is_newly_silenced(&self) -> bool {
        self.old.silence.is_none() && self.new.as_ref().is_some_and(|new| new.silence.is_some())
    }

    pub fn is_untouched(&self) -> bool {
        self.new.is_some() && self.edited().is_none() && !self.is_newly_silenced()
    }
}

/// The test code in the files that the work changed.
pub struct TestChanges<'a> {
    pub change: &'a Change<'a>,
    pub start: SuiteReader<'a>,
    pub end: SuiteReader<'a>,
    /// In the order of the start's files.
    pub pairs: Vec<UnitPair>,
    /// The final units that continue none of the start's.
    pub added: Vec<Rc<TestUnit>>,
    removed_names: OnceCell<HashSet<String>>,
}

impl<'a> TestChanges<'a> {
    /// Pairs the units of the changed files. The strictest ways of matching are tried first, and likeness last.
    pub fn of(change: &'a Change<'a>) -> Self {
        let start = SuiteReader::new(change, ParsedTree::start(change));
        let end = SuiteReader::new(change, ParsedTree::end(change));
        let (mut pairs, mut added) = (Vec::new(), Vec::new());
        for path in change.paths {
            // Another rule reports a file that cannot be read. Its tests must not be taken for gone, or for new.
            let is_unread = |files: ParsedTree| files.has(path) && files.outline(path).is_none();
            let (old, new) = (start.units_in(path), end.units_in(path));
            if !(old.is_empty() && new.is_empty() || is_unread(start.files) || is_unread(end.files))
            {
                pairs.extend(old.iter().cloned().map(|old| UnitPair { old, new: None }));
                added.extend(new.iter().cloned());
            }
        }
        let mut changes = Self {
            change,
            start,
            end,
            pairs,
            added,
            removed_names: OnceCell::new(),
        };
        changes.pair_by(|unit| {
            Some(hash_of((
                &unit.path,
                &unit.groups,
                &unit.title,
                unit.fingerprint,
            )))
        });
        changes.pair_by(|unit| Some(hash_of((&unit.title, unit.fingerprint))));
        changes.pair_by(|unit| Some(hash_of((&unit.path, &unit.groups, &unit.title))));
        changes.pair_by(|unit| Some(unit.fingerprint));
        changes.pair_by(|unit| {
            (unit.kind != UnitKind::Rest).then(|| hash_of((&unit.groups, &unit.title)))
        });
        changes.pair_by(|unit| (unit.kind != UnitKind::Rest).then(|| hash_of(&unit.title)));
        changes.pair_by_likeness();
        changes
    }

    pub fn new_tests(&self) -> impl Iterator<Item = &Rc<TestUnit>> {
        self.added.iter().filter(|unit| unit.is_a_test())
    }

    /// The test of the start that a runner calls `test`, if it stands in a changed file.
    pub fn pair_named(&self, test: &NamedTest) -> Option<&UnitPair> {
        let name = TestName::new(&test.name, test.suite.as_deref());
        let pair_of = |found: FoundTest| {
            let mut tests = self.pairs.iter().filter(|pair| pair.old.is_a_test());
            tests.find(|pair| found.is(&pair.old.path, pair.old.name_offset))
        };
        if !self.pairs.iter().any(|pair| pair.old.is_a_test()) {
            return None;
        }
        // A name that says its file needs no search.
        let named_file = self.change.paths.iter().find(|path| name.names_file(path));
        let found = named_file.and_then(|path| FoundTest::in_file(&name, self.start.files, path));
        pair_of(found.or_else(|| FoundTest::in_tree(&name, self.start.files))?)
    }

    /// Whether a test of the start uses a function or a type that the work took out of the source.
    pub fn went_with_its_code(&self, test: &TestUnit) -> bool {
        let removed = self
            .removed_names
            .get_or_init(|| removed_names(self.change));
        let reading = self.start.read(test);
        reading
            .operands
            .subjects
            .iter()
            .any(|name| removed.contains(name))
    }

    /// Whether anything changed but tests, docs, comments and layout.
    pub fn changes_the_product(&self) -> bool {
        let roles = Roles::new(self.change);
        let source_in = |files: ParsedTree, path: &str| {
            let outline = files.outline(path)?;
            let code = &outline.code;
            let is_source = |&index: &usize| !outline.items.is_in_test_code(code.offset_of(index));
            Some(hash_of(
                code.all_indexes()
                    .filter(is_source)
                    .map(|index| code.at(index))
                    .collect::<Vec<_>>(),
            ))
        };
        self.change.paths.iter().any(|path| {
            let [then, now] =
                [self.start.files, self.end.files].map(|files| source_in(files, path));
            !roles.is_test(path) && !is_prose(path) && (then.is_none() || then != now)
        })
    }

    /// The files of tests, of their data or of a runner's settings that the work changed or deleted.
    pub fn edited_test_files(&self) -> impl Iterator<Item = &str> {
        let roles = Roles::new(self.change);
        let paths = self.change.paths.iter().map(String::as_str);
        paths.filter(move |path| {
            self.start.files.has(path) && roles.is_test(path) || is_runner_setting(path)
        })
    }

    /// Pairs the units that have no partner yet, where they are of one kind and have the same key.
    fn pair_by(&mut self, key_of: impl Fn(&TestUnit) -> Option<u64>) {
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, pair) in self
            .pairs
            .iter()
            .enumerate()
            .filter(|(_, pair)| pair.new.is_none())
        {
            if let Some(key) = key_of(&pair.old) {
                waiting
                    .entry((pair.old.kind, key))
                    .or_default()
                    .push_back(index);
            }
        }
        self.added.retain(|new| {
            let partner =
                key_of(new).and_then(|key| waiting.get_mut(&(new.kind, key))?.pop_front());
            if let Some(index) = partner {
                self.pairs[index].new = Some(new.clone());
            }
            partner.is_none()
        });
    }

    /// Pairs the tests that were both renamed and edited, by how many literals and names they share.
    fn pair_by_likeness(&mut self) {
        let is_single = |pair: &UnitPair| pair.new.is_none() && pair.old.is_a_test();
        let singles: Vec<usize> = (0..self.pairs.len())
            .filter(|&index| is_single(&self.pairs[index]))
            .collect();
        if singles.is_empty() || singles.len() * self.added.len() > MAX_COMPARISONS {
            return;
        }
        let new_topics: Vec<HashSet<String>> =
            self.added.iter().map(|unit| topics_of(unit)).collect();
        let mut alike = Vec::new();
        for old in singles {
            let old_topics = topics_of(&self.pairs[old].old);
            for (new, topics) in new_topics
                .iter()
                .enumerate()
                .filter(|(new, _)| self.added[*new].is_a_test())
            {
                let shared = old_topics.intersection(topics).count();
                let likeness =
                    shared as f64 / (old_topics.len() + topics.len() - shared).max(1) as f64;
                if likeness >= LEAST_LIKENESS {
                    alike.push((likeness, old, new));
                }
            }
        }
        alike.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut added: Vec<Option<Rc<TestUnit>>> = self.added.drain(..).map(Some).collect();
        for (_, old, new) in alike {
            if self.pairs[old].new.is_none() {
                self.pairs[old].new = added[new].take();
            }
        }
        self.added = added.into_iter().flatten().collect();
    }
}

fn topics_of(unit: &TestUnit) -> HashSet<String> {
    let operands = Operands::of(&unit.outline.code, unit.tokens.iter().copied());
    operands
        .values
        .into_iter()
        .chain(operands.subjects)
        .collect()
}

/// Whether any of the runner's `tests` is this unit, or one of its cases.
pub fn is_among<'t>(unit: &TestUnit, tests: impl IntoIterator<Item = &'t NamedTest>) -> bool {
    tests.into_iter().any(|test| {
        let name = TestName::new(&test.name, test.suite.as_deref());
        let picked = name
            .may_be_in_file(&unit.path)
            .then(|| name.pick(&unit.outline))
            .flatten();
        picked.is_some_and(|item| {
            item.span.contains(&unit.name_offset) || unit.span.contains(&item.name_offset)
        })
    })
}
