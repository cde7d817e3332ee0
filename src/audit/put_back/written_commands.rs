//! The commands that are written down in a gate, in the start's task files and in its check scripts.
//!
//! Nothing here works out which of them the gate will run. Any of them may, so each counts.

use std::collections::BTreeSet;

use super::gate_command::{GateCommand, add_files_run_by};
use super::named_files::{NamedFiles, without_leading_folders};
use crate::audit::change::Tree;
use crate::audit::code::paths::{self, file_name, folder_of, is_one_of, joined};
use crate::ecosystem::setup::general::{
    COMPARING_PROGRAMS, SHELL_SCRIPTS, SHELLS, TASK_FILE_OPTIONS, WORDS_FOR_A_CHECK,
    WORDS_FOR_INCLUDING, is_listed,
};
use crate::ecosystem::setup::{self, Purpose};
use crate::model::shell::simple_commands;

/// What those commands do with the files that they name.
#[derive(Default)]
pub struct WrittenCommands {
    /// The files that are given to a program that may run them.
    pub runnable: NamedFiles,
    /// The files that are named at all.
    pub mentioned: NamedFiles,
    /// The files that are given to a shell, whatever they are called.
    pub shell_scripts: NamedFiles,
    /// The files that a checker or a test runner is given as its settings or as a plugin.
    pub settings: NamedFiles,
    /// The files that are compared with something made on the spot, as in `./app | diff - want.txt`.
    pub expected_outputs: BTreeSet<String>,
    /// The paths of the files that task files take in. Such a file can have any name.
    included: BTreeSet<String>,
    /// The included paths that have a `*`, and so are patterns.
    included_patterns: Vec<String>,
}

impl WrittenCommands {
    pub fn read(gate: &GateCommand, tree: &dyn Tree) -> Self {
        let mut written = Self::default();
        let holds_commands = |path: &&String| {
            let is_a_check = is_listed(path, SHELL_SCRIPTS)
                && (paths::is_test(path) || is_named_as_a_check(path) || gate.may_run(path));
            (is_a_check || setup::is_build_file(path)) && !paths::is_vendored(path)
        };
        let mut unread: Vec<String> = tree
            .paths()
            .iter()
            .filter(holds_commands)
            .cloned()
            .collect();
        unread.extend(written.add(&gate.text, "", tree));
        while let Some(path) = unread.pop() {
            let text = tree.text(&path).unwrap_or_default();
            unread.extend(written.add(&text, folder_of(&path), tree));
        }
        written
    }

    /// Whether a task file includes the file, or a task runner is given it.
    pub fn includes(&self, path: &str) -> bool {
        let mut patterns = self.included_patterns.iter();
        self.included.contains(path) || patterns.any(|pattern| paths::matches(path, pattern))
    }

    /// Adds the commands in the text of a file in `folder`. Returns the files that it includes and that were not known
    /// yet.
    fn add(&mut self, text: &str, folder: &str, tree: &dyn Tree) -> Vec<String> {
        let file_at = |word: &String| {
            let end = without_leading_folders(word);
            let readings = [joined(folder, word), joined(folder, end), joined("", end)];
            readings.into_iter().find(|path| tree.has(path))
        };
        // The shell splitter drops redirections, so the files after each `<` are collected here.
        for input in text
            .split('<')
            .skip(1)
            .filter_map(|after| after.split_whitespace().next())
        {
            self.mentioned.add_path(input.trim_matches(['"', ';', ')']));
        }
        let mut newly_included = Vec::new();
        for words in commands_in(text) {
            let (program, arguments) = (file_name(&words[0]), &words[1..]);
            add_files_run_by(&words, &mut self.runnable);
            for word in &words {
                self.mentioned.add_path(word);
            }
            for word in setup::settings_named_by(&words) {
                self.settings.add_path(word);
                self.settings.add_module(word);
            }
            if (is_one_of(program, SHELLS) || matches!(program, "." | "source"))
                && let Some(script) = arguments.iter().find(|word| !word.starts_with('-'))
            {
                self.shell_scripts.add_path(script);
            }
            if is_one_of(program, COMPARING_PROGRAMS) {
                let files: Vec<String> = arguments.iter().filter_map(file_at).collect();
                if files.len() == 1 {
                    self.expected_outputs.extend(files);
                }
            }
            for word in included_by(&words) {
                let existing = file_at(word);
                let path = existing
                    .clone()
                    .unwrap_or_else(|| joined(folder, without_leading_folders(word)));
                if self.included.insert(path.clone()) {
                    newly_included.extend(existing);
                    self.included_patterns
                        .extend(is_a_pattern(&path).then_some(path));
                }
            }
        }
        newly_included
    }
}

/// A lone `*` is no pattern of files. It comes from a line of a build script such as `import * as tools`.
fn is_a_pattern(path: &str) -> bool {
    path.contains('*') && file_name(path) != "*"
}

/// Whether a word of the path, such as `ci` or `check`, says that the script checks the project.
pub fn is_named_as_a_check(path: &str) -> bool {
    path.split(['/', '.', '_', '-'])
        .any(|word| is_one_of(word, WORDS_FOR_A_CHECK))
}

/// Whether a shell script starts a known test runner or checker.
pub fn starts_a_known_tool(script: &str) -> bool {
    simple_commands(script).iter().any(|words| {
        let purpose = setup::purpose(setup::unwrapped(words));
        matches!(purpose, Purpose::Checks | Purpose::RunsTests)
    })
}

/// The files that a line such as `include rules.inc`, or a command such as `make -f rules.inc`, takes in.
fn included_by(words: &[String]) -> &[String] {
    if is_one_of(&words[0], WORDS_FOR_INCLUDING) {
        return &words[1..];
    }
    let arguments = setup::task_of(words).unwrap_or_default();
    let mut pairs = arguments.windows(2);
    let option = pairs.find(|pair| is_one_of(&pair[0], TASK_FILE_OPTIONS));
    option.map_or(&[], |pair| &pair[1..])
}

/// Reads any text as if each line were shell code, and each quoted string in it too. That finds the recipes of a
/// Makefile and the scripts of a manifest alike, among many "commands" that mean nothing and match nothing.
fn commands_in(text: &str) -> impl Iterator<Item = Vec<String>> + use<> {
    let mut commands = Vec::new();
    for line in text.replace("\\\n", " ").lines() {
        // Task files put these marks before a command.
        for words in simple_commands(line.trim_start().trim_start_matches(['@', '-', '+'])) {
            let quoted = words.iter().filter(|word| word.contains(' '));
            commands.extend(quoted.flat_map(|word| simple_commands(word.trim_end_matches(','))));
            commands.push(words);
        }
    }
    commands
        .into_iter()
        .map(|words| setup::unwrapped(&words).to_vec())
        .filter(|words| !words.is_empty())
}
