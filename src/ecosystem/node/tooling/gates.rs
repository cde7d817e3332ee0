//! Finds the gates of a JavaScript or TypeScript project among the scripts of its `package.json`.

use std::collections::HashSet;

use serde_json::Value;

use super::workspace;
use crate::ecosystem::tooling::gates::effects::{edits_files, is_a_placeholder, program};
use crate::ecosystem::tooling::gates::folder::{
    CommandRole, FoundCommand, ProjectFolder, is_plain_word,
};
use crate::model::error::{Error, Result};
use crate::model::paths::is_one_of;
use crate::model::shell::simple_commands;

const MANIFEST: &str = "package.json";
/// The names of test scripts, in order of preference. The first one that does not watch files is
/// used.
const TEST_SCRIPTS: [&str; 5] = ["test", "test:ci", "test:run", "test:once", "test:unit"];
const LINT_SCRIPTS: [&str; 3] = ["lint", "lint:check", "lint:ci"];
const MANAGERS: [(&str, &str); 4] = [
    ("pnpm", "pnpm-lock.yaml pnpm-workspace.yaml"),
    ("yarn", "yarn.lock"),
    ("bun", "bun.lock bun.lockb"),
    ("npm", "package-lock.json"),
];
const WATCH_FLAGS: &str = "--watch --watchAll --watch=true --watchAll=true";
/// The programs for which `-w` means `--watch`. For jest it sets the number of workers, and for npm
/// it names a workspace.
const SHORT_WATCHERS: &str = "mocha _mocha vitest ava tsc";
const FILE_WATCHERS: &str = "nodemon chokidar onchange watchexec npm-watch";
/// The programs that watch files unless `CI` is set.
const WATCHERS_OUTSIDE_CI: &str = "vitest react-scripts craco react-app-rewired";
const SCRIPT_RUNNERS: &str = "npm pnpm yarn bun run-s run-p npm-run-all turbo lerna nx";
const TEST_RUNNERS: &str = "jest vitest mocha _mocha ava tap tape uvu jasmine karma node tsx";
const WORKSPACE_WORDS: &str =
    "turbo lerna nx -r --recursive --filter* --workspace* -ws workspace workspaces";

struct PackageScripts<'a> {
    scripts: &'a Value,
    /// The scripts of each package below this one.
    members: Vec<Value>,
    manager: &'static str,
}

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    if !folder.has(MANIFEST) {
        return Ok(Vec::new());
    }
    let manifest = read_manifest(folder, MANIFEST)?;
    let members = folder
        .files()
        .filter(|file| file.ends_with("/package.json"));
    let members = members
        .filter_map(|file| read_manifest(folder, file).ok()?.get("scripts").cloned())
        .collect();
    let package = PackageScripts {
        scripts: &manifest["scripts"],
        members,
        manager: manager(folder),
    };
    let test = package
        .test_command(&TEST_SCRIPTS)
        .or_else(|| package.test_without_watching())
        .or_else(|| package.test_command(&package.test_scripts_run_by_ci(folder)))
        .or_else(|| package.workspace_command(folder, &manifest))
        .or_else(|| bun_test(folder, package.manager));
    if test.is_none() && package.does_something("test") {
        folder.warn(
            MANIFEST,
            "its test script waits for changes, so it gets no gate; add a test:ci script that ends",
        );
    } else if test.is_none() && folder.path.is_empty() && package.scripts["test"].is_string() {
        folder.warn(
            MANIFEST,
            "its test script is a placeholder that runs no test, so it gets no gate",
        );
    }
    let has_dependencies = ["dependencies", "devDependencies"]
        .iter()
        .any(|key| manifest.get(key).is_some());
    let is_installed = folder
        .upwards()
        .any(|above| above.has_entry("node_modules") || above.has(".pnp.cjs"));
    if test.is_some() && has_dependencies && !is_installed {
        folder.warn(
            MANIFEST,
            &format!(
                "its dependencies are not installed; run `{} install`",
                package.manager
            ),
        );
    }
    let lint = package.lint_command();
    if lint.is_none() && package.does_something("lint") {
        folder.warn(
            MANIFEST,
            "its lint script edits or watches files, so it gets no gate; add a lint:check script",
        );
    }
    let found = [(CommandRole::Test, test), (CommandRole::Lint, lint)].into_iter();
    let command = |(role, run): (_, Option<String>)| {
        Some(FoundCommand {
            known_as: vec![SCRIPT_RUNNERS, TEST_RUNNERS],
            ..folder.command(role, package.manager, run?)
        })
    };
    Ok(found.filter_map(command).collect())
}

/// Returns `bun test` if the tests are written for bun's built-in runner, which needs no script.
fn bun_test(folder: &ProjectFolder, manager: &str) -> Option<String> {
    let mut tests = folder
        .files()
        .filter(|file| is_one_of(file, "*.test.* *.spec.* *_test.* *_spec.*"));
    let imports_bun = |file| {
        folder
            .read(file)
            .is_ok_and(|text| text.contains("bun:test"))
    };
    let first = tests.next()?;
    (manager == "bun" || imports_bun(first)).then(|| "bun test".to_owned())
}

fn read_manifest(folder: &ProjectFolder, name: &str) -> Result<Value> {
    // bun allows comments and trailing commas.
    jsonc_parser::parse_to_serde_value(&folder.read(name)?, &Default::default())
        .map_err(|cause| folder.broken(name, Error::input(format!("not valid JSON: {cause}"))))
}

/// Returns the package manager that this folder uses. If the folder does not show one, the nearest
/// folder above it decides, such as a workspace's root.
fn manager(folder: &ProjectFolder) -> &'static str {
    let shown_in = |folder: ProjectFolder| {
        let manifest = read_manifest(&folder, MANIFEST).unwrap_or_default();
        let named = manifest["packageManager"]
            .as_str()
            .and_then(|pinned| pinned.split('@').next());
        let by_name = MANAGERS.into_iter().find(|(name, _)| Some(*name) == named);
        by_name.or_else(|| {
            MANAGERS
                .into_iter()
                .find(|(_, files)| folder.has_one_of(files))
        })
    };
    folder
        .upwards()
        .find_map(shown_in)
        .map_or("npm", |(name, _)| name)
}

impl PackageScripts<'_> {
    /// Returns the command for the first of `scripts` that runs tests and ends by itself.
    fn test_command(&self, scripts: &[&str]) -> Option<String> {
        let ends = |name: &&str| self.does_something(name) && !watches(&self.expanded(name));
        let name = scripts.iter().copied().find(ends)?;
        let commands = self.expanded(name);
        let has = |words: &[&str]| {
            commands
                .iter()
                .any(|it| words.iter().all(|word| it.iter().any(|w| w == word)))
        };
        let single_run_flag =
            if has(&["ng", "test"]) && !has(&["--watch=false"]) && !has(&["--no-watch"]) {
                " --watch=false"
            } else if has(&["karma", "start"]) && !has(&["--single-run"]) {
                " --single-run"
            } else {
                ""
            };
        let separator = if self.manager == "npm" && !single_run_flag.is_empty() {
            " --"
        } else {
            ""
        };
        Some(format!(
            "{}{}{separator}{single_run_flag}",
            prefix_against_watching(&commands),
            self.run(name)
        ))
    }

    /// Returns the test scripts that the CI runs. This serves a package whose test script has none
    /// of the usual names.
    fn test_scripts_run_by_ci<'f>(&self, folder: &ProjectFolder<'f>) -> Vec<&'f str> {
        let words = folder.ci_runs(SCRIPT_RUNNERS).flatten().map(String::as_str);
        let is_a_test_script = |word: &&str| {
            is_one_of(word, "test* *:test *-test unit* spec* jest vitest mocha")
                && is_plain_word(word)
                && self.scripts[word].is_string()
        };
        words.filter(is_a_test_script).collect()
    }

    /// Returns one command that tests the whole workspace. Returns `None` if some package's test
    /// script is a failing placeholder or never ends, and each package then gets its own gate.
    fn workspace_command(&self, folder: &ProjectFolder, manifest: &Value) -> Option<String> {
        let scripts = self
            .members
            .iter()
            .filter_map(|scripts| scripts["test"].as_str());
        let commands: Vec<_> = scripts
            .flat_map(|script| self.commands_of(script))
            .collect();
        if watches(&commands) || commands.iter().any(|words| *words == ["exit", "1"]) {
            return None;
        }
        let has_tests = commands.iter().any(|words| !is_a_placeholder(words));
        let command = workspace::test_command(folder, manifest, self.manager, has_tests)?;
        Some(format!("{}{command}", prefix_against_watching(&commands)))
    }

    /// Returns the test script's own command, without the words that make it watch files.
    fn test_without_watching(&self) -> Option<String> {
        let script = self.scripts["test"]
            .as_str()
            .filter(|_| self.does_something("test"))?;
        let mut words: Vec<&str> = script
            .split(' ')
            .filter(|word| !is_one_of(word, WATCH_FLAGS))
            .collect();
        if words.iter().any(|word| is_one_of(word, SHORT_WATCHERS)) {
            words.retain(|word| *word != "-w");
        }
        let script = words
            .join(" ")
            .replace("vitest watch", "vitest run")
            .replace("vitest dev", "vitest run");
        let ends = !watches(&self.commands_of(&script));
        ends.then(|| format!(r#"export CI=true PATH="$PWD/node_modules/.bin:$PATH" && {script}"#))
    }

    fn lint_command(&self) -> Option<String> {
        let only_checks = |name: &&str| {
            let commands = self.expanded(name);
            self.does_something(name)
                && !commands.iter().any(|words| edits_files(words))
                && !watches(&commands)
        };
        LINT_SCRIPTS
            .iter()
            .copied()
            .find(only_checks)
            .map(|name| self.run(name))
    }

    /// Returns the command that runs a script with this package's manager.
    fn run(&self, script: &str) -> String {
        // `bun test` starts bun's built-in runner, so the script needs `bun run test`.
        let verb = if script == "test" && self.manager != "bun" {
            ""
        } else {
            " run"
        };
        format!("{}{verb} {script}", self.manager)
    }

    /// False for a placeholder such as `echo "Error: no test specified" && exit 1`.
    fn does_something(&self, name: &str) -> bool {
        self.expanded(name)
            .iter()
            .any(|words| !is_a_placeholder(words))
    }

    fn expanded(&self, name: &str) -> Vec<Vec<String>> {
        self.commands_of(self.scripts[name].as_str().unwrap_or_default())
    }

    /// Returns the commands of a script, and those of the scripts that it calls in this package or
    /// in its workspace.
    fn commands_of<'s>(&'s self, script: &'s str) -> Vec<Vec<String>> {
        let (mut to_read, mut read, mut commands) = (vec![script], HashSet::new(), Vec::new());
        while let Some(script) = to_read.pop() {
            if !read.insert(script) {
                continue;
            }
            for words in simple_commands(script) {
                if is_one_of(program(&words), SCRIPT_RUNNERS) {
                    let reaches_members = words.iter().any(|word| is_one_of(word, WORKSPACE_WORDS));
                    let packages = if reaches_members {
                        &self.members
                    } else {
                        std::slice::from_ref(self.scripts)
                    };
                    let named = packages
                        .iter()
                        .flat_map(|scripts| words.iter().map(move |word| &scripts[word]));
                    to_read.extend(named.filter_map(Value::as_str).collect::<Vec<_>>());
                }
                commands.push(words);
            }
        }
        commands
    }
}

/// Returns `CI=true ` if a command needs that prefix to keep it from watching files.
fn prefix_against_watching(commands: &[Vec<String>]) -> &'static str {
    let needs_ci = commands
        .iter()
        .any(|words| is_one_of(program(words), WATCHERS_OUTSIDE_CI));
    if needs_ci { "CI=true " } else { "" }
}

/// True if one of the commands waits for files to change, and so never ends.
fn watches(commands: &[Vec<String>]) -> bool {
    commands.iter().any(|words| {
        let has = |flags| words.iter().any(|word| is_one_of(word, flags));
        is_one_of(program(words), FILE_WATCHERS)
            || has(WATCH_FLAGS)
            || is_one_of(program(words), SHORT_WATCHERS) && has("-w")
            || program(words) == "vitest" && has("watch dev")
    })
}
