//! Which commit wrote a line.

use std::path::Path;

use super::git::{Git, GitFailure, RunningGit};
use crate::model::patch::file_patch::FileVersion;

pub struct BlamedLine {
    /// This is `None` if the line is not committed yet.
    pub commit: Option<String>,
    /// The file's path in that commit, from the repository's root.
    pub path: String,
    /// The line's number in that commit.
    pub number: usize,
}

/// Asks git which commit wrote the line with this `number` in a file of the worktree.
pub fn line(git: &Git, file: &Path, number: &str) -> Result<BlamedLine, GitFailure> {
    let range = format!("-L{number},+1");
    let blame = |flags: &[&str]| {
        let args = [
            &["blame", "--porcelain", "--no-textconv", &range],
            flags,
            &["--"],
        ]
        .concat();
        RunningGit::Started(git.fetching().command(&args).arg(file).spawn()).finish()
    };
    // A global `blame.ignoreRevsFile` often names a file that this repository lacks, and git then refuses to blame.
    let answer = blame(&[]).or_else(|_| blame(&["--no-ignore-revs-file"]))?;
    let answer = String::from_utf8_lossy(&answer);
    let mut header = answer.split(' ');
    let commit = header.next().filter(|id| id.contains(|digit| digit != '0'));
    let path = answer
        .lines()
        .find_map(|line| line.strip_prefix("filename "))
        .unwrap_or_default()
        .to_owned();
    let file = FileVersion {
        path,
        ..FileVersion::default()
    };
    Ok(BlamedLine {
        commit: commit.map(str::to_owned),
        path: file.plain_path(),
        number: header.next().and_then(|it| it.parse().ok()).unwrap_or(0),
    })
}
