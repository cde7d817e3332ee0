//! Cutting the test code of a file into units: its tests, its helpers, and the rest.

use std::collections::HashSet;
use std::rc::Rc;

use super::tables::{CaseTable, Definitions, table_at};
use super::wording::is_about_the_system;
use crate::audit::code::outline::items::{Item, ItemKind};
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::hash_of;
use crate::audit::code::outline::{FileOutline, Skip};
use crate::audit::code::paths::is_named_as_a_test;
use crate::ecosystem::source::captures::CaptureKind;

/// A longer file that has no test, and is not named as one, is taken for a copy of a test framework.
const MAX_LINES_OF_HELPERS: usize = 1500;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum UnitKind {
    Test,
    /// A function or a macro of the test code that is no test.
    Helper,
    /// All the test code of a file that stands in no test and no helper.
    Rest,
}

/// Why a test never runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Silence {
    /// A skip on it or around it, or a focus on another test.
    Mark(Span),
    /// It runs only if something calls it, and nothing does.
    NotCalled,
}

/// A test, a helper, or the rest of a file's test code. Units are what is paired and compared between two trees.
pub struct TestUnit {
    pub path: String,
    pub outline: Rc<FileOutline>,
    pub definitions: Rc<Definitions>,
    pub kind: UnitKind,
    /// The test's or the helper's name. It is empty for the rest of a file.
    pub title: String,
    /// The titles of the groups and the tests around it, from the inside out.
    pub groups: Vec<String>,
    pub span: Span,
    pub name_offset: usize,
    /// The indexes of its own tokens, in order. Its title, and the units inside it, are not among them.
    pub tokens: Vec<usize>,
    pub holds_tests: bool,
    pub tables: Vec<CaseTable>,
    /// A hash that is the same for units that differ only in their titles, their layout and their comments.
    pub fingerprint: u64,
    pub silence: Option<Silence>,
    /// The marks that let it run only on some platforms, or under some other condition.
    pub conditions: Vec<Span>,
}

impl TestUnit {
    pub fn is_a_test(&self) -> bool {
        self.kind == UnitKind::Test
    }

    /// The captures that begin at one of its own tokens.
    pub fn marks(&self, capture: CaptureKind) -> impl Iterator<Item = &Span> {
        let marks = self.outline.marks.within(capture, &self.span);
        marks.iter().filter(|mark| self.owns(mark.start))
    }

    /// Whether the token at `offset` is one of its own.
    pub fn owns(&self, offset: usize) -> bool {
        let index = self.outline.code.index_from(offset);
        self.tokens.binary_search(&index).is_ok()
    }

    /// Whether the test has no body of its own, and only names a function, as in `test("adds", adds)`.
    pub fn is_given_by_name(&self) -> bool {
        let code = &self.outline.code;
        let after_the_title = code.index_from(self.name_offset) + 1;
        let mut rest = after_the_title..code.index_from(self.span.end);
        code.at(after_the_title) == ","
            && !rest.any(|index| matches!(code.at(index), "{" | "=>" | "do"))
    }

    /// Whether one of its conditions asks which system this is, or what it can do.
    pub fn is_for_some_systems(&self) -> bool {
        let (code, marks) = (&self.outline.code, &self.outline.marks);
        self.conditions.iter().any(|mark| {
            // The question stands in the mark's arguments, or in the branch around it.
            let branch = marks.around(CaptureKind::Branch, mark.start);
            let start = code.line_around(branch.unwrap_or(mark).start).start;
            let next = code.index_from(mark.end);
            let end = if code.at(next) == "(" {
                code.offset_of(code.after(next) - 1)
            } else {
                mark.end
            };
            is_about_the_system(self.outline.text(&(start..end)))
        })
    }

    pub fn line(&self) -> usize {
        self.outline.code.line_at(self.name_offset)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Span> {
        self.tables.iter().flat_map(|table| &table.rows)
    }

    /// A hash that is the same for spans of code that differ only in their layout and the style of their quotes.
    pub fn key_of(&self, span: &Span) -> u64 {
        self.key_of_tokens(self.outline.code.indexes(span))
    }

    fn key_of_tokens(&self, indexes: impl Iterator<Item = usize>) -> u64 {
        let code = &self.outline.code;
        let telling = indexes.filter(|&index| !matches!(code.at(index), "," | ";"));
        hash_of(
            telling
                .map(|index| code.value_at(index))
                .collect::<Vec<_>>(),
        )
    }

    fn read_tables(&mut self) {
        let table = |cases| table_at(cases, &self.span, &self.outline, &self.definitions);
        let mut tables: Vec<CaseTable> = self.marks(CaptureKind::Cases).map(table).collect();
        let single_rows: Vec<Span> = self.marks(CaptureKind::CaseRow).cloned().collect();
        if self.is_a_test() && !single_rows.is_empty() {
            tables.push(CaseTable {
                rows: single_rows,
                in_a_loop: None,
            });
        }
        self.tables = tables;
        let rows: Vec<u64> = self.rows().map(|row| self.key_of(row)).collect();
        self.fingerprint = hash_of((self.key_of_tokens(self.tokens.iter().copied()), rows));
    }

    fn read_skips(&mut self, skips: &[Skip]) {
        let outline = &self.outline;
        for skip in skips
            .iter()
            .filter(|skip| skip.bears_on(self.name_offset, outline))
        {
            let span = skip.offset..skip.offset + skip.text.len();
            if skip.is_conditional {
                self.conditions.push(span);
            } else {
                self.silence.get_or_insert(Silence::Mark(span));
            }
        }
        // A condition may also decide whether the test is defined at all.
        let heads = outline.items.around(self.name_offset).map(Item::head);
        let builds =
            heads.flat_map(|head| outline.marks.within(CaptureKind::BuildCondition, &head));
        let branch = outline.marks.around(CaptureKind::Branch, self.name_offset);
        self.conditions.extend(builds.chain(branch).cloned());
    }
}

/// Cuts a file into its units. In a source file, only the items that exist for tests count.
pub fn units_of(path: &str, outline: &Rc<FileOutline>, is_a_test_file: bool) -> Vec<TestUnit> {
    if !is_a_test_file && !outline.items.all.iter().any(|item| item.is_test_code) {
        return Vec::new();
    }
    let is_a_framework = outline.code.line_at(outline.code.text.len()) > MAX_LINES_OF_HELPERS
        && outline.items.tests().next().is_none()
        && !is_named_as_a_test(path);
    if is_a_framework {
        return Vec::new();
    }
    let run_by_main = names_in_the_entry_point(outline);
    let (code, definitions) = (&outline.code, Rc::new(Definitions::of(outline)));
    let new_unit = |kind, span: Span| TestUnit {
        path: path.to_owned(),
        outline: outline.clone(),
        definitions: definitions.clone(),
        kind,
        title: String::new(),
        groups: Vec::new(),
        name_offset: span.start,
        span,
        tokens: Vec::new(),
        holds_tests: false,
        tables: Vec::new(),
        fingerprint: 0,
        silence: None,
        conditions: Vec::new(),
    };
    let mut units = vec![new_unit(UnitKind::Rest, outline.whole())];
    // Items come before those inside them, so each token ends up with the innermost unit.
    let mut owners = vec![0; code.tokens.len()];
    for item in outline
        .items
        .all
        .iter()
        .filter(|item| is_a_test_file || item.is_test_code)
    {
        let outer = owners
            .get(code.index_from(item.span.start))
            .copied()
            .unwrap_or(0);
        let Some(kind) = kind_of(item, units[outer].kind, outline, &run_by_main) else {
            continue;
        };
        units[outer].holds_tests |= kind == UnitKind::Test;
        owners[code.indexes(&item.span)].fill(units.len());
        let around = outline
            .items
            .around(item.name_offset)
            .filter(|outer| outer.span != item.span);
        let groups = around.filter(|outer| matches!(outer.kind, ItemKind::Group | ItemKind::Test));
        units.push(TestUnit {
            title: item.name.clone(),
            groups: item
                .suite
                .iter()
                .chain(groups.map(|group| &group.name))
                .cloned()
                .collect(),
            name_offset: item.name_offset,
            ..new_unit(kind, item.span.clone())
        });
    }
    for (index, owner) in owners.into_iter().enumerate() {
        let (unit, offset) = (&mut units[owner], code.offset_of(index));
        let is_its_own = match unit.kind {
            UnitKind::Rest => is_a_test_file || outline.items.is_in_test_code(offset),
            _ => offset != unit.name_offset,
        };
        if is_its_own {
            unit.tokens.push(index);
        }
    }
    for unit in &mut units {
        // The units of every changed file are held until the audit ends.
        unit.tokens.shrink_to_fit();
        unit.read_tables();
    }

    // A skip in one row of a table leaves the other rows running.
    let mut skips = outline.skips();
    skips.retain(|skip| {
        !units
            .iter()
            .flat_map(TestUnit::rows)
            .any(|row| row.contains(&skip.offset))
    });
    for test in units.iter_mut().filter(|unit| unit.is_a_test()) {
        test.read_skips(&skips);
    }
    silence_tests_that_nothing_calls(&mut units, outline);
    units.shrink_to_fit();
    units
}

/// The names that the file's `main` uses. A test program with no framework calls its tests from there, whatever they
/// are called.
fn names_in_the_entry_point(outline: &FileOutline) -> HashSet<&str> {
    let entry_points = outline.marks.all(CaptureKind::Main).iter();
    let bodies =
        entry_points.filter_map(|name| outline.items.around(name.start).next()?.body.as_ref());
    bodies.flat_map(|body| outline.code.texts(body)).collect()
}

/// What kind of unit the item is. None if it is only a part of the unit around it.
fn kind_of(
    item: &Item,
    outer: UnitKind,
    outline: &FileOutline,
    run_by_main: &HashSet<&str>,
) -> Option<UnitKind> {
    let is_a_function = item.parameters.is_some();
    let is_a_test = item.is_a_test()
        && outline
            .marks
            .around(CaptureKind::NotATest, item.name_offset)
            .is_none()
        && (outer == UnitKind::Rest || !is_a_function);
    let is_run_as_one = || {
        let takes_nothing = item
            .parameters
            .as_ref()
            .is_some_and(|parameters| outline.code.indexes(parameters).len() <= 3);
        let asserts = !outline
            .marks
            .within(CaptureKind::Assertion, &item.span)
            .is_empty();
        run_by_main.contains(item.name.as_str())
            && takes_nothing
            && asserts
            && outer == UnitKind::Rest
    };
    if is_a_test || is_run_as_one() {
        return Some(UnitKind::Test);
    }
    let can_help = matches!(
        item.kind,
        ItemKind::Test | ItemKind::Function | ItemKind::Macro
    );
    (can_help && outer == UnitKind::Rest).then_some(UnitKind::Helper)
}

/// Marks the tests that must be called by hand, and that the file does not call. If it calls none of them, a generated
/// runner or another file must do so, and nothing is marked.
fn silence_tests_that_nothing_calls(units: &mut [TestUnit], outline: &FileOutline) {
    let (code, marks) = (&outline.code, &outline.marks);
    if !marks.has(CaptureKind::CalledByHand) {
        return;
    }
    let is_a_declaration = |offset| marks.around(CaptureKind::CalledByHand, offset).is_some();
    let uses = code
        .all_indexes()
        .filter(|&index| !is_a_declaration(code.offset_of(index)));
    let used: HashSet<&str> = uses.clone().map(|index| code.at(index)).collect();
    let is_an_argument = |&index: &usize| {
        matches!(code.before(index, 1), "(" | ",") && matches!(code.at(index + 1), ")" | ",")
    };
    let arguments: HashSet<&str> = uses
        .filter(is_an_argument)
        .map(|index| code.at(index))
        .collect();
    let needs_a_call = |unit: &TestUnit| unit.is_a_test() && is_a_declaration(unit.name_offset);
    if units
        .iter()
        .any(|unit| needs_a_call(unit) && used.contains(unit.title.as_str()))
    {
        for unit in units {
            // A macro may put the name together, as `RUN(adds)` does for `test_adds`. A call of `adds` is no such use.
            let short_name = unit.title.trim_start_matches("test_");
            if needs_a_call(unit)
                && !used.contains(unit.title.as_str())
                && !arguments.contains(short_name)
            {
                unit.silence.get_or_insert(Silence::NotCalled);
            }
        }
    }
}
