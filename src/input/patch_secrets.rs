//! Redacts a patch. The result has the same lines as the original, and a line without a secret is
//! unchanged byte for byte.

use std::ops::Range;

use super::escapes;
use super::redact::Redactor;
use crate::model::patch::capture::CapturedPatch;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::file_patch;

/// The range of a line that a secret covers, and the text that replaces it.
struct HiddenPart {
    range: Range<usize>,
    replacement: String,
}

/// Returns the text of the patch with its secrets redacted.
pub fn clean(patch: CapturedPatch, redactor: &Redactor) -> String {
    // A secret in a path is already counted where the list of changed files is redacted.
    let clean_header = |header: String| {
        header
            .split_inclusive('\n')
            .map(|line| clean_line(line, &redactor.uncounted()))
            .collect()
    };
    patch.into_text(clean_header, |hunks| clean_hunks(&hunks, redactor))
}

/// True if `redactor` finds a secret in a patch that was already redacted when it was stored.
pub fn would_change(patch: &str, redactor: &Redactor) -> bool {
    file_patch::files(patch).iter().any(|file| {
        let side_without = |other_sign: char| -> String {
            let lines = file.hunks.iter().flat_map(|hunk| &hunk.lines);
            let own = lines.filter(|(sign, _)| *sign != other_sign);
            own.map(|(_, text)| *text).collect()
        };
        let paths = file.old.iter().chain(&file.new).map(|it| it.plain_path());
        let mut texts = paths.chain(['+', '-'].map(side_without));
        texts.any(|text| redactor.would_change(&text))
    })
}

pub fn clean_paths(file: &mut ChangedFile, redactor: &Redactor) {
    file.path = redactor.clean(&file.path);
    if let Some(source) = &mut file.source {
        *source = redactor.clean(source);
    }
}

/// Redacts the hunks of one file. The redaction rules expect a file's own text, so the old side and
/// the new side are searched separately, without the leading `-` and `+`.
fn clean_hunks(hunks: &str, redactor: &Redactor) -> String {
    let lines: Vec<&str> = hunks.split_inclusive('\n').collect();
    let mut hidden: Vec<(usize, HiddenPart)> = Vec::new();
    let has = |sign: &char| lines.iter().any(|line| line.starts_with(*sign));
    for sign in ['-', '+'].into_iter().filter(has) {
        hidden.extend(secrets_of_side(&lines, sign, redactor));
    }
    hidden.sort_by_key(|(line, part)| (*line, part.range.start));
    let mut hidden = hidden.into_iter().peekable();
    let mut clean = String::with_capacity(hunks.len());
    for (number, line) in lines.into_iter().enumerate() {
        let (start, mut from) = (clean.len(), 0);
        while let Some((_, HiddenPart { range, replacement })) =
            hidden.next_if(|(line, _)| *line == number)
        {
            // A context line belongs to both sides, so its secret is found twice.
            if range.start >= from {
                clean.extend([&line[from..range.start], &replacement]);
            }
            from = from.max(range.end);
        }
        clean += &line[from..];
        if escapes::strip(line) != line {
            // A terminal escape in the middle of a secret hides it from the search above.
            let text = clean.split_off(start + 1);
            clean += &clean_line(&text, redactor);
        }
    }
    clean
}

/// Returns the secrets on one side of the patch, each with the index of its line in `lines`. `sign`
/// is `-` for the old side and `+` for the new one.
fn secrets_of_side(lines: &[&str], sign: char, redactor: &Redactor) -> Vec<(usize, HiddenPart)> {
    let (mut text, mut starts) = (String::new(), Vec::new());
    for (number, line) in lines.iter().enumerate() {
        if let Some(content) = line.strip_prefix([' ', sign]) {
            starts.push((text.len(), number));
            text += content;
        }
    }
    let hits = redactor.find_secrets(&text);
    // This call only counts the secrets. The caller replaces them line by line.
    redactor.apply(&text, &hits, &mut |_| {});
    let mut hidden = Vec::new();
    for hit in hits {
        let first = starts
            .partition_point(|(start, _)| *start <= hit.secret.start)
            .saturating_sub(1);
        for &(start, number) in starts[first..]
            .iter()
            .take_while(|(start, _)| *start < hit.secret.end)
        {
            let line_end = lines[number].trim_end_matches(['\r', '\n']).len();
            let range = 1 + hit.secret.start.saturating_sub(start)
                ..line_end.min(1 + hit.secret.end - start);
            if !range.is_empty() {
                hidden.push((
                    number,
                    HiddenPart {
                        range,
                        replacement: hit.replacement.replace('\n', " "),
                    },
                ));
            }
        }
    }
    hidden
}

/// Redacts one line. If it has no secret it is returned unchanged, including its terminal escapes.
fn clean_line(line: &str, redactor: &Redactor) -> String {
    let (text, before) = (line.trim_end_matches('\n'), redactor.count());
    let clean = redactor.clean(text);
    if redactor.count() > before {
        clean.replace('\n', " ") + &line[text.len()..]
    } else {
        line.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_hidden_on_both_sides_and_each_line_stays() {
        let (old, new) = (
            "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7",
            "kqhkiG9w0BAQEFAASCBKcwggSjMIIEvQIBAD",
        );
        let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
        let hunks = format!("@@ -1,4 +1,4 @@\n {begin}\n-{old}\r\n+{new}\n {end}\n after\n");
        let clean = clean_hunks(&hunks, &Redactor::default());
        assert!(
            !clean.contains(old) && !clean.contains(new) && clean.ends_with("\n after\n"),
            "{clean}"
        );
        assert_eq!(
            clean.lines().map(|line| &line[..1]).collect::<String>(),
            "@ -+  "
        );
    }

    #[test]
    fn escapes_stay_unless_they_break_up_a_secret() {
        let (plain, redactor) = ("@@ -0,0 +1 @@\n+\x1b[31mred\x0c\r\n", Redactor::default());
        assert_eq!(clean_hunks(plain, &redactor), plain);
        let broken = format!("@@ -0,0 +1 @@\n+gh\x1b[0mp_{}\n", "aB3dE5fG7hJ9".repeat(3));
        assert!(clean_hunks(&broken, &redactor).starts_with("@@ -0,0 +1 @@\n+[REDACTED:"));
        assert_eq!(redactor.count(), 1);
    }
}
