//! Reading the cache's objects through one `git cat-file`, each within a limit.

use std::collections::HashMap;

use super::cache::RemoteCache;
use crate::host::cat_file::{CatFile, ObjectHeader};
use crate::host::git::Git;
use crate::model::error::{Error, Result};

/// git's default caches would let its memory grow with the size of the remote.
const MEMORY_LIMITS: [&str; 4] = [
    "core.deltaBaseCacheLimit=8m",
    "core.packedGitLimit=32m",
    "core.packedGitWindowSize=4m",
    "core.bigFileThreshold=32m",
];

pub struct ObjectReader<'a> {
    cache: &'a RemoteCache,
    batch: Option<CatFile>,
    /// Each object that was refused, so that naming one many times costs no more processes.
    refused: HashMap<String, ObjectHeader>,
}

pub struct TreeItem {
    pub name: String,
    pub object: String,
    /// The mode is in octal, as git writes it.
    mode: String,
}

impl TreeItem {
    pub fn is_folder(&self) -> bool {
        self.mode == "40000"
    }

    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

impl<'a> ObjectReader<'a> {
    pub fn new(cache: &'a RemoteCache) -> Self {
        Self {
            cache,
            batch: None,
            refused: HashMap::new(),
        }
    }

    /// Says which objects are likely to be read next. Reading another costs a new git process.
    pub fn ask_ahead<'o>(&mut self, objects: impl Iterator<Item = &'o str>) -> Result<()> {
        let mut batch = self.batch.take().map_or_else(|| self.start(), Ok)?;
        let unrefused = objects.filter(|object| !self.refused.contains_key(*object));
        batch
            .ask_ahead(unrefused)
            .map_err(|cause| self.cache.error(cause))?;
        self.batch = Some(batch);
        Ok(())
    }

    fn start(&self) -> Result<CatFile> {
        let git = MEMORY_LIMITS
            .into_iter()
            .fold(self.cache.git.clone(), Git::configured);
        CatFile::start(&git).map_err(|cause| self.cache.error(cause))
    }

    /// Reads an object of the `wanted` kind, if it has at most `limit` bytes. An error of the kind `Input` is about
    /// this object alone, so others can still be read.
    pub fn read(&mut self, object: &str, wanted: &str, limit: u64) -> Result<Vec<u8>> {
        if let Some(header) = self.refused.get(object) {
            check_header(header, wanted, limit)?;
        }
        let failed = |cause| self.cache.error(cause);
        let mut batch = self
            .batch
            .take()
            .filter(|batch| batch.can_answer(object))
            .map_or_else(|| self.start(), Ok)?;
        let header = batch.ask(object).map_err(failed)?;
        if let Err(refusal) = check_header(&header, wanted, limit) {
            self.refused.insert(object.to_owned(), header);
            return Err(refusal);
        }
        let content = batch.content(&header).map_err(failed)?;
        self.batch = Some(batch);
        Ok(content)
    }

    /// Lists one level of a tree.
    pub fn tree(&mut self, object: &str, limit: u64) -> Result<Vec<TreeItem>> {
        let content = self.read(object, "tree", limit)?;
        let (mut rest, mut items) = (&content[..], Vec::new());
        while !rest.is_empty() {
            items.push(
                take_item(&mut rest, object.len() / 2)
                    .ok_or_else(|| Error::input("its tree is malformed"))?,
            );
        }
        Ok(items)
    }
}

fn check_header(
    ObjectHeader { kind, size }: &ObjectHeader,
    wanted: &str,
    limit: u64,
) -> Result<()> {
    if kind != wanted {
        return Err(Error::input(format!("it is a {kind}, not a {wanted}")));
    }
    if *size > limit {
        return Err(Error::input(format!(
            "it has {size} bytes, over the limit of {limit}"
        )));
    }
    Ok(())
}

/// An entry is a mode, a space, a name, a NUL and the bytes of an id.
fn take_item(rest: &mut &[u8], id_bytes: usize) -> Option<TreeItem> {
    let label = String::from_utf8_lossy(rest.split_off(..memchr::memchr(0, rest)?)?);
    let (mode, name) = label.split_once(' ')?;
    let object = const_hex::encode(&rest.split_off(..=id_bytes)?[1..]);
    Some(TreeItem {
        name: name.to_owned(),
        object,
        mode: mode.to_owned(),
    })
}
