//! Finds the gates of a PHP project. They are the scripts of its `composer.json`, or else the tools
//! that it has settings for.

use std::collections::HashSet;

use serde_json::Value;

use crate::ecosystem::setup::{Purpose, purpose, unwrapped};
use crate::ecosystem::tooling::gates::effects::{
    edits_files, is_a_placeholder, program, waits_for_changes,
};
use crate::ecosystem::tooling::gates::folder::{
    CommandRole, FoundCommand, ProjectFolder, is_plain_word,
};
use crate::model::error::{Error, Result};
use crate::model::paths::{file_name, is_one_of};
use crate::model::shell::simple_commands;

const MANIFEST: &str = "composer.json";
const PHPUNIT_SETTINGS: &str = "phpunit.xml phpunit.xml.dist phpunit.dist.xml";
/// The names of scripts in order of preference. From each list, the first one that can be a gate is
/// used.
const TEST_SCRIPTS: &str = "test tests phpunit pest test:unit test-unit unit";
const LINT_SCRIPTS: &str = "lint analyse analyze phpstan psalm phpcs cs-check";
const TEST_PROGRAMS: &str = "composer phpunit simple-phpunit paratest pest artisan";
/// Each checker's package, its settings, its program and that program's arguments.
const CHECKERS: [(&str, &str, &str, &str); 3] = [
    (
        "phpstan/phpstan larastan/larastan",
        "phpstan.neon phpstan.neon.dist phpstan.dist.neon",
        "phpstan",
        " analyse --no-progress --error-format=raw",
    ),
    ("vimeo/psalm", "psalm.xml psalm.xml.dist", "psalm", ""),
    (
        "squizlabs/php_codesniffer",
        "phpcs.xml phpcs.xml.dist .phpcs.xml .phpcs.xml.dist",
        "phpcs",
        " --report=emacs",
    ),
];

struct ComposerPackage<'a> {
    folder: &'a ProjectFolder<'a>,
    /// The content of `composer.json`, or null if there is none.
    manifest: Value,
}

pub fn commands(folder: &ProjectFolder) -> Result<Vec<FoundCommand>> {
    let manifest = if folder.has(MANIFEST) {
        serde_json::from_str(&folder.read(MANIFEST)?).map_err(|cause| {
            folder.broken(MANIFEST, Error::input(format!("not valid JSON: {cause}")))
        })?
    } else if folder.has_one_of(PHPUNIT_SETTINGS) {
        Value::Null
    } else {
        return Ok(Vec::new());
    };
    let package = ComposerPackage { folder, manifest };
    let test = package
        .script_gate(CommandRole::Test, TEST_SCRIPTS)
        .or_else(|| package.runner_gate());
    let Some(mut test) = test else {
        if folder.files().any(|file| file.ends_with("Test.php")) {
            let problem =
                "cannot tell how its tests are run, so they get no gate; add a test script";
            folder.warn(MANIFEST, problem);
        }
        return Ok(Vec::new());
    };
    test.known_as.push(TEST_PROGRAMS);
    if package.manifest["require-dev"].is_object() && !folder.has_entry(package.vendor_folder()) {
        let problem = "its dependencies are not installed; run `composer install`";
        folder.warn(MANIFEST, problem);
    }
    let lints = match package.script_gate(CommandRole::Lint, LINT_SCRIPTS) {
        Some(script) => vec![script],
        None => package.checker_gates(),
    };
    Ok([test].into_iter().chain(lints).collect())
}

impl ComposerPackage<'_> {
    fn script_gate(&self, role: CommandRole, names: &str) -> Option<FoundCommand> {
        names.split(' ').find_map(|name| {
            let calls = self.commands_of(name);
            // A `test` script that only lints would make a gate that no failing test turns red.
            let does_the_job = |words: &Vec<String>| {
                !is_a_placeholder(words)
                    && (role == CommandRole::Lint || purpose(unwrapped(words)) != Purpose::Checks)
            };
            let is_unfit = |words: &Vec<String>| rewrites_files(words) || never_ends(words);
            let is_fit = calls.iter().any(does_the_job) && !calls.iter().any(is_unfit);
            let run = format!("composer {name}");
            is_fit.then(|| self.folder.command(role, "composer", run))
        })
    }

    /// Returns the words of each command that a script runs, directly or through other scripts. A
    /// leading `php` is removed.
    fn commands_of(&self, script: &str) -> Vec<Vec<String>> {
        let scripts = &self.manifest["scripts"];
        let (mut pending, mut seen) = (vec![script.to_owned()], HashSet::new());
        let mut commands = Vec::new();
        while let Some(name) = pending.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            let lines = match &scripts[&name] {
                Value::Array(lines) => lines.as_slice(),
                line => std::slice::from_ref(line),
            };
            let lines = lines.iter().filter_map(Value::as_str);
            for words in lines.flat_map(simple_commands) {
                let bare: Vec<&str> = words.iter().map(|it| it.trim_start_matches('@')).collect();
                match bare[..] {
                    ["composer", "run" | "run-script", other, ..] | ["composer", other, ..]
                        if scripts.get(other).is_some() =>
                    {
                        pending.push(other.to_owned());
                    }
                    ["php", ..] => commands.push(words[1..].to_vec()),
                    ["putenv", ..] | [] => {}
                    [other, ..] if words[0].starts_with('@') && other != "composer" => {
                        pending.push(other.to_owned());
                    }
                    _ => commands.push(words),
                }
            }
        }
        commands
    }

    fn runner_gate(&self) -> Option<FoundCommand> {
        let folder = self.folder;
        let has_settings = folder.has_one_of(PHPUNIT_SETTINGS);
        let (tool, run) = if folder.has("artisan") && self.requires("nunomaduro/collision") {
            ("artisan", "php artisan test".to_owned())
        } else if self.requires("pestphp/pest") {
            ("pest", self.installed_path("pest"))
        } else if has_settings {
            ("phpunit", self.phpunit())
        } else if self.requires("codeception/codeception") {
            ("codecept", self.installed_path("codecept") + " run")
        } else if self.requires("phpspec/phpspec") {
            ("phpspec", self.installed_path("phpspec") + " run")
        } else if self.requires("phpunit/phpunit") {
            (
                "phpunit",
                format!("{} {}", self.phpunit(), self.test_location_arguments()?),
            )
        } else {
            return None;
        };
        Some(folder.command(CommandRole::Test, tool, run))
    }

    /// Returns the arguments that lead PHPUnit to the tests, for a project that has no PHPUnit
    /// settings beside `composer.json`.
    fn test_location_arguments(&self) -> Option<String> {
        ["tests", "test", "Tests"].into_iter().find_map(|tests| {
            let mut settings = PHPUNIT_SETTINGS.split(' ');
            if settings.any(|name| self.folder.has(&format!("{tests}/{name}"))) {
                return Some(format!("--configuration {tests}"));
            }
            let is_a_test = |file: &str| is_one_of(file, &format!("{tests}/*Test.php"));
            self.folder.files().any(is_a_test).then(|| tests.to_owned())
        })
    }

    fn phpunit(&self) -> String {
        let installed = self.installed_path("phpunit");
        if self.folder.has(&installed) || self.requires("phpunit/phpunit") {
            installed
        } else if self.folder.has("bin/phpunit") {
            "php bin/phpunit".to_owned()
        } else if self.requires("symfony/phpunit-bridge") {
            self.installed_path("simple-phpunit")
        } else if self.manifest["require-dev"].is_object() && !self.has_a_global_phpunit() {
            // Another package, such as a framework's test kit, probably installs PHPUnit.
            installed
        } else {
            "phpunit".to_owned()
        }
    }

    /// True if the machine's own PHPUnit should be used, because Composer has run and has not
    /// installed one.
    fn has_a_global_phpunit(&self) -> bool {
        self.folder.has_entry(self.vendor_folder())
            && self.folder.project.host.has_program("phpunit")
    }

    fn checker_gates(&self) -> Vec<FoundCommand> {
        let is_set_up = |(packages, settings, ..): &(&str, &str, &str, &str)| {
            self.folder.has_one_of(settings) && self.requires(packages)
        };
        let gate = |(_, _, tool, arguments)| {
            let run = self.installed_path(tool) + arguments;
            self.folder.command(CommandRole::Lint, tool, run)
        };
        CHECKERS.into_iter().filter(is_set_up).map(gate).collect()
    }

    /// True if the project depends on one of `packages`, which are separated by spaces.
    fn requires(&self, packages: &str) -> bool {
        let lists = [&self.manifest["require"], &self.manifest["require-dev"]];
        let is_listed = |package| lists.iter().any(|list| list.get(package).is_some());
        packages.split(' ').any(is_listed)
    }

    /// Returns the path at which Composer installs a dependency's program.
    fn installed_path(&self, program: &str) -> String {
        match self.configured_folder("bin-dir") {
            Some(folder) => format!("{folder}/{program}"),
            None => format!("{}/bin/{program}", self.vendor_folder()),
        }
    }

    fn vendor_folder(&self) -> &str {
        self.configured_folder("vendor-dir").unwrap_or("vendor")
    }

    fn configured_folder(&self, key: &str) -> Option<&str> {
        let folder = self.manifest["config"][key].as_str()?.trim_end_matches('/');
        (!folder.is_empty() && is_plain_word(folder)).then_some(folder)
    }
}

/// True if the command edits files. Pint needs a case of its own, because its flag for only
/// checking is `--test`.
fn rewrites_files(words: &[String]) -> bool {
    edits_files(words) || program(words) == "pint" && !words.iter().any(|word| word == "--test")
}

fn never_ends(words: &[String]) -> bool {
    waits_for_changes(words)
        || words
            .iter()
            .any(|word| file_name(word) == "phpunit-watcher")
}
