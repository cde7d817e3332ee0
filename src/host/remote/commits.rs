//! Adding files on top of the shards' tips, through one `git fast-import`.

use std::io::{self, BufWriter, Read, Write};
use std::process::{Child, ChildStdin, Stdio};

use super::cache::RemoteCache;
use crate::model::error::Result;
use crate::model::formats::remote::{self, PART_BYTES, Shard};
use crate::model::text;
use crate::model::time::Time;

/// fast-import builds only on a ref. The commits are pushed by id.
const SCRATCH_REF: &str = "refs/outgoing";

pub struct CommitWriter<'a> {
    cache: &'a RemoteCache,
    now: Time,
    /// The first file starts this process.
    import: Option<FastImport>,
    /// The shards that have a commit, in the order of fast-import's marks.
    shards: Vec<Shard>,
}

struct FastImport {
    commands: BufWriter<ChildStdin>,
    child: ReapedChild,
}

/// A child that is waited for when it is dropped. If its input is closed early, fast-import ends by itself and changes
/// no ref.
struct ReapedChild(Option<Child>);

impl Drop for ReapedChild {
    fn drop(&mut self) {
        let _ = self.0.take().map(Child::wait_with_output);
    }
}

impl<'a> CommitWriter<'a> {
    pub fn new(cache: &'a RemoteCache, now: Time) -> Self {
        Self {
            cache,
            now,
            import: None,
            shards: Vec::new(),
        }
    }

    /// Adds a file to the shard, whose files must come one after another. Its first file begins a commit on its `tip`.
    pub fn add(
        &mut self,
        (shard, tip): (&Shard, Option<&str>),
        path: &str,
        content: &[u8],
    ) -> Result<()> {
        if self.shards.last() != Some(shard) {
            self.shards.push(shard.clone());
            // Where the refs are branches, a host would start its CI for each.
            let message = format!("Add to loopdb's {} [skip ci]\n", shard.as_str());
            let (mark, time, length) = (
                self.shards.len(),
                self.now.timestamp().max(0),
                message.len(),
            );
            let parent = tip.map(|tip| format!("from {tip}\n")).unwrap_or_default();
            let commit = format!(
                "reset {SCRATCH_REF}\ncommit {SCRATCH_REF}\nmark :{mark}\n\
                 committer loopdb <loopdb@localhost> {time} +0000\ndata {length}\n{message}{parent}"
            );
            self.write(commit.as_bytes())?;
        }
        self.write(format!("M 100644 inline {path}\ndata {}\n", content.len()).as_bytes())?;
        self.write(content)
    }

    /// Adds `content` to a folder as a series of parts. Even an empty one has a part.
    pub fn add_series(
        &mut self,
        on: (&Shard, Option<&str>),
        folder: &str,
        series: &str,
        mut content: impl Read,
    ) -> Result<()> {
        for part in 0.. {
            let mut bytes = Vec::new();
            content
                .by_ref()
                .take(PART_BYTES)
                .read_to_end(&mut bytes)
                .map_err(|cause| self.cache.error(cause))?;
            if bytes.is_empty() && part > 0 {
                break;
            }
            self.add(
                on,
                &format!("{folder}/{}", remote::part_name(series, part)),
                &bytes,
            )?;
        }
        Ok(())
    }

    /// Each shard that got a file, with its new commit.
    pub fn finish(mut self) -> Result<Vec<(Shard, String)>> {
        if self.shards.is_empty() {
            return Ok(Vec::new());
        }
        let questions: String = (1..=self.shards.len())
            .map(|mark| format!("get-mark :{mark}\n"))
            .collect();
        self.write(format!("\n{questions}done\n").as_bytes())?;
        let commits = self.end()?;
        Ok(self
            .shards
            .into_iter()
            .zip(commits.lines().map(str::to_owned))
            .collect())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let import = match &mut self.import {
            Some(import) => import,
            none => none.insert(start(self.cache).map_err(|cause| self.cache.error(cause))?),
        };
        let Err(cause) = import.commands.write_all(bytes) else {
            return Ok(());
        };
        // A git that stops reading says why.
        self.end().and(Err(self.cache.error(cause)))
    }

    fn end(&mut self) -> Result<String> {
        let Some(FastImport {
            commands,
            mut child,
        }) = self.import.take()
        else {
            return Ok(String::new());
        };
        drop(commands);
        let Some(child) = child.0.take() else {
            return Ok(String::new());
        };
        let output = child
            .wait_with_output()
            .map_err(|cause| self.cache.error(cause))?;
        if !output.status.success() {
            let said = text::clip(String::from_utf8_lossy(&output.stderr).trim(), 300);
            return Err(self
                .cache
                .error(format_args!("git fast-import: {}: {said}", output.status)));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn start(cache: &RemoteCache) -> io::Result<FastImport> {
    let mut child = cache
        .git
        .command(&["fast-import", "--quiet", "--done", "--force"])
        .stdin(Stdio::piped())
        .spawn()?;
    let commands = BufWriter::with_capacity(
        1 << 16,
        child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?,
    );
    Ok(FastImport {
        commands,
        child: ReapedChild(Some(child)),
    })
}
