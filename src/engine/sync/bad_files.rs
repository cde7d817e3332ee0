//! What is wrong on a remote: each is a warning that names it, and costs nothing else.

use std::cell::Cell;

use crate::host::remote::address::RemoteAddress;
use crate::model::error::{Kind, Result};
use crate::model::formats::remote::{RefPrefix, Shard};
use crate::model::text;
use crate::model::warnings::Warn;

pub const MAX_WARNINGS: u64 = 1000;

pub struct BadFiles {
    remote: String,
    prefix: RefPrefix,
    warn: Warn,
    count: Cell<u64>,
}

impl BadFiles {
    pub fn new(address: &RemoteAddress, warn: &Warn) -> Self {
        Self { remote: address.name.clone(), prefix: address.prefix.clone(), warn: warn.clone(), count: Cell::new(0) }
    }

    pub fn count(&self) -> u64 {
        self.count.get()
    }

    /// It is named as `git show` takes it. The empty path is the whole shard.
    pub fn add(&self, shard: &Shard, path: &str, problem: &str) {
        match path {
            "" => self.add_ref(shard.as_str(), problem),
            _ => self.add_ref(&format!("{}:{path}", shard.as_str()), problem),
        }
    }

    pub fn add_ref(&self, name: &str, problem: &str) {
        self.count.set(self.count() + 1);
        if self.count() <= MAX_WARNINGS {
            let (name, problem) = (self.prefix.join(&text::clip(name, 300)), text::clip(problem, 300));
            (self.warn)(&format!("{}: skipped {name}: {problem}", self.remote));
        } else if self.count() == MAX_WARNINGS + 1 {
            (self.warn)(&format!("{}: further bad files are skipped without a warning", self.remote));
        }
    }

    /// What was `read` from a file, or none if the file was at fault. Any other failure ends the command.
    pub fn pass_over<T>(&self, shard: &Shard, path: &str, read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(error) if error.kind == Kind::Input => {
                self.add(shard, path, &error.message);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
