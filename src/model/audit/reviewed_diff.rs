//! The diff with line numbers that a reviewer is shown. It also turns a line number in the
//! reviewer's answer back into the lines of a finding.

use crate::model::findings::place::Place;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::file_patch::FilePatch;

/// A finding quotes the changed lines that stand within this many lines of the one that it names.
const QUOTED_AROUND: usize = 4;

pub struct ReviewedFile {
    pub summary: ChangedFile,
    /// The hunks. There are none for a file that is only named, such as an image or a lock file.
    pub hunks: Vec<Vec<NumberedLine>>,
}

pub struct NumberedLine {
    /// The line's sign in the diff: `+`, `-` or a space.
    pub sign: char,
    /// The line's number in the final file. For a removed line, it is where that line stood.
    pub number: usize,
    pub text: String,
}

impl ReviewedFile {
    pub fn of(patch: &FilePatch) -> Self {
        let (mut added, mut removed) = (0, 0);
        let mut hunks = Vec::new();
        for hunk in &patch.hunks {
            let mut number = (hunk.lines_before + added).saturating_sub(removed) + 1;
            let mut lines = Vec::new();
            for &(sign, text) in &hunk.lines {
                // Git's note that the file has no last newline may follow the line.
                let text = text.lines().next().unwrap_or_default().to_owned();
                lines.push(NumberedLine { sign, number, text });
                added += usize::from(sign == '+');
                removed += usize::from(sign == '-');
                number += usize::from(sign != '-');
            }
            hunks.push(lines);
        }
        Self {
            summary: patch.summary(),
            hunks,
        }
    }

    /// The place of a finding at `line`, with the changed lines nearest to it. If no line is given,
    /// the file's first change is used.
    fn place(&self, line: Option<usize>) -> Place {
        let lines: Vec<&NumberedLine> = self.hunks.iter().flatten().collect();
        let changed = lines.iter().enumerate().filter(|(_, it)| it.sign != ' ');
        let nearest = changed.min_by_key(|(_, it)| it.number.abs_diff(line.unwrap_or(0)));
        let mut place = Place {
            path: self.summary.path.clone(),
            line: line.or(nearest.map(|(_, it)| it.number)).unwrap_or(1),
            ..Place::default()
        };
        let Some((index, nearest)) = nearest else {
            return place;
        };
        // Only the unbroken run of changes around that line is quoted, so that the quote can be found in the file.
        let is_unchanged = |it: &&NumberedLine| it.sign == ' ';
        let first = lines[..index].iter().rposition(is_unchanged);
        let run = lines[first.map_or(0, |before| before + 1)..].iter();
        for it in run.take_while(|it| it.sign != ' ') {
            let is_near = it.number.abs_diff(nearest.number) <= QUOTED_AROUND;
            let side = match it.sign {
                '+' => &mut place.after,
                _ => &mut place.before,
            };
            if is_near && side.len() <= 2 * QUOTED_AROUND {
                side.push(it.text.clone());
            }
        }
        place
    }
}

/// The place of a reviewer's finding, or None if `path` is not one of the changed files.
pub fn place_of(files: &[ReviewedFile], path: &str, line: Option<usize>) -> Option<Place> {
    // A model may write a path as git or a shell would.
    let without_a_prefix = ["./", "a/", "b/"].map(|prefix| path.strip_prefix(prefix));
    let mut spellings = [Some(path)].into_iter().chain(without_a_prefix).flatten();
    let file = spellings.find_map(|path| files.iter().find(|file| file.summary.path == path))?;
    Some(file.place(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::patch::file_patch;

    const PATCH: &str = "diff --git a/tax.py b/tax.py\n\
        @@ -1,2 +1,3 @@\n one\n+two\n three\n\
        @@ -40,3 +41,3 @@\n before\n-old\n+new\n after\n\\ No newline at end of file\n";

    fn place(path: &str, line: Option<usize>) -> Option<(usize, String, String)> {
        let files: Vec<_> = file_patch::files(PATCH)
            .iter()
            .map(ReviewedFile::of)
            .collect();
        let place = place_of(&files, path, line)?;
        Some((place.line, place.before.join("|"), place.after.join("|")))
    }

    #[test]
    fn a_line_of_the_final_file_leads_to_the_change_nearest_to_it() {
        assert_eq!(
            place("tax.py", Some(42)),
            Some((42, "old".into(), "new".into()))
        );
        assert_eq!(
            place("b/tax.py", Some(3)),
            Some((3, "".into(), "two".into()))
        );
        assert_eq!(place("./tax.py", None), Some((2, "".into(), "two".into())));
        assert_eq!(place("../tax.py", Some(42)), None);
    }
}
