//! Whether a commit runs the user's hooks, after which the worktree has to be scanned again.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::host::git::{Git, RunningGit};

const COMMIT_HOOKS: [&str; 6] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
];

/// Whether a commit may run a hook. This is also true if git cannot tell.
pub fn may_run(git: &Git) -> bool {
    // `Git::command` turns hooks off, which would change these answers.
    let ask = |args: &[&str]| RunningGit::Started(git.plain_command().args(args).spawn());
    let (folder, configured) = (
        ask(&["rev-parse", "--git-path", "hooks"]),
        ask(&["config", "--get-regexp", r"^hook\."]),
    );
    let has_none_configured = configured
        .finish()
        .is_err_and(|failure| failure.code == Some(1));
    let Ok(folder) = folder.finish() else {
        return true;
    };
    let folder = git.directory().join(OsStr::from_bytes(
        folder.strip_suffix(b"\n").unwrap_or(&folder),
    ));
    !has_none_configured || COMMIT_HOOKS.iter().any(|hook| folder.join(hook).exists())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::test_repository::TestRepository;

    #[test]
    fn hooks_are_found_wherever_git_looks_for_them() {
        for (set_up, has_hooks) in [
            (": >.git/hooks/pre-push", false),
            (": >.git/hooks/commit-msg", true),
            (
                "mkdir .husky; : >.husky/pre-commit; git config core.hooksPath .husky",
                true,
            ),
            ("git config hook.format.event pre-commit", true),
        ] {
            let repository = TestRepository::new(&format!("mkdir -p .git/hooks; {set_up}"));
            assert_eq!(may_run(&repository.open().git), has_hooks, "{set_up}");
        }
    }
}
