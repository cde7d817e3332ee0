//! A file's text, and the leaves of its syntax tree as a flat list with the brackets paired.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU8;
use std::ops::Range;
use std::rc::Rc;

use regex::Regex;

use super::marks::{Marks, trimmed};
use super::spans::Span;
use super::syntax::{Leaf, MAX_NESTING, ParserCap};
use crate::ecosystem::source::captures::CaptureKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    Number,
    /// A string, a character or a regular expression, with its prefix and quotes.
    Quoted,
    Punctuation,
}

/// One token, which is read through the methods of [`Code`]. An audit of a large change holds millions of these, so
/// they are packed into 12 bytes.
pub struct Token {
    start: u32,
    /// An opening bracket that is closed has the index of its closing bracket here. Any other token has the index of
    /// the opening bracket that it stands in, or its own index if there is none.
    link: u32,
    /// Its depth in the syntax tree.
    depth: u16,
    /// Its length in bytes. It is None for a token that is too long for this field.
    length: Option<NonZeroU8>,
    kind: TokenKind,
}

/// A file's text and its tokens.
///
/// An *index* is a position in `tokens`. An *offset* or a *span* is in bytes of `text`.
pub struct Code {
    pub text: Rc<str>,
    /// A string is one token, whatever is inside it, and comments are left out.
    pub tokens: Vec<Token>,
    /// Where each token that has no `length` ends, by its index.
    ends_of_long_tokens: BTreeMap<usize, usize>,
    line_starts: Box<[u32]>,
    comments: Box<[Span]>,
    /// Few files need this second text, so it is made only when it is asked for.
    uncommented: OnceCell<String>,
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Code {
    pub fn new(text: Rc<str>, leaves: &[Leaf], marks: &Marks) -> Result<Self, ParserCap> {
        // tree-sitter's own offsets have 32 bits, so every offset fits.
        let after_line_breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let mut code = Self {
            tokens: Vec::with_capacity(leaves.len()),
            ends_of_long_tokens: BTreeMap::new(),
            line_starts: std::iter::once(0).chain(after_line_breaks).collect(),
            comments: marks.all(CaptureKind::Comment).into(),
            uncommented: OnceCell::new(),
            text,
        };
        code.add_tokens(leaves, marks);
        code.tokens.shrink_to_fit();
        code.pair_brackets()?;
        Ok(code)
    }

    fn add_tokens(&mut self, leaves: &[Leaf], marks: &Marks) {
        let mut done = 0;
        for leaf in leaves {
            let span = trimmed(leaf.span.clone(), &self.text);
            if span.is_empty() || span.start < done {
                continue;
            }
            let mark = |capture| marks.around(capture, span.start).cloned();
            let (kind, whole) = if let Some(string) = mark(CaptureKind::String) {
                (Some(TokenKind::Quoted), string)
            } else if let Some(comment) = mark(CaptureKind::Comment) {
                (None, comment)
            } else if let Some(number) = mark(CaptureKind::Number) {
                (Some(TokenKind::Number), number)
            } else {
                (Some(self.plain_kind(&span)), span)
            };
            let whole = whole.start.max(done)..whole.end;
            // A grammar may hide some of its tokens, and nothing in the text must be lost.
            self.add_hidden_token(done..whole.start, leaf.depth);
            done = whole.end;
            if let Some(kind) = kind {
                self.add_token(kind, whole, leaf.depth);
            }
        }
        self.add_hidden_token(done..self.text.len(), 0);
    }

    /// Adds whatever is not blank in a `gap` between two leaves as one token.
    fn add_hidden_token(&mut self, gap: Span, depth: usize) {
        let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
        let from_its_start = self.text[gap.clone()].trim_start_matches(is_blank);
        let span = trimmed(gap.end - from_its_start.len()..gap.end, &self.text);
        if !span.is_empty() {
            self.add_token(self.plain_kind(&span), span, depth);
        }
    }

    fn plain_kind(&self, span: &Span) -> TokenKind {
        if self.text[span.clone()].starts_with(|c: char| c.is_alphabetic() || c == '_') {
            TokenKind::Word
        } else {
            TokenKind::Punctuation
        }
    }

    fn add_token(&mut self, kind: TokenKind, mut span: Span, depth: usize) {
        // A grammar may have one token for a sign and its bracket, such as `#[`, which a plain bracket closes.
        let sign = self.text[span.clone()].strip_suffix(['(', '[', '{']);
        if kind == TokenKind::Punctuation
            && sign.is_some_and(|sign| !sign.is_empty() && !sign.contains(['(', '[', '{']))
        {
            self.add_token(kind, span.start..span.end - 1, depth);
            span.start = span.end - 1;
        }
        let index = self.tokens.len();
        let length = u8::try_from(span.len()).ok().and_then(NonZeroU8::new);
        if length.is_none() {
            self.ends_of_long_tokens.insert(index, span.end);
        }
        self.tokens.push(Token {
            start: span.start as u32,
            link: index as u32,
            depth: depth as u16,
            length,
            kind,
        });
    }

    fn pair_brackets(&mut self) -> Result<(), ParserCap> {
        let mut open: Vec<usize> = Vec::new();
        for index in self.all_indexes() {
            if matches!(self.at(index), ")" | "]" | "}")
                && let Some(opener) = open.pop()
            {
                self.tokens[opener].link = index as u32;
            }
            self.tokens[index].link = open.last().copied().unwrap_or(index) as u32;
            if matches!(self.at(index), "(" | "[" | "{") {
                open.push(index);
            }
            if open.len() > MAX_NESTING {
                return Err(ParserCap::Nesting);
            }
        }
        Ok(())
    }

    /// The text, with spaces in place of its comments.
    pub fn uncommented(&self) -> &str {
        if self.comments.is_empty() {
            return &self.text;
        }
        let make = || without_comments(&self.text, &self.comments);
        self.uncommented.get_or_init(make)
    }

    /// The span of the token at `index`, which must exist.
    pub fn span_of(&self, index: usize) -> Span {
        let token = &self.tokens[index];
        let start = token.start as usize;
        match token.length {
            Some(length) => start..start + usize::from(length.get()),
            None => start..self.ends_of_long_tokens[&index],
        }
    }

    /// If the token at `index` opens a bracket, returns the index of the one that closes it. Otherwise returns `index`.
    pub fn last_of(&self, index: usize) -> usize {
        let link = self.tokens.get(index).map(|token| token.link as usize);
        link.unwrap_or(index).max(index)
    }

    /// The index of the opening bracket that the token at `index` stands in.
    pub fn parent_of(&self, index: usize) -> Option<usize> {
        // The two brackets of a pair have the same parent, and the closing one holds it.
        let last = self.last_of(index);
        let link = self.tokens.get(last)?.link as usize;
        (link != last).then_some(link)
    }

    /// Whether each bracket is closed by one of its own kind, and no other closing bracket is left.
    pub fn has_matching_brackets(&self) -> bool {
        let (mut pairs, mut closing) = (0, 0);
        for index in self.all_indexes() {
            match (self.at(index), self.at(self.last_of(index))) {
                ("(", ")") | ("[", "]") | ("{", "}") => pairs += 1,
                ("(" | "[" | "{", _) => return false,
                (")" | "]" | "}", _) => closing += 1,
                _ => {}
            }
        }
        pairs == closing
    }

    /// The token's text. It is empty past the end.
    pub fn at(&self, index: usize) -> &str {
        if index < self.tokens.len() {
            &self.text[self.span_of(index)]
        } else {
            ""
        }
    }

    /// The text of the token `steps` before `index`. It is empty before the first.
    pub fn before(&self, index: usize, steps: usize) -> &str {
        index.checked_sub(steps).map_or("", |index| self.at(index))
    }

    pub fn is(&self, index: usize, kind: TokenKind) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|token| token.kind == kind)
    }

    pub fn all_indexes(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// The indexes of the tokens that begin in `span`.
    pub fn indexes(&self, span: &Span) -> Range<usize> {
        self.index_from(span.start)..self.index_from(span.end)
    }

    /// The index of the first token that begins at `offset` or later.
    pub fn index_from(&self, offset: usize) -> usize {
        self.tokens
            .partition_point(|token| (token.start as usize) < offset)
    }

    /// The texts of the tokens that begin in `span`.
    pub fn texts(&self, span: &Span) -> impl Iterator<Item = &str> + use<'_> {
        self.indexes(span).map(|index| self.at(index))
    }

    /// Where the token begins. It is the end of the text past the last token.
    pub fn offset_of(&self, index: usize) -> usize {
        self.tokens
            .get(index)
            .map_or(self.text.len(), |token| token.start as usize)
    }

    /// The index after the token, or after its closing bracket if it opens one.
    pub fn after(&self, index: usize) -> usize {
        self.last_of(index) + 1
    }

    /// The opening brackets around a token, from the inside out.
    pub fn brackets_around(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent_of(index), |&bracket| self.parent_of(bracket))
    }

    /// What the string at `index` holds, with its escapes as they are written.
    pub fn unquoted(&self, index: usize) -> &str {
        unquoted(self.at(index))
    }

    pub fn is_a_literal(&self, index: usize) -> bool {
        self.is(index, TokenKind::Quoted) || self.is(index, TokenKind::Number)
    }

    /// The token's text, without its quotes if it is a string.
    pub fn value_at(&self, index: usize) -> &str {
        if self.is(index, TokenKind::Quoted) {
            self.unquoted(index)
        } else {
            self.at(index)
        }
    }

    /// The number of the line that holds `offset`. Lines count from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts
            .partition_point(|&start| start as usize <= offset)
    }

    /// The number of the line on which the token at `index` begins.
    pub fn line_of(&self, index: usize) -> usize {
        self.line_at(self.offset_of(index))
    }

    /// The span of the line that holds `offset`, with its line break.
    pub fn line_around(&self, offset: usize) -> Span {
        let line = self.line_at(offset);
        let next_line = self.line_starts.get(line).map(|&start| start as usize);
        self.line_starts[line - 1] as usize..next_line.unwrap_or(self.text.len())
    }

    /// What stands before `offset` on its line.
    pub fn lead_of(&self, offset: usize) -> &str {
        &self.text[self.line_around(offset).start..offset]
    }

    /// The matches that begin in code, and not in a comment or inside a string.
    pub fn find<'a>(&'a self, pattern: &'a Regex) -> impl Iterator<Item = regex::Match<'a>> {
        let is_inside_a_string = |offset| {
            let earlier = self.index_from(offset).checked_sub(1);
            earlier
                .is_some_and(|it| self.is(it, TokenKind::Quoted) && offset < self.span_of(it).end)
        };
        let matches = pattern.find_iter(self.uncommented());
        matches.filter(move |found| !is_inside_a_string(found.start()))
    }

    /// A hash that is the same for code that differs only in layout, comments and trailing commas. Indentation that
    /// changes the meaning also changes the depth in the syntax tree, which is part of the hash.
    pub fn fingerprint(&self, span: &Span) -> u64 {
        let indexes = self.indexes(span);
        let tokens = &self.tokens[indexes.clone()];
        let least_depth = tokens.iter().map(|token| token.depth).min().unwrap_or(0);
        let mut hasher = DefaultHasher::new();
        for index in indexes {
            let is_a_trailing_comma =
                self.at(index) == "," && matches!(self.at(index + 1), ")" | "]" | "}");
            if !is_a_trailing_comma {
                let depth = usize::from(self.tokens[index].depth - least_depth);
                (self.at(index), depth).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

/// A string without its prefix, quotes and suffix. A text that has no quotes stays as it is.
pub fn unquoted(string: &str) -> &str {
    let Some(opening) = string.find(['"', '\'', '`', '/']) else {
        return string;
    };
    let quote = &string[opening..=opening];
    let quoted = &string[opening..=string.rfind(quote).unwrap_or(opening)];
    let is_triple = quoted.len() >= 6 && quoted.starts_with(&quote.repeat(3));
    let quotes = if is_triple { 3 } else { 1 };
    quoted
        .get(quotes..quoted.len().saturating_sub(quotes))
        .unwrap_or_default()
}

fn without_comments(text: &str, comments: &[Span]) -> String {
    let mut plain = String::with_capacity(text.len());
    for comment in comments {
        if comment.start < plain.len() {
            continue;
        }
        plain.push_str(&text[plain.len()..comment.start]);
        let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
        plain.extend(text[comment.clone()].bytes().map(blank));
    }
    plain.push_str(&text[plain.len()..]);
    plain
}
