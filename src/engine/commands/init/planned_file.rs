//! Writing the files of `init`. Each goes to a temporary file first, and none is renamed into place
//! until all are ready.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::host::paths;
use crate::input::decode::{self, CONFIG};
use crate::model::error::{Error, Result};
use crate::model::setup::FileAction;

pub struct PlannedFile {
    pub path: PathBuf,
    /// The file that is written. If `path` is a symbolic link, this is the file that it leads to,
    /// so the link stays.
    pub target: PathBuf,
    /// None if there is no such file yet.
    pub old_text: Option<String>,
    /// None if the file is to be left as it is.
    pub new_text: Option<String>,
}

impl PlannedFile {
    pub fn unread(path: PathBuf) -> Self {
        Self {
            target: paths::resolve(&path),
            path,
            old_text: None,
            new_text: None,
        }
    }

    /// Reads the file, if it exists. It must be UTF-8: the agents read it so, and another encoding
    /// could not be written back unchanged.
    pub fn read(path: PathBuf) -> Result<Self> {
        let file = Self::unread(path);
        if file.path.symlink_metadata().is_err() {
            return Ok(file);
        }
        let hint = |cause: &io::Error| match cause.kind() {
            io::ErrorKind::InvalidData => "save it as UTF-8; nothing was written",
            io::ErrorKind::NotFound => {
                "it is a link that leads nowhere: mend or remove it; nothing was written"
            }
            _ => "nothing was written",
        };
        match decode::open(&file.path, CONFIG).and_then(io::read_to_string) {
            Ok(text) => Ok(Self {
                old_text: Some(text),
                ..file
            }),
            Err(cause) => Err(Error::input(format!(
                "cannot read {}: {cause}",
                file.path.display()
            ))
            .hint(hint(&cause))),
        }
    }

    pub fn action(&self) -> FileAction {
        match (&self.old_text, &self.new_text) {
            (None, Some(_)) => FileAction::Created,
            (Some(old), Some(new)) if old != new => FileAction::Changed,
            _ => FileAction::Kept,
        }
    }

    /// The folder that holds the file, or the nearest folder above that exists.
    fn nearest_folder(&self) -> &Path {
        self.target
            .ancestors()
            .skip(1)
            .find(|folder| folder.symlink_metadata().is_ok())
            .unwrap_or(&self.target)
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let mut draft = tempfile::Builder::new()
            .prefix(".loopdb-")
            .permissions(Permissions::from_mode(if self.old_text.is_some() {
                0o600
            } else {
                0o666
            }))
            .tempfile_in(self.nearest_folder())?;
        draft.write_all(self.new_text.as_deref().unwrap_or_default().as_bytes())?;
        if self.old_text.is_some() {
            rustix::fs::access(&self.target, rustix::fs::Access::WRITE_OK)?;
            draft
                .as_file()
                .set_permissions(fs::metadata(&self.target)?.permissions())?;
        }
        draft.as_file().sync_all()?;
        Ok(draft)
    }

    fn publish(&self, draft: NamedTempFile) -> io::Result<()> {
        self.target.parent().map_or(Ok(()), fs::create_dir_all)?;
        let placed = if self.old_text.is_some() {
            draft.persist(&self.target)
        } else {
            draft.persist_noclobber(&self.target)
        };
        placed.map(drop).map_err(|failed| failed.error)
    }

    fn failure(&self, cause: &io::Error) -> Error {
        Error::input(format!("cannot write {}: {cause}", self.path.display()))
    }
}

pub fn write_all(files: &[PlannedFile]) -> Result<()> {
    let changed: Vec<_> = files
        .iter()
        .filter(|file| file.action() != FileAction::Kept)
        .collect();
    let draft = |file: &&PlannedFile| {
        file.draft()
            .map_err(|cause| file.failure(&cause).hint("nothing was written"))
    };
    let drafts = changed.iter().map(draft).collect::<Result<Vec<_>>>()?;
    changed
        .into_iter()
        .zip(drafts)
        .try_for_each(|(file, draft)| {
            file.publish(draft).map_err(|cause| {
                file.failure(&cause)
                    .hint("correct that, and run `loopdb init` again to write the remaining files")
            })
        })
}
