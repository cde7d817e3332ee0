//! Skipping the damaged files and refs on a remote. Each is named in a warning, and the rest is
//! still read.

use crate::engine::capped_warnings::CappedWarnings;
use crate::host::remote::address::RemoteAddress;
use crate::model::error::{Kind, Result};
use crate::model::formats::remote::{RefPrefix, Shard};
use crate::model::text;
use crate::model::warnings::Warn;

pub const MAX_WARNINGS: u64 = 1000;

pub struct BadFiles {
    remote: String,
    prefix: RefPrefix,
    warnings: CappedWarnings,
}

impl BadFiles {
    pub fn new(address: &RemoteAddress, warn: &Warn) -> Self {
        let overflow = format!(
            "{}: further bad files are skipped without a warning",
            address.name
        );
        let warnings = CappedWarnings::new(warn, MAX_WARNINGS, overflow);
        Self {
            remote: address.name.clone(),
            prefix: address.prefix.clone(),
            warnings,
        }
    }

    pub fn count(&self) -> u64 {
        self.warnings.count()
    }

    /// Warns of a file, which is named as `git show` takes it. The empty path stands for the whole
    /// shard.
    pub fn add(&self, shard: &Shard, path: &str, problem: &str) {
        match path {
            "" => self.add_ref(shard.as_str(), problem),
            _ => self.add_ref(&format!("{}:{path}", shard.as_str()), problem),
        }
    }

    pub fn add_ref(&self, name: &str, problem: &str) {
        let (name, problem) = (
            self.prefix.join(&text::clip(name, 300)),
            text::clip(problem, 300),
        );
        self.warnings
            .warn(&format!("{}: skipped {name}: {problem}", self.remote));
    }

    /// Gives what was `read` from a file. If the file itself was bad, it warns and gives None. Any
    /// other failure ends the command.
    pub fn skip_if_bad<T>(&self, shard: &Shard, path: &str, read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(error) if error.kind == Kind::Input => {
                self.add(shard, path, &error.message);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
