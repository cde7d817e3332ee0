//! The outline of a source file: what the rules need of its syntax tree, in the same form for every language.
//!
//! A file is parsed with its language's grammar, and that language's queries point at its tests, functions, skip marks
//! and so on. The syntax tree is dropped once the outline is made.

pub mod items;
pub mod marks;
mod queries;
#[cfg(test)]
pub mod samples;
pub mod spans;
pub mod suppressions;
pub mod syntax;
#[cfg(test)]
mod tests;
pub mod tokens;

use std::rc::Rc;
use std::time::Instant;

use self::items::{ItemKind, Items};
use self::marks::Marks;
use self::queries::CompiledQueries;
use self::spans::Span;
use self::suppressions::Suppression;
use self::syntax::{ParserCap, SyntaxError};
use self::tokens::Code;
use crate::ecosystem::source::Language;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::language_of;

/// Compiles the queries that the files at `paths` will need, so that parsing them later does not wait for that.
pub fn compile_queries_for(paths: &[String]) {
    // The audit goes through the paths from the first. If it has begun already, it and this thread share the work.
    for language in paths.iter().rev().filter_map(|path| language_of(path)) {
        CompiledQueries::of(language);
    }
}

/// All that the rules know of one version of one source file.
pub struct FileOutline {
    pub language: &'static Language,
    pub code: Code,
    pub items: Items,
    pub marks: Marks,
    pub suppressions: Vec<Suppression>,
    /// Its syntax errors, except those that the language's queries call harmless.
    pub errors: Vec<SyntaxError>,
}

/// A mark that keeps a test from running, or from failing.
pub struct Skip<'a> {
    pub offset: usize,
    /// The mark as it is written.
    pub text: &'a str,
    /// Whether the test still runs somewhere, as one for another platform does.
    pub is_conditional: bool,
    /// Whether it silences every test but its own.
    pub is_a_focus: bool,
}

impl Skip<'_> {
    /// Whether it applies to the test whose title stands at `title`.
    pub fn bears_on(&self, title: usize, outline: &FileOutline) -> bool {
        let mut around = outline.items.around(self.offset);
        match around.find(|item| matches!(item.kind, ItemKind::Test | ItemKind::Group)) {
            Some(owner) => owner.span.contains(&title) != self.is_a_focus,
            // A mark in a function that is no test bears only on those that call it.
            None => outline.items.around(self.offset).next().is_none(),
        }
    }
}

impl FileOutline {
    /// Any text has an outline, however many syntax errors it has, unless it reaches a cap.
    pub fn parse(text: &str, language: &'static Language) -> Result<Self, ParserCap> {
        Self::parse_shared(text.into(), language)
    }

    /// Does the same as [`Self::parse`], but shares the text with the caller and does not copy it.
    pub fn parse_shared(shared: Rc<str>, language: &'static Language) -> Result<Self, ParserCap> {
        let text = &*shared;
        if let Some(reason) = (language.reason_not_to_parse)(text) {
            return Err(ParserCap::Grammar(reason));
        }
        let queries = CompiledQueries::of(language);
        let time_limit = syntax::time_limit(text);
        let (deadline, too_slow) = (Instant::now() + time_limit, ParserCap::Time(time_limit));
        let simplified = language.simplified.map(|simplified| simplified(text));
        let tree = syntax::parse(simplified.as_deref().unwrap_or(text), language, deadline)
            .ok_or(too_slow)?;
        let (leaves, mut errors) = syntax::walk(&tree, text)?;
        let matches = queries.run(&tree, text, deadline).ok_or(too_slow)?;

        let marks = Marks::new(&matches, text);
        let code = Code::new(Rc::clone(&shared), &leaves, &marks)?;
        let items = Items::new(&matches, &code, &marks)?;
        let suppressions = suppressions::all_in(&matches, &code, &items, &marks);
        if marks.has(CaptureKind::HarmlessError) && code.has_matching_brackets() {
            errors.retain(|error| {
                let span = marks::trimmed(error.span.clone(), text);
                let here = marks.within(CaptureKind::HarmlessError, &(span.start..span.start + 1));
                !here.contains(&span)
            });
        }
        Ok(Self {
            language,
            code,
            items,
            marks,
            suppressions,
            errors,
        })
    }

    pub fn text(&self, span: &Span) -> &str {
        &self.code.text[span.clone()]
    }

    /// The span of the whole file.
    pub fn whole(&self) -> Span {
        0..self.code.text.len()
    }

    /// Its skip marks and focus marks, in the order of the text.
    pub fn skips(&self) -> Vec<Skip<'_>> {
        let mut skips: Vec<Skip> = Vec::new();
        for capture in [
            CaptureKind::ConditionalSkip,
            CaptureKind::Skip,
            CaptureKind::Focus,
        ] {
            skips.extend(self.marks.all(capture).iter().map(|span| Skip {
                offset: span.start,
                text: self.text(span),
                is_conditional: capture == CaptureKind::ConditionalSkip
                    || self.is_in_a_branch(span.start),
                is_a_focus: capture == CaptureKind::Focus,
            }));
        }
        // If a mark was captured both as conditional and as plain, the first of them stays.
        skips.sort_by_key(|skip| skip.offset);
        skips.dedup_by_key(|skip| skip.offset);
        skips
    }

    /// Whether the code at `offset` runs only sometimes, even when the function or the test around it runs.
    pub fn is_in_a_branch(&self, offset: usize) -> bool {
        let runs_it = self.items.around(offset).find(|item| {
            let is_run =
                item.is_test_code || matches!(item.kind, ItemKind::Function | ItemKind::Test);
            is_run && item.name_offset < offset
        });
        self.marks
            .around(CaptureKind::Branch, offset)
            .is_some_and(|branch| runs_it.is_none_or(|item| item.span.start < branch.start))
    }

    /// Whether any of its items exists only for tests, or any of its docs has an example that is run.
    pub fn has_inner_tests(&self) -> bool {
        let has_examples = self.language.doctests.as_ref().is_some_and(|doctests| {
            let docs =
                [CaptureKind::Doc, CaptureKind::InnerDoc].map(|capture| self.marks.all(capture));
            let mut docs = docs.into_iter().flatten();
            docs.any(|doc| !(doctests.examples)(self.text(doc)).is_empty())
        });
        has_examples || self.items.all.iter().any(|item| item.is_test_code)
    }
}
