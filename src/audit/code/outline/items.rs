//! The items of a file: its functions, tests, groups of tests and other declarations, nested as they are in the text.

use std::collections::{BTreeMap, HashSet};

use super::marks::{Marks, trimmed};
use super::queries::PatternMatch;
use super::spans::{NestedSpans, Span, outermost_first};
use super::syntax::{MAX_ITEM_NESTING, ParserCap};
use super::tokens::{Code, TokenKind, unquoted};
use crate::ecosystem::source::captures::CaptureKind;

/// A macro's block is looked for within so many tokens after its head.
const MAX_TOKENS_BEFORE_A_BLOCK: usize = 100;

/// What an item is. If several patterns describe one item, it gets the kind that comes last in this list.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum ItemKind {
    Other,
    Import,
    ModuleDeclaration,
    Macro,
    MacroCall,
    Group,
    Function,
    Test,
}

/// A function, a test, a group of tests, or any other declaration.
pub struct Item {
    pub kind: ItemKind,
    /// The grammar's number for its kind of node, which tells a type from a constant of the same name.
    pub node_kind: u16,
    /// Its name or title. If that is a string, the quotes are left off.
    pub name: String,
    /// The suite that a test itself names, as `TEST(Shelf, Holds)` names `Shelf`.
    pub suite: Option<String>,
    /// The whole item, with its attributes and its docs.
    pub span: Span,
    /// Where its name stands. Its attributes and annotations come before this.
    pub name_offset: usize,
    pub parameters: Option<Span>,
    /// Its body, without the braces.
    pub body: Option<Span>,
    /// Whether it surely exists only for tests, or stands in an item that does.
    pub is_test_code: bool,
    /// The indexes of the items directly inside it.
    pub children: Vec<usize>,
}

impl Item {
    /// What comes before its name: its docs, its attributes and its keywords.
    pub fn head(&self) -> Span {
        self.span.start..self.name_offset
    }

    pub fn is_a_test(&self) -> bool {
        self.kind == ItemKind::Test
    }

    /// Takes in what another pattern says of the same item.
    fn merge(&mut self, mut other: Self) {
        if other.kind > self.kind {
            std::mem::swap(self, &mut other);
        }
        self.is_test_code |= other.is_test_code;
        self.parameters = self.parameters.take().or(other.parameters);
        self.body = self.body.take().or(other.body);
    }
}

/// All the items of one file.
pub struct Items {
    /// They are in the order in which they begin.
    pub all: Vec<Item>,
    /// The indexes of the items that are not inside another.
    pub outermost: Vec<usize>,
    /// Whether an inner attribute makes the whole file exist only for tests.
    pub are_all_test_code: bool,
    spans: NestedSpans,
}

impl Items {
    pub fn new(matches: &[PatternMatch], code: &Code, marks: &Marks) -> Result<Self, ParserCap> {
        let mut by_span: BTreeMap<_, Item> = BTreeMap::new();
        for item in matches.iter().filter_map(|found| item_of(found, code)) {
            let key = outermost_first(&item.span);
            match by_span.get_mut(&key) {
                Some(known) => known.merge(item),
                None => drop(by_span.insert(key, item)),
            }
        }
        let mut all: Vec<Item> = by_span.into_values().collect();
        for item in &mut all {
            item.span.start = start_with_attributes_and_docs(item.span.start, code, marks);
        }
        all.sort_by_key(|item| outermost_first(&item.span));
        let mut items = Self {
            spans: NestedSpans::new(all.iter().map(|item| item.span.clone()).collect()),
            all,
            outermost: Vec::new(),
            are_all_test_code: false,
        };
        items.link_children()?;
        items.apply_attributes(marks);
        items.spread_test_code(code, marks);
        Ok(items)
    }

    /// The items that hold `offset`, from the inside out.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = &Item> {
        self.spans.around(offset).map(|index| &self.all[index])
    }

    /// The items that have these indexes in `all`.
    pub fn at<'a>(&'a self, indexes: &'a [usize]) -> impl Iterator<Item = &'a Item> {
        indexes.iter().map(|&index| &self.all[index])
    }

    pub fn tests(&self) -> impl Iterator<Item = &Item> {
        self.all.iter().filter(|item| item.is_a_test())
    }

    pub fn is_in_test_code(&self, offset: usize) -> bool {
        self.around(offset)
            .next()
            .is_some_and(|item| item.is_test_code)
    }

    fn link_children(&mut self) -> Result<(), ParserCap> {
        let mut depths = vec![0; self.all.len()];
        for index in 0..self.all.len() {
            let Some(parent) = self.spans.parent(index) else {
                self.outermost.push(index);
                continue;
            };
            depths[index] = depths[parent] + 1;
            if depths[index] >= MAX_ITEM_NESTING {
                return Err(ParserCap::ItemNesting);
            }
            self.all[parent].children.push(index);
        }
        Ok(())
    }

    fn apply_attributes(&mut self, marks: &Marks) {
        use CaptureKind::{InnerAttribute, MarksSource, MarksTest, MarksTestCode};
        for capture in [MarksTest, MarksTestCode, MarksSource] {
            for attribute in marks.all(capture) {
                let is_inner = marks.around(InnerAttribute, attribute.start).is_some();
                let Some(index) = self.spans.around(attribute.start).next() else {
                    self.are_all_test_code |= is_inner && capture == MarksTestCode;
                    continue;
                };
                // An attribute further down in an item belongs to one of its fields or statements.
                let item = &mut self.all[index];
                if is_inner || item.head().contains(&attribute.start) {
                    item.is_test_code = capture != MarksSource;
                    if capture == MarksTest {
                        item.kind = ItemKind::Test;
                    }
                }
            }
        }
    }

    /// Finds the items that are test code because of what they hold, call or stand in.
    fn spread_test_code(&mut self, code: &Code, marks: &Marks) {
        let test_macros: HashSet<String> = self
            .all
            .iter()
            .filter(|item| item.kind == ItemKind::Macro && item.is_test_code)
            .map(|item| item.name.clone())
            .collect();
        for index in (0..self.all.len()).rev() {
            let item = &self.all[index];
            let is_test_code = match item.kind {
                ItemKind::MacroCall if test_macros.contains(&item.name) => true,
                ItemKind::MacroCall | ItemKind::Group => self.holds_only_tests(item, code, marks),
                _ => false,
            };
            self.all[index].is_test_code |= is_test_code;
        }
        for index in 0..self.all.len() {
            if let Some(parent) = self.spans.parent(index) {
                self.all[index].is_test_code |= self.all[parent].is_test_code;
            }
        }
    }

    /// Whether the item has a test, and its body has no token that could be source.
    fn holds_only_tests(&self, item: &Item, code: &Code, marks: &Marks) -> bool {
        let children = || self.at(&item.children);
        let Some(body) = &item.body else {
            return false;
        };
        if !children().any(|child| child.is_a_test() && child.is_test_code) {
            return false;
        }
        let tokens_for_tests: usize = children()
            .filter(|child| child.is_test_code || child.kind == ItemKind::Import)
            .map(|child| &child.span)
            .chain(marks.within(CaptureKind::InnerAttribute, body))
            .map(|span| code.indexes(span).len())
            .sum();
        tokens_for_tests >= code.indexes(body).len()
    }
}

/// Makes an item from one match. Returns None if the match is of something else, such as a comment.
fn item_of(found: &PatternMatch, code: &Code) -> Option<Item> {
    let kind_of = |capture| match capture {
        CaptureKind::Item | CaptureKind::TestCode => Some(ItemKind::Other),
        CaptureKind::Import => Some(ItemKind::Import),
        CaptureKind::ModuleDeclaration => Some(ItemKind::ModuleDeclaration),
        CaptureKind::Macro => Some(ItemKind::Macro),
        CaptureKind::MacroCall => Some(ItemKind::MacroCall),
        CaptureKind::Group => Some(ItemKind::Group),
        CaptureKind::Function => Some(ItemKind::Function),
        CaptureKind::Test => Some(ItemKind::Test),
        _ => None,
    };
    let (kind, capture, node) = found
        .nodes
        .iter()
        .filter_map(|&(capture, node)| Some((kind_of(capture)?, capture, node)))
        .max_by_key(|(kind, ..)| *kind)?;
    let part = |capture| found.span_of(capture).map(|span| trimmed(span, &code.text));
    let (mut span, mut body) = (part(capture)?, part(CaptureKind::Body));
    if found.properties.continues_to_block {
        let block = block_after(span.end, code)?;
        span.end = block.end;
        body = Some(block);
    }
    let name_span = part(CaptureKind::Name);
    let name = name_span.as_ref().map(|span| name_in(span, code));
    let name = name.unwrap_or_default();
    let prefix = found.properties.name_prefix.as_str();
    Some(Item {
        kind,
        node_kind: node.kind_id(),
        name: name.strip_prefix(prefix).unwrap_or(&name).to_owned(),
        suite: part(CaptureKind::Suite).map(|span| name_in(&span, code)),
        name_offset: name_span.map_or(span.start, |name| name.start),
        parameters: part(CaptureKind::Parameters),
        body: body.map(|body| without_braces(body, code)),
        is_test_code: part(CaptureKind::TestCode).is_some(),
        children: Vec::new(),
        span,
    })
}

fn name_in(span: &Span, code: &Code) -> String {
    let indexes = code.indexes(span);
    let text = &code.text[span.clone()];
    if indexes.len() == 1 && (code.is(indexes.start, TokenKind::Quoted) || text.starts_with('`')) {
        return unquoted(text).to_owned();
    }
    // The layout of a name with several parts does not matter.
    code.texts(span).collect()
}

/// The span of the next pair of braces. It is None if the statement, or the brackets around it, end first.
fn block_after(offset: usize, code: &Code) -> Option<Span> {
    let siblings = std::iter::successors(Some(code.index_from(offset)), |&index| {
        Some(code.after(index))
    });
    let opening = siblings
        .take(MAX_TOKENS_BEFORE_A_BLOCK)
        .find(|&index| matches!(code.at(index), "{" | ";" | ")" | "]" | "}" | ""))
        .filter(|&index| code.at(index) == "{")?;
    Some(code.offset_of(opening)..code.span_of(code.last_of(opening)).end)
}

fn without_braces(body: Span, code: &Code) -> Span {
    let text = &code.text[body.clone()];
    if text.starts_with('{') && text.ends_with('}') {
        body.start + 1..body.end - 1
    } else {
        body
    }
}

/// Moves the `start` of an item back over the attributes and the doc comments in front of it.
fn start_with_attributes_and_docs(mut start: usize, code: &Code, marks: &Marks) -> usize {
    let token_before = |offset| {
        let index = code.index_from(offset).checked_sub(1)?;
        Some(code.span_of(index))
    };
    while let Some(attribute) = token_before(start)
        .and_then(|token| marks.around(CaptureKind::Attribute, token.start))
        .filter(|attribute| attribute.end <= start)
    {
        start = attribute.start;
    }
    let gap = token_before(start).map_or(0, |token| token.end)..start;
    let docs = marks.within(CaptureKind::Doc, &gap);
    docs.first().map_or(start, |first| first.start)
}
