//! Combining successive patches into one, without having the files. Simply joining them would not
//! do, because `git apply` refuses that once a file has moved.

use std::collections::BTreeMap;

use crate::model::patch::capture::{CUT_NOTICE, NOTE};
use crate::model::patch::file_patch::{self, FileContent, FilePatch, FileVersion};
use crate::model::patch::net_lines::NetLines;

#[derive(Default)]
pub struct CombinedPatch {
    /// The files that the newest version has, by their path there.
    present: BTreeMap<String, NetFile>,
    /// The files of the first version that are gone, by the path that they had there.
    deleted: BTreeMap<String, NetFile>,
    is_cut: bool,
}

/// A file in the first version and in the newest.
#[derive(Default)]
struct NetFile {
    old: Option<FileVersion>,
    new: Option<FileVersion>,
    content: FileContent,
    lines: NetLines,
}

impl CombinedPatch {
    pub fn add(&mut self, patch: &str) {
        self.is_cut |= file_patch::is_cut(patch);
        // Every file is taken out of the map before any is put back, because one file may move to
        // another's path.
        let leave = |step: FilePatch| {
            let known = step
                .old
                .as_ref()
                .and_then(|old| self.present.remove(&old.path));
            let untouched = || NetFile {
                old: step.old.clone(),
                new: step.old.clone(),
                ..NetFile::default()
            };
            known.unwrap_or_else(untouched).changed_by(step)
        };
        for file in file_patch::files(patch)
            .into_iter()
            .map(leave)
            .collect::<Vec<_>>()
        {
            match (&file.old, &file.new) {
                (_, Some(new)) => self.present.insert(new.path.clone(), file),
                (Some(old), None) => self.deleted.insert(old.path.clone(), file),
                (None, None) => None,
            };
        }
    }

    pub fn into_text(mut self) -> String {
        let mut files = Vec::new();
        for (path, mut file) in self.present {
            if file.old.is_none()
                && self
                    .deleted
                    .get(&path)
                    .is_some_and(|gone| file_type(&gone.old) == file_type(&file.new))
                && let Some(mut gone) = self.deleted.remove(&path)
            {
                gone.lines.append(file.lines);
                file = NetFile {
                    new: file.new,
                    content: gone.content.max(file.content),
                    ..gone
                };
            }
            files.push((path, file));
        }
        // The sort is stable, so a deletion comes before the file that takes its path.
        files.splice(0..0, self.deleted);
        files.sort_by(|(one, _), (other, _)| {
            one.trim_start_matches('"')
                .cmp(other.trim_start_matches('"'))
        });
        let mut text: String = files.iter().map(|(_, file)| file.text()).collect();
        if self.is_cut {
            text +=
                &format!("{CUT_NOTICE} in some ticks: it leaves out the changes of some files\n");
        }
        text
    }
}

/// The digits of the mode that tell a file, a link and a submodule apart. A patch cannot edit one
/// of these into another.
fn file_type(version: &Option<FileVersion>) -> Option<&str> {
    version.as_ref()?.mode.as_deref()?.get(..2)
}

/// The file's path with `a/` or `b/` in front. If the path is quoted, the prefix goes inside the
/// quotes.
fn prefixed(prefix: &str, version: &FileVersion) -> String {
    version
        .path
        .strip_prefix('"')
        .map_or(format!("{prefix}{}", version.path), |rest| {
            format!("\"{prefix}{rest}")
        })
}

impl FileVersion {
    fn or(self, other: Option<&Self>) -> Self {
        let other = other.cloned().unwrap_or_default();
        Self {
            path: self.path,
            mode: self.mode.or(other.mode),
            blob: self.blob.or(other.blob),
        }
    }
}

impl NetFile {
    fn changed_by(mut self, step: FilePatch) -> Self {
        let blob = |version: &Option<FileVersion>| version.as_ref()?.blob.clone();
        // If the blobs do not match up, a patch between these two was cut and did not even name the
        // file.
        let has_gap = blob(&self.new)
            .zip(blob(&step.old))
            .is_some_and(|(had, has)| had != has);
        self.content = self.content.max(if has_gap {
            FileContent::Cut
        } else {
            step.content
        });
        self.lines.apply(&step.hunks);
        // A mode or a blob that no earlier patch stated has not changed, so it can be taken from
        // this one.
        self.old = self.old.map(|old| old.or(step.old.as_ref()));
        self.new = step.new.map(|new| new.or(self.new.as_ref()));
        self
    }

    fn text(&self) -> String {
        let (old, new) = (self.old.as_ref(), self.new.as_ref());
        let (Some(first), Some(last)) = (old.or(new), new.or(old)) else {
            return String::new();
        };
        if old == new {
            return String::new();
        }
        let mode = |version: &FileVersion| version.mode.clone().unwrap_or_default();
        let mut header = format!(
            "diff --git {} {}\n",
            prefixed("a/", first),
            prefixed("b/", last)
        );
        header += &match (old, new) {
            (None, _) => format!("new file mode {}\n", mode(last)),
            (_, None) => format!("deleted file mode {}\n", mode(first)),
            _ if first.mode != last.mode => {
                format!("old mode {}\nnew mode {}\n", mode(first), mode(last))
            }
            _ => String::new(),
        };
        if first.path != last.path {
            header += &format!("rename from {}\nrename to {}\n", first.path, last.path);
        }
        let no_blob = "0".repeat(first.blob.as_ref().map_or(0, String::len));
        let [old_blob, new_blob] =
            [old, new].map(|side| side.and_then(|side| side.blob.as_ref()).unwrap_or(&no_blob));
        if old_blob == new_blob {
            return header;
        }
        let same_mode = old
            .zip(new)
            .filter(|_| first.mode == last.mode)
            .map(|_| format!(" {}", mode(last)));
        header += &format!(
            "index {old_blob}..{new_blob}{}\n",
            same_mode.unwrap_or_default()
        );
        let name = |prefix, side: Option<&FileVersion>| {
            side.map_or("/dev/null".to_owned(), |it| prefixed(prefix, it))
        };
        let (old_name, new_name, hunks) = (name("a/", old), name("b/", new), self.lines.hunks());
        if self.content == FileContent::Binary {
            header += &format!("Binary files {old_name} and {new_name} differ\n");
        } else if !hunks.is_empty() {
            let end = |name: &str| if name.contains(' ') { "\t\n" } else { "\n" };
            header += &format!(
                "--- {old_name}{}+++ {new_name}{}",
                end(&old_name),
                end(&new_name)
            );
        }
        match self.content {
            FileContent::Kept => header + &hunks,
            _ => header
                .split_inclusive('\n')
                .flat_map(|line| [NOTE, line])
                .collect(),
        }
    }
}
