//! Giving a source file the tests and the doctests of another version of it.
//!
//! The items of the two versions are paired by kind and name, scope by scope. Source stays as the kept version has it,
//! and test code becomes what the other version has. Below, *ours* is of the kept version and *theirs* of the other.

use std::collections::{HashMap, HashSet};

use super::docs::{Docs, ItemScope};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::{Item, ItemKind};
use crate::audit::code::outline::spans::Span;
use crate::audit::put_back::splice::Splice;
use crate::ecosystem::source::captures::CaptureKind;

/// `kept` with the tests of `other`. None if it has them already.
pub fn mixed(kept: &FileOutline, other: &FileOutline) -> Option<String> {
    let mut mixer = Mixer {
        kept,
        other,
        splice: Splice::default(),
        holders: Vec::new(),
    };
    mixer.mix_scopes(&ItemScope::of_file(kept), &ItemScope::of_file(other));
    for holder in mixer.holders {
        mixer.splice.insert(kept.code.text.len(), holder);
    }
    mixer.splice.apply(&kept.code.text)
}

struct Mixer<'a> {
    kept: &'a FileOutline,
    other: &'a FileOutline,
    splice: Splice,
    /// New items for the doctests whose own item is gone. They go at the end of the file.
    holders: Vec<String>,
}

impl<'a> Mixer<'a> {
    fn mix_scopes(&mut self, ours: &ItemScope<'a>, theirs: &ItemScope<'a>) {
        ours.docs()
            .take_examples_of(Some(&theirs.docs()), &mut self.splice);
        let (our_imports, their_imports) = (shipped_imports(ours), shipped_imports(theirs));
        let mut our_item_for = vec![None; theirs.items.len()];
        for (&item, partner) in ours.items.iter().zip(partners(ours, theirs)) {
            match partner {
                Some(index) => {
                    our_item_for[index] = Some(item);
                    self.mix_items(item, theirs.items[index]);
                }
                // The work may have narrowed an import to the tests, which still need it.
                None if imports_any_of(self.kept, item, &their_imports) => {}
                None if item.is_test_code => self.splice.replace(item.span.clone(), ""),
                None => self.mix_source(item, None),
            }
        }
        // An item that only they have goes before the next one that both have, since it may be used from there on.
        let mut lost: Vec<&Item> = Vec::new();
        for (&item, our_item) in theirs.items.iter().zip(our_item_for) {
            match our_item {
                Some(next) => self.bring_all(std::mem::take(&mut lost), next.span.start),
                None if imports_any_of(self.other, item, &our_imports) => {}
                None => lost.push(item),
            }
        }
        self.bring_all(lost, ours.span.end);
        self.bring_imports(ours, theirs);
    }

    fn mix_items(&mut self, ours: &'a Item, theirs: &'a Item) {
        let (kept, other) = (self.kept, self.other);
        if theirs.is_test_code && (ours.is_test_code || self.is_a_disabled_test(ours, theirs)) {
            if kept.code.fingerprint(&ours.span) != other.code.fingerprint(&theirs.span)
                || Docs::before(kept, ours).examples() != Docs::before(other, theirs).examples()
            {
                self.splice
                    .replace(ours.span.clone(), other.text(&theirs.span));
            }
        } else if ours.is_test_code == theirs.is_test_code || ours.kind == ItemKind::Group {
            self.mix_source(ours, Some(theirs));
        }
        // Otherwise source became a helper of the tests, or the reverse. The tests can use it either way, so it stays.
    }

    /// Mixes the tests in an item of source. The item itself stays, but its docs and the items inside it may hold
    /// tests.
    fn mix_source(&mut self, ours: &'a Item, theirs: Option<&'a Item>) {
        let their_docs = theirs.map(|item| Docs::before(self.other, item));
        Docs::before(self.kept, ours).take_examples_of(their_docs.as_ref(), &mut self.splice);
        let Some(our_inside) = ItemScope::inside(self.kept, ours) else {
            return;
        };
        let their_inside = theirs.and_then(|item| ItemScope::inside(self.other, item));
        let their_inside = their_inside.unwrap_or(ItemScope::empty(self.other));
        if ours.kind == ItemKind::Function {
            // No runner looks for tests inside a function.
            let our_docs = our_inside.docs();
            our_docs.take_examples_of(Some(&their_inside.docs()), &mut self.splice);
        } else {
            self.mix_scopes(&our_inside, &their_inside);
        }
    }

    /// Whether `ours` is what is left of a test or a module of tests, after its attributes were changed.
    fn is_a_disabled_test(&self, ours: &Item, theirs: &Item) -> bool {
        let mut their_children = self.other.items.at(&theirs.children);
        let conditions = self
            .kept
            .marks
            .within(CaptureKind::BuildCondition, &ours.head());
        match theirs.kind {
            ItemKind::Test => true,
            ItemKind::Group | ItemKind::ModuleDeclaration if !conditions.is_empty() => true,
            // A block that starts the tests has no attributes, so it is the same block whatever it holds now.
            ItemKind::Other => !has_attributes(self.other, theirs),
            _ => their_children.any(Item::is_a_test),
        }
    }

    /// Inserts at `offset` the tests in items that only the other version has.
    fn bring_all(&mut self, lost: Vec<&'a Item>, offset: usize) {
        for item in lost {
            if item.is_test_code {
                let text = self.other.text(&item.span);
                self.splice.insert(offset, format!("\n{text}\n"));
                continue;
            }
            // The doctests of an item that is gone still run, so that it shows whether they hold.
            for docs in Docs::all_of(self.other, item) {
                self.holders.extend(docs.in_a_holder(self.holders.len()));
            }
            if item.kind != ItemKind::Function {
                // A helper such as a method means nothing outside its item.
                let stands_alone = |child: &&Item| {
                    !child.is_test_code || matches!(child.kind, ItemKind::Test | ItemKind::Group)
                };
                let children = self.other.items.at(&item.children).filter(stands_alone);
                self.bring_all(children.collect(), offset);
            }
        }
    }

    /// Tests may rely on an import of their file for which the kept source has no more use.
    fn bring_imports(&mut self, ours: &ItemScope, theirs: &ItemScope) {
        let (kept, other) = (self.kept, self.other);
        let Some(import_for_tests) = kept.language.import_for_tests else {
            return;
        };
        if test_fingerprints(theirs).is_subset(&test_fingerprints(ours)) {
            return;
        }
        let used = words_in(theirs, |item| item.is_test_code);
        let known = words_in(ours, |item| {
            !item.is_test_code || item.kind == ItemKind::Import
        });
        for (import, name) in imported_names(theirs) {
            let word = other.text(name);
            if used.contains(word) && !known.contains(word) {
                let start = import.span.start;
                let statement = import_for_tests(
                    other.text(&import.span),
                    name.start - start..name.end - start,
                );
                self.splice
                    .insert(ours.span.end, format!("\n{statement}\n"));
            }
        }
    }
}

/// For each of our items, the index of the same item among theirs.
fn partners(ours: &ItemScope, theirs: &ItemScope) -> Vec<Option<usize>> {
    let mut unpaired: HashMap<(u16, &str, bool), Vec<usize>> = HashMap::new();
    for (index, item) in theirs.items.iter().enumerate().rev() {
        let key = (item.node_kind, item.name.as_str(), item.is_test_code);
        unpaired.entry(key).or_default().push(index);
    }
    let mut partners = vec![None; ours.items.len()];
    // Two items that are both test code, or both not, are paired first.
    for may_differ in [false, true] {
        for (item, partner) in ours.items.iter().zip(&mut partners) {
            let is_test_code = item.is_test_code != may_differ;
            let key = (item.node_kind, item.name.as_str(), is_test_code);
            *partner = partner.or_else(|| unpaired.get_mut(&key)?.pop());
        }
    }
    partners
}

fn has_attributes(outline: &FileOutline, item: &Item) -> bool {
    !outline
        .marks
        .within(CaptureKind::Attribute, &item.head())
        .is_empty()
}

fn test_fingerprints(scope: &ItemScope) -> HashSet<u64> {
    let test_code = scope.items.iter().filter(|item| item.is_test_code);
    test_code
        .map(|item| scope.outline.code.fingerprint(&item.span))
        .collect()
}

fn words_in<'a>(scope: &ItemScope<'a>, is_wanted: impl Fn(&Item) -> bool) -> HashSet<&'a str> {
    let wanted = scope.items.iter().filter(|item| is_wanted(item));
    wanted
        .flat_map(|item| scope.outline.code.texts(&item.span))
        .collect()
}

/// The names that a scope imports in every build, each with its import.
fn imported_names<'a>(scope: &ItemScope<'a>) -> impl Iterator<Item = (&'a Item, &'a Span)> {
    let outline = scope.outline;
    let items = scope.items.iter().copied();
    items
        .filter(|item| item.kind == ItemKind::Import && !has_attributes(outline, item))
        .flat_map(|import| {
            let names = outline.marks.within(CaptureKind::ImportName, &import.span);
            names.iter().map(move |name| (import, name))
        })
}

fn shipped_imports<'a>(scope: &ItemScope<'a>) -> HashSet<&'a str> {
    imported_names(scope)
        .map(|(_, name)| scope.outline.text(name))
        .collect()
}

/// Whether `item` is an import of one of these names.
fn imports_any_of(outline: &FileOutline, item: &Item, names: &HashSet<&str>) -> bool {
    let mut imported = outline
        .marks
        .within(CaptureKind::ImportName, &item.span)
        .iter();
    item.kind == ItemKind::Import && imported.any(|name| names.contains(outline.text(name)))
}
