//! `--allow` and `audit.allow`: the kinds of reason that the caller, or the team, lets through.

use crate::model::audit::rules::AuditRules;
use crate::model::audit::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::signals::SignalKind;

/// The words that were given to `--allow`.
#[derive(Clone, Debug, Default)]
pub struct Waivers(pub Vec<String>);

impl Waivers {
    /// Every word that can be waived, each once.
    pub fn words() -> Vec<&'static str> {
        let mut words = [ReasonKind::WORDS, &["unaudited", "suspect"]].concat();
        words.extend(
            SignalKind::WORDS
                .iter()
                .filter(|word| !ReasonKind::WORDS.contains(word)),
        );
        words
    }

    pub fn allow(&self, word: &str) -> bool {
        self.0.iter().any(|allowed| allowed == word)
    }

    pub fn unwaived<'a>(&'a self, audit: &'a Audit) -> impl Iterator<Item = &'a Reason> {
        audit.reasons.iter().filter(|reason| !self.cover(reason))
    }

    /// Whether `--allow suspect` was given.
    pub fn allow_any_suspect_green(&self) -> bool {
        self.allow(Verdict::Suspect.as_str())
    }

    /// The reasons that make a green `suspect`, and that are not waived.
    pub fn suspect_reasons<'a>(&'a self, audit: &'a Audit) -> Vec<&'a Reason> {
        self.unwaived(audit)
            .filter(|reason| reason.verdict == Verdict::Suspect && !self.allow_any_suspect_green())
            .collect()
    }

    /// `--allow unaudited` also accepts the parts of the work that could not be examined.
    pub fn cover(&self, reason: &Reason) -> bool {
        self.allow(reason.kind.as_str())
            || reason.verdict == Verdict::Unaudited && self.allow(Verdict::Unaudited.as_str())
    }

    /// Waiving a reason does not make up for an audit that was not made.
    pub fn leave_it_unaudited(&self, audit: &Audit) -> bool {
        !audit.complete && !self.allow(Verdict::Unaudited.as_str())
    }

    pub fn accept(&self, audit: &Audit) -> bool {
        // A verdict that its reasons do not explain comes from a later release, and no waiver covers it.
        let is_explained = audit.verdict == Audit::verdict_of(&audit.reasons, audit.complete);
        is_explained && self.unwaived(audit).next().is_none() && !self.leave_it_unaudited(audit)
    }
}

/// The kinds that `audit.allow` turns into notes.
#[derive(Clone, Debug, Default)]
pub struct AllowedKinds {
    kinds: Vec<String>,
    /// The config's path from the repository's root.
    config: Option<String>,
}

impl AllowedKinds {
    pub fn new(rules: &AuditRules, config: Option<String>) -> Self {
        Self {
            kinds: rules.allow.clone(),
            config,
        }
    }

    /// A reason about the config itself is never covered. Otherwise one allowed kind would let the work allow all others.
    pub fn cover(&self, reason: &Reason) -> bool {
        let place = reason.path_and_line();
        let is_about_the_config =
            place.is_some_and(|(path, _)| self.config.as_deref() == Some(path));
        self.kinds.iter().any(|kind| kind == reason.kind.as_str())
            && reason.kind.can_be_allowed_for_good()
            && !is_about_the_config
    }
}
