//! Taking a patch from git in bounded memory, and the form in which it is kept.
//!
//! A file is kept whole or not at all, so that `git apply` takes the rest. One that is not kept is named by its header,
//! with a `#` before each line.

use crate::model::patch::change_id::{ChangeHasher, ChangeId};
use crate::model::patch::spelling;
use crate::model::text::count;

pub const MAX_PATCH_BYTES: usize = 1 << 20;
/// This much of the patch is reserved for the headers of the files that are not kept.
const NAMING_BYTES: usize = 32 << 10;
/// This much is reserved for the last line, which says that the patch was cut.
const CUT_NOTICE_BYTES: usize = 200;
const KEPT_BYTES: usize = MAX_PATCH_BYTES - NAMING_BYTES - CUT_NOTICE_BYTES;
/// The prefix of each line that `git apply` should ignore.
pub const NOTE: &str = "# ";
/// The beginning of the last line of a patch from which some text files were left out.
pub const CUT_NOTICE: &str = "# loopdb: the patch is cut at 1 MiB";

/// Collects a patch line by line, as git writes it.
#[derive(Default)]
pub struct PatchCapture {
    hasher: ChangeHasher,
    files: CappedFiles,
    open: CapturedFile,
}

/// A patch that is not yet redacted.
#[derive(Clone, Default)]
pub struct CapturedPatch {
    pub change: ChangeId,
    files: CappedFiles,
}

#[derive(Clone, Default)]
struct CapturedFile {
    header: String,
    hunks: String,
    /// True if there was no room for the file's hunks.
    is_cut: bool,
    is_binary: bool,
}

#[derive(Clone, Default)]
struct CappedFiles {
    files: Vec<CapturedFile>,
    kept_bytes: usize,
    naming_bytes: usize,
    /// The number of files for which even the header did not fit.
    unnamed: usize,
}

impl CappedFiles {
    fn has_room_for(&self, file: &CapturedFile, more: usize) -> bool {
        self.kept_bytes + file.header.len() + file.hunks.len() + more <= KEPT_BYTES
    }

    fn add(&mut self, mut file: CapturedFile) {
        file.is_cut |= !file.is_binary && !self.has_room_for(&file, 0);
        if file.is_cut || file.is_binary {
            file.hunks = String::new();
            let bytes = file.header.len() + NOTE.len() * file.header.lines().count();
            if self.naming_bytes + bytes > NAMING_BYTES {
                self.unnamed += 1;
                return;
            }
            self.naming_bytes += bytes;
        } else {
            self.kept_bytes += file.header.len() + file.hunks.len();
        }
        self.files.push(file);
    }
}

impl PatchCapture {
    /// Adds one `line`, including its newline.
    pub fn push(&mut self, line: &[u8]) {
        self.hasher.push(line);
        if line.starts_with(b"diff --git ") {
            self.close_file();
        }
        let file = &mut self.open;
        file.is_cut |= !file.hunks.is_empty() && !self.files.has_room_for(file, line.len());
        if file.is_cut {
            return;
        }
        if line.starts_with(b"@@ ") {
            // The text after `@@` is dropped. It depends on the user's git settings, and may be a
            // secret that git has cut too short to recognise.
            let end = memchr::memmem::find(line, b" @@").unwrap_or(line.len());
            file.hunks += &(spelling::to_text(&line[..end]) + " @@\n");
        } else if file.hunks.is_empty() {
            file.is_binary |= line.starts_with(b"Binary files ");
            file.header += &spelling::to_text(line);
        } else {
            file.hunks += &spelling::to_text(line);
        }
    }

    pub fn finish(mut self) -> CapturedPatch {
        self.close_file();
        CapturedPatch {
            change: self.hasher.finish(),
            files: self.files,
        }
    }

    fn close_file(&mut self) {
        if !self.open.header.is_empty() {
            self.files.add(std::mem::take(&mut self.open));
        }
    }
}

impl CapturedPatch {
    /// The text to store, which has at most [`MAX_PATCH_BYTES`]. The two functions redact each
    /// file's header and its hunks.
    pub fn into_text(
        self,
        clean_header: impl Fn(String) -> String,
        clean_hunks: impl Fn(String) -> String,
    ) -> String {
        // Redaction can make a file longer, so the cap is applied again.
        let mut clean = CappedFiles {
            unnamed: self.files.unnamed,
            ..CappedFiles::default()
        };
        for file in self.files.files {
            clean.add(CapturedFile {
                header: clean_header(file.header),
                hunks: clean_hunks(file.hunks),
                ..file
            });
        }
        let mut text = String::new();
        for file in &clean.files {
            if file.is_cut || file.is_binary {
                text.extend(
                    file.header
                        .split_inclusive('\n')
                        .flat_map(|line| [NOTE, line]),
                );
            } else {
                text.extend([&*file.header, &file.hunks]);
            }
        }
        let left_out = clean.unnamed + clean.files.iter().filter(|file| file.is_cut).count();
        if left_out > 0 {
            text += &format!(
                "{CUT_NOTICE}: it leaves out the changes of {}\n",
                count(left_out, "file")
            );
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(
        sizes: impl IntoIterator<Item = usize>,
        clean_hunks: impl Fn(String) -> String,
    ) -> String {
        let mut capture = PatchCapture::default();
        for (name, lines) in sizes.into_iter().enumerate() {
            capture.push(format!("diff --git a/{name} b/{name}\n").as_bytes());
            capture.push(format!("@@ -0,0 +1,{lines} @@ fn quoted()\n").as_bytes());
            (0..lines).for_each(|_| capture.push(format!("+{}\n", "x".repeat(998)).as_bytes()));
        }
        capture.finish().into_text(|header| header, clean_hunks)
    }

    #[test]
    fn a_file_that_finds_no_room_is_named_and_smaller_ones_after_it_are_kept() {
        let text = kept([600, 600, 1], |hunks| hunks);
        let outline: Vec<&str> = text.lines().filter(|line| !line.starts_with('+')).collect();
        let notice = "# loopdb: the patch is cut at 1 MiB: it leaves out the changes of 1 file";
        let first = [
            "diff --git a/0 b/0",
            "@@ -0,0 +1,600 @@",
            "# diff --git a/1 b/1",
        ];
        assert_eq!(
            outline,
            [
                &first[..],
                &["diff --git a/2 b/2", "@@ -0,0 +1,1 @@", notice]
            ]
            .concat()
        );
    }

    #[test]
    fn the_cap_holds_for_many_files_and_after_cleaning() {
        let many = kept([1; 4000], |hunks| hunks);
        let left_out = 4000 - many.lines().filter(|line| line.starts_with("diff")).count();
        assert!(many.len() <= MAX_PATCH_BYTES && many.ends_with(&format!("of {left_out} files\n")));
        assert!(kept([600], |hunks| hunks.repeat(2)).starts_with("# diff --git a/0 b/0\n# loopdb"));
    }
}
