//! Paths as git gives them: relative to the root of the repository, with `/` between the names.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folder that holds the file. It is empty for a file at the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The file's name up to its last dot.
pub fn stem(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or(file_name(path), |(stem, _)| stem)
}

/// Resolves `relative` against `folder`. For example, `a/b` and `../c` give `a/c`.
pub fn joined(folder: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether the last whole names of `path` are `end`. So `a/b/c` ends with `b/c`, and `ab/c` does
/// not.
pub fn ends_with(path: &str, end: &str) -> bool {
    path.strip_suffix(end)
        .is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// Whether `name` matches any pattern in `list`, where the patterns are separated by spaces.
pub fn is_one_of(name: &str, list: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|pattern| matches(name, pattern))
}

/// Whether `name` matches `pattern`, in which `*` stands for any text and no other character is
/// special.
pub fn matches(name: &str, pattern: &str) -> bool {
    // An audit asks this millions of times, and the first or the last byte nearly always settles it.
    let differs = |of_the_pattern: Option<&u8>, of_the_name| {
        of_the_pattern != Some(&b'*') && of_the_pattern != of_the_name
    };
    let (pattern_bytes, name_bytes) = (pattern.as_bytes(), name.as_bytes());
    if differs(pattern_bytes.first(), name_bytes.first())
        || differs(pattern_bytes.last(), name_bytes.last())
    {
        return false;
    }
    let Some((first, rest)) = pattern.split_once('*') else {
        return name == pattern;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name
        .strip_prefix(first)
        .and_then(|name| name.strip_suffix(last));
    middle
        .split('*')
        .fold(inside, |left, part| Some(left?.split_once(part)?.1))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_is_resolved() {
        assert_eq!(
            [
                joined("a/b", "../c/./d"),
                joined("", "./a"),
                joined("", "../a")
            ],
            ["a/c/d", "a", "../a"]
        );
    }
}
