//! Version 1 of the layout on a git remote: which ref and path hold what.
//! `docs/reference/remote-format.md` specifies it.
//!
//! A file's name only says where to look, and is not trusted. What a file holds is read from its
//! content, which is then checked against the name.

use chrono::{Months, NaiveDate};
use serde::{Deserialize, Serialize};

use crate::model::error::{Error, Result};
use crate::model::hash::Sha256;
use crate::model::time::Time;

const DEFAULT_PREFIX: &str = "refs/loopdb";
const LAYOUT: &str = "v1";
pub const EVIDENCE_FORMAT: &str = "loopdb.evidence.v1";
pub const MAX_RUN_BYTES: u64 = 16 << 20;
/// Evidence is cut into parts of this size, since some hosts refuse larger files.
pub const PART_BYTES: u64 = 1_000_000;
/// The most parts that one tick's evidence may have.
pub const MAX_PARTS: u64 = 512;
/// The series of parts that holds a tick's archive lines.
pub const ROWS_SERIES: &str = "rows";

/// This name at the top of a shard is reserved for whatever later releases add.
pub const RESERVED_NAME: &str = "extensions";

/// What all of loopdb's refs start with.
#[derive(Clone, Debug, PartialEq)]
pub struct RefPrefix(String);

impl Default for RefPrefix {
    fn default() -> Self {
        Self(DEFAULT_PREFIX.to_owned())
    }
}

impl RefPrefix {
    /// Checks a prefix. The rules are stricter than git's, so that a prefix can never be read as a
    /// pattern, a refspec or an option.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_suffix('/').unwrap_or(text);
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'))
                && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
        };
        // git refuses to move a tag, so only the first push to each shard would succeed.
        let is_a_tag = text.split('/').nth(1) == Some("tags");
        let is_every_branch = text == "refs/heads";
        (text.len() <= 200
            && !is_a_tag
            && !is_every_branch
            && text.strip_prefix("refs/")?.split('/').all(is_plain))
        .then(|| Self(text.to_owned()))
    }

    pub fn is_for_branches(&self) -> bool {
        self.0.split('/').nth(1) == Some("heads")
    }

    /// The full name of the ref for the shard `name`, which may also be a pattern.
    pub fn join(&self, name: &str) -> String {
        format!("{}/{LAYOUT}/{name}", self.0)
    }
}

/// The `sync` settings of a config.
#[derive(Default)]
pub struct SyncSettings {
    pub remote: Option<String>,
    pub prefix: RefPrefix,
}

/// One of the refs over which the history is spread. It is named by what follows the prefix and the
/// version, such as `ledger/3f` or `evidence/2026-03/3`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shard(String);

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn first_day(month: &str) -> Option<NaiveDate> {
    let day = NaiveDate::parse_from_str(&format!("{month}-01"), "%Y-%m-%d").ok()?;
    (month.len() == 7 && day.to_string().starts_with(month)).then_some(day)
}

impl Shard {
    pub const EVERY_LEDGER: &str = "ledger/*";
    pub const EVERY_EVIDENCE: &str = "evidence/*";

    pub fn parse(name: &str) -> Option<Self> {
        let is_shard = match name.split('/').collect::<Vec<_>>()[..] {
            ["ledger", digits] => is_hex(digits, 2),
            ["evidence", month, digit] => first_day(month).is_some() && is_hex(digit, 1),
            _ => false,
        };
        is_shard.then(|| Self(name.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The shard's name as a pattern. Fetching a pattern does not fail if the remote lacks the ref.
    pub fn pattern(&self) -> String {
        format!("{}*", self.0)
    }

    /// The month of an evidence shard, or None for a shard of the ledger.
    pub fn month(&self) -> Option<&str> {
        self.0.strip_prefix("evidence/")?.get(..7)
    }

    /// The first moment after the month of an evidence shard.
    pub fn end(&self) -> Option<Time> {
        Some(
            first_day(self.month()?)?
                .checked_add_months(Months::new(1))?
                .and_hms_opt(0, 0, 0)?
                .and_utc(),
        )
    }
}

/// A hash of an issue's key, which stands for the issue in the names of refs and files.
#[derive(Clone, Debug, PartialEq)]
pub struct IssueHash(String);

impl IssueHash {
    pub fn of(key: &str) -> Self {
        Self(Sha256::of(key.to_ascii_lowercase()).fingerprint())
    }

    pub fn ledger_shard(&self) -> Shard {
        Shard(format!("ledger/{}", &self.0[..2]))
    }

    /// The shard for the issue's evidence in `month`. Returns None unless the month has the form
    /// `2026-03`.
    pub fn evidence_shard(&self, month: &str) -> Option<Shard> {
        Shard::parse(&format!("evidence/{month}/{}", &self.0[..1]))
    }

    /// The issue's folder within its shard. Each shard has up to 16 folders, so that a push
    /// rewrites only small trees.
    pub fn folder(&self) -> &str {
        &self.0[2..3]
    }

    /// The common prefix of the paths of the issue's runs and evidence.
    pub fn path_start(&self) -> String {
        format!("{}/{}-", self.folder(), self.0)
    }
}

pub fn is_folder_name(name: &str) -> bool {
    is_hex(name, 1)
}

/// Where the copies of one run, or of one tick's evidence, belong on the remote. Each copy's path
/// is the stem and a serial number.
#[derive(Clone, Debug, PartialEq)]
pub struct RemotePlace {
    pub shard: Shard,
    pub stem: String,
}

impl RemotePlace {
    pub fn of_run(issue: &str, uid: &str) -> Self {
        let issue = IssueHash::of(issue);
        Self {
            shard: issue.ledger_shard(),
            stem: format!("{}{}", issue.path_start(), Sha256::of(uid).fingerprint()),
        }
    }

    /// The place of the evidence that `header` names. `stamp` is when the tick was recorded, or
    /// when the run began.
    pub fn of_evidence(issue: &str, header: &EvidenceHeader, stamp: &str) -> Option<Self> {
        let shard = IssueHash::of(issue).evidence_shard(stamp.get(..7)?)?;
        Some(Self {
            shard,
            stem: format!(
                "{}-{}",
                Self::of_run(issue, &header.uid).stem,
                header.digest.fingerprint()
            ),
        })
    }

    /// Fails unless `shard` and `path`, where a file was found, are this place, where its content
    /// belongs.
    pub fn check(&self, shard: &Shard, path: &str) -> Result<()> {
        if self.shard == *shard && path.starts_with(&self.stem) {
            return Ok(());
        }
        Err(Error::input(format!(
            "it is misplaced: its content belongs at {}:{}-*",
            self.shard.0, self.stem
        )))
    }

    pub fn path(&self, serial: u32) -> String {
        format!("{}-{serial}{}", self.stem, extension(&self.shard))
    }
}

fn extension(shard: &Shard) -> &'static str {
    if shard.month().is_some() {
        ""
    } else {
        ".jsonl"
    }
}

/// Splits a path into its stem and its serial number. Returns None if the layout has no such path
/// in `shard`.
pub fn split_path<'a>(shard: &Shard, path: &'a str) -> Option<(&'a str, u32)> {
    let (stem, serial) = path.strip_suffix(extension(shard))?.rsplit_once('-')?;
    let (folder, hashes) = stem.split_once('/')?;
    let hash_count = if shard.month().is_some() { 3 } else { 2 };
    let fits = hashes.split('-').count() == hash_count
        && hashes.split('-').all(|hash| is_hex(hash, 16))
        && hashes.get(2..3) == Some(folder)
        && serial.starts_with(|digit| matches!(digit, '1'..='9'));
    Some((stem, serial.parse().ok()?)).filter(|_| fits)
}

/// What the paths of one issue share: the folder and the issue's hash.
pub fn issue_of_path(path: &str) -> &str {
    path.split('-').next().unwrap_or(path)
}

pub fn folder_of_path(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

/// The series of parts that holds the tick's file at `ordinal`.
pub fn file_series(ordinal: usize) -> String {
    format!("file{ordinal}")
}

pub fn part_name(series: &str, part: u64) -> String {
    format!("{series}.{part:03}")
}

/// The first line of a tick's or a start's evidence, which says what the evidence belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvidenceHeader {
    pub schema_version: String,
    pub uid: String,
    /// The tick's position in its run, or 0 for the run's head.
    pub position: i64,
    /// The tick's digest. If the evidence is the output of a start, this is the start's hash
    /// instead.
    pub digest: Sha256,
}

impl EvidenceHeader {
    pub fn new(uid: String, position: i64, digest: Sha256) -> Self {
        Self {
            schema_version: EVIDENCE_FORMAT.to_owned(),
            uid,
            position,
            digest,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::time;

    #[test]
    fn a_prefix_is_a_plain_ref() {
        assert_eq!(
            RefPrefix::parse("refs/heads/loopdb/")
                .unwrap()
                .join("ledger/3f"),
            "refs/heads/loopdb/v1/ledger/3f"
        );
        for bad in [
            "",
            "refs",
            "refs/",
            "refs/heads",
            "loopdb",
            "refs/a*",
            "refs/a:b",
            "refs/-a",
            "refs//a",
            "refs/a..b",
            "refs/a.lock",
        ] {
            assert_eq!(RefPrefix::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn a_month_ends_when_the_next_begins() {
        assert_eq!(
            Shard::parse("evidence/2026-12/a").unwrap().end(),
            time::parse_time("2027-01-01T00:00:00Z")
        );
        for bad in [
            "ledger/3F",
            "ledger/3",
            "ledger/3f/a",
            "evidence/2026-13/a",
            "evidence/2026-1/a",
            "evidence/2026-01",
        ] {
            assert_eq!(Shard::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn a_path_splits_into_what_it_was_made_of() {
        let place = RemotePlace::of_run("PROJ-7", "abc");
        assert_eq!(place, RemotePlace::of_run("proj-7", "abc"));
        assert_eq!(
            split_path(&place.shard, &place.path(12)),
            Some((&*place.stem, 12))
        );
        for ending in [
            "-0.jsonl",
            "-01.jsonl",
            "-+1.jsonl",
            "-1",
            "-99999999999.jsonl",
            "-é-1.jsonl",
        ] {
            assert_eq!(
                split_path(&place.shard, &format!("{}{ending}", place.stem)),
                None,
                "{ending}"
            );
        }
    }
}
