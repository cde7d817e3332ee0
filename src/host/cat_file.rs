//! Reading many objects through one `git cat-file --batch`.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use super::git::Git;

/// A running `git cat-file --batch`. Dropping it ends the process.
pub struct CatFile {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// The objects that git was asked for ahead of time, in order.
    awaited: VecDeque<String>,
}

#[derive(Clone)]
pub struct ObjectHeader {
    /// `blob`, `tree`, `commit` or `tag`.
    pub kind: String,
    pub size: u64,
}

impl CatFile {
    pub fn start(git: &Git) -> io::Result<Self> {
        let mut child = git
            .command(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (questions, answers) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            child,
            questions,
            answers: BufReader::with_capacity(1 << 16, answers),
            awaited: VecDeque::new(),
        })
    }

    /// Asks for objects before they are needed, unless earlier ones are still awaited. They must then be read in this
    /// order.
    pub fn ask_ahead<'a>(&mut self, objects: impl Iterator<Item = &'a str>) -> io::Result<()> {
        if !self.awaited.is_empty() {
            return Ok(());
        }
        self.awaited.extend(objects.map(str::to_owned));
        let questions: String = self
            .awaited
            .iter()
            .flat_map(|object| [object, "\n"])
            .collect();
        self.questions.write_all(questions.as_bytes())
    }

    /// Whether `object` can be read next. It cannot if the answer about another object comes first.
    pub fn can_answer(&self, object: &str) -> bool {
        self.awaited.front().is_none_or(|next| next == object)
    }

    /// Asks for an object's kind and size. Its content comes next, so the caller must either read [`Self::content`] or
    /// drop this reader.
    pub fn ask(&mut self, object: &str) -> io::Result<ObjectHeader> {
        self.ask_if_any(object)?.ok_or_else(|| cannot_read(object))
    }

    /// Works like [`Self::ask`], but gives `None` if git has no such object.
    pub fn ask_if_any(&mut self, object: &str) -> io::Result<Option<ObjectHeader>> {
        if self.awaited.pop_front().is_none() {
            self.questions.write_all(format!("{object}\n").as_bytes())?;
        }
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        if line.ends_with(" missing\n") || line.ends_with(" submodule\n") {
            return Ok(None);
        }
        let mut fields = line.split_whitespace().skip(1);
        let header = fields
            .next()
            .zip(fields.next().and_then(|size| size.parse().ok()));
        let (kind, size) = header.ok_or_else(|| cannot_read(object))?;
        Ok(Some(ObjectHeader {
            kind: kind.to_owned(),
            size,
        }))
    }

    pub fn content(&mut self, header: &ObjectHeader) -> io::Result<Vec<u8>> {
        // git prints a line end after the content.
        let mut content = vec![0; header.size as usize + 1];
        self.answers.read_exact(&mut content)?;
        content.pop();
        Ok(content)
    }
}

fn cannot_read(object: &str) -> io::Error {
    io::Error::other(format!("git cannot read the object {object}"))
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // Killing is safe, since it only reads. It may be blocked on an object that nobody wants.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
