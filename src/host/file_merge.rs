//! Telling whether a file is just what git makes of it in a merge, so that nobody has edited it on the way.

use super::git::Git;

/// The change between two commits, which a pull, a merge or a rebase may have brought in.
pub struct IncomingChange<'a> {
    pub git: &'a Git,
    pub from: &'a str,
    pub to: &'a str,
}

impl IncomingChange<'_> {
    /// Whether merging this change into the commit `before` gives `path` as the commit `after` has it.
    ///
    /// It is false after a conflict, and if one of the commits lacks the file.
    pub fn explains(&self, path: &str, before: &str, after: &str) -> bool {
        let merged = self.merged_into(before, path);
        merged.is_some() && merged == self.contents(after, path)
    }

    fn merged_into(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        let folder = tempfile::tempdir().ok()?;
        let mut command = vec!["merge-file".to_owned(), "--stdout".to_owned()];
        for (name, commit) in [("ours", commit), ("base", self.from), ("theirs", self.to)] {
            let file = folder.path().join(name);
            std::fs::write(&file, self.contents(commit, path)?).ok()?;
            command.push(file.to_str()?.to_owned());
        }
        let command: Vec<&str> = command.iter().map(String::as_str).collect();
        self.git.output(&command).ok()
    }

    fn contents(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        let file = format!("{commit}:{path}");
        self.git.output(&["cat-file", "blob", &file]).ok()
    }
}
