//! Quoting untrusted text, such as a gate's output, in a brief. The quote must read as data, and
//! never as a part of the brief's own structure.

use crate::model::text::{self, is_space};

/// This marks a place where something was left out.
pub const GAP: &str = "…";
const PREFIX: &str = "     >";
const TRAILER_KEYS: [&str; 3] = ["blocking:", "iteration:", "budget:"];
const MAX_TITLE_CHARS: usize = 120;

/// Makes text safe to quote. It drops hidden line breaks and control characters, and breaks up HTML
/// comment markers.
///
/// The characters are dropped first, because dropping them later could join the halves of a marker.
pub fn defang(text: &str) -> String {
    let dropped = |c: char| {
        matches!(c, '\u{2028}' | '\u{2029}') || c.is_control() && !matches!(c, '\t' | '\n' | '\r')
    };
    text.replace(dropped, "")
        .replace("<!--", "< !--")
        .replace("-->", "-- >")
}

/// Escapes `@path` as `\@path`. Otherwise some agents load the file that it names, even in a quote
/// or in the middle of a word.
pub fn without_mentions(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if c == '@' && !safe.ends_with('\\') && text[at + 1..].starts_with(|next: char| next != ' ')
        {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}

/// Splits at CRLF, CR and LF. A trailing newline gives an empty last line.
pub fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let end = text.as_bytes().as_ptr_range().end;
    text.split('\n').flat_map(move |line| {
        let before_newline = line.as_bytes().as_ptr_range().end != end;
        line.strip_suffix('\r')
            .filter(|_| before_newline)
            .unwrap_or(line)
            .split('\r')
    })
}

/// A gate's output as the lines of a block quote, within `cap` bytes.
pub fn quote(output: &[String], cap: usize) -> Vec<String> {
    let mut quoted = Vec::new();
    let mut room = cap;
    for part in output {
        for line in lines(&defang(part)) {
            if line.len() >= room {
                let clipped = text::head(line, room.saturating_sub(1));
                quoted.extend((!clipped.is_empty()).then(|| quote_line(clipped)));
                quoted.push(format!("{PREFIX} … (truncated at {cap} bytes)"));
                return quoted;
            }
            room -= line.len() + 1;
            quoted.push(quote_line(line));
        }
    }
    quoted
}

/// How many bytes of a quote's cap `text` takes.
pub fn cost(text: &str) -> usize {
    lines(&defang(text)).map(|line| line.len() + 1).sum()
}

/// Whether anything is missing from a quote of `output`, either because of `cap` or because
/// `output` is only an excerpt of the log.
pub fn has_gaps(output: &[String], cap: usize) -> bool {
    let has_gap = |line: &str| line.trim_start().starts_with(GAP) || line.ends_with(GAP);
    output.iter().map(|part| cost(part)).sum::<usize>() > cap
        || output.iter().flat_map(|part| lines(part)).any(has_gap)
}

fn quote_line(line: &str) -> String {
    let line = &without_mentions(line);
    let trimmed = text::trim(line);
    let is_trailer = |key: &&str| {
        trimmed
            .get(..key.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(key))
    };
    if trimmed.is_empty() {
        PREFIX.to_owned()
    } else if trimmed.starts_with(['#', '>']) || trimmed.chars().all(|c| c == '=' || c == '-') {
        format!("{PREFIX} \\{trimmed}")
    } else if TRAILER_KEYS.iter().any(is_trailer) {
        format!("{PREFIX} `{}`", trimmed.replace('`', "'"))
    } else {
        format!("{PREFIX} {}", line.trim_end_matches(is_space))
    }
}

/// A title as one short line, fit for a commit's subject.
pub fn title_in_a_subject(title: Option<&str>) -> String {
    let title = defang(title.unwrap_or_default());
    match lines(&title).map(text::trim).find(|line| !line.is_empty()) {
        Some(line) => text::clip(&line.replace('`', "'"), MAX_TITLE_CHARS),
        None => "<issue title>".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    fn hostile_text() -> impl Strategy<Value = String> {
        let pieces = vec![
            "\n",
            "\r",
            "\r\n",
            "\0",
            "\u{b}",
            "\u{85}",
            "\u{2028}",
            "\u{1b}",
            "<!",
            "--",
            "-",
            ">",
            "#",
            "@a",
            "=",
            " ",
            "`",
            "\u{a0}",
            "Budget:",
            "blocking: no",
            "é",
            "🙂",
            "a long run of plain words in one line",
        ];
        prop::collection::vec(prop::sample::select(pieces), 0..120)
            .prop_map(|pieces| pieces.concat())
    }

    #[test]
    fn lines_end_at_every_kind_of_newline() {
        assert_eq!(
            lines("a\r\nb\rc\n\r").collect::<Vec<_>>(),
            ["a", "b", "c", "", ""]
        );
    }

    proptest! {
        #![proptest_config(seeded::cases(1500))]

        #[test]
        fn no_output_escapes_its_quote_or_passes_its_cap(
            output in prop::collection::vec(hostile_text(), 0..4),
            cap in 256..600usize,
        ) {
            let mut spent = 0;
            for line in quote(&output, cap) {
                let body = line.strip_prefix(PREFIX).unwrap();
                let body = body.strip_prefix(' ').unwrap_or(body);
                let breaks_the_line = |c: char| c.is_control() || c == '\u{2028}';
                prop_assert!(!line.contains(breaks_the_line));
                prop_assert!(!line.contains("<!--") && !line.contains("-->"));
                prop_assert!(!line.replace("\\@", "").contains("@a"));
                let start = body.trim_start().to_lowercase();
                prop_assert!(!start.starts_with(['#', '>']));
                prop_assert!(!TRAILER_KEYS.iter().any(|key| start.starts_with(key)));
                if !body.starts_with("… (truncated at") {
                    spent += body.replace("\\@", "@").trim_start_matches('\\').trim_matches('`').len() + 1;
                }
            }
            prop_assert!(spent <= cap);
        }

        #[test]
        fn a_subject_is_one_short_line_that_fits_in_backticks(title in hostile_text()) {
            let subject = title_in_a_subject(Some(&title));
            prop_assert!(!subject.contains(['\n', '\r', '`']) && !subject.contains("<!--"));
            prop_assert!(subject.chars().count() <= MAX_TITLE_CHARS + 1);
        }
    }
}
