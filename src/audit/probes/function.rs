//! A function of the project's source, and the same function emptied.

use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::audit::change::{INVALID_BYTES, Tree};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::{Item, ItemKind};
use crate::audit::code::outline::spans::Span;
use crate::audit::code::outline::tokens::TokenKind;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::is_one_of;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::probing::FunctionText;

#[derive(Clone)]
pub struct SourceFunction {
    pub path: String,
    pub outline: Rc<FileOutline>,
    /// Its index among the outline's items.
    index: usize,
    /// Its own name, without that of its type.
    pub name: String,
    /// The class, type or module that it belongs to.
    pub owner: Option<String>,
    /// Its body, with the braces and without the docs at its start.
    pub body: Span,
}

/// One way to empty a function.
#[derive(Clone)]
pub struct EmptiedBody {
    /// What it replaces, in the text of the function's file.
    span: Span,
    text: String,
}

impl SourceFunction {
    /// The functions of a file that have a body and are shipped. One inside another function is a part of that.
    pub fn all_in(files: ParsedTree, path: &str) -> Vec<Self> {
        let Some(outline) = files.outline(path) else {
            return Vec::new();
        };
        (0..outline.items.all.len())
            .filter_map(|index| Self::at(path, &outline, index))
            .collect()
    }

    fn at(path: &str, outline: &Rc<FileOutline>, index: usize) -> Option<Self> {
        let item = &outline.items.all[index];
        if item.kind != ItemKind::Function || item.is_test_code {
            return None;
        }
        let around = outline.items.around(item.name_offset);
        let parents: Vec<&Item> = around.filter(|other| other.span != item.span).collect();
        let is_a_part_of = |parent: &&Item| {
            use ItemKind::{Function, Macro, MacroCall, Test};
            matches!(parent.kind, Function | Test | Macro | MacroCall)
        };
        if parents.iter().any(is_a_part_of) {
            return None;
        }
        // A name may bring its own owner, as in `Cart::total`.
        let mut parts = item.name.rsplit("::");
        let name = parts.next().filter(|name| !name.is_empty());
        let owner = parts
            .next()
            .or_else(|| marked_owner(outline, item))
            .or_else(|| {
                let parent = parents.first()?;
                marked_owner(outline, parent).or(Some(&parent.name))
            });
        Some(Self {
            path: path.to_owned(),
            index,
            name: name.unwrap_or("default").to_owned(),
            owner: owner.filter(|it| !it.is_empty()).map(str::to_owned),
            body: whole_body(outline, item)?,
            outline: Rc::clone(outline),
        })
    }

    pub fn item(&self) -> &Item {
        &self.outline.items.all[self.index]
    }

    /// Its name in findings, such as `tax` or `Cart.total`.
    pub fn subject(&self) -> String {
        match &self.owner {
            Some(owner) => format!("{owner}.{}", self.name),
            None => self.name.clone(),
        }
    }

    /// The indexes of its body's tokens.
    pub fn tokens(&self) -> std::ops::Range<usize> {
        self.outline.code.indexes(&self.body)
    }

    /// The numbers of its lines, from that of its name to its last.
    pub fn line_numbers(&self) -> RangeInclusive<usize> {
        let code = &self.outline.code;
        code.line_at(self.item().name_offset)..=code.line_at(self.body.end)
    }

    pub fn lines(&self) -> Vec<String> {
        let code = &self.outline.code;
        let start = code.line_around(self.item().name_offset).start;
        let lines = code.text[start..code.line_around(self.body.end).end].lines();
        lines.map(str::to_owned).collect()
    }

    /// Whether a token is an operator or a bracket. A name with a sigil, such as `@total`, is not.
    pub fn is_a_sign(&self, index: usize) -> bool {
        let code = &self.outline.code;
        code.is(index, TokenKind::Punctuation) && !code.at(index).contains(char::is_alphanumeric)
    }

    /// The indexes of the words, numbers and strings in its body, without `return`.
    pub fn terms(&self) -> impl Iterator<Item = usize> {
        let code = &self.outline.code;
        self.tokens()
            .filter(|&index| !self.is_a_sign(index) && code.at(index) != "return")
    }

    /// Whether all that it does is to give zero, null, an empty string or the like.
    pub fn is_plain_already(&self) -> bool {
        let (code, probing) = (&self.outline.code, &self.outline.language.probing);
        self.terms().all(|index| {
            is_one_of(code.at(index), probing.plain_words)
                || is_one_of(code.at(index), "0 0.0")
                || code.is(index, TokenKind::Quoted) && code.unquoted(index).is_empty()
        })
    }

    /// The ways to empty it, beginning with the plainest.
    pub fn emptied_bodies(&self) -> Vec<EmptiedBody> {
        let (code, item) = (&self.outline.code, self.item());
        let between = |start: usize, end: usize| {
            code.uncommented()
                .get(start..end)
                .unwrap_or_default()
                .trim()
        };
        let parameters = item.parameters.clone();
        let parameters = parameters.unwrap_or(item.name_offset..item.name_offset);
        let text = FunctionText {
            name: &self.name,
            owner: self.owner.as_deref(),
            before_the_name: between(item.span.start, item.name_offset),
            parameters: between(parameters.start, parameters.end),
            after_the_parameters: between(parameters.end, self.body.start),
            body: self.outline.text(&self.body),
            before_the_body: code.lead_of(self.body.start),
            is_plain_already: self.is_plain_already(),
        };
        let bodies = (self.outline.language.probing.emptied)(&text).into_iter();
        let span = &self.body;
        bodies
            .map(|text| EmptiedBody {
                span: span.clone(),
                text,
            })
            .collect()
    }
}

/// The file at `path` with these bodies in it. They must be of different functions, in the order of the text.
pub fn file_with(tree: &dyn Tree, path: &str, bodies: &[&EmptiedBody]) -> Vec<u8> {
    let mut text = tree.text(path).unwrap_or_default();
    for body in bodies.iter().rev() {
        text.replace_range(body.span.clone(), &body.text);
    }
    // Every body holds the old one, so the bytes that are not UTF-8 go back in the order in which they were taken out.
    let original = tree.read(path).unwrap_or_default();
    let invalid = original.utf8_chunks().map(|chunk| chunk.invalid());
    let mut invalid = invalid.filter(|bytes| !bytes.is_empty());
    let mut bytes = Vec::new();
    for valid in text.split(INVALID_BYTES) {
        bytes.extend(valid.as_bytes());
        bytes.extend(invalid.next().unwrap_or_default());
    }
    bytes
}

/// The `@owner` between the start of an item and its body.
fn marked_owner<'a>(outline: &'a FileOutline, item: &Item) -> Option<&'a str> {
    let head = item.span.start..item.body.as_ref()?.start;
    let owner = outline.marks.within(CaptureKind::Owner, &head).first()?;
    Some(outline.text(owner))
}

/// The span of an item's body. None if there is nothing in the body but docs.
fn whole_body(outline: &FileOutline, item: &Item) -> Option<Span> {
    let (body, code) = (item.body.clone()?, &outline.code);
    if code.text[..body.start].ends_with('{') && code.text[body.end..].starts_with('}') {
        return Some(body.start - 1..body.end + 1);
    }
    let is_code = |index: &usize| {
        let docs = outline
            .marks
            .around(CaptureKind::InnerDoc, code.offset_of(*index));
        docs.is_none() && code.at(*index) != ";"
    };
    let first = code.indexes(&body).find(is_code)?;
    Some(code.offset_of(first)..body.end)
}
