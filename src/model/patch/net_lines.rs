//! The net effect of successive hunks on one file. The file itself is not at hand, so only the
//! lines that some hunk shows are known.

use std::collections::VecDeque;

use crate::model::patch::file_patch::PatchHunk;

const CONTEXT_LINES: usize = 3;
/// A block that would take more comparisons than this is shown as removed and added whole. The
/// patch is then longer, but still right.
const MAX_COMPARISONS: usize = 4_000_000;
/// Lines with this marker are never taken to be equal, because they may have differed before they
/// were redacted.
const REDACTED: &str = "[REDACTED:";

enum Stretch {
    /// This many lines of the first version, which no hunk has shown.
    Unseen(usize),
    /// A known line, with the sign that it has in a diff from the first version to the newest.
    Line(char, String),
}

/// A file as a list of stretches. Any lines after the last stretch are unseen.
#[derive(Default)]
pub struct NetLines(Vec<Stretch>);

impl NetLines {
    /// Applies `hunks`, which are against the newest version.
    pub fn apply(&mut self, hunks: &[PatchHunk]) {
        let mut rest = VecDeque::from(std::mem::take(&mut self.0));
        let mut passed = 0;
        for hunk in hunks {
            while passed < hunk.lines_before {
                let stretch = self.next_present(&mut rest, hunk.lines_before - passed);
                passed += if let Stretch::Unseen(lines) = stretch {
                    lines
                } else {
                    1
                };
                self.0.push(stretch);
            }
            for &(sign, text) in &hunk.lines {
                if sign != '+' {
                    passed += 1;
                    if let Stretch::Line('+', added) = self.next_present(&mut rest, 1) {
                        self.0
                            .extend((sign == ' ').then_some(Stretch::Line('+', added)));
                        continue;
                    }
                }
                self.0.push(Stretch::Line(sign, text.to_owned()));
            }
        }
        self.0.extend(rest);
    }

    /// Takes the next stretch that the newest version has from `rest`, up to `most` lines of it.
    /// Removed lines on the way are copied to the result.
    fn next_present(&mut self, rest: &mut VecDeque<Stretch>, most: usize) -> Stretch {
        loop {
            match rest.pop_front() {
                Some(removed @ Stretch::Line('-', _)) => self.0.push(removed),
                Some(Stretch::Unseen(lines)) if lines > most => {
                    rest.push_front(Stretch::Unseen(lines - most));
                    return Stretch::Unseen(most);
                }
                other => return other.unwrap_or(Stretch::Unseen(most)),
            }
        }
    }

    /// Appends the lines of a file that was `added` again after this one was deleted.
    pub fn append(&mut self, added: Self) {
        self.0.extend(added.0);
    }

    /// The hunks from the first version to the newest. Each change has its context lines, because
    /// the hunk that made it had them.
    pub fn hunks(&self) -> String {
        let (mut out, mut before) = (String::new(), [0; 2]);
        for seen in self
            .0
            .split_inclusive(|stretch| matches!(stretch, Stretch::Unseen(_)))
        {
            let lines: Vec<SignedLine> = seen.iter().filter_map(Stretch::line).collect();
            let blocks = lines.chunk_by(|one, next| one.0 != ' ' && next.0 != ' ');
            write_hunks(
                &blocks.flat_map(without_undone_changes).collect::<Vec<_>>(),
                &mut before,
                &mut out,
            );
            if let Some(Stretch::Unseen(lines)) = seen.last() {
                before = before.map(|before| before + lines);
            }
        }
        out
    }
}

type SignedLine<'a> = (char, &'a str);

impl Stretch {
    fn line(&self) -> Option<SignedLine<'_>> {
        if let Self::Line(sign, text) = self {
            Some((*sign, text))
        } else {
            None
        }
    }
}

/// Turns a line that one patch removed and a later one put back into a context line. It does so for
/// the longest common subsequence of the block's two sides.
fn without_undone_changes<'a>(block: &[SignedLine<'a>]) -> Vec<SignedLine<'a>> {
    let side = |other| {
        block
            .iter()
            .filter(|line| line.0 != other)
            .map(|line| line.1)
            .collect::<Vec<_>>()
    };
    let (old, new) = (side('+'), side('-'));
    if block.len() == 1 || old.len() * new.len() > MAX_COMPARISONS {
        return block.to_vec();
    }
    let is_same = |o: usize, n: usize| old[o] == new[n] && !old[o].contains(REDACTED);
    // `common[o][n]` is the number of lines that `old[o..]` and `new[n..]` have in common.
    let mut common = vec![vec![0u16; new.len() + 1]; old.len() + 1];
    for o in (0..old.len()).rev() {
        for n in (0..new.len()).rev() {
            common[o][n] = if is_same(o, n) {
                common[o + 1][n + 1] + 1
            } else {
                common[o + 1][n].max(common[o][n + 1])
            };
        }
    }
    let (mut lines, mut o, mut n) = (Vec::new(), 0, 0);
    while o < old.len() || n < new.len() {
        let line = if o < old.len() && n < new.len() && is_same(o, n) {
            (' ', old[o])
        } else if n == new.len() || o < old.len() && common[o + 1][n] >= common[o][n + 1] {
            ('-', old[o])
        } else {
            ('+', new[n])
        };
        o += usize::from(line.0 != '+');
        n += usize::from(line.0 != '-');
        lines.push(line);
    }
    lines
}

/// Writes `lines` as hunks. `before` holds the numbers of old and new lines that precede them, and
/// is advanced past them.
fn write_hunks(lines: &[SignedLine], before: &mut [usize; 2], out: &mut String) {
    let lengths = |lines: &[SignedLine]| {
        ['+', '-'].map(|other| lines.iter().filter(|line| line.0 != other).count())
    };
    let mut pass = |lines: &[SignedLine]| {
        let [old, new] = lengths(lines);
        *before = [before[0] + old, before[1] + new];
        *before
    };
    let range = |before: usize, length: usize| match length {
        0 => format!("{before},0"),
        1 => format!("{}", before + 1),
        _ => format!("{},{length}", before + 1),
    };
    let changed: Vec<usize> = (0..lines.len())
        .filter(|&place| lines[place].0 != ' ')
        .collect();
    let mut passed = 0;
    for near in changed.chunk_by(|one, next| next - one <= 2 * CONTEXT_LINES + 1) {
        let (start, end) = (
            near[0].saturating_sub(CONTEXT_LINES),
            near[near.len() - 1] + 1 + CONTEXT_LINES,
        );
        let hunk = &lines[start..end.min(lines.len())];
        let ([old_before, new_before], [old, new]) = (pass(&lines[passed..start]), lengths(hunk));
        *out += &format!(
            "@@ -{} +{} @@\n",
            range(old_before, old),
            range(new_before, new)
        );
        for (sign, text) in hunk {
            out.push(*sign);
            *out += text;
        }
        passed = start;
    }
    pass(&lines[passed..]);
}
