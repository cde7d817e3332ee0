//! Counting how many of the ledger's commits the repository still has.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::git::{Git, GitFailure, is_object_id};

/// For fewer commits, git is simply asked about each.
const MANY_COMMITS: usize = 1000;
/// git lists about this many objects in the time that it takes to find one id missing.
const OBJECTS_PER_MISS: usize = 10;

/// How many commits a ref leads to, how many git still has without one, and how many are gone.
#[derive(Default, serde::Serialize)]
pub struct CommitCounts {
    pub reachable: usize,
    pub unreachable: usize,
    pub missing: usize,
}

impl CommitCounts {
    /// Counts `commits`, which must be distinct.
    pub fn add(&mut self, git: &Git, commits: &[String]) -> Result<(), GitFailure> {
        let asked: String = candidates(git, commits)?
            .into_iter()
            .flat_map(|id| [id, "\n"])
            .collect();
        let command = git.command(&["cat-file", "--batch-check=%(objectname) %(objecttype)"]);
        let answers = Git::feed(command, asked.as_bytes())?;
        let answers = String::from_utf8_lossy(&answers);
        // A short id and a full one may name the same commit.
        let mut times_named: HashMap<&str, usize> = HashMap::new();
        for id in answers
            .lines()
            .filter_map(|line| line.strip_suffix(" commit"))
        {
            *times_named.entry(id).or_default() += 1;
        }
        let found: usize = times_named.values().sum();
        let reachable = listed_by(
            git,
            &["rev-list", "--all"],
            times_named.keys().copied().collect(),
        )?;
        let reachable: usize = reachable.iter().map(|id| times_named[id]).sum();
        self.reachable += reachable;
        self.unreachable += found - reachable;
        self.missing += commits.len().saturating_sub(found);
        Ok(())
    }
}

/// Picks the ids that are worth asking git about. git scans its packs again for each id that it lacks, so with many ids
/// and few objects it is quicker to list the objects first.
fn candidates<'a>(git: &Git, commits: &'a [String]) -> Result<Vec<&'a str>, GitFailure> {
    let ids = commits
        .iter()
        .map(String::as_str)
        .filter(|id| is_object_id(id));
    let is_listing_quicker = commits.len() >= MANY_COMMITS
        && count_objects(git).is_some_and(|objects| objects <= commits.len() * OBJECTS_PER_MISS);
    if !is_listing_quicker {
        return Ok(ids.collect());
    }
    let is_as_git_lists_it =
        |id: &&str| matches!(id.len(), 40 | 64) && !id.contains(char::is_uppercase);
    let (full_ids, mut candidates): (Vec<_>, Vec<_>) = ids.partition(is_as_git_lists_it);
    let every_object = [
        "cat-file",
        "--batch-all-objects",
        "--unordered",
        "--batch-check=%(objectname)",
    ];
    candidates.extend(listed_by(
        git,
        &every_object,
        full_ids.into_iter().collect(),
    )?);
    Ok(candidates)
}

/// Counts the repository's objects. It gives `None` if git cannot tell, or if the repository borrows objects, which git
/// does not count.
fn count_objects(git: &Git) -> Option<usize> {
    let report = git.text(&["count-objects", "-v"]).ok()?;
    if report.contains("alternate: ") {
        return None;
    }
    let counted = |name| {
        report
            .lines()
            .find_map(|line| line.strip_prefix(name)?.parse::<usize>().ok())
    };
    Some(counted("count: ")? + counted("in-pack: ")?)
}

/// Gives the ids in `wanted` that a command of git's lists. Reading stops as soon as all are found.
fn listed_by<'a>(
    git: &Git,
    args: &[&str],
    mut wanted: HashSet<&'a str>,
) -> Result<Vec<&'a str>, GitFailure> {
    let mut found = Vec::new();
    if wanted.is_empty() {
        return Ok(found);
    }
    let mut walk = git.command(args).stderr(Stdio::null()).spawn()?;
    for id in walk
        .stdout
        .take()
        .into_iter()
        .flat_map(|ids| BufReader::new(ids).lines())
    {
        found.extend(wanted.take(id?.as_str()));
        if wanted.is_empty() {
            break;
        }
    }
    let status = walk.wait()?;
    if !wanted.is_empty() && !status.success() {
        let message = format!("`git {}` failed ({status})", args.join(" "));
        return Err(GitFailure {
            code: status.code(),
            message,
        });
    }
    Ok(found)
}
