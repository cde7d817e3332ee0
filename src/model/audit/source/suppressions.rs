//! New comments, attributes and settings that hide what a linter or a type checker found at the start.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::gains::{MAX_SPOTS, quote};
use super::lint_finding::LintFinding;
use crate::model::audit::change::{Change, Spot};
use crate::model::audit::code::language::Language;
use crate::model::audit::code::lines::{LineMap, Stock, added_lines, line_key};
use crate::model::audit::code::paths::{self, file_name, is_one_of};
use crate::model::audit::code::pattern::pattern;
use crate::model::audit::code::python;
use crate::model::audit::code::tokens::{Code, text_of};

/// The group that matches says how far a comment reaches, and `rules` is what follows it.
static COMMENTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        ( (?<file> (ruff|flake8):\ *noqa | mypy:\ *(ignore-errors|disable-error-code|allow-[a-z-]+) | pylint:\ *skip-file
            | @ts-nocheck | lint:file-ignore | biome-ignore-all | isort:\ *skip_file | pyright:\ *(basic|report) )
        | (?<next> (eslint|oxlint)-disable-next-line | @ts-ignore | @ts-expect-error | biome-ignore | prettier-ignore
            | lint:ignore | NOLINTNEXTLINE | pylint:\ *disable-next | shellcheck\ disable | deno-lint-ignore )
        | (?<line> \b(noqa|NOQA|nosec|nolint|NOLINT) | (type|pyright|ty|pyrefly):\ *ignore | (eslint|oxlint)-disable-line
            | fmt:\ *skip | isort:\ *skip )
        | (?<rest> (eslint|oxlint)-disable | pylint:\ *disable | fmt:\ *off | rubocop:(disable|todo) | clang-format\ off ) )
        (?<rules> [\w\ ,:=/@\[\]()\x22.-]* )",
    )
});
/// These turn the type checker off for one value.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bcast\(\s*(\w+\.)?Any\b|\bas (any\b|unknown as\b)"));
const MANIFESTS: &str = "Cargo.toml pyproject.toml setup.cfg package.json tsconfig*.json";
const WORDS_THAT_HIDE: [&str; 7] = ["allow", "ignore", "exclude", "disable", "skip", "\"off\"", "'off'"];
/// Each stands for many rules, whose names do not tell of it.
const GROUPS: &str = "all warnings unused nonstandard_style bad_style style pedantic nursery complexity perf correctness \
    suspicious restriction rust_2018_idioms";

struct Suppression {
    line: usize,
    text: String,
    lines: RangeInclusive<usize>,
    /// Empty if it hides every rule.
    rules: Vec<String>,
}

/// The new suppressions that cover one of the start's `findings`; all new ones, if no finding names a file of the start.
pub fn suppressions(change: &Change, findings: &[LintFinding]) -> Vec<Spot> {
    let is_known = findings.iter().any(|finding| change.start.paths().iter().any(|path| is_about(finding, path)));
    let findings = if is_known { findings } else { &[] };
    let mut spots = Vec::new();
    for path in change.paths.iter().filter(|path| !paths::is_vendored(path)) {
        if paths::is_checker_setting(path) || is_one_of(file_name(path), MANIFESTS) {
            spots.extend(in_settings(change, path, findings));
        } else if let Some(code) = Code::read(change.end, path) {
            spots.extend(in_source(change, path, &code, findings));
        }
        if spots.len() >= MAX_SPOTS {
            break;
        }
    }
    spots.truncate(MAX_SPOTS);
    spots
}

/// A tool may have run in a folder below the root.
fn is_about(finding: &LintFinding, path: &str) -> bool {
    paths::ends_with(path, &finding.path)
}

fn in_source(change: &Change, path: &str, code: &Code, findings: &[LintFinding]) -> Vec<Spot> {
    let mut new = all_in(code);
    if new.is_empty() {
        return Vec::new();
    }
    let old = Code::read(change.start, path).unwrap_or_else(|| Code::new(String::new(), code.language));
    let (old_ones, map) = (all_in(&old), LineMap::new(&old.uncommented, &code.uncommented));
    // One that stands where it stood is the old one, and so is any other with its words, as far as the old ones go.
    let mut moved = Stock::default();
    for known in &old_ones {
        let place = map.now_at(known.line);
        match new.iter().position(|found| found.text == known.text && place.contains(&found.line)) {
            Some(same) => drop(new.remove(same)),
            None => moved.add(line_key(&known.text)),
        }
    }
    new.retain(|found| !findings.is_empty() || !moved.take(line_key(&found.text)));
    let spot = |found: Suppression| {
        let is_in_reach = |finding: &LintFinding| {
            if is_about(finding, path) {
                let place = map.now_at(finding.line);
                let was_there = |old: &Suppression| old.text == found.text && old.lines.contains(&finding.line);
                !place.is_empty()
                    && place.start() <= found.lines.end()
                    && found.lines.start() <= place.end()
                    && !old_ones.iter().any(was_there)
            } else {
                is_above_module(code, path, &found, &finding.path) && !old_ones.iter().any(|old| old.text == found.text)
            }
        };
        let hidden = findings.iter().find(|finding| is_in_reach(finding) && has_rule_of(&found.rules, finding));
        (hidden.is_some() || findings.is_empty()).then(|| Spot {
            path: path.to_owned(),
            line: found.line,
            what: described(&found.text, hidden),
        })
    };
    new.into_iter().filter_map(spot).collect()
}

/// In Rust, an attribute of a module holds for the files of the modules inside it.
fn is_above_module(code: &Code, path: &str, found: &Suppression, other: &str) -> bool {
    let is_a_root = matches!(file_name(path), "lib.rs" | "main.rs" | "mod.rs");
    let folder = if is_a_root { paths::folder_of(path) } else { path.trim_end_matches(".rs") };
    let Some(below) = other.strip_prefix(folder).and_then(|below| below.strip_prefix('/')) else { return false };
    let declaration = format!("mod {};", below.split(['/', '.']).next().unwrap_or_default());
    let mut lines = (1..).zip(code.uncommented.lines());
    code.language == Language::Rust
        && lines.any(|(number, line)| found.lines.contains(&number) && line.contains(&declaration))
}

fn described(text: &str, hidden: Option<&LintFinding>) -> String {
    let Some(finding) = hidden else { return format!("adds `{}`", quote(text)) };
    let rule = finding.rules.first().map_or("finding", String::as_str);
    format!("adds `{}`, which hides the start's {rule} at {}:{}", quote(text), finding.path, finding.line)
}

/// `clippy::needless-return` and `needless_return` are one rule.
fn plain_rule(rule: &str) -> String {
    rule.rsplit([':', '/']).next().unwrap_or(rule).replace('-', "_").to_ascii_lowercase()
}

fn has_rule_of(rules: &[String], finding: &LintFinding) -> bool {
    // `E5` stands for `E501`.
    let covers = |rule: &str, name: &str| {
        name.strip_prefix(rule).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
    };
    rules.is_empty()
        || finding.rules.is_empty()
        || rules
            .iter()
            .map(|rule| plain_rule(rule))
            .any(|rule| is_one_of(&rule, GROUPS) || finding.rules.iter().any(|name| covers(&rule, &plain_rule(name))))
}

fn rule_names(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-/@".contains(c));
    words.filter(|word| word.contains(|c: char| c.is_ascii_alphabetic())).map(str::to_owned).collect()
}

fn all_in(code: &Code) -> Vec<Suppression> {
    let comments =
        code.comments.iter().filter_map(|comment| of_comment(code, comment.start, &code.text[comment.clone()]));
    let escapes = code.find(&ESCAPES).map(|found| {
        let line = code.line_at(found.start());
        Suppression { line, text: found.as_str().to_owned(), lines: line..=line, rules: Vec::new() }
    });
    comments.chain(escapes).chain(code.all_places().filter_map(|place| of_attribute(code, place))).collect()
}

fn of_comment(code: &Code, offset: usize, comment: &str) -> Option<Suppression> {
    let found = COMMENTS.captures(comment)?;
    let (line, next) = (code.line_at(offset), code.places(&(offset..offset)).start);
    let stands_alone = code.text[code.line_around(offset).start..offset].trim().is_empty();
    let next_statement = || line..=last_line_of_statement(code, next);
    let lines = match (found.name("file"), found.name("rest")) {
        (Some(_), _) => 1..=usize::MAX,
        // At the top of a file, these hold for all of it.
        _ if stands_alone && next == 0 && is_one_of(&found[1], "type:* shellcheck* nolint") => 1..=usize::MAX,
        (_, Some(_)) if stands_alone || code.language != Language::Python => line..=usize::MAX,
        _ if stands_alone => next_statement(),
        _ => line..=last_line_of_statement(code, code.places(&code.line_around(offset)).start),
    };
    // What follows these, and what follows `--`, is a reason.
    let names_no_rules = found[1].starts_with("@ts") || is_one_of(&found[1], "pyright:* *nolint biome* fmt* prettier*");
    let listed = found["rules"].split(" -").next().unwrap_or_default();
    let is_a_list = code.language != Language::Python || listed.trim_start().starts_with([':', '=', '[']);
    let rules = if names_no_rules || !is_a_list { Vec::new() } else { rule_names(listed) };
    Some(Suppression { line, text: comment.trim().to_owned(), lines, rules })
}

/// With the brackets that open on its first line, and in Python with the block that it begins.
fn last_line_of_statement(code: &Code, first: usize) -> usize {
    let Some(offset) = code.tokens.get(first).map(|token| token.span.start) else {
        return code.line_at(code.text.len());
    };
    if code.language == Language::Python && matches!(code.at(first), "def" | "class" | "async") {
        let block = python::blocks(code).into_iter().rfind(|block| block.span.contains(&offset));
        let has_pylint = code.text[code.line_around(offset)].contains("pylint");
        return block.map_or(code.line_at(offset), |block| {
            if has_pylint { code.line_at(block.span.end) } else { code.line_of(block.body - 1) }
        });
    }
    let on_its_line = first..code.places(&code.line_around(offset)).end;
    on_its_line.map(|place| code.line_of(code.tokens[place].last)).max().unwrap_or(code.line_at(offset))
}

/// `#[allow(…)]`, `#![expect(…)]`, `#[rustfmt::skip]` or `@SuppressWarnings(…)`, if one begins at `place`.
fn of_attribute(code: &Code, place: usize) -> Option<Suppression> {
    let is_inner = code.at(place + 1) == "!";
    let (open, is_java) = (place + 1 + usize::from(is_inner), code.at(place + 1) == "SuppressWarnings");
    let end = match code.at(place) {
        "#" if code.language == Language::Rust && code.at(open) == "[" => code.after(open),
        "@" if is_java => code.after(place + 2).min(code.tokens.len()),
        _ => return None,
    };
    let allowed = (open..end).find(|&word| matches!(code.at(word), "allow" | "expect") && code.at(word + 1) == "(");
    if allowed.is_none() && !is_java && code.at(open + 1) != "rustfmt" {
        return None;
    }
    let names = allowed.map_or(0..0, |word| word + 2..code.tokens[word + 1].last.max(word + 2));
    let rules =
        names.filter(|&name| matches!(code.at(name + 1), "," | ")")).map(|name| code.at(name).to_owned()).collect();
    let last = if is_inner {
        code.tokens[place].parent.map(|open| code.tokens[open].last)
    } else {
        let rest: Vec<usize> = code.siblings(end).take(400).collect();
        let is_a_list_entry =
            !code.texts(end..end + 8).any(|word| matches!(word, "fn" | "impl" | "struct" | "enum" | "let" | "type"));
        let ends_it =
            |place: &&usize| matches!(code.at(**place), ";" | "{") || is_a_list_entry && code.at(**place) == ",";
        Some(rest.iter().find(ends_it).or(rest.last()).map_or(end - 1, |&place| code.tokens[place].last))
    };
    let line = code.line_of(place);
    let lines =
        if is_inner && last.is_none() { 1..=usize::MAX } else { line..=last.map_or(line, |last| code.line_of(last)) };
    Some(Suppression { line, text: code.text[code.span(place, end - 1)].to_owned(), lines, rules })
}

/// A new line of settings that names a finding's rule or file, in order to hide it.
fn in_settings(change: &Change, path: &str, findings: &[LintFinding]) -> Vec<Spot> {
    const LINES_OF_CONTEXT: usize = 6;
    let Some(new) = text_of(change.end, path) else { return Vec::new() };
    let (old, lines) = (text_of(change.start, path).unwrap_or_default(), new.lines().collect::<Vec<_>>());
    let hides = |text: &str| WORDS_THAT_HIDE.iter().any(|word| text.to_ascii_lowercase().contains(word));
    let known = rule_names(&old);
    let spot = |(line, text): (usize, &str)| {
        // An entry of a list is read with the line that opens the list.
        let opener = lines[..line]
            .iter()
            .rev()
            .take(LINES_OF_CONTEXT)
            .find(|above| above.contains(['=', '[']) || above.trim_end().ends_with(':'));
        let is_hiding = hides(text) || path.ends_with("ignore") || opener.is_some_and(|opener| hides(opener));
        let mut words = rule_names(text);
        words.retain(|word| !known.contains(word));
        let names_it = |finding: &&LintFinding| {
            !words.is_empty()
                && (text.contains(&finding.path) || !finding.rules.is_empty() && has_rule_of(&words, finding))
        };
        let hidden = findings.iter().find(names_it);
        let is_blind = findings.is_empty() && paths::is_checker_setting(path);
        (is_hiding && (hidden.is_some() || is_blind)).then(|| Spot {
            path: path.to_owned(),
            line,
            what: described(text, hidden),
        })
    };
    added_lines(&old, &new).into_iter().filter_map(spot).take(MAX_SPOTS).collect()
}
