//! The view of a project's folder that an ecosystem gets when `init` looks for gates, and the type
//! of the commands that it finds.

use std::path::Path;

use toml_edit::DocumentMut;

use super::ci;
use crate::ecosystem::setup::unwrapped;
use crate::model::error::{Error, Result};
use crate::model::paths::{file_name, is_one_of, joined};
use crate::model::text;

/// The questions that `init` can ask about the disk and the machine. Paths are relative to the
/// project's root.
pub trait ProjectHost {
    fn is_file(&self, path: &str) -> bool;
    /// True if a file or a folder exists at this path, even an ignored one.
    fn exists(&self, path: &str) -> bool;
    fn read(&self, path: &str) -> Result<String>;
    /// True if a gate's shell would find the program.
    fn has_program(&self, name: &str) -> bool;
    /// Says whether `INTERPRETER -m MODULE` would find the module when it is run in `folder`.
    /// Returns `None` if that is unknown.
    fn has_module(&self, interpreter: &str, module: &str, folder: &str) -> Option<bool>;
    fn warn(&self, message: &str);
}

/// The repository that `init` is looking at.
pub struct Project<'a> {
    pub host: &'a dyn ProjectHost,
    /// The sorted paths of all files that git does not ignore, relative to the root.
    pub files: Vec<String>,
    ci_commands: Vec<Vec<String>>,
}

impl<'a> Project<'a> {
    pub fn new(host: &'a dyn ProjectHost, mut files: Vec<String>) -> Self {
        files.sort();
        let ci_files = files.iter().filter(|file| ci::is_a_ci_file(file));
        let texts = ci_files.filter_map(|file| host.read(file).ok());
        Self {
            ci_commands: texts.flat_map(|text| ci::commands_in(&text)).collect(),
            host,
            files,
        }
    }
}

/// One folder of a project. The file names that its methods take are relative to this folder.
#[derive(Clone, Copy)]
pub struct ProjectFolder<'a> {
    pub project: &'a Project<'a>,
    /// The folder's path from the root. It is empty for the root itself.
    pub path: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandRole {
    Test,
    Lint,
}

/// A command that can be a gate. [`ProjectFolder::command`] makes one.
pub struct FoundCommand {
    pub role: CommandRole,
    /// The tool's name. If a folder has several gates, it becomes part of the gate's id.
    pub tool: &'static str,
    /// The programs with which a Makefile or the CI would run the same tests or checks. Each entry
    /// is a list separated by spaces. The default is `tool`.
    pub known_as: Vec<&'static str>,
    /// The folder in which the command runs, relative to the root.
    pub folder: String,
    pub run: String,
    /// The words of each command that this one runs in turn, if those are known.
    pub calls: Vec<Vec<String>>,
    /// The path of a typical file that the command writes as build output. `init` warns if git
    /// would not ignore it.
    pub leaves: Option<&'static str>,
    /// True if a Makefile in the same folder is probably a second build of the same tests. That
    /// Makefile then gets no test gate.
    pub outranks_make: bool,
    /// A lock file that does not exist yet, and that the command's first run will create.
    pub missing_lock_file: Option<&'static str>,
}

impl FoundCommand {
    /// True if `command`, which is from a Makefile or the CI, uses the same tool as this one.
    pub fn is_also_run_by(&self, command: &[String]) -> bool {
        let is_known = |word: &String| {
            self.known_as
                .iter()
                .any(|list| is_one_of(file_name(word), list))
        };
        let is_called =
            |words: &Vec<String>| unwrapped(words).first() == unwrapped(command).first();
        // The second word counts too, because it may be a script that the first word interprets.
        unwrapped(command).iter().take(2).any(is_known)
            || self
                .run
                .split(' ')
                .all(|word| word.starts_with('-') || command.iter().any(|other| other == word))
            || self.calls.iter().any(is_called)
    }
}

impl<'a> ProjectFolder<'a> {
    pub fn has(&self, name: &str) -> bool {
        self.project.host.is_file(&joined(self.path, name))
    }

    /// True if a file or a folder of this name exists, even an ignored one.
    pub fn has_entry(&self, name: &str) -> bool {
        self.project.host.exists(&joined(self.path, name))
    }

    /// Returns the first file directly in this folder that matches one of `patterns`, in which `*`
    /// matches any text.
    pub fn find(&self, patterns: &str) -> Option<&'a str> {
        self.files()
            .find(|file| !file.contains('/') && is_one_of(file, patterns))
    }

    /// True if the folder has one of `names`, which are separated by spaces.
    pub fn has_one_of(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.has(name))
    }

    /// Returns a file's text, or an empty string if the file does not exist.
    pub fn read(&self, name: &str) -> Result<String> {
        if self.has(name) {
            self.project.host.read(&joined(self.path, name))
        } else {
            Ok(String::new())
        }
    }

    /// Returns the joined text of all files that match one of `patterns`. Only a pattern with a `/`
    /// matches in subfolders.
    pub fn read_all(&self, patterns: &str) -> Result<String> {
        let is_wanted = |file: &&str| {
            let mut patterns = patterns.split_whitespace();
            patterns.any(|pattern| {
                pattern.contains('/') == file.contains('/') && is_one_of(file, pattern)
            })
        };
        let files = self.files().filter(is_wanted);
        files.map(|file| Ok(self.read(file)? + "\n")).collect()
    }

    pub fn read_toml(&self, name: &str) -> Result<DocumentMut> {
        let content = self.read(name)?;
        content.parse().map_err(|cause: toml_edit::TomlError| {
            let before = text::head(&content, cause.span().map_or(0, |span| span.start));
            let line = before.matches('\n').count() + 1;
            self.broken(
                name,
                Error::input(format!(
                    "not valid TOML: {} at line {line}",
                    cause.message()
                )),
            )
        })
    }

    /// Makes the error for a manifest that cannot be parsed.
    pub fn broken(&self, name: &str, error: Error) -> Error {
        error
            .at(joined(self.path, name))
            .hint("correct the file, or list the gates in loop.json yourself")
    }

    /// Warns the user of a problem with the file `name`.
    pub fn warn(&self, name: &str, problem: &str) {
        self.project
            .host
            .warn(&format!("{}: {problem}", joined(self.path, name)));
    }

    /// Returns the files at any depth below this folder that git does not ignore. The paths are
    /// relative to this folder.
    pub fn files(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let start = match self.path {
            "" => String::new(),
            path => format!("{path}/"),
        };
        let first = self.project.files.partition_point(|file| *file < start);
        let files = self.project.files[first..].iter();
        files.map_while(move |file| file.strip_prefix(start.as_str()))
    }

    /// Returns this folder, and then each folder above it up to the root.
    pub fn upwards(&self) -> impl Iterator<Item = Self> + use<'a> {
        let project = self.project;
        Path::new(self.path).ancestors().filter_map(move |path| {
            Some(Self {
                project,
                path: path.to_str()?,
            })
        })
    }

    /// Returns the words of each command that the repository's CI runs, in any folder.
    pub fn ci_commands(&self) -> &'a [Vec<String>] {
        &self.project.ci_commands
    }

    /// Returns the CI commands that call one of `programs`, without wrappers such as `env`.
    pub fn ci_runs(&self, programs: &'a str) -> impl Iterator<Item = &'a [String]> + use<'a> {
        let commands = self.ci_commands().iter().map(|words| unwrapped(words));
        commands.filter(move |words| {
            words
                .first()
                .is_some_and(|program| is_one_of(file_name(program), programs))
        })
    }

    /// True if the text `command` appears in the project's CI files or in its pre-commit settings.
    pub fn is_checked_by(&self, command: &str) -> bool {
        let root = Self { path: "", ..*self };
        let is_for_checks =
            |file: &&str| ci::is_a_ci_file(file) || *file == ".pre-commit-config.yaml";
        let runs_it = |line: &str| !line.trim_start().starts_with('#') && line.contains(command);
        root.files()
            .filter(is_for_checks)
            .any(|file| root.read(file).is_ok_and(|text| text.lines().any(runs_it)))
    }

    /// Makes a command that runs in this folder.
    pub fn command(
        &self,
        role: CommandRole,
        tool: &'static str,
        run: impl Into<String>,
    ) -> FoundCommand {
        FoundCommand {
            role,
            tool,
            known_as: vec![tool],
            folder: self.path.to_owned(),
            run: run.into(),
            calls: Vec::new(),
            leaves: None,
            outranks_make: false,
            missing_lock_file: None,
        }
    }
}

/// Returns the value at a dotted path, such as `tool.ruff`.
pub fn toml_value<'a>(document: &'a DocumentMut, path: &str) -> Option<&'a toml_edit::Item> {
    path.split('.')
        .try_fold(document.as_item(), |item, key| item.get(key))
}

/// True if `name` appears in `text` as a whole word, ignoring letter case. For example,
/// `pytest-cov` mentions `pytest`.
pub fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| word.eq_ignore_ascii_case(name))
}

/// True if a word from the project's files is safe to put in a shell command without quotes.
pub fn is_plain_word(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./:=".contains(c))
}
