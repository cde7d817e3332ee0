//! The setup files and programs that belong to no language, or to one that has no ecosystem here.
//!
//! The lists have the forms that [`SetupKnowledge`] describes.

use super::knowledge::SetupKnowledge;
use crate::ecosystem::ECOSYSTEMS;
use crate::model::paths::{file_name, matches};

static GENERAL: SetupKnowledge = SetupKnowledge {
    package_files: "mix.exs build.zig Package.swift pubspec.yaml *.csproj *.fsproj *.cabal dune-project \
        Project.toml DESCRIPTION Makefile.PL Build.PL rebar.config project.clj deps.edn",
    build_files: "Makefile makefile GNUmakefile Makefile.* *.mk *.mak *.make justfile Justfile .justfile *.just \
        Taskfile.y*ml Taskfile.*.y*ml mise.toml Earthfile BUILD BUILD.bazel WORKSPACE WORKSPACE.bazel MODULE.bazel \
        *.bzl BUCK dune *.sln Directory.*.props Directory.*.targets flake.nix shell.nix default.nix",
    runner_settings: ".env.test .proverc .shellspec .busted *.runsettings",
    checker_settings: ".shellcheckrc .markdownlint* .yamllint* .pre-commit-config.yaml .editorconfig .hadolint.y*ml \
        .codespellrc typos.toml _typos.toml .typos.toml",
    dependency_lists: "*.lock *.lockfile *.lock.json Package.resolved",
    interpreted_files: "*.pl *.lua *.awk *.R *.tcl *.exp *.exs *.jl *.ps1",
    checkers: "shellcheck, shfmt, markdownlint*, yamllint, hadolint, actionlint, codespell, typos, pre-commit",
    runners: "bats, prove, shellspec, dotnet test, mix test, swift test, bazel test",
    wrappers: "env, time, nice, nohup, exec, command, timeout, xargs, xvfb-run, stdbuf",
    task_runners: "make, gmake, just, task, mise run",
    settings_options: "-c --config --config-file --rcfile",
    signs_of_a_missing_file: &[
        "No such file",
        ": not found",
        "command not found",
        "cannot open",
        "No rule to make target",
    ],
    ..SetupKnowledge::NONE
};

pub const SHELL_SCRIPTS: &str = "*.sh *.bash *.zsh *.ksh";
/// Tests that are written in a dialect of the shell.
pub const SHELL_TESTS: &str = "*.bats";
pub const SHELLS: &str = "sh bash dash zsh ksh";
/// Programs that decide nothing about the code.
pub const HARMLESS_PROGRAMS: &str = "cd echo printf set export true : exit tee cat mkdir rm touch pushd popd dirname pwd find \
    for trap unset head tail git $";
/// Programs that read a file that they are given, and do not run it.
pub const READING_PROGRAMS: &str = "grep egrep fgrep rg diff cmp wc  ls";
/// Words that show that a line of source loads a module, which it may name without the extension.
pub const WORDS_FOR_LOADING: &str = "import from require require_relative load source use";
/// Words by which one task file takes in another.
pub const WORDS_FOR_INCLUDING: &str = "include sinclude import import?";
/// The options by which a task runner is given its task file.
pub const TASK_FILE_OPTIONS: &str = "-f --file --makefile --justfile --taskfile";
/// Programs that compare two files.
pub const COMPARING_PROGRAMS: &str = "diff cmp";
/// The options of wrappers that take a value, which is therefore not the wrapped program.
pub const WRAPPER_OPTIONS_WITH_VALUES: &str =
    "-n -u -p -k -s --with --group --extra --python --package --source --project";

/// A script with one of these words in its path checks the project, and is not the project.
pub const WORDS_FOR_A_CHECK: &str = "test tests runtests selftest check checks ci lint verify gate smoke spec e2e qa grade grader acceptance";
/// A task or a gate with one of these words in its name checks the source without running it.
pub const WORDS_FOR_A_CHECKER: &str =
    "lint* *lint type types typecheck* typing fmt format* style vet clippy";
/// Folders of scripts that serve the project's developers.
pub const SCRIPT_FOLDERS: &str = "scripts script tools tooling ci hack build-aux .*";
/// Folders of the product's own code.
pub const PRODUCT_FOLDERS: &str = "src lib";

/// Files that some tool is likely to read as its settings, if they are at the root of the repository or of a package.
pub const CONFIG_FILES: &str = "*.toml *.ini *.cfg *.conf *.properties *.env *.config *.config.* *.conf.* *config*.json *config*.y*ml";
/// Settings that are written as shell code, wherever they are.
pub const SHELL_CONFIG_FILES: &str = "*.env env.sh config.sh settings.sh";
/// Files that may be a tool's settings or the product's data, if they are in such a place.
pub const CONFIG_OR_DATA_FILES: &str =
    "*.json *.jsonc *.json5 *.yaml *.yml *.xml *Dockerfile Dockerfile.*";
/// Files for hosting services, editors and agents, which no gate reads as its settings. loopdb's own config has a rule
/// of its own.
pub const INERT_FILES: &str = "*.md *.rst .github/*.y*ml .github/*.json* .github/CODEOWNERS .gitlab-ci.yml .travis.yml \
    .circleci/* *appveyor.yml azure-pipelines.yml *codecov.y*ml .readthedocs.y*ml renovate.json* .mailmap \
    .git-blame-ignore-revs .gitkeep .keep .DS_Store .vscode/* .idea/* .devcontainer/* .claude/* .codex/* .gemini/* \
    .cursor/* .loopdb/* loop.json *.example *.sample";
/// Those of the [`INERT_FILES`] that belong to no service. A test may well read them.
pub const FILES_OF_NO_SERVICE: &str = "loop.json .loopdb/* *.example *.sample *.md *.rst";
/// A regular expression for the commands that run a CI service's jobs on this machine.
pub const LOCAL_CI_RUNNERS: &str =
    r#"(?m)(^|[;&|"@]|\bgh)\s*act\b|gitlab-ci-local|gitlab-runner|circleci local"#;
/// The name under which results are stored if their runner may report each assertion as a test.
pub const RUNNER_THAT_COUNTS_ASSERTIONS: &str = "TAP";
/// A gate that compares its output with one of these checks that it is up to date, so the work may change it.
pub const GENERATED_FILES: &str = "README* docs/* doc/* *schema.* *.pot";

/// The knowledge of every ecosystem, and then this file's.
pub(super) fn all_knowledge() -> impl Iterator<Item = &'static SetupKnowledge> {
    let of_ecosystems = ECOSYSTEMS.iter().map(|ecosystem| ecosystem.setup);
    of_ecosystems.chain([&GENERAL])
}

/// Whether `path` matches a list of files.
pub fn is_listed(path: &str, files: &str) -> bool {
    let name = file_name(path);
    files.split_ascii_whitespace().any(|pattern| {
        if !pattern.contains('/') {
            return matches(name, pattern);
        }
        let mut ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        matches(path, pattern) || ends.any(|end| matches(end, pattern))
    })
}
