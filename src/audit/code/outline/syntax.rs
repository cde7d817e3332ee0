//! Parsing a file within the caps, and walking its syntax tree for its leaves and its errors.

use std::fmt;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use super::queries::go_on_until;
use super::spans::Span;
use crate::ecosystem::source::Language;

/// How deep the nodes of a syntax tree may be nested, and how deep brackets may be.
pub const MAX_NESTING: usize = 4000;
/// How deep functions, classes, modules and groups of tests may be nested.
pub const MAX_ITEM_NESTING: usize = 200;
/// A file may take this long to parse, and [`SECONDS_PER_MEBIBYTE`] more for its size.
const SECONDS_PER_FILE: u64 = 10;
const SECONDS_PER_MEBIBYTE: u64 = 10;

/// The cap that kept a file from being parsed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParserCap {
    Nesting,
    ItemNesting,
    Time(Duration),
    /// The text goes beyond a limit of the grammar itself. The value says which.
    Grammar(&'static str),
}

/// The text completes a sentence that ends in "because".
impl fmt::Display for ParserCap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nesting => write!(
                f,
                "its syntax is nested deeper than the cap of {MAX_NESTING} levels"
            ),
            Self::ItemNesting => write!(
                f,
                "its definitions are nested deeper than the cap of {MAX_ITEM_NESTING} levels"
            ),
            Self::Time(limit) => write!(
                f,
                "parsing it took longer than the cap of {} seconds",
                limit.as_secs()
            ),
            Self::Grammar(reason) => f.write_str(reason),
        }
    }
}

/// The time that parsing and querying a text may take. Recovering from errors can take a parser quadratic time.
pub fn time_limit(text: &str) -> Duration {
    let mebibytes = text.len() as u64 >> 20;
    Duration::from_secs(SECONDS_PER_FILE + SECONDS_PER_MEBIBYTE * mebibytes)
}

/// Returns the syntax tree of `text`, or None if the deadline passes first.
pub fn parse(text: &str, language: &Language, deadline: Instant) -> Option<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&(language.grammar)())
        .expect("a grammar that fits this version of tree-sitter");
    let mut stop_at_the_deadline = |_: &_| go_on_until(deadline);
    parser.parse_with_options(
        &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut stop_at_the_deadline)),
    )
}

/// A node of the syntax tree that has no children.
pub struct Leaf {
    pub span: Span,
    pub depth: usize,
}

/// A stretch that the parser could not make sense of, or a point at which it had to assume a missing token.
pub struct SyntaxError {
    pub span: Span,
    /// What the parser could not place. The other parts of the stretch were parsed, and queries match in them.
    pub stray_text: String,
}

/// Returns the leaves and the errors of a tree, in the order of the text. The walk does not recurse, whatever the tree's depth.
pub fn walk(tree: &Tree, text: &str) -> Result<(Vec<Leaf>, Vec<SyntaxError>), ParserCap> {
    let (mut leaves, mut errors) = (Vec::new(), Vec::new());
    let (mut cursor, mut depth) = (tree.walk(), 0);
    loop {
        let node = cursor.node();
        if node.is_error() || node.is_missing() {
            errors.push(SyntaxError {
                span: node.byte_range(),
                stray_text: stray_text(node, text),
            });
        }
        if cursor.goto_first_child() {
            depth += 1;
            if depth > MAX_NESTING {
                return Err(ParserCap::Nesting);
            }
            continue;
        }
        leaves.push(Leaf {
            span: node.byte_range(),
            depth,
        });
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Ok((leaves, errors));
            }
            depth -= 1;
        }
    }
}

fn stray_text(error: Node, text: &str) -> String {
    let text_of = |node: Node| text.get(node.byte_range()).unwrap_or_default();
    if error.is_missing() {
        return error.kind().to_owned();
    }
    if error.child_count() == 0 {
        return text_of(error).to_owned();
    }
    let mut cursor = error.walk();
    let strays = error.children(&mut cursor).filter(|child| {
        child.child_count() == 0 || child.start_position().row == child.end_position().row
    });
    strays.map(text_of).collect::<Vec<_>>().join(" ")
}
