//! Compiling a language's queries, and running them on a syntax tree.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use regex::Regex;
use tree_sitter::{Node, Query, QueryCursor, QueryCursorOptions, StreamingIterator, Tree};

use super::spans::Span;
use crate::ecosystem::source::Language;
use crate::ecosystem::source::captures::CaptureKind;
use crate::ecosystem::source::languages::all_languages;
use crate::ecosystem::source::patterns::pattern;

/// All the queries of one language.
pub struct CompiledQueries {
    query: Query,
    /// What each of the query's captures means. It is None for a capture that only predicates use.
    captures: Vec<Option<CaptureKind>>,
    /// The properties of each pattern, by the pattern's index.
    properties: Vec<PatternProperties>,
}

/// What a pattern says with `#set!`. [`crate::ecosystem::source::captures`] explains each.
#[derive(Default)]
pub struct PatternProperties {
    file_has: Option<Regex>,
    file_lacks: Option<Regex>,
    pub continues_to_block: bool,
    pub name_prefix: String,
    pub covers: Coverage,
    pub rules: Option<Regex>,
}

/// How far a suppression reaches.
#[derive(Clone, Copy, Default, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Coverage {
    File,
    RestOfFile,
    /// The statement on its line or, if it stands alone, on the next.
    #[default]
    Statement,
    /// The node of the syntax tree that follows it.
    NextNode,
    /// The innermost item around it, or else the file.
    Item,
}

/// One match of one pattern.
pub struct PatternMatch<'tree> {
    /// The position of its pattern in the queries.
    pattern_index: usize,
    pub properties: &'static PatternProperties,
    pub nodes: Vec<(CaptureKind, Node<'tree>)>,
}

impl PatternMatch<'_> {
    /// The span from the first node that has this capture to the last.
    pub fn span_of(&self, wanted: CaptureKind) -> Option<Span> {
        self.nodes
            .iter()
            .filter(|(capture, _)| *capture == wanted)
            .map(|(_, node)| node.byte_range())
            .reduce(|one, other| one.start.min(other.start)..one.end.max(other.end))
    }
}

impl CompiledQueries {
    /// Compiling takes up to half a second, so it is done when a language is first needed, and only once. Two threads
    /// can compile different languages at the same time.
    pub fn of(language: &Language) -> &'static Self {
        static COMPILED: LazyLock<BTreeMap<&str, OnceLock<CompiledQueries>>> =
            LazyLock::new(|| {
                let names = all_languages().map(|language| language.name);
                names.map(|name| (name, OnceLock::new())).collect()
            });
        COMPILED[language.name].get_or_init(|| Self::compile(language))
    }

    /// The queries are part of the binary, and a test compiles them all, so a mistake in one is a panic.
    fn compile(language: &Language) -> Self {
        let query = Query::new(&(language.grammar)(), &source_of(language))
            .unwrap_or_else(|error| panic!("a query of {} is wrong: {error}", language.name));
        let meaning = |name: &&str| {
            let is_private = name.starts_with('_');
            let capture = name.parse().ok();
            assert!(is_private || capture.is_some(), "no capture is @{name}");
            capture
        };
        Self {
            captures: query.capture_names().iter().map(meaning).collect(),
            properties: (0..query.pattern_count())
                .map(|index| PatternProperties::of(&query, index))
                .collect(),
            query,
        }
    }

    /// Returns every match in the tree, in the order of the patterns, or None if the deadline passes first.
    pub fn run<'tree>(
        &'static self,
        tree: &'tree Tree,
        text: &str,
        deadline: Instant,
    ) -> Option<Vec<PatternMatch<'tree>>> {
        let applies: Vec<bool> = self
            .properties
            .iter()
            .map(|properties| properties.applies_to(text))
            .collect();
        let mut stop_at_the_deadline = |_: &_| go_on_until(deadline);
        let options = QueryCursorOptions::new().progress_callback(&mut stop_at_the_deadline);
        let mut cursor = QueryCursor::new();
        let mut matches =
            cursor.matches_with_options(&self.query, tree.root_node(), text.as_bytes(), options);
        let mut found = Vec::new();
        while let Some(next) = matches.next() {
            if !applies[next.pattern_index] {
                continue;
            }
            let nodes = next
                .captures()
                .iter()
                .filter_map(|capture| Some((self.captures[capture.index as usize]?, capture.node)));
            found.push(PatternMatch {
                pattern_index: next.pattern_index,
                properties: &self.properties[next.pattern_index],
                nodes: nodes.collect(),
            });
        }
        found.sort_by_key(|one_match| one_match.pattern_index);
        go_on_until(deadline).is_continue().then_some(found)
    }
}

/// The text of a language's queries, as it is compiled.
///
/// In a predicate, `\w` stands for thousands of Unicode ranges, and `\w{0,200}` alone compiles to tens of megabytes. It
/// is replaced by a small class that has the same ASCII characters, and all others. The patterns in a `#set!` are left
/// as they are, since [`pattern`] compiles those.
fn source_of(language: &Language) -> String {
    let with_small_classes = |line: &str| {
        if line.contains("#set!") {
            line.to_owned()
        } else {
            line.replace(r"\\w", "[[:word:][:^ascii:]]")
        }
    };
    let lines = language.queries.iter().flat_map(|query| query.lines());
    lines.map(with_small_classes).collect::<Vec<_>>().join("\n")
}

/// The answer for a progress callback of tree-sitter's, which makes it stop at `deadline`.
pub fn go_on_until(deadline: Instant) -> ControlFlow<()> {
    if Instant::now() < deadline {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}

impl PatternProperties {
    fn of(query: &Query, pattern_index: usize) -> Self {
        let mut properties = Self::default();
        for setting in query.property_settings(pattern_index) {
            let value = setting.value.as_deref().unwrap_or_default();
            match &*setting.key {
                "file-has" => properties.file_has = Some(pattern(value)),
                "file-lacks" => properties.file_lacks = Some(pattern(value)),
                "continues-to-block" => properties.continues_to_block = true,
                "name-prefix" => properties.name_prefix = value.to_owned(),
                "covers" => properties.covers = value.parse().expect("a known coverage"),
                "rules" => properties.rules = Some(pattern(value)),
                unknown => panic!("no property of a pattern is called {unknown}"),
            }
        }
        properties
    }

    fn applies_to(&self, text: &str) -> bool {
        let is_in_the_file = |wanted: &Regex| wanted.is_match(text);
        self.file_has.as_ref().is_none_or(is_in_the_file)
            && !self.file_lacks.as_ref().is_some_and(is_in_the_file)
    }
}
