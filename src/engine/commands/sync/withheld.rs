//! Describing what a push keeps on this machine, why it does, and what the user can do about it.

use std::fmt;

use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::text::clip;

/// The result of screening something: the cause for which it must stay here, or None if it may be
/// sent.
pub(super) type Objection = Result<Option<WithholdingCause>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Withheld {
    pub issue: String,
    pub run_id: String,
    pub uid: String,
    pub part: WithheldPart,
    pub cause: WithholdingCause,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum WithheldPart {
    /// The ledger of the run, and with it all of its evidence.
    Run,
    /// What the gates printed at the run's start.
    StartOutput,
    /// All the evidence of a tick. Its patch, output and test results share one check of their
    /// hashes, so none can be sent without the others.
    Evidence { tick: i64 },
    /// A log, a brief or an attachment. The rest of the tick's evidence is sent.
    File { tick: i64, name: String },
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum WithholdingCause {
    /// Today's redaction rules find a secret in it.
    Secret,
    /// It shows lines of this file that no commit holds.
    UncommittedLines(String),
    /// It names this untracked file, which the work did not touch.
    UntrackedName(String),
    /// It is a brief, and no committed file holds its task.
    UncommittedTask,
}

impl Withheld {
    pub(super) fn new(run: &Run, part: WithheldPart, cause: WithholdingCause) -> Self {
        Self {
            issue: run.head.issue.clone(),
            run_id: run.head.run_id.clone(),
            uid: run.head.uid.clone(),
            part,
            cause,
        }
    }

    pub fn advice(&self) -> &'static str {
        match (&self.cause, &self.part) {
            (WithholdingCause::Secret, _) => {
                "If that is a real secret, revoke it, and remove the issue's runs with `loopdb prune ISSUE --forget`. \
                 If it is not, correct the rule in outputs.redact, or unset the environment variable that holds it"
            }
            (_, WithheldPart::File { .. }) => {
                "A withheld file does not hold up the other logs and diffs. Commit what it shows, and \
                 `loopdb push ISSUE --evidence` sends it. To publish it uncommitted, add --uncommitted"
            }
            _ => {
                "Commit that work, and the next push sends what was withheld. To publish it uncommitted, such as a \
                 draft that you have since replaced, run `loopdb push ISSUE --uncommitted`"
            }
        }
    }
}

impl WithheldPart {
    /// The part's name in JSON.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::StartOutput => "start-output",
            Self::Evidence { .. } => "evidence",
            Self::File { .. } => "file",
        }
    }

    pub fn tick(&self) -> Option<i64> {
        match self {
            Self::Evidence { tick } | Self::File { tick, .. } => Some(*tick),
            Self::Run | Self::StartOutput => None,
        }
    }
}

impl WithholdingCause {
    /// The cause's name in JSON.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Secret => "redaction",
            Self::UncommittedLines(_) | Self::UncommittedTask => "uncommitted",
            Self::UntrackedName(_) => "untracked-name",
        }
    }

    pub fn path(&self) -> Option<&str> {
        match self {
            Self::UncommittedLines(path) | Self::UntrackedName(path) => Some(path),
            Self::Secret | Self::UncommittedTask => None,
        }
    }
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = format!("run {}", clip(&self.run_id, 60));
        let part = match &self.part {
            WithheldPart::Run => run,
            WithheldPart::StartOutput => format!("the output at the start of {run}"),
            WithheldPart::Evidence { tick } => format!("the evidence of tick {tick}"),
            WithheldPart::File { tick, name } => format!("the file {name} of tick {tick}"),
        };
        let cause = match &self.cause {
            WithholdingCause::Secret => {
                "the current redaction rules find a secret in it".to_owned()
            }
            WithholdingCause::UncommittedLines(path) => {
                format!("it shows lines of {path} that are not committed")
            }
            WithholdingCause::UntrackedName(path) => format!("it names the untracked file {path}"),
            WithholdingCause::UncommittedTask => {
                "it repeats a task that is not committed".to_owned()
            }
        };
        write!(f, "{part} of issue {} is withheld: {cause}", self.issue)
    }
}
