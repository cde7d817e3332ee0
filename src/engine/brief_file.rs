//! Reading the task that `--brief` names, and writing the brief to the file that `--out` names.
//!
//! The brief is written to a temporary file before its tick is stored, and renamed afterwards. So a
//! file that cannot be written costs no iteration, and nobody reads a brief whose tick was refused.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::host::paths;
use crate::input::decode::{self, TASK_FILE};
use crate::model::error::{Error, Result};
use crate::render::brief::Task;

/// Reads the task and checks that `out` can be written, as far as each is given.
pub fn task_and_destination(
    task_file: Option<&Path>,
    out: Option<&Path>,
) -> Result<(Option<Task>, Option<BriefFile>)> {
    let Some(task_file) = task_file else {
        return Ok((None, None));
    };
    let task = read_task(task_file)?;
    let destination = out.map(|out| BriefFile::new(out, task_file)).transpose()?;
    Ok((Some(task), destination))
}

pub fn read_task(path: &Path) -> Result<Task> {
    Task::new(&decode::read_typed_text(path, TASK_FILE)?).map_err(|error| error.at(path.display()))
}

/// The file that `--out` names.
pub struct BriefFile(PathBuf);

/// A brief that is ready, but that no reader can see yet.
pub struct Draft<'a> {
    file: &'a BriefFile,
    state: DraftState<'a>,
}

enum DraftState<'a> {
    /// It is in a temporary file, which is to be renamed to this path.
    Beside(NamedTempFile, PathBuf),
    /// It is to go to a pipe or a terminal. Writing to one can block, which must not happen while
    /// the store is locked.
    Unwritten(&'a str),
    /// It went to a device such as `/dev/null`, which can be written at once.
    Written,
}

impl BriefFile {
    /// Fails if it is already clear that the file cannot be written, so that no gate runs in vain.
    pub fn new(path: &Path, task: &Path) -> Result<Self> {
        let file = Self(path.to_owned());
        let resolved = if path.exists() {
            path.to_owned()
        } else {
            paths::resolve(path)
        };
        let nearest = resolved
            .ancestors()
            .find(|part| part.exists())
            .unwrap_or(&resolved);
        if path.is_file() && paths::resolve(path) == paths::resolve(task) {
            return Err(file.failure(io::Error::other(
                "it is the task file, which the next iteration needs as it is",
            )));
        }
        let exists = nearest == resolved;
        if exists && nearest.is_dir() {
            return Err(file.failure(io::ErrorKind::IsADirectory.into()));
        }
        if !exists && !nearest.is_dir() {
            return Err(file.failure(io::ErrorKind::NotADirectory.into()));
        }
        rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK)
            .map_err(|cause| file.failure(cause.into()))?;
        Ok(file)
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::input(format!("cannot write --out {}: {cause}", self.0.display()))
            .hint("name another file")
    }

    pub fn write(&self, brief: &str) -> Result<()> {
        self.draft(brief)?.publish()
    }

    /// Does everything that can fail or take long, except for showing the brief to a reader.
    pub fn draft<'a>(&'a self, brief: &'a str) -> Result<Draft<'a>> {
        let write = || match fs::metadata(&self.0) {
            Ok(found)
                if found.file_type().is_char_device()
                    && !self.0.ends_with("stdout")
                    && !self.0.ends_with("tty") =>
            {
                fs::write(&self.0, brief).map(|()| DraftState::Written)
            }
            Ok(found) if !found.is_file() || self.0.starts_with("/dev") && self.0.is_symlink() => {
                Ok(DraftState::Unwritten(brief))
            }
            existing => {
                let target = paths::resolve(&self.0);
                let folder = target.parent().unwrap_or(&target);
                fs::create_dir_all(folder)?;
                let permissions =
                    existing.map_or(Permissions::from_mode(0o666), |found| found.permissions());
                let mut draft = tempfile::Builder::new()
                    .prefix(".loopdb-")
                    .permissions(permissions)
                    .tempfile_in(folder)?;
                draft.write_all(brief.as_bytes())?;
                Ok(DraftState::Beside(draft, target))
            }
        };
        Ok(Draft {
            file: self,
            state: write().map_err(|cause| self.failure(cause))?,
        })
    }
}

impl Draft<'_> {
    pub fn publish(self) -> Result<()> {
        let published = match self.state {
            DraftState::Beside(draft, target) => draft
                .persist(target)
                .map(drop)
                .map_err(|failed| failed.error),
            DraftState::Unwritten(brief) => fs::write(&self.file.0, brief),
            DraftState::Written => Ok(()),
        };
        published.map_err(|cause| self.file.failure(cause))
    }
}
