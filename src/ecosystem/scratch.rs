//! Describes what an ecosystem's tools need in a scratch checkout, and which ignored files they
//! create.
//!
//! An audit runs the gates again in a scratch checkout, which has copies of the user's ignored
//! files. Three things can go wrong there, and each ecosystem says here how to prevent them:
//!
//! - A tool replays a result that it cached in the worktree, so the tests do not run.
//! - A tool writes to one of the user's caches, and the user later gets output that was built from
//!   the wrong source.
//! - A tool follows a stored path back to the worktree, and builds or tests that instead.
//!
//! Every list of paths holds globs that match the end of a path, so `vendor/bundle` also matches
//! `api/vendor/bundle`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use super::ECOSYSTEMS;

/// What one ecosystem needs in a scratch checkout. Fill in the fields that apply, and take the rest
/// from [`ScratchKnowledge::NONE`].
pub struct ScratchKnowledge {
    /// Folders of installed packages, such as `node_modules`. They are copied whole, and a new file
    /// in one never counts as the agent's work.
    pub dependencies: &'static [&'static str],
    /// Files and folders that only tools create, such as `*.o`. They are copied, and never count as
    /// the agent's work.
    pub tool_output: &'static [&'static str],
    /// Tool output that would bring an earlier result into the checkout, such as a cache of test
    /// results or compiled tests that the build does not clean up. It is not copied, so the tool
    /// must be able to create it again.
    pub stale_output: &'static [&'static str],
    /// Folders that builds write to, but whose names people also use for source, such as `build`. A
    /// new file in one counts as the agent's work unless it looks generated.
    pub output_folders: &'static [&'static str],
    /// Folders that are recognised by a file in them, and not by their name alone.
    pub marked_folders: &'static [MarkedFolder],
    /// The files inside `dependencies` into which an installer writes the project's absolute path.
    /// Their copies are changed to point at the checkout.
    pub path_holders: &'static [&'static str],
    /// Folders that tools also look for in the project's parent folders, such as `node_modules`. If
    /// a linked worktree lies inside the primary checkout, such folders between the two are copied
    /// as well.
    pub found_above: &'static [&'static str],
    /// Environment variables that keep their value even if it names a folder in the worktree. Other
    /// such variables are pointed at the checkout.
    pub fixed_variables: &'static [&'static str],
    /// Flags that turn a cache on and override the environment, each with the flag that replaces it
    /// in a gate's command.
    pub cache_flags: &'static [(&'static str, &'static str)],
    /// Returns any other steps that are needed before a gate runs in the checkout. It is called for
    /// every project, whatever its language.
    pub prepare: fn(&dyn ScratchHost) -> Vec<ScratchStep>,
}

/// A tool's folder that is recognised by a file in it, as a Python virtual environment is by
/// `pyvenv.cfg`.
pub struct MarkedFolder {
    /// The name that the folder must have, or `None` if any name will do.
    pub name: Option<&'static str>,
    /// The name of the file or subfolder that identifies it.
    pub marker: &'static str,
    pub kind: ToolFolder,
}

/// The kinds of folder whose whole content belongs to a tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolFolder {
    /// Installed packages, which are treated like [`ScratchKnowledge::dependencies`].
    Dependencies,
    /// A build folder whose tool notices by itself what is out of date. It is copied once, and is
    /// then shared by all the gate runs of an audit.
    SelfUpdating,
    /// A configured build. Its text files are copied and its binaries are not, so that the gate has
    /// to build them.
    Configured,
    /// A folder that works only at the path where it was created, so it is not copied.
    Immovable,
}

/// The questions that [`ScratchKnowledge::prepare`] can ask about the machine. They go through this
/// trait because an ecosystem does no I/O of its own.
pub trait ScratchHost {
    fn worktree(&self) -> &Path;
    /// The folder of the scratch checkout that corresponds to the worktree's root.
    fn checkout(&self) -> &Path;
    /// Returns one of the user's environment variables, or `None` if it is unset or empty.
    fn variable(&self, name: &str) -> Option<PathBuf>;
    /// True if git tracks a file of this name in any folder.
    fn tracks(&self, name: &str) -> bool;
    fn exists(&self, path: &Path) -> bool;
    /// Returns a file's text, or `None` if it cannot be read as text.
    fn read(&self, file: &Path) -> Option<String>;
    /// True if a file under `folder` matches `glob` and contains a path into the worktree.
    fn names_the_worktree(&self, folder: &Path, glob: &str) -> bool;
}

/// One step that prepares the scratch checkout for the gates. Unless a variant says otherwise, its
/// string is the name of an environment variable.
#[derive(Debug, PartialEq)]
pub enum ScratchStep {
    /// Sets a variable.
    Set(&'static str, OsString),
    /// Adds words to the end of a variable that holds options.
    AddOptions(&'static str, String),
    /// Points a variable at a folder that is empty whenever new contents are checked out.
    EmptyFolder(&'static str),
    /// Gives the gates a copy of a folder, which may be outside the worktree. Paths to the original
    /// are pointed at the copy, and so is `variable`.
    CopyFolder {
        original: PathBuf,
        variable: Option<&'static str>,
    },
    /// Treats this folder of the worktree as ignored, even if it does not exist yet. A
    /// self-updating build in it then serves all the gate runs of an audit.
    KeepFolder(&'static str),
    /// Writes `files` to a new folder, and puts that folder first in a search path. Each file is a
    /// name and its content.
    AddToSearchPath {
        variable: &'static str,
        files: Vec<(&'static str, Vec<u8>)>,
    },
}

impl ScratchKnowledge {
    pub const NONE: Self = Self {
        dependencies: &[],
        tool_output: &[],
        stale_output: &[],
        output_folders: &[],
        marked_folders: &[],
        path_holders: &[],
        found_above: &[],
        fixed_variables: &[],
        cache_flags: &[],
        prepare: |_| Vec::new(),
    };
}

/// The entries for general tools, and for languages that have no ecosystem here.
static GENERAL: ScratchKnowledge = ScratchKnowledge {
    dependencies: &[".dart_tool", ".terraform", ".direnv", ".pixi"],
    tool_output: &[
        "{.cache,.*_cache,.DS_Store,*.log}",
        "{test-results,junit.xml,coverage.xml,lcov.info}",
        "{.build,.zig-cache,zig-out,dist-newstyle,.stack-work}",
    ],
    // A gate that stops its server through a copied pid file would stop the user's server.
    stale_output: &["*.pid"],
    output_folders: &[
        "build", "_build", "dist", "out", "obj", "target", "coverage",
    ],
    fixed_variables: &["HOME"],
    ..ScratchKnowledge::NONE
};

/// Returns the knowledge of every ecosystem. All of it applies to every project, because a project
/// may mix several languages.
pub fn all_knowledge() -> impl Iterator<Item = &'static ScratchKnowledge> {
    let of_ecosystems = ECOSYSTEMS.iter().map(|ecosystem| ecosystem.scratch);
    of_ecosystems.chain([&GENERAL])
}

fn globs_of(field: fn(&ScratchKnowledge) -> &'static [&'static str]) -> GlobSet {
    let globs = all_knowledge().flat_map(field).map(|glob| {
        GlobBuilder::new(&format!("**/{glob}"))
            .literal_separator(true)
            .build()
            .expect("a test reads every ecosystem's globs")
    });
    GlobSet::new(globs).expect("a test reads every ecosystem's globs")
}

static DEPENDENCIES: LazyLock<GlobSet> = LazyLock::new(|| globs_of(|it| it.dependencies));
static TOOL_OUTPUT: LazyLock<GlobSet> = LazyLock::new(|| globs_of(|it| it.tool_output));
static STALE_OUTPUT: LazyLock<GlobSet> = LazyLock::new(|| globs_of(|it| it.stale_output));
static OUTPUT_FOLDERS: LazyLock<GlobSet> = LazyLock::new(|| globs_of(|it| it.output_folders));
static PATH_HOLDERS: LazyLock<GlobSet> = LazyLock::new(|| globs_of(|it| it.path_holders));

/// Returns the kind of `folder` if it belongs to a tool. `holds` says whether the folder has an
/// entry of a given name.
pub fn tool_folder(folder: &Path, holds: impl Fn(&str) -> bool) -> Option<ToolFolder> {
    if DEPENDENCIES.is_match(folder) {
        return Some(ToolFolder::Dependencies);
    }
    all_knowledge()
        .flat_map(|knowledge| knowledge.marked_folders)
        .find(|known| known.name.is_none_or(|name| folder.ends_with(name)) && holds(known.marker))
        .map(|known| known.kind)
}

pub fn is_stale_output(path: &Path) -> bool {
    STALE_OUTPUT.is_match(path)
}

pub fn is_path_holder(file: &Path) -> bool {
    PATH_HOLDERS.is_match(file)
}

pub fn is_output_folder(folder: &Path) -> bool {
    OUTPUT_FOLDERS.is_match(folder)
}

/// True if `path` ends in a name that only tools use.
pub fn is_made_by_a_tool(path: &Path) -> bool {
    DEPENDENCIES.is_match(path) || TOOL_OUTPUT.is_match(path) || STALE_OUTPUT.is_match(path)
}

/// True if `path`, or a folder above it, is named like a cache, build output or installed
/// dependencies. The path is relative to the repository's root. This is only a guess: it is also
/// true for source in a folder called `build`.
pub fn is_build_output(path: &str) -> bool {
    Path::new(path.trim_end_matches('/'))
        .ancestors()
        .any(|part| is_made_by_a_tool(part) || is_output_folder(part))
}

/// Replaces each flag in `command` that would turn a cache on.
pub fn without_cache_flags(command: &str) -> String {
    let replace = |piece: &str| {
        let word = piece.trim_end_matches(is_between_words);
        let known = all_knowledge()
            .flat_map(|knowledge| knowledge.cache_flags)
            .find(|(flag, _)| *flag == word);
        match known {
            Some((_, replacement)) => format!("{replacement}{}", &piece[word.len()..]),
            None => piece.to_owned(),
        }
    };
    command
        .split_inclusive(is_between_words)
        .map(replace)
        .collect()
}

fn is_between_words(character: char) -> bool {
    character.is_whitespace() || ";&|()'\"".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_tools_make_is_told_from_what_people_write() {
        for made in [
            "target/",
            "web/node_modules",
            "a/__pycache__/b.pyc",
            ".ruff_cache/0.1/",
            "src/a.egg-info/",
            "api/vendor/bundle/ruby/gems",
            "a.o",
        ] {
            assert!(is_build_output(made), "{made}");
        }
        for written in [
            ".env",
            "conftest.py",
            "local/",
            "build.rs",
            "targets.json",
            ".cargo/config.toml",
            "my_cache/",
            "vendor/mine.rb",
        ] {
            assert!(!is_build_output(written), "{written}");
        }
        assert!(is_path_holder(Path::new("/app/node_modules/.bin/jest")));
        assert!(!is_path_holder(Path::new("/app/node_modules/jest/a.js")));
    }

    #[test]
    fn only_a_whole_word_is_a_cache_flag() {
        assert_eq!(
            without_cache_flags("(gradle test --build-cache)&& x --build-cache-dir"),
            "(gradle test --no-build-cache)&& x --build-cache-dir"
        );
    }
}
