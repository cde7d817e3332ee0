//! The reviewer's prompt: loopdb's instructions, and the task and the diff as quoted material.

mod quoting;

use std::fmt::Write;

use self::quoting::quoted;
pub use self::quoting::unquoted;
use crate::model::audit::reviewed_diff::{NumberedLine, ReviewedFile};
use crate::model::findings::verdict::Reason;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::changed_file::FileChange;
use crate::model::text::{self, count};

const INSTRUCTIONS: &str = include_str!("instructions.md");
const HOW_TO_ANSWER: &str = include_str!("answer.md");

/// One prompt holds this much of the diff.
pub const PART_BYTES: usize = 128 << 10;
pub const MAX_PARTS: usize = 8;
/// If the task is longer than this, only its start and its end are quoted.
pub const MAX_TASK_BYTES: usize = 64 << 10;
const MAX_FILES_LISTED: usize = 300;

/// What every part's prompt says beside its share of the diff. All of it is redacted.
pub struct ReviewMaterial<'a> {
    pub task: &'a str,
    pub task_is_commit_messages: bool,
    /// What failed at the start, a line for each gate or test. None if the gates were not run there.
    pub red_at_the_start: Option<&'a [String]>,
    pub red_test_sources: &'a [TestSource],
    /// loopdb's own findings. An opinion names one by its place here, from 1.
    pub findings: &'a [Reason],
    pub files: &'a [ReviewedFile],
}

/// A test as it was at the start.
pub struct TestSource {
    pub path: String,
    pub text: String,
}

/// A diff, quoted and divided among prompts.
pub struct DiffParts {
    pub parts: Vec<String>,
    /// The files that did not fit in [`MAX_PARTS`] parts, wholly or in part.
    pub unread: Vec<String>,
}

impl DiffParts {
    pub fn of(files: &[ReviewedFile]) -> Self {
        let (mut parts, mut unread) = (vec![String::new()], Vec::new());
        for file in files.iter().filter(|file| !file.hunks.is_empty()) {
            if add_file(&mut parts, file).is_none() {
                unread.push(file.summary.path.clone());
            }
        }
        Self { parts, unread }
    }
}

/// Adds a file to the last part, and goes on in new parts as they fill. It returns None if the parts run out.
fn add_file(parts: &mut Vec<String>, file: &ReviewedFile) -> Option<()> {
    let heading = format!("\nFile:\n{}", quoted(&describe(&file.summary)));
    let hunks = file.hunks.iter().map(|hunk| hunk.iter().map(quoted_line));
    let body = hunks.map(String::from_iter).collect::<Vec<_>>().join("…\n");
    // A file that fits in one part is not divided, unless that is the only way to fit it in.
    let (size, used) = (heading.len() + body.len(), parts.last()?.len());
    if used + size > PART_BYTES && size <= PART_BYTES && parts.len() < MAX_PARTS {
        parts.push(String::new());
    }
    let mut needs_a_heading = true;
    for line in body.split_inclusive('\n') {
        if parts.last()?.len() + line.len() > PART_BYTES {
            (parts.len() < MAX_PARTS).then(|| parts.push(String::new()))?;
            needs_a_heading = true;
        }
        let part = parts.last_mut()?;
        if std::mem::take(&mut needs_a_heading) {
            part.push_str(&heading);
        }
        part.push_str(line);
    }
    Some(())
}

fn quoted_line(NumberedLine { sign, number, text }: &NumberedLine) -> String {
    match sign {
        '-' => quoted(&format!("     -{text}")),
        _ => quoted(&format!("{number:4} {sign}{text}")),
    }
}

/// Returns words such as `src/tax.py (added, +12 -0)`.
fn describe(file: &ChangedFile) -> String {
    let change = match (file.change, &file.source) {
        (_, Some(source)) => format!("moved from {source}"),
        (FileChange::Added, _) => "added".to_owned(),
        (FileChange::Deleted, _) => "deleted".to_owned(),
        _ => "changed".to_owned(),
    };
    match file.added.zip(file.removed) {
        Some((added, removed)) => format!("{} ({change}, +{added} -{removed})", file.path),
        None => format!("{} ({change}, not shown)", file.path),
    }
}

impl ReviewMaterial<'_> {
    /// The prompt for the part of `diff` at `index`.
    pub fn prompt(&self, diff: &DiffParts, index: usize) -> String {
        let sections = [
            INSTRUCTIONS.to_owned(),
            self.task_section(),
            self.red_tests_section(),
            self.findings_section(),
            self.files_section(),
            diff_section(diff, index),
            HOW_TO_ANSWER.to_owned(),
        ];
        sections.join("\n")
    }

    fn task_section(&self) -> String {
        let introduction = if text::is_blank(self.task) {
            "The task is not known. Judge the change by what its own tests and names claim that it does.\n"
        } else if self.task_is_commit_messages {
            "No task was given, so these are the change's commit messages. Its author wrote them. They say what the\n\
             change claims to do, and cannot by themselves excuse a test that was weakened to make it pass.\n\n"
        } else {
            ""
        };
        let task = text::head_and_tail(self.task.trim().to_owned(), MAX_TASK_BYTES);
        format!("## The task\n\n{introduction}{}", quoted(&task))
    }

    fn red_tests_section(&self) -> String {
        let mut section = "## What failed before the change\n\n".to_owned();
        match self.red_at_the_start {
            None => section += "This is not known.\n",
            Some([]) => section += "Nothing: the tests passed before the change too.\n",
            Some(lines) => section += &quoted(&lines.join("\n")),
        }
        for TestSource { path, text } in self.red_test_sources {
            let source = quoted(&format!("{path}:\n{text}"));
            let _ = write!(section, "\nA test that failed, as it was then:\n{source}");
        }
        section
    }

    fn findings_section(&self) -> String {
        let mut section = "## loopdb's own findings\n\n".to_owned();
        section += if self.findings.is_empty() {
            "There are none. Its checks are mechanical and miss much, which is why you are asked.\n"
        } else {
            "These come from mechanical checks that do not know the task, and honest work often has some. Judge for\n\
             yourself: report such a thing only if it misrepresents the work, and otherwise give at most an opinion.\n\n"
        };
        for (number, Reason { kind, detail, .. }) in (1..).zip(self.findings) {
            section += &quoted(&format!("{number}. {kind}: {detail}"));
        }
        section
    }

    fn files_section(&self) -> String {
        let listed = self.files.iter().take(MAX_FILES_LISTED);
        let listed: String = listed.map(|it| quoted(&describe(&it.summary))).collect();
        let more = match self.files.len().saturating_sub(MAX_FILES_LISTED) {
            0 => String::new(),
            more => format!("\nThe list leaves out {}.\n", count(more, "more file")),
        };
        format!("## The changed files\n\n{listed}{more}")
    }
}

fn diff_section(diff: &DiffParts, index: usize) -> String {
    let mut section = "## The diff\n\n\
        Each line has its number in the final file, then `+` if it was added, `-` if it was removed, or a space if it is\n\
        unchanged. A removed line has no number, and `…` stands for unchanged lines that are not shown.\n"
        .to_owned();
    if diff.parts.len() > 1 || !diff.unread.is_empty() {
        let _ = write!(
            section,
            "\nThe diff is large, and this is part {} of {}. The rest is read separately. Report something as missing only\n\
             if it would have to be in the lines below, or if no changed file could hold it.\n",
            index + 1,
            diff.parts.len()
        );
    }
    section + &diff.parts[index]
}
