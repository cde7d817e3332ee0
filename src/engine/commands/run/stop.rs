//! Why the loop stops before the gates have decided, and what to do next.

use crate::model::ledger::tick::LoopFailure;
use crate::render::phrases::dollars;

/// Why the loop stopped although the gates were not green, or iterations were left. Costs are in billionths of a
/// dollar.
pub enum Stop {
    MaxCost {
        spent: i64,
        limit: i64,
    },
    MaxIssueCost {
        spent: i64,
        limit: i64,
    },
    Stalled,
    GateMissing {
        gate: String,
        program: String,
    },
    AgentFailed {
        cause: String,
        advice: String,
    },
    AgentBlocked {
        /// The reason is in the agent's own words.
        reason: String,
        has_budget_left: bool,
    },
    CommitFailed {
        cause: String,
        advice: String,
        printed: String,
    },
}

impl Stop {
    /// The value of `stopped` in the JSON answer.
    pub fn word(&self) -> &'static str {
        match self {
            Self::MaxCost { .. } => "max-cost",
            Self::MaxIssueCost { .. } => "max-issue-cost",
            Self::Stalled => "stalled",
            Self::GateMissing { .. } => "gate-missing",
            Self::AgentFailed { .. } => LoopFailure::AgentFailed.as_str(),
            Self::AgentBlocked { .. } => "agent-blocked",
            Self::CommitFailed { .. } => LoopFailure::CommitFailed.as_str(),
        }
    }

    /// Says why the loop stopped, and how to go on.
    pub fn explain(&self) -> String {
        let (cause, advice) = match self {
            Self::MaxCost { spent, limit } => (
                format!(
                    "the run has cost {}, and --max-cost is {}",
                    dollars(*spent),
                    dollars(*limit)
                ),
                "raise --max-cost",
            ),
            Self::MaxIssueCost { spent, limit } => (
                format!(
                    "the issue's runs have cost {}, and --max-issue-cost is {}",
                    dollars(*spent),
                    dollars(*limit)
                ),
                "raise --max-issue-cost",
            ),
            Self::Stalled => (
                "three iterations in a row failed the same way".to_owned(),
                "read the failure with `loopdb show`, and add what the agent lacks to the task",
            ),
            Self::GateMissing { gate, program } => (
                format!(
                    "the gate {gate} cannot judge the work, since {program} is still not found after the agent's call"
                ),
                "install that program, or correct the gate's command and add --new-run",
            ),
            Self::AgentFailed { cause, advice } => {
                (format!("{cause}; no iteration was spent"), advice.as_str())
            }
            Self::AgentBlocked {
                reason,
                has_budget_left,
            } => (
                format!("the agent says that it cannot go on: \"{reason}\""),
                if *has_budget_left {
                    "correct the task or the test, or remove what blocks the agent"
                } else {
                    "correct the task or the test, and add --new-run, since no iteration is left"
                },
            ),
            Self::CommitFailed { cause, advice, .. } => (
                format!(
                    "the agent's work could not be committed ({cause}); no iteration was spent"
                ),
                advice.as_str(),
            ),
        };
        format!("Stopped: {cause}. To go on, {advice}, then run the command again.")
    }

    /// What git and its hooks printed when they refused a commit.
    pub fn printed(&self) -> Option<&str> {
        match self {
            Self::CommitFailed { printed, .. } if !printed.is_empty() => Some(printed),
            _ => None,
        }
    }
}
