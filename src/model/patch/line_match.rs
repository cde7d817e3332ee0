//! Whether a patch added one particular line of a file.
//!
//! The file may have changed in any way since the patch, so line numbers say nothing. A line is known by its text and
//! by that of its neighbours.

use super::file_patch::FilePatch;

/// This many lines on each side are compared, which is as many as a patch shows around a change.
const NEIGHBOURS: isize = 3;

/// A line, within the file that holds it.
pub struct LineInFile {
    /// The file's lines without the white space around them, which a formatter may have changed.
    lines: Vec<String>,
    /// The index of the line in `lines`.
    index: usize,
}

impl LineInFile {
    /// The line with this `number`, counted from 1. Returns None if `text` has no such line.
    pub fn new(text: &str, number: usize) -> Option<Self> {
        let lines: Vec<String> = text.lines().map(|line| line.trim().to_owned()).collect();
        let index = number.checked_sub(1).filter(|&index| index < lines.len())?;
        Some(Self { lines, index })
    }

    /// If `patch` adds this line, returns how many of the line's neighbours the patch also has
    /// around it. A higher number is a better match.
    pub fn agreement_with(&self, patch: &FilePatch) -> Option<usize> {
        let text = self.lines[self.index].as_str();
        let twins: Vec<usize> = (0..self.lines.len())
            .filter(|&index| index != self.index && self.lines[index] == text)
            .collect();
        // A line such as `}` could have been added anywhere, so at least one neighbour must match
        // too.
        let least = usize::from(!twins.is_empty() || !has_a_word(text));

        let mut best = None;
        for hunk in &patch.hunks {
            let kept = hunk.lines.iter().filter(|(sign, _)| *sign != '-');
            let (signs, new_lines): (Vec<char>, Vec<&str>) = kept
                .map(|(sign, line)| (*sign, without_ending(line)))
                .unzip();
            for added in (0..signs.len()).filter(|&it| signs[it] == '+' && new_lines[it] == text) {
                let agreement_at = |index| self.agreement_at(index, &new_lines, added);
                let agreement = agreement_at(self.index);
                if agreement >= least && twins.iter().all(|&it| agreement_at(it) <= agreement) {
                    best = best.max(Some(agreement));
                }
            }
        }
        best
    }

    /// Counts the neighbours of the file's line at `index` that equal those of the hunk's line at
    /// `added`. On each side, it stops at the first that differs.
    fn agreement_at(&self, index: usize, hunk: &[&str], added: usize) -> usize {
        let shared_line = |distance: isize| {
            let ours = self.lines.get(index.checked_add_signed(distance)?)?;
            let theirs = hunk.get(added.checked_add_signed(distance)?)?;
            (ours == theirs).then_some(ours)
        };
        let on_one_side = |direction: isize| {
            let shared = (1..=NEIGHBOURS).map_while(|steps| shared_line(steps * direction));
            shared.filter(|line| has_a_word(line)).count()
        };
        on_one_side(-1) + on_one_side(1)
    }
}

fn has_a_word(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

/// Trims a patch's line, and drops git's note about a missing newline if one follows.
fn without_ending(line: &str) -> &str {
    line.lines().next().unwrap_or_default().trim()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::patch::file_patch;

    const FILE: &str = "fn one() {\n    log();\n    1\n}\n\nfn two() {\n    log();\n    2\n}\n";

    /// The numbers of the lines of `FILE` that a patch with this hunk added.
    fn added_by(hunk: &str) -> Vec<usize> {
        let patch = format!("diff --git a/a b/a\n@@ -1,3 +1,8 @@\n{hunk}");
        let files = file_patch::files(&patch);
        let is_added = |number: &usize| {
            let line = LineInFile::new(FILE, *number).unwrap();
            line.agreement_with(&files[0]).is_some()
        };
        (1..=FILE.lines().count()).filter(is_added).collect()
    }

    #[test]
    fn a_line_is_told_from_its_twin_by_its_neighbours() {
        let hunk = "     log();\n     1\n }\n+\n+fn two() {\n+    log();\n+    2\n+}\n";
        assert_eq!(added_by(hunk), [5, 6, 7, 8, 9]);
    }

    #[test]
    fn a_common_line_of_code_that_is_gone_is_not_found_elsewhere() {
        assert!(added_by("+fn three() {\n+    log();\n+    3\n+}\n").is_empty());
    }

    #[test]
    fn a_line_of_its_own_is_found_however_it_is_indented_or_ended() {
        assert_eq!(added_by("-\t0\r\n+\t2\r\n"), [8]);
        assert_eq!(added_by("+2\n\\ No newline at end of file\n"), [8]);
    }
}
