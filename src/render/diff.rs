//! `loopdb diff`, and the lines of a patch as a person is shown them.

use serde::Serialize;
use serde_json::{Value, json};

use super::style::{Screen, Tone, harmless};
use super::{finding, phrases};
use crate::model::commit::CommitId;
use crate::model::findings::open::OpenReason;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::patch::{file_patch, spelling};

/// Where a patch was read from.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DiffSource {
    Store,
    Git,
}

/// The answer of `loopdb diff`.
pub struct DiffView {
    pub issue: String,
    pub run_id: String,
    /// This is None if the patch covers a whole run.
    pub tick: Option<i64>,
    pub base: Option<CommitId>,
    pub commit: CommitId,
    pub source: DiffSource,
    pub files: Vec<ChangedFile>,
    pub patch: String,
    /// The reasons that were open at the run's end. It is empty for one tick's patch.
    pub open: Vec<OpenReason>,
    /// What the agent said, if the run ends with it giving up.
    pub blocked: Option<String>,
}

/// Returns each line of a patch, made harmless, with its tone. A line that did not change has none.
pub fn toned_lines(patch: &str) -> impl Iterator<Item = (Option<Tone>, String)> {
    let mut is_in_a_hunk = false;
    patch.split_terminator('\n').map(move |line| {
        is_in_a_hunk =
            line.starts_with('@') || is_in_a_hunk && line.starts_with([' ', '-', '+', '\\']);
        let tone = match line.chars().next() {
            Some('#') => Some(Tone::Caution),
            _ if !is_in_a_hunk => Some(Tone::Strong),
            Some('+') => Some(Tone::Good),
            Some('-') => Some(Tone::Bad),
            Some(' ') => None,
            _ => Some(Tone::Faint),
        };
        let shown = line.replace('\t', "    ").replace('\r', "␍");
        (
            tone,
            harmless(&shown.replace(|c| spelling::byte_of(c).is_some(), "\u{fffd}")),
        )
    })
}

impl DiffView {
    pub fn json(&self, only_stat: bool) -> Value {
        let mut json = json!({
            "issue": self.issue,
            "run_id": self.run_id,
            "tick": self.tick,
            "base": self.base,
            "commit": self.commit,
            "read_from": self.source,
            "files": self.files,
            "open_reasons": self.open,
            "blocked": self.blocked,
        });
        if !only_stat {
            json["cut"] = file_patch::is_cut(&self.patch).into();
            json["patch"] = self.patch.as_str().into();
        }
        json
    }

    /// Returns what a reader of the patch should know: the open reasons, and whether the agent gave up.
    pub fn remarks(&self) -> Vec<String> {
        let (shown, others) = finding::some_of_each_kind(&self.open);
        let reasons = shown
            .into_iter()
            .map(|open| match finding::acceptance(open) {
                Some(acceptance) => format!("{}; {acceptance}", finding::heading(open)),
                None => format!("open {}", finding::heading(open)),
            });
        let others = others.into_iter();
        let others = others.map(|(kind, more)| finding::left_out(kind, more));
        let blocked = self.blocked.iter();
        let blocked = blocked.map(|words| format!("blocked: the agent says: {words}"));
        reasons.chain(others).chain(blocked).collect()
    }

    pub fn text(&self, screen: Screen) -> String {
        let paint = |(tone, line): (Option<Tone>, String)| {
            tone.map(|tone| screen.paint(tone, &line)).unwrap_or(line)
        };
        toned_lines(&self.patch)
            .map(|line| paint(line) + "\n")
            .collect()
    }

    pub fn stat(&self, screen: Screen) -> String {
        let counts = |file: &ChangedFile| match file.added.zip(file.removed) {
            Some((added, removed)) => [format!("+{added}"), format!("-{removed}")],
            None => ["?", "?"].map(str::to_owned),
        };
        let width = self
            .files
            .iter()
            .flat_map(counts)
            .map(|count| count.len())
            .max()
            .unwrap_or(0);
        let line = |file: &ChangedFile| {
            let [added, removed] = counts(file).map(|count| format!("{count:>width$}"));
            let source = file
                .source
                .as_ref()
                .map(|source| format!("{source} → "))
                .unwrap_or_default();
            let name = harmless(&format!(
                "{:8}  {source}{}",
                file.change.as_str(),
                file.path
            ));
            format!(
                "{} {}  {name}\n",
                screen.paint(Tone::Good, added),
                screen.paint(Tone::Bad, removed)
            )
        };
        self.files.iter().map(line).collect::<String>()
            + &phrases::changed_files(&self.files)
            + "\n"
    }
}
