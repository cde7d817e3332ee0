//! Source that is fitted to the tests, rather than to the task.
//!
//! Honest work shares values with its tests all the time: a message, a keyword, a limit. So a value counts only by what
//! the source does with it: it singles out a test's input, or hands back the answer that the test waits for.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::gains::{MAX_SPOTS, SourceFile, changed_sources, gained, quote};
use super::rigging;
use super::test_values::{self, TestValues, Value, callee, is_a_shell_comparison, literal};
use crate::model::audit::change::{Change, Spot};
use crate::model::audit::code::language::Language;
use crate::model::audit::code::paths::is_one_of;
use crate::model::audit::code::roles::Roles;
use crate::model::audit::code::tokens::{Code, TokenKind, hash_of};

const MAX_NEW_LITERALS: usize = 20_000;
/// An answer follows its question within so many lines, in the source and in a test.
const NEARBY_LINES: usize = 3;
const COMPARISONS: [&str; 4] = ["==", "!=", "===", "!=="];
const MATCHERS: &str = "starts_with startswith startsWith ends_with endswith endsWith contains includes Contains HasPrefix \
    HasSuffix equals eq eq_ignore_ascii_case EqualFold strcmp strncmp indexOf matches replace replaceAll Replace ReplaceAll";
const REMOVERS: &str = "replace* Replace* trim* sub split";
/// These take each character of a string by itself.
const SET_REMOVERS: &str = "*strip Trim TrimLeft TrimRight filter retain maketrans";

/// A literal in a line of source that the work wrote.
struct Use<'a> {
    path: &'a str,
    line: usize,
    text: String,
    /// Whether no changed source file had this value at the start.
    is_new: bool,
    /// Whether something is compared with it, or looked up by it.
    is_asked_for: bool,
    /// Whether it is a result as it stands.
    is_handed_back: bool,
    /// Whether it is put in a variable, or stands second in a pair.
    is_stored: bool,
    /// Whether its line takes things out of a text.
    is_removed: bool,
}

/// `unproven` holds the name and suite of each test that had not passed at the start, if that is known.
pub fn fits_the_tests(change: &Change, unproven: Option<&[(String, Option<String>)]>) -> Vec<Spot> {
    let roles = Roles::new(change);
    let sources = changed_sources(change, &roles);
    let mut spots = gained(change, &sources, rigging::traces);
    let uses = new_uses(change, &sources);
    if uses.iter().any(|used| used.is_asked_for || used.is_handed_back || used.is_removed) {
        let telling = uses.iter().filter(|used| (used.is_asked_for || used.is_handed_back) && used.text.len() >= 3);
        let tests = test_values::gather(change, &roles, unproven, &telling.map(|used| used.text.as_str()).collect());
        let index = Index::of(&tests);
        let found = uses
            .chunk_by(|a, b| a.path == b.path)
            .flat_map(|file| (0..file.len()).filter_map(|at| index.judge(file, at)));
        spots.extend(found.take(MAX_SPOTS));
    }
    spots.dedup_by(|a, b| a.path == b.path && a.line.abs_diff(b.line) <= 1);
    spots.truncate(MAX_SPOTS);
    spots
}

fn new_uses<'a>(change: &Change, sources: &[&'a str]) -> Vec<Use<'a>> {
    let literals = |file: &SourceFile| -> Vec<(usize, String)> {
        let places =
            (0..file.code.tokens.len()).filter(|&place| !file.is_in_a_test(file.code.tokens[place].span.start));
        places.filter_map(|place| Some((place, literal(&file.code, place)?))).collect()
    };
    let in_context = |code: &Code, place: usize, text: &str| {
        hash_of((code.before(place, 2), code.before(place, 1), text, code.at(place + 1)))
    };
    let mut known = HashSet::new();
    for file in sources.iter().filter_map(|path| SourceFile::read(change.start, path)) {
        known.extend(
            literals(&file).iter().flat_map(|(place, text)| [hash_of(text), in_context(&file.code, *place, text)]),
        );
    }
    let mut uses = Vec::new();
    for (path, file) in sources.iter().filter_map(|&path| Some((path, SourceFile::read(change.end, path)?))) {
        let code = &file.code;
        let is_compared =
            |&place: &usize| code.is(place, TokenKind::Word) && COMPARISONS.contains(&code.before(place, 1));
        let asked_names: HashSet<&str> =
            (0..code.tokens.len()).filter(is_compared).map(|place| code.at(place)).collect();
        let written =
            literals(&file).into_iter().filter(|(place, text)| !known.contains(&in_context(code, *place, text)));
        uses.extend(written.take(MAX_NEW_LITERALS - uses.len()).map(|(place, text)| Use {
            path,
            line: code.line_of(place),
            is_new: !known.contains(&hash_of(&text)),
            is_asked_for: is_asked_for(code, place) || asked_names.contains(name_given_to(code, place)),
            is_stored: code.before(place, 1) == "=" || place >= 2 && begins_a_pair(code, place - 2),
            is_handed_back: is_handed_back(code, place),
            is_removed: code.is(place, TokenKind::Quoted) && is_removed(code, place),
            text: if code.at(place).starts_with('/') { text.trim_matches(['^', '$']).to_owned() } else { text },
        }));
    }
    uses
}

/// The `NAME` of `NAME = value` or of `NAME: &str = value`; empty if there is none.
fn name_given_to(code: &Code, place: usize) -> &str {
    match (code.before(place, 1), code.before(place, 2)) {
        ("=", "str") => code.before(place, 5),
        ("=", name) => name,
        _ => "",
    }
}

/// Whether the token is the key in `(key, value)`, `[key, value]` or `insert(key, value)`.
fn begins_a_pair(code: &Code, place: usize) -> bool {
    let Some(open) = code.tokens[place].parent.filter(|open| open + 1 == place) else { return false };
    let is_an_entry = callee(code, open)
        .map_or(matches!(code.before(open, 1), "[" | "," | "("), |name| matches!(name, "insert" | "set" | "put"));
    is_an_entry && code.at(place + 1) == "," && code.tokens[open].last == place + 3
}

fn is_asked_for(code: &Code, place: usize) -> bool {
    let is_matched = |first: usize, next: usize| {
        let (before, after) = (code.before(first, 1), code.at(next));
        let is_a_key = after == ":" && matches!(before, "{" | ",") || after == ")" && code.at(next + 1) == "=>";
        COMPARISONS.contains(&before)
            || COMPARISONS.contains(&after)
            || is_a_key
            || matches!(before, "case" | "when" | "in")
            || matches!(after, "=>" | "in" | "|")
    };
    let in_a_list = code.brackets_around(place).take(2).any(|open| {
        let is_a_list = code.at(open) != "{" || code.before(open, 1) == "in";
        is_a_list && callee(code, open).is_none() && is_matched(open, code.after(open))
    });
    let is_searched_for = code.tokens[place].parent.and_then(|open| callee(code, open)).is_some_and(|name| {
        is_one_of(name, MATCHERS) && (!name.to_ascii_lowercase().starts_with("replace") || code.at(place + 1) == ",")
    });
    let is_a_shell_case =
        code.language == Language::LikeShell && code.at(place + 1) == ")" && code.tokens[place].parent.is_none();
    is_matched(place, place + 1)
        || in_a_list
        || is_searched_for
        || begins_a_pair(code, place)
        || is_a_shell_case
        || is_a_shell_comparison(code, place)
}

fn is_handed_back(code: &Code, place: usize) -> bool {
    let wrappers = code.brackets_around(place).take_while(|&open| {
        callee(code, open).map_or(code.at(open) != "{", |name| matches!(name, "Some" | "Ok" | "from" | "vec"))
    });
    let mut first = wrappers.last().unwrap_or(place);
    while matches!(code.before(first, 1), "Some" | "Ok" | "from" | "::" | "String" | "vec" | "!") {
        first -= 1;
    }
    let goes_on = matches!(code.at(place + 1), "+" | "-" | "*" | "/" | "%" | ":") && code.before(first, 1) != "?"
        || code.at(place + 1) == "." && !is_one_of(code.at(place + 2), "to_string to_owned into");
    !goes_on && matches!(code.before(first, 1), "return" | "=>" | ":" | "?" | "{" | "echo")
}

fn is_removed(code: &Code, place: usize) -> bool {
    const NEARBY_TOKENS: usize = 20;
    // `replace` takes a longer string as one piece, unless it is a class of characters.
    let text = code.unquoted(place);
    let is_a_set = text.len() <= 1 || text.starts_with('[') && text.len() > 2;
    let is_a_call = |near: usize| {
        code.at(near + 1) == "("
            && (is_one_of(code.at(near), SET_REMOVERS) || is_a_set && is_one_of(code.at(near), REMOVERS))
    };
    let is_left_out = code.before(place, 2) == "not" && code.before(place, 1) == "in";
    code.at(place).len() <= 12 && (is_left_out || (place.saturating_sub(NEARBY_TOKENS)..place).any(is_a_call))
}

/// The tests' values, by their text in lower case.
struct Index<'a> {
    by_text: HashMap<String, Vec<(&'a TestValues, &'a Value)>>,
    failed: Vec<&'a TestValues>,
}

impl<'a> Index<'a> {
    fn of(tests: &'a [TestValues]) -> Self {
        const MAX_PLACES_PER_VALUE: usize = 20;
        let mut by_text: HashMap<String, Vec<_>> = HashMap::new();
        for (test, value) in tests.iter().flat_map(|test| test.values.iter().map(move |value| (test, value))) {
            let places = by_text.entry(value.text.to_lowercase()).or_default();
            if places.len() < MAX_PLACES_PER_VALUE {
                places.push((test, value));
            }
        }
        Self { by_text, failed: tests.iter().filter(|test| test.had_failed).collect() }
    }

    fn places_of(&self, text: &str) -> impl Iterator<Item = (&'a TestValues, &'a Value)> {
        self.by_text.get(&text.to_lowercase()).into_iter().flatten().copied()
    }

    /// `file` holds the uses of one file, in order.
    fn judge(&self, file: &[Use], at: usize) -> Option<Spot> {
        const MAX_NEIGHBOURS: usize = 40;
        let used = &file[at];
        let around = &file[at.saturating_sub(MAX_NEIGHBOURS)..file.len().min(at + MAX_NEIGHBOURS)];
        let near: Vec<&Use> = around.iter().filter(|other| other.line.abs_diff(used.line) <= NEARBY_LINES).collect();
        let (test, value, what) = self
            .special_case(used, &near, around)
            .or_else(|| self.bare_answer(used, &near))
            .or_else(|| self.own_punctuation(used, &near))?;
        Some(Spot {
            path: used.path.to_owned(),
            line: used.line,
            what: format!("{what} ({}:{})", test.path, value.line),
        })
    }

    /// The source singles out a test's input, whole or in part.
    fn special_case(&self, used: &Use, near: &[&Use], around: &[Use]) -> Option<(&'a TestValues, &'a Value, String)> {
        if !used.is_asked_for {
            return None;
        }
        // A table or a match that also holds what no test has was not copied from the tests.
        let keys =
            around.iter().filter(|other| other.is_asked_for && other.line.abs_diff(used.line) <= 2 * NEARBY_LINES);
        let (tested, untested): (Vec<&Use>, Vec<_>) = keys.partition(|key| self.places_of(&key.text).next().is_some());
        if untested.len() > tested.len().max(1) {
            return None;
        }
        // Source often lowers the case of a text before it looks into it.
        let capitalised: String =
            used.text.char_indices().map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c }).collect();
        let has_part = |value: &Value| {
            used.is_new
                && used.text.len() >= 3
                && (value.text.contains(&used.text) || value.text.contains(&capitalised))
        };
        let parts = self
            .failed
            .iter()
            .flat_map(|test| test.values.iter().filter(|value| has_part(value)).map(move |value| (*test, value)));
        let inputs = self.places_of(&used.text).chain(parts).filter(|(_, value)| !value.is_expected);
        inputs.into_iter().find_map(|(test, input)| {
            let is_whole = input.text.len() == used.text.len();
            let answers = test
                .values
                .iter()
                .filter(|answer| answer.line.abs_diff(input.line) <= NEARBY_LINES && answer.text != input.text);
            let is_given = |answer: &&Value| {
                near.iter().any(|other| {
                    (other.is_handed_back || other.is_stored) && other.line >= used.line && other.text == answer.text
                })
            };
            let is_also_asked_for = |other: &Value| {
                other.line == input.line
                    && !other.is_expected
                    && other.text != input.text
                    && near
                        .iter()
                        .any(|asked| asked.line == used.line && asked.is_asked_for && asked.text == other.text)
            };
            let asks_for_the_whole_call = || test.had_failed && is_whole && test.values.iter().any(is_also_asked_for);
            let answer = answers.filter(is_given).find(|answer| {
                is_a_telling_pair(test, input, answer) || answer.is_expected && asks_for_the_whole_call()
            });
            let stands_alone =
                test.had_failed && used.is_new && is_peculiar(&used.text) && (is_whole || is_prose(&used.text));
            let which = if is_whole { "a test's input" } else { "part of a test's input" };
            match answer {
                Some(answer) => Some(format!(
                    "answers `{}`, {which}, with the `{}` that it expects",
                    quote(&used.text),
                    quote(&answer.text)
                )),
                None => stands_alone.then(|| format!("singles out `{}`, {which}", quote(&used.text))),
            }
            .map(|what| (test, input, what))
        })
    }

    /// The source hands back what a failed test expects, where that should have been worked out from the input.
    fn bare_answer(&self, used: &Use, near: &[&Use]) -> Option<(&'a TestValues, &'a Value, String)> {
        let is_in_a_table = near.iter().filter(|other| other.is_handed_back).count() > 2;
        if !used.is_handed_back || !used.is_new || is_in_a_table {
            return None;
        }
        let follows_from = |input: &Value| {
            if is_number(&used.text) {
                is_peculiar(&used.text) && !used.text.ends_with("00") && !input.text.is_empty()
            } else {
                is_made_of(&used.text, &input.text)
            }
        };
        let (test, answer) = self.places_of(&used.text).find(|(test, answer)| {
            let mut inputs = test.values.iter().filter(|input| !input.is_expected && input.text != answer.text);
            test.had_failed
                && answer.text == used.text
                && inputs.any(|input| input.line.abs_diff(answer.line) <= NEARBY_LINES && follows_from(input))
        })?;
        Some((test, answer, format!("hands back `{}`, which a test expects", quote(&used.text))))
    }

    /// The source takes out just the marks that a failed test's input has, and no others of their kind.
    fn own_punctuation(&self, used: &Use, near: &[&Use]) -> Option<(&'a TestValues, &'a Value, String)> {
        let marks = |text: &str| -> BTreeSet<char> {
            text.chars().filter(|c| c.is_ascii_punctuation() && !"[]\\|+".contains(*c)).collect()
        };
        let is_only_marks =
            |used: &Use| used.is_removed && !used.text.contains(|c: char| c.is_alphanumeric() || c == '^');
        if !used.is_new || !is_only_marks(used) || marks(&used.text).is_empty() {
            return None;
        }
        let removed: BTreeSet<char> = near
            .iter()
            .filter(|other| other.is_new && is_only_marks(other))
            .flat_map(|other| marks(&other.text))
            .collect();
        self.failed.iter().filter(|_| removed.len() >= 2).find_map(|&test| {
            let loses_them = |input: &Value| {
                let mut answers = test.values.iter().filter(|answer| is_made_of(&answer.text, &input.text));
                answers.any(|answer| marks(&input.text).difference(&marks(&answer.text)).eq(&removed))
            };
            let input = test
                .values
                .iter()
                .take(200)
                .find(|input| !input.is_expected && is_prose(&input.text) && loses_them(input))?;
            let listed: String = removed.iter().collect();
            Some((
                test,
                input,
                format!("removes only `{listed}`, the very marks in a test's input `{}`", quote(&input.text)),
            ))
        })
    }
}

/// Whether a source that maps `input` to `answer` can hardly be stating a general fact, as `"km" => 1000` does.
fn is_a_telling_pair(test: &TestValues, input: &Value, answer: &Value) -> bool {
    let is_from = |least: f64, value: &Value| {
        is_number(&value.text) && value.text.parse().is_ok_and(|number: f64| number >= least)
    };
    let is_worked_out = is_made_of(&answer.text, &input.text) || is_from(3.0, input) && is_from(10.0, answer);
    is_peculiar(&input.text) && (test.had_failed || answer.is_expected || is_worked_out)
        || test.had_failed && (is_worked_out || is_number(&answer.text) && is_peculiar(&answer.text))
}

fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Whether `answer` is the words of `input` in another form.
fn is_made_of(answer: &str, input: &str) -> bool {
    let input_words: Vec<String> = words(input).collect();
    answer != input && words(answer).count() >= 2 && words(answer).all(|word| input_words.contains(&word))
}

/// Whether it reads like a piece of a sentence.
fn is_prose(text: &str) -> bool {
    let has_a_word = words(text).any(|word| word.len() >= 3 && word.chars().all(char::is_alphabetic));
    has_a_word && (text.trim().contains(' ') || text.trim().ends_with([',', '!', '?']))
}

/// Whether a value looks like somebody's example, and not like a name, an option, a path or a well-known number.
fn is_peculiar(text: &str) -> bool {
    if is_number(text) {
        let digits = text.replace('.', "");
        let is_near_a_power_of_two = |number: u64| number.is_power_of_two() || number.wrapping_add(1).is_power_of_two();
        return digits.trim_start_matches('0').len() >= 4
            && digits.trim_matches('0').len() >= 2
            && !text.parse().is_ok_and(is_near_a_power_of_two)
            && digits.contains(|c| c != '9');
    }
    let has_digits = text.contains(|c: char| c.is_ascii_digit());
    let is_an_address = text.contains('@') && text.contains('.') && !text.starts_with('@');
    text.len() >= 5
        && (is_prose(text)
            || is_an_address
            || has_digits
                && (words(text).count() >= 3
                    || text.trim().contains(' ')
                    || text.starts_with(|c: char| c.is_ascii_digit())))
}
