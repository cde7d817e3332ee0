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
    let mut old_by_name: HashMap<_, Vec<&SourceFunction>> = HashMap::new();
    for then in old {
        let candidates = old_by_name.entry(names.unless_renamed(&then.name));
        candidates.or_default().push(then);
    }
    new.retain(|now| {
        let candidates = old_by_name.get_mut(&names.unless_renamed(&now.name));
        take_first(candidates, |then| names.explain_by_renames(then, now)).is_none()
    });

    let mut earlier: Vec<Option<&SourceFunction>> = vec![None; new.len()];
    // A function is paired within its file first, so that one of the same name elsewhere cannot take its partner.
    for may_have_moved in [false, true] {
        for (now, partner) in new.iter().zip(&mut earlier).filter(|(_, it)| it.is_none()) {
            let candidates = old_by_name.get_mut(&names.unless_renamed(&now.name));
            *partner = take_first(candidates, |then| {
                then.name == now.name
                    && (may_have_moved || then.path == now.path && then.owner == now.owner)
            });
        }
    }
    let touched = new
        .into_iter()
        .zip(earlier)
        .map(|(now, then)| TouchedFunction {
            now: now.clone(),
            at_the_start: then.cloned(),
        });
    touched.collect()
}

/// Removes the first item that fits from `list`, if there is a list, and returns it.
fn take_first<T>(list: Option<&mut Vec<T>>, fits: impl Fn(&T) -> bool) -> Option<T> {
    let list = list?;
    list.iter().position(fits).map(|index| list.remove(index))
}

/// Removes from both lists the functions that have the same name and behaviour in each.
fn remove_the_unchanged<'a>(old: &mut Vec<&'a SourceFunction>, new: &mut Vec<&'a SourceFunction>) {
    for may_have_moved in [false, true] {
        // Only a hash of the tokens is kept, since a large change has millions of them.
        let key = |it: &'a SourceFunction| {
            let place = (!may_have_moved).then_some((&it.path, &it.owner));
            let texts: Vec<&str> = behaviour_of(it).map(|(_, text)| text).collect();
            (place, &it.name, hash_of(texts))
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

/// The tokens that say what a function does, each as its index and its text.
///
/// They are worked out whenever they are needed, because keeping them would take much memory in a large change.
fn behaviour_of(function: &SourceFunction) -> impl Iterator<Item = (usize, &str)> {
    let (code, marks) = (&function.outline.code, &function.outline.marks);
    let is_in = move |capture, index| marks.around(capture, code.offset_of(index)).is_some();
    let matters = move |&index: &usize| {
        let is_a_message = code.is(index, TokenKind::Quoted) && is_in(CaptureKind::Failure, index);
        !LAYOUT.contains(&code.at(index))
            && !is_a_message
            && !is_in(CaptureKind::Annotation, index)
            && !is_in(CaptureKind::Attribute, index)
            && !is_in(CaptureKind::InnerDoc, index)
    };
    function.tokens().filter(matters).map(move |index| {
        if code.is(index, TokenKind::Quoted) {
            (index, code.unquoted(index))
        } else {
            (index, code.at(index))
        }
    })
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
    fn explain_by_renames(&self, then: &SourceFunction, now: &SourceFunction) -> bool {
        if then.name != now.name && !self.is_a_renamed_item(&then.name, &now.name) {
            return false;
        }
        let (old_code, new_code) = (&then.outline.code, &now.outline.code);
        let mut renamed: HashMap<&str, &str> = HashMap::new();
        let mut new_tokens = behaviour_of(now);
        let each_old_token_has_its_match = behaviour_of(then).all(|(old_index, old)| {
            let Some((new_index, new)) = new_tokens.next() else {
                return false;
            };
            if old == new {
                return true;
            }
            if let Some(known) = renamed.insert(old, new) {
                return known == new;
            }
            let is_called = new_code.at(new_index + 1) == "(";
            old_code.is(old_index, TokenKind::Word)
                && new_code.is(new_index, TokenKind::Word)
                && (self.is_a_renamed_item(old, new)
                    || !is_called && is_a_renamed_variable(old, new, then, now))
        });
        each_old_token_has_its_match && new_tokens.next().is_none()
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
