//! Works out roughly which commands a Makefile or a justfile runs for a target. Only `init` uses
//! this, to suggest gates.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MAX_EXPANSIONS: usize = 4;
const MAX_EXPANDED_BYTES: usize = 1 << 16;

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:export |override )?\s*([\w.-]+)\s*([:?+]*)=\s*(.*)")
        .expect("the pattern is valid")
});
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$[({]([\w.-]+)[)}]|\{\{\s*(\w+)\s*\}\}").expect("the pattern is valid")
});

#[derive(Default)]
pub struct Makefile {
    rules: Vec<Rule>,
    variables: HashMap<String, String>,
    pub includes: Vec<String>,
}

struct Rule {
    targets: String,
    prerequisites: String,
    recipe: Vec<String>,
}

impl Makefile {
    /// Adds the rules and variables of one more file.
    pub fn read(&mut self, text: &str) {
        for line in text
            .replace("\\\n", " ")
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
        {
            if line.starts_with(['\t', ' '])
                && let Some(rule) = self.rules.last_mut()
            {
                let command = line.trim().trim_start_matches(['@', '-', '+']);
                rule.recipe.push(command.to_owned());
            } else if let Some((_, [name, operator, value])) =
                ASSIGNMENT.captures(line).map(|found| found.extract())
            {
                let known = self.variables.entry(name.to_owned()).or_default();
                *known = if operator == "+" {
                    format!("{known} {value}")
                } else {
                    value.to_owned()
                };
            } else if let Some(files) = line.trim_start_matches(['-', 's']).strip_prefix("include ")
            {
                self.includes.extend(
                    self.expanded(files)
                        .split_whitespace()
                        .map(str::to_owned)
                        .collect::<Vec<_>>(),
                );
            } else if let Some((targets, rest)) =
                line.split('#').next().and_then(|line| line.split_once(':'))
            {
                let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
                let (targets, prerequisites) = (
                    self.expanded(targets.trim_start_matches('@')),
                    prerequisites.to_owned(),
                );
                self.rules.push(Rule {
                    targets,
                    prerequisites,
                    recipe: vec![command.to_owned()],
                });
            }
        }
    }

    /// Returns the commands that make `goal` and its prerequisites, or `None` if `goal` has no
    /// rule.
    pub fn commands(&self, goal: &str) -> Option<Vec<String>> {
        self.rules_for(goal).next()?;
        let mut wanted = vec![goal.to_owned()];
        let (mut made, mut commands) = (BTreeSet::new(), Vec::new());
        while let Some(target) = wanted.pop() {
            if !made.insert(target.clone()) {
                continue;
            }
            for rule in self.rules_for(&target) {
                wanted.extend(
                    self.expanded(&rule.prerequisites)
                        .split_whitespace()
                        // A justfile puts parentheses around a prerequisite that takes arguments.
                        .map(|name| name.trim_matches(['(', ')']).to_owned()),
                );
                commands.extend(
                    rule.recipe
                        .iter()
                        .map(|command| self.expanded(command).replace("$$", "$")),
                );
            }
        }
        Some(commands)
    }

    pub fn has_prerequisites(&self, target: &str) -> bool {
        self.rules_for(target)
            .any(|rule| !rule.prerequisites.trim().is_empty())
    }

    fn rules_for(&self, target: &str) -> impl Iterator<Item = &Rule> {
        self.rules
            .iter()
            .filter(move |rule| rule.targets.split_whitespace().any(|name| name == target))
    }

    /// Replaces the variables in `text` with their values. An unknown variable is empty.
    fn expanded(&self, text: &str) -> String {
        let (mut text, mut room) = (text.to_owned(), MAX_EXPANDED_BYTES);
        for _ in 0..MAX_EXPANSIONS {
            let value = |found: &Captures| {
                let (_, [name]) = found.extract();
                let value = self
                    .variables
                    .get(name)
                    .map_or(if name == "MAKE" { "make" } else { "" }, String::as_str);
                room = room.saturating_sub(value.len());
                if room == 0 {
                    String::new()
                } else {
                    value.to_owned()
                }
            };
            text = VARIABLE.replace_all(&text, value).into_owned();
        }
        text
    }
}
