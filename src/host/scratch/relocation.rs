//! Turning the user's paths into those of their copies.
//!
//! A settings file may name the worktree in many ways: through a symbolic link, from `~`, or escaped as in a URL or in
//! JSON. So each path in a text is followed on the disk, one name at a time, to see whether it leads to a folder that
//! has a copy.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::ops::Bound;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::seals;
use super::spelling::{self, PathSpelling};
use super::variables::{GateVariables, VariableChanges};
use crate::ecosystem::scratch::all_knowledge;
use crate::host::paths;

/// Paths are not followed into these folders, because their links lead somewhere else for each process.
const VIRTUAL_FOLDERS: [&str; 3] = ["/proc", "/dev", "/sys"];

/// The user's folders that have copies, and the means to rewrite paths into them.
#[derive(Clone, Default)]
pub struct Relocation {
    /// The path of each folder with that of its copy. The longest path comes first.
    moves: Vec<(PathBuf, PathBuf)>,
    /// The user's home folder, and the ways to write it in front of a slash.
    home: Option<(PathBuf, Vec<String>)>,
    /// The names in each folder that a path has led through, or None for a folder that cannot be listed. Most slashes
    /// in a text begin no path, and this spares a system call for each.
    listings: RefCell<HashMap<OsString, Option<BTreeSet<OsString>>>>,
}

/// A path in a text that leads to something with a copy.
struct FoundPath {
    start: usize,
    end: usize,
    /// What to write in its place.
    replacement: Vec<u8>,
}

impl Relocation {
    pub fn of_worktree(worktree: &Path, root: &Path, variables: &GateVariables) -> Self {
        let mut home_words = ["~", "$HOME", "${HOME}"].map(String::from).to_vec();
        if let Some(user) = variables.path("USER") {
            home_words.push(format!("~{}", user.display()));
        }
        let home = variables.path("HOME");
        let mut relocation = Self {
            home: home.map(|home| (paths::resolve(&home), home_words)),
            ..Self::default()
        };
        relocation.add(worktree, root);
        relocation
    }

    pub fn add(&mut self, original: &Path, copy: &Path) {
        for from in [original.components().collect(), paths::resolve(original)] {
            if !self.moves.iter().any(|(known, _)| *known == from) {
                self.moves.push((from, copy.into()));
            }
        }
        self.moves
            .sort_by_key(|(from, _)| std::cmp::Reverse(from.as_os_str().len()));
    }

    /// A hash of all that decides which texts have a path to relocate.
    pub fn fingerprint(&self) -> u64 {
        let originals: Vec<&PathBuf> = self.moves.iter().map(|(from, _)| from).collect();
        seals::hash_of((originals, &self.home))
    }

    /// Returns the path of the copy of `path`, or None if it has no copy.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        self.moves
            .iter()
            .find_map(|(from, to)| Some(to.iter().chain(path.strip_prefix(from).ok()?).collect()))
    }

    /// Returns where the copy of a symbolic link has to lead, or None if the link's target has no copy.
    pub fn link_target(&self, target: &Path) -> Option<PathBuf> {
        // A package that is linked globally leads out of the worktree and, by a second link, back in.
        self.path(&paths::resolve_folder_of(target))
            .or_else(|| self.path(&paths::resolve(target)))
    }

    /// Whether a folder that has a copy is directly under the root, as `/app` is in a container. In other people's
    /// code, such a word is more likely a route or the end of another path.
    pub fn has_an_ambiguous_path(&self) -> bool {
        let is_short = |path: &Path| path.components().count() <= 2;
        self.moves.iter().any(|(from, _)| is_short(from))
    }

    /// Returns `text` with its paths relocated, or None if it has no path to relocate. Only whole paths count: `/a/b` is
    /// not in `/a/bc`, in `/c/a/b` or in `/a/b/../c`.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (mut relocated, mut done) = (Vec::new(), 0);
        for position in memchr::memchr2_iter(b'/', b'%', text) {
            if position >= done
                && let Some(found) = self.path_at(text, position)
                && found.start >= done
            {
                relocated.extend(&text[done..found.start]);
                relocated.extend(found.replacement);
                done = found.end;
            }
        }
        (done > 0).then(|| [&relocated, &text[done..]].concat())
    }

    /// New values for the variables that name a folder with a copy, such as PATH.
    pub fn variables(&self, variables: &GateVariables) -> VariableChanges {
        let is_fixed = |name: &OsStr| {
            let mut fixed = all_knowledge().flat_map(|knowledge| knowledge.fixed_variables);
            name.as_bytes().starts_with(b"LOOPDB_") || fixed.any(|fixed| name == *fixed)
        };
        let movable = variables.0.iter().filter(|(name, _)| !is_fixed(name));
        movable
            .filter_map(|(name, value)| {
                let relocated = OsString::from_vec(self.text(value.as_bytes())?);
                Some((name.clone(), Some(relocated)))
            })
            .collect()
    }

    /// Returns the path whose first slash is at `position`, if it leads to something that has a copy.
    fn path_at(&self, text: &[u8], position: usize) -> Option<FoundPath> {
        let slash = spelling::start_of_slash(text, position)?;
        let before = &text[..slash];
        let (start, folder) = match self.home_at_the_end_of(before) {
            Some(found) => found,
            None if spelling::may_precede_a_path(before) => (slash, Path::new("/")),
            None => return None,
        };
        let rest = &text[slash..];
        let plain = (start == slash).then(|| self.plain_path(rest)).flatten();
        let (length, replacement) = plain.or_else(|| {
            let (length, copy) = self.follow(folder, rest)?;
            let spelling = PathSpelling::of(&rest[..length], before);
            Some((length, spelling.write(&copy)))
        })?;
        Some(FoundPath {
            start,
            end: slash + length,
            replacement,
        })
    }

    /// If `text` ends in a word for the home folder, such as `~`, returns where that word starts, and the folder.
    fn home_at_the_end_of(&self, text: &[u8]) -> Option<(usize, &Path)> {
        let (home, words) = self.home.as_ref()?;
        let before = words
            .iter()
            .find_map(|word| text.strip_suffix(word.as_bytes()))?;
        spelling::may_precede_a_path(before).then_some((before.len(), home))
    }

    /// If `text` starts with the very path of a folder that has a copy, returns that path's length and the copy's path.
    fn plain_path(&self, text: &[u8]) -> Option<(usize, Vec<u8>)> {
        self.moves.iter().find_map(|(from, to)| {
            let rest = text.strip_prefix(from.as_os_str().as_bytes())?;
            let goes_on = rest.first().is_some_and(|&it| spelling::is_in_a_name(it));
            let is_whole = !goes_on && !spelling::leads_to_the_parent(rest);
            is_whole.then(|| (text.len() - rest.len(), to.as_os_str().as_bytes().to_vec()))
        })
    }

    /// Follows the path at the start of `text` from `folder`, until it comes to something that has a copy. Returns how
    /// much of the text that took, and the copy.
    fn follow(&self, folder: &Path, text: &[u8]) -> Option<(usize, PathBuf)> {
        // Most slashes begin a comment or a regular expression. The byte after them rules nearly all of those out.
        let (first_byte, _) = spelling::first_byte(&text[spelling::length_of_slash(text)?..])?;
        if first_byte != b'.' && !self.may_have_a_name_beginning_with(folder, first_byte) {
            return None;
        }
        let (mut reached, mut length) = (folder.to_owned(), 0);
        loop {
            let is_first_name = length == 0;
            length += spelling::length_of_slash(&text[length..])?;
            if !is_first_name && spelling::length_of_slash(&text[length..]).is_some() {
                continue;
            }
            let (written_length, entry) = spelling::possible_names(&text[length..])
                .into_iter()
                .rev()
                .find_map(|(written, name)| Some((written, self.entry(&reached, &name)?)))?;
            (reached, length) = (entry, length + written_length);
            if !spelling::leads_to_the_parent(&text[length..])
                && let Some(copy) = self.path(&reached)
            {
                return Some((length, copy));
            }
        }
    }

    /// Returns where `name` in `folder` really is, or None if there is no such entry.
    fn entry(&self, folder: &Path, name: &OsStr) -> Option<PathBuf> {
        if name == "." || name == ".." {
            // `/../x` is the end of a relative path far more often than a path from the root.
            let parent = folder.parent()?;
            return Some(if name == "." { folder } else { parent }.to_owned());
        }
        if !self.may_have(folder, |names| names.contains(name)) {
            return None;
        }
        let entry = folder.join(name);
        if VIRTUAL_FOLDERS.iter().any(|it| entry == Path::new(it)) {
            return None;
        }
        if entry.symlink_metadata().ok()?.is_symlink() {
            return entry.canonicalize().ok();
        }
        Some(entry)
    }

    fn may_have_a_name_beginning_with(&self, folder: &Path, byte: u8) -> bool {
        let bytes = [byte];
        let from_that_byte = (Bound::Included(OsStr::from_bytes(&bytes)), Bound::Unbounded);
        self.may_have(folder, |names| {
            let next = names.range::<OsStr, _>(from_that_byte).next();
            next.is_some_and(|name| name.as_bytes().starts_with(&bytes))
        })
    }

    /// Asks `has_it` about the names in `folder`. A folder that cannot be listed may have any name.
    fn may_have(&self, folder: &Path, has_it: impl Fn(&BTreeSet<OsString>) -> bool) -> bool {
        let mut listings = self.listings.borrow_mut();
        if let Some(listing) = listings.get(folder.as_os_str()) {
            return listing.as_ref().is_none_or(has_it);
        }
        let entries = std::fs::read_dir(folder).ok();
        let listing = entries.map(|it| it.flatten().map(|entry| entry.file_name()).collect());
        let answer = listing.as_ref().is_none_or(has_it);
        listings.insert(folder.into(), listing);
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_found_however_it_is_written() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let worktree = top.join("my app");
        std::fs::create_dir_all(worktree.join("data")).unwrap();
        std::fs::create_dir(top.join("other")).unwrap();
        std::os::unix::fs::symlink(&worktree, top.join("alias")).unwrap();
        std::os::unix::fs::symlink("my app/data", top.join("inner")).unwrap();
        let variables = GateVariables([("HOME".into(), top.clone().into())].into());
        let relocation = Relocation::of_worktree(&worktree, Path::new("/s/my app"), &variables);
        let top = top.to_str().unwrap();
        let relocated = |text: &str| {
            let text = text
                .replace("TOP", top)
                .replace("JSON", &top.replace('/', "\\/"))
                .replace("QUERY", &top.replace('/', "%2F"));
            let relocated = relocation.text(text.as_bytes())?;
            Some(String::from_utf8(relocated).unwrap())
        };
        for (text, expected) in [
            ("db: TOP/my app/a.db", "db: /s/my app/a.db"),
            (
                "'TOP/alias/a.db' 'TOP/alias'",
                "'/s/my app/a.db' '/s/my app'",
            ),
            ("'TOP/inner/a.db'", "'/s/my app/data/a.db'"),
            ("'TOP//other/./../my app/a'", "'/s/my app/a'"),
            ("'TOP/my app/../my app/a'", "'/s/my app/a'"),
            (
                "'~/my app/a' '$HOME/alias/b'",
                "'/s/my app/a' '/s/my app/b'",
            ),
            ("sqlite:///TOP/my app/a", "sqlite:////s/my app/a"),
            ("file://TOP/my%20app/a", "file:///s/my%20app/a"),
            (
                "file://localhostTOP/my%20app",
                "file://localhost/s/my%20app",
            ),
            ("x?db=QUERY%2Fmy%20app%2Fa", "x?db=%2Fs%2Fmy%20app%2Fa"),
            (r#""JSON\/my app\/a""#, r#""\/s\/my app\/a""#),
            (r"cd TOP/my\ app/a", r"cd /s/my\ app/a"),
            (
                "${DB:-TOP/my app/a} -ITOP/my app",
                "${DB:-/s/my app/a} -I/s/my app",
            ),
        ] {
            assert_eq!(relocated(text).as_deref(), Some(expected), "{text}");
        }
        for text in [
            "TOP/my apple",
            "/elsewhereTOP/my app",
            "TOP/my app/../other",
            "https://example.comTOP/alias",
            "${PREFIX}TOP/alias",
            "~/other 1/2 50% // / \\/ %2",
        ] {
            assert_eq!(relocated(text), None, "{text}");
        }
    }
}
