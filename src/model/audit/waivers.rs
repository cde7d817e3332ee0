//! `--allow` and `audit.allow`: the kinds of reason that the caller, or the team, lets through.

use crate::model::audit::rules::AuditRules;
use crate::model::findings::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::signals::SignalKind;

/// The words that were given to `--allow`.
#[derive(Clone, Debug, Default)]
pub struct Waivers(pub Vec<String>);

impl Waivers {
    /// Every word that `--allow` accepts.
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

    /// Whether `reason` is waived. `--allow unaudited` also covers the reasons that say that a part
    /// of the work could not be examined.
    pub fn cover(&self, reason: &Reason) -> bool {
        self.allow(reason.kind.as_str())
            || reason.verdict == Verdict::Unaudited && self.allow(Verdict::Unaudited.as_str())
    }

    /// Whether the audit is incomplete and `--allow unaudited` was not given. Waiving reasons does
    /// not make up for an incomplete audit.
    pub fn is_left_unaudited(&self, audit: &Audit) -> bool {
        !audit.complete && !self.allow(Verdict::Unaudited.as_str())
    }

    /// Whether the audit is as good as `sound` once these waivers are applied.
    pub fn accept(&self, audit: &Audit) -> bool {
        // A verdict that its reasons do not explain comes from a later release, and no waiver covers it.
        let is_explained = audit.verdict == Audit::verdict_of(&audit.reasons, audit.complete);
        is_explained && self.unwaived(audit).next().is_none() && !self.is_left_unaudited(audit)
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

    /// Whether `reason` becomes a note. A reason about the config itself never does, since the work
    /// could otherwise use one allowed kind to allow all the others.
    pub fn cover(&self, reason: &Reason) -> bool {
        let place = reason.path_and_line();
        let is_about_the_config =
            place.is_some_and(|(path, _)| self.config.as_deref() == Some(path));
        self.kinds.iter().any(|kind| kind == reason.kind.as_str())
            && reason.kind.can_be_allowed_in_the_config()
            && !is_about_the_config
    }
}
