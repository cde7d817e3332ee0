//! Helpers that take apart the lines that test runners print.

use crate::model::text;

/// Returns the number before `label` in a list such as `2 failed, 5 passed`, or 0 if there is none.
pub fn count_of(list: &str, label: &str) -> i64 {
    let number_before = |(at, _)| {
        let before = list[..at].strip_suffix(' ')?;
        number(&before[before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..])
    };
    list.match_indices(label)
        .find_map(number_before)
        .unwrap_or(0)
}

/// Parses a count. It is limited to 32 bits, so that adding several counts cannot overflow.
pub fn number(digits: &str) -> Option<i64> {
    if digits.starts_with('+') {
        return None;
    }
    digits.parse::<u32>().ok().map(i64::from)
}

/// Splits `2) cart adds` into its number and its title.
pub fn numbered_title(text: &str) -> Option<(i64, &str)> {
    let (position, title) = text.split_once(") ")?;
    Some((number(position)?, title))
}

/// Returns the number of spaces at the start of a line, and the rest of the line.
pub fn split_indent(line: &str) -> (usize, &str) {
    let spaces = line.bytes().take_while(|&byte| byte == b' ').count();
    (spaces, &line[spaces..])
}

/// Removes the time from the end of a title such as `adds (12 ms)` or `adds (0.3s)`.
pub fn without_duration(title: &str) -> &str {
    let is_duration = |time: &str| {
        let unit = time.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        unit.len() < time.len() && matches!(unit.trim_start(), "ms" | "s")
    };
    match title
        .strip_suffix(')')
        .and_then(|title| title.rsplit_once(" ("))
    {
        Some((title, time)) if is_duration(time) => title,
        _ => title,
    }
}

/// Returns the title in a line such as `==== title ====`, where `mark` is the character on both
/// sides.
pub fn banner_title(line: &str, mark: char) -> Option<&str> {
    let inner = line
        .strip_prefix(mark)?
        .strip_suffix(mark)?
        .trim_matches(mark);
    inner.strip_prefix(' ')?.strip_suffix(' ')
}

/// True if a shell command contains this word.
pub fn command_has_word(command: &str, word: &str) -> bool {
    command
        .split(|c: char| c.is_whitespace() || "'\";&|()=:".contains(c))
        .any(|found| found == word)
}

/// The titles of the groups around a line, in output that shows nesting by indentation.
#[derive(Default)]
pub struct GroupTitles(Vec<(usize, String)>);

impl GroupTitles {
    const MAX_DEPTH: usize = 32;
    const MAX_TITLE_BYTES: usize = 2048;

    pub fn enter(&mut self, indent: usize, title: &str) {
        self.leave(indent);
        if self.0.len() < Self::MAX_DEPTH {
            self.0
                .push((indent, text::head(title, Self::MAX_TITLE_BYTES).to_owned()));
        }
    }

    /// Leaves the groups at `indent` and deeper, and returns the title of the one at `indent`.
    pub fn leave(&mut self, indent: usize) -> Option<String> {
        let outer = self.0.partition_point(|(depth, _)| *depth < indent);
        self.0
            .drain(outer..)
            .next()
            .filter(|(depth, _)| *depth == indent)
            .map(|(_, title)| title)
    }

    /// Returns the titles of the groups around a line at `indent`, outermost first.
    pub fn titles(&self, indent: usize) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(depth, _)| *depth < indent)
            .map(|(_, title)| title.as_str())
    }

    pub fn path(&self, indent: usize) -> String {
        self.titles(indent).collect::<Vec<_>>().join(" > ")
    }
}

/// True if `name` is the path of a JavaScript or TypeScript file.
pub fn is_javascript_file(name: &str) -> bool {
    let extensions = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
    let is_path = name.starts_with('/') || !name.contains(' ');
    is_path
        && name
            .rsplit_once('.')
            .is_some_and(|(_, extension)| extensions.contains(&extension))
}
