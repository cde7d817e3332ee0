//! Reading the name that a runner gives a test, for what it says about the test's title, its groups and its file.
//!
//! Runners join these parts in many ways: `tests/test_cart.py::TestCart::test_adds[1]`, `cart › adds tax`,
//! `shop.CartTest#adds()`, `TestTax/small`. So a name is cut at every separator, and the parts are tried in turn.

use std::cmp::Reverse;

use super::outline::FileOutline;
use super::outline::items::{Item, ItemKind};
use super::paths::{self, stem};

/// Only the last so many words of a name are tried as the beginning of its title.
const MAX_WORDS_IN_A_TITLE: usize = 40;

/// A test's name as its runner printed it, taken apart.
pub struct TestName<'a> {
    /// What its title in the source may be, the likeliest first.
    pub titles: Vec<&'a str>,
    /// The name from each of its spaces on, the longest first. Some runners join the titles of the groups and the test
    /// with spaces, so any of these may be the title.
    sentence_ends: Vec<&'a str>,
    /// The words of its name and suite, which tell of its file and its groups.
    words: Vec<&'a str>,
    /// The words that are the paths of source files.
    files: Vec<&'a str>,
    /// Its suite and its name.
    whole: String,
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// The end of `text` that has none of the `separators` in it.
fn last_part<'a>(text: &'a str, separators: &[&str]) -> &'a str {
    separators.iter().fold(text, |rest, separator| {
        rest.rsplit(separator).next().unwrap_or(rest)
    })
}

impl<'a> TestName<'a> {
    pub fn new(test: &'a str, suite: Option<&'a str>) -> Self {
        let innermost = last_part(test, &[" › ", " > "]);
        let without_arguments = innermost.split(['[', '(']).next().unwrap_or(test).trim();
        let mut titles = vec![test, innermost, last_part(without_arguments, &["::", "#"])];
        if !without_arguments.contains(' ') {
            // A subtest or a generated case stands below the function that holds it, as in `adds::case_1`.
            let parts = without_arguments.rsplit([':', '.', '#', '/']);
            let mut parts = parts.filter(|part| !part.is_empty());
            titles.extend(parts.next());
            let is_a_case = titles.last().is_some_and(|last| last.starts_with("case_"));
            if is_a_case || without_arguments.contains('/') && !without_arguments.contains("::") {
                titles.extend(parts);
            }
        }
        titles.retain(|title| !title.is_empty());
        titles.dedup();

        let spaces = test.rmatch_indices(' ').take(MAX_WORDS_IN_A_TITLE);
        let mut sentence_ends: Vec<&str> = spaces.map(|(space, _)| &test[space + 1..]).collect();
        sentence_ends.retain(|end| !end.is_empty());
        sentence_ends.reverse();

        let texts = || std::iter::once(test).chain(suite);
        Self {
            titles,
            sentence_ends,
            words: texts().flat_map(words_of).collect(),
            files: texts()
                .flat_map(|text| text.split([' ', ':']))
                .map(|word| word.trim_start_matches("./"))
                .filter(|word| paths::is_code(word))
                .collect(),
            whole: format!("{} {test}", suite.unwrap_or_default()),
        }
    }

    /// Whether a file with this text could define the test. This is much quicker than parsing it.
    pub fn may_be_in(&self, text: &str) -> bool {
        // A title may be a template, of which only the beginning is fixed.
        let first_words = self
            .titles
            .iter()
            .filter_map(|title| words_of(title).next());
        let last_words = self
            .titles
            .last()
            .and_then(|title| spoken_words(title).pop());
        first_words
            .chain(last_words)
            .any(|word| text.contains(word))
    }

    /// Returns the test in `outline` that the name fits best: by its title, and then by the groups around it.
    pub fn pick<'o>(&self, outline: &'o FileOutline) -> Option<&'o Item> {
        let items = outline.items.all.iter();
        let candidates: Vec<&Item> = items
            .filter(|item| matches!(item.kind, ItemKind::Test | ItemKind::Group))
            .collect();
        let best = |fits: &dyn Fn(&Item) -> bool, title: &str| {
            let fitting = candidates.iter().copied().filter(|item| fits(item));
            fitting.min_by_key(|item| {
                let named_groups = self.named_groups(item, outline);
                (!item.is_a_test(), item.name != title, Reverse(named_groups))
            })
        };
        let by_title = |title: &&str| best(&|item| is_called(item, title), title);
        // One word at the end of a sentence says too little, unless the name also has the test's groups.
        let by_sentence_end = |end: &&str| {
            by_title(end).filter(|item| end.contains(' ') || self.named_groups(item, outline) > 0)
        };
        // Some runners make a method of a title, as `test_0001_adds_tax` of "adds tax".
        let by_its_words = || {
            let spoken = spoken_words(self.titles.last()?);
            let fits = |item: &Item| {
                let title = spoken_words(&item.name);
                item.name.contains(' ') && !title.is_empty() && spoken.ends_with(&title)
            };
            best(&fits, "")
        };
        (self.titles.iter().find_map(by_title))
            .or_else(|| self.sentence_ends.iter().find_map(by_sentence_end))
            .or_else(by_its_words)
    }

    /// The item that a doctest is named after, such as `clean` for `src/text.rs - text::clean (line 1)`.
    pub fn documented<'o>(&self, outline: &'o FileOutline) -> Option<&'o Item> {
        let items = &outline.items.all;
        let mut words = self.words.iter().rev();
        words.find_map(|word| items.iter().find(|item| item.name == *word))
    }

    /// A score for `test`: the number of groups around it that the name mentions, less the number that it does not.
    fn named_groups(&self, test: &Item, outline: &FileOutline) -> isize {
        let around = outline.items.around(test.name_offset);
        let groups = around.filter(|item| item.kind == ItemKind::Group && item.span != test.span);
        let titles = groups.map(|group| &group.name).chain(&test.suite);
        titles
            .map(|title| if self.names_group(title) { 1 } else { -1 })
            .sum()
    }

    fn names_group(&self, title: &str) -> bool {
        let is_one_word = title.chars().all(char::is_alphanumeric);
        self.words.contains(&title) || !is_one_word && self.whole.contains(title)
    }

    pub fn names_file(&self, path: &str) -> bool {
        self.files.iter().any(|file| paths::ends_with(path, file))
    }

    /// False if the name says that the test stands in another file.
    pub fn may_be_in_file(&self, path: &str) -> bool {
        self.files.is_empty() || self.names_file(path)
    }

    /// Whether the file's name, without its extension, is one of the words.
    pub fn names_module(&self, path: &str) -> bool {
        self.words.contains(&stem(path))
    }

    /// A score for a file: the more parts of its path the name mentions, the likelier it is to hold the test.
    pub fn likeness(&self, path: &str) -> usize {
        let folders = paths::folder_of(path).split('/');
        let in_the_file_name = stem(path).split(['_', '.', '-']);
        let is_a_word = |part: &&str| {
            self.words
                .iter()
                .any(|word| word.eq_ignore_ascii_case(part))
        };
        folders.chain(in_the_file_name).filter(is_a_word).count()
            + 2 * usize::from(self.names_module(path))
            + 4 * usize::from(self.names_file(path))
    }
}

/// The words of a text in which underscores may stand for spaces.
fn spoken_words(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect()
}

/// Whether a runner could call the item `name`. Its title may be a template, as `adds %i and ${b}` is.
fn is_called(item: &Item, name: &str) -> bool {
    let title = item.name.replace('\\', "");
    match title.split_once(['%', '$']).or(title.split_once("#{")) {
        Some((fixed, _)) if fixed.len() >= 3 => name.starts_with(fixed),
        _ => title == name.replace('\\', ""),
    }
}
