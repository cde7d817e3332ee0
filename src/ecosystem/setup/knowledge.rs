//! What an ecosystem says of its setup files and its programs.

/// The files that decide what one ecosystem's builds, test runners and linters do, and the programs that read them.
///
/// In a recheck, the audit puts every changed setup file back as it was at the start. So these tables need not say what
/// a file means, only that it matters. Dotfiles, shell scripts, and config files beside a [package
/// file](Self::package_files) count as setup files already; list one only if a tool of yours is known to read it.
///
/// - A list of **files** is separated by spaces, and `*` stands for any text. A pattern is matched against the file's
///   name or, if it has a `/`, against the end of its path: `jest.config.* .cargo/config.toml`.
/// - A list of **commands** is separated by commas. Each is a program, perhaps with the subcommand or option that it
///   must be given: `ruff, cargo clippy, node --test`.
///
/// Leave out what does not apply, with `..SetupKnowledge::NONE`.
pub struct SetupKnowledge {
    /// Files that make their folder a package, such as `package.json`. They are build files too.
    pub package_files: &'static str,
    /// Other build, task and workspace files.
    pub build_files: &'static str,
    /// Files that hold a test runner's settings, or that it loads as plugins.
    pub runner_settings: &'static str,
    /// Files that hold the settings of a linter, a formatter or a type checker.
    pub checker_settings: &'static str,
    /// Files that would be loaded in place of a tool. They count only if the work adds them, because the tool's own
    /// repository has them as source.
    pub tool_shadows: &'static str,
    /// Lock files, and files that list dependencies and nothing else. They are never put back, because the installed
    /// dependencies are those of the final commit.
    pub dependency_lists: &'static str,
    /// The setup files that declare dependencies among other things, and so are put back only in part.
    pub manifests: &'static [Manifest],
    /// A regular expression for a dependency on a folder in one of those files. Its first group is the dependency's name.
    pub local_dependency: &'static str,
    /// A regular expression for the commands that install the dependencies, such as `npm ci`. Leave it empty if the
    /// usual test command fetches or chooses them by itself, as `cargo test` and `bundle exec` do.
    pub installers: &'static str,
    /// A regular expression for a setting that has a runner load source files before the tests. Each word of a match is
    /// taken for the path or the module name of such a file.
    pub plugin_declaration: &'static str,
    /// Words, separated by spaces, by which a build file asks for a library, such as `-lm`.
    pub link_options: &'static str,
    /// Source files that can also be run as scripts, such as `*.py`.
    pub interpreted_files: &'static str,
    /// Those scripts that are the product itself, even if a task runs them, such as `index.js`.
    pub entry_points: &'static str,
    /// Commands that only lint, check formatting or check types.
    pub checkers: &'static str,
    /// Commands that run tests.
    pub runners: &'static str,
    /// Commands that run the command that follows them, such as `uv run`.
    pub wrappers: &'static str,
    /// Commands that run the task that is named next, such as `npm run`. Longer ones must come first.
    pub task_runners: &'static str,
    /// Options, separated by spaces, whose value is a settings file or a plugin for one of those commands.
    pub settings_options: &'static str,
    /// What its tools print when the source lacks a function or a type. Give the punctuation too, as in `NameError:`,
    /// so that the title of a test is not taken for an error.
    pub signs_of_a_missing_name: &'static [&'static str],
    /// What they print when a file, a module or a dependency is not there.
    pub signs_of_a_missing_file: &'static [&'static str],
}

impl SetupKnowledge {
    pub const NONE: Self = Self {
        package_files: "",
        build_files: "",
        runner_settings: "",
        checker_settings: "",
        tool_shadows: "",
        dependency_lists: "",
        manifests: &[],
        local_dependency: "",
        installers: "",
        plugin_declaration: "",
        link_options: "",
        interpreted_files: "",
        entry_points: "",
        checkers: "",
        runners: "",
        wrappers: "",
        task_runners: "",
        settings_options: "",
        signs_of_a_missing_name: &[],
        signs_of_a_missing_file: &[],
    };
}

/// The parts of a setup file that the recheck leaves as the work wrote them. Everything else in it is put back.
pub struct Manifest {
    pub files: &'static str,
    pub format: ManifestFormat,
}

pub enum ManifestFormat {
    /// The file is JSON, with or without comments.
    Json(ManifestKeys),
    Toml(ManifestKeys),
    /// The file is any other text. Each field is a regular expression in which `^` and `$` match at every line, or is empty.
    Text {
        /// Matches a whole declaration of a dependency, which may span lines.
        dependencies: &'static str,
        /// Matches a whole statement of the package's name, version and the like.
        description: &'static str,
    },
}

/// Each list is separated by spaces. A `/` leads into a table, and `*` stands for any text: `target/*/dependencies`.
pub struct ManifestKeys {
    /// The keys that declare dependencies.
    pub dependencies: &'static str,
    /// The keys that describe the product, and have no say in which tests run.
    pub description: &'static str,
    /// The keys that tell the build of the product's files. They are put back unless nothing builds without them.
    pub layout: &'static str,
    /// A top-level table of what only the tests depend on. Tests that are put back get its entries back too. Leave it
    /// empty unless the build fetches what is missing by itself.
    pub test_dependencies: &'static str,
}
