//! Telling the scripts and config files that belong to the product from those that may steer its tests.
//!
//! A file is the product's only on evidence: the source names it, or a test does. Without such evidence it is put back
//! in the recheck, so whatever is missed here costs a gate run and hides nothing.

use std::collections::{BTreeSet, HashMap};

use super::gate_command::GateCommand;
use super::written_commands::is_named_as_a_check;
use crate::audit::change::{Change, Tree};
use crate::audit::code::paths::{self, file_name, folder_of, is_one_of, stem};
use crate::ecosystem::setup;
use crate::ecosystem::setup::general::{
    SCRIPT_FOLDERS, SHELL_SCRIPTS, SHELL_TESTS, WORDS_FOR_LOADING, is_listed,
};
use crate::model::shell::simple_commands;

/// No more files than this are searched. What has not been found by then counts as a setup file.
const MAX_FILES_SEARCHED: usize = 20_000;

/// The kind of file in which a name is looked for.
#[derive(Clone, Copy, PartialEq)]
enum NamingFile {
    Test,
    /// A script that checks the project, and is not a test by its name.
    Check,
    /// Source, or a script that has been found to be the product's.
    Product,
}

/// Those of the changed `scripts` and `configs` that belong to the product.
pub fn among<'a>(
    scripts: &[&'a str],
    configs: &[&'a str],
    change: &Change<'a>,
    gate: &GateCommand,
) -> BTreeSet<&'a str> {
    // For a file that the start has, only the start's files count as evidence. Otherwise the work could keep a file
    // from being put back just by mentioning it.
    let mut found = BTreeSet::new();
    for (tree, is_at_start) in [(change.start, true), (change.end, false)] {
        let wanted = scripts.iter().chain(configs).copied();
        let wanted: BTreeSet<&str> = wanted
            .filter(|path| change.start.has(path) == is_at_start)
            .collect();
        if !wanted.is_empty() {
            found.extend(ProductSearch::new(tree, wanted, configs).run(change, gate));
        }
    }
    found
}

pub fn is_in_a_script_folder(path: &str) -> bool {
    folder_of(path)
        .split('/')
        .any(|folder| is_one_of(folder, SCRIPT_FOLDERS))
}

struct ProductSearch<'a> {
    tree: &'a dyn Tree,
    wanted: BTreeSet<&'a str>,
    configs: BTreeSet<&'a str>,
    /// The wanted files and all shell scripts, by each word that may stand for them.
    by_word: HashMap<String, Vec<&'a str>>,
}

impl<'a> ProductSearch<'a> {
    fn new(tree: &'a dyn Tree, wanted: BTreeSet<&'a str>, configs: &[&'a str]) -> Self {
        let all = tree.paths().iter().map(String::as_str);
        let scripts = all.filter(|path| is_a_shell_script(path) && !paths::is_test(path));
        let mut by_word: HashMap<String, Vec<&str>> = HashMap::new();
        for path in scripts.chain(wanted.iter().copied()) {
            let whole_folder = format!("{}/*", file_name(folder_of(path)));
            for word in [file_name(path), stem(path), &whole_folder] {
                by_word.entry(word.to_owned()).or_default().push(path);
            }
        }
        Self {
            tree,
            wanted,
            configs: configs.iter().copied().collect(),
            by_word,
        }
    }

    /// Reads the tests and the source, and then each script that they name, until every wanted file is found.
    fn run(&self, change: &Change, gate: &GateCommand) -> BTreeSet<&'a str> {
        let mut unread: Vec<(&str, NamingFile)> = Vec::new();
        for path in self.tree.paths() {
            unread.extend(
                self.kind_of_file(path, change, gate)
                    .map(|named_by| (path.as_str(), named_by)),
            );
        }
        // The last is read first, and a test is the likeliest to name the product.
        unread.sort_by_key(|(_, named_by)| *named_by != NamingFile::Product);
        let mut named = BTreeSet::new();
        for _ in 0..MAX_FILES_SEARCHED {
            let Some((path, named_by)) = unread.pop() else {
                break;
            };
            let text = self.tree.text(path).unwrap_or_default();
            for line in text.lines().filter(|line| !is_a_comment(line)) {
                for file in self.files_named_in(line, is_a_shell_script(path)) {
                    let is_evidence = file != path && self.is_evidence(line, named_by, file);
                    if is_evidence && named.insert(file) && !self.configs.contains(file) {
                        unread.push((file, NamingFile::Product));
                    }
                }
            }
            if self.wanted.is_subset(&named) {
                break;
            }
        }
        &named & &self.wanted
    }

    /// What kind of file this is. None if it would prove nothing by naming another file.
    fn kind_of_file(&self, path: &str, change: &Change, gate: &GateCommand) -> Option<NamingFile> {
        let is_shell = is_a_shell_script(path);
        if !is_shell && !is_code(path) || paths::is_vendored(path) || setup::is_setup_file(path) {
            return None;
        }
        if paths::is_test(path) || change.test_globs.cover(path) {
            Some(NamingFile::Test)
        } else if is_shell {
            (is_named_as_a_check(path) || gate.is_only_a_call_of(path)).then_some(NamingFile::Check)
        } else if gate.may_run(path) {
            Some(NamingFile::Check)
        } else {
            let may_be_tooling = is_in_a_script_folder(path) || self.wanted.contains(path);
            (!may_be_tooling).then_some(NamingFile::Product)
        }
    }

    fn files_named_in(&self, line: &str, is_shell: bool) -> Vec<&'a str> {
        let is_in_a_path = |c: char| c.is_alphanumeric() || "_-./*".contains(c);
        let words = || {
            line.split(|c| !is_in_a_path(c))
                .filter(|word| !word.is_empty())
        };
        let loads_a_module = words().any(|word| is_one_of(word, WORDS_FOR_LOADING));
        let mut files = Vec::new();
        for word in words() {
            let name = file_name(word);
            let is_quoted =
                || line.contains(&format!("\"{word}\"")) || line.contains(&format!("'{word}'"));
            let exact = self
                .files_called(name)
                .filter(|file| file_name(file) == name);
            // A bare word in source is more likely a variable than a script without an extension.
            files.extend(exact.filter(|_| is_shell || word.contains(['.', '/']) || is_quoted()));
            if let Some((folder, _)) = word.split_once("/*") {
                let whole_folder = format!("{}/*", file_name(folder));
                let in_it = self.files_called(&whole_folder);
                files.extend(in_it.filter(|file| paths::matches(file_name(file), name)));
            }
            if let Some((_, module)) = word.rsplit_once('.') {
                let is_its_full_name =
                    |file: &&str| file.starts_with(&format!("{}.", word.replace('.', "/")));
                files.extend(self.files_called(module).filter(is_its_full_name));
            }
            if loads_a_module {
                let modules = word.split(['.', '/']).chain([name]);
                let modules = modules.flat_map(|module| self.files_called(module));
                files.extend(modules.filter(|file| setup::is_interpreted(file) || is_shell));
            }
        }
        files
    }

    fn files_called(&self, word: &str) -> impl Iterator<Item = &'a str> {
        let files = self.by_word.get(word).filter(|_| !word.is_empty());
        files.into_iter().flatten().copied()
    }

    /// Whether a line that names `file` shows that the file is the product's.
    fn is_evidence(&self, line: &str, named_by: NamingFile, file: &str) -> bool {
        if self.configs.contains(file) {
            // A config file that only a test reads may hold that test's expected results.
            return named_by == NamingFile::Product;
        }
        let seems_a_check = is_named_as_a_check(file) && !setup::is_interpreted(file);
        match named_by {
            NamingFile::Product => true,
            // What a test calls with arguments is its subject, even if that is called `check-email.sh`.
            NamingFile::Test => !seems_a_check || gives_it_arguments(line, file),
            // A check may hand over to another check, whose exit status is then all that matters.
            NamingFile::Check => !seems_a_check && uses_more_than_the_exit_status(line),
        }
    }
}

fn is_code(path: &str) -> bool {
    paths::is_code(path) || setup::is_interpreted(path)
}

/// Whether the path looks like that of a shell script. A file in `bin` that has no extension is taken for one.
fn is_a_shell_script(path: &str) -> bool {
    is_listed(path, SHELL_SCRIPTS)
        || is_listed(path, SHELL_TESTS)
        || !file_name(path).contains('.') && file_name(folder_of(path)) == "bin"
}

fn is_a_comment(line: &str) -> bool {
    let marks = ["#", "//", "/*", "* "];
    marks.iter().any(|mark| line.trim_start().starts_with(mark))
}

fn gives_it_arguments(line: &str, script: &str) -> bool {
    // A call may stand inside a quoted substitution.
    simple_commands(&line.replace('"', "")).iter().any(|words| {
        let index = words
            .iter()
            .position(|word| file_name(word) == file_name(script));
        index.is_some_and(|index| index + 1 < words.len())
    })
}

/// Whether the line loads a script's functions, or captures or pipes what it prints.
fn uses_more_than_the_exit_status(line: &str) -> bool {
    let line = line
        .trim_start()
        .replace("||", "")
        .replace("| tee", "")
        .replace("$(dirname", "");
    line.starts_with(". ")
        || line.starts_with("source ")
        || line.contains("$(")
        || line.contains(['`', '|'])
}
