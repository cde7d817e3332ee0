//! What a repository's own config files say of its layout. For any other setting, git is asked.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_config::{File, Source};

#[derive(Clone, Default)]
pub struct RepositoryConfig {
    /// Whether the repository has no primary checkout.
    pub is_bare: bool,
    /// Whether `core.bare` applies to the worktree at hand. It usually does not apply to a linked one.
    pub is_bare_here: bool,
    /// The value of `core.worktree`, which is relative to git's folder.
    pub worktree: Option<PathBuf>,
    pub is_sha256: bool,
    pub may_have_remotes: bool,
    /// Whether `core.fileMode` is certainly on.
    pub sees_file_modes: bool,
    /// Whether `core.sparseCheckout` is certainly on.
    pub is_sparse: bool,
}

impl RepositoryConfig {
    /// Gives `None` if a config file cannot be read. As in git, an included file has no say in where the worktree is.
    pub fn read(git_dir: &Path, common_dir: &Path) -> Option<Self> {
        let shared = File::from_path_no_includes(common_dir.join("config"), Source::Local).ok()?;
        let has_own_files = boolean(&shared, "extensions.worktreeConfig") == Some(true);
        let with_own_file = |folder: &Path| {
            let (mut config, own) = (shared.clone(), folder.join("config.worktree"));
            if has_own_files && own.exists() {
                config
                    .append(File::from_path_no_includes(own, Source::Worktree).ok()?)
                    .ok()?;
            }
            Some(config)
        };
        let (primary, here) = (with_own_file(common_dir)?, with_own_file(git_dir)?);
        let applies_here = has_own_files || git_dir == common_dir;
        let has_section = |name| {
            here.sections_by_name(name)
                .is_some_and(|mut found| found.next().is_some())
        };
        let has_includes = has_section("include") || has_section("includeIf");
        let worktree = here.string("core.worktree").filter(|_| applies_here);
        Some(Self {
            is_bare: boolean(&primary, "core.bare") == Some(true),
            is_bare_here: applies_here && boolean(&here, "core.bare") == Some(true),
            worktree: worktree.map(|path| OsStr::from_bytes(&path).into()),
            is_sha256: shared
                .string("extensions.objectFormat")
                .is_some_and(|format| format == "sha256"),
            may_have_remotes: has_includes || has_section("remote"),
            sees_file_modes: !has_includes && boolean(&here, "core.fileMode") == Some(true),
            is_sparse: !has_includes && boolean(&here, "core.sparseCheckout") == Some(true),
        })
    }
}

fn boolean(config: &File, key: &str) -> Option<bool> {
    config.boolean(key).ok().flatten()
}
