//! Finding conflict markers that git no longer knows of.
//!
//! After a squash merge, `cherry-pick -n` or `stash pop`, one `git add` or `git reset` makes git forget a conflict. The
//! files that git leaves in its own folder may be stale, so the changed files themselves are read.

use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::obstacle::Obstacle;
use super::work::WorkState;
use crate::host::git::{Git, fields};
use crate::model::text::some_of;

/// Only this much of a file is searched.
const SEARCHED_BYTES: u64 = 64 << 20;
const SHORTEST_MARKER: usize = 7;

/// Fails if a file has gained a conflict. A new file that git never merged may hold one, as a test's input does.
pub fn check_none_are_new(git: &Git, root: &Path, work: &WorkState) -> Result<(), Obstacle> {
    let mut marked = Vec::new();
    for path in work
        .changes
        .iter()
        .filter(|entry| entry.tracked)
        .map(|entry| &entry.path)
    {
        let conflicts = read(&root.join(path)).map_or(0, |content| count_conflicts(&content));
        if conflicts == 0 {
            continue;
        }
        let is_new = match git.file_at("HEAD", &path.to_string_lossy())? {
            Some(committed) => conflicts > count_conflicts(&committed),
            None => was_unmerged(git, path)?,
        };
        marked.extend(is_new.then(|| path.to_string_lossy()));
    }
    if marked.is_empty() {
        return Ok(());
    }
    Err(Obstacle {
        cause: format!("there are conflict markers in {}", some_of(marked, 5)),
        advice: "resolve the conflicts, or commit the markers yourself if they are meant"
            .to_owned(),
    })
}

fn read(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata()
        .ok()
        .filter(|found| found.is_file())?;
    let mut content = Vec::new();
    std::fs::File::open(path)
        .ok()?
        .take(SEARCHED_BYTES)
        .read_to_end(&mut content)
        .ok()?;
    Some(content)
}

fn was_unmerged(git: &Git, path: &Path) -> Result<bool, Obstacle> {
    let resolved = git.output(&[
        "ls-files",
        "-z",
        "--resolve-undo",
        "--full-name",
        "--",
        ":/",
    ])?;
    let ending = [b"\t", path.as_os_str().as_bytes()].concat();
    Ok(fields(&resolved).any(|line| line.ends_with(&ending)))
}

fn count_conflicts(content: &[u8]) -> usize {
    let is_marker = |line: &[u8], sign: u8| {
        let length = line.iter().take_while(|&&byte| byte == sign).count();
        length >= SHORTEST_MARKER && line.get(length).is_none_or(u8::is_ascii_whitespace)
    };
    // A conflict is a line of `<`, then one of `=`, then one of `>`.
    let mut markers = 0;
    for line in content.split(|&byte| byte == b'\n') {
        if is_marker(line, b"<=>"[markers % 3]) {
            markers += 1;
        }
    }
    markers / 3
}
