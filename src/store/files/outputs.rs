//! A tick's files on the disk. They are in the store's own folder, or in a runner's folder that
//! `--outputs` named. No symbolic link is ever followed.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::staging::{StagedContent, StagedFile};
use crate::model::error::{Error, Result};
use crate::model::hash::{Hasher, Sha256};
use crate::model::ledger::retention;
use crate::model::ledger::tick::TickFile;
use crate::store::database::connection::DATABASE;
use crate::store::disk;
use crate::store::fail_point;

pub struct ListedFile {
    pub tick: i64,
    pub name: OsString,
}

/// Lists the files in a folder that are named `tick{N}-*`. A missing folder has none.
pub fn list(folder: &Path) -> io::Result<Vec<ListedFile>> {
    if !is_real_folder(folder) {
        return Ok(Vec::new());
    }
    let mut listed = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if let Some((tick, _)) = retention::parse_file_name(name.as_bytes())
            && !entry.file_type()?.is_dir()
        {
            listed.push(ListedFile { tick, name });
        }
    }
    listed.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(listed)
}

/// Whether `path` is a folder, and neither it nor its parent is a link. The parent matters because
/// an issue's own folder is inside `outputs`.
pub(in crate::store) fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
        && !path.parent().is_some_and(Path::is_symlink)
}

pub(in crate::store) fn size_of_entry(path: &Path) -> i64 {
    path.symlink_metadata().map_or(0, |file| file.len() as i64)
}

/// Whether `folder` is an issue's folder inside some store.
pub fn is_a_stores_own(folder: &Path) -> bool {
    folder.parent().is_some_and(|outputs| {
        outputs.ends_with("outputs") && outputs.with_file_name(DATABASE).is_file()
    })
}

/// Whether a runner's folder is still reached without any link. Its path was stored with links
/// resolved, so any link in it was put there later.
pub(in crate::store) fn is_where_it_was(folder: &Path) -> bool {
    folder
        .canonicalize()
        .is_ok_and(|resolved| resolved == folder)
}

/// Removes one tick file. It checks the name itself, so that even a tampered store cannot make it
/// remove anything else.
pub(in crate::store) fn remove(folder: &Path, name: &OsStr) -> io::Result<()> {
    fail_point::pass("remove a tick file")?;
    let is_tick_file =
        retention::parse_file_name(name.as_bytes()).is_some() && !name.as_bytes().contains(&b'/');
    let path = folder.join(name);
    if is_tick_file && is_real_folder(folder) && !is_real_folder(&path) {
        disk::remove_if_there(&path)
    } else {
        Ok(())
    }
}

/// The size and hash of a regular file.
pub(in crate::store) fn measure(path: &Path) -> io::Result<(i64, Sha256)> {
    if !path.symlink_metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut hasher = Hasher::default();
    io::copy(
        &mut io::BufReader::with_capacity(1 << 16, File::open(path)?),
        &mut hasher,
    )?;
    Ok((hasher.bytes, hasher.finish()))
}

/// Measures the files that a runner has written for `tick`. They are recorded where they are, and
/// are not copied.
pub fn stage_in_place(folder: &Path, tick: i64) -> Result<Vec<StagedFile>> {
    let unreadable = |path: &Path, cause| {
        Error::input(format!(
            "--outputs: cannot read {}: {cause}",
            path.display()
        ))
        .hint("make it readable")
    };
    if is_a_stores_own(folder) {
        return Err(Error::input(format!(
            "--outputs {} is inside a store, which prunes it itself",
            folder.display()
        ))
        .hint("name the folder that holds the runner's tick{N}-* files"));
    }
    let mut staged = Vec::new();
    let listed = list(folder).map_err(|cause| unreadable(folder, cause))?;
    for ListedFile { name, .. } in listed.into_iter().filter(|file| file.tick == tick) {
        let path = folder.join(&name);
        if path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            let (bytes, sha256) = measure(&path).map_err(|cause| unreadable(&path, cause))?;
            let rest =
                retention::parse_file_name(name.as_bytes()).map_or(&[][..], |(_, rest)| rest);
            let facts = TickFile {
                name: String::from_utf8_lossy(rest).into_owned(),
                bytes,
                sha256,
            };
            staged.push(StagedFile {
                facts,
                content: StagedContent::InPlace(name),
                loss: None,
            });
        }
    }
    Ok(staged)
}

pub(in crate::store) fn path_from(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}
