//! The `.git` folder of a scratch checkout.
//!
//! It borrows the user's objects, and has the user's branches and tags. It has no remote and no hooks, so a gate can
//! ask git questions in the checkout but cannot reach the user's repository through it.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix_index::hash::Kind as HashKind;

use super::files;
use crate::host::git::{Git, fields};
use crate::model::error::{Error, Result};

/// The user's settings that a gate's `git status` and `git diff` need.
const INHERITED_SETTINGS: &str = r"^(core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|attributesfile|excludesfile)$|filter\.|user\.)";

/// The files of that folder, each with its content. They are gathered once, and written anew for every checkout.
pub struct RepositoryTemplate(Vec<(&'static str, Vec<u8>)>);

impl RepositoryTemplate {
    /// Asks the user's repository for all that is needed. `new_git_dir` is used as a place to work in.
    pub fn gather(git: &Git, hash: HashKind, new_git_dir: &Path) -> Result<Self> {
        let common_dir = git.path(&["--git-common-dir"])?;
        let objects = common_dir.join("objects").as_os_str().as_bytes().to_vec();
        // Gates ask for tags and branches, as in `git describe` and `git diff origin/main`.
        let refs = git.output(&[
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        ])?;
        let mut contents = vec![
            ("objects/info/alternates", objects),
            ("packed-refs", refs),
            ("config", config_file(git, hash, new_git_dir)?),
        ];
        for name in ["shallow", "info/exclude", "info/attributes"] {
            if let Ok(content) = fs::read(common_dir.join(name)) {
                contents.push((name, content));
            }
        }
        Ok(Self(contents))
    }

    /// Replaces whatever is at `new_git_dir`. The repository still lacks its `HEAD` and its index.
    pub fn write_to(&self, new_git_dir: &Path) -> io::Result<()> {
        files::remove(new_git_dir)?;
        for folder in ["objects/info", "info", "refs"] {
            fs::create_dir_all(new_git_dir.join(folder))?;
        }
        for (name, content) in &self.0 {
            fs::write(new_git_dir.join(name), content)?;
        }
        Ok(())
    }
}

/// The text of the new repository's config. git itself writes the inherited settings, since it knows how to quote them.
fn config_file(git: &Git, hash: HashKind, new_git_dir: &Path) -> Result<Vec<u8>> {
    let format = if hash == HashKind::Sha256 {
        "sha256"
    } else {
        "sha1"
    };
    let own_settings = format!(
        "[core]\nrepositoryFormatVersion = 1\nhooksPath = /dev/null\nfsmonitor = false\n\
         [extensions]\nobjectFormat = {format}\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    );
    let file = new_git_dir.join("config");
    fs::create_dir_all(new_git_dir).map_err(cannot_write)?;
    fs::write(&file, own_settings).map_err(cannot_write)?;

    let add_setting = |key: &OsStr, value: &OsStr| {
        let mut command = Git::at(new_git_dir).command(&["config", "--file", "config", "--add"]);
        command.args([key, value]);
        Git::feed(command, &[])
    };
    let inherited = git
        .output(&["config", "-z", "--get-regexp", INHERITED_SETTINGS])
        .unwrap_or_default();
    for setting in fields(&inherited).map(String::from_utf8_lossy) {
        let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
        add_setting(key.as_ref(), value.as_ref())?;
    }
    // The user's global config applies to the new repository too, and it may define hooks.
    for (key, value) in git.settings_against_hooks() {
        add_setting(&key, &value)?;
    }
    fs::read(file).map_err(cannot_write)
}

/// The hash function of a repository, told by the length of one of its ids.
pub fn hash_kind_of(id: &str) -> HashKind {
    if id.len() == HashKind::Sha256.len_in_hex() {
        HashKind::Sha256
    } else {
        HashKind::Sha1
    }
}

pub fn cannot_write(cause: io::Error) -> Error {
    Error::input(format!("cannot write its repository: {cause}"))
}
