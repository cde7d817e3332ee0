//! The table with which an ecosystem tells `init` how to find its gates.

use super::folder::{FoundCommand, ProjectFolder};
use crate::model::error::Result;

/// How to find the gates of one ecosystem's projects. Take the fields that do not apply from
/// [`Self::NONE`].
///
/// Each list of names is separated by spaces, and `*` stands for any text.
pub struct GateFinder {
    /// The files that show that a folder may hold a project. The repository's root is always
    /// examined.
    pub manifests: &'static str,
    /// Returns the test and lint commands of the project in one folder.
    ///
    /// It is also called for the folders of other ecosystems, and must return nothing there. If it
    /// sees tests and cannot tell how they are run, it must say so with [`ProjectFolder::warn`]
    /// rather than guess.
    pub commands: fn(&ProjectFolder) -> Result<Vec<FoundCommand>>,
    /// True if a folder's test command also runs the tests of this ecosystem's projects below it.
    pub covers_subfolders: bool,
    /// The ecosystem's build tools that `commands` does not support, each as its files and its
    /// name. `init` warns when it sees one.
    pub unknown_builds: &'static [(&'static str, &'static str)],
    /// Programs that rewrite files unless they are told to only check. An entry may include a
    /// subcommand, as in `ruff format`. A script that runs one gets no gate.
    pub formatters: &'static [&'static str],
    /// Pairs of programs and the short flags that make them rewrite files. Long flags such as
    /// `--fix` need not be listed.
    pub writing_flags: &'static [(&'static str, &'static str)],
}

impl GateFinder {
    pub const NONE: Self = Self {
        manifests: "",
        commands: |_| Ok(Vec::new()),
        covers_subfolders: false,
        unknown_builds: &[],
        formatters: &[],
        writing_flags: &[],
    };
}

/// The finder for make, just, and the tools of languages that have no ecosystem here.
pub static GENERAL: GateFinder = GateFinder {
    manifests: "Makefile makefile GNUmakefile justfile Justfile .justfile",
    unknown_builds: &[
        ("MODULE.bazel WORKSPACE WORKSPACE.bazel", "Bazel"),
        ("*.sln *.slnx *.csproj *.fsproj", ".NET"),
        ("Package.swift", "Swift"),
        ("mix.exs", "Mix"),
        ("rebar.config", "rebar"),
        ("pubspec.yaml", "Dart"),
        ("build.zig", "Zig"),
        ("stack.yaml *.cabal", "Haskell"),
        ("dune-project", "dune"),
        ("Makefile.PL Build.PL cpanfile", "Perl"),
        ("*.rockspec", "LuaRocks"),
        ("Project.toml", "Julia"),
        ("DESCRIPTION", "R"),
        ("shard.yml", "Crystal"),
        ("*.nimble", "Nim"),
        ("gleam.toml", "Gleam"),
        ("Taskfile.yml Taskfile.yaml", "Task"),
    ],
    formatters: &[
        "dotnet format",
        "mix format",
        "dart format",
        "zig fmt",
        "terraform fmt",
    ],
    writing_flags: &[("shfmt codespell", "-w")],
    ..GateFinder::NONE
};
