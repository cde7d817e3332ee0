//! Doing what each ecosystem asks for before a gate runs in the checkout.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::relocation::Relocation;
use super::text_files;
use super::variables::{GateVariables, VariableChanges};
use crate::ecosystem::scratch::{ScratchHost, ScratchStep, ToolFolder, all_knowledge};
use crate::host::git::LOCATION_VARIABLES;
use crate::host::index::IndexEntry;
use crate::host::repository::Repository;
use crate::host::{paths, tool_folders};

/// The user's project, and where its checkout is to be.
pub struct CheckoutSite<'a> {
    worktree: &'a Path,
    /// The primary checkout if the worktree lies inside that, and otherwise the worktree.
    outermost: &'a Path,
    /// The scratch folder.
    folder: &'a Path,
    /// The folder that will stand for the worktree's root.
    pub root: PathBuf,
    /// The user's index.
    tracked: &'a [IndexEntry],
    variables: &'a GateVariables,
}

/// What the ecosystems' tools need in order to run in the checkout.
pub struct CheckoutPreparation {
    pub relocation: Relocation,
    pub variables: VariableChanges,
    /// Folders outside the worktree, each with the path of its copy.
    pub outside: Vec<(PathBuf, PathBuf)>,
    /// Folders that a gate may build in, as paths from the worktree's root. If the worktree lacks one, it is treated as
    /// ignored all the same, so that its build serves all the gate runs of the audit.
    pub future_builds: Vec<PathBuf>,
    /// Folders to empty whenever new contents are checked out.
    pub emptied: Vec<PathBuf>,
}

impl ScratchHost for CheckoutSite<'_> {
    fn worktree(&self) -> &Path {
        self.worktree
    }

    fn checkout(&self) -> &Path {
        &self.root
    }

    fn variable(&self, name: &str) -> Option<PathBuf> {
        self.variables.path(name)
    }

    fn tracks(&self, name: &str) -> bool {
        self.tracked.iter().any(|entry| entry.path.ends_with(name))
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn read(&self, file: &Path) -> Option<String> {
        fs::read_to_string(file).ok()
    }

    fn names_the_worktree(&self, folder: &Path, glob: &str) -> bool {
        let relocation = Relocation::of_worktree(self.worktree, &self.root, self.variables);
        let pattern = paths::glob_under(folder, glob).ok();
        let found = pattern.and_then(|pattern| glob::glob(pattern.as_str()).ok());
        let mut files = found.into_iter().flatten().flatten();
        files.any(|file| matches!(text_files::relocated(&file, &relocation), Ok(Some(_))))
    }
}

impl<'a> CheckoutSite<'a> {
    /// `folder` is the scratch folder, and `tracked` is the user's index.
    pub fn new(
        repository: &'a Repository,
        worktree: &'a Path,
        folder: &'a Path,
        tracked: &'a [IndexEntry],
        variables: &'a GateVariables,
    ) -> Self {
        let outermost = repository
            .config_root()
            .filter(|primary| worktree.starts_with(primary))
            .unwrap_or(worktree);
        // The folders keep their names, since some tools name the project after its folder.
        let mut root = folder.join("checkout");
        root.push(outermost.file_name().unwrap_or("root".as_ref()));
        root.extend(worktree.iter().skip(outermost.iter().count()));
        Self {
            worktree,
            outermost,
            folder,
            root,
            tracked,
            variables,
        }
    }

    /// Tools look upwards for folders such as `node_modules`. This finds those between the worktree and the primary
    /// checkout around it, and returns each with the path of its copy.
    fn folders_above(&self) -> Vec<(PathBuf, PathBuf)> {
        let levels = self.worktree.ancestors().zip(self.root.ancestors()).skip(1);
        let mut found = Vec::new();
        for (above, above_root) in levels.take_while(|(it, _)| it.starts_with(self.outermost)) {
            for name in all_knowledge().flat_map(|knowledge| knowledge.found_above) {
                let original = above.join(name);
                if original.is_dir() && !self.worktree.starts_with(&original) {
                    found.push((original, above_root.join(name)));
                }
            }
        }
        found
    }

    /// Asks for copies of the configured builds that `commands` name by an absolute path. The originals would build the
    /// worktree's source.
    fn configured_builds(&self, commands: &[String]) -> Vec<ScratchStep> {
        let is_separator = |it: char| it.is_whitespace() || "=;&|()'\"".contains(it);
        let words = commands.iter().flat_map(|it| it.split(is_separator));
        words
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .filter(|path| tool_folders::kind_of(path) == Some(ToolFolder::Configured))
            .filter(|path| self.names_the_worktree(path, "*"))
            .map(|original| ScratchStep::CopyFolder {
                original,
                variable: None,
            })
            .collect()
    }
}

impl CheckoutPreparation {
    /// `commands` are those of the gates.
    pub fn make(site: &CheckoutSite, commands: &[String]) -> io::Result<Self> {
        let mut preparation = Self {
            relocation: Relocation::of_worktree(site.worktree, &site.root, site.variables),
            variables: VariableChanges::new(),
            outside: Vec::new(),
            future_builds: Vec::new(),
            emptied: Vec::new(),
        };
        for (original, copy) in site.folders_above() {
            preparation.add_outside(&original, copy);
        }
        let steps: Vec<ScratchStep> = all_knowledge()
            .flat_map(|knowledge| (knowledge.prepare)(site))
            .chain(site.configured_builds(commands))
            .collect();
        // Every copy gets its path first, since a variable may name any of them.
        for step in &steps {
            if let ScratchStep::CopyFolder { original, .. } = step {
                preparation.path_of_copy(original, site);
            }
        }
        preparation.variables = preparation.relocation.variables(site.variables);
        for step in steps {
            preparation.apply(step, site)?;
        }
        let unset = LOCATION_VARIABLES.map(|name| (name.into(), None));
        preparation.variables.extend(unset);
        Ok(preparation)
    }

    fn apply(&mut self, step: ScratchStep, site: &CheckoutSite) -> io::Result<()> {
        match step {
            ScratchStep::Set(name, value) => self.set(name, value),
            ScratchStep::AddOptions(name, options) => {
                let parts = [self.value_of(name, site), Some(options.into())];
                self.set(name, joined(parts, " "));
            }
            ScratchStep::EmptyFolder(name) => {
                let folder = site.folder.join(name.to_lowercase());
                self.set(name, &folder);
                self.emptied.push(folder);
            }
            ScratchStep::CopyFolder { original, variable } => {
                if let Some(name) = variable {
                    let copy = self.path_of_copy(&original, site);
                    self.set(name, copy);
                }
            }
            ScratchStep::KeepFolder(path) => self.future_builds.push(path.into()),
            ScratchStep::AddToSearchPath { variable, files } => {
                let folder = site.folder.join(variable.to_lowercase());
                fs::create_dir_all(&folder)?;
                for (name, content) in files {
                    fs::write(folder.join(name), content)?;
                }
                let parts = [Some(folder.into()), self.value_of(variable, site)];
                self.set(variable, joined(parts, ":"));
            }
        }
        Ok(())
    }

    /// Returns the path of a folder's copy, and chooses one if the folder has none yet.
    fn path_of_copy(&mut self, original: &Path, site: &CheckoutSite) -> PathBuf {
        let original = paths::resolve_folder_of(original);
        if let Some(copy) = self.relocation.path(&original) {
            return copy;
        }
        let copy = site.folder.join(format!("copy-{}", self.outside.len()));
        // A folder around the worktree holds far more than a tool's files, so the tool starts afresh instead.
        if !site.worktree.starts_with(paths::resolve(&original)) {
            self.add_outside(&original, copy.clone());
        }
        copy
    }

    fn add_outside(&mut self, original: &Path, copy: PathBuf) {
        self.relocation.add(original, &copy);
        self.outside.push((paths::resolve(original), copy));
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), Some(value.into()));
    }

    /// The value that a gate would get for the variable, after the steps that have been applied so far.
    fn value_of(&self, name: &str, site: &CheckoutSite) -> Option<OsString> {
        let changed = self.variables.get(OsStr::new(name)).cloned().flatten();
        changed.or_else(|| site.variables.path(name).map(Into::into))
    }
}

fn joined(parts: [Option<OsString>; 2], separator: &str) -> OsString {
    let present: Vec<OsString> = parts.into_iter().flatten().collect();
    present.join(OsStr::new(separator))
}
