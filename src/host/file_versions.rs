//! Reading a few files of several commits, through one git process.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::rc::Rc;

use super::cat_file::CatFile;
use super::git::Git;
use crate::audit::change::MAX_FILE_BYTES;
use crate::model::audit::fingerprints::HashedFile;
use crate::model::error::{Error, Result};

pub struct VersionReader {
    git: Git,
    /// The first read starts this process.
    reader: RefCell<Option<CatFile>>,
    /// The files that have been read, by `REVISION:PATH`.
    files: RefCell<HashMap<String, Rc<HashedFile>>>,
}

impl VersionReader {
    pub fn new(git: &Git) -> Self {
        Self {
            git: git.fetching(),
            reader: RefCell::default(),
            files: RefCell::default(),
        }
    }

    /// Reads a file of a revision. If git lacks the revision, the file counts as missing.
    pub fn file(&self, revision: &str, path: &str) -> Result<Rc<HashedFile>> {
        let name = format!("{revision}:{path}");
        if let Some(known) = self.files.borrow().get(&name) {
            return Ok(Rc::clone(known));
        }
        let content = self
            .read(&name)
            .map_err(|cause| Error::input(format!("git could not read {name}: {cause}")))?;
        let file = Rc::new(HashedFile::new(content.as_deref()));
        self.files.borrow_mut().insert(name, Rc::clone(&file));
        Ok(file)
    }

    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        // git reads one name from each line, and dies of a path that leaves the repository.
        let is_relative = name
            .split([':', '/'])
            .any(|part| matches!(part, "." | ".."));
        if is_relative || name.contains(['\n', '\r', '\0']) {
            return Ok(None);
        }
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => CatFile::start(&self.git)?,
        };
        let content = match reader.ask_if_any(name)? {
            // Dropping the reader ends git, which is quicker than reading past a huge file. The file's size then
            // stands for its content.
            Some(header) if header.size > MAX_FILE_BYTES => {
                return Ok(Some(format!("\0{}", header.size).into_bytes()));
            }
            Some(header) => Some(reader.content(&header)?).filter(|_| header.kind == "blob"),
            None => None,
        };
        self.reader.replace(Some(reader));
        Ok(content)
    }
}
