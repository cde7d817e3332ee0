//! Writing a tick's files before its transaction commits, and removing them if it never does.

use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::thread::JoinHandle;

use super::outputs;
use super::staging::{StagedContent, StagedFile};
use crate::model::error::Result;
use crate::model::ledger::retention;
use crate::store::database::writer::Writer;
use crate::store::disk;
use crate::store::errors::on_disk;
use crate::store::fail_point;

/// A background thread that syncs a tick's files to the disk while the tick's rows are inserted.
#[must_use]
pub struct FileSync {
    folder: PathBuf,
    thread: JoinHandle<io::Result<()>>,
}

impl FileSync {
    pub fn finish(self) -> Result<()> {
        let synced = self
            .thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        synced
            .and_then(|()| fail_point::pass("sync the tick files"))
            .map_err(on_disk("write to", &self.folder))
    }
}

impl Writer<'_> {
    /// Writes a tick's files, which count only once the tick is committed. Returns None if there
    /// are none to write.
    pub(in crate::store) fn place_files(
        &self,
        issue: &str,
        tick: i64,
        files: &mut [StagedFile],
    ) -> Result<Option<FileSync>> {
        if !files.iter().any(StagedFile::is_spooled) {
            return Ok(None);
        }
        let folder = self.own_folder(issue);
        let mut place = || {
            // The tick is noted in the lock file first, so that the next writer can clean up after
            // a crash.
            fail_point::pass("note the files about to be written")?;
            self.lock
                .write_all_at(format!("{tick} {issue}\n").as_bytes(), 0)?;
            if !outputs::is_real_folder(&folder) {
                fail_point::pass("make the outputs folder")?;
                let mode = disk::inherited_mode(&self.folder);
                for path in [&self.folder.join("outputs"), &folder] {
                    if path.is_symlink() {
                        let problem = format!(
                            "{} is a symbolic link, and loopdb follows none",
                            path.display()
                        );
                        return Err(io::Error::other(problem));
                    }
                    disk::make_folder(path, mode)?;
                }
            }
            let mut written = Vec::new();
            for file in files.iter_mut() {
                let StagedContent::Spooled(content) = &mut file.content else {
                    continue;
                };
                let path = folder.join(retention::file_name(tick, &file.facts.name));
                fail_point::pass("create a tick file")?;
                disk::remove_if_there(&path)?;
                let mut target = disk::open_file(&self.folder, &path, true)?;
                fail_point::pass("fill a tick file")?;
                content.rewind()?;
                io::copy(content, &mut target)?;
                written.push(path);
            }
            // The files are synced after all are written, so that one flush of the file system's
            // journal serves most of them.
            written.push(folder.clone());
            std::thread::Builder::new().spawn(move || {
                written
                    .iter()
                    .try_for_each(|path| File::open(path)?.sync_all())
            })
        };
        let thread = place().map_err(on_disk("write to", &folder))?;
        Ok(Some(FileSync { folder, thread }))
    }

    /// Removes the files of a `record` that did not get as far as its commit, and clears the note of them.
    fn sweep_unfinished(&self) -> Result<()> {
        let mut note = [0; 256];
        let length = self
            .lock
            .read_at(&mut note, 0)
            .map_err(on_disk("read the lock of", &self.folder))?;
        if length == 0 {
            return Ok(());
        }
        let note = String::from_utf8_lossy(&note[..length]);
        let noted = note
            .split_once('\n')
            .and_then(|(line, _)| line.split_once(' '));
        if let Some((Ok(tick), key)) = noted.map(|(tick, key)| (tick.parse::<i64>(), key))
            && self.issue(key)?.is_none_or(|issue| issue.last_tick < tick)
        {
            tracing::debug!(
                issue = key,
                tick,
                "sweeping the files of a record that never committed"
            );
            let folder = self.own_folder(key);
            let sweep = || {
                outputs::list(&folder)?
                    .iter()
                    .filter(|file| file.tick == tick)
                    .try_for_each(|file| outputs::remove(&folder, &file.name))
            };
            sweep().map_err(on_disk("sweep", &folder))?;
        }
        self.lock
            .set_len(0)
            .map_err(on_disk("clear the lock of", &self.folder))
    }

    /// Like [`Self::sweep_unfinished`], but a failure is only a warning.
    pub(in crate::store) fn sweep_or_warn(&self) {
        if let Err(error) = self.sweep_unfinished() {
            (self.warn)(&format!("files of an unfinished record are left: {error}"));
        }
    }
}
