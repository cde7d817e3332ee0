//! A remark: one line about a run or a tick, made of a badge and a sentence.

use std::collections::HashSet;

use super::badge::{Badge, Look};
use super::line;
use super::prose::{self, SentencePart};
use crate::model::findings::open::Accepted;
use crate::model::findings::private_text::public_form;
use crate::model::findings::verdict::Reason;
use crate::model::signals::Signal;

/// A signal, an audit's reason, or another warning about a run.
pub struct Remark {
    pub badge: Badge,
    pub detail: String,
}

/// The [`identity`] of each reason that the top of the page shows with its lines.
pub type ShownAbove = HashSet<String>;

/// Returns what two records of one reason have in common, whether or not their quotes of source were kept.
pub fn identity(reason: &Reason) -> String {
    format!("{}: {}", reason.kind, public_form(&reason.detail))
}

/// Returns the badge that names a reason's kind. It loses its colour once the reason is accepted.
pub fn kind_badge(reason: &Reason, is_accepted: bool) -> Badge {
    let look = if is_accepted {
        Look::Quiet
    } else {
        Look::of_verdict(reason.verdict)
    };
    look.says(reason.kind.as_str())
}

impl Remark {
    pub fn parts(&self) -> Vec<SentencePart<'_>> {
        prose::parts(&self.detail)
    }

    /// A reason that is shown above is only named.
    pub fn of_reason(reason: &Reason, accepted: Option<&Accepted>, above: &ShownAbove) -> Self {
        let sentence = if above.contains(&identity(reason)) {
            "shown above".to_owned()
        } else {
            line(&reason.detail, 400)
        };
        let by = accepted.map(|it| format!(" (accepted by {})", line(&it.by, 100)));
        Self {
            badge: kind_badge(reason, accepted.is_some()),
            detail: sentence + &by.unwrap_or_default(),
        }
    }

    /// Quotes what an agent said after `BLOCKED:`. Nobody has checked that, so it is marked as the agent's.
    pub fn of_blocked_agent(words: &str) -> Self {
        Self {
            badge: Look::Caution.says("blocked"),
            detail: format!("the agent says: {}", line(words, 500)),
        }
    }

    pub fn of_signal(signal: &Signal) -> Self {
        let look = if signal.level.is_warning() {
            Look::Caution
        } else {
            Look::Quiet
        };
        Self {
            badge: look.says(signal.kind.as_str()),
            detail: line(&signal.detail, 400),
        }
    }
}
