//! Where a command is: its repository, its store and its config.

use std::path::{Path, PathBuf};

use clap::ColorChoice;

use super::flags::WhichRun;
use crate::host::paths::{self, OwnFiles};
use crate::host::repository::Repository;
use crate::input::config::{self, Config, Document};
use crate::model::error::{Error, Result};
use crate::model::ledger::issue;
use crate::model::ledger::retention::Bounds;
use crate::model::ledger::run::Run;
use crate::store::Store;
use crate::store::runs::Issue;

const CONFIG_NAME: &str = "loop.json";
const PROJECT_NAME: &str = ".keel/project.yaml";
const STORE_OUTSIDE_GIT: &str = ".loopdb";

#[derive(clap::Args)]
#[command(next_help_heading = "Global options", next_display_order = 900)]
pub struct GlobalFlags {
    /// The store's folder [default: $LOOPDB_STORE, else .git/loopdb, else .loopdb]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<PathBuf>,
    /// Look up git, the store and the config from DIR; file arguments stay relative to the working directory
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// The config [default: loop.json at the root of the primary checkout]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// keel's project file [default: .keel/project.yaml beside loop.json]
    #[arg(long, global = true, value_name = "FILE")]
    pub project: Option<PathBuf>,
    /// When to use colour; NO_COLOR is honoured
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
}

pub struct Context<'a> {
    pub flags: &'a GlobalFlags,
    pub directory: PathBuf,
    pub repository: Option<Repository>,
    pub store_folder: PathBuf,
    /// Where the config files are looked for; none inside a bare repository.
    pub config_root: Option<PathBuf>,
}

fn existing_folder(flag: &str, path: &Path) -> Result<PathBuf> {
    let found = path
        .canonicalize()
        .and_then(|found| if found.is_dir() { Ok(found) } else { Err(std::io::ErrorKind::NotADirectory.into()) });
    found.map_err(|cause| Error::input(format!("{flag} {}: {cause}", path.display())).hint("name a folder that exists"))
}

/// A config that is there but out of reach, as behind a dangling link, must fail: its budget and redaction rules count.
fn is_meant(config: &Path) -> bool {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    !config.symlink_metadata().is_err_and(|cause| matches!(cause.kind(), NotFound | NotADirectory))
}

impl<'a> Context<'a> {
    /// `root` is keel's `--root`: where the config is, and the default for `-C`.
    pub fn new(flags: &'a GlobalFlags, root: Option<&Path>) -> Result<Self> {
        let root = root.map(|root| existing_folder("--root", root)).transpose()?;
        let directory = match (&flags.directory, &root) {
            (Some(directory), _) => existing_folder("-C", directory)?,
            (None, Some(root)) => root.clone(),
            (None, None) => {
                std::env::current_dir().map_err(|cause| Error::input(format!("the working directory: {cause}")))?
            }
        };
        let repository = Repository::discover(&directory);
        let (default_store, default_root) = match &repository {
            Some(repository) => (repository.common_dir.join("loopdb"), repository.config_root()),
            None => {
                let holder =
                    directory.ancestors().find(|folder| folder.join(STORE_OUTSIDE_GIT).is_dir()).unwrap_or(&directory);
                (holder.join(STORE_OUTSIDE_GIT), Some(holder))
            }
        };
        let from_environment = || std::env::var_os("LOOPDB_STORE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let store_folder =
            flags.store.clone().or_else(from_environment).map_or(default_store, |path| paths::resolve(&path));
        let config_root = root.or(default_root.map(Path::to_owned));
        Ok(Self { flags, directory, repository, store_folder, config_root })
    }

    fn named_or_found(&self, named: Option<&PathBuf>, name: &str) -> Option<PathBuf> {
        named.cloned().or_else(|| Some(self.config_root.as_ref()?.join(name)).filter(|path| is_meant(path)))
    }

    pub fn config_path(&self) -> Option<PathBuf> {
        self.named_or_found(self.flags.config.as_ref(), CONFIG_NAME)
    }

    pub fn project_path(&self) -> Option<PathBuf> {
        self.named_or_found(self.flags.project.as_ref(), PROJECT_NAME)
    }

    pub fn config(&self) -> Result<Config> {
        let config =
            self.config_path().map(|path| Document::read_json(&path, &crate::cli::terminal::warner())).transpose()?;
        let project =
            self.project_path().map(|path| Document::read_yaml(&path, &crate::cli::terminal::warner())).transpose()?;
        config::resolve(config.as_ref(), project.as_ref())
    }

    /// The bounds as the config has them now.
    pub fn bounds(&self) -> Result<Bounds> {
        self.config_path().map_or(Ok(Bounds::default()), |path| {
            Ok(Document::read_json(&path, &crate::cli::terminal::warner())?.bounds())
        })
    }

    /// A `loop.json` beside a runner's folder sets the window before the project's does.
    pub fn bounds_for(&self, runner_folders: &[PathBuf], project: Bounds) -> Result<Bounds> {
        for beside in
            runner_folders.iter().map(|folder| folder.with_file_name(CONFIG_NAME)).filter(|path| path.exists())
        {
            if let Some(retention) = Document::read_json(&beside, &crate::cli::terminal::warner())?.bounds().retention {
                // The size bound is the whole store's, so one folder's window must not switch it on or off.
                return Ok(Bounds {
                    retention: Some(retention),
                    max_bytes: project.byte_limit().or(Some(0)),
                    ..project
                });
            }
        }
        Ok(project)
    }

    /// The files `named` on the command line, with those that the global flags name and the store.
    pub fn own_files<'p>(&'p self, named: impl Iterator<Item = &'p PathBuf>, patterns: Vec<glob::Pattern>) -> OwnFiles {
        let global = [&self.flags.config, &self.flags.project].into_iter().flatten();
        OwnFiles { paths: named.chain(global).chain([&self.store_folder]).cloned().collect(), patterns }
    }

    pub fn issue_key(&self, typed: &str) -> Result<String> {
        issue::key(typed, || self.remotes())
    }

    /// The origin's host and path.
    pub fn origin(&self) -> Option<String> {
        issue::repository_of(self.remotes().first()?)
    }

    fn remotes(&self) -> Vec<String> {
        self.repository.as_ref().map(Repository::remotes).unwrap_or_default()
    }

    pub fn store_if_any(&self) -> Result<Option<Store>> {
        Store::open(&self.store_folder, &crate::cli::terminal::warner())
    }

    pub fn store(&self) -> Result<Store> {
        self.store_if_any()?.ok_or_else(|| {
            Error::input(format!("there is no store at {}", self.store_folder.display()))
                .hint("`loopdb record` makes one; name another with --store DIR or -C DIR")
        })
    }

    /// Asks one snapshot of the store; none if there is no store yet.
    pub fn ask<T>(&self, question: impl FnOnce(&Store) -> Result<T>) -> Result<Option<T>> {
        let Some(store) = self.store_if_any()? else { return Ok(None) };
        let _snapshot = store.snapshot()?;
        question(&store).map(Some)
    }

    pub fn store_for_writing(&self) -> Result<Store> {
        Store::create(&self.store_folder, || self.repository.as_ref()?.shared_mode(), &crate::cli::terminal::warner())
    }

    pub fn issue(&self, store: &Store, typed: &str) -> Result<Issue> {
        let key = self.issue_key(typed)?;
        store.issue(&key)?.ok_or_else(|| {
            Error::input(format!("there is no issue {key} in the store")).hint("`loopdb list` shows what it has")
        })
    }

    /// Reads from one snapshot of the store, starting at the run that the user named.
    pub fn with_run<T>(&self, which: &WhichRun, read: impl FnOnce(&Store, &Issue, &Run) -> Result<T>) -> Result<T> {
        let store = self.store()?;
        let _snapshot = store.snapshot()?;
        let issue = self.issue(&store, &which.issue)?;
        read(&store, &issue, &Self::run(&store, &issue, which.run_id.as_deref())?)
    }

    /// The newest run, or the newest with that label or uid.
    pub fn run(store: &Store, issue: &Issue, label: Option<&str>) -> Result<Run> {
        let by_uid = || label.map_or(Ok(None), |uid| store.run_by_uid(uid));
        let run = store.newest_run(issue, label)?.map_or_else(by_uid, |run| Ok(Some(run)))?;
        run.filter(|run| run.head.issue == issue.key).ok_or_else(|| no_such_run(store, issue, label))
    }
}

pub fn no_such_run(store: &Store, issue: &Issue, label: Option<&str>) -> Error {
    let named = label.map(|label| format!(" {label}")).unwrap_or_default();
    let error = Error::input(format!("issue {} has no run{named}", issue.key));
    let forgotten = store.forgotten_runs(issue).unwrap_or_default();
    match forgotten.iter().rfind(|note| label.is_none_or(|label| label == note.run_id)) {
        Some(note) => {
            error.hint(format!("run {} was forgotten; its digest was {}", note.run_id, note.digest.labelled()))
        }
        None => error.hint("`loopdb list` shows the runs in the store"),
    }
}
