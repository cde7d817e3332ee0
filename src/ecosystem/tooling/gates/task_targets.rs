//! Turns the `test` and `lint` targets of a Makefile or a justfile into gates.

use std::path::Path;

use super::effects::{edits_files, is_a_placeholder, needs_a_terminal, waits_for_changes};
use super::folder::{CommandRole, FoundCommand, ProjectFolder};
use super::makefile::Makefile;
use crate::ecosystem::setup::{Purpose, purpose, unwrapped};
use crate::model::error::Result;
use crate::model::shell::simple_commands;

/// Each program, with the file names that it looks for in order.
const PROGRAMS: [(&str, [&str; 3]); 2] = [
    ("make", ["GNUmakefile", "makefile", "Makefile"]),
    ("just", ["justfile", "Justfile", ".justfile"]),
];
const TEST_TARGETS: [&str; 3] = ["test", "tests", "check"];

/// A target that can be a gate.
pub struct TaskTarget {
    pub command: FoundCommand,
    /// The commands of the target and of its prerequisites.
    recipe: Vec<String>,
}

impl TaskTarget {
    /// True if the target runs the same tests or checks as `other`.
    pub fn runs(&self, other: &FoundCommand) -> bool {
        let Ok(below) = Path::new(&other.folder).strip_prefix(&self.command.folder) else {
            return false;
        };
        let has_its_role = |words: &[String]| match other.role {
            // A lint target never replaces a test command, or the project could be left without a
            // test gate.
            CommandRole::Test if self.command.role == CommandRole::Lint => false,
            // A command that only builds or installs with the same tool runs no tests.
            CommandRole::Test => {
                purpose(unwrapped(words)) == Purpose::RunsTests
                    || words.iter().any(|word| word.contains("test"))
                        && !words.iter().any(|word| word == "install")
            }
            CommandRole::Lint => self.command.role == CommandRole::Lint,
        };
        let runs_it = |line: &String| {
            let mut commands = simple_commands(line).into_iter();
            line.contains(&*below.to_string_lossy())
                && commands.any(|words| has_its_role(&words) && other.is_also_run_by(&words))
        };
        self.recipe.iter().any(runs_it)
    }
}

/// Returns at most one test target and one lint target. If a folder has both a Makefile and a
/// justfile, the one that the CI uses is preferred.
pub fn targets(folder: &ProjectFolder) -> Result<Vec<TaskTarget>> {
    let mut files = Vec::new();
    for (program, names) in PROGRAMS {
        if let Some(name) = names.into_iter().find(|name| folder.has(name)) {
            files.push(TaskFile::read(folder, program, name)?);
        }
    }
    files.sort_by_key(|file| folder.ci_runs(file.program).next().is_none());
    let test_of = |file: &TaskFile| {
        let mut names = TEST_TARGETS.into_iter();
        names.find_map(|name| file.target(CommandRole::Test, name))
    };
    let test = files.iter().find_map(test_of);
    let lint = files
        .iter()
        .find_map(|file| file.target(CommandRole::Lint, "lint"));
    Ok(test.into_iter().chain(lint).collect())
}

struct TaskFile<'a> {
    folder: &'a ProjectFolder<'a>,
    program: &'static str,
    name: &'static str,
    /// The text of the file and of the files that it includes, with continued lines joined.
    text: String,
    rules: Makefile,
}

impl<'a> TaskFile<'a> {
    fn read(
        folder: &'a ProjectFolder<'a>,
        program: &'static str,
        name: &'static str,
    ) -> Result<Self> {
        let mut text = folder.read(name)?;
        let mut rules = Makefile::default();
        rules.read(&text);
        for included in rules.includes.clone() {
            let more = folder.read(&included)?;
            rules.read(&more);
            text = format!("{text}\n{more}");
        }
        let text = text.replace("\\\n", " ");
        Ok(Self {
            folder,
            program,
            name,
            text,
            rules,
        })
    }

    fn target(&self, role: CommandRole, name: &str) -> Option<TaskTarget> {
        let recipe = self
            .rules
            .commands(name)
            .filter(|recipe| !only_builds(name, recipe))?;
        if self.program == "just" && !self.takes_no_arguments(name) {
            return None;
        }
        let calls = simple_commands(&recipe.join("\n"));
        // A `check` target often only lints, and is then no test gate.
        let is_a_check = |words: &Vec<String>| {
            matches!(
                purpose(unwrapped(words)),
                Purpose::Checks | Purpose::Harmless
            )
        };
        if let Some(reason_against) = self.reason_against(role, name, &recipe, &calls) {
            let problem = format!("its {name} target {reason_against}, so it gets no gate");
            self.folder.warn(self.name, &problem);
            return None;
        }
        if name == "check"
            && calls.iter().all(is_a_check)
            && !calls.iter().all(|words| is_a_placeholder(words))
        {
            return None;
        }
        let flags = if self.may_be_skipped(name, &recipe) {
            " -B"
        } else {
            ""
        };
        let run = format!("{}{flags} {name}", self.program);
        let command = FoundCommand {
            // `make` with another target runs something else, so the program's name alone does not
            // identify this command.
            known_as: Vec::new(),
            calls,
            ..self.folder.command(role, self.program, run)
        };
        Some(TaskTarget { command, recipe })
    }

    /// Returns the reason why a target cannot be a gate, if there is one.
    fn reason_against(
        &self,
        role: CommandRole,
        name: &str,
        recipe: &[String],
        calls: &[Vec<String>],
    ) -> Option<&'static str> {
        // Only linters are checked for editing, because a test may pass `--write` to the program
        // that it tests.
        let is_a_linter = |words: &[String]| {
            role == CommandRole::Lint || purpose(unwrapped(words)) == Purpose::Checks
        };
        if calls
            .iter()
            .any(|words| is_a_linter(words) && edits_files(words))
        {
            return Some("edits files");
        }
        if calls.iter().any(|words| waits_for_changes(words)) {
            return Some("waits for changes");
        }
        if calls.iter().any(|words| needs_a_terminal(words)) {
            return Some("needs a terminal");
        }
        // The real work may be done by a pattern rule or by a command substitution, which are not
        // followed.
        let hides_work =
            self.rules.has_prerequisites(name) || recipe.iter().any(|line| line.contains("$("));
        (!hides_work && calls.iter().all(|words| is_a_placeholder(words)))
            .then_some("is a placeholder that checks nothing")
    }

    /// True if make may skip the target. Once a file or a folder with the target's name is up to
    /// date, make succeeds without running anything.
    fn may_be_skipped(&self, name: &str, recipe: &[String]) -> bool {
        let phony_lines = self
            .text
            .lines()
            .filter_map(|line| line.strip_prefix(".PHONY"));
        let is_phony = phony_lines
            .flat_map(|line| line.split([' ', '\t', ':']))
            .any(|phony| phony == name);
        self.program == "make"
            && !is_phony
            && (self.folder.has_entry(name) || runs_itself(name, recipe))
    }

    /// True if a justfile has a recipe of this name whose parameters are all optional, as in
    /// `test *flags mode="fast":`.
    fn takes_no_arguments(&self, name: &str) -> bool {
        let first_parameter = self.text.lines().find_map(|line| {
            let rest = line.trim_start_matches('@').strip_prefix(name)?;
            let is_a_recipe = rest.starts_with([' ', ':']) && !rest.trim_start().starts_with(":=");
            rest.trim_start()
                .split([' ', ':'])
                .next()
                .filter(|_| is_a_recipe)
        });
        // Required parameters come first, so only the first one has to be checked.
        first_parameter
            .is_some_and(|first| first.is_empty() || first.starts_with('*') || first.contains('='))
    }
}

/// True if the recipe runs a program that has the target's own name, such as `./test`.
fn runs_itself(name: &str, recipe: &[String]) -> bool {
    let programs = [format!("./{name}"), "./$@".to_owned()];
    simple_commands(&recipe.join("\n"))
        .iter()
        .flatten()
        .any(|word| programs.contains(word))
}

/// True if the recipe only links a program and does not run it, as is usual for `test: test.c`.
fn only_builds(name: &str, recipe: &[String]) -> bool {
    let is_idle = |line: &String| {
        line.trim().is_empty() || line.contains("-o $@") || line.contains(&format!("-o {name}"))
    };
    recipe
        .iter()
        .all(|line| is_idle(line) && !line.contains(['&', ';']))
}
