//! The scripts of a `package.json`.

use serde_json::Value;

use super::folder::{CommandRole, FoundCommand, ProjectFolder};
use crate::input::json::not_json;
use crate::model::audit::code::paths::{file_name, is_one_of};
use crate::model::audit::put_back::commands::simple_commands;
use crate::model::audit::put_back::programs::unwrapped;
use crate::model::error::Result;

const MANIFEST: &str = "package.json";
/// The first that ends by itself is taken.
const TEST_SCRIPTS: [&str; 5] = ["test", "test:ci", "test:run", "test:once", "test:unit"];
const LINT_SCRIPTS: [&str; 3] = ["lint", "lint:check", "lint:ci"];
const MANAGERS: [(&str, &str); 4] = [
    ("pnpm", "pnpm-lock.yaml pnpm-workspace.yaml"),
    ("yarn", "yarn.lock"),
    ("bun", "bun.lock bun.lockb"),
    ("npm", "package-lock.json"),
];
const WATCH_FLAGS: &str = "--watch --watchAll --watch=true --watchAll=true";
/// For these `-w` means `--watch`. For jest it is the number of workers, and for npm a workspace.
const SHORT_WATCHERS: &str = "mocha _mocha vitest ava tsc";
const FILE_WATCHERS: &str = "nodemon chokidar onchange watchexec npm-watch";
/// They watch unless `CI` is set.
const WATCHERS_OUTSIDE_CI: &str = "vitest react-scripts craco react-app-rewired";
/// How many scripts deep one that calls another is followed.
const DEEPEST_CALL: usize = 4;

struct PackageScripts<'a> {
    scripts: &'a Value,
    manager: &'static str,
}

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    if !folder.has(MANIFEST) {
        return Ok(Vec::new());
    }
    let manifest = read_manifest(folder)?;
    let package = PackageScripts { scripts: &manifest["scripts"], manager: manager(folder) };
    let test = package.test_command();
    if test.is_none() && package.does_something("test") {
        folder.warn(MANIFEST, "its test script waits for changes, so it gets no gate; add a test:ci script that ends");
    } else if test.is_none() && folder.path.is_empty() && package.scripts["test"].is_string() {
        folder.warn(MANIFEST, "its test script is a placeholder that runs no test, so it gets no gate");
    }
    let lint = package.lint_command();
    if lint.is_none() && package.does_something("lint") {
        folder.warn(MANIFEST, "its lint script edits or watches files, so it gets no gate; add a lint:check script");
    }
    let found = [(CommandRole::Test, test), (CommandRole::Lint, lint)].into_iter();
    Ok(found.filter_map(|(role, run)| Some(folder.command(role, package.manager, run?))).collect())
}

fn read_manifest(folder: &ProjectFolder) -> Result<Value> {
    serde_json::from_str(&folder.read(MANIFEST)?).map_err(|cause| folder.broken(MANIFEST, not_json(cause)))
}

/// A workspace's root speaks for its packages.
fn manager(folder: &ProjectFolder) -> &'static str {
    let shown_in = |folder: ProjectFolder| {
        let manifest = read_manifest(&folder).unwrap_or_default();
        let named = manifest["packageManager"].as_str().and_then(|pinned| pinned.split('@').next());
        let by_name = MANAGERS.into_iter().find(|(name, _)| Some(*name) == named);
        by_name.or_else(|| MANAGERS.into_iter().find(|(_, files)| folder.has_one_of(files)))
    };
    folder.upwards().find_map(shown_in).map_or("npm", |(name, _)| name)
}

impl PackageScripts<'_> {
    fn test_command(&self) -> Option<String> {
        let ends = |name: &&str| self.does_something(name) && !watches(&self.expanded(name));
        let Some(name) = TEST_SCRIPTS.iter().copied().find(ends) else { return self.test_without_watching() };
        let commands = self.expanded(name);
        let has = |words: &[&str]| commands.iter().any(|it| words.iter().all(|word| it.iter().any(|w| w == word)));
        let needs_ci = commands.iter().any(|words| is_one_of(program(words), WATCHERS_OUTSIDE_CI));
        let once = match () {
            () if has(&["ng", "test"]) && !has(&["--watch=false"]) && !has(&["--no-watch"]) => " --watch=false",
            () if has(&["karma", "start"]) && !has(&["--single-run"]) => " --single-run",
            () => "",
        };
        let separator = if self.manager == "npm" && !once.is_empty() { " --" } else { "" };
        Some(format!("{}{}{separator}{once}", if needs_ci { "CI=true " } else { "" }, self.run(name)))
    }

    /// The test script itself, less the words that make it watch.
    fn test_without_watching(&self) -> Option<String> {
        let script = self.scripts["test"].as_str().filter(|_| self.does_something("test"))?;
        let mut words: Vec<&str> = script.split(' ').filter(|word| !is_one_of(word, WATCH_FLAGS)).collect();
        if words.iter().any(|word| is_one_of(word, SHORT_WATCHERS)) {
            words.retain(|word| *word != "-w");
        }
        let script = words.join(" ").replace("vitest watch", "vitest run").replace("vitest dev", "vitest run");
        let ends = !watches(&self.commands_of(&script, DEEPEST_CALL));
        ends.then(|| format!(r#"export CI=true PATH="$PWD/node_modules/.bin:$PATH" && {script}"#))
    }

    fn lint_command(&self) -> Option<String> {
        let only_looks = |name: &&str| {
            let commands = self.expanded(name);
            let edits = commands.iter().flatten().any(|word| is_one_of(word, "--fix --write --apply"));
            self.does_something(name) && !edits && !watches(&commands)
        };
        LINT_SCRIPTS.iter().copied().find(only_looks).map(|name| self.run(name))
    }

    fn run(&self, script: &str) -> String {
        // `bun test` is bun's own runner, and not the script.
        let verb = if script == "test" && self.manager != "bun" { "" } else { " run" };
        format!("{}{verb} {script}", self.manager)
    }

    /// False for `echo "Error: no test specified" && exit 1` and its like.
    fn does_something(&self, name: &str) -> bool {
        self.expanded(name).iter().any(|words| !is_one_of(program(words), "echo printf exit true false :"))
    }

    fn expanded(&self, name: &str) -> Vec<Vec<String>> {
        self.commands_of(self.scripts[name].as_str().unwrap_or_default(), DEEPEST_CALL)
    }

    /// With the commands of the scripts that it calls.
    fn commands_of(&self, script: &str, depth: usize) -> Vec<Vec<String>> {
        let mut commands = simple_commands(script);
        let calls =
            commands.iter().filter(|words| is_one_of(program(words), "npm pnpm yarn bun run-s run-p npm-run-all"));
        let called: Vec<&str> = calls.flatten().filter_map(|word| self.scripts[word].as_str()).collect();
        if depth > 0 {
            commands.extend(called.into_iter().take(20).flat_map(|script| self.commands_of(script, depth - 1)));
        }
        commands
    }
}

fn program(words: &[String]) -> &str {
    unwrapped(words).first().map_or("", |program| file_name(program))
}

fn watches(commands: &[Vec<String>]) -> bool {
    commands.iter().any(|words| {
        let has = |flags| words.iter().any(|word| is_one_of(word, flags));
        is_one_of(program(words), FILE_WATCHERS)
            || has(WATCH_FLAGS)
            || is_one_of(program(words), SHORT_WATCHERS) && has("-w")
            || program(words) == "vitest" && has("watch dev")
    })
}
