//! The functions whose behaviour the work may have added or changed.
//!
//! A function that was only moved, renamed or reformatted is not among them. Nor is one in which only comments, type
//! annotations, the names of variables or the wording of errors changed.

use std::collections::{HashMap, HashSet};

use super::function::SourceFunction;
use crate::audit::change::Change;
use crate::audit::code::gains::changed_sources;
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::{TokenKind, hash_of};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::ecosystem::source::captures::CaptureKind;

/// Formatters add and remove these tokens, so they say nothing of what a function does.
const LAYOUT: [&str; 7] = [",", ";", "(", ")", "{", "}", "\\"];

pub struct TouchedFunction {
    pub now: SourceFunction,
    /// The same function before the work. None if it is new.
    pub at_the_start: Option<SourceFunction>,
}

/// A function with the tokens that say what it does.
struct Behaviour<'a> {
    function: &'a SourceFunction,
    texts: Vec<&'a str>,
    /// The index of each of those tokens.
    indexes: Vec<usize>,
}

pub fn touched_functions(change: &Change) -> Vec<TouchedFunction> {
    let paths = changed_sources(change);
    let [old, new] = [ParsedTree::start(change), ParsedTree::end(change)].map(|files| {
        let functions = paths
            .iter()
            .flat_map(|path| SourceFunction::all_in(files, path));
        functions.collect::<Vec<_>>()
    });
    let names = DeclaredNames {
        old_names: declared_names(&old),
        new_names: declared_names(&new),
    };
    let [mut old, mut new] = [&old, &new].map(Vec::from_iter);
    remove_the_unchanged(&mut old, &mut new);

    // Each function is compared only with those that could be its earlier version, and not with all the others.
    let mut old_by_name: HashMap<_, Vec<Behaviour>> = HashMap::new();
    for then in old {
        let candidates = old_by_name.entry(names.unless_renamed(&then.name));
        candidates.or_default().push(Behaviour::of(then));
    }
    let mut new: Vec<Behaviour> = new.into_iter().map(Behaviour::of).collect();
    new.retain(|now| {
        let candidates = old_by_name.entry(names.unless_renamed(&now.function.name));
        take_first(candidates.or_default(), |then| {
            names.explain_by_renames(then, now)
        })
        .is_none()
    });

    let mut earlier: Vec<Option<Behaviour>> = new.iter().map(|_| None).collect();
    // A function is paired within its file first, so that one of the same name elsewhere cannot take its partner.
    for may_have_moved in [false, true] {
        for (now, partner) in new.iter().zip(&mut earlier).filter(|(_, it)| it.is_none()) {
            let candidates = old_by_name.entry(names.unless_renamed(&now.function.name));
            *partner = take_first(candidates.or_default(), |then| {
                let (then, now) = (then.function, now.function);
                then.name == now.name
                    && (may_have_moved || then.path == now.path && then.owner == now.owner)
            });
        }
    }
    let touched = new.iter().zip(earlier).map(|(now, then)| TouchedFunction {
        now: now.function.clone(),
        at_the_start: then.map(|then| then.function.clone()),
    });
    touched.collect()
}

fn take_first<T>(list: &mut Vec<T>, fits: impl Fn(&T) -> bool) -> Option<T> {
    list.iter().position(fits).map(|index| list.remove(index))
}

/// Removes from both lists the functions that have the same name and behaviour in each.
fn remove_the_unchanged<'a>(old: &mut Vec<&'a SourceFunction>, new: &mut Vec<&'a SourceFunction>) {
    for may_have_moved in [false, true] {
        // Only a hash of the tokens is kept, since a large change has millions of them.
        let key = |it: &'a SourceFunction| {
            let place = (!may_have_moved).then_some((&it.path, &it.owner));
            (place, &it.name, hash_of(Behaviour::of(it).texts))
        };
        let mut unpaired: HashMap<_, Vec<&SourceFunction>> = HashMap::new();
        for then in old.drain(..) {
            unpaired.entry(key(then)).or_default().push(then);
        }
        new.retain(|now| unpaired.get_mut(&key(now)).and_then(Vec::pop).is_none());
        old.extend(unpaired.into_values().flatten());
    }
    old.sort_by_key(|then| (&then.path, then.body.start));
}

impl<'a> Behaviour<'a> {
    fn of(function: &'a SourceFunction) -> Self {
        let (code, marks) = (&function.outline.code, &function.outline.marks);
        let is_in = |capture, index| marks.around(capture, code.offset_of(index)).is_some();
        let matters = |&index: &usize| {
            let is_a_message =
                code.is(index, TokenKind::Quoted) && is_in(CaptureKind::Failure, index);
            !LAYOUT.contains(&code.at(index))
                && !is_a_message
                && !is_in(CaptureKind::Annotation, index)
                && !is_in(CaptureKind::Attribute, index)
                && !is_in(CaptureKind::InnerDoc, index)
        };
        let mut indexes: Vec<usize> = function.tokens().filter(matters).collect();
        indexes.shrink_to_fit();
        let text_of = |&index: &usize| {
            if code.is(index, TokenKind::Quoted) {
                code.unquoted(index)
            } else {
                code.at(index)
            }
        };
        Self {
            function,
            texts: indexes.iter().map(text_of).collect(),
            indexes,
        }
    }

    fn is_a_word(&self, position: usize) -> bool {
        let code = &self.function.outline.code;
        code.is(self.indexes[position], TokenKind::Word)
    }
}

/// The names of the items in the files that hold these functions.
fn declared_names(functions: &[SourceFunction]) -> HashSet<&str> {
    let mut outlines: Vec<&FileOutline> = functions.iter().map(|it| &*it.outline).collect();
    outlines.dedup_by(|one, other| std::ptr::eq(*one, *other));
    let items = outlines.into_iter().flat_map(|outline| &outline.items.all);
    let names = items.map(|item| item.name.as_str());
    names
        .chain(functions.iter().map(|it| it.name.as_str()))
        .collect()
}

/// What the changed files declare, at the start and now.
struct DeclaredNames<'a> {
    old_names: HashSet<&'a str>,
    new_names: HashSet<&'a str>,
}

impl DeclaredNames<'_> {
    /// Whether `now` is `then` with nothing but other names.
    fn explain_by_renames(&self, then: &Behaviour, now: &Behaviour) -> bool {
        let (old_name, new_name) = (&then.function.name, &now.function.name);
        let is_the_same_function =
            old_name == new_name || self.is_a_renamed_item(old_name, new_name);
        if !is_the_same_function || then.texts.len() != now.texts.len() {
            return false;
        }
        let mut renamed: HashMap<&str, &str> = HashMap::new();
        let pairs = then.texts.iter().zip(&now.texts).enumerate();
        pairs
            .filter(|(_, (old, new))| old != new)
            .all(|(position, (old, new))| {
                if let Some(known) = renamed.insert(old, new) {
                    return known == *new;
                }
                let code = &now.function.outline.code;
                let is_called = code.at(now.indexes[position] + 1) == "(";
                then.is_a_word(position)
                    && now.is_a_word(position)
                    && (self.is_a_renamed_item(old, new)
                        || !is_called
                            && is_a_renamed_variable(old, new, then.function, now.function))
            })
    }

    /// Returns None for a name that only one of the two trees declares, since it may be a part of a rename.
    fn unless_renamed<'a>(&self, name: &'a str) -> Option<&'a str> {
        (self.old_names.contains(name) == self.new_names.contains(name)).then_some(name)
    }

    fn is_a_renamed_item(&self, old: &str, new: &str) -> bool {
        let only_in = |name, one: &HashSet<&str>, other: &HashSet<&str>| {
            one.contains(name) && !other.contains(name)
        };
        only_in(old, &self.old_names, &self.new_names)
            && only_in(new, &self.new_names, &self.old_names)
    }
}

/// Whether `old` and `new` are two names of one variable.
///
/// A variable is declared and then used, so its name stands at least twice: in the function, or for a field or a
/// constant in the file. After a rename, one name has taken all the places of the other there.
fn is_a_renamed_variable(
    old: &str,
    new: &str,
    then: &SourceFunction,
    now: &SourceFunction,
) -> bool {
    let is_renamed_within = |old_scope: Span, new_scope: Span| {
        let uses = |function: &SourceFunction, scope: &Span, word: &str| {
            let texts = function.outline.code.texts(scope);
            texts.filter(|text| *text == word).count()
        };
        uses(now, &new_scope, new) >= 2
            && uses(now, &new_scope, old) == 0
            && uses(then, &old_scope, new) == 0
    };
    is_renamed_within(then.item().span.clone(), now.item().span.clone())
        || is_renamed_within(then.outline.whole(), now.outline.whole())
}
