//! What a shard holds, and the parts of a tick's evidence. Only the layout's own levels of folders are ever opened.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Cursor, Read};

use super::objects::ObjectReader;
use crate::model::error::{Error, Kind, Result};
use crate::model::formats::remote::{self, IssueHash, MAX_PARTS, PART_BYTES, Shard};
use crate::model::text;

const MAX_COMMIT_BYTES: u64 = 1 << 20;
/// This is enough for about 50,000 names.
const MAX_TREE_BYTES: u64 = 4 << 20;

/// The object at each path of the layout.
pub type ShardListing = BTreeMap<String, String>;

/// Lists the commit `tip`, or only what it has of one `issue`. `complain` gets each path that is passed over, and why.
pub fn list_shard(
    objects: &mut ObjectReader,
    (shard, tip): (&Shard, &str),
    issue: Option<&IssueHash>,
    complain: &mut dyn FnMut(&str, &str),
) -> Result<ShardListing> {
    let commit = objects.read(tip, "commit", MAX_COMMIT_BYTES)?;
    let root = commit
        .get("tree ".len()..)
        .and_then(|rest| std::str::from_utf8(rest.get(..tip.len())?).ok());
    let root = objects.tree(
        root.ok_or_else(|| Error::input("its commit is malformed"))?,
        MAX_TREE_BYTES,
    )?;
    let unknown = "the layout has no such name";
    let mut folders = BTreeMap::new();
    for item in root {
        if item.is_folder() && remote::is_folder_name(&item.name) {
            folders.insert(item.name, item.object);
        } else if item.name != remote::RESERVED_NAME {
            complain(&text::clip(&item.name, 200), unknown);
        }
    }
    let start = issue.map(IssueHash::path_start).unwrap_or_default();
    let mut listing = ShardListing::new();
    for (folder, object) in folders
        .iter()
        .filter(|(name, _)| issue.is_none_or(|issue| issue.folder() == *name))
    {
        let items = match objects.tree(object, MAX_TREE_BYTES) {
            Err(error) if error.kind == Kind::Input => {
                complain(folder, &error.message);
                continue;
            }
            items => items?,
        };
        for item in items {
            let path = format!("{folder}/{}", item.name);
            let is_of_its_kind = if shard.month().is_some() {
                item.is_folder()
            } else {
                item.is_file()
            };
            if remote::split_path(shard, &path).is_none() {
                complain(&text::clip(&path, 200), unknown);
            } else if !path.starts_with(&start) {
                continue;
            } else if is_of_its_kind {
                listing.insert(path, item.object);
            } else {
                complain(
                    &path,
                    "it is not the kind of file or folder that belongs there",
                );
            }
        }
    }
    Ok(listing)
}

/// The folder that holds one tick's evidence.
pub struct EvidenceParts(HashMap<String, String>);

impl EvidenceParts {
    pub fn list(objects: &mut ObjectReader, folder: &str) -> Result<Self> {
        let items = objects.tree(folder, MAX_TREE_BYTES)?;
        if items.len() as u64 > MAX_PARTS {
            return Err(Error::input(format!(
                "it has {} parts, over the limit of {MAX_PARTS}",
                items.len()
            )));
        }
        if let Some(odd) = items.iter().find(|item| !item.is_file()) {
            return Err(Error::input(format!(
                "its part {} is not a file",
                text::clip(&odd.name, 80)
            )));
        }
        Ok(Self(
            items
                .into_iter()
                .map(|item| (item.name, item.object))
                .collect(),
        ))
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn has(&self, series: &str) -> bool {
        self.0.contains_key(&remote::part_name(series, 0))
    }

    /// The parts of a series, joined.
    pub fn read<'r>(&'r self, objects: &'r mut ObjectReader, series: &'r str) -> impl Read + 'r {
        let parts = (0..).map_while(move |part| self.0.get(&remote::part_name(series, part)));
        let contents = parts.map(|object| objects.read(object, "blob", PART_BYTES));
        JoinedParts {
            contents,
            current: Cursor::default(),
        }
    }
}

struct JoinedParts<I> {
    contents: I,
    current: Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = Result<Vec<u8>>>> Read for JoinedParts<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            let Some(content) = self.contents.next() else {
                return Ok(0);
            };
            self.current = Cursor::new(
                content.map_err(|error| io::Error::other(error.at("one of its parts")))?,
            );
        }
        self.current.read(buffer)
    }
}
