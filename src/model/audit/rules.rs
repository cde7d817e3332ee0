//! The `audit` object of `loop.json`.

use std::time::Duration;

use globset::{Glob, GlobSet};
use serde::{Deserialize, Serialize};

/// The settings of an audit. They are stored with the start, so the work cannot change them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AuditRules {
    /// Globs for files that count as tests, in addition to those that loopdb recognises.
    pub tests: Vec<String>,
    /// Globs of files that the work must not change.
    pub protect: Vec<String>,
    pub recheck: Recheck,
    /// How many functions may be probed. Read it with [`Self::max_probes`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probes: Option<u32>,
    /// The reviewer that reads each green's diff: the name of an agent, or a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
    /// The kinds of reason that are turned into notes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    /// The setting behind [`Self::hook_time`], which applies the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook_seconds: Option<u32>,
}

impl AuditRules {
    pub fn max_probes(&self) -> usize {
        self.probes.unwrap_or(4) as usize
    }

    /// How long the hook may keep a person waiting for gate runs that the audit can do without.
    pub fn hook_time(&self) -> Duration {
        Duration::from_secs(self.hook_seconds.unwrap_or(20).into())
    }
}

/// When the gates are run again with the start's tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recheck {
    Always,
    Never,
    /// They are run again if tests, runner settings or hidden files have changed.
    #[default]
    #[serde(other)]
    Auto,
}

impl std::str::FromStr for Recheck {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            "auto" => Ok(Self::Auto),
            _ => Err("must be one of auto, always, never".to_owned()),
        }
    }
}

/// Globs for paths from the repository's root. A glob that names a folder covers all that is in it.
#[derive(Default)]
pub struct PathGlobs(GlobSet);

impl PathGlobs {
    /// Says why a glob from a config cannot be used, if it cannot.
    ///
    /// This includes globs that are well-formed but could never match, since they would protect nothing.
    pub fn check(glob: &str) -> Result<(), String> {
        if glob.starts_with('!') {
            return Err("a glob cannot be negated with `!`".to_owned());
        }
        if glob.contains('\\') {
            return Err(
                "folders are separated by `/`, and `[*]` stands for a `*` itself".to_owned(),
            );
        }
        if glob.split('/').any(|name| name == "..") {
            return Err("a glob starts at the repository's root, and cannot hold `..`".to_owned());
        }
        Glob::new(glob)
            .map(drop)
            .map_err(|cause| cause.kind().to_string())
    }

    /// Compiles `globs`. A stored start may hold a glob that only an earlier release could parse,
    /// and that one is matched literally.
    pub fn new(globs: &[String]) -> Self {
        let mut set = GlobSet::builder();
        for glob in globs {
            let names: Vec<&str> = glob
                .split('/')
                .filter(|name| !matches!(*name, "" | "."))
                .collect();
            let plain = if names.is_empty() {
                "**".to_owned()
            } else {
                names.join("/")
            };
            let plain = if Glob::new(&plain).is_ok() {
                plain
            } else {
                globset::escape(&plain)
            };
            for form in [plain.clone(), format!("{plain}/**")] {
                if let Ok(glob) = Glob::new(&form) {
                    set.add(glob);
                }
            }
        }
        Self(set.build().unwrap_or_default())
    }

    pub fn cover(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(glob: &str, path: &str) -> bool {
        PathGlobs::new(&[glob.to_owned()]).cover(path)
    }

    #[test]
    fn a_glob_covers_the_folder_that_it_names() {
        for glob in [
            "ci",
            "ci/",
            "./ci",
            "/ci/**",
            "*.yml",
            "**/a.yml",
            ".",
            "ci//jobs",
            "{ci,cd}",
            "*.{yml,yaml}",
        ] {
            assert!(covers(glob, "ci/jobs/a.yml"), "{glob}");
        }
        assert!(!covers("ci", "circle.yml") && !covers("ci", "src/ci/a.yml"));
    }

    #[test]
    fn a_glob_that_could_never_match_is_refused() {
        for glob in ["{a,b", "[a", "!ci", "../ci", "ci\\jobs"] {
            assert!(PathGlobs::check(glob).is_err(), "{glob}");
        }
    }

    #[test]
    fn a_stored_glob_that_cannot_be_read_stands_for_itself() {
        assert!(covers("{a", "{a/b"));
    }
}
