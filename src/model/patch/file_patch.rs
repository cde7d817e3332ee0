//! Parsing a stored patch, file by file. It may come from another machine, so it may be malformed
//! in any way.

use crate::model::patch::capture::{CUT_NOTICE, NOTE};
use crate::model::patch::changed_file::{ChangedFile, FileChange};
use crate::model::patch::spelling;

const FILE_START: &str = "diff --git ";

/// A file before or after a change. Its mode and blob are None if the patch does not state them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileVersion {
    /// The path as git spells it, which is with quotes and escapes if it has unusual characters.
    pub path: String,
    pub mode: Option<String>,
    pub blob: Option<String>,
}

/// Whether a patch has a file's hunks, or why it lacks them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileContent {
    #[default]
    Kept,
    Cut,
    /// The file is binary, or so large that git treats it as binary.
    Binary,
}

/// The part of a patch that is about one file.
#[derive(Debug, Default)]
pub struct FilePatch<'a> {
    /// The file before the change, or None if it is new.
    pub old: Option<FileVersion>,
    /// The file after the change, or None if it was deleted.
    pub new: Option<FileVersion>,
    pub content: FileContent,
    pub hunks: Vec<PatchHunk<'a>>,
}

#[derive(Debug)]
pub struct PatchHunk<'a> {
    /// How many of the old file's lines come before the hunk.
    pub lines_before: usize,
    /// Each line's sign and text. The text includes its newline, and git's note about a missing
    /// newline if one follows.
    pub lines: Vec<(char, &'a str)>,
}

pub fn is_cut(patch: &str) -> bool {
    patch
        .lines()
        .next_back()
        .is_some_and(|line| line.starts_with(CUT_NOTICE))
}

pub fn binary_paths(patch: &str) -> Vec<String> {
    files(patch)
        .iter()
        .filter(|file| file.content == FileContent::Binary)
        .map(FilePatch::path)
        .collect()
}

pub fn files(patch: &str) -> Vec<FilePatch<'_>> {
    let (mut files, mut end) = (Vec::<FilePatch>::new(), 0);
    for line in patch.split_inclusive('\n') {
        end += line.len();
        let header = line
            .strip_prefix(NOTE)
            .unwrap_or(line)
            .trim_end_matches('\n');
        if let Some(paths) = header.strip_prefix(FILE_START) {
            files.push(FilePatch::begin(
                paths,
                if line.starts_with(NOTE) {
                    FileContent::Cut
                } else {
                    FileContent::Kept
                },
            ));
        }
        let Some(file) = files.last_mut() else {
            continue;
        };
        match (file.hunks.last_mut(), line.chars().next()) {
            (_, Some('@')) => file.hunks.extend(PatchHunk::begin(line)),
            (Some(hunk), Some(sign @ (' ' | '-' | '+'))) => hunk.lines.push((sign, &line[1..])),
            (Some(hunk), Some('\\')) => {
                if let Some((_, text)) = hunk.lines.last_mut() {
                    *text = patch
                        .get(end - line.len() - text.len()..end)
                        .unwrap_or(text);
                }
            }
            (Some(_), _) => {}
            (None, _) => file.read_header(header),
        }
    }
    files
}

impl PatchHunk<'_> {
    fn begin(line: &str) -> Option<Self> {
        let range = line.strip_prefix("@@ -")?.split(' ').next()?;
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        let start = usize::try_from(start.parse::<u32>().ok()?).ok()?;
        // In a hunk with no old lines, the start is the number of the line before the hunk.
        Some(Self {
            lines_before: if length == "0" {
                start
            } else {
                start.saturating_sub(1)
            },
            lines: Vec::new(),
        })
    }
}

impl FileVersion {
    /// The path without git's quotes and escapes, as the ledger has it.
    pub fn plain_path(&self) -> String {
        let spelled = spelling::to_bytes(&self.path);
        let Some(mut rest) = spelled
            .strip_prefix(b"\"")
            .and_then(|path| path.strip_suffix(b"\""))
        else {
            return String::from_utf8_lossy(&spelled).into_owned();
        };
        let mut path = Vec::new();
        loop {
            let (byte, after) = match rest {
                [
                    b'\\',
                    a @ b'0'..=b'3',
                    b @ b'0'..=b'7',
                    c @ b'0'..=b'7',
                    after @ ..,
                ] => ((a & 3) << 6 | (b & 7) << 3 | c & 7, after),
                [b'\\', letter, after @ ..] => (unescaped(*letter), after),
                [byte, after @ ..] => (*byte, after),
                [] => return String::from_utf8_lossy(&path).into_owned(),
            };
            path.push(byte);
            rest = after;
        }
    }
}

/// The byte that a backslash and `letter` stand for in C.
fn unescaped(letter: u8) -> u8 {
    match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        other => other,
    }
}

impl FilePatch<'_> {
    /// Begins a file from the two `paths` of its `diff --git` line. They are the same but for their
    /// prefix, unless a later line says that the file has moved.
    fn begin(paths: &str, content: FileContent) -> Self {
        let path = paths[..paths.floor_char_boundary(paths.len() / 2)].replacen("a/", "", 1);
        let version = Some(FileVersion {
            path,
            mode: None,
            blob: None,
        });
        Self {
            old: version.clone(),
            new: version,
            content,
            hunks: Vec::new(),
        }
    }

    fn read_header(&mut self, line: &str) {
        let after = |start: &str| line.strip_prefix(start).map(str::to_owned);
        for (version, moved, changed, alone) in [
            (
                &mut self.old,
                "rename from ",
                "old mode ",
                "deleted file mode ",
            ),
            (&mut self.new, "rename to ", "new mode ", "new file mode "),
        ] {
            let Some(version) = version else { continue };
            version.mode = after(changed).or(after(alone)).or(version.mode.take());
            if let Some(path) = after(moved) {
                version.path = path;
            }
        }
        if let Some(index) = after("index ") {
            let (blobs, mode) = index
                .split_once(' ')
                .map_or((&*index, None), |(blobs, mode)| (blobs, Some(mode)));
            for (version, blob) in [&mut self.old, &mut self.new]
                .into_iter()
                .zip(blobs.split(".."))
            {
                let Some(version) = version else { continue };
                version.blob = Some(blob.to_owned());
                version.mode = mode.map(str::to_owned).or(version.mode.take());
            }
        } else if line.starts_with("new file mode ") {
            self.old = None;
        } else if line.starts_with("deleted file mode ") {
            self.new = None;
        } else if line.starts_with("Binary files ") {
            self.content = FileContent::Binary;
        }
    }

    /// The file's path after the change, or before it if the file was deleted.
    pub fn path(&self) -> String {
        self.new
            .as_ref()
            .or(self.old.as_ref())
            .map(FileVersion::plain_path)
            .unwrap_or_default()
    }

    /// The lines with this `sign`: `+` for the added ones, and `-` for the removed ones.
    pub fn lines(&self, sign: char) -> impl Iterator<Item = &str> {
        self.hunks
            .iter()
            .flat_map(|hunk| &hunk.lines)
            .filter(move |line| line.0 == sign)
            .map(|line| line.1)
    }

    pub fn summary(&self) -> ChangedFile {
        let count =
            |sign| (self.content == FileContent::Kept).then(|| self.lines(sign).count() as i64);
        let (change, source) = match (&self.old, &self.new) {
            (None, _) => (FileChange::Added, None),
            (_, None) => (FileChange::Deleted, None),
            (Some(old), Some(new)) if old.path != new.path => {
                (FileChange::Moved, Some(old.plain_path()))
            }
            _ => (FileChange::Modified, None),
        };
        ChangedFile {
            path: self.path(),
            change,
            source,
            added: count('+'),
            removed: count('-'),
        }
    }
}
