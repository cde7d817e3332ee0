//! Why the loop stops before the gates have decided.

use crate::model::ledger::tick::LoopFailure;
use crate::render::phrases::dollars;

/// Why the loop stopped with budget left.
pub enum Stop {
    MaxCost { spent: i64, limit: i64 },
    Stalled,
    AgentFailed(String),
    CommitFailed(String),
}

impl Stop {
    pub fn word(&self) -> &'static str {
        match self {
            Self::MaxCost { .. } => "max-cost",
            Self::Stalled => "stalled",
            Self::AgentFailed(_) => LoopFailure::AgentFailed.as_str(),
            Self::CommitFailed(_) => LoopFailure::CommitFailed.as_str(),
        }
    }

    pub fn explain(&self) -> String {
        let why = match self {
            Self::MaxCost { spent, limit } => {
                format!("the run has cost {}, and --max-cost is {}", dollars(*spent), dollars(*limit))
            }
            Self::Stalled => "three iterations running failed the same way".to_owned(),
            Self::AgentFailed(how) => format!("{how}; no iteration was spent"),
            Self::CommitFailed(how) => {
                format!("the agent's work could not be committed ({how}); no iteration was spent")
            }
        };
        format!("Stopped ({}): {why}.", self.word())
    }
}
