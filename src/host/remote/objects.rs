//! Reading the cache's objects through one `git cat-file`, each within a limit.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use super::cache::RemoteCache;
use crate::model::error::{Error, Result};

pub struct ObjectReader<'a> {
    cache: &'a RemoteCache,
    batch: Option<CatFile>,
    /// The type and size of each object that was refused, so that naming one many times costs no more processes.
    refused: HashMap<String, (String, u64)>,
}

struct CatFile {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

pub struct TreeItem {
    pub name: String,
    pub object: String,
    /// In octal, as git writes it.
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

impl Drop for CatFile {
    fn drop(&mut self) {
        // It only reads, and may be in the middle of an object that nobody wants.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl CatFile {
    fn start(cache: &RemoteCache) -> io::Result<Self> {
        // git's default caches would let its memory grow with the size of the remote.
        let limits = ["-c", "core.deltaBaseCacheLimit=8m", "-c", "core.packedGitLimit=32m"];
        let window = ["-c", "core.packedGitWindowSize=4m", "-c", "core.bigFileThreshold=32m"];
        let mut command = cache.git.command(&[&limits[..], &window, &["cat-file", "--batch"]].concat());
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (questions, answers) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, questions, answers: BufReader::with_capacity(1 << 16, answers) })
    }

    /// The object's type and size. Its content comes next.
    fn ask(&mut self, object: &str) -> io::Result<(String, u64)> {
        self.questions.write_all(format!("{object}\n").as_bytes())?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let mut fields = line.split_whitespace().skip(1);
        let header = fields.next().zip(fields.next().and_then(|size| size.parse().ok()));
        let (kind, size) = header.ok_or_else(|| io::Error::other(format!("git cannot read the object {object}")))?;
        Ok((kind.to_owned(), size))
    }

    fn content(&mut self, size: u64) -> io::Result<Vec<u8>> {
        let mut content = vec![0; size as usize + 1];
        self.answers.read_exact(&mut content)?;
        content.pop();
        Ok(content)
    }
}

impl<'a> ObjectReader<'a> {
    pub fn new(cache: &'a RemoteCache) -> Self {
        Self { cache, batch: None, refused: HashMap::new() }
    }

    /// An error of the kind `Input` is the object's own, and reading can go on.
    pub fn read(&mut self, object: &str, wanted: &str, limit: u64) -> Result<Vec<u8>> {
        let check = |(kind, size): &(String, u64)| match kind == wanted {
            false => Err(Error::input(format!("it is a {kind}, not a {wanted}"))),
            true if *size > limit => Err(Error::input(format!("it has {size} bytes, over the limit of {limit}"))),
            true => Ok(()),
        };
        self.refused.get(object).map_or(Ok(()), check)?;
        let failed = |cause| self.cache.error(cause);
        let mut batch = self.batch.take().map_or_else(|| CatFile::start(self.cache), Ok).map_err(failed)?;
        let header = batch.ask(object).map_err(failed)?;
        check(&header).inspect_err(|_| drop(self.refused.insert(object.to_owned(), header.clone())))?;
        let content = batch.content(header.1).map_err(failed)?;
        self.batch = Some(batch);
        Ok(content)
    }

    /// One level of a tree.
    pub fn tree(&mut self, object: &str, limit: u64) -> Result<Vec<TreeItem>> {
        let content = self.read(object, "tree", limit)?;
        let (mut rest, mut items) = (&content[..], Vec::new());
        while !rest.is_empty() {
            items.push(take_item(&mut rest, object.len() / 2).ok_or_else(|| Error::input("its tree is malformed"))?);
        }
        Ok(items)
    }
}

/// An entry is a mode, a space, a name, a NUL and the bytes of an id.
fn take_item(rest: &mut &[u8], id_bytes: usize) -> Option<TreeItem> {
    let label = String::from_utf8_lossy(rest.split_off(..memchr::memchr(0, rest)?)?);
    let (mode, name) = label.split_once(' ')?;
    let object = const_hex::encode(&rest.split_off(..=id_bytes)?[1..]);
    Some(TreeItem { name: name.to_owned(), object, mode: mode.to_owned() })
}
