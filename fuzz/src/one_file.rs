//! Builds a change of a single file, for the targets that feed the audit.

use crate::audit::change::{Change, Tree};
use crate::ecosystem::source::languages::all_languages;

struct OneFile<'a> {
    paths: [String; 1],
    content: &'a [u8],
}

impl Tree for OneFile<'_> {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.has(path).then(|| self.content.to_vec())
    }

    fn is_too_large(&self, _: &str) -> bool {
        false
    }

    fn link_target(&self, _: &str) -> Option<String> {
        None
    }
}

/// Returns the path of a file in `folder`, in the language that `choice` picks.
pub fn source_path(folder: &str, choice: u8) -> String {
    let languages: Vec<_> = all_languages().collect();
    let language = languages[usize::from(choice) % languages.len()];
    let extension = language.extensions.split(' ').next().unwrap();
    format!("{folder}/a.{extension}")
}

/// Calls `examine` with the change and the file's new content. The first zero byte in `versions`
/// separates the old content from the new. Without one, the old content is empty.
pub fn with_a_change_of(path: &str, versions: &[u8], examine: impl FnOnce(&Change, &[u8])) {
    let (old, new) = match memchr::memchr(0, versions) {
        Some(zero) => (&versions[..zero], &versions[zero + 1..]),
        None => (&[][..], versions),
    };
    let [start, end] = [old, new].map(|content| OneFile {
        paths: [path.to_owned()],
        content,
    });
    let change = Change {
        start: &start,
        end: &end,
        paths: start.paths(),
        test_globs: &Default::default(),
        cache: Default::default(),
    };
    examine(&change, new);
}
