//! Small operations on text that several rules share.

/// Whether keel treats `c` as white space. Unlike Rust, it includes the four ASCII separators.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c)
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub fn is_blank(text: &str) -> bool {
    trim(text).is_empty()
}

/// The longest prefix of `text` that fits in `bytes` without splitting a character.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The longest suffix of `text` that fits in `bytes` without splitting a character.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Shortens `text` to `chars` characters, and adds an ellipsis if anything was cut.
pub fn clip(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end_matches(is_space)),
        None => text.to_owned(),
    }
}

/// The number of bytes to reserve for a [`gap_notice`].
pub const GAP_NOTICE_BYTES: usize = 80;

pub fn gap_notice(left_out: u64, total: u64) -> String {
    format!("\n… ({left_out} of {total} bytes left out) …\n")
}

/// Shortens `text` to `bytes` by cutting out its middle, and says there how much was left out.
pub fn head_and_tail(text: String, bytes: usize) -> String {
    if text.len() <= bytes {
        return text;
    }
    let half = bytes.saturating_sub(GAP_NOTICE_BYTES) / 2;
    let (start, end) = (head(&text, half), tail(&text, half));
    format!(
        "{start}{}{end}",
        gap_notice(
            (text.len() - start.len() - end.len()) as u64,
            text.len() as u64
        )
    )
}

/// A number with its noun in the singular or the plural, such as `1 file` or `2 files`.
pub fn count<N: std::fmt::Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    let plural = if number == N::from(1) { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// Lists the first `most` names and counts the rest, as in `a, b, c and 4 more`.
pub fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names
        .by_ref()
        .take(most)
        .map(|name| clip(name.as_ref(), 120))
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn short_commit(commit: &str) -> &str {
    head(commit, 7)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn head_and_tail_states_the_gap_and_keeps_whole_characters() {
        let cut = head_and_tail("é".repeat(500), 101);
        assert_eq!(cut, "ééééé\n… (980 of 1000 bytes left out) …\nééééé");
        assert_eq!(head_and_tail("short".into(), 101), "short");
    }

    #[test]
    fn lists_say_how_many_they_leave_out() {
        assert_eq!(some_of(["a", "b", "c"], 2), "a, b and 1 more");
        assert_eq!(some_of(["a", "b"], 2), "a, b");
    }
}
